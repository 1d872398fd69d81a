import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.boxes import Box
from plumewatch.detection.changes import changed_window
from plumewatch.detection.emphasis import emphasised
from plumewatch.detection.matching import shake
from plumewatch.detection.pace import FAR
from plumewatch.detection.picture import GRAIN, work_picture, work_size
from plumewatch.detection.scene import CHANGE_GAIN, NO_CHANGE, Scene, View
from plumewatch.synthetic.scenery import SyntheticScene

FRAME = SyntheticScene().frame(0)
PICTURE = work_picture(FRAME)


def levels(plane):
    return np.abs(plane.astype(int) - NO_CHANGE) / CHANGE_GAIN


@given(st.floats(0.5, 1.1))
def test_an_exposure_jump_is_no_change(gain):
    view = Scene(FAR, PICTURE, 0).look(work_picture((FRAME * gain).clip(0, 255).astype(np.uint8)), 60)
    assert levels(view.luma_change).mean() < 1
    assert levels(view.motion).mean() < 1


@given(st.integers(-3, 3), st.integers(-3, 3))
def test_shake_is_no_change(down, right):
    moved = np.roll(PICTURE, (down, right), axis=(1, 2))
    assert shake(PICTURE[0], moved[0]) == (down, right)
    # Exposure is matched first, so a shift leaves a small error in gain, but no edges.
    change = Scene(FAR, PICTURE, 0).look(moved, 60).luma_change
    assert (levels(change) <= 0.02 * moved[0] + 0.5).all()


def test_haze_over_the_whole_view_is_not_taken_for_exposure():
    view = Scene(FAR, PICTURE, 0).look(work_picture(FRAME // 2 + 90), 60)
    assert levels(view.luma_change).mean() > 10


def test_a_held_place_is_not_absorbed_with_the_rest():
    scene, marked = Scene(FAR, PICTURE, 0), PICTURE.copy()
    marked[0, 160:180, 40:60] += 40
    marked[0, 160:180, 260:280] += 40
    for minute in range(1, 30):
        view = scene.look(PICTURE if minute < 12 else marked, minute * 60, held=[Box(0, 0.5, 0.5, 1)])
    assert levels(view.luma_change)[170, 50] > 25
    assert levels(view.luma_change)[170, 270] < 5


def test_the_far_pace_doubles_brightening_and_leaves_darkening_alone():
    marked = PICTURE.copy()
    marked[0, 160:180, 40:60] += 6
    marked[0, 160:180, 260:280] -= 6
    change = levels(emphasised(Scene(FAR, PICTURE, 0).look(marked, 60)).luma_change)
    assert (change[170, 50], change[170, 270], change[20, 20]) == (12, 6, 0)


def test_stacking_keeps_the_order_of_the_planes():
    view = View(*np.random.default_rng(0).integers(0, 256, (8, 32, 48), dtype=np.uint8))
    cropped = view.crop(slice(16, 32), slice(0, 16))
    assert np.array_equal(cropped.stacked(), np.dstack(cropped))


@given(st.integers(1, 20_000), st.integers(1, 20_000))
def test_the_work_picture_costs_about_the_same_for_any_frame(width, height):
    columns, rows = work_size(width, height)
    assert columns % GRAIN == rows % GRAIN == 0
    assert columns * rows == pytest.approx(320 * 240, rel=0.25)


@given(st.integers(0, 236), st.integers(0, 314))
def test_the_changed_window_holds_a_small_change_and_ignores_noise(top, left):
    noisy = work_picture(SyntheticScene().frame(1))[0]
    assert changed_window(PICTURE[0], noisy, []) is None
    noisy[top : top + 4, left : left + 4] ^= 0x40
    rows, columns = changed_window(PICTURE[0], noisy, [])
    assert rows.start <= top < rows.stop and columns.start <= left < columns.stop
    assert noisy[rows, columns].size <= 112 * 112
