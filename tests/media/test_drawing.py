import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.boxes import Box
from plumewatch.drawing import COLOURS, annotate, snapshot

MARK = ("fire", Box(0.25, 0.25, 0.75, 0.75), 0.9)


@pytest.mark.parametrize("limit", [100_000, 5_000])
def test_pure_noise_cannot_push_a_snapshot_over_its_limit(limit):
    noise = np.random.default_rng(0).integers(0, 2, (720, 960, 3), np.uint8) * 255
    jpeg = snapshot(noise, [MARK], max_bytes=limit)
    assert len(jpeg) <= limit
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape[1] > 60


def test_box_and_blocks_land_in_their_place_and_leave_the_frame_alone():
    frame = np.zeros((240, 320, 3), np.uint8)
    picture = annotate(frame, [MARK], {"smoke": np.array([[0, 0, 0, 1.0], [0, 0, 0, 0.1]])})
    assert tuple(picture[120, 80]) == COLOURS["fire"]
    assert picture[10, 300, 0] > 100
    assert not picture[230, 300].any()
    assert not picture[10, 10].any()
    assert not frame.any()


@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from([(), (1,), (3,), (4,)]), st.floats(-1, 2))
def test_no_size_channel_count_or_box_breaks_drawing(height, width, channels, edge):
    frame = np.zeros((height, width, *channels), np.uint8)
    picture = annotate(frame, [("smoke", Box(edge, edge, 2, 2), 1)], {"fire": np.ones((3, 4))}, "0:01")
    assert picture.shape == (height, width, 3)
