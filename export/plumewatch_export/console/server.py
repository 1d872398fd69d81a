"""Puts the console together, and serves it until it is told to stop."""

import asyncio
import errno
import logging
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from plumewatch.broker import Broker
from plumewatch.errors import BadInput
from plumewatch.model import load_model
from plumewatch_export.console import guard
from plumewatch_export.console.database import lasting_secret, open_database
from plumewatch_export.console.hub import Hub
from plumewatch_export.console.routes import alarms, cameras, teaching
from plumewatch_export.console.routes.common import HUB
from plumewatch_export.console.teacher import Teacher
from plumewatch_export.releases.signing import load_signing_key

MAX_REQUEST_BYTES = 256_000
_STATIC = Path(__file__).with_name("static")


@dataclass(frozen=True)
class Setup:
    broker: Broker
    folder: Path
    host: str = "127.0.0.1"
    port: int = 0
    key: Path | None = None
    models: Sequence[Path] = ()
    new_token: bool = False
    label: str | None = None
    """Shown at the top of every page."""


def serve(setup: Setup, announce: Callable[[str], None]) -> None:
    """Run until SIGINT or SIGTERM. `announce` is given the address once it can be opened."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    # Its complaint about a malformed request quotes the address, token and all.
    logging.getLogger("aiohttp.server").addFilter(lambda record: "handling request" not in str(record.msg))
    asyncio.run(_serve(setup, announce))


async def _serve(setup: Setup, announce: Callable[[str], None]) -> None:
    key = load_signing_key(setup.key) if setup.key else None
    models = [load_model(path) for path in (None, *setup.models)]
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stopping.set))
    with closing(open_database(setup.folder)) as database, _listen(setup.host, setup.port) as listener:
        token, hub = (
            lasting_secret(database, "token", renew=setup.new_token),
            Hub(setup.broker, database, setup.label),
        )
        host = _host_to_open(setup.host)
        app = _application(token, host)
        app[HUB], app[teaching.TEACHER] = hub, Teacher(hub, models, key)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        hub.uplink.start()
        try:
            await web.SockSite(runner, listener).start()
            announce(
                f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/?token={token}"
            )
            await stopping.wait()
        finally:
            await hub.uplink.stop()
            await runner.cleanup()


def _application(token: str, host: str) -> web.Application:
    async def page(_: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    middlewares = [guard.gate(token, {"localhost", host.lower()}), guard.explain_errors]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(guard.add_headers)
    app.add_routes([web.get("/", page), web.static(guard.STATIC, _STATIC)])
    app.add_routes([*alarms.routes, *cameras.routes, *teaching.routes])
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BadInput(f"port {port} is in use; choose another with --port") from None
        raise BadInput(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _host_to_open(host: str) -> str:
    return socket.gethostname() if host in ("", "0.0.0.0", "::") else host
