"""The live fleet, its pictures, and commands to a camera."""

from aiohttp import web

from plumewatch.node.commands import parse_command
from plumewatch_export.console import live
from plumewatch_export.console.routes.common import CAMERA, HUB, NUMBER, place_of

routes = web.RouteTableDef()


@routes.get("/api/live")
async def follow(request: web.Request) -> web.StreamResponse:
    return await live.follow(request.app[HUB], request)


@routes.get(f"/api/pictures/{NUMBER}")
async def picture(request: web.Request) -> web.Response:
    if not (jpeg := request.app[HUB].gallery.jpeg(int(request.match_info["number"]))):
        raise web.HTTPNotFound(text="that picture is no longer kept")
    keep = {"Cache-Control": "private, max-age=86400, immutable"}
    return web.Response(body=jpeg, content_type="image/jpeg", headers=keep)


@routes.post(f"{CAMERA}/command")
async def command(request: web.Request) -> web.Response:
    reply = await request.app[HUB].ask(place_of(request), parse_command(await request.read()))
    return web.json_response(reply.model_dump())
