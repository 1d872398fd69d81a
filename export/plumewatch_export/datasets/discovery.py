"""Finding the datasets under the paths that a user names."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from plumewatch.errors import BadInput
from plumewatch.media.images import is_image
from plumewatch_export.datasets.classes import DESCRIPTIONS, NAME_LISTS, first_file
from plumewatch_export.datasets.clips import MANIFEST, Clip, read_manifest
from plumewatch_export.datasets.photo_sets import PART_FOLDERS, PhotoSet
from plumewatch_export.datasets.splits import SPLITS
from plumewatch_export.datasets.stills import Still

HOW_TO_SAY_CLEAR = (
    "for pictures with neither smoke nor flame, add a data.yaml holding only 'names: [smoke, fire]'"
)


@dataclass(frozen=True)
class Data:
    stills: list[Still] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left out and why, to show to the user."""

    def only(self, split: str) -> "Data":
        """The part in `train` or `val`, or `all`."""
        return Data(
            [still for still in self.stills if split in (still.split, "all")],
            [clip for clip in self.clips if split in (clip.split, "all")],
            self.notes,
        )


def load_datasets(paths: Iterable[Path | str]) -> Data:
    """Read sets of photos, clips manifests and folders that hold several. Each is read once."""
    search = _Search()
    for path in map(Path, paths):
        if not path.exists():
            raise BadInput(f"{path}: no such file or folder")
        if not search.collect(path, named_by_user=True):
            raise BadInput(f"{path}: no labelled pictures and no {MANIFEST}; {HOW_TO_SAY_CLEAR}")
    if folders := search.unlabelled:
        others = f" and {len(folders) - 1} other folders" if len(folders) > 1 else ""
        search.data.notes.append(f"{folders[0]}{others}: left out as unlabelled; {HOW_TO_SAY_CLEAR}")
    return search.data


class _Search:
    def __init__(self) -> None:
        self.data = Data()
        self.unlabelled: list[Path] = []
        self._useful: dict[Path, bool] = {}

    def collect(self, path: Path, *, named_by_user: bool = False) -> bool:
        """Take in what is at `path`, and say whether there is anything."""
        path = _entry_point(path)
        real = path.resolve()
        # A folder named "clear" counts only when the user names it, so it may need a second look.
        if real not in self._useful or (named_by_user and not self._useful[real]):
            self._useful[real] = False  # Until it is known, which also ends a loop of links.
            self._useful[real] = self._read(path, named_by_user)
        return self._useful[real]

    def _read(self, path: Path, named_by_user: bool) -> bool:
        if path.is_file():
            if not (clips := read_manifest(path)):
                raise BadInput(f"{path}: it lists no clips")
            self.data.clips.extend(clips)
            return True
        if not _is_photo_set(path):
            folders = sorted(child for child in path.iterdir() if child.is_dir() and child.name[0] != ".")
            return sum(self.collect(folder) for folder in folders) > 0
        photos = PhotoSet(path)
        stills = photos.stills(named_by_user=named_by_user)
        self.data.stills.extend(stills)
        self.unlabelled = [folder for folder in self.unlabelled if folder != path]
        if not stills:
            self.unlabelled.append(path)
        elif left_out := len(photos.images) - len(stills):
            self.data.notes.append(
                f"{path}: left out {left_out} unlabelled pictures; an empty label or mask marks one as clear"
            )
        return bool(stills)


def _entry_point(path: Path) -> Path:
    """The manifest or the folder that `path` stands for."""
    if path.is_dir():
        return first_file(path, [MANIFEST]) or path
    if path.suffix.lower() in (".csv", ".tsv"):
        return path
    if path.name in DESCRIPTIONS:
        return _entry_point(path.parent)
    if path.suffix.lower() == ".json":
        folder = path.absolute().parent
        return folder.parent if folder.name.casefold() == "annotations" else folder
    raise BadInput(f"{path}: not a dataset; name a folder, a clips manifest (.csv) or a COCO file (.json)")


def _is_photo_set(folder: Path) -> bool:
    children = list(folder.iterdir())
    if first_file(folder, [*DESCRIPTIONS, *NAME_LISTS]):
        return True
    names = {child.name.casefold() for child in children if child.is_dir()}
    if names & (PART_FOLDERS | SPLITS.keys()):
        return True
    # A picture beside folders is more likely a cover or a chart than a set.
    return sum(map(is_image, children)) > len(names)
