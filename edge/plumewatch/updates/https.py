"""Fetches pieces of a signed file from a web server. Messages leave out the address, which may be secret."""

import http.client
import re
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from http import HTTPStatus

from plumewatch.errors import BadInput, Unreachable
from plumewatch.updates.release import Piece

TIMEOUT = 30.0
_TRY_AGAIN = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def check_url(url: str) -> None:
    if not re.fullmatch(r"https://[\w.:\[\]-]{1,260}(/[!-~]{0,1700})?", url, re.ASCII | re.IGNORECASE):
        raise BadInput("the address must be https://HOST/PATH, in ASCII and without a user name")


def fetch(url: str, wanted: Mapping[int, Piece]) -> Iterator[tuple[int, bytes]]:
    """Yield each wanted piece with its number, unchecked. Neighbouring pieces share a request."""
    check_url(url)
    # With no handler for other schemes, a redirect cannot leave HTTPS.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(urllib.request.HTTPRedirectHandler())
    opener.add_handler(urllib.request.HTTPDefaultErrorHandler())
    opener.add_handler(urllib.request.HTTPErrorProcessor())
    left = dict(sorted(wanted.items()))
    try:
        while left:
            yield from _fetch_run(opener, url, left)
    except urllib.error.HTTPError as error:
        error.close()
        passing = error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code in _TRY_AGAIN
        raise (Unreachable if passing else BadInput)(f"the web server answered {error.code}") from None
    except OSError as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        raise Unreachable(f"cannot fetch it from the web server: {cause}") from None
    except (http.client.HTTPException, ValueError) as error:
        raise Unreachable(f"the web server's answer was broken ({type(error).__name__})") from None


def _fetch_run(
    opener: urllib.request.OpenerDirector, url: str, left: dict[int, Piece]
) -> Iterator[tuple[int, bytes]]:
    run = [next(iter(left))]
    while run[-1] + 1 in left:
        run.append(run[-1] + 1)
    position, last = left[run[0]].offset, left[run[-1]]
    request = urllib.request.Request(
        url, headers={"Range": f"bytes={position}-{last.offset + last.size - 1}"}
    )
    with opener.open(request, timeout=TIMEOUT) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            # The server sends the whole file, so take all that is wanted in one pass.
            position, run = 0, list(left)
        declared = response.length is not None
        for number in run:
            piece = left.pop(number)
            response.read(piece.offset - position)
            data = response.read(piece.size)
            position = piece.offset + piece.size
            # A short piece is the file's fault only if the server sent all that it promised.
            if len(data) < piece.size and (not declared or response.length):
                raise ConnectionError("the connection was cut")
            yield number, data
