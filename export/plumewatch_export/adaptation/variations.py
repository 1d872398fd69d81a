"""More looks at marked footage, since an alarm's lead-up gives only two or three."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from plumewatch.detection.options import Options
from plumewatch.detection.pace import NEAR, NEAR_LONGEST_GAP
from plumewatch.model import Model
from plumewatch_export.adaptation.footage import Footage, Shot
from plumewatch_export.adaptation.looks import Look, looks

_NUDGES = ((3, 2), (-3, -2), (-2, 4), (4, -3), (1, -1), (-4, 1))
"""Pixels, so that the same frames fall otherwise on the blocks."""
_REHEARSED_LOOKS = 20
_REHEARSALS = ((10, 2), (10, 3), (0, 2), (0, _REHEARSED_LOOKS))
"""Looks at the frame before the burst, and how many of the burst's last frames follow. The cause of an
alarm may show in only two."""


def variations(model: Model, footage: Footage, options: Options, repeats: int) -> Iterator[Look]:
    if not footage.marks:
        return
    shots = list(footage.frames)
    for nudge in _NUDGES[:repeats]:
        yield from looks(model, _nudged(shots, nudge), options)
    # An old frame differs from the last in many places, so only marks with a box can use it.
    if all(mark.boxes for mark in footage.marks):
        for nudge, rehearsal in zip(((0, 0), *_NUDGES[:repeats]), _REHEARSALS, strict=False):
            for look in looks(model, _nudged(_rehearsed(shots, *rehearsal), nudge), options):
                if look.t >= 0:
                    yield replace(look, t=shots[-1][0])


def _rehearsed(shots: Sequence[Shot], settling: int, count: int) -> Iterator[Shot]:
    """A short closing burst of frames, forward and back at the live rate from time 0.

    A node sees a new thing against the place without it, which only the frame before the burst shows.
    """
    first = len(shots) - 1
    while first and shots[first][0] - shots[first - 1][0] <= NEAR_LONGEST_GAP:
        first -= 1
    burst = [frame for _, frame in shots[first:]]
    if 1 < len(burst) < _REHEARSED_LOOKS:
        burst = burst[-count:]
        played = itertools.islice(itertools.cycle(burst + burst[-2:0:-1]), _REHEARSED_LOOKS)
        for step, frame in enumerate([*[shots[max(first - 1, 0)][1]] * settling, *played], start=-settling):
            yield step * NEAR.period, frame


def _nudged(shots: Iterable[Shot], nudge: tuple[int, int]) -> Iterator[Shot]:
    shift = np.array([[1, 0, nudge[0]], [0, 1, nudge[1]]], np.float32)
    for t, frame in shots:
        yield t, cv2.warpAffine(frame, shift, (frame.shape[1], frame.shape[0]), borderMode=cv2.BORDER_REFLECT)
