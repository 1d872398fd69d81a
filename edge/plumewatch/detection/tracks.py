"""Evidence for one kind at one pace, gathered place by place.

A look adds in proportion to the seconds that it stands for, so the frame rate does not matter.
Evidence stays with the blocks where it was seen: a fire is rooted, while dust and insects move on.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.detection.network import probability
from plumewatch.detection.picture import BLOCK
from plumewatch.detection.rule import Rule
from plumewatch.features.kcf import KcfTracker

MOST_TRACKS = 8
MOST_FOLLOWED = 2
_SAME_PLACE = 0.03
"""The gap, as a share of the frame, across which a region continues a track: about one block."""
_MOST_EVIDENCE = 1.5
_UNSEEN_MARGIN = -1.5
"""A look that finds nothing counts as this many logits, so a flame may duck without starting over."""
_RIGID_PEAK = 0.4
"""A lower correlation means that the patch changed shape, as smoke and flame do."""
_FAST_TRAVEL = 0.4
"""Box sizes a look at which moving as a whole counts in full."""


@dataclass(eq=False)
class Track:
    box: Box
    evidence: float = 0.0
    """The most that any of its blocks has."""
    history: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=40))
    """Times and scores."""
    follower: KcfTracker | None = None

    @property
    def confirmed(self) -> bool:
        return self.evidence >= 1 - 1e-6

    def travel(self, luma: Array) -> float:
        """Follow the patch; from 0 if it stayed or changed shape to 1 if it moved fast as a whole."""
        follower, self.follower = self.follower, None
        if follower is None:
            return 0.0
        match = follower.locate(luma)
        if match.peak < _RIGID_PEAK:
            return 0.0
        (x, y), (old_x, old_y) = match.box.centre, self.box.centre
        return min(max(abs(x - old_x) / self.box.width, abs(y - old_y) / self.box.height) / _FAST_TRAVEL, 1.0)


class Tracks:
    def __init__(self) -> None:
        self.live: list[Track] = []
        self._evidence: Array | float = 0.0

    def update(
        self, sightings: Sequence[tuple[Box, float]], rule: Rule, t: float, seconds: float, luma: Array
    ) -> list[Track]:
        """Add a look's boxes and margins, best first. Returns the tracks that were seen."""
        if not (sightings or self.live):
            self._evidence = 0.0
            return []
        waiting, seen = self.live, []
        grid = (luma.shape[0] // BLOCK, luma.shape[1] // BLOCK)
        gained = np.full(grid, rule.evidence(_UNSEEN_MARGIN, seconds))
        for box, margin in sightings:
            near = [track for track in waiting if track.box.gap(box) <= _SAME_PLACE]
            track = max(near, key=lambda track: track.evidence, default=None) or Track(box)
            waiting = [other for other in waiting if other not in near]
            margin -= rule.motion * track.travel(luma)
            track.box = box
            blocks = gained[box.slices(*grid)]
            np.maximum(blocks, rule.evidence(margin, seconds), out=blocks)
            track.history.append((t, float(probability(margin))))
            seen.append(track)
        evidence = self._evidence = np.clip(gained + self._evidence, 0, _MOST_EVIDENCE)
        for track in seen + waiting:
            track.evidence = float(evidence[track.box.slices(*grid)].max())
        for track in waiting:
            track.follower = None
        ranked = sorted(
            (track for track in seen + waiting if track.evidence > 0), key=lambda track: -track.evidence
        )
        self.live = ranked[:MOST_TRACKS]
        if rule.motion:
            for track in [track for track in seen if track.evidence > 0 and not track.confirmed][
                :MOST_FOLLOWED
            ]:
                track.follower = KcfTracker(luma, track.box)
        return seen
