import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch_export.adaptation import Footage, Mark, footage, painted
from plumewatch_export.adaptation.files import parse_box, parse_time
from plumewatch_export.adaptation.footage import DENSE_FRAMES, Thinning, loaded

FRAME = np.zeros((24, 32, 3), np.uint8)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_painted_boxes_cover_exactly_the_painted_blocks(mask):
    covered = np.zeros_like(mask)
    for box in painted(mask):
        covered[box.slices(*mask.shape)] = True
    assert (covered == mask).all()


def test_hour_of_video_is_thinned_but_not_around_its_mark():
    thinning = Thinning([Mark(t=3000)])
    kept = np.array([t for t in np.arange(0, 3600, 0.04).tolist() if not thinning.skips(t)])
    assert len(kept) < DENSE_FRAMES + 130
    assert np.diff(kept).max() < 61
    assert (abs(kept - 3000) < 10).sum() >= 38
    assert "one frame a minute" in thinning.notes("clip")[0]


@pytest.mark.parametrize("shape", [(90, 160), (90, 160, 1), (90, 160, 4), (1080, 1920, 3)])
def test_any_frame_that_the_detector_takes_is_taken(shape):
    [clip] = loaded([Footage("clip", [(0, np.zeros(shape, np.uint8))])], [])
    assert clip.frames[0][1].shape == (208, 368, 3)


@pytest.mark.parametrize(
    ("times", "mark", "cause"),
    [
        ([0], Mark(), "two frames or more"),
        ([0, 2, 1], Mark(), "do not rise"),
        ([0, float("nan")], Mark(), "do not rise"),
        ([0, 1, 2], Mark(t=60), "outside its 0 to 2 s"),
        (range(20), Mark(), "past 10 frames"),
    ],
)
def test_unusable_footage_is_named_with_its_cause(monkeypatch, times, mark, cause):
    monkeypatch.setattr(footage, "MOST_FRAMES", 10)
    with pytest.raises(BadInput, match=f"clip.*{cause}"):
        loaded([Footage("clip", ((t, FRAME) for t in times), [mark])], [])


@pytest.mark.parametrize("text", ["0.1,0.2,0.3,0.4", "0.10 0.20 0.30 0.40", "[0.1, 0.2, 0.3, 0.4]"])
def test_box_can_be_pasted_from_scan(text):
    assert parse_box(text) == Box(0.1, 0.2, 0.3, 0.4)


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1:30.5", 90.5), ("1:00:02.0", 3602)])
def test_time_can_be_pasted_from_scan(text, seconds):
    assert parse_time(text) == seconds
