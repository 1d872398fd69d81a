"""A detector that changes model between two frames, and falls back if the new one misbehaves."""

import logging
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass

from plumewatch.arrays import Array, Frame
from plumewatch.detection.detector import Detector
from plumewatch.detection.options import Options
from plumewatch.detection.sight import Sight
from plumewatch.events import Event, Kind
from plumewatch.model import Model
from plumewatch.updates.probation import Look, Probation

log = logging.getLogger(__name__)

STALL_SECONDS = 20.0


@dataclass(frozen=True)
class Trial:
    releases: dict[str, str]
    """What is on probation, by slot."""
    fallback: Model
    seconds: float
    cover: bool
    """Whether the fallback's alarms are reported too. Not for an adaptation, which is made to drop some."""


@dataclass(frozen=True)
class Assignment:
    model: Model
    trial: Trial | None = None


@dataclass(frozen=True)
class _Contest:
    trial: Trial
    old: Detector
    probation: Probation


class GuardedDetector:
    """Stands in for `Detector`.

    `verdict` is told of each trial's end: the failure, or None if it passed. `doubt` is called when a model
    that is not on trial raises an error.
    """

    def __init__(
        self,
        assignment: Callable[[], Assignment],
        verdict: Callable[[Trial, str | None], None],
        doubt: Callable[[], None],
        options: Options,
        open_alarms: Iterable[Event] = (),
    ) -> None:
        self.options = options
        self._assignment = assignment
        self._verdict = verdict
        self._doubt = doubt
        self._contest: _Contest | None = None
        self._assigned = first = assignment()
        self._live = Detector(first.model, options, tuple(open_alarms))
        self._take(first)

    @property
    def model(self) -> Model:
        return self._live.model

    @property
    def open_alarms(self) -> list[Event]:
        contest, alarms = self._contest, self._live.open_alarms
        return contest.probation.reported(alarms) if contest else alarms

    @property
    def sight(self) -> Sight:
        return self._live.sight

    @property
    def block_scores(self) -> dict[Kind, Array]:
        return self._live.block_scores

    def copy(self) -> Detector:
        return self._live.copy()

    def skips(self, t: float) -> bool:
        if self._contest:
            self._contest.old.skips(t)
        return self._live.skips(t)

    def update(self, frame: Frame, t: float) -> list[Event]:
        before, now = self._assigned, self._assignment()
        self._assigned = now
        # A trial that another camera has passed goes on here until this one has a verdict too.
        if now.model is not before.model or (now.trial and not before.trial):
            self._take(now)
        options = self.options
        for detector in [self._live, *([self._contest.old] if self._contest else [])]:
            if detector.options is not options:
                detector.options = options
        if self._contest:
            return self._compare(self._contest, frame, t)
        try:
            return self._live.update(frame, t)
        except Exception:
            self._doubt()
            raise

    def _take(self, assignment: Assignment) -> None:
        self._settle_on(assignment.model)
        if trial := assignment.trial:
            old = self._live.copy()
            old.model = trial.fallback
            self._contest = _Contest(trial, old, Probation(trial.seconds, cover=trial.cover))

    def _settle_on(self, model: Model) -> None:
        """End any contest, and go on with one detector that holds every alarm which was reported."""
        if (reported := self.open_alarms) != self._live.open_alarms:
            self._live = Detector(model, self.options, tuple(reported))
        elif self._live.model is not model:
            self._live.model = model
        self._contest = None

    def _compare(self, contest: _Contest, frame: Frame, t: float) -> list[Event]:
        # The new model works on a copy, so that a crash or a stall leaves nothing half changed.
        new = self._live.copy()
        old_events: list[Event] | None = None
        try:
            old_events = contest.old.update(frame, t)
        except Exception as error:
            log.debug("the old model failed on a frame: %r", error)
        try:
            new_events = _update_or_time_out(new, frame, t)
        except TimeoutError:
            self._end(contest, f"it stalled for {STALL_SECONDS:.0f} s on one frame")
            return self._live.update(frame, t)
        except Exception as error:
            if old_events is None:
                raise  # Both failed, so the frame is to blame.
            self._end(contest, f"it crashed: {type(error).__name__}: {error}")
            return self._live.update(frame, t)
        self._live = new
        probation = contest.probation
        old_look = Look(old_events or [], contest.old.open_alarms)
        events = probation.observe(t, Look(new_events, new.open_alarms), old_look)
        if probation.failure or probation.passed:
            self._end(contest, probation.failure)
        return events

    def _end(self, contest: _Contest, failure: str | None) -> None:
        self._settle_on(contest.trial.fallback if failure else self._live.model)
        self._verdict(contest.trial, failure)


def _update_or_time_out(detector: Detector, frame: Frame, t: float) -> list[Event]:
    result: Future[list[Event]] = Future()

    def work() -> None:
        try:
            result.set_result(detector.update(frame, t))
        except Exception as error:
            result.set_exception(error)

    # Not an executor: the interpreter waits for those at exit, and this thread may never return.
    threading.Thread(target=work, name="probation", daemon=True).start()
    return result.result(STALL_SECONDS)
