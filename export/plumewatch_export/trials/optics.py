"""What light, a lens and a sensor do to a picture."""

import math
from functools import cache

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.synthetic.layer import Colour

_NOISE_MARGIN = 96
# Near infrared sees foliage bright and blue sky dark.
_INFRARED = np.array([[-0.35, 0.7, 0.6]] * 3)
_GREY = np.array([[0.114, 0.587, 0.299]] * 3)


def ramp(t: float, start: float, end: float) -> float:
    """From 0 at `start` to 1 at `end`."""
    return min(max((t - start) / (end - start), 0.0), 1.0)


def chance(*keys: float) -> np.random.Generator:
    """The same numbers for the same keys, so that a frame depends only on its time."""
    return np.random.default_rng([abs(round(key * 1000)) for key in keys])


def tinted(frame: Frame, gains: Colour | Array) -> Frame:
    return cv2.transform(frame, np.diag(gains))


def grey(frame: Frame) -> Frame:
    return cv2.transform(frame, _GREY)


def shaded(frame: Frame, light: Array) -> Frame:
    """`light` is a float32 gain for each pixel and channel."""
    return cv2.multiply(frame, light, dtype=cv2.CV_8U)


def pool(shape: tuple[int, ...], centre: tuple[float, float], radius: float) -> Array:
    """A lamp's light, from 1 at `centre` to 0, in one channel. Places are fractions of the frame."""
    down, across = (
        np.exp(-0.5 * ((np.linspace(0, 1, length, dtype=np.float32) - at) / radius) ** 2)
        for length, at in zip(shape[:2], centre[::-1], strict=True)
    )
    return np.outer(down, across).astype(np.float32)[..., None]


@cache
def _lighting(shape: tuple[int, ...], infrared: bool) -> Array:
    if infrared:
        return np.repeat(0.12 + 0.8 * pool(shape, (0.5, 0.8), 0.33), 3, axis=2)
    return np.asarray(0.07 + pool(shape, (0.7, 0.85), 0.25) * np.array((0.12, 0.2, 0.26)), np.float32)


def at_night(frame: Frame) -> Frame:
    """A daylight picture as if under one yard lamp."""
    return shaded(frame, _lighting(frame.shape, False))


def in_infrared(frame: Frame) -> Frame:
    """A daylight picture as if lit by the camera's own infrared lamps."""
    return shaded(cv2.transform(frame, _INFRARED), _lighting(frame.shape, True))


def glow(frame: Frame, centre: tuple[float, float], radii: tuple[float, float], colour: Colour) -> None:
    """Add a bell of light, in pixels. Levels above 255 burn its core out to white."""
    spans = [
        np.arange(max(math.floor(at - 3 * radius), 0), min(math.ceil(at + 3 * radius) + 1, length))
        for at, radius, length in zip(centre, radii, frame.shape[1::-1], strict=True)
    ]
    if all(len(span) for span in spans):
        across, down = (
            np.exp(-0.5 * ((span - at) / radius) ** 2).astype(np.float32)
            for span, at, radius in zip(spans, centre, radii, strict=True)
        )
        bell = np.outer(down, across)
        patch = frame[spans[1][0] : spans[1][-1] + 1, spans[0][0] : spans[0][-1] + 1]
        patch[:] = cv2.add(patch, cv2.merge([cv2.convertScaleAbs(bell, alpha=level) for level in colour]))


@cache
def _grain(shape: tuple[int, ...], level: int, colour: bool) -> Array:
    rng = np.random.default_rng(level)
    size = (shape[0] + _NOISE_MARGIN, shape[1] + _NOISE_MARGIN)
    noise = rng.standard_normal((*size, 1)) + (0.5 if colour else 0) * rng.standard_normal((*size, 3))
    return np.asarray(np.round(noise * level), np.int8)


def sensed(frame: Frame, t: float) -> Frame:
    """With sensor noise: 2 grey levels by day, and up to 4 as the gain rises in the dark."""
    sample = frame[::16, ::16]
    level = round(4 - 2 * ramp(float(sample.mean()), 20, 90))
    grain = _grain(frame.shape, level, bool((sample[..., 0] != sample[..., 2]).any()))
    top, left = chance(t).integers(_NOISE_MARGIN, size=2)
    return cv2.add(frame, grain[top : top + frame.shape[0], left : left + frame.shape[1]], dtype=cv2.CV_8U)
