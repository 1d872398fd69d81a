"""The pictures and figures that go with an alarm."""

import math

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.drawing import snapshot
from plumewatch.events import Event
from plumewatch.node.album import Leaf
from plumewatch.node.clock import Stamp
from plumewatch.node.messages import Evidence, Label
from plumewatch.node.pictures import with_label
from plumewatch.node.ring import MAX_JPEG_BYTES, Past
from plumewatch.settings import CameraSettings

_MAX_BLOCKS_ACROSS = 64


def bearing(box: Box, camera: CameraSettings) -> float | None:
    """Degrees from true north to the box's middle, for a level camera whose lens keeps lines straight."""
    if camera.heading is None or camera.field_of_view is None:
        return None
    offset = math.atan((2 * box.centre[0] - 1) * math.tan(math.radians(camera.field_of_view / 2)))
    return round((camera.heading + math.degrees(offset)) % 360, 1) % 360


def alarm_snapshot(event: Event, frame: Frame, stamp: Stamp, caption: str) -> bytes:
    jpeg = snapshot(frame, [(event.kind, event.box, event.score)], caption, MAX_JPEG_BYTES)
    return with_label(jpeg, Label(purpose="alarm", alarm=event.id, time=stamp.iso))


def explanation(event: Event, scores: Array, lead_up: list[Past], stamp: Stamp) -> list[tuple[Leaf, bytes]]:
    evidence = Evidence(
        id=event.id,
        kind=event.kind,
        history=[(round(before, 1), round(score, 3)) for before, score in event.history],
        block_scores=_percentages(scores),
        frames=len(lead_up),
    )
    frames = labelled(lead_up, Label(purpose="lead-up", alarm=event.id, time=stamp.iso), stamp)
    return [("evidence", evidence.to_json()), *(("frame", jpeg) for jpeg in frames)]


def labelled(frames: list[Past], label: Label, stamp: Stamp) -> list[bytes]:
    """Each JPEG with its place in the series. `stamp` is the last one's."""
    jpegs = []
    for index, (t, jpeg) in enumerate(frames):
        before = frames[-1].t - t
        place = {"index": index, "count": len(frames), "seconds_before": round(before, 1)}
        jpegs.append(with_label(jpeg, label.model_copy(update={**place, "time": stamp.after(-before).iso})))
    return jpegs


def _percentages(scores: Array) -> list[list[int]]:
    grid = np.rint(np.clip(np.nan_to_num(scores), 0, 1) * 100).astype(np.uint8)
    if (step := math.ceil(max(grid.shape) / _MAX_BLOCKS_ACROSS)) > 1:
        # The greatest of each group, since a distant plume may fill only one block.
        grid = cv2.dilate(grid, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    rows: list[list[int]] = grid.tolist()
    return rows
