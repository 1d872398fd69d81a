"""Which part of a picture is worth the network's time."""

from collections.abc import Iterable

import cv2

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.detection.picture import GRAIN

_FAINTEST = 5
"""Grey levels, over 2×2 work pixels. Slower change adds up until it passes this."""
_PLAINEST = 14
"""A change of this much counts however noisy or busy the picture is."""
_CONTEXT = 40
"""Pixels of surroundings that the network needs to judge a block."""


def changed_window(before: Array, now: Array, also: Iterable[Box]) -> tuple[slice, slice] | None:
    """Rows and columns that hold every change and the boxes in `also`; None if there is nothing."""
    old, new = (
        cv2.resize(luma, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for luma in (before, now)
    )
    change = cv2.absdiff(old, new)
    limit = min(max(5 * cv2.mean(change)[0], _FAINTEST), _PLAINEST)
    changed = cv2.threshold(change, limit, 1, cv2.THRESH_BINARY)[1]
    for box in also:
        changed[box.slices(*changed.shape)] = 1
    x, y, width, height = cv2.boundingRect(changed)
    if not width:
        return None
    return _padded(2 * y, 2 * height, now.shape[0]), _padded(2 * x, 2 * width, now.shape[1])


def _padded(start: int, length: int, limit: int) -> slice:
    first, last = (start - _CONTEXT) // GRAIN, -(-(start + length + _CONTEXT) // GRAIN)
    return slice(max(first * GRAIN, 0), min(last * GRAIN, limit))
