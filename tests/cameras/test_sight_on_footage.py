"""The figures of docs/cameras.md. Run with `pytest -m heavy -s` to see them."""

import copy
import time
from collections import Counter

import cv2
import numpy as np
import pytest
from support.mishaps import FAULTS, HARMLESS, first_fault, noisy, through_h264, watch, with_clock

from plumewatch.detection.sight import SightMonitor
from plumewatch_export.datasets import load_datasets

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]

ONSET = 121  # Just after a check, which is the worst moment.


class Footage:
    """A clip's looks at the working size. Calling it loops them forward and back."""

    def __init__(self, clip):
        self.clip, self.times, self.looks = clip, [], []
        for t, frame, _ in clip.frames(skips=lambda t: t < len(self.times) / 2, detail=640):
            scale = (320 * 240 / frame[..., 0].size) ** 0.5
            size = [round(side * scale / 2) * 2 for side in frame.shape[1::-1]]
            self.looks.append(
                cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)
            )
            self.times.append(t)
        self.step = float(np.median(np.diff(self.times)))

    def __call__(self, t):
        turn = 2 * len(self.looks) - 2
        index = int(t / self.step) % turn
        return self.looks[min(index, turn - index)]


@pytest.fixture(scope="module")
def footage(real_data):
    return [Footage(clip) for clip in load_datasets([real_data / "clips/clips.csv"]).clips]


@pytest.fixture(scope="module")
def settled(footage):
    """Each clear clip from a fixed camera, and a monitor that has watched it under a clock."""
    pairs = [(film, SightMonitor()) for film in footage if film.clip.is_clear and film.clip.camera == "fixed"]
    for film, monitor in pairs:
        watch(lambda t, film=film: with_clock(noisy(film(t), t), t), ONSET, 4, monitor=monitor)
    return pairs


def outcomes(settled, picture_at, seconds):
    return {
        film.clip.name: first_fault(
            watch(lambda t, film=film: with_clock(picture_at(film, t), t), seconds, 4, False, own, ONSET + 3)
        )
        for film, monitor in settled
        for own in [copy.deepcopy(monitor)]
    }


def test_no_real_clip_raises_a_fault(footage):
    faults, looks, cpu = [], 0, 0.0
    for film in footage:
        for every in (1, 15) if film.step >= 60 else (1,):
            monitor, timed = SightMonitor(), list(zip(film.times, film.looks, strict=True))[::every]
            faults.append((film.clip.name, first_fault((t, monitor.update(p, t, False)) for t, p in timed)))
        if film.step < 1:
            began = time.process_time()
            faults.append((film.clip.name, first_fault(watch(film, 600))))
            looks, cpu = looks + 1200, cpu + time.process_time() - began
    clear = sum(film.clip.is_clear for film in footage)
    print(f"\n{len(footage)} clips, {clear} clear, {looks // 1200} looped; {cpu / looks * 1e3:.3f} ms a look")
    assert not [fault for fault in faults if fault[1]]


def test_no_still_scene_is_taken_for_frozen_through_h264(settled):
    for film, _ in settled:
        still = through_h264(lambda t, film=film: with_clock(noisy(film(0), t, 0.5), t), key_seconds=10)
        assert not first_fault(watch(still, 100)), film.clip.name


def summarise(name, reason, found, onset=ONSET):
    delays = [fault[0] - onset for fault in found.values() if fault]
    reasons = Counter(fault[1] for fault in found.values() if fault)
    missed = [clip for clip, fault in found.items() if not fault]
    print(f"\n{name}: {len(delays)}/{len(found)}, {sum(delay <= 60 for delay in delays)} within a minute")
    print(f"median {np.median(delays)} s, worst {max(delays)} s")
    print(dict(reasons), "missed:", missed)
    return reasons[reason] / len(found)


@pytest.mark.parametrize("name", FAULTS)
def test_faults_are_reported_within_a_minute(settled, name):
    reason, alter = FAULTS[name]
    found = outcomes(settled, lambda film, t: noisy(alter(film(t), t - ONSET), t), 57)
    assert summarise(name, reason, found) >= 0.9


def test_a_frozen_picture_is_reported_within_a_minute(settled):
    assert summarise("frozen", "frozen", outcomes(settled, lambda film, _: noisy(film(0), 0), 57)) == 1


def test_a_sensor_that_freezes_behind_the_encoder_is_mostly_reported(settled):
    found = {}
    for film, _ in settled:
        frozen = through_h264(lambda t, film=film: with_clock(noisy(film(0), min(t, 9)), t), 2, rate=10)
        found[film.clip.name] = first_fault(watch(frozen, 189, 4))
    assert summarise("frozen behind H.264", "frozen", found, onset=9) >= 0.5


@pytest.mark.parametrize("name", HARMLESS)
def test_weather_and_light_are_seldom_a_fault(settled, name):
    found = outcomes(settled, lambda film, t: noisy(HARMLESS[name](film(t), t - ONSET), t), 300)
    false = {clip: fault[1] for clip, fault in found.items() if fault}
    print(f"\n{name}: {len(false)}/{len(found)} {false}")
    assert len(false) <= 2
