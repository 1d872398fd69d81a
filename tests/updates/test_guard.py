"""The real detector and updater, with a model that misbehaves on cue."""

import threading

import pytest
from support.mosquitto import wait_until
from support.updating import CLEAR, BenchNode, release

from plumewatch import Detector, Options, load_model
from plumewatch.boxes import Box
from plumewatch.events import Event
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch.updates import guard

BURNING = SyntheticScene(fire_at=3, size=(320, 240))


class Camera:
    def __init__(self, node, scene):
        self.detector, self.scene, self.t, self.events = node.watch(), scene, 0, []

    def watch(self, frames, until=lambda: False):
        for _ in range(frames):
            self.t += 0.5
            self.events += self.detector.update(self.scene.frame(self.t), self.t)
            if until():
                break

    def fires(self):
        return [
            (event.event, event.id)
            for event in self.events
            if event.kind == "fire" and event.event != "updated"
        ]


@pytest.fixture
def node(tmp_path):
    with BenchNode(tmp_path, probation_seconds=20) as node:
        yield node


@pytest.fixture
def misbehave(monkeypatch):
    """Has the model of version "bad" do `vice(events, t)` with each frame, after it has changed its state."""

    def arrange(vice):
        def update(self, frame, t, honest=Detector.update):
            events = honest(self, frame, t)
            return vice(events, t) if self.model.version == "bad" else events

        monkeypatch.setattr(Detector, "update", update)

    return arrange


def crash(events, t):
    raise IndexError("out of range")


def storm(events, t):
    return [*events, Event("started", "smoke", f"false-{t}", t, Box(0, 0, 0.1, 0.1), 0.9)]


def rollback_reason(node):
    return wait_until(lambda: node.slot().report, "the rollback").reason


def test_swap_and_probation_change_no_event_and_keep_the_open_alarm(node):
    camera, undisturbed = Camera(node, BURNING), Detector(load_model())
    camera.watch(60, until=camera.fires)
    [(_, alarm)] = camera.fires()
    node.take(release("new", 1))
    camera.watch(1)
    assert camera.detector.model.version == "new"
    camera.watch(42)
    wait_until(lambda: not node.slot().probation)
    times = [step / 2 for step in range(1, round(camera.t * 2) + 1)]
    expected = [event for t in times for event in undisturbed.update(BURNING.frame(t), t)]
    assert [(e.event, e.kind, e.t) for e in camera.events] == [(e.event, e.kind, e.t) for e in expected]
    assert alarm in [event.id for event in camera.detector.open_alarms]


@pytest.mark.parametrize(("vice", "reason"), [(crash, "it crashed: IndexError"), (storm, "alarm storm")])
def test_bad_model_rolls_back_and_the_open_alarm_keeps_its_id(node, misbehave, vice, reason):
    misbehave(vice)
    camera = Camera(node, BURNING)
    camera.watch(60, until=camera.fires)
    [(_, alarm)] = camera.fires()
    node.take(release("bad", 1))
    camera.watch(5)
    assert reason in rollback_reason(node)
    assert camera.detector.model.digest == load_model().digest
    assert camera.fires() == [("started", alarm)]
    assert alarm in [event.id for event in camera.detector.open_alarms]


def test_crash_on_the_deciding_frame_does_not_lose_the_fire(node, misbehave):
    misbehave(lambda events, t: crash(events, t) if any(e.kind == "fire" for e in events) else events)
    node.take(release("bad", 1))
    camera = Camera(node, BURNING)
    camera.watch(40, until=lambda: camera.detector.model.version != "bad")
    assert "crashed" in rollback_reason(node)
    assert len(camera.fires()) == 1


def test_crash_long_after_probation_reopens_it_and_so_rolls_back(node, misbehave):
    node.take(release("bad", 1))
    node.pass_probation()
    misbehave(crash)
    camera = Camera(node, CLEAR)
    with pytest.raises(IndexError):
        camera.watch(1)
    wait_until(lambda: node.slot().probation)
    camera.watch(1)
    assert "crashed" in rollback_reason(node)


def test_stall_rolls_back_without_a_restart(node, misbehave, monkeypatch):
    released = threading.Event()
    misbehave(lambda events, t: released.wait())
    monkeypatch.setattr(guard, "STALL_SECONDS", 0.1)
    node.take(release("bad", 1))
    camera = Camera(node, BURNING)
    try:
        camera.watch(60, until=camera.fires)
    finally:
        released.set()
    assert "stalled" in rollback_reason(node)
    assert camera.fires()


def test_fire_that_the_new_model_misses_is_still_reported(node, monkeypatch):
    def update(self, frame, t, honest=Detector.update):
        return honest(self, CLEAR.frame(t) if self.model.version == "blind" else frame, t)

    monkeypatch.setattr(Detector, "update", update)
    node.take(signed := release("blind", 1))
    camera = Camera(node, BURNING)
    camera.watch(45)
    [(_, alarm)] = camera.fires()
    assert node.slot().probation, "the old model is not let go while it alone sees a fire"
    node.roll_back(signed)
    camera.watch(30)
    assert camera.fires() == [("started", alarm)]
    assert alarm in [event.id for event in camera.detector.open_alarms]


def test_frame_that_no_model_can_take_is_not_blamed_on_the_new_one(node):
    node.take(release("new", 1))
    detector = node.watch()
    with pytest.raises(Exception):  # noqa: B017
        detector.update(None, 0)
    detector.update(CLEAR.frame(1), 1)
    assert detector.model.version == "new"


def test_options_that_change_during_probation_bind_both_models(node):
    node.take(release("new", 1))
    camera = Camera(node, BURNING)
    everywhere = [[(0, 0), (1, 0), (1, 1), (0, 1)]]
    camera.detector.options = Options(ignore={"smoke": everywhere, "fire": everywhere})
    camera.watch(38)
    assert camera.events == []
