"""Video files, upright and at the times that the file gives."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from plumewatch.arrays import Frame
from plumewatch.errors import BadInput
from plumewatch.media.shots import OnError, Shot, Skips, check_file, never, refuse, shrink_factor


def to_bgr(frame: av.VideoFrame, scaler: VideoReformatter, detail: int | None = None) -> Frame:
    """Convert and shrink in one pass of the decoder's scaler, then turn upright."""
    factor = shrink_factor(frame.width, frame.height, detail)
    picture = scaler.reformat(
        frame, frame.width // factor, frame.height // factor, "bgr24", interpolation="AREA"
    ).to_ndarray()
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))


def read_video(
    path: Path,
    interval: float | None = None,
    *,
    skips: Skips = never,
    detail: int | None = None,
    on_error: OnError = refuse,
) -> Iterator[Shot]:
    check_file(path)
    scaler = VideoReformatter()
    try:
        with av.open(str(path.absolute())) as container:
            first = None
            for index, frame in enumerate(container.decode(video=0)):
                first = frame.time if first is None else first
                t = index * interval if interval else round(frame.time - first, 6)
                if not skips(t):
                    yield Shot(t, to_bgr(frame, scaler, detail), path)
    except av.FFmpegError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
