"""Pushes the fleet's changes to a page."""

import asyncio
from contextlib import suppress

from aiohttp import web

from plumewatch_export.console.hub import Follower, Hub
from plumewatch_export.console.views import news

PULSE_SECONDS = 10.0
"""The page takes a longer silence to mean that the console is gone."""
_SHORTEST_GAP = 0.2


async def follow(hub: Hub, request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(heartbeat=6 * PULSE_SECONDS, max_msg_size=1024, compress=False)
    await socket.prepare(request)
    follower = Follower(set(hub.board.nodes))
    hub.followers.add(follower)
    pushing = asyncio.create_task(_push(hub, follower, socket))
    try:
        async for _ in socket:
            pass
    finally:
        hub.followers.discard(follower)
        pushing.cancel()
    return socket


async def _push(hub: Hub, follower: Follower, socket: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while True:
            nodes, follower.nodes = follower.nodes, set()
            follower.woken.clear()
            await socket.send_json(news(hub, nodes))
            await asyncio.sleep(_SHORTEST_GAP)
            with suppress(TimeoutError):
                await asyncio.wait_for(follower.woken.wait(), PULSE_SECONDS)
