"""Pictures and evidence from nodes, and what the operator has painted on them."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Literal, TypeAlias

from plumewatch.node.messages import Evidence, Label
from plumewatch_export.console.places import Place
from plumewatch_export.console.times import seconds_of

Purpose: TypeAlias = Literal["latest", "alarm", "lead-up", "ring", "evidence"]
Paint: TypeAlias = list[str]
"""Rows of blocks over the whole picture: `s` smoke, `f` flame, `c` clear, `.` unpainted."""

MAX_BYTES = 2_000_000_000
"""Beyond this the oldest go, except those of marked alarms and of painted rings."""
_TRIM_STEP = 200
_SLOT = "(node, camera, purpose, series, position) = (?, ?, ?, ?, ?)"
_PAINTED_RINGS = "SELECT series FROM attachments WHERE purpose = 'ring' AND paint IS NOT NULL"


@dataclass(frozen=True)
class Picture:
    number: int
    series: str
    """The id of the alarm, or of the request for a ring."""
    count: int
    """How many the series should have."""
    time: float | None
    seconds_before: float
    paint: Paint | None


class Gallery:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._size = int(database.execute("SELECT total(size) FROM attachments").fetchone()[0])

    def add_picture(self, place: Place, purpose: Purpose, series: str, label: Label, jpeg: bytes) -> None:
        details = label.count, seconds_of(label.time), label.seconds_before
        self._put((*place, purpose, series, label.index if series else 0), details, jpeg)
        if purpose == "ring":  # A new ring replaces the earlier ones, unless they were painted on.
            self._delete(
                "(node, camera, purpose) = (?, ?, 'ring') AND series != ? "
                f"AND series NOT IN ({_PAINTED_RINGS} AND (node, camera) = (?, ?))",
                (*place, series, *place),
            )

    def add_evidence(self, place: Place, evidence: Evidence) -> None:
        self._put((*place, "evidence", evidence.id, 0), (1, None, 0), evidence.to_json())

    def pictures(self, place: Place, purpose: Purpose, series: str | None = None) -> list[Picture]:
        """Each series in order of time."""
        rows = self._database.execute(
            "SELECT number, series, count, time, seconds_before, paint FROM attachments "
            f"WHERE (node, camera, purpose) = (?, ?, ?) {'AND series = ?' if series else ''} "
            "ORDER BY series, position",
            (*place, purpose, *([series] if series else [])),
        )
        return [Picture(**{**row, "paint": json.loads(row["paint"] or "null")}) for row in rows]

    def evidence(self, place: Place, alarm: str) -> Evidence | None:
        content = self._stored((*place, "evidence", alarm, 0))
        return Evidence.model_validate_json(content) if content else None

    def jpeg(self, number: int) -> bytes | None:
        query = "SELECT content FROM attachments WHERE number = ? AND purpose != 'evidence'"
        row = self._database.execute(query, (number,)).fetchone()
        return bytes(row[0]) if row else None

    def paint(self, place: Place, number: int, paint: Paint | None) -> bool:
        """False if the camera's rings have no such picture."""
        changed = self._database.execute(
            "UPDATE attachments SET paint = ? WHERE (node, camera, purpose, number) = (?, ?, 'ring', ?)",
            (json.dumps(paint) if paint else None, *place, number),
        )
        return changed.rowcount > 0

    def _stored(self, slot: tuple[object, ...]) -> bytes | None:
        row = self._database.execute(f"SELECT content FROM attachments WHERE {_SLOT}", slot).fetchone()
        return bytes(row[0]) if row else None

    def _put(self, slot: tuple[object, ...], details: tuple[object, ...], content: bytes) -> None:
        # A changed picture gets a new number, so browsers may keep each for good.
        if (stored := self._stored(slot)) == content:
            return
        self._database.execute(
            "INSERT OR REPLACE INTO attachments "
            "(node, camera, purpose, series, position, count, time, seconds_before, size, content) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*slot, *details, len(content), content),
        )
        self._size += len(content) - len(stored or b"")
        if self._size > MAX_BYTES:
            self._delete(
                "number IN (SELECT number FROM attachments "
                "WHERE series NOT IN (SELECT id FROM alarms WHERE verdict IS NOT NULL) "
                f"AND series NOT IN ({_PAINTED_RINGS}) ORDER BY number LIMIT ?)",
                (_TRIM_STEP,),
            )

    def _delete(self, condition: str, values: tuple[object, ...]) -> None:
        deleted = self._database.execute(f"DELETE FROM attachments WHERE {condition} RETURNING size", values)
        self._size -= sum(size for (size,) in deleted)
