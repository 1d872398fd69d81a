"""The fires that an adaptation learns to spare, and those that it must still find.

Some of each sort are held back from the fit, since a fit always agrees with its own examples.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.options import DEFAULT_SENSITIVITY, Options
from plumewatch.detection.pace import PACES
from plumewatch.detection.review import Reviewer
from plumewatch.detection.rule import SENSITIVITY_RANGE
from plumewatch.detection.site import MOST_TAKEN
from plumewatch.detection.stages import restored, stored
from plumewatch.model import Head, Model
from plumewatch_export.adaptation.fires import QUIET_LOOKS, SyntheticFire, played
from plumewatch_export.adaptation.lessons import Case
from plumewatch_export.adaptation.looks import Example, looks

HELD_BACK = 3
"""One in so many."""
_SYNTHETIC_LOOKS = 450
_SYNTHETIC_FIRES = (12, 30)
_MOST_LOOKS = 32
_IN_TIME = 2 / 3
"""The base must find a synthetic fire in this share of its looks; the adapted model may take them all."""
_OWN_DOING = 1.0
"""Logits that a synthetic fire must add to a block before the response there counts as one to the fire."""


class Check(NamedTuple):
    what: str
    found: int
    """By the base."""
    kept: int
    """Those of them that the adapted model finds too."""


@dataclass(frozen=True)
class KeptFires:
    """Single looks at real fires, from the bundle."""

    margins: Array
    matrices: Array
    descriptors: Array

    @classmethod
    def of(cls, model: Model, head: Head, options: Options) -> "KeptFires":
        arrays, name, sizes = model.bundle.arrays, f"{'.'.join(head)}.kept", model.sizes
        if f"{name}.logits" not in arrays:
            return cls(np.zeros(0), np.zeros((0, *sizes.matrix)), np.zeros((0, sizes.descriptor)))
        logits = restored(arrays, f"{name}.logits", (-1,))
        doubt = (DEFAULT_SENSITIVITY - options.sensitivity) * SENSITIVITY_RANGE
        return cls(
            logits - model.reviewers[head].rule.threshold - doubt,
            stored(arrays, f"{name}.matrices", (len(logits), *sizes.matrix)),
            stored(arrays, f"{name}.descriptors", (len(logits), sizes.descriptor)),
        )

    def found(self, reviewer: Reviewer) -> list[bool]:
        """As though each burned in the middle of the taught place."""
        taken = MOST_TAKEN if reviewer.site and reviewer.site.false_place.any() else 0.0
        return [
            margin + reviewer.judge(margin, matrix, descriptor, (taken, 0.0)) > 0
            for margin, matrix, descriptor in zip(
                self.margins.tolist(), self.matrices, self.descriptors, strict=True
            )
        ]


@dataclass(frozen=True)
class Trial:
    """One synthetic fire: its strongest region at each look, if it had any."""

    sightings: list[Example | None]
    held_back: bool

    def found(self, reviewer: Reviewer) -> bool:
        rule, period = reviewer.rule, PACES[reviewer.head[0]].period
        allowed = len(self.sightings) if reviewer.site else round(_IN_TIME * len(self.sightings))
        evidence = 0.0
        for example in self.sightings[:allowed]:
            margin = example.judged(reviewer) if example else -rule.cap
            if (evidence := max(evidence + rule.evidence(margin, period), 0)) >= 1:
                return True
        return False


def synthetic_trials(
    model: Model, head: Head, cases: Sequence[Case], options: Options, seed: int
) -> list[Trial]:
    """Fires at the cases' places, over the frames that show them, so that both are in the picture."""
    quickest = math.ceil(model.reviewers[head].rule.haste / PACES[head[0]].period)
    count = min(4 + 3 * quickest, _MOST_LOOKS)
    fires = int(np.clip(_SYNTHETIC_LOOKS // (count + QUIET_LOOKS), *_SYNTHETIC_FIRES))
    rng, trials = np.random.default_rng(seed), list[Trial]()
    # Each case costs a run without a fire, so each gets enough fires to hold one back.
    chosen = [cases[index] for index in rng.permutation(len(cases))[: fires // HELD_BACK]]
    for case in chosen:
        backdrop, boxes = case.backdrop(head), case.boxes
        unlit = looks(model, played(backdrop, head, count), options)
        usual = {look.t: look.margins for look in unlit if look.head == head}
        for _ in range(fires // len(chosen)):
            fire = SyntheticFire(head, boxes[rng.integers(len(boxes))], backdrop, int(rng.integers(2**16)))
            sightings: dict[float, Example | None] = {
                t: None for t, _ in played(backdrop, head, count) if t > 0
            }
            for look in looks(model, fire.shots(count), options):
                if look.head == head and look.t > 0:
                    raised = look.margins > usual.get(look.t, -np.inf) + _OWN_DOING
                    own = fire.blocks(look.t, look.margins.shape) & raised
                    if regions := [region for region in look.regions() if own[region.peak]]:
                        sightings[look.t] = look.example(regions[0])
            trials.append(Trial(list(sightings.values()), held_back=len(trials) % HELD_BACK == 0))
    return trials


@dataclass(frozen=True)
class Guard:
    base: Reviewer
    kept: KeptFires
    trials: list[Trial]
    marked: list[Case]
    """Real fires in the user's own footage."""

    def checks(self, adapted: Reviewer) -> list[Check]:
        what = " ".join(self.base.head)
        before, after = (self._found(reviewer) for reviewer in (self.base, adapted))
        return [
            Check(sort.format(what), sum(found), int(np.logical_and(found, after[sort]).sum()))
            for sort, found in before.items()
            if found
        ]

    def _found(self, reviewer: Reviewer) -> dict[str, list[bool]]:
        return {
            "real {} in the bundle": self.kept.found(reviewer),
            "synthetic {} at the taught place": [trial.found(reviewer) for trial in self.trials],
            "{} marked real": [each.judged(reviewer) > 0 for case in self.marked for each in case.examples],
        }
