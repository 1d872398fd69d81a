"""Semi-supervised discriminant projections: SDA, SPDA and SNSPDA.

Each keeps the directions g that maximise

    gᵀS_b g / (gᵀS_t g + λ₁ gᵀg + λ₂ J(g)),

where the scatters are sums over the labelled samples, and J, which alone differs, is over all samples.
They are centred and scaled together to a mean squared length of 1; weighing one feature against
another is left to the caller.
"""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import scipy.linalg
from sklearn.cluster import KMeans

from plumewatch.arrays import Array
from plumewatch.errors import BadInput
from plumewatch_export.learners.graphs import knn_laplacian, neighbourhood_codes, sparse_codes
from plumewatch_export.learners.inputs import checked_samples, with_unlabelled

MAX_SAMPLES = 6000
"""The graph is dense, samples × samples: 0.3 GB a copy at this size."""
_GRAPH_NEIGHBOURS = 5


class Projection(ABC):
    """`ridge` is λ₁ and `graph_weight` is λ₂.

    c classes give c − 1 directions, so `subclasses` first splits each class into that many k-means
    clusters. After `fit`, `transform(x)` is `(x − mean_) @ components_.T`, best direction first.
    """

    def __init__(
        self, subclasses: int = 1, ridge: float = 0.01, graph_weight: float = 0.1, seed: int = 0
    ) -> None:
        self.subclasses = subclasses
        self.ridge = ridge
        self.graph_weight = graph_weight
        self.seed = seed

    def fit(self, samples: Array, labels: Array, unlabelled: Array | None = None) -> Self:
        """Learn from samples × features, with labels of any number of classes."""
        samples, labels = checked_samples(samples, labels, axes=2)
        everything = with_unlabelled(samples, unlabelled)
        if len(everything) > MAX_SAMPLES:
            raise BadInput(f"{len(everything)} samples are too many for a graph; the limit is {MAX_SAMPLES}")
        self.mean_ = everything.mean(axis=0)
        everything -= self.mean_
        self._scale = float(np.linalg.norm(everything) / np.sqrt(len(everything))) or 1.0
        everything /= self._scale
        self._penalty = self.penalty(everything)
        return self.relabel(samples, labels)

    def relabel(self, samples: Array, labels: Array) -> Self:
        """Solve again for other labelled samples or constants, keeping the graph, which is the slow part."""
        samples, labels = checked_samples(samples, labels, axes=2)
        centred = (samples - samples.mean(axis=0, dtype=np.float64)) / self._scale
        groups = self._groups(centred, labels)
        # S_b = MᵀM has a rank below the number of groups, so the eigenproblem need be no larger than that.
        means = np.array([centred[group].mean(axis=0) * np.sqrt(len(group)) for group in groups])
        total = centred.T @ centred + self.ridge * np.eye(centred.shape[1])
        solved = scipy.linalg.solve(total + self.graph_weight * self._penalty, means.T, assume_a="pos")
        values, vectors = np.linalg.eigh(means @ solved)
        kept = min(len(groups) - 1, centred.shape[1])
        values, vectors = values[::-1][:kept], vectors[:, ::-1][:, :kept]
        directions = (solved @ vectors / np.sqrt(np.maximum(values, 1e-12))).T
        self.eigenvalues_ = values
        self.components_ = directions * np.sqrt(len(samples)) / self._scale
        return self

    def transform(self, samples: Array) -> Array:
        projected: Array = (samples - self.mean_) @ self.components_.T
        return projected

    @abstractmethod
    def penalty(self, samples: Array) -> Array:
        """The matrix P of J(g) = gᵀPg."""

    def _groups(self, samples: Array, labels: Array) -> list[Array]:
        groups = []
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            count = min(self.subclasses, len(np.unique(samples[members], axis=0)))
            if count > 1:
                clusters = KMeans(count, n_init=3, random_state=self.seed).fit_predict(samples[members])
                groups += [members[clusters == cluster] for cluster in np.unique(clusters)]
            else:
                groups.append(members)
        return groups


class Sda(Projection):
    """J(g) = gᵀXLXᵀg for the Laplacian L of a 5-nearest-neighbour graph. Cai, He and Han (2007)."""

    def penalty(self, samples: Array) -> Array:
        penalty: Array = samples.T @ knn_laplacian(samples, _GRAPH_NEIGHBOURS) @ samples
        return penalty


class Spda(Projection):
    """J(g) = gᵀX(I − W)(I − W)ᵀXᵀg, where W writes each sample as a sparse sum of the others.

    Qiao, Chen and Tan (2010), as the SNSPDA paper describes it.
    """

    def penalty(self, samples: Array) -> Array:
        lengths = np.linalg.norm(samples, axis=1, keepdims=True)
        unit = samples / np.maximum(lengths, 1e-12)
        residuals = (unit - self._codes(unit).T @ unit) * lengths
        penalty: Array = residuals.T @ residuals
        return penalty

    def _codes(self, unit: Array) -> Array:
        return sparse_codes(unit)


class Snspda(Spda):
    """SPDA with each sample rebuilt from its sparse neighbourhood: those with a coefficient above 1e-4.

    After the SNSPDA paper (feature fusion on sparse neighbourhoods). The form of J and the use of the same
    lasso for the second step are reconstructed.
    """

    def _codes(self, unit: Array) -> Array:
        return neighbourhood_codes(unit, sparse_codes(unit))
