"""A translucent patch of colour, and the turbulence that shapes it."""

from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame

Colour: TypeAlias = tuple[float, float, float]
"""Blue, green, red, from 0 to 255."""

_TILE = 256


@dataclass(frozen=True)
class Layer:
    left: int
    top: int
    alpha: Array
    """Float32 opacity, height × width."""
    colour: Array
    """Uint8, height × width × 3."""

    def paint(self, frame: Frame) -> None:
        if overlap := self._overlap(frame):
            there, here = overlap
            alpha = np.ascontiguousarray(self.alpha[here], np.float32)
            frame[there] = cv2.blendLinear(self.colour[here], frame[there], alpha, 1 - alpha)

    def coverage(self, frame: Frame) -> Array:
        """The opacity at each of the frame's pixels."""
        covered = np.zeros(frame.shape[:2], np.float32)
        if overlap := self._overlap(frame):
            covered[overlap[0]] = self.alpha[overlap[1]]
        return covered

    def _overlap(self, frame: Frame) -> tuple[tuple[slice, slice], tuple[slice, slice]] | None:
        top, bottom = max(self.top, 0), min(self.top + self.alpha.shape[0], frame.shape[0])
        left, right = max(self.left, 0), min(self.left + self.alpha.shape[1], frame.shape[1])
        if top >= bottom or left >= right:
            return None
        here = slice(top - self.top, bottom - self.top), slice(left - self.left, right - self.left)
        return (slice(top, bottom), slice(left, right)), here


def flat(colour: Colour, shape: tuple[int, ...]) -> Frame:
    return cv2.merge([np.full(shape[:2], min(max(value, 0), 255), np.uint8) for value in colour])


@cache
def _noise_tile(smoothness: float) -> Array:
    """Seamless fractal noise of unit variance, whose largest swirls are an eighth of the tile."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(_TILE), np.fft.fftfreq(_TILE)))
    spectrum = np.fft.rfft2(np.random.default_rng(0).standard_normal((_TILE, _TILE)))
    tile = np.fft.irfft2(spectrum / np.hypot(frequency, 8 / _TILE) ** smoothness)
    standard: Array = ((tile - tile.mean()) / tile.std()).astype(np.float32)
    return standard


def turbulence(
    shape: tuple[int, ...], swirl: tuple[float, float], origin: tuple[float, float], smoothness: float = 2.0
) -> Array:
    """A window on endless noise. `swirl` is a feature's width and height in pixels; `origin` is in swirls."""
    unit = _TILE / 16
    left, top = (unit * at % _TILE for at in origin)
    matrix = np.array([[unit / swirl[0], 0, left], [0, unit / swirl[1], top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (shape[1], shape[0])
    return cv2.warpAffine(_noise_tile(smoothness), matrix, size, flags=flags, borderMode=cv2.BORDER_WRAP)


def displaced(picture: Array, right: Array, down: Array) -> Array:
    """The picture with each pixel fetched from that far away."""
    rows, columns = (np.arange(length, dtype=np.float32) for length in picture.shape[:2])
    return cv2.remap(
        picture, right + columns, down + rows[:, None], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
