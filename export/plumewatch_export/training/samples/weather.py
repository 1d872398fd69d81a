"""Wind, cloud and changing light: no fire, but wide and soft as smoke is."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array, Frame
from plumewatch.detection.pace import FAR
from plumewatch.synthetic.layer import Layer, displaced, flat, turbulence
from plumewatch.synthetic.plume import Plume
from plumewatch_export.training.samples.take import HAZE, HEIGHT, SHAPE, WIDTH, Take, anywhere, between


def _scale(frame: Frame, gain: Array, floor: float = 0) -> None:
    """Multiply what lies above `floor`, the light that the air adds."""
    lit = cv2.subtract(frame, np.array([floor, floor, floor, 0], np.float64))
    cv2.add(frame, cv2.multiply(lit, cv2.merge([gain - 1] * 3), dtype=cv2.CV_32F), frame, dtype=cv2.CV_8U)


def churn(
    rng: Generator, take: Take, where: Array | float, strength: float, drift: float = 0, slowest: float = 0.04
) -> None:
    """Stir the picture `where`: clouds that drift and boil, leaves in the wind, a photographed flame."""
    swirl, speed = between(rng, 5, 45), between(rng, slowest, 1.0)
    origin, wind = rng.uniform(0, 16, 2), rng.normal(0, (drift, drift / 3))
    for look, frame in enumerate(take.frames):
        right, down = (
            turbulence(SHAPE, (swirl, swirl), (at + look * speed * way, at + look * speed), 2.4)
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
        between(rng, 0.3, 7),
        between(rng, 0.3, 9),
    )


def mist(rng: Generator, take: Take) -> None:
    """A shower, or breath on the glass, greys the whole view evenly."""
    colour, depth = flat((between(rng, 70, 230),) * 3, SHAPE), rng.uniform(0.1, 0.4)
    when = rng.uniform(0, len(take.frames) / 2)
    for look, frame in enumerate(take.frames):
        share = depth * max(look - when, 0) / (len(take.frames) - when)
        cv2.addWeighted(frame, 1 - share, colour, share, 0, frame)


def wind(rng: Generator, take: Take) -> None:
    patches = np.clip(turbulence(SHAPE, (70, 70), (rng.uniform(0, 16), rng.uniform(0, 16)), 3), 0, 1)
    churn(rng, take, patches, between(rng, 0.3, 6), slowest=rng.choice((0.15, 0.7)))


def cloud_shadows(rng: Generator, take: Take, faintest: float = 0.08) -> None:
    wide = between(rng, 12, 160)
    swirl, edge, cover = (wide, wide / between(rng, 1.6, 9)), between(rng, 0.7, 4), rng.normal(-0.2, 1.2)
    origin, speed = rng.uniform(0, 16, 2), rng.normal(0, 0.2 if take.pace is FAR else 0.08, 2)
    depth = between(rng, faintest, 0.5) * (1 - take.sky())
    floor = float(np.percentile(take.frames[0][::8, ::8], 5)) * rng.uniform(0, 0.9)
    for look, frame in enumerate(take.frames):
        x, y = origin + speed * look
        _scale(
            frame, 1 - depth * np.clip((turbulence(SHAPE, swirl, (x, y), 2.3) + cover) * edge, 0, 1), floor
        )


def creeping_light(rng: Generator, take: Take) -> None:
    """A low sun: the edges of shadows creep, so lit patches slowly swell or shrink."""
    reach = np.ones(rng.integers(2, (5, 8)), np.uint8)
    grow = cv2.dilate if rng.random() < 0.65 else cv2.erode
    patches = turbulence(SHAPE, (24, 12), (rng.uniform(0, 16), rng.uniform(0, 16))) + rng.normal(0, 0.7)
    share = np.clip(patches, 0, 1) * (1 - take.sky()) * between(rng, 0.02, 0.15)
    for look, frame in enumerate(take.frames):
        Layer(0, 0, np.minimum(share * look, 1), grow(frame, reach)).paint(frame)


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
    speed, colour = rng.normal(0, (0.15, 0.06)), flat((245, 240, 240), SHAPE)
    for look, frame in enumerate(take.frames):
        x, y = origin + speed * look
        Layer(0, 0, np.clip(turbulence(SHAPE, swirl, (x, y)) - cover, 0, 1) * belt, colour).paint(frame)


def light_switch(rng: Generator, take: Take) -> None:
    """Part of the scene is lit or dimmed, at once or over a few looks."""
    wide = between(rng, 50, 250)
    pool = turbulence(SHAPE, (wide, wide), (rng.uniform(0, 16), rng.uniform(0, 16)), 3.2)
    if rng.random() < 0.4:
        # A torch or a spotlight.
        (x, y), (rows, columns) = anywhere(rng), np.ogrid[:HEIGHT, :WIDTH]
        pool = (np.exp(-(((columns - x) * 3 / wide) ** 2) - ((rows - y) * 3 / wide) ** 2) - 0.3).astype(
            np.float32
        )
    gain = np.clip(pool * between(rng, 0.7, 6) + 0.25, 0, 1) * (between(rng, 0.35, 3) - 1)
    when, duration = rng.uniform(0, len(take.frames)), between(rng, 0.1, 8)
    for look, frame in enumerate(take.frames):
        if look > when:
            _scale(frame, 1 + gain * min((look - when) / duration, 1))


def warm_light(rng: Generator, take: Take) -> None:
    """Whatever moves under a heat lamp or a sodium light takes a flame's colour."""
    (x, y), (rows, columns), reach = anywhere(rng), np.ogrid[:HEIGHT, :WIDTH], between(rng, 25, 200)
    pool = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / reach**2)
    tint = np.array([rng.uniform(0.05, 0.6), rng.uniform(0.35, 1.1), rng.uniform(1.1, 2.5)])[:, None]
    matrix = tint * np.array([0.2, 0.5, 0.3, rng.uniform(0, 40)])
    for frame in take.frames:
        Layer(0, 0, pool, cv2.transform(frame, matrix)).paint(frame)
