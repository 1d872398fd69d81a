"""The labelled pictures and tables that the experiments read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from plumewatch.arrays import Array
from plumewatch.errors import BadInput
from plumewatch.media.folders import list_images
from plumewatch.media.images import read_image
from plumewatch_export.tables import read_table

BLOCK_SIDE = 64
FOLDS = 5
MAX_PICTURES = 5000  # Each variant of the descriptor holds a pictures × pictures table.
_SMALLEST_TEXTURE = 26  # At half size it must still hold a Gabor window and an LBP ring.
_FEWEST_A_CLASS = 10


@dataclass(frozen=True)
class Pictures:
    greys: list[Array]
    labels: Array
    groups: Array

    def folds(self, seed: int) -> Iterator[tuple[Array, Array]]:
        """Training and test indices that never share a group."""
        splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
        yield from splitter.split(self.labels, self.labels, self.groups)


def read_blocks(data: Path) -> Pictures:
    """`blocks/groups.csv` lists files in `smoke/` (label 1) and `clear/` (label −1)."""
    index = data / "blocks" / "groups.csv"
    rows = read_table(index, ["file", "group"])
    _check_count(index, len(rows))
    greys, labels = [], []
    for row in rows:
        file = Path(row.required("file").replace("\\", "/"))
        if (kind := file.parent.name.casefold()) not in ("smoke", "clear"):
            raise row.error(f"{file} is in neither smoke/ nor clear/")
        greys.append(cv2.resize(_read_grey(index.parent / file), (BLOCK_SIDE, BLOCK_SIDE)))
        labels.append(1 if kind == "smoke" else -1)
    blocks = Pictures(greys, np.array(labels), np.array([row.required("group") for row in rows]))
    if any(len(set(blocks.groups[blocks.labels == label])) < FOLDS for label in (1, -1)):
        raise BadInput(f"{index}: smoke and clear blocks each need at least {FOLDS} groups")
    return blocks


def read_textures(data: Path) -> Pictures:
    """`textures/kth-tips/` holds a folder for each class."""
    root = data / "textures" / "kth-tips"
    classes = [list_images(folder) for folder in sorted(root.glob("[!.]*")) if folder.is_dir()]
    if len(classes) < 2 or min(map(len, classes)) < _FEWEST_A_CLASS:
        raise BadInput(f"{root}: needs two or more folders with at least {_FEWEST_A_CLASS} pictures each")
    _check_count(root, sum(map(len, classes)))
    greys = []
    for path in (path for paths in classes for path in paths):
        greys.append(_read_grey(path))
        if min(greys[-1].shape) < _SMALLEST_TEXTURE:
            raise BadInput(f"{path}: smaller than {_SMALLEST_TEXTURE}×{_SMALLEST_TEXTURE}")
    labels = np.repeat(np.arange(len(classes)), [len(paths) for paths in classes])
    return Pictures(greys, labels, np.arange(len(labels)))


def read_uci(data: Path) -> dict[str, tuple[Array, Array]]:
    """Each table of `uci/` as samples and ±1 labels: its commonest `label` against the rest."""
    tables = {}
    for path in sorted((data / "uci").glob("[!.]*.[cC][sS][vV]")):
        rows = read_table(path, ["label"])
        names = np.array([row.required("label").casefold() for row in rows])
        values, counts = np.unique(names, return_counts=True)
        if len(values) < 2 or min(counts.max(), len(rows) - counts.max()) < _FEWEST_A_CLASS:
            raise BadInput(f"{path}: needs two classes of at least {_FEWEST_A_CLASS} rows")
        columns = [column for column in rows[0].cells if column != "label"]
        if not columns:
            raise BadInput(f"{path}: has no column besides label")
        samples = [[row.required(column) and row.number(column) for column in columns] for row in rows]
        tables[path.stem] = np.array(samples, dtype=float), np.where(names == values[counts.argmax()], 1, -1)
    if not tables:
        raise BadInput(f"{data / 'uci'}: no CSV tables here")
    return tables


def _read_grey(path: Path) -> Array:
    return cv2.cvtColor(read_image(path, detail=320), cv2.COLOR_BGR2GRAY)


def _check_count(source: Path, count: int) -> None:
    if count > MAX_PICTURES:
        raise BadInput(f"{source}: {count} pictures, and the limit is {MAX_PICTURES}")
