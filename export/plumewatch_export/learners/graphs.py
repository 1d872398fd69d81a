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
    count, dimensions = unit.shape
    gram = unit @ unit.T
    codes = np.zeros((count, count))
    with warnings.catch_warnings():
        # Near-copies of a sample trade weight for ever; any split between them serves.
        warnings.simplefilter("ignore", ConvergenceWarning)
        for index, sample in enumerate(unit):
            # Blanking the sample's row and column leaves it out without copying the Gram matrix.
            products = gram[index].copy()
            gram[index] = gram[:, index] = 0
            others = products.copy()
            others[index] = 0
            codes[:, index] = lasso_path(
                unit.T,
                sample,
                alphas=[LASSO_WEIGHT / dimensions],
                precompute=gram,
                Xy=others,
                copy_X=False,
                check_input=False,
                tol=1e-6,  # Any looser, and the neighbourhoods depend on the samples' order.
                max_iter=1000,
            )[1][:, 0]
            gram[index] = gram[:, index] = products
    return codes


def neighbourhood_codes(unit: Array, codes: Array) -> Array:
    """Each sample again, by least squares from those whose coefficient exceeds the radius."""
    again = np.zeros_like(codes)
    for index, sample in enumerate(unit):
        near = np.flatnonzero(codes[:, index] > NEIGHBOURHOOD_RADIUS)
        # The ridge shares weight between copies instead of letting it grow without bound.
        gram = unit[near] @ unit[near].T + 1e-6 * np.eye(len(near))
        again[near, index] = np.linalg.solve(gram, unit[near] @ sample)
    return again
