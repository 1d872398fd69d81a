"""Which photos and clips are trained on and which are measured on. A group never lies in both."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plumewatch.arrays import Array
from plumewatch.media.images import read_image
from plumewatch_export.tables import Row

SPLITS = {"train": "train", "training": "train"} | dict.fromkeys(
    ("val", "valid", "validation", "test"), "val"
)
_ONE_IN = 5  # Groups for each one in `val`.
_THUMBNAIL = 12
_ALIKE = 0.95  # The correlation of thumbnails above which two photos count as one scene.
_BATCH = 512


class SplitBook(dict[str, str]):
    """The split that a table gives each of its groups."""

    def __init__(self, noun: str) -> None:
        self._noun = noun

    def enter(self, row: Row, group: str, split: str | None) -> None:
        if split and self.setdefault(group, split) != split:
            raise row.error(f"{self._noun} {group} is in both train and val")


def split_in(row: Row) -> str | None:
    return SPLITS[row.choice("split", SPLITS, "")] if row["split"] else None


def split_from_folders(relative: Path) -> str | None:
    """The split in a path such as `valid/images/1.jpg` or `val2017/1.jpg`."""
    names = (part.casefold().rstrip("0123456789") for part in relative.parent.parts)
    return next((SPLITS[name] for name in names if name in SPLITS), None)


def hashed_split(group: str) -> str:
    """Depends on the name alone, so that adding data moves no other group."""
    digest = hashlib.sha256(group.encode(errors="surrogateescape")).digest()
    return "val" if int.from_bytes(digest[:4]) % _ONE_IN == 0 else "train"


def near_duplicate_groups(paths: Sequence[Path]) -> list[int]:
    """A number for each photo, shared by look-alikes, mirrored or not, and by chains of them."""
    thumbnails = np.stack([_thumbnail(path) for path in paths])
    plain = thumbnails.reshape(len(paths), -1)
    mirrored = thumbnails[:, :, ::-1].reshape(len(paths), -1)
    groups = np.arange(len(paths))
    for start in range(0, len(paths), _BATCH):
        stop = start + _BATCH
        batch = plain[start:stop]
        rows, columns = np.nonzero((batch @ plain[:stop].T > _ALIKE) | (batch @ mirrored[:stop].T > _ALIKE))
        links = coo_array(
            (np.ones(len(rows), bool), (groups[rows + start], groups[columns])), (len(paths),) * 2
        )
        groups = connected_components(links, directed=False)[1][groups]
    return [int(group) for group in groups]


def _thumbnail(path: Path) -> Array:
    grey = cv2.cvtColor(read_image(path, detail=4 * _THUMBNAIL), cv2.COLOR_BGR2GRAY)
    small = cv2.resize(grey, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).astype(np.float32)
    # Without each row's mean, or every bright sky over dark ground would be one scene.
    small -= small.mean(axis=1, keepdims=True)
    thumbnail: Array = small / max(float(np.linalg.norm(small)), 1e-6)
    return thumbnail
