import cv2
import numpy as np
import pytest

from plumewatch.detection.picture import work_picture
from plumewatch.detection.steadying import Steadier
from plumewatch.synthetic.scenery import SyntheticScene

PICTURE = work_picture(SyntheticScene().frame(0))


def steadied(picture_at, gap=0.5):
    """`picture_at` takes the seconds that are left until the look."""
    steadier = Steadier()
    for left in np.arange(60 - gap, 0, -gap):
        if steadier.wants(left):
            steadier.keep(picture_at(left))
    return steadier.steadied(picture_at(0)).astype(int)


def with_blob(x, levels):
    bell = np.exp(-((np.arange(320) - x) ** 2 + (np.arange(240)[:, None] - 170) ** 2) / 150)
    picture = PICTURE.copy()
    picture[0] = np.clip(picture[0] + levels * bell + 0.5, 0, 255)
    return picture


def test_sensor_noise_is_more_than_halved():
    rng = np.random.default_rng(0)
    steady = steadied(lambda _: np.clip(PICTURE + rng.normal(0.5, 3, PICTURE.shape), 0, 255).astype(np.uint8))
    assert (steady - PICTURE).std() < 1.5


@pytest.mark.parametrize("gap", [0.5, 2, 5])
def test_something_blurred_that_passes_leaves_no_trace(gap):
    steady = steadied(lambda left: with_blob(200 - 5 * left, 120), gap)
    assert np.abs(steady - PICTURE).max() <= 2


@pytest.mark.parametrize("levels_a_minute", [6, 30, -30])
def test_a_growing_plume_loses_nothing(levels_a_minute):
    steady = steadied(lambda left: with_blob(200, levels_a_minute * (1 - left / 60)))
    assert np.abs(steady - with_blob(200, levels_a_minute)).max() <= 1


def test_smoke_that_billows_in_one_place_is_kept():
    steady = steadied(lambda left: with_blob(200, 70 + 25 * np.sin(3 * left + 1)))
    assert (steady - PICTURE)[0, 170, 200] > 45


def test_an_exposure_jump_and_a_nudge_leave_no_seams():
    earlier = np.roll(PICTURE, 2, axis=2)
    earlier[0] = cv2.convertScaleAbs(earlier[0], alpha=0.7)
    steady = steadied(lambda left: earlier if left > 1 else PICTURE)
    assert np.percentile(np.abs(steady - PICTURE)[0], 99) <= 3


def test_a_change_of_size_falls_back_to_the_frame_itself():
    assert np.array_equal(steadied(lambda left: PICTURE[:, :224] if left > 20 else PICTURE), PICTURE)
