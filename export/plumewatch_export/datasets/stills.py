"""A labelled photo."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.events import KINDS, Kind
from plumewatch.media.images import open_image, read_image


@dataclass(frozen=True)
class Mask:
    path: Path

    def read(self) -> Array:
        """True where the kind is, whether the file says so with 1, 255 or a colour."""
        with open_image(self.path) as image:
            values = np.asarray(image if len(image.getbands()) == 1 else image.convert("RGB"))
            # JPEG leaves ripples around every edge.
            floor = 64 if image.format == "JPEG" else 0
        marked: Array = (values.max(axis=2) if values.ndim == 3 else values) > floor
        return marked


Labels: TypeAlias = Mapping[Kind, list[Box] | Mask]
"""A kind that is missing is unknown. An empty list is clear."""


@dataclass(frozen=True)
class Still:
    path: Path
    dataset: str
    group: str
    """Photos of one scene. A group lies in one split."""
    split: str
    labels: Labels

    @property
    def is_clear(self) -> bool:
        """Known to show neither smoke nor flame."""
        return all(self.shows(kind) is False for kind in KINDS)

    def read(self, detail: int | None = None) -> Frame:
        return read_image(self.path, detail)

    def shows(self, kind: Kind) -> bool | None:
        """None if unknown."""
        label = self.labels.get(kind)
        if label is None:
            return None
        return bool(label.read().any() if isinstance(label, Mask) else label)

    def mask(self, kind: Kind, height: int, width: int) -> Array | None:
        """Where the kind is, as booleans of that size, with boxes filled in. None if unknown."""
        label = self.labels.get(kind)
        if label is None:
            return None
        if isinstance(label, Mask):
            marked = label.read().astype(np.uint8)
            return cv2.resize(marked, (width, height), interpolation=cv2.INTER_NEAREST_EXACT) > 0
        filled = np.zeros((height, width), bool)
        for box in label:
            filled[box.slices(height, width)] = True
        return filled
