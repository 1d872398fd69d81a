"""The Gabor descriptor against LBP, with its ablation, on smoke blocks and on textures."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC

from plumewatch.arrays import Array
from plumewatch.features.codes import fold, hash_histogram, lbp_histograms
from plumewatch.features.descriptor import LdaFilters, first_layer, second_layer
from plumewatch.features.gabor import condense, gabor_responses, scale_maps
from plumewatch_export.learners.lda_kernels import LdaKernels
from plumewatch_export.papers.results import Results
from plumewatch_export.papers.sets import FOLDS, Pictures, read_blocks, read_textures

_SHUFFLES = 3
_DRAWS = 10
_SVM_C = 100.0
_STRIP = 128

_BASIC = ["lbp", "orientation hash"]
_FULL = [*_BASIC, "index", "lda"]
_HALF = ["half", "half lda"]
VARIANTS = {
    "Plain LBP": ["plain lbp"],
    "One layer: hash and LBP codes": [*_BASIC, "scale hash"],
    "One layer, with index codes": [*_BASIC, "scale hash", "index"],
    "One layer, with LDA codes": [*_BASIC, "lda"],
    "One layer, all codes": _FULL,
    "Two layers: hash and LBP codes, RI": [*_BASIC, "scale hash", "deep scale hash", "ri"],
    "Two layers, all codes, RI": [*_FULL, "deep scale hash", "ri"],
    "Two layers, all codes, U2": [*_FULL, "deep scale hash", "u2"],
    "Two layers, all codes, RIU2": [*_FULL, "deep scale hash", "riu2"],
    # Not in the paper: the bank's four scales span only an octave and a half.
    "One layer, all codes, at half size": _HALF,
    "Two layers, RI, plus half size": [*_FULL, "deep scale hash", "ri", *_HALF],
}


def _halved(grey: Array) -> Array:
    return cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


_SIZES: dict[str, Callable[[Array], Array]] = {"lda": lambda grey: grey, "half lda": _halved}


def run(data: Path) -> Iterator[Results]:
    blocks, textures = read_blocks(data), read_textures(data)
    maps = {
        part: np.array([scale_maps(size(grey)) for grey in blocks.greys]) for part, size in _SIZES.items()
    }
    yield _on_blocks(blocks, maps)
    yield _on_textures(
        textures, {part: LdaKernels().fit(maps[part], blocks.labels).filters_ for part in maps}
    )


def _on_blocks(blocks: Pictures, maps: dict[str, Array]) -> Results:
    distances = _distances_by_part(blocks.greys)
    scores = {name: np.zeros((_SHUFFLES, len(blocks.labels))) for name in VARIANTS}
    for shuffle in range(_SHUFFLES):
        for train, test in blocks.folds(shuffle):
            for part, samples in maps.items():
                lda = LdaKernels().fit(samples[train], blocks.labels[train]).filters_
                distances[part] = _chi2(np.array([_lda_histogram(lda, sample) for sample in samples]))
            for name, parts in VARIANTS.items():
                svm, kernel = _fit_svm(np.sum([distances[part] for part in parts], 0), blocks.labels, train)
                scores[name][shuffle, test] = svm.decision_function(kernel[test])
    smoke = blocks.labels > 0
    return Results(
        "Gabor descriptor on smoke blocks",
        f"{smoke.sum()} smoke and {(~smoke).sum()} clear blocks; χ² SVM with class weights; {FOLDS} folds by "
        f"group, shuffled {_SHUFFLES} times; LDA kernels fitted within each fold.",
        ["Detected", "False alarms", "Error", "Worst shuffle's error", "ROC area"],
        {
            name: [
                (score[:, smoke] > 0).mean(),
                (score[:, ~smoke] > 0).mean(),
                ((score > 0) != smoke).mean(),
                ((score > 0) != smoke).mean(axis=1).max(),
                float(np.mean([roc_auc_score(smoke, row) for row in score])),
            ]
            for name, score in scores.items()
        },
    )


def _on_textures(textures: Pictures, filters: dict[str, LdaFilters]) -> Results:
    distances = _distances_by_part(textures.greys)
    for part, lda in filters.items():
        maps = (scale_maps(_SIZES[part](grey)) for grey in textures.greys)
        distances[part] = _chi2(np.array([_lda_histogram(lda, sample) for sample in maps]))
    labels, random = textures.labels, np.random.default_rng(0)
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    accuracies = defaultdict(list)
    for _ in range(_DRAWS):
        train = np.concatenate([random.permutation(members)[: len(members) // 2] for members in classes])
        test = np.setdiff1d(np.arange(len(labels)), train)
        for name, parts in VARIANTS.items():
            svm, kernel = _fit_svm(np.sum([distances[part] for part in parts], 0), labels, train)
            accuracies[name].append(svm.score(kernel[test], labels[test]))
    return Results(
        "Gabor descriptor on KTH-TIPS",
        f"{len(labels)} pictures in {len(classes)} classes; half of each class trains a χ² SVM and the rest "
        f"test it; {_DRAWS} draws; LDA kernels learned on the smoke blocks.",
        ["Accuracy", "Standard deviation"],
        {name: [float(np.mean(found)), float(np.std(found))] for name, found in accuracies.items()},
    )


def _fit_svm(distances: Array, labels: Array, train: Array) -> tuple[SVC, Array]:
    """The machine, and every sample's kernel against the training ones."""
    to_train = distances[:, train]
    kernel = np.exp(-to_train / (to_train[train].mean() or 1.0))
    svm = SVC(C=_SVM_C, kernel="precomputed", class_weight="balanced")
    return svm.fit(kernel[train], labels[train]), kernel


def _distances_by_part(greys: list[Array]) -> dict[str, Array]:
    """χ² distances add up over histograms, so each part is compared once for all variants."""
    described = [_parts(grey) for grey in greys]
    return {name: _chi2(np.array([parts[name].reshape(-1) for parts in described])) for name in described[0]}


def _parts(grey: Array) -> dict[str, Array]:
    responses = gabor_responses(grey)
    maps = condense(responses)
    first, second = first_layer(responses, maps), second_layer(maps, mapping=None)
    small = gabor_responses(_halved(grey))
    half = first_layer(small, condense(small))
    return {
        "plain lbp": lbp_histograms(grey[None]),
        "lbp": first.lbp,
        "scale hash": first.scale_hash,
        "orientation hash": first.orientation_hash,
        "index": np.append(first.orientation_index, first.scale_index),
        "deep scale hash": second.scale_hash,
        "ri": fold(second.orientation_hash, "ri"),
        "u2": fold(second.orientation_hash, "u2"),
        "riu2": fold(second.orientation_hash, "riu2"),
        "half": np.concatenate(
            [half.lbp, half.orientation_hash, half.orientation_index, half.scale_index], None
        ),
    }


def _lda_histogram(lda: LdaFilters, maps: Array) -> Array:
    return hash_histogram(lda.respond(np.moveaxis(maps, -1, 0)))


def _chi2(histograms: Array) -> Array:
    """Σ (a − b)² / (a + b) for every pair; only one triangle is computed."""
    histograms = np.ascontiguousarray(histograms[:, histograms.any(axis=0)], dtype=np.float32)
    upper = np.zeros((len(histograms), len(histograms)), np.float32)
    for start in range(0, len(histograms), _STRIP):
        strip = slice(start, start + _STRIP)
        upper[strip, start:] = -additive_chi2_kernel(histograms[strip], histograms[start:])
    distances: Array = np.maximum(upper, upper.T)
    return distances
