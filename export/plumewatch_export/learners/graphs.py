"""The graphs over labelled and unlabelled samples that SDA, SPDA and SNSPDA keep intact."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path
from sklearn.neighbors import kneighbors_graph

from plumewatch.arrays import Array

LASSO_WEIGHT = 0.05
NEIGHBOURHOOD_RADIUS = 1e-4


def knn_laplacian(samples: Array, neighbours: int) -> Array:
    """D − S, where S joins near neighbours by a Gaussian as wide as their mean squared distance."""
    graph = kneighbors_graph(samples, min(neighbours, len(samples) - 1), mode="distance")
    squared = graph.data**2
    graph.data = np.exp(-squared / (squared.mean() or 1.0))
    similarity = graph.maximum(graph.T).toarray()
    laplacian: Array = np.diag(similarity.sum(axis=1)) - similarity
    return laplacian


def sparse_codes(unit: Array) -> Array:
    """Column i minimises ½‖xᵢ − Xα‖² + 0.05 ‖α‖₁ with αᵢ = 0, for samples of unit length."""
    gram = unit @ unit.T
    codes = np.zeros_like(gram)
    for index, sample in enumerate(unit):
        # Blanking the sample's row and column leaves it out without copying the Gram matrix.
        products = gram[index].copy()
        gram[index] = gram[:, index] = 0
        others = products.copy()
        others[index] = 0
        codes[:, index] = _lasso(unit, sample, gram, others)
        gram[index] = gram[:, index] = products
    return codes


def neighbourhood_codes(unit: Array, codes: Array) -> Array:
    """The same problem again, over only the samples whose coefficient exceeds the radius."""
    again = np.zeros_like(codes)
    for index, sample in enumerate(unit):
        near = np.flatnonzero(codes[:, index] > NEIGHBOURHOOD_RADIUS)
        if len(near):
            atoms = unit[near]
            again[near, index] = _lasso(atoms, sample, atoms @ atoms.T, atoms @ sample)
    return again


def _lasso(atoms: Array, sample: Array, gram: Array, products: Array) -> Array:
    # Near-copies of a sample trade weight for ever; any split between them serves.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        path: Array = lasso_path(
            atoms.T,
            sample,
            alphas=[LASSO_WEIGHT / len(sample)],
            precompute=gram,
            Xy=products,
            copy_X=False,
            check_input=False,
            tol=1e-6,  # Any looser, and the neighbourhoods depend on the samples' order.
            max_iter=1000,
        )[1]
    return path[:, 0]
