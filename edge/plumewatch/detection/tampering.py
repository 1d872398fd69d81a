"""Tells a covered, blurred or turned camera from fog, nightfall and a change of lighting.

Each view is compared with the usual one, a running mean of the views that were in order.
"""

from math import exp
from typing import Literal, TypeAlias

from plumewatch.detection.view import View, cell_likeness, likeness, rank, shifted_likeness

Change: TypeAlias = Literal["covered", "blurred", "moved", "relit"]

MEMORY = 120.0
"""Seconds over which the usual view follows clouds, shadows and dusk."""
FEW_CELLS = 8
"""As many as a camera's own clock and name may take up."""

COLLAPSED = 0.3
"""The share of the usual contrast below which the scene has gone."""
FADING = 0.65
FADING_SECONDS = 12.0
"""Contrast that was this low for this long before it collapsed went to fog or dusk, not to a cover."""
TRACE = 0.3
"""The likeness at which the usual scene still shows, however faintly."""

SOFT = 0.3
"""Sharpness that no real scene falls to: a sky of nothing but cloud has 0.39, most scenes over 0.5."""
SOFTER = 0.7
"""The share of the usual sharpness that counts as blurred, if it is also below SOFTISH."""
SOFTISH = 0.45
STRONG_DETAIL = 2.0

STEADY = 0.45
"""A view that is usually less like itself than this, such as the open sky, has no aim to lose."""
RELIT = 1.8
"""The factor in brightness beyond which a different view is put down to the lighting."""


class UsualView:
    def __init__(self, view: View, t: float) -> None:
        self._view = view
        self._t = self._unfaded_at = t
        self._likeness: float | None = None

    def learn(self, view: View, t: float) -> None:
        share = min(0.5, 1 - exp((self._t - t) / MEMORY))
        alike = likeness(view.edges, self._view.edges)
        # Quicker than the view itself, so that a scene that drifts away is never a sudden change.
        self._likeness = alike if self._likeness is None else (self._likeness + alike) / 2
        if self._contrast(view) > FADING:
            self._unfaded_at = t
        self._view, self._t = self._view.blended(view, share), t

    def change(self, view: View, dark: bool) -> Change | None:
        if self._contrast(view) < COLLAPSED:
            return self._collapse(view, dark)
        in_place, anywhere = self._find(view)
        if anywhere > max(1.4 * in_place, 0.4):
            return "moved"
        if not dark and self._blurred(view):
            return "blurred"
        if in_place > 0.3:
            return None
        brighter = (rank(view.light, 0.5) + 1) / (rank(self._view.light, 0.5) + 1)
        return "moved" if 1 / RELIT < brighter < RELIT else "relit"

    def _contrast(self, view: View) -> float:
        cells = self._view.detailed
        if cells.sum() <= FEW_CELLS:
            return 1.0
        return rank(view.coarse[cells] / self._view.coarse[cells], 0.5)

    def _collapse(self, view: View, dark: bool) -> Change | None:
        if self._t - self._unfaded_at > FADING_SECONDS:
            return None
        cells = self._view.detailed
        shows = rank(cell_likeness(view.shapes, self._view.shapes)[cells], 0.5) > TRACE
        if dark:
            # Lights that go off leave a trace of the room, or a lamp or window. A cover leaves nothing.
            return "relit" if shows or view.detailed.sum() > FEW_CELLS else "covered"
        if not shows:
            return "covered"
        still_sharp = rank(cell_likeness(view.edges, self._view.edges)[cells], 0.5) > TRACE
        return "relit" if still_sharp else "blurred"

    def _blurred(self, view: View) -> bool:
        # This one needs no usual view: the lens may have misted slowly, or been out of focus all along.
        strong = view.coarse > STRONG_DETAIL
        if strong.sum() > 2 * FEW_CELLS and view.sharpness(strong) < SOFT:
            return True
        cells = view.detailed & self._view.detailed
        if cells.sum() <= FEW_CELLS or self._t - self._unfaded_at > FADING_SECONDS:
            return False
        return view.sharpness(cells) < min(SOFTISH, SOFTER * self._view.sharpness(cells))

    def _find(self, view: View) -> tuple[float, float]:
        """How well the usual view is found in its place, and anywhere in the picture; 1 is as usual."""
        usual = self._likeness or 0.0
        if usual < STEADY or self._view.detailed.sum() <= FEW_CELLS:
            return 1.0, 1.0
        if (alike := likeness(view.edges, self._view.edges) / usual) > 0.7:
            return alike, alike
        in_place, anywhere = shifted_likeness(view.edges, self._view.edges)
        return in_place / usual, anywhere / usual
