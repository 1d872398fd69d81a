"""What cameras do to a scene: colour, exposure, shake, blur, noise and compression."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array, Frame
from plumewatch.detection.pace import FAR
from plumewatch.events import KINDS
from plumewatch_export.training.samples.labels import UNKNOWN, with_margin
from plumewatch_export.training.samples.take import HEIGHT, WIDTH, Take, between

_LEVELS = np.arange(256, dtype=np.float32)[:, None, None] / 255


def _tone(frame: Frame, gains: Array, gamma: float = 1, lift: float = 0) -> None:
    cv2.LUT(frame, np.clip((_LEVELS**gamma * gains + lift) * 255 + 0.5, 0, 255).astype(np.uint8), frame)


def nightfall(rng: Generator, take: Take) -> None:
    gains, gamma = between(rng, 0.12, 0.6) * np.exp(rng.normal(0, 0.15, 3)), between(rng, 1, 1.8)
    for frame in take.frames:
        _tone(frame, gains, gamma)


def overexposure(rng: Generator, take: Take) -> None:
    """Sky and snow burn out to plain white."""
    gains = np.full(3, between(rng, 1.4, 3))
    for frame in take.frames:
        _tone(frame, gains)


def gusts(rng: Generator, take: Take) -> None:
    """The mast swings and twists, by more than the scene can follow."""
    swing = between(rng, 1, 4)
    for look, frame in enumerate(take.frames):
        matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), rng.normal(0, swing / 6), 1.1)
        matrix[:, 2] += np.clip(rng.normal(0, swing, 2), -6, 6)
        take.frames[look] = cv2.warpAffine(frame, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    take.labels[:] = [[with_margin(known) for known in kinds] for kinds in take.labels]


def reflection(rng: Generator, take: Take, picture: Frame) -> None:
    """Another scene shows in the glass, which pales what is behind it and lends it a foreign texture."""
    ghost, share = cv2.resize(picture, (WIDTH, HEIGHT)), rng.uniform(0.15, 0.5)
    take.frames = [cv2.addWeighted(frame, 1 - share / 2 - share**2, ghost, share, 0) for frame in take.frames]


@cache
def _grain() -> Array:
    """Unit noise, mostly in luma as a sensor's is after processing."""
    rng = np.random.default_rng(0)
    shape = (HEIGHT * 4, WIDTH * 4)
    return (rng.standard_normal((*shape, 1)) + 0.5 * rng.standard_normal((*shape, 3))).astype(np.float32)


def film(rng: Generator, take: Take, noiseless: bool) -> None:
    """Pass the take through a random camera. A `noiseless` take repeats one picture and needs noise more."""
    looks = len(take.frames)
    gains = between(rng, 0.8, 1.25) * np.exp(rng.normal(0, rng.choice((0.03, 0.03, 0.1)), 3))
    gamma, lift = between(rng, 0.8, 1.25), rng.uniform(-0.03, 0.06)
    if rng.random() < 0.08:
        # Glare, or a cheap sensor, washes the picture out.
        lift = rng.uniform(0.1, 0.35)
        gains *= 1.05 - lift
    exposure = np.exp(np.cumsum(rng.normal(0, rng.choice((0, 0.005, 0.03)), (looks, 1)), axis=0))
    exposure = exposure * np.exp(rng.normal(0, rng.choice((0, 0, 0.008)), (looks, 3)))
    gammas = np.full(looks, gamma)
    if rng.random() < 0.12:
        jump = slice(rng.integers(looks), None if rng.random() < 0.7 else rng.integers(looks))
        exposure[jump] *= between(rng, 0.55, 1.7) * np.exp(rng.normal(0, 0.04, 3))
        gammas[jump] *= between(rng, 0.85, 1.18)

    infrared = 0.35 if take.frames[0][::8, ::8].mean() < 60 else 0.08
    grey_from = rng.choice((0, int(rng.integers(looks)), looks), p=(infrared, 0.03, 0.97 - infrared))
    mix = rng.dirichlet((1, 3, 6))
    if grey_from < looks and (not take.staged or take.frames[0][::8, ::8].mean() > 90):
        # Without its colour, a flame stands out only from a dim scene.
        flames = take.labels[grey_from:, KINDS.index("fire")]
        np.minimum(flames, UNKNOWN, out=flames)
    saturation = between(rng, 0.6, 1.35)
    hue = cv2.Rodrigues(np.full(3, rng.normal(0, rng.choice((0.03, 0.03, 0.12)))))[0]
    jitter = rng.choice((0, 0.15, 0.5, 2.5), p=(0.55, 0.22, 0.15, 0.08))
    pan = rng.normal(0, 1.5, 2) * (take.pace is not FAR and rng.random() < 0.06)
    blur = between(rng, 0.4, 1.3) if rng.random() < 0.2 else 0
    # Without this, the network learns from enlarged footage that fire is always soft.
    sharpening = between(rng, 0.5, 3) if not blur and rng.random() < 0.25 else 0
    noise = between(rng, 0.4, 4) if rng.random() < (0.9 if noiseless else 0.4) else 0
    quality = int(rng.integers(45, 95)) if rng.random() < 0.25 else 0

    for look, frame in enumerate(take.frames):
        if jitter or pan.any():
            right, down = np.clip(rng.normal(0, jitter, 2) + pan * (look - looks / 2), -7, 7)
            matrix = np.array([[1, 0, right], [0, 1, down]])
            frame = cv2.warpAffine(frame, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        if blur:
            frame = cv2.GaussianBlur(frame, (5, 5), blur)
        if sharpening:
            frame = cv2.addWeighted(frame, 1 + sharpening, cv2.blur(frame, (3, 3)), -sharpening, 0)
        _tone(frame, gains * exposure[look], gammas[look], lift)
        if noise:
            top, left = rng.integers(HEIGHT * 3), rng.integers(WIDTH * 3)
            grain = _grain()[top : top + HEIGHT, left : left + WIDTH]
            frame = cv2.addWeighted(frame, 1, grain, noise, 0, dtype=cv2.CV_8U)
        vivid = saturation * (look < grey_from)
        frame = cv2.transform(frame, vivid * hue + (1 - vivid) * mix)
        if quality:
            decoded = cv2.imdecode(cv2.imencode(".jpg", frame, (cv2.IMWRITE_JPEG_QUALITY, quality))[1], 1)
            assert decoded is not None
            frame = decoded
        take.frames[look] = frame
