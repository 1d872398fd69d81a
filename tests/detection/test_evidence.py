import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch import load_model
from plumewatch.boxes import Box
from plumewatch.detection.alarms import MOST_ALARMS, Alarms
from plumewatch.detection.pace import FAR, NEAR
from plumewatch.detection.regions import MOST_REGIONS, find_regions
from plumewatch.detection.rule import Rule
from plumewatch.detection.tracks import MOST_TRACKS, Track, Tracks

HERE, THERE = Box(0.1, 0.1, 0.2, 0.2), Box(0.8, 0.8, 0.9, 0.9)
LUMA = np.zeros((240, 320), np.uint8)
RULE = Rule(threshold=0, cap=2, haste=4)


def confirmed(box):
    track = Track(box, evidence=1)
    track.history.append((0.0, 0.9))
    return track


@given(st.sampled_from([0.1, 0.25, 0.5, 1.0]), st.floats(0.5, 30))
def test_time_to_an_alarm_depends_on_seconds_and_not_on_looks(step, margin):
    tracks, t = Tracks(), 0.0
    while not any(track.confirmed for track in tracks.live):
        tracks.update([(HERE, margin)], RULE, t := t + step, step, LUMA)
    assert t == pytest.approx(RULE.haste * max(RULE.cap / margin, 1), abs=step * 1.01)


@pytest.mark.parametrize("pace", [NEAR, FAR])
@pytest.mark.parametrize("kind", ["smoke", "fire"])
def test_no_single_look_raises_an_alarm_under_the_shipped_rules(pace, kind):
    assert load_model().reviewers[pace.name, kind].rule.evidence(100, pace.longest_step) < 1


def test_a_lost_track_keeps_its_evidence_for_a_while():
    tracks = Tracks()
    for t in range(3):
        tracks.update([(HERE, 9)], RULE, t, 1, LUMA)
    tracks.update([], RULE, 3, 1, LUMA)
    assert 0.5 < tracks.live[0].evidence < 0.75


def test_a_thing_that_moves_as_a_whole_gathers_less_than_one_that_stays():
    thing, rule = (
        np.random.default_rng(0).integers(0, 255, (8, 8), dtype=np.uint8).repeat(4, 0).repeat(4, 1),
        Rule(0, 2, 8, motion=1),
    )

    def evidence(speed):
        tracks = Tracks()
        for look in range(6):
            luma, left = LUMA.copy(), 40 + speed * look
            luma[100:132, left : left + 32] = thing
            tracks.update(
                [(Box(left / 320, 100 / 240, (left + 32) / 320, 132 / 240), 1.5)], rule, look, 1, luma
            )
        return tracks.live[0].evidence

    assert evidence(12) < 0.7 * evidence(0)


@pytest.mark.parametrize(("speed", "alarms"), [(0, True), (0.02, True), (0.05, False)])
def test_evidence_stays_at_its_place_when_a_cloud_moves_on(speed, alarms):
    tracks, seen = Tracks(), []
    for t in range(16):
        box = Box(speed * t, 0.1, speed * t + 0.1, 0.2)
        seen += [track.confirmed for track in tracks.update([(box, 9)], RULE, t, 1, LUMA)]
    assert any(seen) == alarms


@given(st.integers(0, 1000))
def test_work_is_bounded_when_every_block_responds(seed):
    rng, tracks = np.random.default_rng(seed), Tracks()
    for t in range(4):
        margins = rng.normal(-4, 3, (30, 40)).astype(np.float32)
        regions = find_regions(margins, -1)
        assert len(regions) == MOST_REGIONS and regions[0].margin == margins.max()
        tracks.update([(region.box, region.margin) for region in regions], RULE, t, 1, LUMA)
        assert len(tracks.live) <= MOST_TRACKS


def test_a_second_fire_is_not_hidden_by_an_open_alarm():
    alarms = Alarms()
    events = [alarms.report("fire", NEAR, confirmed(box), 0) for box in (HERE, HERE, THERE)]
    assert [event and event.event for event in events] == ["started", None, "started"]


@pytest.mark.parametrize(("lasted", "news"), [(5, None), (300, "started")])
def test_a_fire_beside_an_old_alarm_is_news_but_a_young_fire_may_show_in_parts(lasted, news):
    alarms = Alarms()
    alarms.report("fire", NEAR, confirmed(HERE), 0)
    alarms.watched(("fire",), lasted)
    event = alarms.report("fire", NEAR, confirmed(Box(0.5, 0.1, 0.6, 0.2)), 1)
    assert (event and event.event) == news


def test_a_fire_that_spreads_and_flares_up_again_stays_one_alarm():
    alarms = Alarms()
    for minute, left in enumerate([0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.0, 0.8]):
        alarms.watched(("fire",), 60)
        alarms.report("fire", NEAR, confirmed(Box(left, 0.5, left + 0.1, 0.6)), 60 * minute)
    assert len(alarms.latest) == 1


@pytest.mark.parametrize(
    ("box", "news"), [(Box(0.1, 0.1, 0.2, 0.25), False), (Box(0.45, 0.5, 0.5, 0.55), True)]
)
def test_the_head_of_a_tall_plume_is_no_new_fire_but_smoke_beside_it_is(box, news):
    alarms = Alarms()
    for minute, top in enumerate((0.6, 0.5, 0.45)):
        alarms.report("smoke", FAR, confirmed(Box(0.1, top, 0.25, 0.67)), 60 * minute)
    alarms.report("smoke", FAR, confirmed(box), 600)
    assert len(alarms.latest) == 1 + news


def test_alarms_do_not_flood():
    alarms = Alarms()
    for x in np.arange(0, 1, 0.15):
        for y in np.arange(0, 1, 0.15):
            alarms.report("smoke", FAR, confirmed(Box(x, y, x + 0.01, y + 0.01)), 0)
    assert len(alarms.latest) == MOST_ALARMS


def test_time_in_which_a_kind_cannot_be_seen_does_not_end_it():
    alarms = Alarms()
    for kind in ("smoke", "fire"):
        alarms.report(kind, NEAR, confirmed(HERE), 0)
    for _ in range(1000):
        alarms.watched(("fire",), 1)
    assert [event.kind for event in alarms.end_cleared(1000)] == ["fire"]
