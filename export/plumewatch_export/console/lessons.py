"""What one camera has to learn from: its marked alarms and its rings, as `adapt` wants them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np

from plumewatch.arrays import Frame
from plumewatch.boxes import Box
from plumewatch.events import Kind
from plumewatch_export.adaptation import Footage, Mark, painted
from plumewatch_export.console.gallery import Picture
from plumewatch_export.console.history import Alarm
from plumewatch_export.console.hub import Hub
from plumewatch_export.console.places import Place

# Together they stay within what `adapt` takes.
MOST_ALARMS = 80
MOST_RINGS = 10
_BRUSHES: dict[str, Kind | None] = {"s": "smoke", "f": "fire", "c": None}


@dataclass(frozen=True)
class Lesson:
    pictures: list[Picture]
    alarm: Alarm | None = None
    """None for a ring."""

    @property
    def usable(self) -> bool:
        """The detector looks at what changes, so one frame teaches nothing."""
        return len(self.pictures) > 1

    @property
    def marks(self) -> list[Mark]:
        if alarm := self.alarm:
            real = alarm.verdict == "real"
            return [Mark(alarm.first.kind, real, [Box(*alarm.first.box)], 0.0 if real else None)]
        return [
            Mark(kind, kind is not None, painted(blocks), 0 - picture.seconds_before)
            for picture in self.pictures
            for letter, kind in _BRUSHES.items()
            if (blocks := np.array([list(row) for row in picture.paint or ["."]]) == letter).any()
        ]

    def footage(self, hub: Hub) -> Footage:
        """Reads the JPEGs now, and decodes them only when the frames are asked for."""
        jpegs = {-picture.seconds_before: hub.gallery.jpeg(picture.number) for picture in self.pictures}
        name = f"the {self.alarm.first.kind} alarm no. {self.alarm.number}" if self.alarm else "recent frames"
        return Footage(name, _decoded({t: jpeg for t, jpeg in jpegs.items() if jpeg}), self.marks)


def lessons_of(hub: Hub, place: Place) -> list[Lesson]:
    """Alarms, then rings; of each the newest first."""
    alarms = hub.history.select("marked", place, MOST_ALARMS)
    in_rings = groupby(hub.gallery.pictures(place, "ring"), key=lambda picture: picture.series)
    rings = sorted((list(ring) for _, ring in in_rings), key=lambda ring: -ring[-1].number)
    return [
        *(Lesson(hub.gallery.pictures(place, "lead-up", alarm.first.id), alarm) for alarm in alarms),
        *map(Lesson, rings[:MOST_RINGS]),
    ]


def fingerprint(lessons: list[Lesson]) -> list[object]:
    """Changes when the operator marks or paints anything."""
    return [(lesson.alarm and lesson.alarm.number, marks) for lesson in lessons if (marks := lesson.marks)]


def _decoded(jpegs: dict[float, bytes]) -> Iterator[tuple[float, Frame]]:
    for t in sorted(jpegs):
        if (frame := cv2.imdecode(np.frombuffer(jpegs[t], np.uint8), cv2.IMREAD_COLOR)) is not None:
            yield t, frame
