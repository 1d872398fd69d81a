"""A smoke plume: puffs that leave one root, rise, drift, spread and thin out."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.synthetic.layer import Colour, Layer, displaced, turbulence

_PUFFS = 36
_FINEST_GRID = 96
"""Larger plumes are computed at this size and enlarged."""


@dataclass(frozen=True)
class Plume:
    root: tuple[float, float]
    """In pixels."""
    size: float
    """How far a puff travels, in pixels."""
    life: float
    """How long that takes, in seconds."""
    growth: float = 0.0
    """Seconds until the source smokes at full strength."""
    lean: float = 0.4
    """Radians from upright, at the top; negative is to the left."""
    spread: float = 0.16
    density: float = 1.5
    colour: Colour = (205, 203, 200)
    roughness: float = 0.5
    """0 is a smooth veil, 1 billows with sharp, shaded edges."""
    seed: int = 0
    puffiness: float = 0.45
    """How much the puffs differ in mass."""

    @cached_property
    def _chance(self) -> Array:
        """Each puff's own luck: two directions, mass and radius."""
        return np.random.default_rng(self.seed).standard_normal((4, 251)).astype(np.float32)

    def layer(self, age: float) -> Layer | None:
        """The plume `age` seconds after its first puff."""
        if age <= 0:
            return None
        x, y, radius, mass = self._puffs(age)
        reach = 2.8 * radius + 1
        left, top = math.floor((x - reach).min()), math.floor((y - reach).min())
        width, height = math.ceil((x + reach).max()) - left, math.ceil((y + reach).max()) - top
        step = max(1.0, max(width, height) / _FINEST_GRID)
        across, down = (
            np.exp(
                -0.5 * ((np.arange(0, length, step, dtype=np.float32) - at[:, None]) / radius[:, None]) ** 2
            )
            for length, at in ((width, x - left), (height, y - top))
        )
        thickness = (down.T * mass) @ across

        swirl = max(float(radius.max()) * 0.2 + self.size * self.spread * 0.5, 1.5) / step
        travelled = age / self.life * self.size
        # The swirls ride with the smoke, each field at its own speed so that the pattern also evolves.
        push, lift, lumps = (
            turbulence(
                thickness.shape,
                (swirl, swirl),
                (
                    (left - speed * travelled * math.sin(self.lean)) / (swirl * step)
                    + 5.3 * speed
                    + self.seed % 97,
                    (top + speed * travelled * math.cos(self.lean)) / (swirl * step) + 31 * speed,
                ),
            )
            for speed in (0.6, 1.1, 0.85)
        )
        sway = min(swirl, float(radius.max()) / step) * (0.1 + 0.3 * self.roughness)
        thickness = displaced(thickness, push * sway, lift * sway) * np.exp(0.35 * self.roughness * lumps)
        thickness = np.maximum(thickness - 0.03, 0) ** (1 + 0.7 * self.roughness)
        alpha = 1 - np.exp(-float(self.density) * thickness)
        shade = 1 + 0.07 * self.roughness * (lumps - lift)
        colour = cv2.merge([cv2.convertScaleAbs(shade, alpha=value) for value in self.colour])
        return Layer(left, top, cv2.resize(alpha, (width, height)), cv2.resize(colour, (width, height)))

    def _puffs(self, age: float) -> tuple[Array, ...]:
        interval = self.life / _PUFFS
        newest = math.floor(age / interval)
        index = np.arange(max(newest - _PUFFS + 1, 0), newest + 1)
        born = index * interval
        along = np.maximum(age - born, 0) / self.life
        luck = self._chance[:, index % self._chance.shape[1]]
        gusts = np.sin(born / self.life * 5 + self.seed) + np.sin(born / self.life * 13 + 2 * self.seed)
        heading = self.lean * (0.55 + 0.45 * along) + 0.1 * gusts
        strength = np.minimum(0.3 + 0.7 * born / max(self.growth, 1e-6), 1)
        travel = self.size * along**0.85
        radius = np.maximum(self.size * self.spread * (0.12 + 0.75 * along) * np.exp(0.2 * luck[3]), 0.6)
        x = self.root[0] + travel * np.sin(heading) + 0.7 * radius * luck[0]
        y = self.root[1] - travel * np.cos(heading) + 0.5 * radius * luck[1]
        mass = 0.45 * strength * (1 - along) ** 0.8 * np.exp(self.puffiness * (luck[2] + 0.45 * gusts))
        return tuple(values.astype(np.float32) for values in (x, y, radius, mass))
