"""Smoke added to a clear take, rendered or lifted from real footage."""

import math
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array, Frame
from plumewatch.detection.pace import FAR
from plumewatch.synthetic.layer import Colour, Layer, displaced, flat, turbulence
from plumewatch.synthetic.plume import Plume
from plumewatch_export.training.samples.corpus import Reel
from plumewatch_export.training.samples.eddies import carried
from plumewatch_export.training.samples.ignition import first_look, ground
from plumewatch_export.training.samples.labels import (
    SOMEWHERE,
    SURE,
    UNKNOWN,
    visible_smoke,
)
from plumewatch_export.training.samples.take import HAZE, HEIGHT, SHAPE, WIDTH, Take, between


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
        # In sunlight, smoke can be far brighter than anything else in view.
        sunlit = not dark and light > 60 and rng.random() < 0.4
        colour = (rng.uniform(max(light, 150) - 10, 250) if sunlit else grey) * tint
    blue, green, red = np.clip(colour, 0, 255).tolist()
    return blue, green, red


def rendered_smoke(rng: Generator, take: Take, root: tuple[float, float] | None = None) -> None:
    if not (root := root or ground(rng, take)):
        return
    distant = take.pace is FAR and (take.outdoors or rng.random() < 0.5)
    size = between(rng, 8 if take.outdoors else 16, 130) if distant else between(rng, 28, 330)
    life = between(rng, 1.5, 10) if take.pace is FAR else between(rng, 2.5, 45)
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
    if not distant and rng.random() < 0.35:
        # In still air, or out of focus, smoke is a smooth veil.
        plume = replace(plume, roughness=rng.uniform(0, 0.3), puffiness=rng.uniform(0.1, 0.4))
    # A slow plume needs a head start to be seen within a take.
    start = first_look(rng, take) - rng.uniform(0, life / 3) * (life > 12)
    if rng.random() < 0.15:
        # In a wind, young smoke hugs the ground.
        plume = replace(plume, lean=rng.choice((-1, 1)) * rng.uniform(1.3, 1.7))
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


def curling_smoke(rng: Generator, take: Take) -> None:
    if not (root := ground(rng, take)):
        return
    colour, relief = flat(_smoke_colour(rng, take, root, False), SHAPE), rng.uniform(0, 25)
    start = round(first_look(rng, take))
    thicknesses = islice(carried(rng, root), max(-start, 0), None)
    for look, thickness in zip(range(max(start, 0), len(take.frames)), thicknesses, strict=False):
        # Light from above picks out the top of each billow.
        lit = cv2.Sobel(np.sqrt(thickness), cv2.CV_32F, 0, 1, scale=relief)
        shaded = cv2.add(colour, cv2.merge([lit] * 3), dtype=cv2.CV_8U)
        layer = Layer(0, 0, 1 - np.exp(-thickness), shaded)
        take.mark(look, "smoke", _paint_smoke(take, take.frames[look], layer))


def sooty_smoke(rng: Generator, take: Take) -> None:
    """Dark puffs that climb into the sky over the horizon, from a root that haze hides."""
    x = rng.uniform(8, WIDTH - 8)
    y = take.horizon[int(x)] - rng.uniform(-4, HAZE)
    if not 25 < y < HEIGHT:
        return
    # Darker than all the sky above it, or it would be a cloud.
    sky, life = take.frames[0][max(int(y) - 70, 0) : int(y) - 10, int(x)].min(axis=0), between(rng, 3, 14)
    blue, green, red = (
        sky * (1 - between(rng, 0.1, 0.55) * rng.uniform((1, 0.9, 0.7), (1.2, 1, 1)))
    ).tolist()
    plume = Plume(
        (x, y),
        between(rng, 16, 90),
        life,
        growth=rng.uniform(0, 1) * life,
        lean=rng.normal(0, 0.7),
        spread=between(rng, 0.16, 0.4),
        density=between(rng, 0.7, 3),
        colour=(blue, green, red),
        roughness=rng.uniform(0.4, 1.2),
        puffiness=rng.uniform(0.5, 1.3),
        seed=int(rng.integers(1 << 20)),
    )
    start, haze = first_look(rng, take) - life / 4, between(rng, 0.1, 0.7) * plume.size
    for look, frame in enumerate(take.frames):
        if layer := plume.layer(look - start):
            above = y - layer.top - np.arange(len(layer.alpha), dtype=np.float32)[:, None]
            np.multiply(layer.alpha, np.clip(above / haze, 0, 1) ** 1.5, out=layer.alpha)
            take.mark(look, "smoke", _paint_smoke(take, frame, layer))


