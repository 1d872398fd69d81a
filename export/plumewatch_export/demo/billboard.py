"""A false alarm that can be taught: a fire on a slatted billboard, dimmed to suit whichever model ships."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from plumewatch.arrays import Frame
from plumewatch.boxes import Box
from plumewatch.detection.options import Options
from plumewatch.detection.pace import NEAR
from plumewatch.model import Model, load_model
from plumewatch.synthetic.drill import Drill
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch_export.adaptation.footage import Shot
from plumewatch_export.adaptation.looks import looks

ROOT = (0.25, 0.8)
PLACE = Box(0.15, 0.6, 0.35, 0.82)
_SLATS = 40
_POSES = (1.0, 1.04, 1.08)
"""The pictures of its loop, as ages of a flame."""
_MARGIN = 2.5
"""Enough for a prompt alarm, and within what an adaptation may take away."""
_scene = cache(SyntheticScene)


@dataclass(frozen=True)
class Billboard:
    """Like `SyntheticScene`. By default it raises a fire alarm at `PLACE` within seconds of `lit_at`."""

    lit_at: float = 3.0
    size: tuple[int, int] = (320, 240)
    seed: int = 0
    brightness: float | None = None
    """Up to 1 the slats brighten; from 1 to 2 the gaps close, leaving a plain flame."""

    def frame(self, t: float) -> Frame:
        frame = _scene(self.seed, size=self.size).frame(t)
        if t < self.lit_at:
            return frame
        shown = Drill("fire", ROOT).draw(frame, _POSES[round(t / NEAR.period) % len(_POSES)])
        gaps = np.arange(self.size[1]) * 2 * _SLATS // self.size[1] % 2
        share = np.clip((self.brightness or tuned_brightness()) - gaps, 0, 1).astype(np.float32)
        blended: Frame = (frame + share[:, None, None] * (shown.astype(np.float32) - frame)).astype(np.uint8)
        return blended


def filmed(
    scene: Billboard | SyntheticScene, start: float, stop: float, step: float = NEAR.period
) -> list[Shot]:
    return [(t, scene.frame(t)) for t in np.arange(start, stop, step).tolist()]


def usual_margin(model: Model, shots: Sequence[Shot]) -> float:
    """The median of each look's best margin for a near fire, over the second half of the shots."""
    since = shots[len(shots) // 2][0]
    seen = (look for look in looks(model, shots, Options()) if look.head == (NEAR.name, "fire"))
    return float(np.median([look.margins.max() for look in seen if look.t >= since] or [-np.inf]))


@cache
def tuned_brightness() -> float:
    """Takes about a second, once."""
    model, dim, bright = load_model(), 0.05, 2.0
    for _ in range(7):
        between = (dim + bright) / 2
        if usual_margin(model, filmed(Billboard(brightness=between), 0, 12)) < _MARGIN:
            dim = between
        else:
            bright = between
    return bright
