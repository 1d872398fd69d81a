"""From block scores to the regions worth following."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.detection.options import Polygon
from plumewatch.detection.picture import BLOCK

MOST_REGIONS = 6
_OUTLINE_DEPTH = 2.0
"""A weak region's box holds the blocks within this many logits of its best."""


@dataclass(frozen=True)
class Region:
    box: Box
    peak: tuple[int, int]
    """The row and column of its best block."""
    margin: float
    """That block's logit above the threshold."""


def find_regions(margins: Array, floor: float) -> list[Region]:
    """The best connected groups of blocks above `floor`, best first."""
    if margins.max() <= floor:
        return []
    _, groups = cv2.connectedComponents((margins > floor).astype(np.uint8))
    left_over = margins.copy()
    rows, columns = margins.shape
    regions: list[Region] = []
    while len(regions) < MOST_REGIONS:
        peak = divmod(int(left_over.argmax()), columns)
        best = float(left_over[peak])
        if best <= floor:
            break
        group = groups == groups[peak]
        x, y, width, height = cv2.boundingRect(
            (group & (margins >= min(best - _OUTLINE_DEPTH, 0))).view(np.uint8)
        )
        regions.append(
            Region(Box(x / columns, y / rows, (x + width) / columns, (y + height) / rows), peak, best)
        )
        left_over[group] = floor
    return regions


def ignored_blocks(polygons: Iterable[Polygon], grid: tuple[int, ...]) -> Array:
    """True for each block that a polygon touches."""
    pixels = np.zeros((grid[0] * BLOCK, grid[1] * BLOCK), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(pixels, [np.round(np.array(polygon) * pixels.shape[::-1] - 0.5).astype(np.int32)], (1,))
    touched: Array = pixels.reshape(grid[0], BLOCK, grid[1], BLOCK).max(axis=(1, 3)) > 0
    return touched
