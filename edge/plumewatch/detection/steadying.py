"""The far pace's picture from a live camera, with less noise and without what is only passing.

A single frame would hold whatever insect or vehicle was there at that moment, and with a minute between
looks the network cannot see that it moves. What comes and goes within seconds is the near pace's to judge.
"""

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.matching import exposure_change, shake, shifted

_EARLY = (24.0, 12.0)
"""Seconds before the look at which pictures are kept to tell what lasts."""
_LATE = (2.5, 2.0, 1.5, 1.0, 0.5)
"""Likewise, to average noise away: so late that a growing plume loses nothing."""
_PASSING = 8
"""Grey levels. A distant plume changes by less than this in the last seconds before a look."""
_FRINGE = np.ones((17, 17), np.uint8)
"""The faint edge of a blurred thing, if it were left behind, would look like thin smoke."""


class Steadier:
    """Gathers the pictures for one look."""

    def __init__(self) -> None:
        self._kept: list[Array] = []

    def wants(self, seconds_to_look: float) -> bool:
        return any(seconds_to_look <= moment for moment in (_EARLY + _LATE)[len(self._kept) :])

    def keep(self, picture: Array) -> None:
        self._kept.append(picture)

    def steadied(self, now: Array) -> Array:
        if len(self._kept) < len(_EARLY) or any(picture.shape != now.shape for picture in self._kept):
            return now
        first, second, *late = (_matched(picture, now) for picture in self._kept)
        lasting = np.clip(now, np.minimum(first, second), np.maximum(first, second))
        count = len(late) + 1
        steady: Array = ((sum(late, now.astype(np.uint16)) + count // 2) // count).astype(np.uint8)
        here, *others = (cv2.blur(picture[0], (3, 3)) for picture in (now, lasting, steady))
        passing = cv2.max(*(cv2.absdiff(here, other) for other in others)) > _PASSING
        np.copyto(steady, lasting, where=cv2.dilate(passing.view(np.uint8), _FRINGE).view(bool))
        return steady


def _matched(picture: Array, now: Array) -> Array:
    gain, offsets = exposure_change(picture, now)
    lit = np.stack(
        [cv2.addWeighted(plane, gain, plane, 0, by) for plane, by in zip(picture, offsets, strict=True)]
    )
    step = shake(lit[0], now[0])
    return lit if step == (0, 0) else shifted(lit, step, now)
