"""What a user hands over: one camera's frames, and marks on them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.detection.pace import FAR, NEAR, Pace
from plumewatch.detection.picture import shrink, work_size
from plumewatch.errors import BadInput
from plumewatch.events import KINDS, Kind

Shot: TypeAlias = tuple[float, Frame]

MOST_FOOTAGES = 100
MOST_FRAMES = 1500
"""Each takes a quarter of a megabyte, and is replayed several times."""
DENSE_FRAMES = 240
"""So many of a footage's frames are kept at the live rate; after them, one a minute."""
_AROUND_MARK = 15.0
"""Seconds kept at the live rate on either side of a mark's time: enough to settle the near background."""
_NEAR_SLACK = 2.0


@dataclass(frozen=True)
class Mark:
    """A false alarm, or with `real` a fire. One that was missed is taught; one that was found is kept."""

    kind: Kind | None = None
    """None for both."""
    real: bool = False
    boxes: Sequence[Box] = ()
    """Empty for anywhere."""
    t: float | None = None
    """None for throughout."""

    def __post_init__(self) -> None:
        if self.kind not in (*KINDS, None):
            raise BadInput(f"a mark's kind must be smoke or fire, not {self.kind!r}")
        if self.real and (self.kind is None or not self.boxes or self.t is None):
            raise BadInput("a real fire needs a kind, a time and a box")
        if self.t is not None and not math.isfinite(self.t):
            raise BadInput(f"a mark's time must be a number of seconds, not {self.t}")
        for left, top, right, bottom in self.boxes:
            if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
                raise BadInput(
                    "a box is left, top, right, bottom as fractions of the frame from 0 to 1, "
                    f"not {left:g},{top:g},{right:g},{bottom:g}"
                )

    def covers(self, pace: Pace, kind: Kind, t: float) -> bool:
        """Whether the mark speaks of a look. A fire burns on for a few; an alarm took a few to build."""
        if self.kind not in (kind, None):
            return False
        slack = max(pace.period * 0.9, _NEAR_SLACK)
        before, after = (1, 4) if self.real else (3, 1)
        return self.t is None or -before * slack <= t - self.t <= after * slack

    def blocks(self, grid: tuple[int, ...]) -> Array:
        marked = np.full(grid, not self.boxes)
        for box in self.boxes:
            marked[box.slices(*grid)] = True
        # A box is drawn around what shows, and the best block may lie just outside it.
        return np.greater(cv2.dilate(marked.view(np.uint8), np.ones((3, 3), np.uint8)), 0)

    def __str__(self) -> str:
        what = f"real {self.kind}" if self.real else f"false {self.kind or 'alarm'}"
        return what if self.t is None else f"{what} at {self.t:g} s"


@dataclass(frozen=True)
class Footage:
    name: str
    frames: Iterable[Shot]
    """Seconds, rising, and BGR frames."""
    marks: Sequence[Mark] = ()


def painted(mask: Array) -> tuple[Box, ...]:
    """Boxes that cover exactly the true cells of a grid laid over the frame."""
    rows, columns = np.shape(mask)
    edges = np.diff(np.asarray(mask, bool).astype(np.int8), prepend=0, append=0)
    runs = zip(np.argwhere(edges > 0).tolist(), np.argwhere(edges < 0).tolist(), strict=True)
    return tuple(
        Box(start / columns, row / rows, stop / columns, (row + 1) / rows) for (row, start), (_, stop) in runs
    )


class Thinning:
    """Chooses which frames of a footage to keep, so that a long one costs little more than its decoding."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self._thinned_from: float | None = None
        self._times = [mark.t for mark in marks if mark.t is not None]
        self._kept = 0
        self._kept_at = self._seen_at = -math.inf

    def skips(self, t: float) -> bool:
        """Ask once for every frame, in order."""
        gap, self._seen_at = t - self._seen_at, t
        if not NEAR.is_due(t - self._kept_at, gap):
            return True
        dense = self._kept < DENSE_FRAMES or any(abs(t - marked) <= _AROUND_MARK for marked in self._times)
        if not dense and not FAR.is_due(t - self._kept_at, gap):
            self._thinned_from = self._thinned_from or t
            return True
        self._kept, self._kept_at = self._kept + 1, t
        return False

    def notes(self, name: str) -> list[str]:
        if (t := self._thinned_from) is None:
            return []
        return [f"{name}: from {t:.0f} s on, one frame a minute was used, and more only around a marked time"]


def loaded(footages: Sequence[Footage], notes: list[str]) -> list[Footage]:
    """The same footages with their frames in lists, in colour and at the detector's size."""
    if len(footages) > MOST_FOOTAGES:
        raise BadInput(f"{len(footages)} pieces of footage are too many; the limit is {MOST_FOOTAGES}")
    result, room = [], MOST_FRAMES
    for footage in footages:
        thinning, shots, latest = Thinning(footage.marks), list[Shot](), -math.inf
        for t, frame in footage.frames:
            if not latest <= t < math.inf:
                raise BadInput(f"{footage.name}: its frames' times do not rise")
            if not thinning.skips(latest := t):
                shots.append((t, _small(frame)))
            if len(shots) > room:
                raise BadInput(f"{footage.name} takes the footage past {MOST_FRAMES} frames; leave some out")
        _check_times(footage, [t for t, _ in shots], latest)
        notes += thinning.notes(footage.name)
        room -= len(shots)
        result.append(replace(footage, frames=shots))
    return result


def _check_times(footage: Footage, times: list[float], end: float) -> None:
    if footage.marks and len(times) < 2:
        raise BadInput(
            f"{footage.name}: an alarm comes from what changes, so it takes two frames or more to teach one"
        )
    for mark in footage.marks:
        if mark.t is not None and not times[0] - 1 <= mark.t <= end + 1:
            raise BadInput(f"{footage.name}: the {mark} is outside its {times[0]:g} to {end:g} s")


def _small(frame: Frame) -> Frame:
    frame = shrink(frame, work_size(frame.shape[1], frame.shape[0]))
    return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.shape[2:] in ((), (1,)) else frame[..., :3].copy()
