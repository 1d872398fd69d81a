"""One way to read anything that has frames in time order."""

from collections.abc import Iterator
from pathlib import Path

from plumewatch.media.folders import read_folder
from plumewatch.media.shots import OnError, Shot, Skips, never, refuse
from plumewatch.media.videos import read_video


def read_footage(
    path: Path,
    interval: float | None = None,
    *,
    skips: Skips = never,
    detail: int | None = None,
    on_error: OnError = refuse,
) -> Iterator[Shot]:
    """Stream a video or a folder of frames.

    `interval` is the seconds between frames: it overrides a video's own times, and serves a folder
    whose names give none. With `detail`, large frames are shrunk, but to no less than a 4:3 frame
    that wide. A source that gives no frame at all raises BadInput.
    """
    read = read_folder if path.is_dir() else read_video
    return read(path, interval, skips=skips, detail=detail, on_error=on_error)


def footage_seconds(path: Path, interval: float | None = None) -> float:
    """The time of the last frame."""
    last = 0.0

    def skips(t: float) -> bool:
        nonlocal last
        last = t
        return True

    list(read_footage(path, interval, skips=skips))
    return last
