"""A rendered landscape in which a fire can be lit."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.synthetic.drill import Drill
from plumewatch.synthetic.layer import turbulence

_RIDGES = ((0.36, (150, 132, 118)), (0.46, (98, 106, 90)), (0.58, (56, 92, 72)), (0.8, (48, 98, 84)))
_ROOT = (0.45, 0.76)
_NOISE_MARGIN = 64


@dataclass(frozen=True)
class SyntheticScene:
    seed: int = 0
    smoke_at: float | None = None
    """Seconds, like `fire_at`; None for never."""
    fire_at: float | None = None
    size: tuple[int, int] = (640, 480)

    def frame(self, t: float) -> Frame:
        frame = self._hills
        if self.smoke_at is not None and t >= self.smoke_at:
            frame = Drill("smoke", _ROOT).draw(frame, t - self.smoke_at)
        if self.fire_at is not None and t >= self.fire_at:
            frame = Drill("fire", _ROOT).draw(frame, t - self.fire_at)
        top, left = np.random.default_rng([self.seed, abs(round(t * 1000))]).integers(_NOISE_MARGIN, size=2)
        noise = self._sensor_noise[top : top + self.size[1], left : left + self.size[0]]
        return cv2.add(frame, noise, dtype=cv2.CV_8U)

    @cached_property
    def _sensor_noise(self) -> Array:
        shape = (self.size[1] + _NOISE_MARGIN, self.size[0] + _NOISE_MARGIN, 3)
        return np.random.default_rng(self.seed).integers(-3, 4, shape, dtype=np.int8)

    @cached_property
    def _hills(self) -> Frame:
        width, height = self.size
        depth = np.linspace(0, 1, height, dtype=np.float32)[:, None]
        sky = np.array((225, 165, 110)) + np.minimum(depth * 2.5, 1)[..., None] * np.array((10, 50, 90))
        picture = np.repeat(sky, width, axis=1)
        for number, (level, colour) in enumerate(_RIDGES, start=1):
            origin = (self.seed * 3.7 + number * 2.9, number * 4.1)
            crest = level + 0.025 * turbulence((1, width), (width / 5, 1), origin, smoothness=2.6)
            brush = turbulence((height, width), (width / 40, width / 70), origin, smoothness=1.4)
            land = (1 + 0.045 * number * brush)[..., None] * colour
            picture = np.where((depth > crest)[..., None], land, picture)
        return np.asarray(np.clip(picture, 0, 255), np.uint8)
