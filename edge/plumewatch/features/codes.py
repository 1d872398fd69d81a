"""Binary codes of maps, their histograms, and the mappings that merge rotated codes."""

from functools import cache
from typing import Literal, TypeAlias

import numpy as np

from plumewatch.arrays import Array
from plumewatch.errors import BadInput

Mapping: TypeAlias = Literal["ri", "u2", "riu2"]

_BITS = (1 << np.arange(8)).astype(np.float32)
# Clockwise from the top left, so that turning the picture rotates the code.
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def hash_histogram(maps: Array) -> Array:
    """The share of pixels with each code Σ 2^c · [map c ≥ 0], over at most eight maps."""
    channels = len(maps)
    codes = _BITS[:channels] @ (maps >= 0).reshape(channels, -1).astype(np.float32)
    return np.bincount(codes.astype(np.intp), minlength=1 << channels) / len(codes)


def lbp_histograms(maps: Array) -> Array:
    """For each map, the share of its inner pixels with each code Σ 2^p · [pixel ≥ neighbour p]."""
    channels, height, width = maps.shape
    if min(height, width) < 3:
        raise BadInput(f"local binary patterns need maps of at least 3×3, not {width}×{height}")
    # Comparing whole flattened maps is fastest; what wraps round an edge is cut off afterwards.
    flat = maps.reshape(-1)
    length = len(flat) - 2 * width - 2
    centre = flat[width + 1 : width + 1 + length]
    bits = np.zeros((8, len(flat)), bool)
    for bit, (row, column) in zip(bits, _RING, strict=True):
        start = row * width + column
        np.greater_equal(centre, flat[start : start + length], out=bit[:length])
    codes = (_BITS @ bits.astype(np.float32)).reshape(maps.shape)[:, :-2, :-2].astype(np.intp)
    codes += 256 * np.arange(channels).reshape(-1, 1, 1)
    counts = np.bincount(codes.reshape(-1), minlength=256 * channels)
    shares: Array = counts.reshape(channels, 256) / ((height - 2) * (width - 2))
    return shares


@cache
def mapping_table(mapping: Mapping) -> Array:
    """The bin of each 8-bit code: 36 bins for RI, 59 for U2, 10 for RIU2."""
    codes = np.arange(256)
    rotations = np.array([(codes >> turn | codes << (8 - turn)) & 255 for turn in range(8)])
    ones = np.array([code.bit_count() for code in range(256)])
    uniform = ones[codes ^ rotations[1]] <= 2
    keys = {
        "ri": rotations.min(axis=0),
        "u2": np.where(uniform, codes, 256),
        "riu2": np.where(uniform, ones, 9),
    }
    if mapping not in keys:
        raise BadInput(f"unknown mapping {mapping!r}: choose from {', '.join(keys)}")
    return np.unique(keys[mapping], return_inverse=True)[1]


def fold(histograms: Array, mapping: Mapping) -> Array:
    """Merge the 256 bins on the last axis by a mapping."""
    merged: Array = histograms @ _folding(mapping)
    return merged


@cache
def _folding(mapping: Mapping) -> Array:
    table = mapping_table(mapping)
    return np.eye(table.max() + 1, dtype=np.float32)[table]
