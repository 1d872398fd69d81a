"""Checks that the estimators share."""

import numpy as np

from plumewatch.arrays import Array
from plumewatch.errors import BadInput


def checked_samples(samples: Array, labels: Array, axes: int) -> tuple[Array, Array]:
    """Finite samples with that many axes in all, one label each, of at least two classes."""
    samples, labels = np.asarray(samples), np.asarray(labels)
    if samples.ndim != axes or labels.shape != samples.shape[:1]:
        raise BadInput(
            f"expected samples with {axes} axes and one label each, not shapes {samples.shape} "
            f"and {labels.shape}"
        )
    _require_finite(samples)
    if len(np.unique(labels)) < 2:
        raise BadInput("fitting needs labelled samples of at least two classes")
    return samples, labels


def signs(labels: Array) -> Array:
    """+1 where a label is above 0, else −1."""
    positive = np.asarray(labels) > 0
    if positive.all() or not positive.any():
        raise BadInput("fitting needs positive samples (label above 0) and negative ones")
    return np.where(positive, 1.0, -1.0)


def checked_weights(sample_weight: Array | None, count: int) -> Array:
    weights = np.ones(count) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (count,) or not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise BadInput(f"expected {count} finite sample weights, none negative and not all zero")
    return weights


def with_unlabelled(samples: Array, unlabelled: Array | None) -> Array:
    """A float64 copy of the labelled samples, followed by the unlabelled ones."""
    if unlabelled is None or len(unlabelled) == 0:
        return samples.astype(np.float64)
    unlabelled = np.asarray(unlabelled)
    if unlabelled.shape[1:] != samples.shape[1:]:
        raise BadInput(f"unlabelled samples have shape {unlabelled.shape[1:]}, not {samples.shape[1:]}")
    _require_finite(unlabelled)
    return np.concatenate([samples, unlabelled], dtype=np.float64)


def _require_finite(samples: Array) -> None:
    if not np.isfinite(samples).all():
        raise BadInput("the samples hold a value that is not a finite number")
