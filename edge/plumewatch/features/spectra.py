"""DCT and wavelet statistics of a grey block, which the STLCA paper classifies.

The paper names the transforms only; the bands and statistics are reconstructed. Both transforms are
orthonormal and are cut into the same ten bands: the lowest, then for three octaves from coarse to fine
the detail across, down and diagonally. Each band gives log(1 + ·) of its mean magnitude, its root mean
square and its kurtosis about zero.
"""

from functools import lru_cache

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.errors import BadInput

_LEVELS = 3
_MULTIPLE = 1 << _LEVELS
_NOISE_POWER = 1.0  # About one grey level: keeps the kurtosis of an empty band at 0.


def dct_statistics(grey: Array) -> Array:
    """30 float32 values from the block's two-dimensional DCT-II."""
    return _band_statistics(cv2.dct(_trimmed(grey)))


def wavelet_statistics(grey: Array) -> Array:
    """30 float32 values from a three-level Haar transform."""
    coefficients = _trimmed(grey)
    for level in range(_LEVELS):
        low = coefficients[: len(coefficients) >> level, : coefficients.shape[1] >> level]
        low[:] = _haar(low.shape[0]) @ low @ _haar(low.shape[1]).T
    return _band_statistics(coefficients)


def _trimmed(grey: Array) -> Array:
    if grey.ndim != 2 or min(grey.shape) < _MULTIPLE:
        raise BadInput(f"block statistics need a grey block of at least 8×8, not shape {grey.shape}")
    height, width = (side - side % _MULTIPLE for side in grey.shape)
    return grey[:height, :width].astype(np.float32, order="C")


@lru_cache(maxsize=16)
def _haar(size: int) -> Array:
    pairs = np.eye(size // 2)
    step: Array = np.vstack([np.kron(pairs, [1, 1]), np.kron(pairs, [1, -1])]) / np.sqrt(2)
    return step.astype(np.float32)


@lru_cache(maxsize=16)
def _band_averages(height: int, width: int) -> Array:
    """Coefficients × bands: multiplying by it takes each band's mean."""
    band = np.zeros((height, width), np.intp)
    for octave in range(_LEVELS):
        rows, columns = height >> (_LEVELS - octave), width >> (_LEVELS - octave)
        band[:rows, columns : 2 * columns] = 3 * octave + 1
        band[rows : 2 * rows, :columns] = 3 * octave + 2
        band[rows : 2 * rows, columns : 2 * columns] = 3 * octave + 3
    members = np.eye(3 * _LEVELS + 1, dtype=np.float32)[band.reshape(-1)]
    averages: Array = members / members.sum(axis=0)
    return averages


def _band_statistics(coefficients: Array) -> Array:
    moments = np.empty((3, coefficients.size), np.float32)
    np.abs(coefficients.reshape(-1), out=moments[0])
    np.square(moments[0], out=moments[1])
    np.square(moments[1], out=moments[2])
    magnitude, power, fourth = moments @ _band_averages(*coefficients.shape)
    statistics: Array = np.concatenate([magnitude, np.sqrt(power), fourth / (power + _NOISE_POWER) ** 2])
    return np.log1p(statistics, out=statistics)
