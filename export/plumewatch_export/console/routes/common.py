"""Reading requests and sending files."""

import asyncio
from collections.abc import Iterable

from aiohttp import web

from plumewatch.topics import check_name
from plumewatch_export.console.hub import Hub
from plumewatch_export.console.places import Place

HUB = web.AppKey("hub", Hub)
NUMBER = r"{number:[0-9]{1,15}}"
CAMERA = "/api/cameras/{node}/{camera}"


def place_of(request: web.Request) -> Place:
    return Place(check_name(request.match_info["node"]), check_name(request.match_info["camera"]))


async def download(request: web.Request, name: str, kind: str, pieces: Iterable[bytes]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="{name}"'})
    response.content_type = kind
    await response.prepare(request)
    for piece in pieces:
        await response.write(piece)
        await asyncio.sleep(0)  # Alarms keep coming in during a long export.
    return response
