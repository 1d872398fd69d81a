"""Pictures for people: boxes, labels, block scores and the alarm snapshot."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.events import Kind

Mark: TypeAlias = tuple[Kind, Box, float]
"""A kind, where it is, and its score."""

MAX_SNAPSHOT_BYTES = 100_000
SNAPSHOT_SIDE = 960

# Not orange for fire: it is lost against flame, and an orange tint looks like one.
COLOURS: dict[Kind, tuple[int, int, int]] = {"smoke": (255, 190, 40), "fire": (220, 70, 255)}
_FAINTEST_BLOCK = 0.2  # Lower scores would tint the whole picture.
_STRONGEST_TINT = 0.45
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(
    frame: Frame,
    marks: Iterable[Mark] = (),
    block_scores: Mapping[Kind, Array] | None = None,
    caption: str = "",
) -> Frame:
    """A BGR copy of a BGR, BGRA or grey frame with all that drawn on it. The caption is ASCII."""
    channels = frame.shape[2] if frame.ndim == 3 else 1
    if channels == 3:
        picture = frame.copy()
    else:
        picture = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)
    for kind, scores in (block_scores or {}).items():
        picture = _tint(picture, scores, COLOURS[kind])
    height, width = picture.shape[:2]
    line = max(1, round(max(height, width) / 400))
    for kind, box, score in marks:
        rows, columns = box.slices(height, width)
        cv2.rectangle(
            picture, (columns.start, rows.start), (columns.stop - 1, rows.stop - 1), COLOURS[kind], line
        )
        # Each kind has its own edge, since smoke and flame often share a box.
        y = rows.start if kind == "smoke" else rows.stop
        _label(picture, f"{kind} {score:.2f}", (columns.start, y), COLOURS[kind], above=kind == "smoke")
    if caption:
        _label(picture, caption, (0, height), (255, 255, 255), above=True)
    return picture


def snapshot(
    frame: Frame, marks: Iterable[Mark] = (), caption: str = "", max_bytes: int = MAX_SNAPSHOT_BYTES
) -> bytes:
    """A JPEG of the frame with its marks, giving up quality and then size to fit `max_bytes`."""
    marks = list(marks)
    side = min(SNAPSHOT_SIDE, max(frame.shape[:2]))
    while side:
        picture = annotate(fit(frame, side), marks, caption=caption)
        for quality in (80, 60, 40):
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
            if jpeg.size <= max_bytes:
                return jpeg.tobytes()
        side = side * 2 // 3
    raise ValueError(f"no JPEG fits in {max_bytes} bytes")


def fit(frame: Frame, side: int) -> Frame:
    """The frame, shrunk if need be so that its longer side is at most `side`."""
    height, width = frame.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return frame
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)


def _tint(picture: Frame, scores: Array, colour: tuple[int, int, int]) -> Frame:
    weights: Array = np.where(scores >= _FAINTEST_BLOCK, scores * _STRONGEST_TINT, 0).astype(np.float32)
    if not weights.any():
        return picture
    size = picture.shape[1::-1]
    weights = cv2.resize(weights, size, interpolation=cv2.INTER_NEAREST)
    paint = cv2.resize(np.array([[colour]], np.uint8), size, interpolation=cv2.INTER_NEAREST)
    return cv2.blendLinear(paint, picture, weights, 1 - weights)


def _label(
    picture: Frame, text: str, corner: tuple[int, int], colour: tuple[int, int, int], *, above: bool
) -> None:
    height, width = picture.shape[:2]
    scale = max(0.4, max(height, width) / 1400)
    stroke = max(1, round(scale * 1.5))
    (text_width, ascent), descent = cv2.getTextSize(text, _FONT, scale, stroke)
    across, down = text_width + 4, ascent + descent + 4
    x = max(0, min(corner[0], width - across))
    y = max(0, min(corner[1] - down * above, height - down))
    cv2.rectangle(picture, (x, y), (x + across, y + down), colour, cv2.FILLED)
    cv2.putText(picture, text, (x + 2, y + ascent + 2), _FONT, scale, (0, 0, 0), stroke, cv2.LINE_AA)
