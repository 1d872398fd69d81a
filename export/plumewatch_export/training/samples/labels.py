"""What is known about each pixel or block. A higher value is a stronger claim, so maps merge by maximum."""

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.detection.pace import FAR, NEAR, Pace
from plumewatch.detection.picture import BLOCK
from plumewatch.detection.scene import CHANGE_GAIN, NO_CHANGE, View

CLEAR = 0
UNKNOWN = 1
SOMEWHERE = 2
"""At least one of the places marked so shows it."""
SURE = 3

_DEMANDED = {FAR: (5.0, 9), NEAR: (9.0, 120)}
"""Grey levels over a 3×3 patch, and how many pixels must have them. A fainter plume is not demanded, and not
punished either. At two looks a second there is time to wait for more."""
_LEAST_CHANGE = {FAR: 4.0, NEAR: 7.0}


def block_maximum(pixels: Array) -> Array:
    return cv2.dilate(pixels, np.ones((BLOCK, BLOCK), np.uint8), anchor=(0, 0))[::BLOCK, ::BLOCK]


def block_mean(pixels: Array) -> Array:
    return cv2.resize(pixels, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)


def with_margin(blocks: Array) -> Array:
    """Blocks beside a marked one are unknown: outlines of smoke are a matter of opinion."""
    return np.maximum(blocks, cv2.dilate(np.minimum(blocks, UNKNOWN), np.ones((3, 3), np.uint8)))


def visible_smoke(before: Frame, after: Frame, clutter: Array, pace: Pace) -> Array:
    """Block labels for smoke that was painted on, by how far it stands out from the `clutter`."""
    contrast = cv2.blur(cv2.cvtColor(cv2.absdiff(before, after), cv2.COLOR_BGR2GRAY), (3, 3))
    strongest = block_maximum(contrast)
    blocks = (strongest >= 2).astype(np.uint8)
    least_contrast, least_area = _DEMANDED[pace]
    plain = contrast >= least_contrast + clutter
    if np.count_nonzero(plain) >= least_area:
        blocks[block_maximum(plain.view(np.uint8)) > 0] = SOMEWHERE
        blocks[block_mean(contrast * plain) >= max(2 * least_contrast, 0.4 * float(strongest.max()))] = SURE
    return blocks


def excuse_unchanged(blocks: Array, view: View, pace: Pace) -> None:
    """Smoke that changed nothing is not demanded: the network could only learn the place by heart."""
    change = cv2.absdiff(cv2.blur(view.luma_change, (3, 3)), np.full_like(view.luma, NO_CHANGE))
    unchanged = block_maximum(change) < _LEAST_CHANGE[pace] * CHANGE_GAIN
    if pace is NEAR or unchanged[blocks >= SOMEWHERE].all():
        np.minimum(blocks, UNKNOWN, out=blocks, where=unchanged)


def visible_flame(coverage: Array) -> Array:
    share = block_mean(coverage)
    blocks = (share > 0.005).astype(np.uint8)
    if coverage.sum() >= 8:
        blocks[share > 0.04] = SOMEWHERE
        blocks[share > 0.5] = SURE
    return blocks


def flame_coloured(frame: Frame) -> Array:
    """From 0 to 1. It only narrows down a place that is known to hold flame."""
    blue, green, red = cv2.split(frame.astype(np.float32))
    warm = np.clip((red - blue - 35) / 40, 0, 1) * np.clip((red - 165) / 50, 0, 1) * (red >= green - 4)
    # The core of a flame burns out to white.
    core = (green > 225) & (red > 235) & (cv2.blur(warm, (13, 13)) > 0.15)
    matte: Array = np.maximum(warm, core).astype(np.float32)
    return matte
