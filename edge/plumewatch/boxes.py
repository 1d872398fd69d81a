"""Rectangles as fractions of the frame."""

from __future__ import annotations

import math
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def union(self, other: Box) -> Box:
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def gap(self, other: Box) -> float:
        """The distance between the boxes along the axis that parts them most; 0 if they touch."""
        return max(
            0.0,
            other.left - self.right,
            self.left - other.right,
            other.top - self.bottom,
            self.top - other.bottom,
        )

    def slices(self, height: int, width: int) -> tuple[slice, slice]:
        """The rows and columns that the box touches in an array of that size; never none."""
        return _span(self.top, self.bottom, height), _span(self.left, self.right, width)


def _span(start: float, stop: float, length: int) -> slice:
    # The slack keeps an edge that lies on a cell boundary from claiming the next cell.
    first = min(max(math.floor(start * length + 1e-6), 0), length - 1)
    return slice(first, min(max(math.ceil(stop * length - 1e-6), first + 1), length))
