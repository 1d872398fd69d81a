"""The Gabor network's learned kernels."""

from typing import Self

import numpy as np
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

from plumewatch.arrays import Array
from plumewatch.errors import BadInput
from plumewatch.features.descriptor import LdaFilters
from plumewatch_export.learners.inputs import checked_samples

_KERNELS = 8
_RIDGE = 1e-6  # Of the mean variance: keeps S_w invertible when a map is flat or repeats another.


class LdaKernels:
    """Eight size × size × channels kernels that maximise wᵀS_b w / wᵀS_w w.

    Both scatters are taken over the samples at each window position and summed over positions, so S_b
    has a rank above one with two classes. Equations 18 to 25 of the Gabor network paper. Reconstructed:
    the window's size, and the bias that centres each response, without which most bits never change.

    After `fit`, `filters_` is what the descriptor takes. The responses have unit variance within a class.
    """

    def __init__(self, size: int = 3) -> None:
        self.size = size

    def fit(self, maps: Array, labels: Array) -> Self:
        """Learn from samples × height × width × channels."""
        maps, labels = checked_samples(maps, labels, axes=4)
        length = self.size**2 * maps.shape[3]
        if min(maps.shape[1:3]) < self.size or length < _KERNELS:
            raise BadInput(f"eight {self.size}×{self.size} kernels do not fit maps of shape {maps.shape[1:]}")
        mean = maps.mean(axis=0, dtype=np.float64)
        within, between = np.zeros((2, length, length))
        for label in np.unique(labels):
            members = maps[labels == label]
            centre = members.mean(axis=0, dtype=np.float64)
            between += len(members) * self._scatter(centre - mean)
            for member in members:
                within += self._scatter(member - centre)
        mean_windows = self._windows(mean)
        count = len(maps) * len(mean_windows)
        within += _RIDGE * (np.trace(within) / length or 1.0) * np.eye(length)
        vectors = scipy.linalg.eigh(between / count, within / count)[1][:, ::-1][:, :_KERNELS].T
        # An eigenvector's sign is arbitrary; fixing it makes the codes repeatable.
        vectors *= np.sign(vectors[np.arange(_KERNELS), np.abs(vectors).argmax(axis=1)])[:, None]
        self.filters_ = LdaFilters(
            vectors.reshape(_KERNELS, self.size, self.size, -1).astype(np.float32),
            (-vectors @ mean_windows.mean(axis=0)).astype(np.float32),
        )
        return self

    def transform(self, maps: Array) -> Array:
        """Centred responses: samples × height × width × 8, smaller by the kernel's size less one."""
        responses = np.array([self.filters_.respond(np.moveaxis(sample, -1, 0)) for sample in maps])
        return np.moveaxis(responses, 1, -1)

    def _windows(self, sample: Array) -> Array:
        shape = (self.size, self.size, sample.shape[2])
        return sliding_window_view(sample, shape).reshape(-1, np.prod(shape))

    def _scatter(self, sample: Array) -> Array:
        windows = self._windows(sample)
        scatter: Array = windows.T @ windows
        return scatter
