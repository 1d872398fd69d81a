"""Felzenszwalb's 31-channel histograms of oriented gradients.

Gradients by [−1, 0, 1] go, by their largest projection, to one of 18 directions, and bilinearly to 4×4
cells. Each cell is divided by the unsigned energy of each of its four 2×2 blocks, and the 108 values fold
to 18 signed, 9 unsigned and 4 energy channels. The clip at 0.2 and the folding weights are the usual ones:
the text that this follows gives neither.
"""

from functools import cache, lru_cache

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.errors import BadInput

CELL = 4
CHANNELS = 31

_DIRECTIONS = 18
_CLIP = 0.2
_EPSILON = 1e-4
_STEEPEST = 255


def fhog(grey: Array) -> Array:
    """Float32, (height // 4 − 2) × (width // 4 − 2) × 31, from a uint8 patch: border cells are dropped."""
    if grey.ndim != 2 or grey.dtype != np.uint8 or min(grey.shape) < 3 * CELL:
        raise BadInput(f"fHOG needs a uint8 grey patch of at least 12×12, not {grey.dtype} {grey.shape}")
    signed = _cell_histograms(grey)
    unsigned = signed[:9] + signed[9:]
    energy = np.einsum("dyx,dyx->yx", unsigned, unsigned)
    energy = energy[:-1] + energy[1:]
    gain = 1 / np.sqrt(energy[:, :-1] + energy[:, 1:] + _EPSILON)
    gains = np.array([gain[:-1, :-1], gain[:-1, 1:], gain[1:, :-1], gain[1:, 1:]])
    inner = np.concatenate([signed, unsigned])[:, 1:-1, 1:-1].reshape(27, -1)
    values = gains.reshape(4, 1, -1) * inner
    np.minimum(values, _CLIP, out=values)
    features: Array = values.reshape(108, -1).T @ _folding()
    return features.reshape(*gains.shape[1:], CHANNELS)


def _cell_histograms(grey: Array) -> Array:
    """18 × rows × columns."""
    dx = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1).reshape(-1)
    dy = cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1).reshape(-1)
    span = 2 * _STEEPEST + 1
    direction = _direction_table().take((dy * span + dx + (span * span // 2)).astype(np.intp))
    planes = np.zeros((_DIRECTIONS, grey.size), np.float32)
    planes[direction, np.arange(grey.size)] = np.sqrt(dx * dx + dy * dy)
    height, width = grey.shape
    across = planes.reshape(-1, width) @ _cell_weights(width)
    cells: Array = _cell_weights(height).T @ across.reshape(_DIRECTIONS, height, -1)
    return cells


@cache
def _direction_table() -> Array:
    """The direction of every gradient that uint8 pixels can give, flattened from [dy, dx]."""
    steps = np.arange(-_STEEPEST, _STEEPEST + 1, dtype=np.int32)
    best = np.zeros((len(steps), len(steps)), np.int32)
    table = np.zeros(best.shape, np.uint8)
    for direction in range(9):
        angle = direction * np.pi / 9
        # In integers, so that ties fall the same way on every processor.
        projection = round(1e6 * np.cos(angle)) * steps + round(1e6 * np.sin(angle)) * steps[:, None]
        larger = np.abs(projection) > best
        table[larger] = direction + 9 * (projection[larger] < 0)
        np.maximum(best, np.abs(projection), out=best)
    return table.reshape(-1)


@lru_cache(maxsize=16)
def _cell_weights(length: int) -> Array:
    """Pixels × cells along one axis: each pixel is shared between the two nearest cell centres."""
    position = (np.arange(length)[:, None] + 0.5) / CELL - 0.5
    weights: Array = np.maximum(1 - np.abs(position - np.arange(length // CELL)), 0).astype(np.float32)
    return weights


@cache
def _folding() -> Array:
    """108 × 31: sums over the four blocks for each direction, and over signed directions for each block."""
    folding = np.zeros((4, 27, CHANNELS), np.float32)
    for block in range(4):
        folding[block, :, :27] = np.eye(27) / 2
        folding[block, :_DIRECTIONS, 27 + block] = 1 / np.sqrt(_DIRECTIONS)
    return folding.reshape(108, CHANNELS)
