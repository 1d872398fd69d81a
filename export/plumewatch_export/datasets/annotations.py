"""Boxes from YOLO, Pascal VOC and COCO files."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.media.images import open_image
from plumewatch.media.shots import check_file
from plumewatch.text_files import read_text
from plumewatch_export.datasets.classes import by_kind, kind_of

MAX_COCO_BYTES = 1_000_000_000


def read_yolo(path: Path, classes: Mapping[int, Kind | None]) -> dict[Kind, list[Box]]:
    """Lines of `class x y width height`, perhaps with a confidence, or of a class and a polygon."""
    found = []
    for line, text in enumerate(read_text(path).splitlines(), 1):
        if not text.strip():
            continue
        place = f"{path}, line {line}"
        try:
            number, *values = (float(word.replace(",", ".")) for word in text.split())
        except ValueError:
            values = []
        if len(values) in (4, 5):
            x, y, width, height = values[:4]
            edges = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        elif len(values) >= 6 and len(values) % 2 == 0:
            edges = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
        else:
            raise BadInput(f"{place}: expected 'class x y width height', not {text.strip()[:60]!r}")
        if number not in classes:
            raise BadInput(f"{place}: class {number:g} is not among the set's names")
        if max(values) > 1.5:
            raise BadInput(f"{place}: YOLO boxes are fractions of the picture, not pixels")
        found.append((classes[int(number)], _box(place, *edges)))
    return by_kind(classes.values(), found)


def read_voc(path: Path, image: Path) -> list[tuple[Kind | None, Box]]:
    check_file(path)
    try:
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotation":
            raise ValueError(f"it starts with <{root.tag}>, not <annotation>")
        width, height = _size(root.findtext("size/width"), root.findtext("size/height"), image)
        found = []
        for thing in root.findall("object"):
            left, top, right, bottom = (
                float(thing.findtext(f"bndbox/{edge}", f"a missing {edge}"))
                for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            box = _box(str(path), left / width, top / height, right / width, bottom / height)
            found.append((kind_of(thing.findtext("name")), box))
    except BadInput:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadInput(f"{path}: not a Pascal VOC annotation: {error}") from error
    return found


def read_coco(path: Path) -> dict[str, dict[Kind, list[Box]]] | None:
    """The labels under each image's `file_name`. None if the file is JSON of another sort."""
    try:
        coco = json.loads(read_text(path, MAX_COCO_BYTES))
        if not isinstance(coco, dict) or not {"images", "annotations"} <= coco.keys():
            return None
        kinds = {category["id"]: kind_of(category["name"]) for category in coco["categories"]}
        if not any(kinds.values()):
            raise BadInput(f"{path}: no category is named smoke, fire or flame")
        images = {image["id"]: image for image in coco["images"]}
        labels = {number: by_kind(kinds.values(), []) for number in images}
        for annotation in coco["annotations"]:
            if kind := kinds[annotation["category_id"]]:
                image = images[annotation["image_id"]]
                x, y, across, down = map(float, annotation["bbox"])
                width, height = float(image["width"]), float(image["height"])
                edges = x / width, y / height, (x + across) / width, (y + down) / height
                labels[image["id"]][kind].append(_box(f"{path}, {image['file_name']}", *edges))
        return {str(image["file_name"]): labels[number] for number, image in images.items()}
    except BadInput:
        raise
    except KeyError as error:
        raise BadInput(f"{path}: not valid COCO: field or id {error} is missing") from error
    except (ValueError, TypeError, ZeroDivisionError, RecursionError) as error:
        raise BadInput(f"{path}: not valid COCO: {error}") from error


def _size(width: str | None, height: str | None, image: Path) -> tuple[float, float]:
    size = float(width or 0), float(height or 0)
    if min(size) > 0:
        return size
    # Labelling tools write 0 when they could not open the picture themselves.
    with open_image(image) as picture:
        return picture.size


def _box(place: str, left: float, top: float, right: float, bottom: float) -> Box:
    edges = left, top, right, bottom
    if not all(map(math.isfinite, edges)) or left > right or top > bottom:
        raise BadInput(f"{place}: a box has a negative or undefined size")
    if left > 1 or top > 1 or right < 0 or bottom < 0:
        raise BadInput(f"{place}: a box lies outside the picture")
    return Box(*(min(max(edge, 0.0), 1.0) for edge in edges))
