"""Class names: which kinds a set labels."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.text_files import read_text

DESCRIPTIONS = ("data.yaml", "data.yml", "dataset.yaml")
NAME_LISTS = ("classes.txt", "obj.names", "labels/classes.txt")
_MAX_DESCRIPTION_BYTES = 1_000_000
_KINDS: dict[str, Kind] = {"smoke": "smoke", "plume": "smoke", "fire": "fire", "flame": "fire"}
# Words that make a class something else, as in "no fire", "smoke-like" and "fire extinguisher".
_OTHER_THINGS = {
    *("no", "non", "not", "without", "fake", "false", "like"),
    *("alarm", "detector", "engine", "exit", "extinguisher", "fighter", "hose", "hydrant", "sign", "truck"),
}


def kind_of(name: object) -> Kind | None:
    """The kind that a class name means, or None for another thing."""
    words = {word.casefold().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(name))}
    kinds = set() if words & _OTHER_THINGS else {_KINDS[word] for word in words & _KINDS.keys()}
    if len(kinds) > 1:
        raise ValueError(f"the class {name!r} is both smoke and fire; each needs a class of its own")
    return next(iter(kinds), None)


def by_kind(kinds: Iterable[Kind | None], found: Iterable[tuple[Kind | None, Box]]) -> dict[Kind, list[Box]]:
    """Sort boxes under the kinds that the set labels, which are clear where they have none."""
    labels: dict[Kind, list[Box]] = {kind: [] for kind in kinds if kind}
    for kind, box in found:
        if kind:
            labels[kind].append(box)
    return labels


def first_file(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def read_description(path: Path) -> dict[str, Any]:
    try:
        description = yaml.safe_load(read_text(path, _MAX_DESCRIPTION_BYTES))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise BadInput(f"{place}: not valid YAML: {getattr(error, 'problem', 'unreadable')}") from error
    if not isinstance(description, dict) or not isinstance(description.get("names"), list | dict):
        raise BadInput(f"{path}: needs a list of class names, such as 'names: [smoke, fire]'")
    return description


def read_classes(folder: Path) -> dict[int, Kind | None] | None:
    """What each class number of the set in `folder` means. None if it does not say."""
    if path := first_file(folder, DESCRIPTIONS):
        names = read_description(path)["names"]
    elif path := first_file(folder, NAME_LISTS):
        names = read_text(path).strip().splitlines()
    else:
        return None
    numbered = list(names.items() if isinstance(names, dict) else enumerate(names))
    if not all(str(number).isdecimal() and isinstance(name, str | int) for number, name in numbered):
        raise BadInput(f"{path}: names must be a list of names, or map class numbers to names")
    try:
        classes = {int(number): kind_of(name) for number, name in numbered}
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from error
    if not any(classes.values()):
        raise BadInput(f"{path}: no class is named smoke, fire or flame")
    return classes
