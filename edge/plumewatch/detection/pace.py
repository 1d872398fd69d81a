"""The two speeds at which a camera is watched."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Pace:
    name: str
    period: float
    """Seconds between looks, however many frames arrive."""
    memory: float
    """The background's time constant, in seconds."""
    longest_step: float
    """The most seconds that one look stands for, so that no single frame decides."""
    clear_after: float
    """Seconds for which a place must be seen clear before its alarm ends."""

    def is_due(self, since_look: float, since_frame: float) -> bool:
        """Whether this frame is nearer to the next look's time than the next frame will be."""
        return since_look >= self.period - min(since_frame, self.period) / 2

    def learning_rate(self, seconds: float) -> float:
        return 1 - math.exp(-seconds / self.memory)


NEAR = Pace("near", period=0.5, memory=10, longest_step=1, clear_after=90)
"""Flicker, and smoke that moves visibly."""
FAR = Pace("far", period=60, memory=360, longest_step=60, clear_after=600)
"""Distant plumes, and everything when frames are too sparse for `NEAR`."""
PACES = {pace.name: pace for pace in (NEAR, FAR)}

NEAR_LONGEST_GAP = 10.0
"""Frames further apart than this many seconds show no flicker."""
