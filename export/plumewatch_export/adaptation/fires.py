"""Synthetic fires, laid over a camera's own frames at a taught place."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.detection.pace import NEAR, PACES
from plumewatch.model import Head
from plumewatch.synthetic.flame import Flame
from plumewatch.synthetic.plume import Plume
from plumewatch_export.adaptation.footage import Shot

QUIET_LOOKS = 5
_VISIBLE = 0.08
"""The opacity from which a block counts as part of the fire."""


def played(backdrop: Sequence[Frame], head: Head, count: int) -> Iterator[Shot]:
    """The frames forward and back, one for each look. The fire is lit at time 0."""
    frames = itertools.cycle([*backdrop, *backdrop[-2:0:-1]])
    for step, frame in zip(range(-QUIET_LOOKS, count), frames, strict=False):
        yield (step + 1) * PACES[head[0]].period, frame


@dataclass(frozen=True)
class SyntheticFire:
    head: Head
    place: Box
    backdrop: Sequence[Frame]
    seed: int

    def shots(self, count: int) -> Iterator[Shot]:
        for t, frame in played(self.backdrop, self.head, count):
            if t > 0 and (layer := self._fire.layer(t)):
                frame = frame.copy()
                if isinstance(self._fire, Flame):
                    self._fire.light(frame, t)
                layer.paint(frame)
            yield t, frame

    def blocks(self, t: float, grid: tuple[int, ...]) -> Array:
        if t <= 0 or not (layer := self._fire.layer(t)):
            return np.zeros(grid, bool)
        cover = cv2.resize(layer.coverage(self.backdrop[0]), grid[::-1], interpolation=cv2.INTER_AREA)
        return np.greater(cover, _VISIBLE)

    @cached_property
    def _fire(self) -> Flame | Plume:
        rng = np.random.default_rng(self.seed)
        height, width = self.backdrop[0].shape[:2]
        x, y = rng.uniform(self.place.left, self.place.right), rng.uniform(self.place.top, self.place.bottom)

        def share(least: float, most: float) -> float:
            return math.sqrt(width * height) * math.exp(rng.uniform(math.log(least), math.log(most)))

        def root(size: float) -> tuple[float, float]:
            """Its body, not its foot, is at the place."""
            return x * width, min(max(y * height + 0.35 * size, 0.5 * size), height - 2)

        if self.head[1] == "fire":
            size = share(0.03, 0.2)
            lean, heat = rng.uniform(-0.3, 0.3), rng.uniform(0.5, 1.2)
            return Flame(root(size), size * rng.uniform(0.4, 0.9), size, lean, heat, seed=self.seed)
        near = self.head[0] == NEAR.name
        size = share(0.15, 0.5) if near else share(0.07, 0.3)
        life = rng.uniform(3, 8) if near else rng.uniform(200, 700)
        behind = float(
            self.backdrop[0][Box(x - 0.04, y - 0.04, x + 0.04, y + 0.04).slices(height, width)].mean()
        )
        # Pale smoke would not show against a pale sky.
        pale = behind < 110 or (behind < 190 and rng.random() < 0.6)
        grey = min(behind + rng.uniform(40, 120), 245) if pale else behind * rng.uniform(0.3, 0.7)
        return Plume(
            root(size),
            size,
            life,
            growth=life * rng.uniform(0.1, 0.6),
            lean=rng.uniform(-1, 1),
            spread=rng.uniform(0.12, 0.24),
            density=rng.uniform(0.6, 2.2),
            colour=(grey * rng.uniform(0.92, 1.04), grey, grey),
            roughness=rng.uniform(0.1, 0.8),
            seed=self.seed,
        )
