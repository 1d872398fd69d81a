"""Smoke carried by a swirling flow, which draws it out into the strands and curls of smoke seen close up."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from plumewatch.arrays import Array
from plumewatch.synthetic.layer import displaced, turbulence
from plumewatch_export.training.samples.take import SHAPE, between

_STEPS_A_LOOK = 3


def carried(rng: Generator, source: tuple[float, float]) -> Iterator[Array]:
    """The smoke's thickness at each look after the source starts."""
    speed, swirl = between(rng, 0.7, 7), between(rng, 14, 60)
    heading, gustiness = float(np.clip(rng.normal(0, 0.9), -1.6, 1.6)), between(rng, 0.03, 0.3)
    stirring, kept = between(rng, 0.4, 1.4) * speed, math.exp(-speed / between(rng, 40, 400))
    mouth, mixing = between(rng, 2.5, 12), between(rng, 0.3, 0.9) * speed**0.3
    across, down = (
        np.exp(-0.5 * ((np.arange(length, dtype=np.float32) - at) / mouth) ** 2)
        for length, at in zip(SHAPE[::-1], source, strict=True)
    )
    puff = np.outer(down, across * between(rng, 1, 8) * speed / (2.5 * mouth)).astype(np.float32)
    origin = rng.uniform(0, 16, 2)
    thickness: Array = np.zeros(SHAPE, np.float32)
    while True:
        heading += rng.normal(-0.1 * heading * (abs(heading) > 1.5), gustiness)
        wind = speed * np.array([math.sin(heading), -math.cos(heading)])
        origin -= 0.6 * _STEPS_A_LOOK * wind / swirl
        # Flow along the contours of a smooth field neither gathers smoke nor thins it.
        stream = turbulence(SHAPE, (swirl, swirl), (origin[0], origin[1]), 2.8)
        right, up = (cv2.Sobel(stream, cv2.CV_32F, *way) for way in ((0, 1), (1, 0)))
        gain = stirring / float(right.std())
        right, down = right * gain - float(wind[0]), up * -gain - float(wind[1])
        for _ in range(_STEPS_A_LOOK):
            thickness = displaced(thickness, right, down) * kept + puff * math.exp(rng.normal(0, 0.4))
            thickness = cv2.GaussianBlur(thickness, (5, 5), mixing)
        yield thickness
