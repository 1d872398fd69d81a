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
_SAME_PLUME = 0.08
"""The gap, as a share of the frame, within which a far track belongs to an open alarm."""
_SAME_YOUNG_FIRE, _SAME_SETTLED_FIRE = 0.45, 0.15
"""The same for a near track. A close fire shows in scattered parts at first. Once those are known, another
place is news: the open alarm may be a false one that nobody looks at any more."""
_SETTLES_AFTER = 120.0
_NEWS_GROWTH = 1.6
_NEWS_INTERVAL = 10.0
_FEWEST_CLEAR_LOOKS = 4


@dataclass
class _Alarm:
    latest: Event
    root: Box
    extent: Box
    ever_covered: Box
    patience: float
    clear_for: float = 0.0
    watched_for: float = 0.0

    @classmethod
    def of(cls, event: Event, pace: Pace) -> "_Alarm":
        return cls(event, event.box, event.box, event.box, pace.clear_after)

    @property
    def place(self) -> Box:
        return self.root.union(self.extent)

    def owns(self, box: Box, pace: Pace) -> bool:
        if pace == FAR:
            # The head of a column can outrun what was seen of it, and may be seen apart from its root.
            covered = self.ever_covered
            return covered._replace(top=covered.top - covered.height).gap(box) <= _SAME_PLUME
        settled = self.watched_for > _SETTLES_AFTER
        return self.ever_covered.gap(box) <= (_SAME_SETTLED_FIRE if settled else _SAME_YOUNG_FIRE)


class Alarms:
    def __init__(self, carried: Iterable[Event] = ()) -> None:
        self._open = [_Alarm.of(event, FAR if event.kind == "smoke" else NEAR) for event in carried]

    @property
    def latest(self) -> list[Event]:
        return [alarm.latest for alarm in self._open]

    def places(self, kind: Kind | None = None) -> list[Box]:
        return [alarm.place for alarm in self._open if kind in (None, alarm.latest.kind)]

    def report(self, kind: Kind, pace: Pace, track: Track, t: float) -> Event | None:
        """Take in a track that was just seen. One look above the threshold keeps an alarm open."""
        alike = [alarm for alarm in self._open if alarm.latest.kind == kind]
        owners = [alarm for alarm in alike if len(alike) >= MOST_ALARMS or alarm.owns(track.box, pace)]
        alarm = min(owners, key=lambda alarm: alarm.place.gap(track.box), default=None)
        gap = alarm.place.gap(track.box) if alarm else 1.0
        score = track.history[-1][1]
        if not track.confirmed:
            if alarm and gap == 0 and score > 0.5:
                alarm.clear_for = 0
            return None
        history = tuple((round(t - then, 2), round(score, 3)) for then, score in track.history)
        if alarm is None:
            event = Event("started", kind, uuid.uuid4().hex, t, track.box, score, history)
            self._open.append(_Alarm.of(event, pace))
            return event
        alarm.clear_for, alarm.patience = 0, max(alarm.patience, pace.clear_after)
        alarm.extent = alarm.extent.union(track.box) if gap else track.box
        alarm.ever_covered = alarm.ever_covered.union(track.box)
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
                alarm.watched_for += seconds
                alarm.clear_for += min(seconds, alarm.patience / _FEWEST_CLEAR_LOOKS)

    def end_cleared(self, t: float) -> list[Event]:
        cleared = [alarm for alarm in self._open if alarm.clear_for >= alarm.patience]
        self._open = [alarm for alarm in self._open if alarm.clear_for < alarm.patience]
        return [replace(alarm.latest, event="ended", t=t, score=0.0, history=()) for alarm in cleared]