def lifted_smoke(rng: Generator, take: Take, added: list[Array]) -> None:
    if not (root := ground(rng, take)):
        return
    scale, gain = between(rng, 0.22, 0.9), between(rng, 0.5, 1.6)
    if rng.random() < 0.2:
        gain *= -0.7
    height, width = added[0].shape[:2]
    across, down = scale * between(rng, 0.75, 1.33) * rng.choice((-1, 1)), scale * between(rng, 0.5, 1.33)
    shear = rng.normal(0, 0.25) * scale
    left = root[0] - across * width / 2 - shear * height * 0.85
    matrix = np.array([[across, shear, left], [0, down, root[1] - down * height * 0.85]])
    start = round(max(first_look(rng, take), -4)) - 1
    for look, frame in enumerate(take.frames):
        if look >= start:
            change = cv2.blur(added[min(look - start, len(added) - 1)], (2, 2)) * gain
            before, clutter = frame.copy(), take.clutter
            cv2.add(before, cv2.warpAffine(change, matrix, (WIDTH, HEIGHT)), frame, dtype=cv2.CV_8U)
            take.mark(look, "smoke", visible_smoke(before, frame, clutter, take.pace))


def photographed_smoke(rng: Generator, take: Take, reel: Reel) -> None:
    """Real smoke, cut from a photo by its outline, that swells from the ground and boils."""
    label = reel.labels[0]
    if label is None or not (label[::4, ::4, 0] == SURE).any() or not (root := ground(rng, take)):
        return
    outline = (label[..., 0] >= SOMEWHERE).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(outline)
    place = slice(top, top + height), slice(left, left + width)
    colour = cv2.resize(reel.frames[0][place], (64, 64), interpolation=cv2.INTER_AREA)
    inside = np.pad(cv2.resize(outline[place], (58, 58)), 3)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3) / between(rng, 3, 14)
    distant = take.is_lookout
    if distant:
        shading = colour.mean(axis=2, keepdims=True) - colour[inside > 0].mean()
        colour = np.clip(
            shading * rng.uniform(0.1, 0.4) + _smoke_colour(rng, take, root, True), 0, 255
        ).astype(np.uint8)
    full = (between(rng, 14, 90) if distant else between(rng, 35, 170)) / max(width, height)
    opacity, start, swelling = rng.uniform(0.4, 1), first_look(rng, take), between(rng, 2, 15)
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


def seeping_smoke(rng: Generator, take: Take) -> None:
    """Smoke with no billows and no edge, that swells from one place while thick and thin drift through it."""
    if not (root := ground(rng, take)):
        return
    colour, start = flat(_smoke_colour(rng, take, root, False), SHAPE), first_look(rng, take)
    wide, swelling, lean = between(rng, 6, 45), between(rng, 3, 30), rng.normal(0, 0.45)
    tall, flare = wide * between(rng, 0.6, 3.5), rng.uniform(0, 0.45)
    density, mottling, swirl = between(rng, 0.35, 2.5), between(rng, 0.12, 0.6), between(rng, 8, 60)
    origin, drift = rng.uniform(0, 16, 2), np.array([-lean, 1]) * between(rng, 1.5, 16) / swirl
    up = float(root[1]) - np.arange(HEIGHT, dtype=np.float32)[:, None]
    aside = np.arange(WIDTH, dtype=np.float32) - float(root[0]) - float(lean) * up
    for look, frame in enumerate(take.frames):
        if look > start:
            grown = min(0.2 + float(look - start) / swelling, 1)
            along = up / (tall * grown) - 1
            across = aside / (wide * grown * np.maximum(1 + float(flare) * along, 0.25))
            x, y = origin + drift * look
            lumps = turbulence(SHAPE, (swirl, swirl), (x, y), 2.3)
            thickness = density * np.exp(mottling * lumps - along**2 - across**2)
            take.mark(look, "smoke", _paint_smoke(take, frame, Layer(0, 0, 1 - np.exp(-thickness), colour)))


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
        rng.uniform(0.12, 0.5),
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
                thickness.mean() > 0.3
            )
            take.mark(look, "smoke", np.clip(blocks, UNKNOWN, SOMEWHERE))


def _paint_smoke(take: Take, frame: Frame, layer: Layer) -> Array:
    before, clutter = frame.copy(), take.clutter
    layer.paint(frame)
    return visible_smoke(before, frame, clutter, take.pace)
