"""Things that change a picture and are no fire."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array, Frame
from plumewatch.detection.pace import FAR
from plumewatch.synthetic.layer import Colour, Layer, displaced, flat, turbulence
from plumewatch.synthetic.plume import Plume
from plumewatch_export.training.samples.take import HAZE, HEIGHT, WIDTH, Take, between

_SHAPE = (HEIGHT, WIDTH)


def _spot(rng: Generator) -> Array:
    return rng.uniform((0, 0), (WIDTH, HEIGHT))


def _scale(frame: Frame, gain: Array, floor: float = 0) -> None:
    """Multiply what lies above `floor`, the light that the air adds."""
    lit = cv2.subtract(frame, (floor, floor, floor, 0))
    cv2.add(frame, cv2.multiply(lit, cv2.merge([gain - 1] * 3), dtype=cv2.CV_32F), frame, dtype=cv2.CV_8U)


def _warm_or_any(rng: Generator) -> Colour:
    if rng.random() < 0.55:
        return rng.uniform(0, 110), rng.uniform(30, 210), rng.uniform(190, 255)
    grey = rng.uniform(10, 255)
    blue, green, red = np.clip(rng.normal(grey, rng.choice((4, 50)), 3), 0, 255).tolist()
    return blue, green, red


def churn(
    rng: Generator, take: Take, where: Array | float, strength: float, drift: float = 0, slowest: float = 0.04
) -> None:
    """Stir the picture `where`: clouds that drift and boil, leaves in the wind, a photographed flame."""
    swirl, speed = between(rng, 5, 45), between(rng, slowest, 1.0)
    origin, wind = rng.uniform(0, 16, 2), rng.normal(0, (drift, drift / 3))
    for look, frame in enumerate(take.frames):
        right, down = (
            turbulence(_SHAPE, (swirl, swirl), (at + look * speed * way, at + look * speed), 2.4)
            for at, way in zip(origin, (0.5, -0.4), strict=True)
        )
        travel = (wind * (look - len(take.frames) / 2)).tolist()
        frame[:] = displaced(
            frame, (right * strength + travel[0]) * where, (down * strength + travel[1]) * where
        )


def moving_sky(rng: Generator, take: Take) -> None:
    churn(
        rng,
        take,
        take.sky() if take.outdoors or rng.random() < 0.4 else 1.0,
        between(rng, 0.3, 4),
        between(rng, 0.3, 4),
    )


def wind(rng: Generator, take: Take) -> None:
    patches = np.clip(turbulence(_SHAPE, (70, 70), (rng.uniform(0, 16), rng.uniform(0, 16)), 3), 0, 1)
    churn(rng, take, patches, between(rng, 0.3, 5), slowest=0.15)


def cloud_shadows(rng: Generator, take: Take) -> None:
    wide = between(rng, 25, 160)
    swirl, edge, cover = (wide, wide / between(rng, 2.5, 9)), between(rng, 0.7, 4), rng.normal(0, 0.8)
    origin, speed = rng.uniform(0, 16, 2), rng.normal(0, 0.2 if take.pace is FAR else 0.08, 2)
    depth = between(rng, 0.08, 0.5) * (1 - take.sky())
    floor = float(np.percentile(take.frames[0][::8, ::8], 5)) * rng.uniform(0, 0.9)
    for look, frame in enumerate(take.frames):
        x, y = origin + speed * look
        _scale(
            frame, 1 - depth * np.clip((turbulence(_SHAPE, swirl, (x, y), 2.3) + cover) * edge, 0, 1), floor
        )


def clouds(rng: Generator, take: Take) -> None:
    """Smoke's own shapes, but with no root: they hang in the sky and drift as a whole."""
    speed, sky = rng.normal(0, (3, 0.6)), take.sky()
    for _ in range(rng.integers(1, 4)):
        x = rng.uniform(0, WIDTH - 1)
        y = take.horizon[int(x)] - HAZE - rng.exponential(25)
        if not 0 <= y < HEIGHT:
            continue
        grey = min(float(take.frames[0][int(y), int(x)].max()) + rng.uniform(0, 90), 250)
        lean, seed = rng.choice((-1, 1)) * rng.uniform(1.5, 2), int(rng.integers(1 << 20))
        cloud = Plume(
            (x, y), between(rng, 10, 80), 30, 60, lean, 0.25, 2, (grey + 5, grey, grey - 3), 0.7, seed
        )
        forms = rng.uniform(-10, len(take.frames))
        for look, frame in enumerate(take.frames):
            root = (x + speed[0] * look, y + speed[1] * look)
            layer = replace(cloud, root=root, density=np.clip((look - forms) / 3, 0, 2)).layer(60 + look)
            if layer:
                before = frame.copy()
                layer.paint(frame)
                frame[:] = cv2.blendLinear(frame, before, sky, 1 - sky)


