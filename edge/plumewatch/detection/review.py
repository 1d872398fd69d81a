"""The second opinion on a region: a bounded number of logits from the screen and the verifier."""

from dataclasses import dataclass

from plumewatch.detection.network import Response
from plumewatch.detection.regions import Region
from plumewatch.detection.rule import Rule
from plumewatch.detection.scene import View
from plumewatch.detection.screen import block_matrix
from plumewatch.detection.stages import Stages
from plumewatch.detection.verifier import describe, patches
from plumewatch.features.descriptor import LdaFilters


@dataclass(frozen=True)
class Reviewer:
    rule: Rule
    stages: Stages | None
    lda: LdaFilters

    def opinion(self, region: Region, view: View, response: Response, verify: bool) -> float:
        """Logits to add to the region's margin. Without `verify`, only the cheap stages may run."""
        rule = self.rule
        if self.stages is None or region.margin >= rule.cap + rule.screen + rule.verifier + rule.motion:
            return 0.0
        matrix = block_matrix(response.features, region.peak)
        opinion = rule.screen * min(max(float(self.stages.screen.score(matrix)), -1), 1)
        if verify and rule.verifier:
            descriptor = describe(*patches(view, region.box), matrix, self.lda)
            opinion += rule.verifier * float(self.stages.verifier.opinion(descriptor[None])[0])
        return opinion
