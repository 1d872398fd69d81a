import pytest
from support.footage import save_picture, texture

from plumewatch.errors import BadInput
from plumewatch.media.folders import read_folder, timed_frames


def timed(folder, names, **options):
    for name in names:
        (folder / name).touch()
    return [(t, path.name) for t, path in timed_frames(folder, **options)]


def test_frame2_comes_before_frame10(tmp_path):
    names = ["frame10.jpg", "Frame2.JPG", "frame1.png", "._frame1.png", "notes.txt"]
    assert timed(tmp_path, names, interval=5) == [(0, "frame1.png"), (5, "Frame2.JPG"), (10, "frame10.jpg")]


@pytest.mark.parametrize(
    ("first", "second", "seconds"),
    [
        ("1700000000", "1700000060", 60),
        ("1700000000_+00900", "1700000060_-02400", 60),
        ("cam1_1700000000.25", "cam1_1700000001.5", 1.25),
        ("1700000000250", "1700000001500", 1.25),
        ("2024-12-31_23-59-30", "2025-01-01_00-00-30", 60),
        ("20240612T140500Z", "20240612T140600Z", 60),
        ("IMG_20240612_140500", "IMG_20240612_140600", 60),
        ("20240612140500", "20240612140600", 60),
        ("20240612140500250", "20240612140501000", 0.75),
        ("2024-06-12 14:05", "2024-06-12 14:06", 60),
        ("2024-06-12_14h05m00s", "2024-06-12_14h06m00s", 60),
        ("2024-06-12 at 12.59.30 PM", "2024-06-12 at 1.00.30 PM", 60),
        ("2024-06-12T14.05.00.250", "2024-06-12T14.05.01.000", 0.75),
        ("2024-10-27T02:59:30+02:00", "2024-10-27T02:00:30+01:00", 60),
        ("1700000000_20240612_140500", "1700000060_20240612_140500", 60),
    ],
)
def test_times_in_names_are_not_misread(tmp_path, first, second, seconds):
    names = [f"{first}.jpg", f"{second}.jpg"]
    assert timed(tmp_path, names, interval=7) == [(0, names[0]), (seconds, names[1])]


@pytest.mark.parametrize(
    "pattern", ["{:010}", "20240612_1405_frame{}", "1700000000_{}", "20240612_{:04}", "20240612_{:06}"]
)
def test_a_counter_is_not_taken_for_a_time(tmp_path, pattern):
    frames = timed(tmp_path, [f"{pattern.format(n)}.jpg" for n in range(1, 81)], interval=0.1)
    assert [t for t, _ in frames] == pytest.approx([n / 10 for n in range(80)])


def test_frames_of_one_second_do_not_share_a_time(tmp_path):
    frames = timed(tmp_path, [f"2024061214050{s}-0{n}.jpg" for s in (0, 1) for n in (0, 1)])
    assert [t for t, _ in frames] == [0, 0.5, 1, 1.5]


def test_one_stray_picture_does_not_lose_the_times_of_the_rest(tmp_path):
    errors = []
    frames = timed(tmp_path, ["1700000000.jpg", "1700000060.jpg", "latest.jpg"], on_error=errors.append)
    assert [t for t, _ in frames] == [0, 60]
    assert "latest.jpg" in str(errors[0])


def test_a_bad_frame_is_reported_and_the_rest_keep_their_times(tmp_path):
    save_picture(tmp_path / "1.jpg")
    (tmp_path / "2.jpg").write_bytes(b"junk")
    save_picture(tmp_path / "3.jpg", texture(size=(32, 32)))
    errors = []
    shots = list(read_folder(tmp_path, 2, on_error=errors.append))
    assert [(shot.t, shot.frame.shape) for shot in shots] == [(0, (48, 64, 3)), (4, (32, 32, 3))]
    assert len(errors) == 1
    with pytest.raises(BadInput, match=r"2\.jpg"):
        list(read_folder(tmp_path, 2))
    assert len(list(read_folder(tmp_path, 2, skips=lambda t: t == 2))) == 2
