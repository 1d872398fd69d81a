"""The block screen: Semi-MHKS on the matrix of the network's features around a block."""

import numpy as np

from plumewatch.arrays import Array


def block_matrix(features: Array, peak: tuple[int, int]) -> Array:
    """The nine blocks around `peak` × channels, repeating the edge."""
    rows, columns = (
        [max(at - 1, 0), at, min(at + 1, length - 1)]
        for at, length in zip(peak, features.shape, strict=False)
    )
    return np.reshape(features[rows][:, columns], (9, -1))
