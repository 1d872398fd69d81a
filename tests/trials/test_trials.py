import json
import math
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from support.footage import save_video

from plumewatch.boxes import Box
from plumewatch.cli import main
from plumewatch.events import Event
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch_export.datasets import load_datasets
from plumewatch_export.trials import cases, checks, day, fires
from plumewatch_export.trials.catalogue import TRIALS, named
from plumewatch_export.trials.reels import Reel, backdrops
from plumewatch_export.trials.running import TrialFigures

EVERYWHERE = Box(0, 0, 1, 1)
NUISANCES = list(TRIALS)[list(TRIALS).index("exposure") : list(TRIALS).index("orange-people") + 1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    scene = SyntheticScene(fire_at=3, size=(320, 240))
    frames = [scene.frame(n / 2) for n in range(20)]
    save_video(folder / "fire.mp4", frames[6:], 2)
    save_video(folder / "yard.mp4", frames[:6], 2)
    save_video(folder / "ridge.mp4", frames[:6], 2)
    room = [frame.copy() for frame in frames[:6]]
    for step, frame in enumerate(room):
        frame[120:220, 45 * step : 45 * step + 30] = 200
    save_video(folder / "room.mp4", room, 2)
    (folder / "broken.mp4").write_bytes(b"junk")
    rows = [
        "path,split,smoke,fire,onset_s,light,lookout,interval_s",
        "fire.mp4,val,unknown,yes,0,day,no,",
        "yard.mp4,val,no,no,,day,no,",
        "room.mp4,val,no,no,,indoor,no,",
        "ridge.mp4,val,yes,no,120,day,yes,60",
        "broken.mp4,train,no,no,,day,no,",
    ]
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def clips(folder):
    return {clip.path.stem: clip for clip in load_datasets([folder]).only("val").clips}


class Scripted:
    """A detector that gives these (time, phase, kind) events, and looks at no other frame."""

    def __init__(self, script, box):
        self.script, self.box = list(script), box
        self.options = type("Options", (), {"reach": 640})

    def skips(self, t):
        return not self.script or t < self.script[0][0]

    def update(self, frame, t):
        _, phase, kind = self.script.pop(0)
        return [Event(phase, kind, kind, t, self.box, 0.9)]


def scripted(clip, *scripts, box=EVERYWHERE):
    detectors = iter([Scripted(script, box) for script in scripts])
    return cases.Case(clip, 0, [clip], lambda: next(detectors))


def eval_trials(*arguments):
    return CliRunner().invoke(main, ["eval", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("name", NUISANCES)
def test_a_nuisance_is_not_a_no_op_and_does_not_stain_the_clip(clips, name):
    class Peeking(cases.Case):
        def watch(self, footage, times):
            assert max(times) >= 180
            self.frames = {t: footage(t) for t in (3, 41, 76, 131, 178)}
            assert np.array_equal(footage(76), self.frames[76])
            return iter(())

    everything = list(clips.values())
    for variant in range(3):
        case = Peeking(TRIALS[name].clips(everything)[0], variant, backdrops(everything), None)
        before = np.stack(case.clear.frames)
        TRIALS[name].check(case)
        assert np.array_equal(before, np.stack(case.clear.frames))
        assert {(frame.shape, frame.dtype.name) for frame in case.frames.values()} == {
            ((240, 320, 3), "uint8")
        }
        changed = [np.abs(frame.astype(int) - case.clear(t)) > 20 for t, frame in case.frames.items()]
        assert max(change.sum() for change in changed) > 300


@pytest.mark.parametrize("light", ["day", "night", "infrared"])
def test_the_small_flame_is_no_wider_than_stated(light):
    staged = fires.flame(lambda t: np.full((240, 320, 3), 20, np.uint8), 5, start=1, light=light)
    widths = [(staged.footage(t).max(axis=(0, 2)) > 150).sum() for t in np.arange(1, 6, 0.5)]
    assert 3 <= np.median(widths) <= 6
    assert staged.footage(0.5).max() < 30


@pytest.mark.parametrize(
    ("script", "box", "passed", "delay"),
    [
        ([(35, "started", "smoke")], EVERYWHERE, True, 15),
        ([(36, "started", "smoke")], EVERYWHERE, False, 16),
        ([(10, "started", "smoke")], EVERYWHERE, False, math.inf),
        ([(25, "started", "fire")], EVERYWHERE, False, math.inf),
        ([(25, "started", "smoke")], Box(0.99, 0.99, 1, 1), False, math.inf),
    ],
)
def test_a_late_early_misplaced_or_wrong_alarm_is_not_a_find(clips, script, box, passed, delay):
    outcome = TRIALS["near-smoke"].check(scripted(clips["yard"], script, box=box))
    assert (outcome.passed, outcome.delay_s) == (passed, delay)


def test_a_flapping_endless_or_doubled_alarm_is_not_one_event(clips):
    starts = [(25, "started", "fire"), (30, "started", "smoke")]
    ends = [(700, "ended", "fire"), (1200, "ended", "smoke")]

    def passes(check, script):
        return check(scripted(clips["yard"], script)).passed

    assert passes(checks.one_staged_fire, [*starts, (40, "updated", "fire"), *ends])
    assert not passes(checks.one_staged_fire, starts + ends[:1])
    assert not passes(checks.one_staged_fire, [*starts, (300, "ended", "fire"), ends[1]])
    assert not passes(checks.one_staged_fire, [*starts, (90, "started", "fire"), *ends])
    assert passes(checks.one_real_fire, starts)
    assert not passes(checks.one_real_fire, [])
    assert not passes(checks.one_real_fire, [starts[0], (300, "ended", "fire")])


def test_a_frame_rate_that_changes_the_alarms_fails(clips):
    def passes(check, name, *times):
        scripts = [[(t, "started", "smoke") for t in run] for run in times]
        return check(scripted(clips[name], *scripts)).passed

    assert passes(checks.alike_at_any_rate, "fire", [3], [4])
    assert not passes(checks.alike_at_any_rate, "fire", [3], [8])
    assert not passes(checks.alike_at_any_rate, "fire", [3], [])
    assert passes(checks.blended_lookout, "ridge", [180], [150])
    assert not passes(checks.blended_lookout, "ridge", [180], [240])
    assert not passes(checks.blended_lookout, "ridge", [180], [30, 180])


def test_a_night_alarm_is_not_diluted_by_the_rest_of_the_day(clips):
    outcome = day.quiet_day(scripted(clips["yard"], [(12 * day.HOUR, "started", "fire")]))
    rates = TrialFigures.of({"yard": outcome}).false_alarm_rates
    assert sum(rate.hours for rate in rates.values()) == pytest.approx(24)
    assert [key for key, rate in rates.items() if rate.events] == ["night, 2 frames a second"]
    assert rates["night, 2 frames a second"].per_hour == pytest.approx(1.2)


@cache
def _fade():
    return Reel([0, 60, 180], [np.full((2, 2, 3), level, np.uint8) for level in (0, 60, 180)])


@given(st.floats(0, 1e5))
def test_a_time_lapse_plays_forward_and_back_without_a_cut(t):
    assert abs(int(_fade()(t)[0, 0, 0]) - (180 - abs(t % 360 - 180))) <= 0.51


def test_failures_are_named_and_pictured_and_a_broken_clip_is_not_a_pass(folder, tmp_path):
    # This fire is labelled clear, so its trial must fail.
    (tmp_path / "clips.csv").write_text(
        "path,smoke,fire\n" + "".join(f"{folder}/{name}.mp4,no,no\n" for name in ("fire", "yard", "broken"))
    )
    result = eval_trials(
        tmp_path, "--split=all", "--trials", "Unaltered", "--json", "--plots", tmp_path / "p"
    )
    trial = json.loads(result.stdout)["trials"]["unaltered"]
    assert (trial["passed"]["count"], trial["passed"]["of"], trial["failing"]) == (1, 2, ["0-fire"])
    assert [path.name for path in (tmp_path / "p").iterdir()] == ["unaltered-0-fire.png"]
    assert result.exit_code == 1
    assert "broken.mp4" in result.stderr


def test_the_table_gives_counts_and_rates(folder):
    lines = eval_trials(folder, "--trials", "start-up-real,slow-webcam").stdout.splitlines()
    assert any(line.split()[:2] == ["start-up-real", "1/2"] for line in lines)
    assert any(line.startswith("FAILED start-up-real/1-ridge") for line in lines)
    assert any("1 frame in 15 minutes" in line for line in lines)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--trials", "rain,snow"], "no trial 'snow'"),
        (["--trials", "--loop", 5], "do not apply"),
        (["--trials", "lookout-live", "--split", "train"], "no clip in the train split"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(folder, arguments, cause):
    result = eval_trials(folder, *arguments)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_slow_trials_run_only_when_asked_for():
    assert set(named("all")) - set(named("quick")) == {"lookout-live", "24-hours"}
    assert named("rain, quick").count("rain") == 1