def low_clouds(rng: Generator, take: Take) -> None:
    """Flat, pale streaks that drift along the horizon."""
    wide = between(rng, 8, 60)
    swirl, cover, origin = (wide, wide / between(rng, 3, 9)), rng.uniform(0.6, 1.8), rng.uniform(0, 16, 2)
    above = take.horizon - np.arange(HEIGHT)[:, None] - rng.uniform(0, HAZE)
    belt = (np.exp(-((above / rng.uniform(3, 12)) ** 2)) * between(rng, 0.1, 0.8)).astype(np.float32)
    speed, colour = rng.normal(0, (0.15, 0.06)), flat((245, 240, 240), _SHAPE)
    for look, frame in enumerate(take.frames):
        x, y = origin + speed * look
        Layer(0, 0, np.clip(turbulence(_SHAPE, swirl, (x, y)) - cover, 0, 1) * belt, colour).paint(frame)


def specks(rng: Generator, take: Take) -> None:
    """Glints, far vehicles and birds: a pixel or two, sharp, and soon gone."""
    for _ in range(rng.integers(2, 12)):
        left, top = _spot(rng).astype(int)
        alpha = rng.random(rng.integers(1, (3, 4)), np.float32) * rng.uniform(0.2, 1)
        grey, first = rng.choice((20, 250, 250)), rng.integers(len(take.frames))
        for frame in take.frames[first : first + rng.choice((1, 1, 2, 4))]:
            Layer(left, top, alpha, flat((grey, grey, grey), alpha.shape)).paint(frame)


