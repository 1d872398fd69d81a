"""The shipped model through the public API, on rendered scenes."""

import cv2
import numpy as np
import pytest

from plumewatch import BadInput, Detector, Event, Options, load_model
from plumewatch.boxes import Box
from plumewatch.synthetic.layer import Layer, turbulence
from plumewatch.synthetic.scenery import SyntheticScene

SIZE = (320, 240)
ROOT = Box(0.44, 0.7, 0.46, 0.77)


@pytest.fixture(scope="module")
def model():
    return load_model()


def watch(detector, frame_at, seconds, rate=2, start=0.0):
    times = start + np.arange(round(seconds * rate)) / rate
    return [event for t in times if not detector.skips(t) for event in detector.update(frame_at(t), t)]


def steps(events, kind):
    return [event.event for event in events if event.kind == kind and event.event != "updated"]


def test_a_quiet_scene_raises_nothing(model):
    assert watch(Detector(model), SyntheticScene(size=SIZE).frame, 200) == []


@pytest.mark.parametrize("kind", ["smoke", "fire"])
@pytest.mark.parametrize("lit_at", [-30, 5])
def test_a_fire_is_found_at_its_place_even_if_it_burned_before_the_start(model, kind, lit_at):
    scene = SyntheticScene(size=SIZE, **{f"{kind}_at": lit_at})
    first = next(event for event in watch(Detector(model), scene.frame, 20) if event.kind == kind)
    assert first.event == "started"
    assert lit_at <= first.t <= max(lit_at, 0) + 15
    assert first.box.gap(ROOT) < 0.15


def test_one_fire_makes_one_event_of_each_kind_which_ends_after_it_is_out(model):
    burning, out = SyntheticScene(smoke_at=2, fire_at=4, size=SIZE), SyntheticScene(size=SIZE)
    detector = Detector(model)
    during = watch(detector, burning.frame, 200)
    assert steps(during, "smoke") == steps(during, "fire") == ["started"]
    after = watch(detector, out.frame, 1500, rate=0.2, start=200)
    assert steps(after, "smoke") == steps(after, "fire") == ["ended"]
    assert len({event.id for event in during + after}) == 2
    assert detector.open_alarms == []


def test_the_frame_rate_does_not_move_an_alarm(model):
    scene = SyntheticScene(fire_at=3, size=SIZE)
    slow, fast = (watch(Detector(model), scene.frame, 12, rate)[0].t for rate in (2, 30))
    assert slow == pytest.approx(fast, abs=0.6)


def test_flame_is_found_at_one_frame_a_minute(model):
    events = watch(Detector(model), SyntheticScene(fire_at=200, size=SIZE).frame, 600, rate=1 / 60)
    assert steps(events, "fire") == ["started"]


def test_a_covered_lens_does_not_end_an_alarm(model):
    detector = Detector(model)
    watch(detector, SyntheticScene(fire_at=0, size=SIZE).frame, 10)
    rng = np.random.default_rng(0)
    events = watch(detector, lambda t: rng.integers(88, 93, SIZE[::-1], dtype=np.uint8), 200, start=10)
    assert detector.sight.fault is not None
    assert "ended" not in steps(events, "fire")


@pytest.mark.parametrize("grey", [60, 190])
def test_smoke_that_fills_the_view_is_an_alarm_that_stays_open(model, grey):
    scene, shape = SyntheticScene(size=SIZE), SIZE[::-1]

    def filling(t):
        frame, rolls = scene.frame(t), turbulence(shape, (60, 60), (t / 5, t / 9))
        alpha = np.clip((t - 20) / 20 - np.linspace(0, 1, shape[0])[:, None] + 0.1 * rolls, 0, 1)
        Layer(0, 0, alpha, cv2.merge([cv2.convertScaleAbs(grey + 8 * rolls)] * 3)).paint(frame)
        return frame

    assert steps(watch(Detector(model), filling, 300, rate=1), "smoke") == ["started"]


