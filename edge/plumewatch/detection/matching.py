"""How the camera, rather than the scene, changed between two pictures."""

import cv2
import numpy as np

from plumewatch.arrays import Array

MAX_SHAKE = 8
"""In work pixels a look."""
_SHAKE_PROOF = 0.97
"""A step must cut the mismatch to this share, or noise would walk the background about."""


def exposure_change(old: Array, new: Array) -> tuple[float, list[float]]:
    """The gain, and an offset for each plane, that take most of `old` to `new`.

    Luma gets no offset: smoke over the whole view is a gain with an offset, and must stay visible.
    """
    before, after = (
        planes[:, 4::9, 4::9].reshape(len(planes), -1).astype(np.float32) for planes in (old, new)
    )
    # Black borders and blown highlights keep their values whatever the exposure.
    usable = (np.minimum(before[0], after[0]) > 8) & (np.maximum(before[0], after[0]) < 245)
    if np.count_nonzero(usable) < usable.size / 20:
        usable[:] = True
    before, after = before[:, usable], after[:, usable]
    gain = _median((after[0] + 0.5) / (np.maximum(before[0], 0) + 0.5))
    return gain, [0.0, *(_median(row) for row in after[1:] - gain * before[1:])]


def _median(values: Array) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def shake(old: Array, new: Array) -> tuple[int, int]:
    """The whole pixels (down, right) by which the picture moved. Finer shifts would blur the background."""
    height, width = new.shape
    edge = MAX_SHAKE + 1
    if min(height, width) <= 2 * edge:
        return 0, 0
    inner = new[edge:-edge:2, edge:-edge]

    def mismatch(step: tuple[int, int]) -> float:
        top, left = edge - step[0], edge - step[1]
        return cv2.norm(
            old[top : top + height - 2 * edge : 2, left : left + width - 2 * edge], inner, cv2.NORM_L1
        )

    step, least = (0, 0), mismatch((0, 0))
    while max(map(abs, step)) < MAX_SHAKE:
        down, right = step
        around = ((down - 1, right), (down + 1, right), (down, right - 1), (down, right + 1))
        cost, nearest = min((mismatch(other), other) for other in around)
        if cost >= least * _SHAKE_PROOF:
            break
        step, least = nearest, cost
    return step


def shifted(planes: Array, step: tuple[int, int], fill: Array) -> Array:
    """`planes` moved by `step`, with `fill` showing at the edges that come into view."""
    moved = fill.astype(planes.dtype)
    target = (slice(max(by, 0), by if by < 0 else None) for by in step)
    source = (slice(max(-by, 0), -by if by > 0 else None) for by in step)
    moved[(..., *target)] = planes[(..., *source)]
    return moved
