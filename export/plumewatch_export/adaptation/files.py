"""Footage and marks as a command line names them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from plumewatch.boxes import Box
from plumewatch.bundle import MAX_BYTES, Bundle
from plumewatch.detection.options import DEFAULT_REACH
from plumewatch.errors import BadInput
from plumewatch.media.footage import read_footage
from plumewatch.media.images import is_image
from plumewatch_export.adaptation.footage import Footage, Mark, Shot, Thinning

_TIME = re.compile(r"(\d{1,9}:){0,2}\d{1,9}(\.\d*)?", re.ASCII)


def parse_time(text: str) -> float:
    if not _TIME.fullmatch(text.strip()):
        raise BadInput(f"a time is seconds from the first frame, like 90 or 1:30, not {text[:40]!r}")
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(text.split(":"))))


def parse_box(text: str) -> Box:
    try:
        return Box(*map(float, re.split(r"[,\s]+", text.strip("[]() "))))
    except (TypeError, ValueError):
        raise BadInput(
            f"a box is left,top,right,bottom as fractions, like 0.4,0.3,0.5,0.45, not {text[:40]!r}"
        ) from None


def check_output(path: Path) -> None:
    """Only an earlier adaptation may be overwritten: a slip could otherwise destroy a model or a clip."""
    if not path.exists():
        return
    try:
        fits = path.is_file() and path.stat().st_size <= MAX_BYTES
        purpose = Bundle.from_bytes(path.read_bytes()).manifest.get("purpose") if fits else None
    except (BadInput, OSError):
        purpose = None
    if purpose != "adaptation":
        raise BadInput(f"{path}: it exists and is not an adaptation; choose another --out")


def footage_from(
    marked: Sequence[tuple[Path, Mark]], unlabelled: Sequence[Path], interval: float | None, notes: list[str]
) -> list[Footage]:
    """One for each file or folder, however often it is named. `notes` grows as they are read."""
    named: dict[Path, tuple[Path, list[Mark]]] = {}
    for path in (*(path for path, _ in marked), *unlabelled):
        if not path.exists():
            raise BadInput(f"{path}: no such file or folder")
        if path.is_file() and is_image(path):
            raise BadInput(f"{path}: an alarm comes from what changes; give a video or a folder of frames")
        named.setdefault(path.resolve(), (path, []))
    for path, mark in marked:
        named[path.resolve()][1].append(mark)
    return [
        Footage(str(path), _frames(path, marks, interval, notes), marks) for path, marks in named.values()
    ]


def _frames(path: Path, marks: list[Mark], interval: float | None, notes: list[str]) -> Iterator[Shot]:
    # Thinned here already, so that what will not be used is not converted.
    thinning = Thinning(marks)
    shots = read_footage(
        path,
        interval,
        skips=thinning.skips,
        detail=DEFAULT_REACH,
        on_error=lambda error: notes.append(str(error)),
    )
    yield from ((t, frame) for t, frame, _ in shots)
    notes += thinning.notes(str(path))
