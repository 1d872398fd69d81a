"""The decision rules of MHKS, Semi-MHKS and STLCA, on plain arrays."""

import math
from typing import NamedTuple

import numpy as np

from plumewatch.arrays import Array

NEAREST = 7
"""k₁: the Euclidean neighbours that are looked at."""
VOTERS = 3
"""k₂: those of them, nearest in the learned distance, that vote."""


class Bilinear(NamedTuple):
    u: Array
    v: Array
    b: float

    def score(self, matrices: Array) -> Array:
        """uᵀAv + b, as float32, for each matrix on the last two axes. Any of them may be integers."""
        weights = np.outer(self.u.astype(np.float32), self.v.astype(np.float32)).reshape(-1)
        flat = matrices.astype(np.float32, copy=False).reshape(-1, len(weights))
        scores: Array = flat @ weights + np.float32(self.b)
        return scores.reshape(matrices.shape[:-2])


class Verdict(NamedTuple):
    margin: Array
    """γᵀh(x): the probit's score in standard deviations."""
    vote: Array
    """The voters' mean label: −1, −1/3, 1/3 or 1. Its sign is STLCA's decision."""

    @property
    def probability(self) -> Array:
        """Φ(γᵀh(x))."""
        return np.array([0.5 * math.erfc(-z / math.sqrt(2)) for z in self.margin.tolist()])


class TwoLevelRule(NamedTuple):
    """A fitted STLCA. `support` and `neighbours` are standardised: (x − mean) / scale."""

    mean: Array
    scale: Array
    support: Array
    weights: Array
    bias: float
    gamma: float
    neighbours: Array
    labels: Array
    """+1 or −1 for each neighbour."""

    def decide(self, samples: Array) -> Verdict:
        """Judge samples × features.

        The learned distance to a neighbour is |sign(γᵀh(x)) − y′|, so those who agree with the probit are
        nearest and vote first: it is overruled only if at most one of the seven agrees.
        """
        standard = ((samples - self.mean) / self.scale).astype(np.float32)
        margin = rbf_kernel(standard, self.support, self.gamma) @ self.weights + self.bias
        side = np.where(margin >= 0, 1, -1)
        nearest, voters = min(NEAREST, len(self.labels)), min(VOTERS, len(self.labels))
        near = np.argpartition(_squared_distances(standard, self.neighbours), nearest - 1, axis=1)
        agreeing = (self.labels[near[:, :nearest]] == side[:, None]).sum(axis=1)
        return Verdict(margin, side * (2 * np.minimum(agreeing, voters) - voters) / voters)


def rbf_kernel(samples: Array, centres: Array, gamma: float) -> Array:
    """exp(−gamma ‖x − c‖²), samples × centres."""
    kernel: Array = np.exp(-gamma * _squared_distances(samples, centres))
    return kernel


def _squared_distances(samples: Array, others: Array) -> Array:
    others = others.astype(samples.dtype, copy=False)
    distances: Array = np.einsum("ij,ij->i", others, others) - 2 * (samples @ others.T)
    distances += np.einsum("ij,ij->i", samples, samples)[:, None]
    return distances
