"""RTSP and USB cameras, and any other stream that FFmpeg reads."""

from math import sqrt
from typing import Any

import av

from plumewatch.cameras import failures
from plumewatch.cameras.camera import Wanted
from plumewatch.cameras.decoding import QUICK_PROBE, decode_live
from plumewatch.cameras.live import Feed
from plumewatch.cameras.source import Source
from plumewatch.errors import Unreachable

_REASONS: dict[type[av.FFmpegError], str] = {
    av.error.HTTPUnauthorizedError: failures.WRONG_LOGIN,
    av.error.HTTPForbiddenError: failures.WRONG_LOGIN,
    av.error.HTTPNotFoundError: failures.WRONG_PATH,
    av.error.HTTPBadRequestError: failures.WRONG_PATH,
    av.error.ExitError: failures.NO_ANSWER,
    av.error.InvalidDataError: failures.NOT_VIDEO,
    av.error.EOFError: failures.DROPPED,
}


def rtsp_feed(source: Source, wanted: Wanted) -> Feed:
    # Over UDP, lost packets smear the picture, and a smear looks like smoke.
    options = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    return stream_feed(source.secret_url(), "rtsp", QUICK_PROBE | options, wanted)


def usb_feed(source: Source, wanted: Wanted) -> Feed:
    # The driver picks its nearest size and rate. Most webcams are 16:9, and crop the sides to give 4:3.
    width = wanted.reach * sqrt(4 / 3)
    options = {"video_size": f"{width:.0f}x{width * 9 / 16:.0f}", "framerate": "5"}
    return stream_feed(source.place, "video4linux2", QUICK_PROBE | options, wanted)


def stream_feed(address: Any, demuxer: str | None, options: dict[str, str], wanted: Wanted) -> Feed:
    """`address` is a URL, a device or an open file."""
    av.logging.set_level(None)  # FFmpeg's log repeats addresses.
    timeout = (failures.OPEN_TIMEOUT, failures.READ_TIMEOUT)
    try:
        with av.open(
            address, "r", demuxer, container_options=options, timeout=timeout, metadata_errors="replace"
        ) as container:
            yield from decode_live(container, wanted, stamped=demuxer != "mpjpeg")
        return
    except OSError as error:
        failure = failures.explain(error)
    except av.FFmpegError as error:
        failure = Unreachable(_REASONS.get(type(error), f"the stream failed: {error.strerror}"))
    # Raised out here, so that it does not carry the original with the password in it.
    raise failure
