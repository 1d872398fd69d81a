"""What the detector's network makes of some frames, and the regions in it as examples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.detector import Detector
from plumewatch.detection.network import Response
from plumewatch.detection.options import Options
from plumewatch.detection.regions import Region, find_regions, ignored_blocks
from plumewatch.detection.review import Reviewer
from plumewatch.detection.rule import Rule
from plumewatch.detection.scene import View
from plumewatch.detection.screen import block_matrix
from plumewatch.detection.site import FAINT_DEPTH
from plumewatch.detection.verifier import describe, patches
from plumewatch.detection.watch import REGION_FLOOR
from plumewatch.features.descriptor import LdaFilters
from plumewatch.model import Head, Model
from plumewatch_export.adaptation.footage import Shot

_OUT_OF_SIGHT = -500.0


@dataclass(frozen=True)
class Example:
    t: float
    region: Region
    margins: Array
    matrix: Array
    patches: tuple[Array, Array]
    lda: LdaFilters

    @cached_property
    def descriptor(self) -> Array:
        return describe(*self.patches, self.matrix, self.lda)

    def judged(self, reviewer: Reviewer) -> float:
        """The region's margin after the reviewer's opinion."""
        margin = self.region.margin
        bounds = reviewer.site.bounds(self.region, self.margins) if reviewer.site else (0.0, 0.0)
        judged = margin + reviewer.judge(margin, self.matrix, self.descriptor, bounds)
        return judged if margin > REGION_FLOOR or judged > 0 else margin


@dataclass(frozen=True)
class Look:
    t: float
    head: Head
    view: View
    response: Response
    margins: Array
    lda: LdaFilters

    def regions(self, within: Array | None = None, floor: float = REGION_FLOOR) -> list[Region]:
        """By default, those that a node would review."""
        margins = self.margins if within is None else np.where(within, self.margins, _OUT_OF_SIGHT)
        return [
            replace(region, margin=region.margin + floor - REGION_FLOOR)
            for region in find_regions(margins - floor + REGION_FLOOR, REGION_FLOOR)
        ]

    def best(self, within: Array) -> Region | None:
        """The strongest region among some blocks, however weak."""
        top = float(self.margins[within].max(initial=_OUT_OF_SIGHT))
        floor = min(REGION_FLOOR, top - FAINT_DEPTH)
        return self.regions(within, floor)[0] if top > _OUT_OF_SIGHT / 2 else None

    def example(self, region: Region) -> Example:
        matrix = block_matrix(self.response.features, region.peak)
        return Example(self.t, region, self.margins, matrix, patches(self.view, region.box), self.lda)


class _Listener:
    """Stands in for a reviewer. Its threshold is so low that it is asked at every look."""

    def __init__(self, rule: Rule) -> None:
        self.rule = replace(rule, threshold=rule.threshold + _OUT_OF_SIGHT)
        self.heard: tuple[Region, View, Response] | None = None

    def opinion(self, region: Region, view: View, response: Response, verify: bool) -> float:
        self.heard = self.heard or (region, view, response)
        # No alarm may open: it would end the reviews at its place.
        return -region.margin - self.rule.cap

    def faint_regions(self, *_: object) -> list[Region]:
        return []


def looks(model: Model, shots: Iterable[Shot], options: Options) -> Iterator[Look]:
    """Every look that a node would take, with the very backgrounds that it would have."""
    listeners = {head: _Listener(reviewer.rule) for head, reviewer in model.reviewers.items()}
    listening = replace(model, reviewers=cast(dict[Head, Reviewer], listeners))
    detector = Detector(listening, Options(sensitivity=options.sensitivity))
    for t, frame in shots:
        detector.update(frame, t)
        for head, listener in listeners.items():
            if listener.heard:
                (region, view, response), listener.heard = listener.heard, None
                logits = response.logits(*head)
                margins = logits + (region.margin + _OUT_OF_SIGHT - float(logits[region.peak]))
                if polygons := options.ignore.get(head[1]):
                    margins[ignored_blocks(polygons, margins.shape)] = _OUT_OF_SIGHT
                yield Look(t, head, view, response, margins, model.reviewers[head].lda)
