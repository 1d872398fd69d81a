"""Scoring a single picture, with no background to compare it with."""

from dataclasses import dataclass

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.detection.network import probability
from plumewatch.detection.pace import FAR
from plumewatch.detection.picture import work_picture
from plumewatch.detection.regions import find_regions
from plumewatch.detection.scene import View
from plumewatch.events import KINDS, Kind
from plumewatch.model import Model


@dataclass(frozen=True)
class Photo:
    scores: dict[Kind, float]
    """From 0 to 1; above one half the kind is taken to be there."""
    boxes: list[tuple[Kind, Box, float]]
    block_scores: dict[Kind, Array]


def score_photo(model: Model, frame: Frame) -> Photo:
    response = model.networks[FAR.name].respond(View.of_photo(work_picture(frame)))
    margins = {
        kind: response.logits("photo", kind) - model.reviewers["photo", kind].rule.threshold for kind in KINDS
    }
    block_scores = {kind: probability(margins[kind].astype(float)) for kind in KINDS}
    boxes = [
        (kind, region.box, float(probability(region.margin)))
        for kind in KINDS
        for region in find_regions(margins[kind], 0)
    ]
    return Photo({kind: float(block_scores[kind].max()) for kind in KINDS}, boxes, block_scores)
