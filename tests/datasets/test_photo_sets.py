import json

import numpy as np
import pytest
from support.footage import save_picture, texture

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch_export.datasets import load_datasets
from plumewatch_export.datasets.classes import kind_of

BOX = Box(0.25, 0.25, 0.75, 0.75)
YOLO = "0 0.5 0.5 0.5 0.5\n"


def lay_out(root, files):
    """Text, an array, or None for a picture unlike the others."""
    for seed, (name, content) in enumerate(files.items()):
        if isinstance(content, str):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content)
        else:
            save_picture(root / name, texture(seed) if content is None else content)
    return root


def labels(root, files):
    return {still.path.stem: still.labels for still in load_datasets([lay_out(root, files)]).stills}


def voc(name="fire", size=(64, 48)):
    box = "<bndbox><xmin>16</xmin><ymin>12</ymin><xmax>48</xmax><ymax>36</ymax></bndbox>"
    thing = f"<object><name>{name}</name>{box}</object>" if name else ""
    return f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{thing}</annotation>"


def coco(**changes):
    images = [{"id": n, "file_name": f"{name}.jpg", "width": 64, "height": 48} for n, name in enumerate("ab")]
    annotations = [{"image_id": 0, "category_id": 7, "bbox": [16, 12, 32, 24]}]
    categories = [{"id": 7, "name": "Flames"}, {"id": 8, "name": "person"}]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories} | changes)


def pictures(folder):
    return {f"{folder}{name}.jpg": None for name in "abc"}


@pytest.mark.parametrize(
    "files",
    [
        pictures("images/") | {"labels/a.txt": YOLO, "labels/b.txt": "", "data.yaml": "names: [fire]"},
        pictures("") | {"a.txt": "\ufeff1 .5 .5 .5 .5\r\n\r\n", "b.txt": YOLO, "classes.txt": "car\nFire\n"},
        pictures("train/images/")
        | {"train/labels/a.txt": "0 .25 .25 .75 .25 .5 .75", "train/labels/b.txt": "\n"}
        | {"data.yaml": "names: {0: flame}"},
        pictures("images/val/")
        | {"labels/val/a.TXT": YOLO, "labels/val/b.txt": "", "data.yaml": "names: [fire]"},
        pictures("JPEGImages/") | {"Annotations/a.xml": voc(), "Annotations/b.xml": voc("")},
        pictures("") | {"a.xml": voc(size=(0, 0)), "b.xml": voc("fire extinguisher")},
        pictures("train/") | {"train/_annotations.coco.json": coco()},
        pictures("val2017/") | {"annotations/instances_val2017.json": coco()},
    ],
)
def test_every_format_tells_boxed_from_clear_from_unknown(tmp_path, files):
    assert labels(tmp_path, files) == {"a": {"fire": [BOX]}, "b": {"fire": []}}
    assert "left out 1 unlabelled" in load_datasets([tmp_path]).notes[0]


@pytest.mark.parametrize("value", [1, 255])
def test_a_mask_is_read_whatever_value_marks_it(tmp_path, value):
    mask = np.zeros((48, 64), np.uint8)
    mask[:24] = value
    files = pictures("images/") | {"masks/a.png": mask, "masks/b_mask.png": mask * 0}
    smoky, clear = load_datasets([lay_out(tmp_path / "smoke set", files)]).stills
    assert (smoky.shows("smoke"), clear.shows("smoke"), smoky.shows("fire")) == (True, False, None)
    assert smoky.mask("smoke", 2, 2).tolist() == [[True, True], [False, False]]
    assert smoky.mask("fire", 2, 2) is None


@pytest.mark.parametrize(
    "files",
    [
        pictures(""),
        pictures("clear/"),
        pictures("images/") | {"data.yaml": "train: images\nnames: [smoke, fire]"},
        pictures("images/") | {"data.yaml": "names: [smoke, fire]", "labels/other.txt": YOLO},
        pictures("") | {"data.yaml": "names: [smoke, fire]", "renamed.txt": YOLO},
        pictures("") | {"data.yaml": "names: [smoke, fire]", "export.json": "[]"},
        pictures("") | {"data.yaml": "names: [smoke, fire]", "labels.csv": "a.jpg,fire"},
        pictures("") | {"classes.txt": "smoke\nfire"},
    ],
)
def test_pictures_whose_labels_are_missing_are_never_taken_as_clear(tmp_path, files):
    with pytest.raises(BadInput, match="no labelled pictures"):
        labels(tmp_path, files)


