"""What one camera has been taught about one of the network's outputs.

An adaptation has a say only near a taught place, and only where its screen and verifier agree. The
bounds are this runtime's: nothing in an overlay can widen them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.regions import Region
from plumewatch.detection.stages import Sizes, Stages, quantised, restored, stored
from plumewatch.errors import BadInput

MOST_TAKEN = 4.0
"""Logits, from a region like the false alarms."""
MOST_GIVEN = 3.0
"""Logits, to a region like a fire where one was missed."""
FAINT_FLOOR = -2.5
"""The margin from which a region is reviewed where a fire was missed."""
FAINT_DEPTH = 1.0
"""Logits from such a region's peak down to its outline."""
STRONG = 5.0
"""A region with this margin alarms in at most `SLOWEST` times the usual time, whatever was taught."""
SLOWEST = 2
PLACE_GRID = (24, 32)
_SURE = 0.4
"""How far beyond `caution` an agreed score counts in full."""


@dataclass(frozen=True)
class Site:
    stages: Stages
    false_place: Array
    """Uint8 over the whole frame: 255 where false alarms were taught, fading to 0."""
    missed_place: Array
    caution: float
    """From 0 to 1: how sure of a false alarm both stages must be before anything is taken."""

    def bounds(self, region: Region, logits: Array) -> tuple[float, float]:
        """The most that may be taken from the region's margin, and the most that may be given."""
        false, missed = (_spread(place, logits.shape) for place in (self.false_place, self.missed_place))
        # What grows out of the place keeps the margin that it has outside.
        inside = region.box.slices(*logits.shape)
        left = (logits[inside] - logits[region.peak] - MOST_TAKEN * false[inside]).max()
        return -float(left), MOST_GIVEN * float(missed[region.peak])

    def watched(self, grid: tuple[int, ...]) -> Array:
        """The blocks where a fire was missed."""
        return np.greater(_spread(self.missed_place, grid), 0.5)

    def verdict(self, matrices: Array, descriptors: Array) -> Array:
        """For each region, from -1 (a taught false alarm) to 1 (a fire); 0 where the stages disagree."""
        with np.errstate(all="ignore"):  # What is not a number becomes no opinion.
            scores = np.stack([self.stages.screen.score(matrices), self.stages.verifier.opinion(descriptors)])
        fire, false = scores.min(axis=0), -scores.max(axis=0) - self.caution
        verdict: Array = np.clip(fire / _SURE, 0, 1) - np.clip(false / _SURE, 0, 1)
        return np.nan_to_num(verdict)

    def to_arrays(self, head: str) -> dict[str, Array]:
        places = {f"{head}.false_place": self.false_place, f"{head}.missed_place": self.missed_place}
        return self.stages.to_arrays(head) | places | quantised(f"{head}.caution", self.caution)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], head: str, sizes: Sizes) -> "Site":
        false, missed = (stored(arrays, f"{head}.{name}_place", PLACE_GRID) for name in ("false", "missed"))
        caution = restored(arrays, f"{head}.caution", (1,)).item()
        if not (false.dtype == missed.dtype == np.uint8 and 0 <= caution <= 1):
            raise BadInput(f"its lesson for {head} is out of range")
        return cls(Stages.from_arrays(arrays, head, sizes), false, missed, caution)


def _spread(place: Array, grid: tuple[int, ...]) -> Array:
    return cv2.resize(place, (grid[1], grid[0])) / np.float32(255)
