"""One event for each fire and kind.

An alarm ends only when a working camera has seen its place clear for the stated time. Nothing else
ends it or changes its id.
"""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace

from plumewatch.boxes import Box
from plumewatch.detection.pace import FAR, NEAR, Pace
from plumewatch.detection.tracks import Track
from plumewatch.events import Event, Kind

MOST_ALARMS = 8
"""Of one kind. Further places widen the nearest alarm."""
_SAME_FIRE = {NEAR: 0.45, FAR: 0.08}
"""The gap, as a share of the frame, within which a track belongs to an open alarm."""
_NEWS_GROWTH = 1.6
_NEWS_INTERVAL = 10.0
_FEWEST_CLEAR_LOOKS = 4


@dataclass
class _Alarm:
    latest: Event
    root: Box
    extent: Box
    patience: float
    clear_for: float = 0.0

    @property
    def place(self) -> Box:
        return self.root.union(self.extent)


class Alarms:
    def __init__(self, carried: Iterable[Event] = ()) -> None:
        self._open = [
            _Alarm(event, event.box, event.box, (FAR if event.kind == "smoke" else NEAR).clear_after)
            for event in carried
        ]

    @property
    def latest(self) -> list[Event]:
        return [alarm.latest for alarm in self._open]

    def places(self, kind: Kind | None = None) -> list[Box]:
        return [alarm.place for alarm in self._open if kind in (None, alarm.latest.kind)]

    def report(self, kind: Kind, pace: Pace, track: Track, t: float) -> Event | None:
        """Take in a track that was just seen. One look above the threshold keeps an alarm open."""
        alike = [alarm for alarm in self._open if alarm.latest.kind == kind]
        alarm = min(alike, key=lambda alarm: alarm.place.gap(track.box), default=None)
        gap = alarm.place.gap(track.box) if alarm else 1.0
        score = track.history[-1][1]
        if not track.confirmed:
            if alarm and gap == 0 and score > 0.5:
                alarm.clear_for = 0
            return None
        history = tuple((round(t - then, 2), round(score, 3)) for then, score in track.history)
        if alarm is None or (gap > _SAME_FIRE[pace] and len(alike) < MOST_ALARMS):
            event = Event("started", kind, uuid.uuid4().hex, t, track.box, score, history)
            self._open.append(_Alarm(event, track.box, track.box, pace.clear_after))
            return event
        alarm.clear_for, alarm.patience = 0, max(alarm.patience, pace.clear_after)
        alarm.extent = alarm.extent.union(track.box) if gap else track.box
        box, told = alarm.place, alarm.latest.box
        grown = box.width * box.height >= _NEWS_GROWTH * told.width * told.height
        if not grown or 0 <= t - alarm.latest.t < _NEWS_INTERVAL:
            return None
        alarm.latest = replace(alarm.latest, event="updated", t=t, box=box, score=score, history=history)
        return alarm.latest

    def watched(self, kinds: Iterable[Kind], seconds: float) -> None:
        """Count time for which these kinds could be seen. Call it before the look's reports."""
        for alarm in self._open:
            if alarm.latest.kind in kinds:
                alarm.clear_for += min(seconds, alarm.patience / _FEWEST_CLEAR_LOOKS)

    def end_cleared(self, t: float) -> list[Event]:
        cleared = [alarm for alarm in self._open if alarm.clear_for >= alarm.patience]
        self._open = [alarm for alarm in self._open if alarm.clear_for < alarm.patience]
        return [replace(alarm.latest, event="ended", t=t, score=0.0, history=()) for alarm in cleared]
