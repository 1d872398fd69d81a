import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.boxes import Box
from plumewatch.events import Event
from plumewatch_export.datasets import Clip, Still
from plumewatch_export.evaluation.clip_scores import score_clip, score_clips
from plumewatch_export.evaluation.looping import forward_and_back
from plumewatch_export.evaluation.still_scores import score_stills
from plumewatch_export.evaluation.uncertainty import rate, share

PLUME, ELSEWHERE = Box(0.4, 0.4, 0.6, 0.6), Box(0, 0, 0.1, 0.1)


def clip(smoke, fire, **fields):
    return Clip(Path("clip"), "scene", "val", smoke, fire, **fields)


def alarm(t, kind="smoke", box=PLUME, phase="started"):
    return Event(phase, kind, "id", t, box, 1.0)


LOOKOUT = clip("yes", "no", onset_s=2400, is_lookout=True, boxes={2520: [PLUME]})


@pytest.mark.parametrize(
    "event", [alarm(2340), alarm(2500, "fire"), alarm(2500, box=ELSEWHERE), alarm(2500, phase="updated")]
)
def test_a_lookout_plume_is_not_found_by_the_wrong_alarm(event):
    score = score_clip(LOOKOUT, [event])
    assert (score.found, score.delay_s, score.false_alarms) == (False, math.inf, int(event.t < 2400))


def test_delay_is_to_the_first_right_alarm_in_any_order():
    score = score_clip(LOOKOUT, [alarm(3000), alarm(2400, box=Box(0.6, 0.6, 0.7, 0.7)), alarm(60)], 4800)
    assert (score.delay_s, score.delay_from_first_box_s, score.false_alarms, score.clear_s) == (
        0,
        -120,
        1,
        2400,
    )


def test_misses_are_not_left_out_of_the_median():
    assert score_clips([LOOKOUT] * 3, [[alarm(2460)], [alarm(3000)], []]).lookout_delay_s == 600
    assert score_clips([LOOKOUT] * 2, [[alarm(2460)], []]).lookout_delay_s == math.inf


def test_faint_and_already_burning_lookouts_count_only_where_they_can():
    clips = [clip("faint", "no", onset_s=60, is_lookout=True), clip("yes", "no", onset_s=0, is_lookout=True)]
    figures = score_clips(clips, [[alarm(0), alarm(90)], [alarm(0)]])
    assert (str(figures.lookout_found), str(figures.lookout_false)) == ("1/1", "1/1")


def test_a_smoke_alarm_finds_a_close_fire_only_where_there_is_smoke():
    clips = [clip("yes", "yes", onset_s=0), clip("unknown", "yes"), clip("unknown", "unknown")]
    figures = score_clips(clips, [[alarm(2), alarm(5, "fire")], [alarm(2)], [alarm(2)]])
    assert [(s.found, s.flame_delay_s) for s in figures.clips] == [(True, 5), (False, math.inf), (None, None)]
    assert figures.clear_false.of == 0


def test_hours_with_smoke_do_not_dilute_the_false_alarm_rate():
    clips = [LOOKOUT, clip("no", "no", light="night")]
    rates = score_clips(clips, [[alarm(2500)], [alarm(1), alarm(9)]], [4800, 1800]).false_alarm_rates
    assert (rates["day"].events, rates["day"].hours) == (0, pytest.approx(2 / 3))
    assert (rates["night"].per_hour, rates["all"].events) == (4, 2)


def test_bounds_match_their_closed_forms():
    assert share([True] * 5).low == pytest.approx(0.025 ** (1 / 5))
    assert share([False] * 10).high == pytest.approx(1 - 0.025 ** (1 / 10))
    assert rate(0, 2).upper == pytest.approx(-math.log(0.05) / 2)
    assert rate(0, 0).upper is None


SCORES = st.lists(st.sampled_from([0.0, 0.3, 0.5, 1.0]), min_size=1, max_size=8)


@given(SCORES, SCORES)
def test_roc_area_counts_ties_as_half_and_unknown_photos_not_at_all(smoky, clear):
    labels = [{"smoke": [PLUME]}] * len(smoky) + [{"smoke": [], "fire": []}] * len(clear)
    labels += [{"fire": [PLUME]}, {"fire": [PLUME], "smoke": []}]
    stills = [Still(Path("a"), "set", "g", "val", label) for label in labels]
    figures = score_stills(stills, [{"smoke": s, "fire": 0} for s in [*smoky, *clear, 1, 1]])["smoke"]
    assert figures.roc_area == pytest.approx(np.mean([(s > c) + (s == c) / 2 for s in smoky for c in clear]))
    assert (figures.false_alarms.count, figures.false_alarms.of) == (sum(c >= 0.5 for c in clear), len(clear))


def test_a_loop_has_no_cut_and_keeps_the_pace():
    frames = [(t, np.full((2, 2), n)) for n, t in enumerate([0, 1, 3])]
    played = [(t, frame[0, 0]) for t, frame in forward_and_back(frames, 11)]
    assert played == [(0, 0), (1, 1), (3, 2), (5, 1), (6, 0), (7, 1), (9, 2), (11, 1)]
    assert len(list(forward_and_back(frames, 2))) == 3
    assert len(list(forward_and_back(frames[:1], 60))) == 1
