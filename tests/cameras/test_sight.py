import copy

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mishaps import FAULTS, HARMLESS, first_fault, noisy, through_h264, watch, with_clock, yard

from plumewatch.detection.sight import NEW_AIM_SECONDS, Sight, SightMonitor, focus

YARD = yard(0)


def filmed(alter, start=60, end=np.inf):
    """The yard as a camera with a clock gives it, altered for a while."""
    return lambda t: with_clock(noisy(alter(YARD, t - start) if start <= t < end else YARD, t), t)


def faulty_times(sights):
    return [t for t, sight in sights if sight.fault]


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_reported_within_a_minute_holds_and_clears_by_itself(name):
    reason, alter = FAULTS[name]
    sights = watch(filmed(alter, 60, 200), 240, step=1)
    assert {sight.fault for t, sight in sights if 120 <= t < 200} == {reason}
    assert 60 < min(faulty_times(sights)) < max(faulty_times(sights)) < 220


@pytest.mark.parametrize("name", FAULTS)
def test_something_that_passes_is_no_fault(name):
    assert not first_fault(watch(filmed(FAULTS[name][1], 60, 80), 140, step=2))


@pytest.mark.parametrize("name", HARMLESS)
def test_weather_and_light_are_no_fault_coming_or_going(name):
    assert not first_fault(watch(filmed(HARMLESS[name], 60, 500), 700, step=4))


@pytest.mark.parametrize("light", [1, 0.06], ids=["day", "night"])
@pytest.mark.parametrize("overlay", [with_clock, lambda picture, t: picture], ids=["clock", "plain"])
def test_a_frozen_picture_is_reported_and_clears(overlay, light):
    sights = watch(lambda t: overlay(noisy(YARD * light, 60 if 60 <= t < 200 else t), t), 240, step=1)
    assert {sight.fault for t, sight in sights if 120 <= t < 200} == {"frozen"}
    assert 60 < min(faulty_times(sights)) < max(faulty_times(sights)) < 220


@pytest.mark.parametrize("light", [1, 0.06, 0], ids=["day", "night", "black"])
@pytest.mark.parametrize("key_seconds", [2, 40])
def test_a_still_room_is_not_frozen_though_h264_repeats_its_pixels(key_seconds, light):
    room = through_h264(lambda t: with_clock(noisy(YARD * light, t, 0.5), t), key_seconds)
    assert not first_fault(watch(room, 130))


def test_a_sensor_that_freezes_behind_the_encoder_is_reported():
    room = through_h264(lambda t: with_clock(noisy(YARD, min(t, 20)), t), key_seconds=2, rate=10)
    assert first_fault(watch(room, 120))[1] == "frozen"


def test_a_new_aim_is_accepted_after_the_stated_time_and_then_guarded():
    sights = watch(lambda t: noisy(yard(int(t >= 60) + int(t >= 900)), t), 960, step=4)
    assert {sight.fault for t, sight in sights if 120 <= t < 60 + NEW_AIM_SECONDS} == {"moved"}
    assert {sight.fault for t, sight in sights if 80 + NEW_AIM_SECONDS <= t < 900} == {None}
    assert sights[-1][1].fault == "moved"


@pytest.mark.parametrize("name", ["black tape", "cloth", "blur of 1.5%"])
def test_a_cover_or_blur_is_never_accepted(name):
    reason, alter = FAULTS[name]
    assert watch(filmed(alter), 7200, step=20)[-1][1].fault == reason


def test_a_lens_that_mists_over_an_hour_is_reported():
    mist = filmed(lambda picture, age: cv2.GaussianBlur(picture, (0, 0), 0.1 + age / 400))
    assert watch(mist, 3600, step=20)[-1][1].fault == "blurred"


def test_a_lens_cap_at_start_up_is_a_fault_and_a_start_at_night_is_not():
    assert first_fault(watch(lambda t: noisy(np.full((240, 320), 110.0), t), 60))[1] == "covered"
    night = watch(lambda t: noisy(np.full((240, 320), 35.0), t, 8), 120)
    assert {sight for _, sight in night} == {Sight(None, too_dark_for_smoke=True)}


