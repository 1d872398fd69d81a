import pytest
from support.footage import save_picture, save_video, texture

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch_export.datasets import load_datasets

HEADER = "path,scene,split,smoke,fire,onset_s,interval_s\n"


@pytest.fixture
def folder(tmp_path):
    for minute in range(4):
        save_picture(tmp_path / "figlib_hill" / f"{1700000000 + 60 * minute}_+00000.jpg")
    (tmp_path / "figlib_hill" / "1700000120_+00000.txt").write_text("0 .5 .5 .5 .5")
    save_picture(tmp_path / "counted" / "1.jpg")
    save_video(tmp_path / "yard.mp4", [texture()] * 3)
    return tmp_path


def clips(folder, rows):
    (folder / "clips.csv").write_text(HEADER + rows)
    return load_datasets([folder]).clips


def test_a_frame_after_onset_with_no_box_is_unlabelled_not_clear(folder):
    (clip,) = clips(folder, "figlib_hill,hill,val,yes,no,60,")
    box = Box(0.25, 0.25, 0.75, 0.75)
    assert [(t, boxes) for t, _, boxes in clip.frames()] == [(0, []), (60, None), (120, [box]), (180, None)]
    assert (clip.is_lookout, clip.union, clip.first_box_s) == (True, box, 120)


@pytest.mark.parametrize(("answers", "boxes"), [("No,FALSE", []), ("no,", None), ("unknown,no", None)])
def test_only_no_and_no_is_clear(folder, answers, boxes):
    (clip,) = clips(folder, f"yard.mp4,,,{answers},,5")
    assert [(t, found) for t, _, found in clip.frames()] == [(0, boxes), (5, boxes), (10, boxes)]


@pytest.mark.parametrize("split", ["train", "val"])
def test_a_clip_with_no_split_follows_its_scene(folder, split):
    found = clips(folder, f"yard.mp4,farm,,no,no,,\ncounted,farm,{split},no,no,,1")
    assert [clip.split for clip in found] == [split, split]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "lists no clips"),
        ("gone.mp4,a,val,no,no,,", "line 2: .*gone.mp4: no such"),
        ("yard.mp4,a,val,maybe,no,,", "smoke must be one of"),
        ("yard.mp4,a,val,yes,no,soon,", "onset_s must be"),
        ("yard.mp4,a,val,no,no,,0", "interval_s must be above 0"),
        ("counted,a,val,no,no,,", "interval_s is needed"),
        ("yard.mp4,a,val,no,no,,\nyard.mp4,b,train,no,no,,", "listed twice"),
        ("yard.mp4,a,val,no,no,,\ncounted,a,train,no,no,,1", "line 3: scene a is in both"),
    ],
)
def test_a_bad_manifest_row_is_named_with_its_cause(folder, rows, cause):
    with pytest.raises(BadInput, match=f"clips.csv.*{cause}"):
        clips(folder, rows)


def test_real_data_loads_whole_and_its_patches_and_textures_are_not_taken_as_clear(real_data):
    data = load_datasets([real_data])
    assert {still.dataset for still in data.stills} == {
        path.name for path in (real_data / "stills").iterdir()
    }
    assert all(still.is_clear == still.dataset.startswith("clear") for still in data.stills)
    assert not {s.group for s in data.only("train").stills} & {s.group for s in data.only("val").stills}
    assert sum(clip.is_lookout for clip in data.only("val").clips) == 10
