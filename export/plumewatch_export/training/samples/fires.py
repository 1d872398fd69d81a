"""Smoke and flame added to a clear take, rendered or lifted from real footage."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array, Frame
from plumewatch.detection.pace import FAR
from plumewatch.synthetic.flame import Flame, paled
from plumewatch.synthetic.layer import Colour, Layer, displaced, flat, turbulence
from plumewatch.synthetic.plume import Plume
from plumewatch_export.training.samples.corpus import Reel
from plumewatch_export.training.samples.labels import (
    SOMEWHERE,
    SURE,
    UNKNOWN,
    flame_coloured,
    visible_flame,
    visible_smoke,
)
from plumewatch_export.training.samples.take import HAZE, HEIGHT, SHAPE, WIDTH, Take, between

_LEAST_AREA = {"far": 9, "near": 90}
"""Pixels of plain contrast. At two looks a second there is time to wait for more."""


def _root(rng: Generator, take: Take) -> tuple[float, float] | None:
    """A place on the ground; seen from a lookout, most of the ground lies just under the horizon."""
    for _ in range(6):
        x = rng.uniform(8, WIDTH - 8)
        if take.outdoors:
            y = take.horizon[int(x)] + (rng.exponential(24) if rng.random() < 0.7 else -rng.uniform(0, HAZE))
        else:
            y = rng.uniform(0.3, 1.0) * HEIGHT - 1
        if 10 < y < HEIGHT:
            blue, _, red = take.frames[0][int(y), int(x)].tolist()
            if take.outdoors or not (blue > 120 and blue > red + 20):
                return x, y
    return None


def _first_look(rng: Generator, take: Take) -> float:
    """When the fire starts, in looks; one time in five it was burning before the first."""
    if rng.random() < 0.2:
        return -rng.uniform(1, 25)
    return rng.uniform(0, max(len(take.frames) - 2.5, 0.5))


def _smoke_colour(rng: Generator, take: Take, root: tuple[float, float], distant: bool) -> Colour:
    x, y = int(root[0]), int(root[1])
    behind = take.frames[0][max(y - 6, 0) : y + 3, max(x - 10, 0) : x + 10].mean(axis=(0, 1))
    light = float(np.percentile(take.frames[0][::8, ::8, 1], 92))
    tint = np.array([1 + (cool := rng.normal(0.01, 0.05)), 1, 1 - cool])
    dark = rng.random() < (0.55 if behind.mean() > 0.7 * light else 0.08 if distant else 0.25)
    grey = rng.uniform(0.05, 0.4) * light if dark else min(rng.uniform(0.7, 1.35) * light, 250)
    if distant:
        # Air between the camera and the plume pulls it towards the colour of the hills beside it.
        grey = float(behind.mean() + (-between(rng, 10, 80) if dark else between(rng, 14, 110)))
        haze = rng.uniform(0.1, 1.0)
        colour = grey * tint + haze * (behind - behind.mean())
    else:
        colour = grey * tint
    blue, green, red = np.clip(colour, 0, 255).tolist()
    return blue, green, red


def rendered_smoke(rng: Generator, take: Take, root: tuple[float, float] | None = None) -> None:
    if not (root := root or _root(rng, take)):
        return
    distant = take.pace is FAR and (take.outdoors or rng.random() < 0.5)
    size = between(rng, 8 if take.outdoors else 16, 130) if distant else between(rng, 28, 330)
    life = between(rng, 1.5, 10) if take.pace is FAR else between(rng, 3, 80)
    plume = Plume(
        root,
        size,
        life,
        growth=rng.uniform(0, 1.5) * life,
        lean=float(np.clip(rng.normal(0, 0.8), -1.45, 1.45)),
        spread=between(rng, 0.09, 0.32) * (1.6 if size > 220 else 1),
        density=between(rng, 0.3, 3.5),
        colour=_smoke_colour(rng, take, root, distant),
        roughness=rng.uniform(0.1, 1.2),
        puffiness=rng.uniform(0.3, 1.1),
        seed=int(rng.integers(1 << 20)),
    )
    # A slow plume needs a head start to be seen within a take.
    start = _first_look(rng, take) - rng.uniform(0, life / 3) * (life > 12)
    fade = 1 if rng.random() < 0.6 else rng.uniform(1, 0.3 * size)
    ridge = root[1] - rng.uniform(0, 0.25) * size if rng.random() < 0.35 else math.inf
    slope = rng.normal(0, 0.15)
    for look, frame in enumerate(take.frames):
        if layer := plume.layer(look - start):
            if ridge < math.inf:
                rows, columns = (np.arange(length, dtype=np.float32) for length in layer.alpha.shape)
                crest = ridge + slope * (columns + layer.left - root[0]) - layer.top
                np.multiply(layer.alpha, np.clip((crest - rows[:, None]) / fade, 0, 1), out=layer.alpha)
            take.mark(look, "smoke", _paint_smoke(take, frame, layer))


def lifted_smoke(rng: Generator, take: Take, added: list[Array]) -> None:
    if not (root := _root(rng, take)):
        return
    scale, gain = between(rng, 0.22, 0.9), between(rng, 0.5, 1.6)
    if rng.random() < 0.2:
        gain *= -0.7
    height, width = added[0].shape[:2]
    across, down = scale * between(rng, 0.75, 1.33) * rng.choice((-1, 1)), scale * between(rng, 0.75, 1.33)
    shear = rng.normal(0, 0.25) * scale
    left = root[0] - across * width / 2 - shear * height * 0.85
    matrix = np.array([[across, shear, left], [0, down, root[1] - down * height * 0.85]])
    start = round(max(_first_look(rng, take), -4)) - 1
    for look, frame in enumerate(take.frames):
        if look >= start:
            change = cv2.blur(added[min(look - start, len(added) - 1)], (2, 2)) * gain
            before, clutter = frame.copy(), take.clutter
            cv2.add(before, cv2.warpAffine(change, matrix, (WIDTH, HEIGHT)), frame, dtype=cv2.CV_8U)
            take.mark(look, "smoke", visible_smoke(before, frame, clutter, _LEAST_AREA[take.pace.name]))


def photographed_smoke(rng: Generator, take: Take, reel: Reel) -> None:
    """Real smoke, cut from a photo by its outline, that swells from the ground and boils."""
    label = reel.labels[0]
    if label is None or not (label[::4, ::4, 0] == SURE).any() or not (root := _root(rng, take)):
        return
    outline = (label[..., 0] >= SOMEWHERE).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(outline)
    place = slice(top, top + height), slice(left, left + width)
    colour = cv2.resize(reel.frames[0][place], (64, 64), interpolation=cv2.INTER_AREA)
    inside = np.pad(cv2.resize(outline[place], (58, 58)), 3)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3) / between(rng, 3, 14)
    distant = take.pace is FAR and take.outdoors
    if distant:
        shading = colour.mean(axis=2, keepdims=True) - colour[inside > 0].mean()
        colour = np.clip(
            shading * rng.uniform(0.1, 0.4) + _smoke_colour(rng, take, root, True), 0, 255
        ).astype(np.uint8)
    full = (between(rng, 14, 90) if distant else between(rng, 35, 170)) / max(width, height)
    opacity, start, swelling = rng.uniform(0.4, 1), _first_look(rng, take), between(rng, 2, 15)
    origin, speed = rng.uniform(0, 16), between(rng, 0.3, 1) if take.pace is FAR else between(rng, 0.06, 0.6)
    for look, frame in enumerate(take.frames):
        if look > start:
            scale = full * min((look - start) / swelling, 1) ** 0.6
            size = (max(round(width * scale), 2), max(round(height * scale), 2))
            right, down, ragged = (
                turbulence((64, 64), (12, 12), (origin + at, look * speed)) for at in (0, 5, 10)
            )
            alpha = np.clip(depth * (1 + 0.35 * ragged), 0, 1) * opacity
            alpha, moved = (
                cv2.resize(displaced(part, right * 1.5, down * 1.5), size) for part in (alpha, colour)
            )
            layer = Layer(round(root[0] - size[0] / 2), round(root[1] - size[1]), alpha, moved)
            take.mark(look, "smoke", _paint_smoke(take, frame, layer))


def smoke_everywhere(rng: Generator, take: Take) -> None:
    """Smoke that rolls in from one side, or down from a ceiling, until it fills the view."""
    colour = flat(_smoke_colour(rng, take, (WIDTH / 2, HEIGHT / 2), False), SHAPE)
    swirl, speed, origin = (
        between(rng, 25, 90),
        rng.normal(0, between(rng, 0.05, 0.3), 2),
        rng.uniform(0, 16, 2),
    )
    across, down = np.linspace(-1, 1, WIDTH) * rng.normal(), np.linspace(-1, 1, HEIGHT) * rng.normal()
    shading = rng.normal(0, 7)
    slope = (between(rng, 0.15, 1.5) * (across + down[:, None])).astype(np.float32)
    start, rate, roughness = (
        rng.uniform(0, 0.4) * len(take.frames),
        between(rng, 0.6, 4) / len(take.frames),
        rng.uniform(0.15, 0.5),
    )
    for look, frame in enumerate(take.frames):
        if look > start:
            x, y = origin + speed * look
            thickness = np.maximum(
                (look - start) * rate + (slope - 0.6 * slope.max()) * min(look - start, 1), 0
            )
            rolls = turbulence(SHAPE, (swirl, swirl), (x, y), 2.1)
            thickness *= np.exp(roughness * rolls)
            shaded = cv2.add(colour, cv2.merge([rolls * shading] * 3), dtype=cv2.CV_8U)
            blocks = _paint_smoke(take, frame, Layer(0, 0, 1 - np.exp(-thickness), shaded)) * (
                thickness.mean() > 0.15
            )
            take.mark(look, "smoke", np.clip(blocks, UNKNOWN, SOMEWHERE))


def rendered_flame(rng: Generator, take: Take) -> None:
    if not (root := _root(rng, take)):
        return
    width = between(rng, 3.5, 90 if rng.random() < 0.75 else 9)
    dark = take.frames[0][::8, ::8].mean() < 60
    infrared = dark and rng.random() < 0.35
    if infrared:
        take.frames = [cv2.merge([frame[..., 1]] * 3) for frame in take.frames]
    flame = Flame(
        root,
        width,
        width * between(rng, 0.7, 2.6),
        lean=rng.normal(0, 0.3),
        heat=between(rng, 0.6, 3) if dark else rng.uniform(0.3, 1.3),
        glow=rng.uniform(0, 0.5 if dark else 0.15),
        opacity=min(rng.uniform(0.6, 1.6), 1),
        pallor=1 if infrared else rng.uniform(0.3, 0.75) if rng.random() < 0.25 else 0,
        tearing=between(rng, 0.8, 2.5),
        seed=int(rng.integers(1 << 20)),
    )
    if rng.random() < 0.25:
        rendered_smoke(rng, take, (root[0], max(root[1] - flame.height / 2, 1)))
    start = _first_look(rng, take) if rng.random() < 0.4 else 0
    for look, frame in enumerate(take.frames):
        if look >= start:
            t = look * 0.5 + rng.uniform(0, 0.2)
            flame.light(frame, t)
            _paint_flame(take, look, flame.layer(t))


def lifted_flame(rng: Generator, take: Take, reel: Reel) -> None:
    first = int(rng.integers(len(reel.frames)))
    label = reel.labels[first]
    if label is None or not (root := _root(rng, take)):
        return
    left, top, width, height = cv2.boundingRect((label[..., 1] >= SOMEWHERE).astype(np.uint8))
    if min(width, height) < 12:
        return
    scale = min(between(rng, 8, 130) / max(width, height), 1)
    size = (max(round(width * scale), 4), max(round(height * scale), 4))
    pallor = rng.uniform(0.2, 0.6) * (rng.random() < 0.25)
    for look in range(len(take.frames)):
        source = reel.frames[(first + 2 * look) % len(reel.frames)][top : top + height, left : left + width]
        colour = cv2.resize(source, size, interpolation=cv2.INTER_AREA)
        corner = round(root[0] - size[0] / 2), round(root[1] - size[1])
        _paint_flame(take, look, Layer(*corner, flame_coloured(colour), paled(colour, pallor)))


def _paint_smoke(take: Take, frame: Frame, layer: Layer) -> Array:
    before, clutter = frame.copy(), take.clutter
    layer.paint(frame)
    return visible_smoke(before, frame, clutter, _LEAST_AREA[take.pace.name])


def _paint_flame(take: Take, look: int, layer: Layer) -> None:
    layer.paint(take.frames[look])
    blocks = visible_flame(layer.coverage(take.frames[look]))
    take.mark(look, "fire", blocks)
    if take.outdoors:
        take.mark(look, "smoke", np.minimum(blocks, UNKNOWN))
