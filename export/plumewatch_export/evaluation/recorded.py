"""Another detector's results, from JSON Lines as `scan --json` writes them."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch.events import KINDS, Event, Kind
from plumewatch.text_files import read_text
from plumewatch_export.datasets import Data


class Recorded:
    """The `started` events and `still` scores in a file, under the path of the clip or photo."""

    def __init__(self, path: Path, data: Data) -> None:
        self.events: dict[Path, list[Event]] = defaultdict(list)
        self.scores: dict[Path, dict[Kind, float]] = {}
        self.strangers: set[str] = set()
        """Sources that are not in the data."""
        self._by_ending = _by_ending(item.path for items in (data.clips, data.stills) for item in items)
        for line, text in enumerate(read_text(path).split("\n"), 1):
            try:
                if text.strip():
                    self._add(json.loads(text))
            except json.JSONDecodeError as error:
                raise BadInput(f"{path}, line {line}: not JSON: {error.msg}") from error
            except KeyError as error:
                raise BadInput(f"{path}, line {line}: the field {error} is missing") from error
            except (ValueError, OverflowError, RecursionError) as error:
                raise BadInput(f"{path}, line {line}: {error}") from error
        if self.strangers and not self.events and not self.scores:
            raise BadInput(f"{path}: none of its sources, such as {min(self.strangers)}, is in the data")

    def _add(self, record: Any) -> None:
        if not isinstance(record, dict):
            raise ValueError("each line must be one JSON object")
        if record["event"] in ("updated", "ended"):
            return
        if record["event"] not in ("started", "still"):
            raise ValueError("event must be started, updated, ended or still")
        if (path := self._find(str(record["source"]))) is None:
            self.strangers.add(str(record["source"]))
        elif record["event"] == "still":
            self.scores[path] = {kind: _number(record[kind], kind) for kind in KINDS}
        else:
            self.events[path].append(_event(record))

    def _find(self, source: str) -> Path | None:
        """The file whose path shares the longest ending with `source`."""
        parts = Path(source.replace("\\", "/")).parts
        for start in range(len(parts)):
            if paths := self._by_ending.get(parts[start:]):
                if len(paths) > 1:
                    raise ValueError(f"{source} could be {paths[0]} or {paths[1]}; give more of its path")
                return paths[0]
        return None


def _by_ending(paths: Iterable[Path]) -> dict[tuple[str, ...], list[Path]]:
    endings = defaultdict(list)
    for path in paths:
        parts = path.absolute().parts
        for start in range(len(parts)):
            endings[parts[start:]].append(path)
    return endings


def _event(record: dict[str, Any]) -> Event:
    if record["kind"] not in KINDS:
        raise ValueError("kind must be smoke or fire")
    edges = [_number(edge, "box") for edge in record["box"]] if isinstance(record["box"], list) else []
    if len(edges) != 4 or max(edges) > 1.5 or edges[0] > edges[2] or edges[1] > edges[3]:
        raise ValueError("box must be [left, top, right, bottom] as fractions of the frame")
    if (t := _number(record["t"], "t")) < 0:
        raise ValueError("t must be seconds from the first frame")
    return Event("started", record["kind"], "", t, Box(*edges), 1.0)


def _number(value: object, name: str) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{name} must hold a number, not {json.dumps(value)[:40]}")
    return float(value)
