"""The second opinion on a region: a bounded number of logits from the screen and the verifier."""

from dataclasses import dataclass

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.network import Response
from plumewatch.detection.regions import Region, find_regions
from plumewatch.detection.rule import Rule
from plumewatch.detection.scene import View
from plumewatch.detection.screen import block_matrix
from plumewatch.detection.site import FAINT_DEPTH, FAINT_FLOOR, MOST_TAKEN, SLOWEST, STRONG, Site
from plumewatch.detection.stages import Stages
from plumewatch.detection.verifier import describe, patches
from plumewatch.events import Kind
from plumewatch.features.descriptor import LdaFilters

_NO_SAY = (0.0, 0.0)


@dataclass(frozen=True)
class Reviewer:
    head: tuple[str, Kind]
    rule: Rule
    stages: Stages | None
    lda: LdaFilters
    site: Site | None = None

    def opinion(self, region: Region, view: View, response: Response, verify: bool) -> float:
        """Logits to add to the region's margin.

        Without `verify` the base's verifier is left out. A site's never is, or a false alarm would get
        past whenever the frame is busy.
        """
        rule, bounds = self.rule, _NO_SAY
        if self.site and region.margin < self._certain + MOST_TAKEN:
            bounds = self.site.bounds(region, response.logits(*self.head))
        taught = bounds != _NO_SAY
        if not taught and (self.stages is None or region.margin >= self._certain):
            return 0.0
        matrix = block_matrix(response.features, region.peak)
        described = taught or (verify and rule.verifier)
        descriptor = describe(*patches(view, region.box), matrix, self.lda) if described else None
        return self.judge(region.margin, matrix, descriptor, bounds, verify)

    def judge(
        self,
        margin: float,
        matrix: Array,
        descriptor: Array | None,
        bounds: tuple[float, float],
        verify: bool = True,
    ) -> float:
        """The opinion on a region that is already described. `bounds` are those of `Site.bounds`."""
        rule, opinion = self.rule, 0.0
        if self.stages and margin < self._certain:
            opinion = rule.screen * min(max(float(self.stages.screen.score(matrix)), -1), 1)
            if verify and descriptor is not None:
                opinion += rule.verifier * float(self.stages.verifier.opinion(descriptor[None])[0])
        if self.site is None or descriptor is None or bounds == _NO_SAY:
            return opinion
        verdict = float(self.site.verdict(matrix[None], descriptor[None])[0])
        taught = opinion + verdict * bounds[verdict > 0]
        return max(taught, min(opinion, rule.cap / SLOWEST - margin)) if margin >= STRONG else taught

    def faint_regions(self, margins: Array, floor: float, view: View, response: Response) -> list[Region]:
        """The best region under `floor` where a fire was missed, if the site takes it for one."""
        if self.site is None or not self.site.missed_place.any():
            return []
        there = np.where(self.site.watched(margins.shape), margins, np.float32(-np.inf))
        if not FAINT_FLOOR < (best := float(there.max())) <= floor:
            return []
        return [
            region
            for region in find_regions(there, best - FAINT_DEPTH)[:1]
            if region.margin + self.opinion(region, view, response, True) > 0
        ]

    @property
    def _certain(self) -> float:
        """The margin from which the base's stages can change nothing."""
        return self.rule.cap + self.rule.screen + self.rule.verifier + self.rule.motion
