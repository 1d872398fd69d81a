"""Keeps out whoever lacks the token, and every other site's pages."""

import ipaddress
import secrets
import sqlite3
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import ValidationError

from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.validation import explain

STATIC = "/static"
"""The page's code and styles, which hold nothing private."""
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def gate(token: str, names: Collection[str]) -> Middleware:
    """The token travels in the address, not in a cookie: browsers send those to every port of a host."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not _is_own_host(request, names):
            raise web.HTTPForbidden(text="Open the console by the address that it printed.")
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            raise web.HTTPForbidden(text="The console takes no requests from other sites.")
        given = request.query.get("token", "").encode(errors="replace")
        if not request.path.startswith(f"{STATIC}/") and not secrets.compare_digest(given, token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that the console printed, with its token.")
        return await handler(request)

    return check


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        raise web.HTTPBadRequest(text=explain(error)) from None
    except BadInput as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except PlumewatchError as error:
        raise web.HTTPConflict(text=str(error)) from None
    except sqlite3.Error as error:
        raise web.HTTPInsufficientStorage(text=f"the history cannot be used: {error}") from None


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")


def _is_own_host(request: web.Request, names: Collection[str]) -> bool:
    """Another site can point its own name at this machine, but cannot be served from a bare address."""
    try:
        host = request.url.host or ""
        return host in names or bool(ipaddress.ip_address(host))
    except ValueError:
        return False
