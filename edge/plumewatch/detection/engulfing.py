"""Smoke that fills the view.

The network looks for a shape against a scene, and here neither is left. What shows instead is a scene
that faded out within a minute or two, behind something soft that keeps rolling. A cover comes at once and
keeps still; fog and dusk take longer; a change of light leaves the scene's shapes in place.
"""

from collections import deque

import numpy as np

from plumewatch.detection.tampering import FEW_CELLS
from plumewatch.detection.view import View, cell_likeness, likeness, rank

MEMORY = 100.0
"""Seconds within which the scene must have gone."""
_FEWEST_VIEWS = 5
_SHARP = 0.3
"""Grey levels of fine contrast at which a cell has detail to lose."""
_SOFT = 0.9
_STEADY = 0.6
_HIDDEN_LIKENESS = 0.3
_HIDDEN_SHARE = 0.7
_PARTLY_HIDDEN = 0.15
_ROLLING = 0.8
"""Smoke is less like itself than this from one view to the next."""
_ROLL_CONTRAST = 0.7
"""Grey levels of coarse contrast; less is noise on a blank picture."""
_LASTS = 2


class Engulfing:
    def __init__(self) -> None:
        self._past: deque[tuple[float, View]] = deque()
        self._crept_at = -np.inf
        self._rolled = 0

    def update(self, view: View, t: float, dark: bool) -> bool:
        """Call it every few seconds."""
        while self._past and t - self._past[0][0] > MEMORY:
            self._past.popleft()
        self._past.append((t, view))
        if len(self._past) < _FEWEST_VIEWS:
            self._rolled = 0
            return False
        previous = self._past[-2][1]
        rolling = (
            not dark
            and rank(view.coarse, 0.5) > _ROLL_CONTRAST
            and likeness(view.shapes, previous.shapes) < _ROLLING
        )
        hidden = _hidden_share(self._past[0][1], self._past[1][1], view)
        if _PARTLY_HIDDEN < hidden < _HIDDEN_SHARE:
            self._crept_at = t
        # Once it is in, it stays for as long as it rolls: the scene has left the memory by then.
        gone = self._rolled >= _LASTS or (hidden >= _HIDDEN_SHARE and t - self._crept_at < MEMORY)
        self._rolled = self._rolled + 1 if rolling and gone and rank(view.fine, 0.75) < _SOFT else 0
        return self._rolled >= _LASTS


def _hidden_share(scene: View, again: View, view: View) -> float:
    """Of the cells with steady detail in two early views, the share that lost it to something soft."""
    cells = (scene.fine > _SHARP) & (cell_likeness(again.edges, scene.edges) > _STEADY)
    soft = view.fine < np.maximum(scene.fine / 2, _SOFT)
    hidden = cells & soft & (cell_likeness(view.edges, scene.edges) < _HIDDEN_LIKENESS)
    return float(hidden.sum() / cells.sum()) if cells.sum() > FEW_CELLS else 0.0
