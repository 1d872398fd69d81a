"""The frames that the detector is timed on."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from plumewatch.arrays import Frame
from plumewatch.detection.pace import FAR, NEAR
from plumewatch.media.footage import read_footage
from plumewatch.synthetic.flame import Flame
from plumewatch.synthetic.layer import turbulence
from plumewatch.synthetic.plume import Plume
from plumewatch.synthetic.scenery import SyntheticScene

SIZE = WIDTH, HEIGHT = 640, 480
MOST_FRAMES = 2000
"""Of one source."""

Run: TypeAlias = Callable[[], Iterable[tuple[float, Frame]]]
"""Timed frames for one fresh detector, the same at every call. It looks at each of them."""


@dataclass(frozen=True)
class Workload:
    name: str
    runs: Sequence[Run]


def _lookout(seed: int) -> Iterator[tuple[float, Frame]]:
    """A frame a minute, with a distant plume in the second half."""
    hills = SyntheticScene(seed)
    plume = Plume((200 + 90 * seed, 260), size=90, life=1200, growth=600, density=1, roughness=0.2, seed=seed)
    for minute in range(80):
        t = minute * FAR.period
        frame = hills.frame(t)
        if layer := plume.layer(t - 40 * FAR.period):
            layer.paint(frame)
        yield t, frame


def _live(frame_at: Callable[[float], Frame], seconds: float) -> Iterator[tuple[float, Frame]]:
    for look in range(round(seconds / NEAR.period) + 1):
        yield look * NEAR.period, frame_at(look * NEAR.period)


def _churn(hills: SyntheticScene, t: float) -> Frame:
    """Light ripples over every block, while faint puffs and small flames keep moving to new places."""
    ripples = cv2.resize(turbulence((HEIGHT // 4, WIDTH // 4), (6, 6), (3.1 * t, 1.7 * t)), SIZE)
    frame = cv2.add(hills.frame(t), cv2.merge([18 * ripples] * 3), dtype=cv2.CV_8U)
    places = np.random.default_rng([hills.seed, int(t / 1.5)]).uniform((30, 120), (610, 470), (12, 2))
    for number, (x, y) in enumerate(places.tolist()):
        if number % 2:
            Flame((x, y), 4 + number, 8 + 2 * number, heat=0.5, opacity=0.7, seed=number).layer(t).paint(
                frame
            )
        elif layer := Plume((x, y), size=90, life=4, density=0.6 + number / 8, seed=number).layer(t + 4):
            layer.paint(frame)
    return frame


def _blaze(hills: SyntheticScene, t: float) -> Frame:
    """A wall of flame, drawn small and enlarged."""
    frame = hills.frame(t)
    for number in range(5):
        Flame((number * 40, 122), 70, 135, seed=number).layer(t).paint(frame)
    return cv2.resize(frame, SIZE)


def synthetic() -> list[Workload]:
    # Churn comes in short runs, since a place that has an alarm is no longer verified or followed.
    churns = [partial(_live, partial(_churn, SyntheticScene(seed % 2)), 5 + seed / 2) for seed in range(12)]
    blaze = partial(_blaze, SyntheticScene(size=(WIDTH // 4, HEIGHT // 4)))
    return [
        Workload("lookout", [partial(_lookout, seed) for seed in range(3)]),
        Workload("quiet", [partial(_live, SyntheticScene().frame, 300)]),
        Workload("all-changing", churns),
        Workload("all-fire", [partial(_live, blaze, 100)]),
    ]


def _recorded(path: Path) -> Iterator[tuple[float, Frame]]:
    last = -math.inf
    shots = read_footage(path, skips=lambda t: t - last < NEAR.period, detail=WIDTH)
    for last, frame, _ in itertools.islice(shots, MOST_FRAMES):
        yield last, cv2.resize(frame, SIZE, interpolation=cv2.INTER_AREA)


def recorded(paths: Sequence[Path]) -> Workload:
    return Workload("footage", [partial(_recorded, path) for path in paths])
