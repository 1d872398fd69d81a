"""A flame: tongues that rise from one bed, flicker and light their surroundings."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from plumewatch.arrays import Frame
from plumewatch.synthetic.layer import Layer, flat, turbulence

_FINEST_GRID = 80
# Blue, green and red against heat: dull red, orange, yellow, then the sensor's white.
_HEAT = np.linspace(0, 255, 6)
_PALETTE = np.stack(
    [
        np.interp(np.arange(256), _HEAT, channel)
        for channel in (
            (25, 30, 50, 90, 170, 245),
            (55, 100, 155, 210, 245, 255),
            (175, 232, 250, 255, 255, 255),
        )
    ],
    axis=-1,
).astype(np.uint8)


def paled(colour: Frame, pallor: float) -> Frame:
    return cv2.convertScaleAbs(colour, alpha=1 - pallor, beta=255 * pallor)


@dataclass(frozen=True)
class Flame:
    root: tuple[float, float]
    """The middle of its bed, in pixels."""
    width: float
    height: float
    lean: float = 0.0
    heat: float = 0.8
    """0.4 is a red flame in sunlight; above 1 the core burns out to white, as at night."""
    glow: float = 0.15
    opacity: float = 1.0
    pallor: float = 0.0
    """From 0 to 1: how far a bright exposure washes its colour out."""
    tearing: float = 1.0
    """Above 1, it breaks into separate wisps."""
    seed: int = 0

    def layer(self, t: float) -> Layer:
        half = self.width * 0.8 + abs(self.lean) * self.height * 1.3
        left, top = math.floor(self.root[0] - half), math.floor(self.root[1] - 1.5 * self.height)
        size = (math.ceil(2 * half) + 1, math.ceil(1.65 * self.height) + 1)
        # Small flames are drawn large and shrunk, as a lens would.
        step = max(min(max(size) / _FINEST_GRID, 2.0), 0.4)
        x = np.arange(0, size[0], step, dtype=np.float32) + left - self.root[0]
        rise = self.root[1] - top - np.arange(0, size[1], step, dtype=np.float32)[:, None]
        shape = (len(rise), len(x))
        tongue = min(self.width * 0.45, self.height * 0.3) / step
        sway, lick = (
            turbulence(
                shape, (tongue * wide, tongue * wide * 2), (self.seed % 89 + wide * (7 + t), t * speed)
            )
            for wide, speed in ((1.6, 5.3), (0.8, 9.1))
        )
        up = rise / (self.height * self._flicker(t))
        side = (x - self.lean * rise) / (self.width / 2) + 0.28 * sway * np.clip(up + 0.2, 0, 1)
        heat = (
            1 - side**2 - up - np.maximum(-up * 9, 0) + self.tearing * lick * (0.12 + 0.2 * np.clip(up, 0, 1))
        )
        alpha = np.clip(heat * 5, 0, self.opacity).astype(np.float32)
        colour = _PALETTE[np.clip(heat * (255 * self.heat) + 60 * (self.heat - 0.5), 0, 255).astype(np.uint8)]
        method = cv2.INTER_AREA if step < 1 else cv2.INTER_LINEAR
        alpha, colour = (cv2.resize(part, size, interpolation=method) for part in (alpha, colour))
        return Layer(left, top, alpha, paled(colour, self.pallor))

    def light(self, frame: Frame, t: float) -> None:
        """Cast the flame's glow on the frame."""
        radius = (self.width + self.height) / 2
        offsets = np.arange(-math.ceil(2.5 * radius), math.ceil(2.5 * radius) + 1, dtype=np.float32)
        bell = np.exp(-0.5 * (offsets / (0.8 * radius)) ** 2)
        alpha = np.outer(bell, bell * self.glow * self._flicker(t))
        left, top = round(self.root[0] + offsets[0]), round(self.root[1] - self.height / 3 + offsets[0])
        Layer(left, top, alpha, paled(flat((40, 120, 255), alpha.shape), self.pallor)).paint(frame)

    def _flicker(self, t: float) -> float:
        return 1 + 0.13 * math.sin(17.3 * t + self.seed) + 0.1 * math.sin(7.9 * t + 2 * self.seed)
