"""Refitting the screen and the verifier to one lesson, and drawing the places where they have a say."""

from collections.abc import Iterable, Sequence

import numpy as np

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.detection.site import PLACE_GRID, STRONG
from plumewatch.detection.stages import Stages
from plumewatch.detection.verifier import Verifier
from plumewatch_export.adaptation.guard import HELD_BACK, Guard
from plumewatch_export.adaptation.lessons import Lesson
from plumewatch_export.adaptation.looks import Example
from plumewatch_export.learners.mhks import SemiMhks
from plumewatch_export.learners.projections import Snspda
from plumewatch_export.learners.stlca import Stlca

FALSE_REACH = 0.1
"""The share of the frame around a false alarm in which its lesson counts in full. It ends at twice that."""
MISSED_REACH = 0.05
_MOST_OF_A_SORT = 160
_TOTAL_COST = 10.0
"""Semi-MHKS's c, summed over the labels. More overfits the few that there are."""
_SUBCLASSES = 2
_RIDGE = 3.0


def place(boxes: Iterable[Box], reach: float) -> Array:
    rows, columns = ((np.arange(length) + 0.5) / length for length in PLACE_GRID)
    nearest = np.full(PLACE_GRID, np.inf)
    for left, top, right, bottom in set(boxes):
        down, across = np.maximum(top - rows, rows - bottom), np.maximum(left - columns, columns - right)
        nearest = np.minimum(nearest, np.maximum(down[:, None], across))
    weights: Array = np.round(255 * np.clip(2 - nearest / reach, 0, 1)).astype(np.uint8)
    return weights


def fit_stages(lesson: Lesson, guard: Guard, false_place: Array) -> Stages | None:
    """None without examples of both fires and false alarms."""
    shown = np.arange(len(guard.kept.margins)) % HELD_BACK > 0
    trials = [trial for trial in guard.trials if not trial.held_back]
    true = [
        (guard.kept.matrices[shown], guard.kept.descriptors[shown]),
        *_features([each for trial in trials for each in trial.sightings if each]),
        *_features(lesson.examples(real=True)),
    ]
    true = [sort for sort in true if len(sort[0])]
    sorts = (lesson.examples(real=False), presumed_false(lesson, false_place), lesson.quiet)
    false = [features for sort in sorts for features in _features(sort)]
    if not true or not false:
        return None
    # The classes weigh the same, and so do the sorts within each, however few examples one has.
    signed = np.concatenate(
        [
            np.full(len(matrices), sign / (2 * len(side) * len(matrices)))
            for sign, side in ((1, true), (-1, false))
            for matrices, _ in side
        ]
    )
    labels, weights, count = np.sign(signed), np.abs(signed), len(signed)
    parts = zip(*true, *false, *_features(lesson.unlabelled), strict=True)
    matrices, described = (np.concatenate(part).astype(np.float32) for part in parts)

    # A camera's everyday footage is taken to hold no fire.
    screen = SemiMhks(c=_TOTAL_COST, positive_share=0).fit(
        matrices[:count], labels, matrices[count:], weights
    )
    spread = described.std(axis=0) + 2
    standard = described / spread
    fusion = Snspda(subclasses=_SUBCLASSES, ridge=_RIDGE).fit(standard[:count], labels, standard[count:])
    judge = Stlca().fit(fusion.transform(standard[:count]), labels, weights * count)
    verifier = Verifier(fusion.components_ / spread, -fusion.components_ @ fusion.mean_, judge.rule_)
    return Stages(screen.rule_, verifier)


def presumed_false(lesson: Lesson, false_place: Array) -> list[Example]:
    """Everyday regions at the taught place: they show how the false alarm varies.

    None if one of them is strong, since the others could then be the start of a fire.
    """
    there = [
        each for each in lesson.everyday if false_place[each.region.box.slices(*PLACE_GRID)].max() == 255
    ]
    return [] if any(each.region.margin >= STRONG for each in there) else there


def _features(examples: Sequence[Example]) -> list[tuple[Array, Array]]:
    """One pair of matrices and descriptors, or none for no examples."""
    chosen = [examples[at] for at in np.random.default_rng(0).permutation(len(examples))[:_MOST_OF_A_SORT]]
    if not chosen:
        return []
    return [(np.stack([each.matrix for each in chosen]), np.stack([each.descriptor for each in chosen]))]
