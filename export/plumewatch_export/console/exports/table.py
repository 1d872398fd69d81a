"""The history as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator

from plumewatch_export.console.reports import Report
from plumewatch_export.console.times import iso

COLUMNS = (
    *("started", "ended", "node", "camera", "kind", "score", "open", "drill", "acknowledged", "verdict"),
    *("bearing", "camera_latitude", "camera_longitude", "latitude", "longitude", "radius_km"),
    *("time_trusted", "model", "id"),
)


def as_csv(reports: Iterable[Report]) -> Iterator[bytes]:
    yield csv_line(COLUMNS).decode().encode("utf-8-sig")  # Excel needs the mark to read UTF-8.
    for report in reports:
        alarm, event = report.alarm, report.alarm.first
        started, ended, acknowledged = (
            time and iso(time) for time in (alarm.started, alarm.ended, alarm.acknowledged)
        )
        position: list[float | None] = [None] * 3
        if report.fixes:
            fix = report.fixes[0].crossing
            position = [round(fix.latitude, 5), round(fix.longitude, 5), round(fix.radius_km, 2)]
        yield csv_line(
            (
                *(
                    started,
                    ended,
                    event.node,
                    event.camera,
                    event.kind,
                    event.score,
                    report.open,
                    event.drill,
                ),
                *(acknowledged, alarm.verdict, event.bearing, event.latitude, event.longitude, *position),
                *(event.time_trusted, event.model, event.id),
            )
        )


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue().encode()


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, str):
        return value
    # A spreadsheet runs a cell that starts like a formula, and some also split cells at semicolons.
    text = printable(value).replace(";", ",")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
