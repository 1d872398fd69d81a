"""The work picture: a frame at the size and in the colours that the network reads."""

import math

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.errors import BadInput

BLOCK = 8
"""The side, in work pixels, of the square that gets one score."""
GRAIN = 16
"""The network's coarsest stride; a picture's sides are multiples of it."""
WORK_AREA = 320 * 240
_LONGEST_SIDE = 8
"""In multiples of a square's side: beyond that, a sliver of a frame is squeezed."""


def work_size(width: int, height: int, area: float = WORK_AREA) -> tuple[int, int]:
    stretch = min(max(math.sqrt(width / height), 1 / _LONGEST_SIDE), _LONGEST_SIDE)
    side = math.sqrt(area) / GRAIN
    return round(side * stretch) * GRAIN, round(side / stretch) * GRAIN


def shrink(frame: Frame, size: tuple[int, int]) -> Frame:
    # Halving averages every pixel, as INTER_AREA does, at a fraction of its cost for odd ratios.
    while frame.shape[1] > 2 * size[0] and frame.shape[0] > 2 * size[1]:
        frame = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return frame if frame.shape[1::-1] == size else cv2.resize(frame, size)


def to_planes(frame: Frame) -> Array:
    """Luma and two chroma planes, 3 × height × width."""
    planes = np.empty((3, *frame.shape[:2]), np.uint8)
    if frame.ndim == 2:
        planes[0], planes[1:] = frame, 128
    else:
        cv2.split(cv2.cvtColor(frame, cv2.COLOR_BGR2YCrCb), list(planes))
    return planes


def work_picture(frame: Frame, area: float = WORK_AREA) -> Array:
    if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8:
        raise BadInput(
            f"a frame must be an array of uint8, not {getattr(frame, 'dtype', type(frame).__name__)}"
        )
    if frame.size == 0 or frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise BadInput(f"a frame must be height × width with 1, 3 or 4 channels, not {frame.shape}")
    if frame.shape[2:] == (1,):
        frame = frame[..., 0]
    return to_planes(shrink(frame, work_size(frame.shape[1], frame.shape[0], area)))