def test_a_night_that_never_ends_is_a_cover():
    sights = watch(lambda t: np.zeros((240, 320), np.uint8), 26 * 3600, step=900)
    assert first_fault(sights) == (24 * 3600, "covered")


def test_darkness_is_announced_but_a_flash_does_not_end_it():
    sights = watch(lambda t: noisy(YARD * (0.05 if 60 <= t < 300 and not 200 <= t < 210 else 1), t), 360, 2)
    dark = [t for t, sight in sights if sight.too_dark_for_smoke]
    assert 60 <= dark[0] < 120 < 300 < dark[-1] < 358
    assert max(np.diff(dark)) == 2


def test_smoke_that_fills_the_view_is_not_blamed_on_the_lens():
    def smoke(_, age):
        billows = np.random.default_rng(int(age)).normal(150, 25, (9, 12))
        return cv2.resize(billows, (320, 240), interpolation=cv2.INTER_CUBIC)

    assert first_fault(watch(filmed(smoke), 200, step=2))
    assert not first_fault(watch(filmed(smoke), 200, step=2, smoke=True))


def test_a_view_that_smoke_slowly_blanks_out_is_not_called_clear():
    monitor, whiteout = SightMonitor(), filmed(HARMLESS["fog"], 60, 900)
    watch(whiteout, 240, 4, smoke=True, monitor=monitor)
    sights = watch(whiteout, 700, 4, monitor=monitor, start=240)
    assert all(sight.fault == "covered" for t, sight in sights if t < 900)
    assert sights[-1][1].fault is None


@pytest.mark.parametrize("name", FAULTS)
def test_a_suspicion_of_smoke_does_not_hide_a_fault(name):
    assert first_fault(watch(filmed(FAULTS[name][1]), 120, step=2, smoke=True))


def test_a_slow_webcam_is_judged_on_more_than_one_frame():
    looks = [0, 1, 1, 2, 3, None, 4, 5, None, None]

    def picture_at(t):
        look = looks[int(t // 900)]
        return noisy(np.full(YARD.shape, 110.0), t) if look is None else noisy(YARD, look)

    assert faulty_times(watch(picture_at, 9000, step=900)) == [8100]


def test_a_change_of_size_or_shape_is_no_fault():
    def picture_at(t):
        return noisy(YARD if t < 60 else cv2.resize(YARD, (640, 480)) if t < 160 else yard(1)[:180], t)

    assert not first_fault(watch(picture_at, 260, step=2))


def test_a_copy_goes_its_own_way():
    monitor, covered = SightMonitor(), filmed(FAULTS["cloth"][1])
    watch(covered, 60, 2, monitor=monitor)
    assert first_fault(watch(covered, 60, 2, monitor=copy.deepcopy(monitor), start=60))
    assert not first_fault(watch(filmed(lambda picture, _: picture), 60, 2, monitor=monitor, start=60))


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.integers(1, 700), st.integers(1, 500), st.integers(1, 256), st.floats(0, 1e7))))
def test_no_size_content_or_time_upsets_it(looks):
    monitor, rng = SightMonitor(), np.random.default_rng(0)
    for width, height, top, t in looks:
        picture = rng.integers(0, top, (height, width), np.uint8)
        assert monitor.update(picture, t, False).fault in (None, "frozen", "covered", "blurred", "moved")
        assert 0 <= focus(picture) <= 100


def test_focus_falls_with_blur_and_hardly_with_the_light():
    readings = [focus(noisy(cv2.GaussianBlur(YARD, (0, 0), sigma), 0)) for sigma in (0.1, 1, 2, 4, 8)]
    assert readings == sorted(readings, reverse=True)
    assert readings[-1] < readings[0] / 2
    assert focus(noisy(YARD * 0.5, 0)) == pytest.approx(readings[0], rel=0.05)
