"""Marked alarms as a dataset for `plumewatch train`.

A false alarm becomes a clear clip and a clear photo. A real one becomes a photo with its box, in a set that
names only its kind: nobody has said whether the other kind is there too.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from plumewatch_export.console.exports.table import csv_line
from plumewatch_export.console.gallery import Picture
from plumewatch_export.console.history import Alarm
from plumewatch_export.console.hub import Hub
from plumewatch_export.console.places import Place
from plumewatch_export.console.reports import overlap

ROOT = "plumewatch-alarms"
_ABOUT = (
    "Alarms that an operator marked in the Plumewatch console. The boxes are model-labelled.\n"
    "Name this folder beside your other data: plumewatch train DATA plumewatch-alarms --out site.pwm\n"
)


def dataset_files(hub: Hub, place: Place | None = None) -> Iterator[tuple[str, bytes]]:
    tables: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
    left_out = []
    suspects: dict[Place, list[Alarm]] = {}
    for alarm in hub.history.select("marked", place):
        if alarm.place not in suspects:
            everything = hub.history.select("all", alarm.place)
            suspects[alarm.place] = [
                each for each in everything if each.verdict != "false" and not each.first.drill
            ]
        name = f"{alarm.first.node}.{alarm.first.camera}.{alarm.first.id}"
        frames = hub.gallery.pictures(alarm.place, "lead-up", alarm.first.id)
        if reason := _flaw(hub, alarm, frames, suspects[alarm.place]):
            left_out.append(f"Left out {name}: {reason}\n")
            continue
        jpegs = [hub.gallery.jpeg(frame.number) or b"" for frame in frames]
        photos = f"real-{alarm.first.kind}" if alarm.verdict == "real" else "false-photos"
        tables[f"{photos}/groups.csv"].append((f"images/{name}.jpg", str(alarm.place), "train"))
        if len(tables[f"{photos}/groups.csv"]) == 1:
            kinds = alarm.first.kind if alarm.verdict == "real" else "smoke, fire"
            yield f"{ROOT}/{photos}/data.yaml", f"names: [{kinds}]\n".encode()
        yield f"{ROOT}/{photos}/images/{name}.jpg", jpegs[-1]
        yield f"{ROOT}/{photos}/labels/{name}.txt", _yolo(alarm) if alarm.verdict == "real" else b""
        if alarm.verdict == "false" and len(frames) > 1:
            tables["false-clips/clips.csv"].append((name, str(alarm.place), "train", "no", "no"))
            for stamp, jpeg in {
                _stamp(alarm, frame): jpeg for frame, jpeg in zip(frames, jpegs, strict=True)
            }.items():
                yield f"{ROOT}/false-clips/{name}/{stamp}.jpg", jpeg
    for path, rows in tables.items():
        header = (
            ("path", "scene", "split", "smoke", "fire") if "clips" in path else ("file", "group", "split")
        )
        yield f"{ROOT}/{path}", b"".join(map(csv_line, [header, *rows]))
    yield f"{ROOT}/README.txt", "".join([_ABOUT, *left_out]).encode()


def _flaw(hub: Hub, alarm: Alarm, frames: list[Picture], suspects: list[Alarm]) -> str | None:
    """Why its pictures would get a wrong label."""
    if not frames or frames[-1].seconds_before:
        return "its deciding frame never arrived"
    for other in suspects:
        unboxed = other.first.kind == alarm.first.kind and other.started <= alarm.started
        relevant = alarm.verdict == "false" or unboxed
        if relevant and other.number != alarm.number and overlap(alarm, other, hub.board):
            return "another alarm, not marked false, may show in the same pictures"
    return None


def _yolo(alarm: Alarm) -> bytes:
    left, top, right, bottom = alarm.first.box
    numbers = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return f"0 {' '.join(f'{number:.5f}' for number in numbers)}\n".encode()


def _stamp(alarm: Alarm, frame: Picture) -> str:
    return datetime.fromtimestamp(alarm.started - frame.seconds_before, UTC).strftime("%Y-%m-%d_%H-%M-%S.%f")[
        :-3
    ]
