"""Nuisances at the camera: its mount, and what gets on or before its glass."""

import math

import cv2
import numpy as np

from plumewatch.arrays import Frame
from plumewatch.synthetic.layer import Layer
from plumewatch_export.trials.optics import chance, glow, in_infrared, ramp
from plumewatch_export.trials.reels import Footage


def _aimed(frame: Frame, right: float, down: float, degrees: float, zoom: float) -> Frame:
    height, width = frame.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    matrix[:, 2] += (right * width, down * height)
    return cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def shake(clear: Footage, seed: int) -> Footage:
    """Gusts swing and twist the mast by up to 2% of the view, with motion blur."""

    def frame(t: float) -> Frame:
        gust = max(math.sin(t / 9 + seed), 0.1)
        right, down, twist = gust * chance(seed, t).uniform(-1, 1, 3)
        picture = _aimed(clear(t), 0.02 * right, 0.015 * down, 0.8 * twist, 1.06)
        return cv2.blur(picture, (1 + int(3 * abs(right)), 1 + int(3 * abs(down))))

    return frame


def knocked(clear: Footage, seed: int) -> Footage:
    """After 70 s the camera points elsewhere for good: by a little, or by a quarter of the view."""
    right, down, twist = chance(seed).choice((-1, 1), 3) * (0.12, 0.06, 4) * (1 if seed % 2 else 0.25)

    def frame(t: float) -> Frame:
        side = 2 * ramp(t, 70, 71) - 1
        return _aimed(clear(t), side * right, side * down, max(side, 0) * twist, 1.35)

    return frame


def rain(clear: Footage, seed: int) -> Footage:
    """A shower greys the view, with streaks, and drops that sit on the glass and then run down it."""

    def frame(t: float) -> Frame:
        picture = in_infrared(clear(t)) if seed % 3 == 2 else clear(t)
        height, width = picture.shape[:2]
        wet, rng = ramp(t, 20, 50), chance(seed, t)
        tops = rng.uniform((0, -20), (width, height), (int(140 * wet) + 1, 2))
        ends = tops + rng.uniform(8, 24, (len(tops), 1)) * (0.25 * math.sin(t / 13 + seed), 1)
        streaks = np.zeros_like(picture)
        cv2.polylines(streaks, list(np.stack([tops, ends], 1).astype(np.int32)), False, (34, 34, 34))
        picture = cv2.addWeighted(picture, 1 - 0.3 * wet, cv2.blur(streaks, (2, 2)), wet, 28 * wet)
        for drop in range(9):
            turn, age = divmod(t - 25 - 7 * drop, 75)
            if turn >= 0:
                x, y, radius = chance(seed, drop, turn).uniform((0, 0, 6), (width, height, 22))
                _drop(picture, x, y + 2 * max(age - 62, 0) ** 2, round(radius))
        return picture

    return frame


def _drop(frame: Frame, x: float, y: float, radius: int) -> None:
    """A drop is a small lens, out of focus: it shows a wider view upside down."""
    side = 2 * radius + 1
    if y < len(frame) + radius:
        wide = cv2.getRectSubPix(frame, (3 * side, 3 * side), (x, min(y, len(frame) - 1)))
        inside = cv2.resize(cv2.resize(wide, (5, 5), interpolation=cv2.INTER_AREA)[::-1, ::-1], (side, side))
        line = np.linspace(-1, 1, side, dtype=np.float32)
        alpha = np.clip(3 * (1 - np.hypot(line, line[:, None])), 0, 0.85)
        Layer(round(x) - radius, round(y) - radius, alpha, cv2.add(inside, (14, 14, 14, 0))).paint(frame)


def moths(frame: Frame, t: float, seed: int) -> Frame:
    """Insects flit through the infrared lamps, as bright beaded streaks and blurred discs."""
    rng = chance(seed, t)
    for _ in range(rng.poisson(1.5)):
        place, step = rng.uniform((0, 0), frame.shape[1::-1]), rng.normal(0, 4, 2)
        size, level = rng.uniform(1, 3.5), rng.uniform(60, 260)
        for beat in range(rng.integers(1, 7)):
            glow(frame, tuple(place + beat * step + math.sin(beat)), (size, size), (level, level, level))
    return frame


def insects(clear: Footage, seed: int) -> Footage:
    """One crawls on the glass, out of focus: dark by day, glaring in infrared, where moths fly too."""
    infrared = seed % 3 > 0

    def frame(t: float) -> Frame:
        picture = moths(in_infrared(clear(t)), t, seed) if infrared else clear(t)
        if t < 30:
            return picture
        walked = t + 6 * math.sin(t / 6)
        x = (0.5 + 0.4 * math.sin(walked / 23 + seed)) * picture.shape[1]
        y = (0.5 + 0.35 * math.sin(walked / 31 + 2 * seed)) * picture.shape[0]
        body = np.zeros((90, 90), np.float32)
        cv2.ellipse(body, (45, 45), (17, 10), 3 * walked, 0, 360, (0.9,), -1)
        for leg in range(6):
            angle = leg * math.pi / 3 + walked / 19 + 0.25 * math.sin(5 * walked + 2 * leg)
            tip = (round(45 + 33 * math.cos(angle)), round(45 + 33 * math.sin(angle)))
            cv2.line(body, (45, 45), tip, (0.8,), 2)
        colour = np.full((90, 90, 3), 245 if infrared else 30, np.uint8)
        Layer(round(x) - 45, round(y) - 45, cv2.GaussianBlur(body, (0, 0), 2 + seed % 4), colour).paint(
            picture
        )
        return picture

    return frame


def cobwebs(clear: Footage, seed: int) -> Footage:
    """Strands are spun across the glass in infrared. They glare, out of focus, and billow in the wind."""
    rng = chance(seed)
    hub = rng.uniform(0.15, 0.85, 2)
    angles = rng.uniform(0, math.pi, 7)
    middles = hub + rng.normal(0, 0.08, (7, 2))
    along = np.linspace(-1, 1, 16)[:, None]

    def frame(t: float) -> Frame:
        picture = in_infrared(clear(t))
        height, width = picture.shape[:2]
        web = np.zeros((height // 2, width // 2), np.uint8)
        for strand in range(min(int(t / 12), len(angles))):
            heading = np.array((math.cos(angles[strand]), math.sin(angles[strand])))
            sag = 0.04 * math.sin(1.9 * t + strand) * math.sin(t / 7) + 0.02 * math.sin(t / 20 + strand)
            points = middles[strand] + 0.8 * along * heading + sag * (1 - along**2) * heading[::-1] * (1, -1)
            level = 150 + 90 * math.sin(1.3 * t + 2 * strand)
            line = (points * web.shape[::-1] * 16).astype(np.int32)
            cv2.polylines(web, [line], False, (level,), 1 + strand % 3, cv2.LINE_AA, 4)
        veil = cv2.resize(cv2.GaussianBlur(web, (0, 0), 1 + seed % 3), (width, height))
        return cv2.add(picture, cv2.merge([veil] * 3))

    return frame
