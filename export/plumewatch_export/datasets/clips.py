"""Labelled footage, and the manifest that lists it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from plumewatch.arrays import Frame
from plumewatch.boxes import Box
from plumewatch.events import Kind
from plumewatch.media.folders import list_images, names_give_times, timed_frames
from plumewatch.media.footage import read_footage
from plumewatch.media.shots import Skips, never
from plumewatch_export.datasets.annotations import read_yolo
from plumewatch_export.datasets.classes import read_classes
from plumewatch_export.datasets.splits import SplitBook, hashed_split, split_in
from plumewatch_export.tables import Row, read_table

MANIFEST = "clips.csv"
_ANSWERS = ("yes", "no", "unknown", "faint")


@dataclass(frozen=True)
class Clip:
    path: Path
    scene: str
    split: str
    smoke: str
    """One of yes, no, unknown and faint; so is `fire`."""
    fire: str
    onset_s: float | None = None
    """Seconds from the first frame to the first smoke or flame."""
    interval_s: float | None = None
    camera: str = "fixed"
    light: str = "day"
    credit: str = ""
    licence: str = ""
    is_lookout: bool = False
    boxes: Mapping[float, list[Box]] = field(default_factory=dict)
    """The boxes of each labelled frame, under its time."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_clear(self) -> bool:
        return self.smoke == self.fire == "no"

    @property
    def union(self) -> Box | None:
        """The smallest box around all of the clip's boxes."""
        boxes = [box for boxes in self.boxes.values() for box in boxes]
        return reduce(Box.union, boxes) if boxes else None

    @property
    def first_box_s(self) -> float | None:
        return min((t for t, boxes in self.boxes.items() if boxes), default=None)

    def clear_at(self, t: float) -> bool:
        """Whether the frame at `t` is known to show neither smoke nor flame."""
        return self.is_clear or t < (self.onset_s or 0)

    def frames(
        self, skips: Skips = never, detail: int | None = None
    ) -> Iterator[tuple[float, Frame, list[Box] | None]]:
        """Each frame's time, picture and boxes: none for a clear frame, None for an unlabelled one."""
        for t, frame, _ in read_footage(self.path, self.interval_s, skips=skips, detail=detail):
            yield t, frame, self.boxes.get(t, [] if self.clear_at(t) else None)


def read_manifest(path: Path) -> list[Clip]:
    classes = read_classes(path.parent) or {0: "smoke"}
    rows = read_table(path, ["path", "smoke", "fire"])
    book = SplitBook("scene")
    for row in rows:
        book.enter(row, _scene(row), split_in(row))
    clips: dict[Path, Clip] = {}
    for row in rows:
        clip = _clip(row, book.get(_scene(row)) or hashed_split(_scene(row)), classes)
        if clips.setdefault(clip.path, clip) is not clip:
            raise row.error(f"{row['path']} is listed twice")
    return list(clips.values())


def _scene(row: Row) -> str:
    return row["scene"] or row.required("path")


def _clip(row: Row, split: str, classes: Mapping[int, Kind | None]) -> Clip:
    path = row.path.parent / row.required("path").replace("\\", "/")
    if not path.exists():
        raise row.error(f"{path}: no such file or folder")
    onset, interval = row.number("onset_s"), row.number("interval_s")
    if onset is not None and onset < 0:
        raise row.error("onset_s cannot be negative")
    if interval is not None and interval <= 0:
        raise row.error("interval_s must be above 0")
    boxes = {}
    if path.is_dir():
        frames = timed_frames(path, interval)
        if interval is None and not names_give_times(list_images(path)):
            raise row.error(f"the names in {path} hold no times, so interval_s is needed")
        for t, frame in frames:
            if (label := frame.with_suffix(".txt")).exists():
                boxes[t] = [box for found in read_yolo(label, classes).values() for box in found]
    lookout = row.choice("lookout", ("yes", "no"), "yes" if path.name.startswith("figlib_") else "no")
    return Clip(
        path=path,
        scene=_scene(row),
        split=split,
        smoke=row.choice("smoke", _ANSWERS, "unknown"),
        fire=row.choice("fire", _ANSWERS, "unknown"),
        onset_s=onset,
        interval_s=interval,
        camera=row["camera"].casefold() or "fixed",
        light=row["light"].casefold() or "day",
        credit=row["credit"],
        licence=row["licence"] or row["license"],
        is_lookout=lookout == "yes",
        boxes=boxes,
    )
