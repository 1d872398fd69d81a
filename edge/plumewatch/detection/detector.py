"""The detector for one camera."""

import copy
import math
from collections import deque
from collections.abc import Iterable

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.detection.alarms import Alarms
from plumewatch.detection.network import probability
from plumewatch.detection.options import DEFAULT_REACH, Options
from plumewatch.detection.pace import FAR, NEAR, NEAR_LONGEST_GAP, Pace
from plumewatch.detection.picture import BLOCK, WORK_AREA, work_picture
from plumewatch.detection.regions import ignored_blocks
from plumewatch.detection.sight import Sight, SightMonitor
from plumewatch.detection.steadying import Steadier
from plumewatch.detection.tracks import Track
from plumewatch.detection.watch import Watch
from plumewatch.errors import BadInput
from plumewatch.events import KINDS, Event, Kind
from plumewatch.model import Model

_MOSTLY = 0.9
"""Smoke that fills the view is an alarm unless more of the view than this is ignored."""


class Detector:
    """Turns one camera's frames into events. `model` and `options` can be replaced between frames.

    `open_alarms` are the latest events of alarms that were open before a restart; they keep their ids.
    """

    def __init__(
        self, model: Model, options: Options | None = None, open_alarms: Iterable[Event] = ()
    ) -> None:
        self.model = model
        self.options = options or Options()
        self.sight = Sight()
        self._alarms = Alarms(open_alarms)
        self._monitor = SightMonitor()
        self._watches: dict[Pace, Watch] = {}
        self._steadier = Steadier()
        self._frame_at = self._look_at = -math.inf
        self._frame_gap = math.inf

    @property
    def open_alarms(self) -> list[Event]:
        return self._alarms.latest

    @property
    def block_scores(self) -> dict[Kind, Array]:
        """From 0 to 1 for each block of the frame, at the last look; evidence grows above one half."""
        grids = [(watch.shape[1] // BLOCK, watch.shape[2] // BLOCK) for watch in self._watches.values()]
        rows, columns = max(grids, default=(1, 1))
        scores = {kind: np.zeros((rows, columns), np.float32) for kind in KINDS}
        for watch in self._watches.values():
            for kind, margins in watch.margins.items():
                np.maximum(scores[kind], cv2.resize(probability(margins), (columns, rows)), out=scores[kind])
        return scores

    def copy(self) -> "Detector":
        """A detector in the same state that goes its own way."""
        return copy.deepcopy(self, {id(self.model): self.model, id(self.options): self.options})

    def skips(self, t: float) -> bool:
        """Whether the next frame, taken at `t`, comes too soon to be looked at and need not be decoded."""
        if not math.isfinite(t):
            raise BadInput(f"a frame's time must be a number of seconds, not {t}")
        if t < self._look_at:
            # The clock was set back: what was seen cannot be dated any more. Alarms stay.
            self._watches, self._monitor, self._look_at = {}, SightMonitor(), -math.inf
        if t != self._frame_at:
            self._frame_gap, self._frame_at = abs(t - self._frame_at), t
        return not NEAR.is_due(t - self._look_at, self._frame_gap)

    def update(self, frame: Frame, t: float) -> list[Event]:
        """Take a uint8 frame (BGR, BGRA or grey) of any size, with its time in seconds."""
        if self.skips(t):
            return []
        picture = work_picture(frame)
        gap, self._look_at = t - self._look_at, t
        self.sight = self._monitor.update(picture[0], t, self._suspects_smoke())
        if self.sight.fault is None and math.isfinite(gap):
            self._alarms.watched(("fire",) if self.sight.too_dark_for_smoke else KINDS, gap)

        flickers = gap <= NEAR_LONGEST_GAP
        if not flickers:
            self._watches.pop(NEAR, None)
            self._steadier = Steadier()
        events = self._look(NEAR, picture, t, KINDS) if flickers or gap == math.inf else []
        far = self._watches.get(FAR)
        if far is None or FAR.is_due(t - far.t, gap):
            steady, self._steadier = self._steadier.steadied(self._far_picture(frame, picture)), Steadier()
            events += self._look(FAR, steady, t, ("smoke",) if flickers else KINDS)
        elif self._steadier.wants(far.t + FAR.period - t):
            self._steadier.keep(self._far_picture(frame, picture))
        if self._monitor.engulfed and (event := self._report_engulfed(t)):
            events.append(event)
        return events + self._alarms.end_cleared(t)

    def _far_picture(self, frame: Frame, near_picture: Array) -> Array:
        if self.options.reach == DEFAULT_REACH:
            return near_picture
        area = min(WORK_AREA * (self.options.reach / DEFAULT_REACH) ** 2, frame.shape[0] * frame.shape[1] / 4)
        return work_picture(frame, max(area, WORK_AREA))

    def _report_engulfed(self, t: float) -> Event | None:
        if ignored_blocks(self.options.ignore.get("smoke", ()), (30, 40)).mean() > _MOSTLY:
            return None
        everywhere = Track(Box(0.0, 0.0, 1.0, 1.0), evidence=1, history=deque([(t, 1.0)]))
        return self._alarms.report("smoke", NEAR, everywhere, t)

    def _look(self, pace: Pace, picture: Array, t: float, kinds: tuple[Kind, ...]) -> list[Event]:
        watch = self._watches.get(pace)
        if watch is None or watch.shape != picture.shape:
            self._watches[pace] = Watch(pace, picture, t)
            return []
        seen = watch.look(picture, t, kinds, self.model, self.options, self._alarms)
        return [event for kind, track in seen if (event := self._alarms.report(kind, pace, track, t))]

    def _suspects_smoke(self) -> bool:
        tracked = any(watch.tracks["smoke"].live for watch in self._watches.values())
        return tracked or bool(self._alarms.places("smoke"))
