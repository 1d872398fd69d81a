"""The Gabor unit: a bank of scales × orientations, and its condensing by maxima.

    G(x, y) = exp(−(x² + y²) / 2σ²) / √(2πσ²) · cos(2π (x cos θ + y sin θ) / λ), less its mean,

with σ = 2^(v/2), λ = 4σ and θ = uπ/8, v and u counted from 0. The Gabor network paper prints a step in θ
that gives eight equal kernels, and both sine and cosine. Steps of π/8, the zero-mean cosine and the
window's size are reconstructed.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from plumewatch.arrays import Array
from plumewatch.errors import BadInput

SCALES = 4
ORIENTATIONS = 8
WINDOW = 11  # One wavelength of the largest scale.

# With taps on this grid, every partial sum over uint8 pixels is exact in float32. The signs and ties of
# the responses, and so the codes, are then the same on any processor, and a flat patch gives exactly 0.
_TAP_STEP = 2.0**-12


class Condensed(NamedTuple):
    scale_maps: Array
    """Scales × height × width: the maximum over orientations."""
    orientation_maps: Array
    """Orientations × height × width: the maximum over scales."""


@cache
def gabor_bank(scales: int = SCALES, window: int = WINDOW) -> Array:
    """Read-only float32 kernels, scales × 8 × window × window, each summing to exactly 0."""
    if scales < 1 or window < 3 or window % 2 == 0:
        raise BadInput(f"a Gabor bank needs a scale and an odd window from 3, not {scales} and {window}")
    half = window // 2
    y, x = np.mgrid[-half : half + 1, -half : half + 1]
    sigma = 2.0 ** (np.arange(scales) / 2).reshape(-1, 1, 1, 1)
    theta = (np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS).reshape(-1, 1, 1)
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2)) / np.sqrt(2 * np.pi * sigma**2)
    kernels = envelope * np.cos(2 * np.pi * (x * np.cos(theta) + y * np.sin(theta)) / (4 * sigma))
    kernels -= kernels.mean(axis=(2, 3), keepdims=True)
    kernels = np.round(kernels / _TAP_STEP) * _TAP_STEP
    kernels[:, :, half, half] -= kernels.sum(axis=(2, 3))
    bank: Array = kernels.astype(np.float32)
    bank.flags.writeable = False
    return bank


def correlate(maps: Array, kernels: Array) -> Array:
    """Slide kernels (count × channels × a × a) over maps (channels × height × width), with no padding."""
    count, channels, size, _ = kernels.shape
    maps = np.ascontiguousarray(maps, dtype=np.float32)
    height, width = maps.shape[1] - size + 1, maps.shape[2] - size + 1
    if maps.shape[0] != channels or min(height, width) < 1:
        raise BadInput(f"kernels of shape {kernels.shape[1:]} do not fit in a patch of shape {maps.shape}")
    windows = as_strided(maps, (channels, size, size, height, width), maps.strides + maps.strides[1:])
    flat: Array = kernels.reshape(count, -1) @ windows.reshape(-1, height * width)
    return flat.reshape(count, height, width)


def gabor_responses(grey: Array, bank: Array | None = None) -> Array:
    """Scales × orientations × height × width, smaller than the patch by the window less one."""
    if grey.ndim != 2:
        raise BadInput(f"Gabor responses need a grey patch, not one of shape {grey.shape}")
    bank = gabor_bank() if bank is None else bank
    responses = correlate(grey[None], bank.reshape(-1, 1, *bank.shape[2:]))
    return responses.reshape(bank.shape[:2] + responses.shape[1:])


def condense(responses: Array) -> Condensed:
    return Condensed(responses.max(axis=1), responses.max(axis=0))


def scale_maps(grey: Array, bank: Array | None = None) -> Array:
    """Height × width × scales: what LDA kernels are fitted on."""
    return np.moveaxis(condense(gabor_responses(grey, bank)).scale_maps, 0, -1)
