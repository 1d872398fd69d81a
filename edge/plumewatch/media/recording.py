"""Writing pictures and videos."""

from fractions import Fraction
from pathlib import Path

import av
import cv2

from plumewatch.arrays import Frame

PICTURE_OUTPUTS = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
VIDEO_OUTPUTS = (".mp4", ".mkv", ".mov", ".avi")

_TICK = Fraction(1, 600)  # Divides the frame times of 24, 25, 30, 50, 60 and 120 frames a second.
_LONGEST_WAIT = 1.0
_TIME_LAPSE_WAIT = 0.25  # Shown in place of a longer wait, so that a frame a minute can be watched.


def write_picture(path: Path, picture: Frame) -> None:
    # Not imwrite, which fails without a reason, and on non-Latin names under Windows.
    path.write_bytes(cv2.imencode(path.suffix.lower(), picture)[1].tobytes())


class Recording:
    """An H.264 video of the first frame's size. The file appears with that frame."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stream: av.VideoStream | None = None
        self._t = 0.0
        self._played = 0.0
        self._pts = -1

    def write(self, t: float, picture: Frame) -> None:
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
            with self._container:
                self._container.mux(self._stream.encode())

    def _open(self, height: int, width: int) -> av.VideoStream:
        self._path.touch()  # FFmpeg's own error would not name the file.
        self._container = av.open(str(self._path.absolute()), "w")
        stream = self._container.add_stream("h264", options={"preset": "superfast", "bf": "0"})
        stream.width, stream.height = width + width % 2, height + height % 2
        stream.pix_fmt = "yuv420p"
        stream.time_base = stream.codec_context.time_base = _TICK
        return stream
