"""Fitting the screen and the verifier to a network's candidates."""

from collections.abc import Mapping

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.stages import Stages, quantised, restored
from plumewatch.detection.verifier import Verifier
from plumewatch.features.decisions import Bilinear
from plumewatch.features.descriptor import LdaFilters
from plumewatch.features.gabor import scale_maps
from plumewatch.model import Head
from plumewatch_export.learners.lda_kernels import LdaKernels
from plumewatch_export.learners.mhks import SemiMhks
from plumewatch_export.learners.projections import Snspda
from plumewatch_export.learners.stlca import Stlca
from plumewatch_export.training.candidates import Candidate, descriptors
from plumewatch_export.training.recipe import RULES

_FEWEST = 12
"""Of each class. An output with fewer candidates is left to the network alone."""
_MOST = 700
_KEPT_FIRES = 64
_SAME_LOGIT = 0.3
_PLAIN_LOGIT = 4.5
"""Above this, a node asks for no second opinion."""
_SUBCLASSES = 3
_RIDGE = 3.0


def fit_stages(candidates: Mapping[Head, list[Candidate]], seed: int) -> dict[str, Array]:
    """The bundle's arrays: the descriptor's LDA kernels, and each output's stages and kept fires."""
    rng = np.random.default_rng(seed)

    def some(pool: list[Candidate], most: int) -> list[Candidate]:
        return [pool[index] for index in rng.permutation(len(pool))[:most]]

    lessons = {}
    for head, pool in candidates.items():
        false = some([each for each in pool if each.label < 0], len(pool))
        true, false = _matched([each for each in pool if each.label > 0], false)
        if min(len(true), len(false)) >= _FEWEST:
            lessons[head] = (
                true + false,
                some([each for each in pool if not each.label], len(true) // 2),
            )

    lda = _fit_lda([each for labelled, _ in lessons.values() for each in labelled])
    arrays = quantised("lda.kernels", lda.kernels) | quantised("lda.bias", lda.bias)
    lda = LdaFilters(restored(arrays, "lda.kernels"), restored(arrays, "lda.bias"))
    for head, (labelled, unlabelled) in lessons.items():
        name = ".".join(head)
        screen = _fit_screen(some(candidates[head], len(candidates[head])), unlabelled)
        arrays |= Stages(screen, _fit_verifier(labelled, unlabelled, lda)).to_arrays(name)
        real = [each for each in candidates[head] if each.label > 0 and not each.staged]
        # Weaker fires were never found, and an adaptation cannot lose stronger ones.
        if kept := some([each for each in real if 0 < each.logit - RULES[head].threshold < 6], _KEPT_FIRES):
            arrays[f"{name}.kept.descriptors"] = descriptors(kept, lda)
            arrays[f"{name}.kept.matrices"] = np.stack([each.matrix for each in kept])
            arrays |= quantised(f"{name}.kept.logits", np.array([each.logit for each in kept]))
    return arrays


def _matched(true: list[Candidate], false: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Pairs that the network scored alike, so that the verifier learns what it does not know already."""
    logits = np.array([each.logit for each in true] or [np.inf])
    pairs = []
    for mistake in false:
        nearest = int(np.abs(logits - mistake.logit).argmin())
        if abs(logits[nearest] - mistake.logit) <= _SAME_LOGIT:
            pairs.append((true[nearest], mistake))
            logits[nearest] = np.inf
    pairs = sorted(pairs, key=lambda pair: -pair[1].logit)[:_MOST]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _fit_lda(labelled: list[Candidate]) -> LdaFilters:
    if not labelled:
        return LdaFilters(np.zeros((8, 3, 3, 4), np.float32), np.zeros(8, np.float32))
    maps = np.stack([scale_maps(each.change) for each in labelled])
    return LdaKernels(size=3).fit(maps, np.array([each.label for each in labelled])).filters_


def _fit_screen(pool: list[Candidate], unlabelled: list[Candidate]) -> Bilinear:
    """Not on matched pairs: it sees only the network's own features, and would learn to contradict them."""
    false = sorted((each for each in pool if each.label < 0), key=lambda each: -each.logit)[:_MOST]
    true = sorted((each for each in pool if each.label > 0), key=lambda each: each.logit > _PLAIN_LOGIT)
    labelled = true[: len(false)] + false
    labels, count = np.array([each.label for each in labelled]), len(labelled)
    matrices = np.stack([each.matrix for each in labelled + unlabelled]).astype(np.float32)
    return SemiMhks().fit(matrices[:count], labels, matrices[count:]).rule_


def _fit_verifier(labelled: list[Candidate], unlabelled: list[Candidate], lda: LdaFilters) -> Verifier:
    labels, count = np.array([each.label for each in labelled]), len(labelled)
    described = descriptors(labelled + unlabelled, lda).astype(np.float32)
    spread = described.std(axis=0) + 2
    standard = described / spread
    fusion = Snspda(subclasses=_SUBCLASSES, ridge=_RIDGE).fit(standard[:count], labels, standard[count:])
    projection, offset = fusion.components_ / spread, -fusion.components_ @ fusion.mean_
    judge = Stlca().fit(fusion.transform(standard[:count]), labels)
    return Verifier(projection, offset, judge.rule_)
