"""Every alarm that the console has heard of, and what the operator made of it."""

import json
import math
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from plumewatch.node.messages import AlarmEvent
from plumewatch_export.console.places import Place
from plumewatch_export.console.times import seconds_of

Verdict: TypeAlias = Literal["real", "false"]
Selection: TypeAlias = Literal["all", "new", "unmarked", "real", "false", "marked", "drills"]

MAX_ALARMS = 100_000
"""Beyond this, the oldest unmarked ones are forgotten."""
_MAX_LATER_SCORES = 200
_BATCH = 500
_NEWEST_FIRST = "started DESC, number DESC"
_CONDITIONS: dict[Selection, str] = {
    "all": "1",
    "new": "acknowledged IS NULL",
    "unmarked": "verdict IS NULL AND NOT drill",
    "real": "verdict = 'real'",
    "false": "verdict = 'false'",
    "marked": "verdict IS NOT NULL",
    "drills": "drill",
}


@dataclass(frozen=True)
class Alarm:
    number: int
    first: AlarmEvent
    """The first event that was heard: its box is the one on the snapshot."""
    started: float
    ended: float | None
    later_scores: list[tuple[float, float]]
    """(Seconds after the start, score)."""
    acknowledged: float | None
    verdict: Verdict | None

    @property
    def place(self) -> Place:
        return Place(self.first.node, self.first.camera)


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def record(self, event: AlarmEvent, *, queued: bool = False) -> None:
        """Take in one event; `queued` if it may have waited on the broker. A repeat changes nothing."""
        # A clock that was never set is still the best guess for what has waited.
        claimed = seconds_of(event.time) if event.time_trusted or event.late or queued else None
        when = min(claimed or math.inf, time.time())
        key = event.node, event.camera, event.id
        ended = when if event.event == "ended" else None
        query = "SELECT * FROM alarms WHERE (node, camera, id) = (?, ?, ?)"
        if not (known := self._database.execute(query, key).fetchone()):
            added = self._database.execute(
                "INSERT INTO alarms (node, camera, id, first, step, drill, started, ended, acknowledged) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*key, event.to_json(), event.step, event.drill, when, ended, when if event.drill else None),
            )
            self._database.execute(
                "DELETE FROM alarms WHERE number = ? AND verdict IS NULL",
                ((added.lastrowid or 0) - MAX_ALARMS,),
            )
        elif event.step > known["step"]:
            scores = json.loads(known["later_scores"])
            if event.event == "updated" and not event.reminder and len(scores) < _MAX_LATER_SCORES:
                scores.append((round(when - known["started"], 1), event.score))
            self._database.execute(
                "UPDATE alarms SET step = ?, ended = ?, later_scores = ? WHERE number = ?",
                (event.step, ended, json.dumps(scores), known["number"]),
            )

    def acknowledge(self, numbers: Iterable[int]) -> None:
        self._database.execute(
            "UPDATE alarms SET acknowledged = ? "
            "WHERE acknowledged IS NULL AND number IN (SELECT value FROM json_each(?))",
            (time.time(), json.dumps(list(numbers))),
        )

    def mark(self, number: int, verdict: Verdict | None) -> None:
        self._database.execute("UPDATE alarms SET verdict = ? WHERE number = ?", (verdict, number))

    def alarm(self, number: int) -> Alarm | None:
        return next(iter(self._where("number = ?", number)), None)

    def select(self, selection: Selection, place: Place | None = None, limit: int = -1) -> list[Alarm]:
        """Newest first."""
        return self._where(_condition(selection, place), *place or (), limit=limit)

    def batches(self, selection: Selection, place: Place | None) -> Iterator[list[Alarm]]:
        """As `select`, but a few at a time."""
        query = f"SELECT number FROM alarms WHERE {_condition(selection, place)} ORDER BY {_NEWEST_FIRST}"
        numbers = [number for (number,) in self._database.execute(query, place or ())]
        for start in range(0, len(numbers), _BATCH):
            batch = json.dumps(numbers[start : start + _BATCH])
            yield self._where("number IN (SELECT value FROM json_each(?))", batch)

    def count(self, selection: Selection, place: Place | None = None) -> int:
        query = f"SELECT count(*) FROM alarms WHERE {_condition(selection, place)}"
        return int(self._database.execute(query, place or ()).fetchone()[0])

    def with_ids(self, place: Place, ids: list[str]) -> list[Alarm]:
        return self._where(
            "(node, camera) = (?, ?) AND id IN (SELECT value FROM json_each(?))", *place, json.dumps(ids)
        )

    def started_between(self, earliest: float, latest: float) -> list[Alarm]:
        """Drills are left out."""
        return self._where("started BETWEEN ? AND ? AND NOT drill", earliest, latest)

    def _where(self, condition: str, *values: object, limit: int = -1) -> list[Alarm]:
        query = f"SELECT * FROM alarms WHERE {condition} ORDER BY {_NEWEST_FIRST} LIMIT ?"
        return [
            Alarm(
                row["number"],
                AlarmEvent.model_validate_json(row["first"]),
                row["started"],
                row["ended"],
                json.loads(row["later_scores"]),
                row["acknowledged"],
                row["verdict"],
            )
            for row in self._database.execute(query, (*values, limit))
        ]


def _condition(selection: Selection, place: Place | None) -> str:
    return _CONDITIONS[selection] + (" AND (node, camera) = (?, ?)" if place else "")
