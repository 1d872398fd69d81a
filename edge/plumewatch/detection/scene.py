"""What a camera usually sees, and how a picture differs from it."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.detection.matching import exposure_change, shake, shifted
from plumewatch.detection.pace import Pace

NO_CHANGE = 128
CHANGE_GAIN = 2
"""A distant plume starts at three or four grey levels; beyond ±64 only the sign matters."""
UNREST_GAIN = 4
HELD_RATE = 1 / 8
"""How much slower a held place is learned. Not zero: a burnt wall must become background."""


class View(NamedTuple):
    """The network's input planes, all uint8. Changes are centred on `NO_CHANGE`."""

    luma: Array
    red: Array
    blue: Array
    luma_change: Array
    """From the background, like the next two."""
    red_change: Array
    blue_change: Array
    motion: Array
    """Luma change from the previous look."""
    unrest: Array
    """How much motion each place usually has."""

    @classmethod
    def of_photo(cls, picture: Array) -> "View":
        same = np.full_like(picture[0], NO_CHANGE)
        return cls(picture[0], picture[1], picture[2], same, same, same, same, np.zeros_like(same))

    @classmethod
    def unstacked(cls, stacked: Array) -> "View":
        return cls(*np.ascontiguousarray(stacked.transpose(2, 0, 1)))

    def crop(self, rows: slice, columns: slice) -> "View":
        return View(*(plane[rows, columns] for plane in self))

    def stacked(self) -> Array:
        """Height × width × 8."""
        # OpenCV interleaves up to four channels with vector instructions, and more one byte at a time.
        halves = [cv2.merge(half).view(np.int32) for half in (self[:4], self[4:])]
        return cv2.merge(halves).view(np.uint8)


class Scene:
    """A running background at one pace, kept matched to the newest picture in exposure and position."""

    def __init__(self, pace: Pace, picture: Array, t: float) -> None:
        self.pace = pace
        self.t = t
        self.previous: Array = picture[0]
        self._background = picture.astype(np.float32)
        self._unrest = np.zeros(picture.shape[1:], np.float32)
        self.looks = 1

    def look(self, picture: Array, t: float, held: Iterable[Box] = ()) -> View:
        """Compare the picture with the past, then learn from it, slowly inside the `held` boxes."""
        self._match(picture)
        now = picture.astype(np.float32)
        change = np.subtract(now, self._background, out=now)
        gain, _ = exposure_change(self.previous[None], picture[:1])
        motion = cv2.addWeighted(picture[0], CHANGE_GAIN, self.previous, -CHANGE_GAIN * gain, NO_CHANGE)
        luma_change, red_change, blue_change = (_to_bytes(plane) for plane in change)
        unrest = cv2.convertScaleAbs(self._unrest, alpha=UNREST_GAIN)
        view = View(picture[0], picture[1], picture[2], luma_change, red_change, blue_change, motion, unrest)

        moved = cv2.absdiff(motion, np.full_like(motion, NO_CHANGE))
        rate = self.pace.learning_rate(t - self.t)
        # A young background is a plain mean, or its first picture would linger.
        cv2.accumulateWeighted(moved, self._unrest, max(rate / 2, 1 / self.looks))
        self.looks += 1
        slowed = [(slice(None), *box.slices(*motion.shape)) for box in held]
        for place, values in [(place, change[place] * HELD_RATE) for place in slowed]:
            change[place] = values
        for plane, step in zip(self._background, change, strict=True):
            cv2.scaleAdd(step, max(rate, 1 / self.looks), plane, dst=plane)
        self.previous, self.t = picture[0], t
        return view

    def _match(self, picture: Array) -> None:
        gain, offsets = exposure_change(self._background, picture)
        for plane, offset in zip(self._background, offsets, strict=True):
            cv2.addWeighted(plane, gain, plane, 0, offset, dst=plane)
        # What was already white stays white when the exposure rises.
        cv2.threshold(self._background[0], 255, 255, cv2.THRESH_TRUNC, dst=self._background[0])
        step = shake(cv2.convertScaleAbs(self._background[0]), picture[0])
        if step != (0, 0):
            self._background = shifted(self._background, step, picture)
            self._unrest = shifted(self._unrest, step, self._unrest)
            self.previous = shifted(self.previous, step, picture[0])


def _to_bytes(change: Array) -> Array:
    return cv2.addWeighted(change, CHANGE_GAIN, change, 0, NO_CHANGE, dtype=cv2.CV_8U)
