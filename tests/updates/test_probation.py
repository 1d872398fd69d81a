from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from plumewatch.boxes import Box
from plumewatch.events import Event
from plumewatch.updates.probation import MIN_FRAMES, PATIENCE, Look, Probation

PLACES = {"barn": Box(0, 0, 0.2, 0.2), "yard": Box(0.4, 0.4, 0.6, 0.6), "hill": Box(0.8, 0.8, 1, 1)}


class Eyes:
    """Stands for a detector that is told where it sees smoke. Two give the same ids, as copies may."""

    def __init__(self):
        self.alarms, self.count = {}, 0

    def look(self, t, places):
        events = [
            replace(self.alarms.pop(p), event="ended", t=t) for p in list(self.alarms) if p not in places
        ]
        for place in sorted(set(places) - self.alarms.keys()):
            self.count += 1
            self.alarms[place] = Event("started", "smoke", f"id{self.count}", t, PLACES[place], 0.9)
            events.append(self.alarms[place])
        return Look(events, list(self.alarms.values()))


class Contest:
    def __init__(self, cover=True):
        self.probation, self.new, self.old, self.t = Probation(60, cover=cover), Eyes(), Eyes(), 0

    def see(self, new=(), old=(), frames=1, step=1):
        events = []
        for _ in range(frames):
            self.t += step
            events += self.probation.observe(self.t, self.new.look(self.t, new), self.old.look(self.t, old))
        return events

    def flicker(self, times, **places):
        for _ in range(times):
            self.see(**places)
            self.see()


def test_quiet_model_passes_only_after_its_time():
    contest = Contest()
    contest.see(frames=60)
    assert not contest.probation.passed
    contest.see()
    assert contest.probation.passed


def test_two_frames_of_a_slow_webcam_prove_nothing():
    contest = Contest()
    contest.see(frames=MIN_FRAMES - 1, step=900)
    assert not contest.probation.passed


def test_alarms_that_the_old_model_does_not_raise_are_a_storm():
    contest = Contest()
    contest.flicker(3, new=["barn"])
    assert "alarm storm: 3 alarms, against 0" in contest.probation.failure


def test_many_real_fires_are_no_storm():
    contest = Contest()
    contest.flicker(40, new=PLACES, old=PLACES)
    assert contest.probation.failure is None
    assert contest.probation.passed


def test_finding_a_fire_early_is_reported_at_once_and_not_punished():
    contest = Contest()
    assert [event.event for event in contest.see(new=["hill"])] == ["started"]
    contest.see(new=["hill"], frames=20, step=60)
    assert not contest.probation.passed
    assert contest.see(new=["hill"], old=["hill"]) == []
    assert contest.probation.passed


def test_model_that_is_stuck_in_alarm_fails():
    contest = Contest()
    contest.see(new=["hill"], frames=11, step=PATIENCE / 10)
    assert "never raised" in contest.probation.failure


def test_fire_that_the_new_model_finds_late_is_reported_at_once_and_only_once():
    contest = Contest()
    [started] = contest.see(old=["barn"])
    assert contest.see(new=["barn"], old=["barn"]) == []
    [ended] = contest.see()
    assert (started.event, ended.event, ended.id) == ("started", "ended", started.id)


def test_new_model_cannot_end_an_alarm_that_the_old_one_still_sees():
    contest = Contest()
    [started] = contest.see(new=["barn"], old=["barn"])
    assert contest.see(old=["barn"], frames=100) == []
    assert not contest.probation.passed
    assert [(event.event, event.id) for event in contest.see()] == [("ended", started.id)]


def test_false_alarm_of_the_old_model_does_not_hold_the_new_one_for_ever():
    contest = Contest()
    contest.see(old=["barn"], frames=33, step=60)
    assert contest.probation.passed


def test_adaptation_is_free_to_drop_a_false_alarm():
    contest = Contest(cover=False)
    assert contest.see(old=["barn"], frames=61) == []
    assert contest.probation.passed


places = st.sets(st.sampled_from(sorted(PLACES)))


@settings(max_examples=150)
@given(st.lists(st.tuples(places, places), max_size=20))
def test_whatever_either_model_sees_is_exactly_one_well_formed_alarm(story):
    contest, outside, used = Contest(), {}, set()
    for new, old in story:
        for event in contest.see(new, old):
            if event.event == "started":
                assert event.id not in used
                used.add(event.id)
                outside[event.id] = event.box
            else:
                del outside[event.id]
        assert sorted(outside.values()) == sorted(PLACES[place] for place in new | old)
        assert {alarm.id for alarm in contest.probation.reported(contest.new.alarms.values())} == set(outside)
