"""SNSPDA with one label a class, against SDA, SPDA and no graph at all."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from plumewatch.arrays import Array
from plumewatch.features.descriptor import gabor_descriptor
from plumewatch.features.spectra import dct_statistics, wavelet_statistics
from plumewatch_export.learners.projections import Projection, Sda, Snspda, Spda
from plumewatch_export.papers.results import Results
from plumewatch_export.papers.sets import Pictures, read_blocks, read_textures

_DRAWS = 20
_DIMENSIONS = 100
_LABELS_A_CLASS = (1, 5)


def run(data: Path) -> Iterator[Results]:
    sets = {"KTH-TIPS": read_textures(data), "Blocks": read_blocks(data)}
    rows: dict[str, list[float]] = {}
    for pictures in sets.values():
        samples, labels = _fused(pictures), pictures.labels
        projections = {
            "No projection": None,
            "No graph (λ₂ = 0)": Sda(graph_weight=0),
            "SDA": Sda(),
            "SPDA": Spda(),
            "SNSPDA": Snspda(),
        }
        for name, projection in projections.items():
            if projection:
                # The graph spans all samples whichever of them are labelled, so one serves every draw.
                known = _draw(labels, 1, 0)
                projection.fit(samples[known], labels[known], samples[~known])
            for count in _LABELS_A_CLASS:
                draws = [_draw(labels, count, seed) for seed in range(_DRAWS)]
                accuracy = np.mean([_accuracy(projection, samples, labels, known) for known in draws])
                rows.setdefault(name, []).append(float(accuracy))
    yield Results(
        "SNSPDA with one label a class",
        f"Accuracy of the nearest labelled sample on the unlabelled ones, by labels a class; {_DRAWS} draws. "
        f"One-layer Gabor histograms, DCT and wavelet statistics, reduced by PCA to {_DIMENSIONS} values, "
        "then projected to one fewer than the classes, with λ₁ = 0.01 and λ₂ = 0.1.",
        [f"{name}, {count}" for name in sets for count in _LABELS_A_CLASS],
        rows,
    )


def _fused(pictures: Pictures) -> Array:
    """Each kind of feature gets the same total variance."""
    kinds = [
        np.sqrt([gabor_descriptor(grey) for grey in pictures.greys]),
        np.array([dct_statistics(grey) for grey in pictures.greys]),
        np.array([wavelet_statistics(grey) for grey in pictures.greys]),
    ]
    joined = np.hstack([kind / (np.sqrt(kind.var(axis=0).sum()) or 1.0) for kind in kinds])
    reduced: Array = PCA(min(_DIMENSIONS, len(joined) // 2), random_state=0).fit_transform(joined)
    return reduced


def _draw(labels: Array, count: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    known = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        known[members[: min(count, len(members) - 1)]] = True
    return known


def _accuracy(projection: Projection | None, samples: Array, labels: Array, known: Array) -> float:
    if projection:
        samples = projection.relabel(samples[known], labels[known]).transform(samples)
    nearest = KNeighborsClassifier(1).fit(samples[known], labels[known])
    return float(nearest.score(samples[~known], labels[~known]))
