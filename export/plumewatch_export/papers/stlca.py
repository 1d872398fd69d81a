"""STLCA against k-NN, AdaBoost and its own probit: under label noise, and on smoke blocks."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from plumewatch.arrays import Array
from plumewatch.features.spectra import dct_statistics, wavelet_statistics
from plumewatch_export.learners.stlca import Stlca
from plumewatch_export.papers.results import Results
from plumewatch_export.papers.sets import FOLDS, Pictures, read_blocks, read_uci

METHODS = ["3-NN", "AdaBoost", "Probit alone", "STLCA"]
_NOISES = (0.0, 0.05, 0.1, 0.15, 0.2)
_REPEATS = 10
_STUMPS = 30


def run(data: Path) -> Iterator[Results]:
    tables, blocks = read_uci(data), read_blocks(data)
    # Tables × noise levels × methods.
    errors = np.array([[_under_noise(*table, noise) for noise in _NOISES] for table in tables.values()])
    yield Results(
        "STLCA under label noise",
        f"Mean error over {len(tables)} tables, each its commonest class against the rest; {_REPEATS} × 2 "
        f"folds; a share of the training labels is flipped. AdaBoost has {_STUMPS} stumps. One rule sets "
        "the kernel's width for all tables.",
        METHODS,
        {f"{noise:.0%} flipped": row.tolist() for noise, row in zip(_NOISES, errors.mean(0), strict=True)},
    )
    yield Results(
        "STLCA on each table",
        "Error with true labels, and with a fifth of the training labels flipped.",
        [*METHODS, *(f"{method}, noisy" for method in METHODS)],
        {name: [*table[0], *table[-1]] for name, table in zip(tables, errors, strict=True)},
    )
    yield _on_blocks(blocks)


def _under_noise(samples: Array, labels: Array, noise: float) -> Array:
    random = np.random.default_rng(0)
    folds = RepeatedStratifiedKFold(n_splits=2, n_repeats=_REPEATS, random_state=0)
    wrong = []
    for train, test in folds.split(samples, labels):
        noisy = labels[train]
        noisy[random.permutation(len(train))[: round(noise * len(train))]] *= -1
        wrong.append(_predictions(samples[train], noisy, samples[test], 1e-3) != labels[test])
    errors: Array = np.hstack(wrong).mean(axis=1)
    return errors


def _on_blocks(blocks: Pictures) -> Results:
    dct = np.array([dct_statistics(grey) for grey in blocks.greys])
    wavelet = np.array([wavelet_statistics(grey) for grey in blocks.greys])
    rows = {}
    for name, samples in {"DCT": dct, "Wavelet": wavelet, "Both": np.hstack([dct, wavelet])}.items():
        wrong = [
            _predictions(samples[train], blocks.labels[train], samples[test], 1e-2) != blocks.labels[test]
            for train, test in blocks.folds(0)
        ]
        rows[name] = np.hstack(wrong).mean(axis=1).tolist()
    return Results("STLCA on smoke blocks", f"Error over {FOLDS} folds by group.", METHODS, rows)


def _predictions(train: Array, labels: Array, test: Array, tolerance: float) -> Array:
    """Methods × test samples."""
    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    verdict = Stlca(tolerance=tolerance).fit(train, labels).decide(test)
    return np.array(
        [
            KNeighborsClassifier(3).fit(train, labels).predict(test),
            AdaBoostClassifier(n_estimators=_STUMPS, random_state=0).fit(train, labels).predict(test),
            np.where(verdict.margin >= 0, 1, -1),
            np.sign(verdict.vote),
        ]
    )
