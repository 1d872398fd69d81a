"""HTTP cameras: an address that gives one picture each time it is asked, or a stream such as MJPEG."""

import time
from collections.abc import Generator
from functools import partial
from http.client import HTTPException, HTTPResponse
from typing import cast
from urllib import request
from urllib.error import HTTPError, URLError

import av
from av.video.reformatter import VideoReformatter

from plumewatch.cameras import failures
from plumewatch.cameras.camera import Wanted
from plumewatch.cameras.decoding import QUICK_PROBE, decoder_options
from plumewatch.cameras.live import Feed, idle_until
from plumewatch.cameras.source import Source
from plumewatch.cameras.streams import stream_feed
from plumewatch.errors import BadInput, Unreachable
from plumewatch.media.videos import to_bgr

MAX_PICTURE_BYTES = 20_000_000

_CODECS = {b"\xff\xd8": "mjpeg", b"\x89P": "png"}
# No playlists, which would have FFmpeg open whatever they name.
_STREAM_OPTIONS = QUICK_PROBE | {"format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,flv,live_flv,mpegts"}


def web_feed(source: Source, wanted: Wanted) -> Feed:
    try:
        yield from _read(source, wanted)
        return
    except HTTPError as error:
        error.close()
        failure = failures.explain_status(error.code)
    except URLError as error:
        failure = failures.explain(error.reason if isinstance(error.reason, OSError) else error)
    except OSError as error:
        failure = failures.explain(error)
    except (HTTPException, av.FFmpegError):
        failure = Unreachable(failures.NOT_VIDEO)
    raise failure


def _read(source: Source, wanted: Wanted) -> Feed:
    opener = _opener(source)
    snapshots = _Snapshots(wanted.reach)
    while True:
        turn = time.monotonic() + wanted.period
        with opener.open(source.place + source.tail, timeout=failures.READ_TIMEOUT) as response:
            kind = response.headers.get_content_type()
            if kind.startswith(("multipart/", "video/")):
                demuxer = "mpjpeg" if kind.startswith("multipart/") else None
                yield from stream_feed(_Arriving(response), demuxer, _STREAM_OPTIONS, wanted)
                return
            data = yield from _download(response)
        yield partial(to_bgr, snapshots.decode(data), snapshots.scaler, wanted.reach)
        yield from idle_until(turn)


def _download(response: HTTPResponse) -> Generator[None, None, bytes]:
    """Yields between pieces, so that a camera that trickles can be given up on."""
    data = bytearray()
    while piece := response.read1(1 << 20):
        data += piece
        if len(data) > MAX_PICTURE_BYTES:
            raise BadInput(f"the picture is larger than {MAX_PICTURE_BYTES // 10**6} MB")
        yield None
    if response.length:
        raise Unreachable(failures.DROPPED)
    return bytes(data)


def _opener(source: Source) -> request.OpenerDirector:
    """HTTP and HTTPS only, with no proxy. The login goes to this host and port alone."""
    logins = request.HTTPPasswordMgrWithPriorAuth()
    if source.user or source.password:
        logins.add_password(None, source.place, source.user, source.password)
    handlers = [
        request.HTTPHandler(),
        request.HTTPSHandler(),
        request.UnknownHandler(),
        request.HTTPDigestAuthHandler(logins),
        request.HTTPBasicAuthHandler(logins),
        request.HTTPRedirectHandler(),
        request.HTTPDefaultErrorHandler(),
        request.HTTPErrorProcessor(),
    ]
    opener = request.OpenerDirector()
    for handler in handlers:
        opener.add_handler(handler)
    return opener


class _Arriving:
    """Gives FFmpeg the bytes that have come. A plain `read` would hold frames back to fill its buffer."""

    def __init__(self, response: HTTPResponse) -> None:
        self.read = response.read1


class _Snapshots:
    def __init__(self, reach: int) -> None:
        self.scaler = VideoReformatter()
        self._reach = reach
        self._size = (0, 0)
        self._last: tuple[bytes, av.VideoFrame] | None = None

    def decode(self, data: bytes) -> av.VideoFrame:
        if self._last and data == self._last[0]:
            return self._last[1]
        if data[:2] not in _CODECS:
            raise BadInput(failures.NOT_VIDEO)
        codec = cast(av.VideoCodecContext, av.CodecContext.create(_CODECS[data[:2]], "r"))
        codec.thread_count = 1
        # A cut-off picture is an error, or its grey remainder would pass for smoke.
        codec.options = decoder_options(codec.name, *self._size, self._reach) | {"err_detect": "explode"}
        frames = codec.decode(av.Packet(data)) or codec.decode(None)
        if not frames:
            raise BadInput(failures.NOT_VIDEO)
        self._size = (codec.coded_width, codec.coded_height)
        self._last = (data, frames[0])
        return frames[0]
