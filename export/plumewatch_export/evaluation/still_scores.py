"""From each photo's scores to the figures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plumewatch.events import KINDS, Kind
from plumewatch_export.datasets.stills import Still
from plumewatch_export.evaluation.uncertainty import Share, share

THRESHOLD = 0.5


@dataclass(frozen=True)
class StillFigures:
    """One kind's photos against clear photos. A photo counts as flagged from `THRESHOLD` up."""

    roc_area: float | None
    detected: Share
    false_alarms: Share
    detected_by_set: dict[str, Share]
    false_alarms_by_set: dict[str, Share]
    roc: list[tuple[float, float]]
    """The curve's corners, as (false-alarm rate, detection rate)."""


def score_stills(stills: Sequence[Still], scores: Sequence[Mapping[Kind, float]]) -> dict[Kind, StillFigures]:
    """A photo of flame is not a negative for smoke, nor the reverse: one seldom comes without the other."""
    shown = [{kind: still.shows(kind) for kind in KINDS} for still in stills]
    figures = {}
    for kind in KINDS:
        positives, negatives = defaultdict(list), defaultdict(list)
        for still, shows, score in zip(stills, shown, scores, strict=True):
            if shows[kind]:
                positives[still.dataset].append(score[kind])
            elif shows[kind] is False and not any(shows.values()):
                negatives[still.dataset].append(score[kind])
        if positives or negatives:
            figures[kind] = _figures(positives, negatives)
    return figures


def _figures(positives: Mapping[str, list[float]], negatives: Mapping[str, list[float]]) -> StillFigures:
    from sklearn.metrics import auc, roc_curve  # A second to import, which clips alone need not pay.

    burning = [score for scores in positives.values() for score in scores]
    clear = [score for scores in negatives.values() for score in scores]
    area, curve = None, []
    if burning and clear:
        false, found, _ = roc_curve(np.repeat([1, 0], [len(burning), len(clear)]), burning + clear)
        area, curve = float(auc(false, found)), list(zip(false.tolist(), found.tolist(), strict=True))
    return StillFigures(
        roc_area=area,
        detected=_flagged(burning),
        false_alarms=_flagged(clear),
        detected_by_set={name: _flagged(scores) for name, scores in positives.items()},
        false_alarms_by_set={name: _flagged(scores) for name, scores in negatives.items()},
        roc=curve,
    )


def _flagged(scores: list[float]) -> Share:
    return share(score >= THRESHOLD for score in scores)