def test_a_gap_in_the_frames_does_not_end_an_alarm(model):
    detector, out = Detector(model), SyntheticScene(size=SIZE)
    watch(detector, SyntheticScene(fire_at=0, size=SIZE).frame, 10)
    assert "ended" not in steps(watch(detector, out.frame, 5, start=86_400), "fire")


def test_a_restart_or_a_new_model_keeps_the_id(model):
    carried = Event("started", "fire", "kept", 9999.0, Box(0.4, 0.55, 0.5, 0.78), 0.9)
    detector, scene = Detector(model, open_alarms=[carried]), SyntheticScene(fire_at=-50, size=SIZE)
    events = watch(detector, scene.frame, 60)
    detector.model = load_model()
    events += watch(detector, scene.frame, 60, start=60)
    assert steps(events, "fire") == []
    assert [alarm.id for alarm in detector.open_alarms if alarm.kind == "fire"] == ["kept"]


def test_an_ignored_place_is_silent_for_its_kind_only_and_smoke_grows_out_of_it(model):
    scene = SyntheticScene(smoke_at=0, fire_at=0, size=SIZE)
    bed = [(0.3, 0.48), (0.6, 0.48), (0.6, 0.9), (0.3, 0.9)]
    events = watch(Detector(model, Options(ignore={"fire": [bed], "smoke": [bed]})), scene.frame, 25)
    assert (steps(events, "fire"), steps(events, "smoke")) == ([], ["started"])


def test_a_copy_goes_its_own_way(model):
    detector, quiet = Detector(model), SyntheticScene(size=SIZE)
    watch(detector, quiet.frame, 5)
    assert watch(detector.copy(), SyntheticScene(fire_at=5, size=SIZE).frame, 10, start=5)
    assert watch(detector, quiet.frame, 10, start=5) == []


def test_more_reach_looks_at_finer_blocks(model):
    detector = Detector(model, Options(reach=1280))
    watch(detector, SyntheticScene(size=(1280, 960)).frame, 180, rate=1 / 60)
    assert detector.block_scores["smoke"].shape == (60, 80)


@pytest.mark.parametrize(
    "shape", [(1, 1), (3, 4000, 3), (4000, 3, 3), (479, 641, 4), (100, 100, 1), (2160, 3840, 3)]
)
def test_any_size_or_channel_count_is_taken_even_mid_sequence(model, shape):
    detector, rng = Detector(model), np.random.default_rng(0)
    still = rng.integers(100, 110, shape, dtype=np.uint8)
    frames = [SyntheticScene().frame(0), still, still, still + 1]
    assert [detector.update(frame, index) for index, frame in enumerate(frames)] == [[]] * 4
    assert np.isfinite(detector.block_scores["fire"]).all()


def test_a_clock_set_back_does_not_blind_it(model):
    detector = Detector(model)
    watch(detector, SyntheticScene(size=SIZE).frame, 5, start=1e6)
    assert steps(watch(detector, SyntheticScene(fire_at=0, size=SIZE).frame, 10), "fire") == ["started"]


def test_a_flame_is_found_at_night_in_infrared_grey(model):
    lit, dark = SyntheticScene(fire_at=2, size=SIZE), SyntheticScene(size=SIZE)

    def infrared(t):
        red, unlit = (cv2.extractChannel(scene.frame(t), 2) for scene in (lit, dark))
        return cv2.add(unlit // 3, cv2.subtract(red, unlit))

    assert steps(watch(Detector(model), infrared, 15), "fire") == ["started"]


@pytest.mark.parametrize(
    ("frame", "t", "cause"),
    [
        (None, 0, "uint8"),
        (np.zeros((9, 9, 3), np.float32), 0, "uint8"),
        (np.zeros((0, 9, 3), np.uint8), 0, "height × width"),
        (np.zeros((9, 9, 2), np.uint8), 0, "channels"),
        (np.zeros((9, 9, 3), np.uint8), float("nan"), "time"),
    ],
)
def test_a_wrong_frame_or_time_is_named(model, frame, t, cause):
    with pytest.raises(BadInput, match=cause):
        Detector(model).update(frame, t)
