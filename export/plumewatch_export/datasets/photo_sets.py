"""One set of photos: which label file belongs to which picture, and which group the picture is in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch.events import KINDS, Kind
from plumewatch.media.folders import natural_key
from plumewatch.media.images import is_image
from plumewatch_export.datasets import splits
from plumewatch_export.datasets.annotations import read_coco, read_voc, read_yolo
from plumewatch_export.datasets.classes import (
    DESCRIPTIONS,
    by_kind,
    first_file,
    kind_of,
    read_classes,
    read_description,
)
from plumewatch_export.datasets.stills import Labels, Mask, Still
from plumewatch_export.tables import read_table

MASK_FOLDERS = {"masks", "mask"}
PART_FOLDERS = {"images", "jpegimages", "labels", "annotations", *MASK_FOLDERS}
"""Folders that part a set's pictures from its labels, and mean nothing else."""
_NAME_A_KIND = "add a data.yaml that names its classes, such as 'names: [smoke]'"


class PhotoSet:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.name = root.resolve().name
        self._files = sorted(_walk(root), key=natural_key)
        pictures = [path for path in self._files if is_image(path)]
        self._masks = [path for path in pictures if MASK_FOLDERS & set(self._folders(path))]
        masks = set(self._masks)
        self.images = [path for path in pictures if path not in masks]

    def stills(self, *, named_by_user: bool) -> list[Still]:
        """The photos that are labelled for at least one kind."""
        classes = read_classes(self.root)
        kinds = [kind for kind in KINDS if kind in (classes or {}).values()]
        labels = self._coco() | self._voc(kinds) | self._yolo(classes) | self._masked(kinds)
        if not labels:
            clear = self._declared_clear(kinds, named_by_user)
            labels = {image: by_kind(clear, []) for image in self.images}
        images = [image for image in self.images if labels.get(image)]
        places = self._listed_groups(images)
        places |= self._guessed_groups([image for image in images if image not in places])
        return [Still(image, self.name, *places[image], labels[image]) for image in images]

    def _declared_clear(self, kinds: list[Kind], named_by_user: bool) -> Iterable[Kind]:
        # Any trace of labels means that they went missing, not that there is nothing to label.
        folders = {path.name.casefold() for path in self.root.iterdir() if path.is_dir()}
        files = {path.name for suffix in (".txt", ".xml", ".json", ".csv") for path in self._labels(suffix)}
        if folders & {"labels", "annotations", *MASK_FOLDERS} or files - {"groups.csv"}:
            return ()
        if description := first_file(self.root, DESCRIPTIONS):
            return kinds if read_description(description).keys() == {"names"} else ()
        return KINDS if named_by_user and re.match(r"clear(?![a-z])", self.name.casefold()) else ()

    def _yolo(self, classes: dict[int, Kind | None] | None) -> dict[Path, Labels]:
        pairs = self._pair(self._labels(".txt"))
        if not pairs:
            return {}
        if classes is None:
            raise BadInput(f"{self.root}: what its YOLO class numbers mean is not stated; {_NAME_A_KIND}")
        return {image: read_yolo(label, classes) for image, label in pairs}

    def _voc(self, kinds: list[Kind]) -> dict[Path, Labels]:
        found: dict[Path, list[tuple[Kind | None, Box]]] = {
            image: read_voc(label, image) for image, label in self._pair(self._labels(".xml"))
        }
        # A set that never boxes a kind says nothing about it.
        seen = {kind for boxes in found.values() for kind, _ in boxes}
        return {image: by_kind([*kinds, *seen], boxes) for image, boxes in found.items()}

    def _coco(self) -> dict[Path, Labels]:
        by_name = defaultdict(list)
        for image in self.images:
            by_name[image.name].append(image)
        labels: dict[Path, Labels] = {}
        for path in self._labels(".json"):
            for name, boxes in (read_coco(path) or {}).items():
                relative = Path(name.replace("\\", "/"))
                fits = by_name[relative.name]
                if len(fits) > 1:
                    fits = [fit for fit in fits if fit == path.parent / relative] or [
                        fit for fit in fits if fit.parts[-len(relative.parts) :] == relative.parts
                    ]
                if len(fits) > 1:  # As instances_val2017.json goes with val2017/.
                    fits = [fit for fit in fits if fit.parent.name in path.stem]
                if len(fits) != 1:
                    raise BadInput(f"{path}: {name} matches no single picture under {self.root}")
                labels[fits[0]] = boxes
        return labels

    def _masked(self, kinds: list[Kind]) -> dict[Path, Labels]:
        if not self._masks:
            return {}
        kinds = kinds or [*{kind for word in re.split(r"[\W_]", self.name) if (kind := kind_of(word))}]
        if len(kinds) != 1:
            raise BadInput(f"{self.root}: masks must show exactly one kind; {_NAME_A_KIND}")
        return {image: {kinds[0]: Mask(mask)} for image, mask in self._pair(self._masks)}

    def _labels(self, suffix: str) -> list[Path]:
        return [
            path
            for path in self._files
            if path.suffix.lower() == suffix and not path.name.lower().startswith(("readme", "licen"))
        ]

    def _folders(self, path: Path) -> list[str]:
        return [part.casefold() for part in path.parts[len(self.root.parts) : -1]]

    def _key(self, path: Path) -> tuple[str, ...]:
        folders = (folder for folder in self._folders(path) if folder not in PART_FOLDERS)
        return *folders, path.stem.casefold().removesuffix("_mask")

    def _pair(self, labels: list[Path]) -> list[tuple[Path, Path]]:
        by_key = {self._key(label): label for label in labels}
        return [(image, label) for image in self.images if (label := by_key.get(self._key(image)))]

    def _listed_groups(self, images: list[Path]) -> dict[Path, tuple[str, str]]:
        if not (table := first_file(self.root, ["groups.csv"])):
            return {}
        book, groups = splits.SplitBook("group"), {}
        for row in read_table(table, ["file", "group"]):
            group = f"{self.name}/{row.required('group')}"
            book.enter(row, group, splits.split_in(row))
            groups[self.root / row.required("file").replace("\\", "/")] = group
        if unlisted := [image for image in images if image not in groups]:
            raise BadInput(f"{table}: no row for {unlisted[0].relative_to(self.root)}; list every picture")
        return {
            path: (group, book.get(group) or splits.hashed_split(group)) for path, group in groups.items()
        }

    def _guessed_groups(self, images: list[Path]) -> dict[Path, tuple[str, str]]:
        if not images:
            return {}
        members = defaultdict(list)
        for image, number in zip(images, splits.near_duplicate_groups(images), strict=True):
            members[number].append(image.relative_to(self.root))
        places: dict[Path, tuple[str, str]] = {}
        for paths in members.values():
            first = paths[0].as_posix()
            stated = {splits.split_from_folders(path) for path in paths} - {None}
            # A look-alike of a training photo would flatter the figures.
            split = "train" if "train" in stated else "val" if stated else splits.hashed_split(first)
            places |= {self.root / path: (f"{self.name}/{first}", split) for path in paths}
        return places


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return
    for path in folder.iterdir():
        if not path.name.startswith("."):
            yield from _walk(path, above | {real}) if path.is_dir() else [path]
