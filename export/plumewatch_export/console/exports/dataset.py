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
    groups: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
    clips, left_out = [], []
    for alarm, frames, flaw in _marked(hub, place):
        name, scene = f"{alarm.first.node}.{alarm.first.camera}.{alarm.first.id}", str(alarm.place)
        if flaw:
            left_out.append(f"Left out {name}: {flaw}\n")
            continue
        real = alarm.verdict == "real"
        jpegs = {_stamp(alarm, frame): hub.gallery.jpeg(frame.number) or b"" for frame in frames}
        photos, kinds = (
            (f"real-{alarm.first.kind}", alarm.first.kind) if real else ("false-photos", "smoke, fire")
        )
        if photos not in groups:
            yield f"{ROOT}/{photos}/data.yaml", f"names: [{kinds}]\n".encode()
        groups[photos].append((f"images/{name}.jpg", scene, "train"))
        yield f"{ROOT}/{photos}/images/{name}.jpg", jpegs[_stamp(alarm, frames[-1])]
        yield f"{ROOT}/{photos}/labels/{name}.txt", _yolo(alarm) if real else b""
        if not real and len(jpegs) > 1:
            clips.append((name, scene, "train", "no", "no"))
            yield from ((f"{ROOT}/false-clips/{name}/{stamp}.jpg", jpeg) for stamp, jpeg in jpegs.items())
    for photos, rows in groups.items():
        yield f"{ROOT}/{photos}/groups.csv", b"".join(map(csv_line, [("file", "group", "split"), *rows]))
    if clips:
        header = "path", "scene", "split", "smoke", "fire"
        yield f"{ROOT}/false-clips/clips.csv", b"".join(map(csv_line, [header, *clips]))
    yield f"{ROOT}/README.txt", "".join([_ABOUT, *left_out]).encode()


def _marked(hub: Hub, place: Place | None) -> Iterator[tuple[Alarm, list[Picture], str | None]]:
    for camera in sorted({alarm.place for alarm in hub.history.select("marked", place)}):
        alarms = hub.history.select("all", camera)
        suspects = [alarm for alarm in alarms if alarm.verdict != "false" and not alarm.first.drill]
        for alarm in alarms:
            if alarm.verdict:
                frames = hub.gallery.pictures(camera, "lead-up", alarm.first.id)
                yield alarm, frames, _flaw(hub, alarm, frames, suspects)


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
