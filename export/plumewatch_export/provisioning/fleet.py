"""A fleet's table: one row for each camera, and the rows of a node share its name."""

import difflib
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from plumewatch.errors import BadInput
from plumewatch.topics import check_name
from plumewatch_export.provisioning.plan import FILE_FIELDS, LIST_FIELDS, TEXT_FIELDS, Plan
from plumewatch_export.tables import Row, read_table

MAX_NODES = 5000
_DEGREES = ("latitude", "longitude", "heading", "field_of_view")
_CAMERA_NUMBERS = (*_DEGREES, "sensitivity", "interval", "reach")
_NUMBERS = (*_CAMERA_NUMBERS, "daily_data_mb")
_COLUMNS = ("node", "camera", "source", *_NUMBERS, *TEXT_FIELDS, *FILE_FIELDS, *LIST_FIELDS)
# Keys have no underscores, so that "Wi-Fi password" and "wifi_password" are one name.
_SPELLINGS = {column.replace("_", ""): column for column in _COLUMNS} | {
    "ssid": "wifi",
    "wifissid": "wifi",
    "wificountry": "country",
    "brokerurl": "broker",
    "brokerusername": "broker_user",
    "apnusername": "apn_user",
    "cameraname": "camera",
    "camerasource": "source",
    "lat": "latitude",
    "lon": "longitude",
    "fov": "field_of_view",
}
# What a spreadsheet makes of a password that is all digits, or starts with "=".
_SPOILT = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|#(?:NAME\?|REF!|VALUE!|N/A|DIV/0!|ERROR!)|Err:\d{3}")


def read_fleet(path: Path, note: Callable[[str], None]) -> list[Plan]:
    rows = read_table(path, required=["node"])
    if not rows:
        raise BadInput(f"{path}: there are no nodes under the header")
    columns = _recognise(path, list(dict.fromkeys(name for row in rows for name in row.cells)), note)
    plans: dict[str, Plan] = {}
    for written in rows:
        row = replace(written, cells={column: written[name] for column, name in columns.items()})
        node = _node_of(row)
        plan = plans.setdefault(node.lower(), Plan(node, {}, origin=f"{path}, line {row.line}"))
        if plan.node != node:
            raise row.error(f"{node} and {plan.node} differ only in letter case")
        if len(plans) > MAX_NODES:
            raise row.error(f"more than {MAX_NODES:,} nodes")
        for column, value in _values(row).items():
            if plan.values.setdefault(column, value) != value:
                raise row.error(f"{column} differs from that in an earlier row of {node}")
        if camera := _camera(row):
            plan.cameras.append(camera)
    return list(plans.values())


def _recognise(path: Path, names: list[str], note: Callable[[str], None]) -> dict[str, str]:
    """Maps each known column to its name in the file. Others may be the user's notes, or misspellings."""
    columns: dict[str, str] = {}
    for name in names:
        column = _SPELLINGS.get(name.replace("_", ""))
        if column and columns.setdefault(column, name) != name:
            raise BadInput(f"{path}: the columns {columns[column]} and {name} mean the same")
    unused = [name for name in names if name not in columns.values()]
    lacking = [key for key, column in _SPELLINGS.items() if column not in columns]
    for name in unused:
        if close := difflib.get_close_matches(name.replace("_", ""), lacking, n=1, cutoff=0.8):
            raise BadInput(
                f"{path}: no column is called {name}; name it {_SPELLINGS[close[0]]} if you mean that, "
                "or else something less like it"
            )
    if unused:
        note(f"{path}: these columns are not used: {', '.join(unused)}")
    return columns


def _node_of(row: Row) -> str:
    for column, cell in row.cells.items():
        if column not in _NUMBERS and _SPOILT.fullmatch(cell):
            raise row.error(
                f"the spreadsheet took {column} for a number or formula; format that column as text"
            )
    node = row.required("node")
    try:
        return check_name(node)
    except BadInput as error:
        raise row.error(str(error)) from None


def _values(row: Row) -> dict[str, Any]:
    values: dict[str, Any] = {column: row[column] for column in TEXT_FIELDS if row[column]}
    values |= {column: _located(row, row[column]) for column in FILE_FIELDS if row[column]}
    for column in LIST_FIELDS:
        if items := [item.strip() for item in re.split("[;\n]", row[column]) if item.strip()]:
            values[column] = [_located(row, item) for item in items]
    if (megabytes := row.number("daily_data_mb")) is not None:
        values["daily_data_mb"] = megabytes
    return values


def _located(row: Row, cell: str) -> str:
    """A key's own text, or a file that is named from the table's folder."""
    return cell if re.match(r"ed25519:|\S+ AAAA|~|-----", cell) else str(row.path.parent / cell)


def _camera(row: Row) -> dict[str, Any]:
    # Degrees have no thousands, so 43,512 is a fraction; a fourth decimal says so.
    row = replace(row, cells=row.cells | {c: re.sub(r"[.,]\d{3}$", r"\g<0>0", row[c]) for c in _DEGREES})
    numbers = {column: row.number(column) for column in _CAMERA_NUMBERS}
    camera = {"name": row["camera"] or None, "source": row["source"] or None, **numbers}
    return {key: value for key, value in camera.items() if value is not None}
