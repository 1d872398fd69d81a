"""Rendered smoke and flame, laid over real footage."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from plumewatch.arrays import Frame
from plumewatch.boxes import Box
from plumewatch.synthetic.flame import Flame
from plumewatch.synthetic.layer import Layer, flat, turbulence
from plumewatch.synthetic.plume import Plume
from plumewatch_export.trials.optics import at_night, chance, glow, grey, in_infrared, ramp
from plumewatch_export.trials.reels import Footage

SMALL_FLAME = 0.015
"""As a share of the frame's width."""


@dataclass(frozen=True)
class Staged:
    footage: Footage
    place: Box
    """An alarm for this fire must touch it."""


def _root(frame: Frame, seed: int) -> tuple[float, float]:
    """A place low in the picture, in pixels. Nothing shows on burnt-out white, so that is avoided."""
    height, width = frame.shape[:2]
    places = chance(seed).uniform((0.2, 0.55), (0.8, 0.88), (12, 2)) * (width, height)
    light = cv2.blur(frame, (15, 15))
    x, y = min(places, key=lambda at: max(light[int(at[1]), int(at[0])].mean(), 190))
    return float(x), float(y)


def _around(frame: Frame, root: tuple[float, float], across: float, up: float) -> Box:
    (x, y), (height, width) = root, frame.shape[:2]
    return Box((x - across) / width, (y - up) / height, (x + across) / width, (y + 4) / height)


def _plume(frame: Frame, seed: int) -> Plume:
    rng, root = chance(seed, 1), _root(frame, seed)
    size = rng.uniform(0.3, 0.6) * len(frame)
    behind = frame[_around(frame, root, size / 4, size).slices(*frame.shape[:2])].mean()
    level = rng.uniform(40, 85) if behind > 145 else rng.uniform(185, 230)
    life, lean, spread, density, roughness = rng.uniform(
        (4, -0.7, 0.12, 0.9, 0.2), (10, 0.7, 0.22, 2.2, 0.9)
    ).tolist()
    return Plume(root, size, life, 4, lean, spread, density, (level, level, level), roughness, seed)


def smoke(clear: Footage, seed: int, start: float, end: float = math.inf) -> Staged:
    plume = _plume(clear(0), seed)

    def frame(t: float) -> Frame:
        picture = clear(t)
        if t < end + plume.life and (layer := plume.layer(t - start)):
            thinned = layer.alpha * (1 - ramp(t - end, 0, plume.life))
            Layer(layer.left, layer.top, thinned, layer.colour).paint(picture)
        return picture

    return Staged(frame, _around(clear(0), plume.root, plume.size / 2, plume.size))


def soft_smoke(clear: Footage, seed: int, start: float) -> Staged:
    """A soft cone that rises and widens, mottled by drifting noise."""
    plume, rng = _plume(clear(0), seed), chance(seed, 3)
    opacity, mottling, swirl = rng.uniform((0.45, 0.1, 12), (0.85, 0.4, 40)).tolist()
    height, width = clear(0).shape[:2]
    rows, columns = np.mgrid[:height, :width].astype(np.float32)
    up = plume.root[1] - rows
    aside = (columns - plume.root[0] - plume.lean * up) / (5 + 1.3 * plume.spread * abs(up))
    cone = np.exp(-0.5 * aside**2) * np.clip(1 + up / 6, 0, 1)

    def frame(t: float) -> Frame:
        picture, risen = clear(t), (t - start) / plume.life * plume.size
        if risen > 0:
            noise = turbulence(cone.shape, (swirl, swirl), (seed + t / 9, risen / swirl), 2.4)
            top = np.clip(2.5 * (1 - up / min(risen, plume.size)), 0, 1)
            alpha = np.clip(opacity * cone * top * (1 + mottling * noise), 0, 1)
            Layer(0, 0, alpha, flat(plume.colour, picture.shape)).paint(picture)
        return picture

    return Staged(frame, _around(clear(0), plume.root, plume.size / 2, plume.size))


def filling_smoke(clear: Footage, seed: int, start: float) -> Staged:
    """Smoke from out of view rolls down or in from one side, and hides nearly everything in 20 to 60 s."""
    height, width = clear(0).shape[:2]
    down, across = np.mgrid[0:1:60j, 0:1:80j].astype(np.float32)
    distance = (down, across, 1 - across)[seed % 3]
    seconds, level = chance(seed).uniform(20, 60), 65 if seed % 2 else 185

    def frame(t: float) -> Frame:
        picture, age = clear(t), t - start
        if age > 0:
            rolls, wisps = (turbulence((60, 80), (s, s), (seed + age / s * 3, -age / s * 2)) for s in (18, 9))
            depth = np.maximum(2.2 * min(age / seconds, 1) - distance + 0.08 * rolls - 0.1, 0)
            alpha = 1 - np.exp(-2.5 * depth * np.exp(0.25 * wisps))
            shade = cv2.resize(cv2.convertScaleAbs(level + 7 * rolls + 4 * wisps), (width, height))
            Layer(0, 0, cv2.resize(alpha, (width, height)), cv2.merge([shade] * 3)).paint(picture)
        return picture

    return Staged(frame, Box(0, 0, 1, 1))


def flame(
    clear: Footage,
    seed: int,
    start: float,
    end: float = math.inf,
    share: float = SMALL_FLAME,
    light: str = "day",
) -> Staged:
    """`share` is its width in the frame's; `light` is day, night or infrared."""
    first, rng = clear(0), chance(seed, 2)
    width, dark = share * first.shape[1], light != "day"
    heat = rng.uniform(1.0, 1.4) if dark else rng.uniform(0.55, 0.9)
    height, lean = width * rng.uniform(1.4, 2.2), rng.uniform(-0.2, 0.2)
    fire = Flame(_root(first, seed), width, height, lean, heat, 0.3 if dark else 0.08, seed=seed)

    def frame(t: float) -> Frame:
        picture = {"night": at_night, "infrared": in_infrared}[light](clear(t)) if dark else clear(t)
        if not start <= t < end:
            return picture
        fire.light(picture, t)
        layer = fire.layer(t)
        if light != "infrared":
            layer.paint(picture)
            return picture
        # With no infrared filter a flame burns out to white, and blooms.
        Layer(layer.left, layer.top, layer.alpha, flat((255, 255, 255), layer.alpha.shape)).paint(picture)
        bloom = 60 * float(layer.alpha.sum()) / (width * height)
        glow(picture, (fire.root[0], fire.root[1] - height / 3), (width, height * 0.7), (bloom, bloom, bloom))
        return grey(picture)

    return Staged(frame, _around(first, fire.root, width, height))
