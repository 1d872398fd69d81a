"""A false alarm for whichever model ships: a fire on a slatted billboard, dimmed to a modest response."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from plumewatch import Options, load_model
from plumewatch.boxes import Box
from plumewatch.synthetic.drill import Drill
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch_export.adaptation.looks import looks

ROOT = (0.25, 0.8)
PLACE = Box(0.15, 0.6, 0.35, 0.82)
_SLATS = 40
_POSES = (1.0, 1.04, 1.08)
"""The pictures of its loop, as ages of a flame."""


@dataclass(frozen=True)
class Billboard:
    """Like `SyntheticScene`. By default it raises a fire alarm at `PLACE` within seconds of `lit_at`."""

    lit_at: float = 3.0
    size: tuple[int, int] = (320, 240)
    seed: int = 0
    brightness: float | None = None

    def frame(self, t):
        frame = _scene(self.seed, self.size).frame(t)
        if t < self.lit_at:
            return frame
        shown = Drill("fire", ROOT).draw(frame, _POSES[round(2 * t) % len(_POSES)])
        slats = np.arange(self.size[1]) * 2 * _SLATS // self.size[1] % 2
        # From 1 to 2 the gaps close, so that a brightness is found for any model that sees a plain flame.
        share = np.clip((self.brightness or tuned_brightness()) - slats, 0, 1)[:, None, None].astype(
            np.float32
        )
        return (frame + share * (shown.astype(np.float32) - frame)).astype(np.uint8)


def filmed(scene, start, stop, step=0.5):
    return [(t, scene.frame(t)) for t in np.arange(start, stop, step).tolist()]


def usual_margin(model, shots, head=("near", "fire")):
    """The median of each look's best margin, over the second half of the shots."""
    since = shots[len(shots) // 2][0]
    seen = looks(model, shots, Options())
    return np.median([look.margins.max() for look in seen if look.head == head and look.t >= since] or [-16])


@cache
def tuned_brightness(margin=2.5):
    model, dim, bright = load_model(), 0.05, 2.0
    for _ in range(6):
        scene = replace(Billboard(), brightness=(dim + bright) / 2)
        if usual_margin(model, filmed(scene, 0, 12)) < margin:
            dim = scene.brightness
        else:
            bright = scene.brightness
    return bright


@cache
def _scene(seed, size):
    return SyntheticScene(seed, size=size)
