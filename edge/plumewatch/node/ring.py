"""A camera's recent past, in memory."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from plumewatch.arrays import Array, Frame
from plumewatch.detection.options import DEFAULT_REACH
from plumewatch.drawing import MAX_SNAPSHOT_BYTES, fit, snapshot
from plumewatch.node.pictures import MAX_LABEL_BYTES

MAX_JPEG_BYTES = MAX_SNAPSHOT_BYTES - MAX_LABEL_BYTES
SPARSE_PERIOD, SPARSE_FRAMES = 60.0, 60
RECENT_PERIOD, RECENT_FRAMES = 2.0, 8
SUSPECT_SCORE = 0.3
"""Above it every look is kept: an alarm can come 2 s after its cause, and teaching needs several looks."""
LEAD_UP_MINUTES = (8, 4, 2, 1)
"""A distant plume shows against frames from minutes before; a flame against those from seconds before."""
_SLACK = 0.25  # Seconds by which a frame may come early.


class Past(NamedTuple):
    t: float
    jpeg: bytes


def encode(frame: Frame) -> bytes:
    return snapshot(fit(frame, DEFAULT_REACH), max_bytes=MAX_JPEG_BYTES)


class Ring:
    """The camera's thread adds; any thread may read `sparse`."""

    def __init__(self) -> None:
        self.sparse: tuple[Past, ...] = ()
        self._recent: deque[Past] = deque(maxlen=RECENT_FRAMES)

    def add(self, frame: Frame, t: float, block_scores: Iterable[Array] = ()) -> None:
        """`block_scores` are the detector's for this frame, one grid for each kind."""
        suspect = any(scores.max() > SUSPECT_SCORE for scores in block_scores)
        if suspect or not self._recent or t - self._recent[-1].t >= RECENT_PERIOD - _SLACK:
            self._recent.append(Past(t, encode(frame)))
            if not self.sparse or t - self.sparse[-1].t >= SPARSE_PERIOD - _SLACK:
                self.sparse = (*self.sparse, self._recent[-1])[-SPARSE_FRAMES:]

    def lead_up(self, frame: Frame, t: float) -> list[Past]:
        """Frames from before this one, oldest first, and then this one."""
        distant = [self.sparse[-min(back, len(self.sparse))] for back in LEAD_UP_MINUTES if self.sparse]
        earlier = {past for past in (*distant, *self._recent) if past.t < t}
        return [*sorted(earlier), Past(t, encode(frame))]