def test_a_folder_can_be_declared_clear(tmp_path):
    lay_out(
        tmp_path, pictures("yard/") | {"yard/data.yaml": "names: [smoke, fire]"} | pictures("Clear days/")
    )
    assert [still.is_clear for still in load_datasets([tmp_path]).stills] == [True] * 3
    data = load_datasets([tmp_path, tmp_path / "Clear days", tmp_path / "yard"])
    assert [still.is_clear for still in data.stills] == [True] * 6
    assert not data.notes


@pytest.mark.parametrize("name", ["no_fire", "non-smoke", "fire hydrant", "smoker", "NoFire", None])
def test_a_class_that_only_mentions_a_kind_is_not_that_kind(name):
    assert kind_of(name) is None


def test_a_wordy_class_does_not_make_its_pictures_clear(tmp_path):
    files = pictures("") | {"a.txt": YOLO, "classes.txt": "thick smoke cloud\nsmoke\nfire"}
    assert labels(tmp_path, files) == {"a": {"smoke": [BOX], "fire": []}}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": YOLO}, "class numbers"),
        ({"a.txt": "\n0 0.5 oops", "classes.txt": "fire"}, "a.txt, line 2: expected"),
        ({"a.txt": "3 .5 .5 .1 .1", "classes.txt": "fire"}, "class 3"),
        ({"a.txt": "0 30 20 10 10", "classes.txt": "fire"}, "not pixels"),
        ({"a.txt": "0 .5 .5 nan .1", "classes.txt": "fire"}, "undefined size"),
        ({"a.txt": YOLO, "data.yaml": "names: [fire"}, "data.yaml, line 1: not valid YAML"),
        ({"a.txt": YOLO, "data.yaml": ""}, "data.yaml: needs a list"),
        ({"a.txt": YOLO, "data.yaml": "names: ['0']"}, "no class is named"),
        ({"a.txt": YOLO, "classes.txt": "fire-smoke"}, "classes.txt: .* both"),
        ({"a.xml": "<annotation>"}, "a.xml: not a Pascal VOC"),
        ({"a.xml": ""}, "a.xml: the file is empty"),
        ({"c.json": coco()[:50]}, "c.json: not valid COCO"),
        ({"c.json": coco(annotations=[{"category_id": 7}])}, "image_id"),
        ({"masks/a.png": None, "data.yaml": "names: [smoke, fire]"}, "exactly one kind"),
        ({"a.xml": voc(), "b.xml": voc(), "groups.csv": "file,group\na.jpg,1"}, "no row for b.jpg"),
        ({"a.xml": voc(), "groups.csv": "file,group,split\na.jpg,1,train\nb.jpg,1,val"}, "line 3: .* both"),
    ],
)
def test_a_bad_label_file_is_named_with_its_cause(tmp_path, files, cause):
    with pytest.raises(BadInput, match=cause):
        labels(tmp_path, pictures("") | files)


def test_copies_of_a_scene_never_straddle_the_splits(tmp_path):
    for scene in range(40):
        picture = texture(scene)
        for copy, frame in enumerate([picture, picture[:, ::-1], picture // 2, texture(scene, (128, 96))]):
            save_picture(tmp_path / "clear" / f"{copy}-{scene}.jpg", frame)
    stills = load_datasets([tmp_path / "clear"]).stills
    assert len({(still.path.stem[2:], still.group, still.split) for still in stills}) == 40
    assert len({still.group for still in stills}) == 40
    assert 2 <= len({still.group for still in stills if still.split == "val"}) <= 16
    assert stills == load_datasets([tmp_path / "clear"]).stills


def test_split_folders_are_kept_but_a_leaked_copy_leaves_val(tmp_path):
    files = {"train/a.jpg": texture(50), "valid/b.jpg": texture(50), "valid/c.jpg": None}
    stills = load_datasets([lay_out(tmp_path / "clear", files)]).stills
    assert [still.split for still in stills] == ["train", "train", "val"]


def test_a_loop_of_links_ends(tmp_path):
    lay_out(tmp_path, pictures("set/") | {"set/data.yaml": "names: [smoke]"})
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "set" / "again").symlink_to(tmp_path / "set")
    assert len(load_datasets([tmp_path]).stills) == 3
