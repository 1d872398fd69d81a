"""Flame added to a clear take, rendered or lifted from real footage."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array, Frame
from plumewatch.synthetic.flame import Flame, paled
from plumewatch.synthetic.layer import Layer, displaced, turbulence
from plumewatch_export.training.samples.corpus import Reel
from plumewatch_export.training.samples.ignition import first_look, ground
from plumewatch_export.training.samples.labels import SOMEWHERE, UNKNOWN, flame_coloured, visible_flame
from plumewatch_export.training.samples.smokes import rendered_smoke
from plumewatch_export.training.samples.take import Take, between

_PLAIN_CHANGE = 25
"""Levels, in some colour, by which a flame must differ from what it hides to be demanded."""


def rendered_flame(rng: Generator, take: Take) -> None:
    if not (root := ground(rng, take)):
        return
    front = rng.random() < 0.12
    width = between(rng, 60, 260) if front else between(rng, 3.5, 90 if rng.random() < 0.65 else 9)
    dark = take.frames[0][::8, ::8].mean() < 60
    infrared = dark and not front and rng.random() < 0.5
    if infrared:
        take.frames = [cv2.merge([frame[..., 1]] * 3) for frame in take.frames]
    flame = Flame(
        root,
        width,
        between(rng, 10, 50) if front else width * between(rng, 0.7, 2.6),
        lean=rng.normal(0, rng.choice((0.3, 0.3, 0.9))),
        heat=between(rng, 0.6, 3) if dark else rng.uniform(0.3, 1.3),
        glow=0 if front else rng.uniform(0, 0.5 if dark else 0.15),
        opacity=min(rng.uniform(0.6, 1.6), 1),
        pallor=1 if infrared else rng.uniform(0.3, 0.75) if rng.random() < 0.25 else 0,
        tearing=between(rng, 0.8, 2.5) * (1 + front),
        seed=int(rng.integers(1 << 20)),
    )
    if rng.random() < 0.25:
        rendered_smoke(rng, take, (root[0], max(root[1] - flame.height / 2, 1)))
    start = first_look(rng, take) if rng.random() < 0.4 else 0
    vary = _variation(rng, 0 if infrared else width)
    for look, frame in enumerate(take.frames):
        if look >= start:
            t = look * 0.5 + rng.uniform(0, 0.2)
            if flame.glow:
                flame.light(frame, t)
            _paint(take, look, vary(flame.layer(t)))


def lifted_flame(rng: Generator, take: Take, reel: Reel) -> None:
    """Real flame, cut out by its colour. One from a photo is stirred anew for each look."""
    first = int(rng.integers(len(reel.frames)))
    label = reel.labels[first]
    if label is None or not (root := ground(rng, take)):
        return
    marked = cv2.dilate((label[..., 1] >= SOMEWHERE).astype(np.uint8), np.ones((9, 9)))
    patches = cv2.connectedComponentsWithStats(marked)[2][1:].tolist()
    left, top, width, height, _ = max(patches, key=lambda patch: patch[cv2.CC_STAT_AREA], default=[0] * 5)
    if min(width, height) < 18:
        return
    place = slice(top, top + height), slice(left, left + width)
    scale, stretch = min(between(rng, 14, 150) / max(width, height), 2), between(rng, 0.7, 1.6)
    size = (max(round(width * scale * stretch), 4), max(round(height * scale / stretch), 4))
    # Flame that ran off its picture must not end in a straight line.
    window = cv2.blur(np.pad(cv2.resize(marked[place], (28, 28)), 2) * 1.0, (5, 5))
    window = cv2.resize(window.astype(np.float32), size)
    pallor = rng.uniform(0.15, 0.6) * (rng.random() < 0.35)
    sheer = rng.random() < 0.4
    corner, vary = (round(root[0] - size[0] / 2), round(root[1] - size[1])), _variation(rng, size[0])
    for look in range(len(take.frames)):
        source = reel.frames[(first + 2 * look) % len(reel.frames)][place]
        colour = cv2.resize(source, size, interpolation=cv2.INTER_AREA)
        if len(reel.frames) == 1:
            colour = _stirred(rng, colour)
        alpha = flame_coloured(colour) * window
        if sheer:
            # In sunlight only a flame's brightest folds show.
            alpha *= (colour[..., 1] / np.float32(max(colour[..., 1].max(), 1))) ** 3
        _paint(take, look, vary(Layer(*corner, alpha, paled(colour, pallor))))


def _stirred(rng: Generator, flame: Frame) -> Array:
    height, width = flame.shape[:2]
    swirl, loose = min(height, width) / 2.5, np.linspace(1, 0.25, height, dtype=np.float32)[:, None]
    right, down = (_noise(rng.uniform(0, 16, 2), (height, width), swirl) * loose for _ in range(2))
    return displaced(flame, right * swirl * 0.25, down * swirl * 0.45)


def _noise(origin: Array, shape: tuple[int, ...], swirl: float) -> Array:
    return turbulence(shape, (swirl, swirl), (origin[0], origin[1]), 2.3)


def _variation(rng: Generator, width: float) -> Callable[[Layer], Layer]:
    """Flame is no solid orange shape: it may be thin sheets, burn behind twigs, or be filmed pink."""
    if width < 14:
        return lambda layer: layer
    sheets, twigs = rng.random(2) < (0.3, 0.25)
    fold, twig, twigs_at = between(rng, 3, 16), between(rng, 1.5, 7), rng.uniform(0, 16, 2)
    cover, pink = rng.uniform(0.3, 1.2), rng.uniform(0.1, 0.55) * (rng.random() < 0.25)
    cast = np.array([[1 - pink, pink * 0.9, 0], [0, 1 - pink * 0.2, 0], [0, 0, 1]])

    def vary(layer: Layer) -> Layer:
        alpha = layer.alpha
        if sheets:
            alpha = alpha * np.clip(
                1.2 - 1.5 * abs(_noise(rng.uniform(0, 16, 2), alpha.shape, fold)), 0.15, 1
            )
        if twigs:
            alpha = alpha * np.clip(_noise(twigs_at, alpha.shape, twig) + cover, 0, 1)
        return replace(layer, alpha=alpha, colour=cv2.transform(layer.colour, cast))

    return vary


def _paint(take: Take, look: int, layer: Layer) -> None:
    frame = take.frames[look]
    before = frame.copy()
    layer.paint(frame)
    blue, green, red = cv2.split(cv2.absdiff(before, frame))
    plain = np.minimum(cv2.max(cv2.max(blue, green), red) / np.float32(_PLAIN_CHANGE), 1)
    blocks = visible_flame(layer.coverage(frame) * plain)
    take.mark(look, "fire", blocks)
    if take.outdoors:
        take.mark(look, "smoke", np.minimum(blocks, UNKNOWN))
