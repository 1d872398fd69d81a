"""Whether the camera can see.

A fault is raised once it has lasted, and cleared once it has been gone for a while, so that a passing
lorry or a flash is neither. It never stops detection.
"""

from dataclasses import dataclass
from math import inf

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.engulfing import Engulfing
from plumewatch.detection.tampering import FEW_CELLS, UsualView
from plumewatch.detection.view import View, likeness, per_cell, rank, thumbnail

CHECK_SECONDS = 4.0
FAULT_SECONDS = 30.0
FROZEN_SECONDS = 44.0
"""Between key frames H.264 repeats a still room, and some cameras send one only every 42 s."""
CLEAR_SECONDS = 8.0
NEW_AIM_SECONDS = 600.0
LONGEST_NIGHT_SECONDS = 24 * 3600.0
"""A picture that is black for longer was covered or cut off during the night."""

STILL = 0.12
"""Mean change of a cell, in grey levels. Sensor noise through H.264 gives 0.4 or more."""
MOTION = 1.5
"""More change than an encoder adds. A running clock makes it code some frozen cells anew."""
GRAIN = 0.08
"""Fine contrast in a dark picture that shows it has noise. Flat black repeats itself, frozen or not."""
DARK, LIGHT = 20.0, 28.0
"""Grey levels of the brighter cells at which it becomes too dark for smoke, and light enough again."""
DARK_NOISE = 60.0
"""At full gain, a camera shows blackness as a featureless grey up to this level."""
BILLOWING = 0.75
"""Smoke is less like itself than this from one check to the next; a cover or a blur stays put."""


@dataclass(frozen=True)
class Sight:
    fault: str | None = None
    """Why the picture cannot be trusted: "frozen", "covered", "blurred" or "moved"."""
    too_dark_for_smoke: bool = False


def focus(luma: Array) -> float:
    """Near 0 when blurred, 25 to 50 when sharp, whatever the light. Compare it on one view only."""
    picture = luma.astype(np.float32)
    slopes, softened = (
        np.stack([cv2.Sobel(p, -1, 1, 0), cv2.Sobel(p, -1, 0, 1)])
        for p in (picture, cv2.GaussianBlur(picture, (0, 0), 2))
    )
    # How much a further blur flattens the edges. Weighing by the softened slopes leaves noise out.
    before, after = float(np.vdot(slopes, softened)), float(np.vdot(softened, softened))
    return round(100 * max(0.0, 1 - after / before), 1) if before > 1 else 0.0


class SightMonitor:
    def __init__(self) -> None:
        self._sight = Sight()
        self._checked = -inf
        self._aspect = 0.0
        self._forget_view()

    def _forget_view(self) -> None:
        self.engulfed = False
        """Whether smoke fills the view."""
        self._engulfing = Engulfing()
        self._usual: UsualView | None = None
        self._previous: View | None = None
        self._stillness = _Stillness()
        self._changed = _Spell()
        self._moved = _Spell()
        self._black = _Spell()
        self._light_differs = _Spell()
        self._faulty_at = -inf

    def update(self, luma: Array, t: float, smoke_suspected: bool) -> Sight:
        """`luma` is a uint8 grey picture of any size. Most calls return at once."""
        if 0 <= t - self._checked < CHECK_SECONDS:
            return self._sight
        aspect = luma.shape[1] / luma.shape[0]
        if t < self._checked or abs(aspect - self._aspect) > 0.1 * aspect:
            self._forget_view()
        self._checked, self._aspect = t, aspect

        small = thumbnail(luma)
        view = View.of(small)
        blank = bool(view.detailed.sum() <= FEW_CELLS)
        level = LIGHT if self._sight.too_dark_for_smoke else DARK
        dark = rank(view.light, 0.75) < (DARK_NOISE if blank else level)
        self.engulfed = self._engulfing.update(view, t, dark)
        fault = self._lens_fault(view, t, dark, blank, smoke_suspected)
        if self._black.lasted(dark and (blank or self._stillness.repeats > 0), t) >= LONGEST_NIGHT_SECONDS:
            fault = "covered"
        if self._stillness.frozen(small, t) and (rank(view.fine, 0.5) > GRAIN or not (blank or dark)):
            fault = fault or "frozen"

        if fault:
            self._faulty_at = t
        elif t - self._faulty_at < CLEAR_SECONDS:
            fault = self._sight.fault
        was_dark = self._sight.too_dark_for_smoke
        if self._light_differs.lasted(dark != was_dark, t) < FAULT_SECONDS and self._previous:
            dark = was_dark
        else:
            self._light_differs = _Spell()
        self._previous, self._sight = view, Sight(fault, dark)
        return self._sight

    def _lens_fault(self, view: View, t: float, dark: bool, blank: bool, smoke: bool) -> str | None:
        if self._usual is None and (dark or not blank):
            self._usual = UsualView(view, t)
        # With no usual view, a lit and blank one is a lens cap.
        change = self._usual.change(view, dark) if self._usual else "covered"
        # Smoke may fade a view as slowly as fog does, and its alarm must not end while nothing shows.
        if blank and not dark and (smoke or self._sight.fault == "covered"):
            change = "covered"
        lasted = self._changed.lasted(change is not None, t)
        moved_for = self._moved.lasted(change == "moved", t)
        if change and smoke and not self._sight.fault and not blank and self._billows(view):
            return None
        if change is None:
            if self._usual and self._previous:
                self._usual.learn(view, t)
        elif moved_for >= NEW_AIM_SECONDS or (change == "relit" and lasted >= CLEAR_SECONDS):
            self._usual, self._changed = UsualView(view, t), _Spell()
        elif change != "relit" and (lasted >= FAULT_SECONDS or self._sight.fault not in (None, "frozen")):
            return change
        return None

    def _billows(self, view: View) -> bool:
        return self._previous is not None and likeness(view.shapes, self._previous.shapes) < BILLOWING


class _Spell:
    """How long something has been true without a break."""

    def __init__(self) -> None:
        self._since: float | None = None

    def lasted(self, true: bool, t: float) -> float:
        if not true:
            self._since = None
            return 0.0
        if self._since is None:
            self._since = t
        return t - self._since


class _Stillness:
    """Notices a picture in which nothing changes, not even the noise, outside a clock's few cells.

    Cells that are flat white or black never change, so they are not counted as evidence.
    """

    def __init__(self) -> None:
        self._picture: Array | None = None
        self._since = 0.0
        self.repeats = 0

    def frozen(self, small: Array, t: float) -> bool:
        if self._picture is not None:
            change = per_cell(cv2.absdiff(small, self._picture).astype(np.float32))
            content = per_cell(cv2.absdiff(small, cv2.blur(small, (3, 3))).astype(np.float32)) > 0
            stirred = (change > STILL).sum() > max(FEW_CELLS, content.sum() / 3)
            if not stirred and (change > MOTION).sum() <= FEW_CELLS:
                self.repeats += 1
                # A slow webcam that is asked twice for one picture is not frozen.
                return t - self._since >= FROZEN_SECONDS and self.repeats >= 2
        self._picture, self._since, self.repeats = small, t, 0
        return False
