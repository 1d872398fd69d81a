"""A take: a few looks at one crop of a reel, with block labels, for effects to work on."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array, Frame
from plumewatch.detection.pace import FAR, Pace
from plumewatch.detection.picture import BLOCK, WORK_AREA, shrink
from plumewatch.events import KINDS, Kind
from plumewatch_export.training.samples.corpus import Reel
from plumewatch_export.training.samples.labels import SOMEWHERE, SURE, UNKNOWN, block_maximum

WIDTH, HEIGHT = 160, 128
SHAPE = (HEIGHT, WIDTH)
GRID = (HEIGHT // BLOCK, WIDTH // BLOCK)
HAZE = 20
"""Pixels above the plain horizon in which haze may hide more land."""


def between(rng: Generator, low: float, high: float) -> float:
    """A random scale: each doubling is as likely as any other."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def anywhere(rng: Generator) -> Array:
    """A random (x, y) in a take."""
    return rng.uniform((0, 0), (WIDTH, HEIGHT))


@dataclass
class Take:
    frames: list[Frame]
    labels: Array
    """Looks × kinds × block rows × block columns."""
    pace: Pace
    horizon: Array
    """A row for each column; it may lie outside the crop."""
    outdoors: bool = False
    """Whether the horizon is to be believed."""
    staged: bool = False
    """Whether smoke or flame was added."""

    @property
    def is_lookout(self) -> bool:
        return self.outdoors and self.pace is FAR

    def mark(self, look: int, kind: Kind, blocks: Array) -> None:
        self.staged = True
        known = self.labels[look, KINDS.index(kind)]
        np.maximum(known, blocks, out=known)

    @cached_property
    def clutter(self) -> Array:
        """Grey levels by which each place changes of itself. Ask for it before adding a fire."""
        first, middle, last = (self.frames[at][..., 1] for at in (0, len(self.frames) // 2, -1))
        return cv2.blur(
            cv2.max(cv2.absdiff(first, middle), cv2.absdiff(middle, last)), (25, 25)
        ) * np.float32(0.8)

    def sky(self) -> Array:
        """1 in the open sky, fading to 0 in the haze over the horizon."""
        above = self.horizon - HAZE / 2 - np.arange(HEIGHT, dtype=np.float32)[:, None]
        return np.clip(above / 10 - 0.5, 0, 1).astype(np.float32)


def cut(rng: Generator, reel: Reel, looks: list[int], pace: Pace, zoom: float, focus: Array | None) -> Take:
    """Crop the frames at `looks`, `zoom` times as large as the node would see them, around `focus` (y, x)."""
    height, width = reel.frames[0].shape[:2]
    scale = math.sqrt(height * width / WORK_AREA) / zoom
    stretch = between(rng, 0.87, 1.15) if zoom != 1 else 1
    size = np.array([HEIGHT * scale * stretch, WIDTH * scale / stretch])
    size = np.maximum(np.round(size * min(1.0, *(np.array([height, width]) / size))), 1).astype(int)
    room = np.array([height, width]) - size
    corner = rng.uniform(0, room + 1) if focus is None else focus - size * rng.uniform(0.15, 0.85, 2)
    top, left = np.clip(corner, 0, room).astype(int)
    place = slice(top, top + size[0]), slice(left, left + size[1])

    frames = {look: shrink(reel.frames[look][place], (WIDTH, HEIGHT)) for look in set(looks)}
    blocks = {look: _block_labels(reel.labels[look], place) for look in set(looks)}
    horizon = cv2.resize((reel.horizon[None, place[1]] - top) * (HEIGHT / size[0]), (WIDTH, 1))[0]
    labels = np.stack([blocks[look] for look in looks])
    if rng.random() < 0.5:
        flipped = [cv2.flip(frames[look], 1) for look in looks]
        return Take(flipped, labels[..., ::-1].copy(), pace, horizon[::-1], reel.sparse)
    return Take([frames[look].copy() for look in looks], labels, pace, horizon, reel.sparse)


def _block_labels(label: Array | None, place: tuple[slice, slice]) -> Array:
    if label is None:
        return np.zeros((len(KINDS), *GRID), np.uint8)
    pixels = cv2.resize(label[place], (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    blocks = block_maximum(pixels).transpose(2, 0, 1).copy()
    for kind, known in enumerate(blocks):
        marked = np.count_nonzero(label[::3, ::3, kind] >= SOMEWHERE)
        inside = np.count_nonzero(label[place][::3, ::3, kind] >= SOMEWHERE)
        # The corner of a box need not hold any smoke.
        if inside < marked / 2 and known.max() < SURE:
            np.minimum(known, UNKNOWN, out=known)
    return blocks


def marked_spot(rng: Generator, label: Array | None) -> Array | None:
    """A random (y, x) among the marked pixels, of flame if there is any."""
    if label is not None:
        for kind in reversed(range(len(KINDS))):
            if len(spots := np.argwhere(label[::4, ::4, kind] >= SOMEWHERE)):
                spot: Array = spots[rng.integers(len(spots))] * 4
                return spot
    return None
