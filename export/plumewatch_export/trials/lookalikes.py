"""Things in the scene that look like smoke or flame."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.synthetic.layer import Colour, Layer, flat, turbulence
from plumewatch_export.trials.optics import at_night, chance, glow, ramp, tinted
from plumewatch_export.trials.reels import Footage, Reel

_HIGH_VISIBILITY = np.array([(20, 105, 255), (30, 140, 250), (25, 75, 240)], np.float32)


def _trail(
    clear: Footage,
    seed: int,
    colour: tuple[int, int, int],
    size: float,
    density: float,
    life: float,
    wait: float,
) -> Footage:
    """Every 55 s a vehicle crosses in ten seconds, stopping half-way for `wait`, and leaves a cloud."""

    def frame(t: float) -> Frame:
        picture = clear(t)
        height, width = picture.shape[:2]
        visit, since = divmod(t, 55)
        road = chance(seed, visit).uniform(0.62, 0.85) * height

        def place(at: float) -> float:
            share = 0.6 * ramp(at, 15, 20) + 0.6 * ramp(at, 20 + wait, 25 + wait) - 0.1
            return float(width) * (1 - share if (visit + seed) % 2 else share)

        if not 15 < since < 25 + wait + life:
            return picture
        cloud = np.zeros((height // 4, width // 4, 3), np.uint8)
        for born in np.arange(15, min(since, 25 + wait), 0.3):
            if (age := (since - born) / life) < 1:
                radius = size * (0.3 + age) / 4
                centre = ((place(born - 0.6) + size * age) / 4, (road - 1.3 * size * age) / 4)
                glow(cloud, centre, (radius, 0.7 * radius), (density * (1 - age) ** 1.5, 0, 0))
        lumps = turbulence(cloud.shape[:2], (5, 4), (seed - t / 4, t / 3))
        alpha = 1 - np.exp(cloud[..., 0] * np.exp(0.35 * lumps) / np.float32(-220))
        x, y = round(place(since)), round(road)
        cv2.rectangle(picture, (x - 16, y - 10), (x + 16, y - 2), (95, 70, 55), -1)
        cv2.rectangle(picture, (x - 8, y - 16), (x + 8, y - 10), (60, 50, 45), -1)
        for wheel in (x - 10, x + 10):
            cv2.circle(picture, (wheel, y - 1), 3, (20, 20, 20), -1, cv2.LINE_AA)
        Layer(0, 0, cv2.resize(alpha, (width, height)), flat(colour, picture.shape)).paint(picture)
        return picture

    return frame


def dust(clear: Footage, seed: int) -> Footage:
    return _trail(clear, seed, (140, 170, 192), size=24, density=130, life=8, wait=0)


def exhaust(clear: Footage, seed: int) -> Footage:
    return _trail(
        clear, seed, (215, 212, 208) if seed % 2 else (60, 58, 58), size=15, density=220, life=2.5, wait=3
    )


def _board(frame: Frame, x: int, y: int, text: str, scroll: int, colour: Colour, size: float) -> None:
    lights = np.zeros_like(frame)
    cv2.putText(lights[y : y + 20, x : x + 64], text, (scroll, 15), 0, size, colour, round(3 * size))
    frame[y : y + 20, x : x + 64] //= 5
    frame[:] = cv2.add(cv2.add(frame, lights), cv2.blur(lights, (11, 11)))


def _neon(frame: Frame, x: int, y: int, t: float) -> None:
    _board(frame, x, y, "OPEN" if t % 2.3 < 1.5 else "", 6, (50, 80, 255), 0.6)


def _ticker(frame: Frame, x: int, y: int, t: float) -> None:
    _board(frame, x, y, "ROAD WORKS - SLOW", 64 - int(t * 22) % 210, (20, 165, 255), 0.42)


def _beacon(frame: Frame, x: int, y: int, t: float) -> None:
    flash = 0.15 + max(math.sin(7.3 * t), 0) ** 3
    glow(frame, (x, y), (2.5, 3), (40 * flash, 380 * flash, 800 * flash))
    glow(frame, (x, y), (12, 12), (0, 45 * flash, 100 * flash))


def _flag(frame: Frame, x: int, y: int, t: float) -> None:
    cv2.line(frame, (x, y), (x, y + 55), (70, 70, 70))
    hoist = np.linspace(0, 1, 9)
    wave = 4 * hoist * np.sin(7 * hoist - 8.3 * t) + 7 * hoist**2 * (1 + math.sin(t / 3))
    edge = np.stack([x + hoist * (23 + 3 * math.sin(5.1 * t)), y + wave], 1)
    for fold in range(len(hoist) - 1):
        strip = np.vstack([edge[fold : fold + 2], edge[fold : fold + 2][::-1] + np.array((0, 14))])
        shade = _HIGH_VISIBILITY[0] * (0.82 + 0.18 * math.cos(fold - 8.3 * t))
        cv2.fillPoly(frame, [(strip * 16).astype(np.int32)], shade.tolist(), cv2.LINE_AA, 4)


def signs(clear: Footage, seed: int) -> Footage:
    """One at a time, so that an alarm on one does not hide the verdict on the others."""
    x, y = (chance(seed).uniform((0.1, 0.25), (0.6, 0.6)) * clear(0).shape[1::-1]).astype(int).tolist()
    draw = (_neon, _ticker, _beacon, _flag)[seed % 4]

    def frame(t: float) -> Frame:
        picture = at_night(clear(t)) if seed // 4 % 2 and draw is not _flag else clear(t)
        draw(picture, x, y, t)
        return picture

    return frame


def screens(clear: Footage, seed: int, programmes: Sequence[Footage]) -> Footage:
    """A television cuts between other clear clips, half of them graded warm, and lights the room."""
    height, width = clear(0).shape[:2]
    size = (round(width * (0.14 + 0.06 * (seed % 3))), round(width * (0.09 + 0.04 * (seed % 3))))
    x, y = (chance(seed).uniform(0.15, 0.55, 2) * (width, height)).astype(int).tolist()

    def frame(t: float) -> Frame:
        rng = chance(seed, t // 4.7)
        shot = programmes[int(rng.integers(len(programmes)))](t)
        pan = int(t % 4.7 * rng.uniform(0, 0.08) * shot.shape[1])
        shot = cv2.resize(shot[:, pan : pan + shot.shape[1] // 2], size)
        shot = tinted(shot, (0.35, 0.85, 1.6) if rng.random() < 0.5 else (1.2, 1.1, 1.05))
        picture = at_night(clear(t)) if seed % 2 else clear(t)
        blue, green, red, _ = (0.2 * level for level in cv2.mean(shot))
        glow(picture, (x + size[0] / 2, y + size[1]), (0.6 * size[0], size[1]), (blue, green, red))
        cv2.rectangle(picture, (x - 2, y - 2), (x + size[0] + 1, y + size[1] + 1), (15, 15, 15), -1)
        Layer(x, y, np.ones(size[::-1], np.float32), shot).paint(picture)
        return picture

    return frame


def people_in_orange(clear: Footage, seed: int, rooms: Sequence[Reel]) -> Footage:
    """Whoever moves in the busiest room is put in the scene, dressed in orange with the real folds."""
    people = max(rooms, key=_bustle)
    empty = _emptied(people)
    cloth = _HIGH_VISIBILITY[seed % len(_HIGH_VISIBILITY)]
    scale = (1.0, 0.45, 0.7, 0.3)[seed % 4]

    def frame(t: float) -> Frame:
        picture, source = clear(t), people(t)
        alpha = _moving(source, empty)
        body = (alpha > 0.5).view(np.uint8)
        luma = cv2.cvtColor(source, cv2.COLOR_BGR2GRAY)
        folds = np.clip(0.88 + (luma - np.float32(cv2.mean(luma, body)[0])) / 220, 0.45, 1.15)
        dressed = cv2.merge([cv2.convertScaleAbs(folds, alpha=float(level)) for level in cloth])
        _, crown, _, tall = cv2.boundingRect(body)
        dressed[: crown + tall // 7] = source[: crown + tall // 7]
        alpha, dressed = (cv2.resize(part, None, fx=scale, fy=scale) for part in (alpha, dressed))
        left, top = (picture.shape[1] - alpha.shape[1]) // 2, picture.shape[0] - alpha.shape[0]
        Layer(left, top, alpha, dressed).paint(picture)
        return picture

    return frame


def _samples(reel: Reel) -> list[Frame]:
    return reel.frames[:: len(reel.frames) // 15 + 1]


def _emptied(reel: Reel) -> Frame:
    return np.asarray(np.median(np.stack(_samples(reel)), axis=0), np.uint8)


def _bustle(reel: Reel) -> float:
    """The share of a usual frame that moves."""
    empty = _emptied(reel)
    return float(np.median([_moving(frame, empty).mean() for frame in _samples(reel)]))


def _moving(frame: Frame, empty: Frame) -> Array:
    blue, green, red = cv2.split(cv2.absdiff(frame, empty))
    differs = (cv2.max(cv2.max(blue, green), red) > 28).view(np.uint8)
    if differs.mean() > 0.25:  # The light changed; that is nobody.
        return np.zeros(differs.shape, np.float32)
    solid = cv2.morphologyEx(cv2.medianBlur(differs, 5), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    return cv2.blur(solid.astype(np.float32), (3, 3))
