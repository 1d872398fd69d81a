"""Nuisances of light. Each turns clear footage into other clear footage; the seed picks the variant."""

import math

import cv2
import numpy as np

from plumewatch.arrays import Frame
from plumewatch.synthetic.layer import turbulence
from plumewatch_export.trials.optics import at_night, chance, glow, in_infrared, pool, ramp, shaded, tinted
from plumewatch_export.trials.reels import Footage

_SUNSET = np.array((0.5, 0.72, 1.0))
_TWILIGHT = np.array((0.36, 0.26, 0.22))


def exposure_jumps(clear: Footage, seed: int) -> Footage:
    """Every 17 s the exposure and white balance jump, overshoot and settle."""

    def frame(t: float) -> Frame:
        step, since = divmod(t, 17)
        rng = chance(seed, step)
        stops = rng.uniform(-0.9, 0.6) * (1 + 0.5 * math.exp(-since))
        return tinted(clear(t), 2**stops * rng.uniform(0.92, 1.08, 3))

    return frame


def lights_switching(clear: Footage, seed: int) -> Footage:
    """A warm lamp in view, and a cold one out of it, go on and off. The warm one stutters as it starts."""
    height, width = shape = clear(0).shape[:2]
    x, y = chance(seed).uniform((0.2, 0.15), (0.8, 0.5))
    warm = pool(shape, (x, y + 0.2), 0.22) * np.array((0.35, 0.6, 0.85), np.float32)
    cold = pool(shape, (1 - x, 0.8), 0.4) * np.array((0.6, 0.55, 0.5), np.float32)

    def frame(t: float) -> Frame:
        warm_on = t % 74 > 25 and (t % 74 > 28 or chance(seed, t).random() < 0.5)
        picture = shaded(clear(t), 0.25 + warm * warm_on + cold * (t % 106 > 47))
        if warm_on:
            glow(picture, (x * width, y * height), (4, 4), (350, 600, 800))
            glow(picture, (x * width, y * height), (16, 16), (25, 60, 90))
        return picture

    return frame


def evening(frame: Frame, progress: float, sun_x: float) -> Frame:
    """From day at 0, through a red sunset and blue twilight, to night at 1."""
    if progress <= 0:
        return frame
    red, blue = ramp(progress, 0, 0.4), ramp(progress, 0.4, 0.75)
    picture = tinted(frame, (1 - blue) * (1 - red + red * _SUNSET) + blue * _TWILIGHT)
    height, width = frame.shape[:2]
    if flare := red * (1 - blue):
        glow(
            picture,
            (sun_x * width, 0.25 * height),
            (0.2 * width, 0.09 * height),
            (0, 55 * flare, 120 * flare),
        )
    dark = ramp(progress, 0.75, 1)
    return cv2.addWeighted(picture, 1 - dark, at_night(frame), dark, 0) if dark else picture


def dusk(clear: Footage, seed: int) -> Footage:
    """A whole sunset in three minutes, some ten times too fast."""
    sun_x = chance(seed).uniform(0.1, 0.9)
    return lambda t: evening(clear(t), ramp(t, 20, 200), sun_x)


def infrared_switch(clear: Footage, seed: int) -> Footage:
    """At twilight the camera hunts between colour and infrared, with a flash as the filter moves."""
    spell = chance(seed).uniform(55, 80)

    def frame(t: float) -> Frame:
        turn, since = divmod(t, spell)
        if turn % 2:
            return cv2.convertScaleAbs(in_infrared(clear(t)), alpha=1 + 1.5 * math.exp(-since))
        return tinted(clear(t), np.array((1, 0.7, 1.1)) if turn and since < 1 else _TWILIGHT)

    return frame


def headlights(clear: Footage, seed: int) -> Footage:
    """At night a vehicle comes up every 50 s, waits with its indicator on, and drives off."""

    def frame(t: float) -> Frame:
        picture = at_night(clear(t))
        height, width = picture.shape[:2]
        visit, since = divmod(t, 50)
        rng = chance(seed, visit)
        far, stop = rng.uniform((0, 0.4), (1, 0.5)), rng.uniform((0.25, 0.6), (0.75, 0.8))
        colour = np.array([(0.5, 0.8, 1), (1, 0.95, 0.9), (0.06, 0.12, 1)][(seed + int(visit)) % 3])
        if not 10 < since < 46:
            return picture
        nearness = ramp(since, 10, 20) ** 2
        x, y = (far + (stop - far) * nearness + (ramp(since, 41, 46) ** 2, 0)) * (width, height)
        size = 1 + 3 * nearness
        glow(picture, (x, y + 6 * size), (11 * size, 3 * size), tuple(90 * colour))
        for side in (-1, 1):
            lamp = (x + side * 4.5 * size, y + 0.3 * math.sin(9 * t))
            glow(picture, lamp, (size, 0.8 * size), tuple(900 * colour))
            glow(picture, lamp, (4 * size, 4 * size), tuple(70 * colour))
        if since > 20 and t * 1.4 % 1 < 0.5:
            glow(picture, (x + 7.5 * size, y), (0.7 * size, 0.7 * size), (30, 330, 700))
        return picture

    return frame


def heat_lamps(clear: Footage, seed: int) -> Footage:
    """A red or amber lamp on a thermostat sways on its chain, over animals that shift in its light."""
    height, width = shape = clear(0).shape[:2]
    x, y = chance(seed).uniform((0.25, 0.3), (0.75, 0.5))
    colour = np.array((0.1, 0.18, 1) if seed % 2 else (0.12, 0.45, 1), np.float32)
    cast = pool(shape, (x, y + 0.3), 0.13) * colour * 1.3

    def frame(t: float) -> Frame:
        heat = ramp(t % 130, 30, 33) - ramp(t % 130, 115, 120)
        picture = clear(t)
        for animal in range(4):
            walk = 0.08 * np.sin(np.array((0.23, 0.11)) * t * (1 + 0.3 * animal) + 2 * animal) * (1, 0.4)
            place = np.round((walk + np.array((x, y + 0.3))) * (width, height)).astype(int).tolist()
            cv2.ellipse(picture, place, (9, 5), 25 * math.sin(t + animal), 0, 360, (150, 165, 180), -1)
        picture = shaded(picture, (0.2 if seed % 3 else 0.55) + heat * cast)
        left, top = x * width + 2 * math.sin(2.6 * t), y * height
        cv2.ellipse(picture, (round(left), round(top)), (11, 12), 0, 180, 360, (28, 28, 32), -1)
        glow(picture, (left, top + 2), (5, 3), tuple(900 * heat * colour))
        glow(picture, (left, top + 5), (14, 14), tuple(80 * heat * colour))
        return picture

    return frame


def cloud_shadows(frame: Frame, t: float) -> Frame:
    cover = turbulence((24, 32), (14, 6), (t / 170, t / 900))
    light = cv2.resize(1 - 0.22 * np.clip(cover - 0.4, 0, 1), frame.shape[1::-1])
    return shaded(frame, cv2.merge([light] * 3))
