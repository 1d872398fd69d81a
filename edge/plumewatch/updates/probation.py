"""Judges a new model against the old one on the same frames, and merges their alarms.

- The new model's alarms are reported at once, so judging it delays no fire.
- Under cover, an alarm that only the old model holds is reported too, and one fire is still one alarm.
"""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from plumewatch.events import Event

SECONDS = 15 * 60.0
MIN_FRAMES = 10  # For a webcam that gives a frame every few minutes.
STORM = 3  # A fire that the new model finds first puts it two alarms ahead: smoke and flame.
PATIENCE = 30 * 60.0  # A better model may find a distant plume many minutes before the old one does.
SAME_PLACE = 0.1  # The gap, as a share of the frame, within which two boxes show one fire.


class Look(NamedTuple):
    """What one model made of a frame."""

    events: Sequence[Event]
    open_alarms: Sequence[Event]


class Probation:
    def __init__(self, seconds: float, *, cover: bool) -> None:
        self.passed = False
        self.failure: str | None = None
        self._seconds = seconds
        self._cover = cover
        self._start: float | None = None
        self._frames = 0
        self._new_starts = self._old_starts = 0
        self._unconfirmed_since: dict[str, float] = {}
        # The alarms that the old model speaks for: by its own id, the event as it was last reported.
        self._covered: dict[str, Event] = {}
        # The new model's alarms for fires that one of those reports already.
        self._muted: set[str] = set()

    def reported(self, new_alarms: Iterable[Event]) -> list[Event]:
        """The open alarms as the outside knows them."""
        return [*(alarm for alarm in new_alarms if alarm.id not in self._muted), *self._covered.values()]

    def observe(self, t: float, new: Look, old: Look) -> list[Event]:
        """The events to report for this frame."""
        events = self._merge(t, new, old) if self._cover else list(new.events)
        self._judge(t, new, old)
        return events

    def _merge(self, t: float, new: Look, old: Look) -> list[Event]:
        events = []
        for event in old.events:
            if known := self._covered.pop(event.id, None):
                events.append(replace(event, id=known.id))
                if event.event != "ended":
                    self._covered[event.id] = events[-1]
        for event in new.events:
            if event.event == "started" and _same_fire(event, self._covered.values()):
                self._muted.add(event.id)
            if event.id in self._muted:
                continue
            missed = _same_fire(event, self._missed(new, old)) if event.event == "ended" else None
            if missed:
                self._covered[missed.id] = replace(missed, id=event.id)
            else:
                events.append(event)
        for alarm in new.open_alarms:
            if alarm.id in self._muted and not _same_fire(alarm, self._covered.values()):
                self._muted.remove(alarm.id)
                events.append(replace(alarm, event="started", t=t))
        for alarm in self._missed(new, old):
            # The two detectors began as copies, so the old one's id may be one that was reported as ended.
            self._covered[alarm.id] = replace(alarm, event="started", id=uuid.uuid4().hex, t=t)
            events.append(self._covered[alarm.id])
        return events

    def _missed(self, new: Look, old: Look) -> list[Event]:
        reported = self.reported(new.open_alarms)
        unspoken = (alarm for alarm in old.open_alarms if alarm.id not in self._covered)
        return [alarm for alarm in unspoken if not _same_fire(alarm, reported)]

    def _judge(self, t: float, new: Look, old: Look) -> None:
        self._start = t if self._start is None else self._start
        self._frames += 1
        self._new_starts += sum(event.event == "started" for event in new.events)
        self._old_starts += sum(event.event == "started" for event in old.events)
        self._unconfirmed_since = {
            alarm.id: self._unconfirmed_since.get(alarm.id, t)
            for alarm in new.open_alarms
            if not _same_fire(alarm, old.open_alarms)
        }
        if self._new_starts - self._old_starts >= STORM:
            self.failure = (
                f"alarm storm: {self._new_starts} alarms, against {self._old_starts} from the old model"
            )
        elif any(t - since >= PATIENCE for since in self._unconfirmed_since.values()):
            self.failure = f"it held an alarm for {PATIENCE / 60:.0f} minutes that the old model never raised"
        elif not self._unconfirmed_since and self._frames >= MIN_FRAMES:
            # Cover cannot last for ever: the old model's alarm may be a false one that the new model mends.
            self.passed = t - self._start >= self._seconds + (PATIENCE if self._covered else 0)


def _same_fire(event: Event, alarms: Iterable[Event]) -> Event | None:
    near = (alarm for alarm in alarms if alarm.kind == event.kind and alarm.box.gap(event.box) <= SAME_PLACE)
    return next(near, None)
