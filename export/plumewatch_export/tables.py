"""CSV as spreadsheets really save it."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from plumewatch.errors import BadInput
from plumewatch.text_files import read_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20  # Rows; a title and notes may stand above the header.


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    """By column name, in lower case with `_` between words. Cells are stripped."""
    separator: str = ","

    def __getitem__(self, column: str) -> str:
        """The cell, or "" if it is empty or the table has no such column."""
        return self.cells.get(column, "")

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.path}, line {self.line}: {cause}")

    def required(self, column: str) -> str:
        if not self[column]:
            raise self.error(f"{column} is empty")
        return self[column]

    def number(self, column: str) -> float | None:
        """None if empty. A decimal comma is accepted where it cannot be a thousands separator."""
        text = self[column].replace("−", "-")
        if not text:
            return None
        # Spreadsheets use semicolons in the countries where a point parts thousands.
        marks = ",." if self.separator == ";" else ","
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}[{marks}]\d{{3}}", text):
            raise self.error(
                f"{column} {text!r} is ambiguous: write {text[:-4]}{text[-3:]} or, for a fraction, {text}0"
            )
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} must be a plain number, not {text!r}")
        return value

    def choice(self, column: str, options: Collection[str], default: str) -> str:
        """One of `options`, which are lower case, in any letter case. TRUE and FALSE are yes and no."""
        text = self[column].casefold() or default
        text = {"true": "yes", "y": "yes", "1": "yes", "false": "no", "n": "no", "0": "no"}.get(text, text)
        if text not in options:
            raise self.error(f"{column} must be one of {', '.join(options)}, not {self[column]!r}")
        return text


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows under the header that names the `required` columns.

    The separator is the one of comma, semicolon, tab and bar that reveals that header. Rows above
    the header, empty rows and repeats of the header are left out.
    """
    text = read_text(path)
    if not text.strip():
        raise BadInput(f"{path}: the file is empty")
    headers = []
    for separator in _SEPARATORS:
        records = _records(path, text, separator, strict=False)
        for _, (line, cells) in zip(range(_HEADER_WITHIN), records, strict=False):
            names = [_column_name(cell) for cell in cells]
            headers.append((len(set(required) & set(names)), len(names), line, separator, names))
    _, _, header_line, separator, names = max(headers, key=lambda header: header[:2])
    if missing := [name for name in required if name not in names]:
        raise BadInput(f"{path}: the header has no column named {' or '.join(missing)}")
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise BadInput(f"{path}, line {header_line}: there are two columns named {repeated[0]}")
    rows = []
    for line, cells in _records(path, text, separator, strict=True):
        if line <= header_line or [_column_name(cell) for cell in cells] == names:
            continue
        row = Row(
            path, line, {name: cell for name, cell in zip(names, cells, strict=False) if name}, separator
        )
        if any(cells[len(names) :]):
            raise row.error(f"more cells than columns; put quotes around a cell that holds {separator!r}")
        rows.append(row)
    return rows


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))


def _records(path: Path, text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{path}, line {line}: not valid CSV, check its quotes: {error}") from error