def repaint(rng: Generator, take: Take) -> None:
    """Give real people and vehicles other colours, most often a flame's."""
    if rng.random() < 0.4:
        order = rng.permutation(3)
        take.frames = [np.ascontiguousarray(frame[..., order]) for frame in take.frames]
        return
    usual = np.median(take.frames[:: len(take.frames) // 3][:3], axis=0).astype(np.uint8)
    dye = np.array(_warm_or_any(rng))[:, None]
    matrix = dye * np.array([*[between(rng, 0.2, 0.6) / 255] * 3, rng.uniform(0, 0.7)])
    for frame in take.frames:
        moving = cv2.medianBlur(cv2.absdiff(frame, usual)[..., 1], 5)
        Layer(0, 0, np.clip(moving / np.float32(12) - 1.5, 0, 1), cv2.transform(frame, matrix)).paint(frame)


def passers_by(rng: Generator, take: Take, cloth: Frame) -> None:
    """Solid things, often orange, that cross, stop, fidget or are simply there at one look."""
    for _ in range(rng.integers(1, 4)):
        width = round(between(rng, 3, 60))
        height = max(round(width * between(rng, 0.5, 2.8)), 3)
        outline = rng.uniform(0.05, 0.95, (rng.integers(5, 12), 2)) * (width, height)
        plain = rng.uniform(0.3, 1)
        skin = cv2.resize(cloth, (width * 2, height * 2))[:height, :width]
        colour = cv2.addWeighted(flat(_warm_or_any(rng), skin.shape), plain, skin, 1 - plain, 0)
        at, speed = _spot(rng), rng.normal(0, (1, 0.4)) * between(rng, 0.5, 25)
        stops, comes = rng.integers(len(take.frames) * 2), rng.integers(-len(take.frames), len(take.frames))
        fidget = rng.uniform(0, 0.07) * width
        for look, frame in enumerate(take.frames):
            if look < comes or (take.pace is FAR and width < 12 and look != comes):
                continue
            alpha = np.zeros((height, width), np.uint8)
            corners = cv2.convexHull((outline + rng.normal(0, fidget, outline.shape)).astype(np.int32))
            cv2.fillConvexPoly(alpha, corners, (255,), cv2.LINE_AA)
            left, top = at + speed * (min(look, stops) - len(take.frames) / 2) + rng.normal(0, fidget, 2)
            Layer(round(left), round(top), alpha / np.float32(255), colour).paint(frame)


def lamps(rng: Generator, take: Take) -> None:
    """Headlights, heat lamps and beacons: round, and steady, blinking or moving."""
    for _ in range(rng.integers(1, 4)):
        radius, at = between(rng, 1, 16), _spot(rng)
        speed = rng.normal(0, (1, 0.3)) * between(rng, 0.5, 14) * (rng.random() < 0.55)
        offsets = np.arange(-round(radius * 5), round(radius * 5) + 1, dtype=np.float32) / radius
        distance = np.hypot(offsets, offsets[:, None] * between(rng, 0.7, 1.6))
        shine = np.exp(-(distance**4)) * between(rng, 1, 6) + np.exp(-distance) * between(rng, 0.1, 2)
        shine *= np.clip(5 - distance, 0, 1)
        tint = np.maximum(_warm_or_any(rng), 25).astype(np.float32)
        blinks, hum = rng.random() < 0.25, rng.choice((0.01, 0.2))
        pair = (0, radius * rng.uniform(2.5, 6)) if speed.any() else (0,)
        for look, frame in enumerate(take.frames):
            power = rng.normal(1, hum) * (rng.random() < 0.5 if blinks else 1)
            light = shine[..., None] * (tint * float(power))
            for aside in pair:
                left, top = at + speed * (look - len(take.frames) / 2) - len(offsets) / 2
                placed = cv2.warpAffine(light, np.array([[1, 0, left + aside], [0, 1, top]]), (WIDTH, HEIGHT))
                cv2.add(frame, placed, frame, dtype=cv2.CV_8U)


def light_switch(rng: Generator, take: Take) -> None:
    """Part of the scene is lit or dimmed, at once or over a few looks."""
    wide = between(rng, 50, 250)
    pool = turbulence(_SHAPE, (wide, wide), (rng.uniform(0, 16), rng.uniform(0, 16)), 3.2)
    if rng.random() < 0.4:
        # A torch or a spotlight.
        (x, y), (rows, columns) = _spot(rng), np.ogrid[:HEIGHT, :WIDTH]
        pool = (np.exp(-(((columns - x) * 3 / wide) ** 2) - ((rows - y) * 3 / wide) ** 2) - 0.3).astype(
            np.float32
        )
    gain = np.clip(pool * between(rng, 0.7, 6) + 0.25, 0, 1) * (between(rng, 0.35, 3) - 1)
    when, duration = rng.uniform(0, len(take.frames)), between(rng, 0.1, 8)
    for look, frame in enumerate(take.frames):
        if look > when:
            _scale(frame, 1 + gain * min((look - when) / duration, 1))


def screen(rng: Generator, take: Take, programme: Frame) -> None:
    width = round(between(rng, 10, 60))
    size, (left, top) = (width, round(width * 0.65)), _spot(rng).astype(int)
    for frame in take.frames:
        turned = np.roll(programme, rng.integers(40), axis=1)
        shown = cv2.addWeighted(cv2.resize(turned, size), 0.7, flat(_warm_or_any(rng), size[::-1]), 0.4, 0)
        Layer(left, top, np.ones(size[::-1], np.float32), shown).paint(frame)


def on_the_lens(rng: Generator, take: Take) -> None:
    """Rain, insects, drops, flare and cobwebs: out of focus, and often lit by the camera's own lamp."""
    kind = rng.choice(("rain", "insect", "disc", "disc", "web"))
    grey = rng.uniform(170, 255) if rng.random() < 0.65 else rng.uniform(0, 60)
    colour = flat((grey, grey, grey), _SHAPE)
    opacity, blur = between(rng, 0.1, 1), between(rng, 0.5, 1.5 if kind == "rain" else 5)
    anchors, thickness = [_spot(rng) for _ in range(rng.integers(1, 5))], round(between(rng, 1, 8))
    ways, comes = rng.normal(0, 120, (4, 2)), rng.integers(-len(take.frames), len(take.frames))
    radius, sway = round(between(rng, 4, 26)), between(rng, 0.3, 5)
    crawl, slim = between(rng, 0.001, 0.05), min(rng.uniform(0.35, 1.3), 1)
    for look, frame in enumerate(take.frames):
        marks = np.zeros(_SHAPE, np.uint8)
        if kind == "rain":
            starts = rng.uniform((0, 0), (WIDTH, HEIGHT), (radius * 3, 1, 2))
            strokes = np.concatenate([starts, starts + np.array([ways[0, 0] / 40, thickness * 2.5])], axis=1)
            cv2.polylines(marks, list(strokes.astype(np.int32)), False, (255,))
        elif kind == "insect" and rng.random() < 0.6:
            flight = _spot(rng) + np.cumsum(rng.normal(0, sway * 4, (3, 2)), axis=0)
            cv2.polylines(marks, [flight.astype(np.int32)], False, (255,), thickness)
        for anchor, way in zip(anchors, ways, strict=False):
            if kind == "disc" and look >= comes:
                centre = (anchor + way * (look - len(take.frames) / 2) * crawl).astype(int).tolist()
                cv2.ellipse(
                    marks, centre, (radius, round(radius * slim)), way[0] + sway * look, 0, 360, (255,), -1
                )
            elif kind == "web":
                thread = np.array([anchor - way * 2, anchor + rng.normal(0, sway, 2), anchor + way * 2])
                cv2.polylines(marks, [thread.astype(np.int32)], False, (255,), thickness)
        Layer(0, 0, cv2.GaussianBlur(marks, (0, 0), blur) * np.float32(opacity / 255), colour).paint(frame)
