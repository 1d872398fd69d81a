"""One camera's thread: takes frames, runs the detector, tells the node. It waits for no disk or network."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

from plumewatch.arrays import Frame
from plumewatch.cameras import Camera
from plumewatch.detection.options import Options
from plumewatch.events import Event, Kind
from plumewatch.node import clock, evidence
from plumewatch.node.album import Leaf
from plumewatch.node.clock import Stamp
from plumewatch.node.drill import DrillRun
from plumewatch.node.messages import DrillState
from plumewatch.node.ring import Ring
from plumewatch.updates.guard import GuardedDetector

log = logging.getLogger(__name__)

STALLED_AFTER = 45.0
FAILURE_LASTS = 60.0
"""Seconds that a detector's error stays a fault, so that one on every other frame does not flap."""


class Finding(NamedTuple):
    event: Event
    stamp: Stamp
    model: str
    drill: bool = False


class Attachments(NamedTuple):
    alarm: str
    items: list[tuple[Leaf, bytes]]


class View(NamedTuple):
    """What the camera can see. Neither `seeing` nor `fault`: it is starting, or its recording is over."""

    seeing: bool = False
    fault: str | None = None
    too_dark_for_smoke: bool = False


class Look(NamedTuple):
    frame: Frame
    t: float
    stamp: Stamp


class MakeDetector(Protocol):
    def __call__(self, open_alarms: list[Event], /) -> GuardedDetector: ...


class Watcher:
    """Other threads read its public attributes, and set `options`."""

    def __init__(
        self,
        name: str,
        make_detector: MakeDetector,
        open_alarms: list[Event],
        tell: Callable[[Finding | Attachments | None], None],
    ) -> None:
        """`tell` is given None when only the view or the drill's state has changed."""
        self.name = name
        self.detector = make_detector(open_alarms)
        self.options: Options = self.detector.options
        self.ring = Ring()
        self.latest: Look | None = None
        self.drill: DrillState = "idle"
        self.finished = False
        self._make_detector = make_detector
        self._open = {event.id: event for event in open_alarms}
        self._tell = tell
        self._view = View()
        self._beat = time.monotonic()
        self._failed_at = -FAILURE_LASTS
        self._looks: deque[float] = deque(maxlen=20)
        self._wanted_drill: Kind | None = None
        self._drill_run: DrillRun | None = None

    def start(self, camera: Camera, *, skips_itself: bool) -> threading.Thread:
        thread = threading.Thread(
            target=self._watch, args=(camera, skips_itself), name=self.name, daemon=True
        )
        thread.start()
        return thread

    def start_drill(self, kind: Kind) -> None:
        self.drill, self._wanted_drill = "running", kind

    @property
    def stalled(self) -> bool:
        return not self.finished and time.monotonic() - self._beat > STALLED_AFTER

    @property
    def view(self) -> View:
        return View(fault="the detector has stalled") if self.stalled else self._view

    @property
    def frame_rate(self) -> float | None:
        looks = self._looks.copy()
        if len(looks) < 2 or looks[-1] == looks[0]:
            return None
        return round((len(looks) - 1) / (looks[-1] - looks[0]), 3)

    def _watch(self, camera: Camera, skips_itself: bool) -> None:
        while not camera.ended:
            self._beat, before = time.monotonic(), (self._view, self.drill)
            try:
                self._take(camera, skips_itself)
            except Exception:  # A bug that one frame brings out must not end the watch.
                self._recover()
            self._view = self._judge(camera)
            if self._view.fault and self.drill == "running":
                self._end_drill("failed")
            if (self._view, self.drill) != before:
                self._tell(None)
        self._view, self.finished = self._view._replace(seeing=False), True
        self._tell(None)

    def _judge(self, camera: Camera) -> View:
        if problem := camera.problem:
            self._looks.clear()
            return View(fault=f"no frames: {problem}"[:200])
        if time.monotonic() - self._failed_at < FAILURE_LASTS:
            return View(fault="the detector failed; see the node's log")
        if not self._looks:
            return View()
        sight = self.detector.sight
        return View(not sight.fault, sight.fault, sight.too_dark_for_smoke)

    def _take(self, camera: Camera, skips_itself: bool) -> None:
        shot = camera.take(timeout=2)
        if shot and (skips_itself or not self.detector.skips(shot.t)):
            self.latest = Look(shot.frame, shot.t, clock.now())
            del shot  # It holds the decoder's full-sized picture.
            self._look(self.latest)

    def _look(self, look: Look) -> None:
        self.detector.options = self.options
        events = self.detector.update(look.frame, look.t)
        self._looks.append(look.stamp.uptime)
        for event in events:
            self._open[event.id] = event
            if event.event == "ended":
                del self._open[event.id]
            self._tell(Finding(event, look.stamp, self.detector.model.version))
        self.ring.add(look.frame, look.t, self.detector.block_scores.values())
        for event in events:
            if event.event == "started":
                self._attach(event, look)
        if self.drill == "running":
            try:
                self._continue_drill(look)
            except Exception:  # Whatever becomes of the copy, the real detector goes on.
                log.exception("%s: the drill broke down", self.name)
                self._end_drill("failed")

    def _attach(self, event: Event, look: Look) -> None:
        snapshot = evidence.alarm_snapshot(event, look.frame, look.stamp, self._caption(look.stamp))
        self._tell(Attachments(event.id, [("snapshot", snapshot)]))
        scores, lead_up = self.detector.block_scores[event.kind], self.ring.lead_up(look.frame, look.t)
        self._tell(Attachments(event.id, evidence.explanation(event, scores, lead_up, look.stamp)))

    def _caption(self, stamp: Stamp) -> str:
        return f"{self.name} {stamp.iso[:19].replace('T', ' ')} UTC" if stamp.trusted else self.name

    def _continue_drill(self, look: Look) -> None:
        if kind := self._wanted_drill:
            self._wanted_drill, self._drill_run = None, DrillRun(self.detector.copy(), kind, look.t)
        elif run := self._drill_run:
            if found := run.look(look.frame, look.t):
                event, drawn = found
                for step in (event, replace(event, event="ended")):
                    self._tell(Finding(step, look.stamp, self.detector.model.version, drill=True))
                snapshot = evidence.alarm_snapshot(event, drawn, look.stamp, "DRILL: this is drawn, not real")
                self._tell(Attachments(event.id, [("snapshot", snapshot)]))
                self._end_drill("passed")
            elif run.failed:
                self._end_drill("failed")

    def _end_drill(self, result: DrillState) -> None:
        log.info("%s: the drill %s", self.name, result)
        self._wanted_drill = self._drill_run = None
        self.drill = result

    def _recover(self) -> None:
        if time.monotonic() - self._failed_at > FAILURE_LASTS:
            log.exception("%s: the detector failed; starting a new one", self.name)
        self._failed_at = time.monotonic()
        self.detector = self._make_detector(list(self._open.values()))
        time.sleep(0.5)
