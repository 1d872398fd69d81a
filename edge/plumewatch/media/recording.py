"""Writing pictures and videos."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2

from plumewatch.arrays import Frame
from plumewatch.errors import PlumewatchError

PICTURE_OUTPUTS = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
VIDEO_OUTPUTS = (".mp4", ".mkv", ".mov", ".avi")

_TICK = Fraction(1, 600)  # Divides the frame times of 24, 25, 30, 50, 60 and 120 frames a second.
_LONGEST_WAIT = 1.0
_TIME_LAPSE_WAIT = 0.25  # Shown in place of a longer wait, so that a frame a minute can be watched.


def write_picture(path: Path, picture: Frame) -> None:
    # Not imwrite, which fails without a reason, and on non-Latin names under Windows.
    with _writing(path):
        path.write_bytes(cv2.imencode(path.suffix.lower(), picture)[1].tobytes())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, av.FFmpegError) as error:
        raise PlumewatchError(f"{path}: cannot be written: {error.strerror}") from error


class Recording:
    """An H.264 video of the first frame's size. The file appears with that frame."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stream: av.VideoStream | None = None
        self._t = 0.0
        self._played = 0.0
        self._pts = -1

    def write(self, t: float, picture: Frame) -> None:
        with _writing(self._path):
            try:
                self._write(t, picture)
            except av.FFmpegError:
                # FFmpeg crashes if it is given another packet after a failed write.
                self._stream = None
                with suppress(av.FFmpegError):
                    self._container.close()
                raise

    def _write(self, t: float, picture: Frame) -> None:
        if self._stream is None:
            self._stream, self._t = self._open(*picture.shape[:2]), t
        wait, self._t = t - self._t, t
        self._played += wait if wait <= _LONGEST_WAIT else _TIME_LAPSE_WAIT
        self._pts = max(round(self._played / _TICK), self._pts + 1)
        if picture.shape[:2] != (self._stream.height, self._stream.width):
            picture = cv2.resize(picture, (self._stream.width, self._stream.height))
        frame = av.VideoFrame.from_ndarray(picture, "bgr24")
        frame.pts, frame.time_base = self._pts, _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._stream is not None:
            with _writing(self._path), self._container:
                self._container.mux(self._stream.encode())

    def _open(self, height: int, width: int) -> av.VideoStream:
        self._container = av.open(str(self._path.absolute()), "w")
        stream = self._container.add_stream("h264", options={"preset": "ultrafast"})
        stream.width, stream.height = width + width % 2, height + height % 2
        stream.pix_fmt = "yuv420p"
        stream.time_base = stream.codec_context.time_base = _TICK
        return stream
