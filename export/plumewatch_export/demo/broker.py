"""A broker inside this process, on loopback only."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import amqtt.broker

from plumewatch.broker import Broker

_LOOPBACK = "127.0.0.1"
_ANYONE = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}


@contextmanager
def embedded_broker() -> Iterator[Broker]:
    # It complains of every client that tries MQTT 5 first, and trips over those that then leave.
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda _, context: logging.getLogger(__name__).debug("%s", context))
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(_start(port), loop).result()
    try:
        yield Broker(_LOOPBACK, port)
    finally:
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).exception(10)
        loop.call_soon_threadsafe(loop.stop)


async def _start(port: int) -> amqtt.broker.Broker:
    listener = {"type": "tcp", "bind": f"{_LOOPBACK}:{port}"}
    server = amqtt.broker.Broker({"listeners": {"default": listener}, "plugins": _ANYONE})
    await server.start()
    return server
