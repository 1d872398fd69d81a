"""Operators are in control, and nothing that they send by mistake harms the node."""

import json
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mosquitto import wait_until
from support.scripted import SceneWorld, World, ask, let_frames_pass, running

from plumewatch.boxes import Box
from plumewatch.detection.options import Options
from plumewatch.detection.sight import Sight
from plumewatch.errors import BadInput
from plumewatch.events import Event
from plumewatch.link import Link
from plumewatch.node import desk
from plumewatch.node.commands import heading_of, parse_command
from plumewatch.node.drill import DrillRun
from plumewatch.node.pictures import read_label

YARD = "plumewatch/barn/yard"
EVENTS = f"{YARD}/event"
TRIANGLE = [[0.1, 0.1], [0.5, 0.1], [0.5, 0.5]]


def state(heard):
    return heard.json(f"{YARD}/state")[-1]


def watching(heard, times=1):
    """Wait until the node has started that many times and can see."""
    wait_until(lambda: len(heard.payloads(f"{YARD}/fault")) >= times)


def test_settings_are_confirmed_reach_the_detector_and_survive_until_the_file_changes(settings, heard, world):
    with running(settings(), world):
        watching(heard)
        assert ask(heard, "sensitivity", value=0.8)["ok"]
        assert ask(heard, "ignore", kind="fire", polygons=[TRIANGLE])["ok"]
        assert (state(heard)["sensitivity"], state(heard)["ignore"]) == (
            0.8,
            {"smoke": [], "fire": [TRIANGLE]},
        )
        wait_until(lambda: world.options.sensitivity == 0.8 and world.options.ignore["fire"])
    with running(settings(), world):
        watching(heard, 2)
        assert (world.options.sensitivity, len(world.options.ignore["fire"])) == (0.8, 1)
    with running(settings([{"sensitivity": 0.3}]), world):
        watching(heard, 3)
        assert (world.options.sensitivity, len(world.options.ignore["fire"])) == (0.3, 1)


def test_retained_and_replayed_commands_are_not_run(settings, heard, world):
    heard.publish(f"{YARD}/command", {"command": "snooze", "minutes": 600}, retain=True)
    with running(settings(), world):
        watching(heard)
        assert "retained" in heard.wait_json(f"{YARD}/reply")["error"]
        assert not state(heard)["snoozed"]
        ask(heard, "sensitivity", value=0.1, id="first")
        ask(heard, "sensitivity", value=0.9)
    with running(settings(), world):
        watching(heard, 2)
        heard.publish(f"{YARD}/command", {"command": "sensitivity", "value": 0.1, "id": "first"})
        heard.wait_json(f"{YARD}/reply", lambda reply: "not run again" in (reply["warning"] or ""))
        assert state(heard)["sensitivity"] == 0.9


def test_messages_that_outrun_the_new_connection_are_answered(settings, heard, world, monkeypatch):
    hold = Link._hold
    monkeypatch.setattr(Link, "_hold", lambda link, connection: time.sleep(0.5) or hold(link, connection))
    heard.publish(f"{YARD}/command", {"command": "snooze", "minutes": 600}, retain=True)
    heard.publish("plumewatch/barn/removed/fault", "OFF", retain=True)
    with running(settings(), world):
        assert "retained" in heard.wait_json(f"{YARD}/reply")["error"]
        heard.wait("plumewatch/barn/removed/fault", b"")


def test_bad_commands_are_answered_with_the_cause_and_change_nothing(settings, heard, world):
    causes = {
        b"PRESS": "Invalid JSON",
        b"\xff\xfe": "Invalid JSON",
        b"[" * 5000: "Invalid JSON",
        b" " * 200_000: "at most 100,000 bytes",
        b"{}": "command: missing",
        b'{"command": "reboot"}': "'snooze'",
        b'{"command": "snooze", "minutes": 721}': "720",
        b'{"command": "snooze", "minutes": true}': "number",
        b'{"command": "snooze", "minuets": 5}': "minuets: unknown key",
        b'{"command": "sensitivity", "value": NaN}': "value",
        b'{"command": "ignore", "kind": "fire", "polygons": [[[0, 0], [640, 0], [640, 480]]]}': "equal to 1",
        b'{"command": "ignore", "kind": "fire", "polygons": [[[0, 0], [1, 1]]]}': "at least 3",
        b'{"command": "frames", "alarm": "../../x"}': "nothing is kept",
    }
    with running(settings(), world):
        watching(heard)
        before = state(heard)
        for payload in causes:
            heard.publish(f"{YARD}/command", payload)
        wait_until(lambda: len(heard.payloads(f"{YARD}/reply")) == len(causes))
        assert "no such camera" in ask(heard, "drill", camera="attic")["error"]
    for reply, cause in zip(heard.json(f"{YARD}/reply"), causes.values(), strict=True):
        assert not reply["ok"]
        assert cause in reply["error"]
    assert state(heard) == before


_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text() | st.sampled_from(["snooze", "ignore", "fire"]),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["command", "id", "kind", "polygons"]), inner)
    ),
)


@given(st.binary() | _JSON.map(lambda value: json.dumps(value).encode()))
def test_no_payload_gives_more_than_one_short_line(payload):
    heading_of(payload)
    try:
        parse_command(payload)
    except BadInput as error:
        assert len(str(error).splitlines()) == 1
        assert len(str(error)) <= 300


def test_flood_of_commands_is_refused(settings, heard, world, monkeypatch):
    monkeypatch.setattr(desk, "MAX_A_MINUTE", 3)
    with running(settings(), world):
        watching(heard)
        assert [ask(heard, "snooze", minutes=0)["ok"] for _ in range(4)] == [True, True, True, False]


def test_snooze_silences_only_the_notification_and_then_announces_what_still_burns(settings, heard, world):
    with running(settings(), world):
        watching(heard)
        ask(heard, "snooze", minutes=720)
    with running(settings(), world):
        world.burning.add("fire")
        started = heard.wait_json(EVENTS)
        heard.wait(f"{YARD}/fire", b"ON")
        ask(heard, "snooze", minutes=0.01)
        reminder = heard.wait_json(EVENTS, lambda event: event["reminder"] == "snooze ended")
        wait_until(lambda: not state(heard)["snoozed"])
    assert (started["snoozed"], started["notify"]) == (True, False)
    assert (reminder["id"], reminder["snoozed"], reminder["notify"]) == (started["id"], False, True)


def test_dashboard_that_restarts_is_told_again_what_burns(settings, heard, world):
    world.burning.add("fire")
    with running(settings(), world):
        heard.wait(f"{YARD}/frame")
        heard.publish("homeassistant/status", "online")
        assert heard.wait_json(EVENTS, lambda event: event["reminder"] == "dashboard started")["notify"]
        wait_until(lambda: len(heard.payloads("homeassistant/device/barn/config")) == 2)


def test_snapshot_of_a_blurred_lens_has_a_lower_focus_and_a_dead_camera_gives_none(settings, heard):
    world = World(size=(240, 320))
    with running(settings(), world):
        watching(heard)
        sharp = ask(heard, "snapshot", id="sharp")
        assert read_label(heard.wait(f"{YARD}/snapshot")).request == "sharp"
        world.frame, world.sight = world.frame[::16, ::16].repeat(16, 0).repeat(16, 1) // 4, Sight("blurred")
        world.frame = cv2.GaussianBlur(world.frame, (0, 0), 6)
        heard.wait(f"{YARD}/fault/reason", b"blurred")
        let_frames_pass(world)
        assert ask(heard, "snapshot")["focus"] < sharp["focus"] / 2
        world.problem = "unplugged"
        heard.wait(f"{YARD}/fault/reason", b"no frames: unplugged")
        assert "unplugged" in ask(heard, "snapshot")["error"]
        assert "cannot see" in ask(heard, "drill")["error"]


def test_ring_holds_an_hour_and_an_alarms_frames_can_be_fetched_after_a_restart(settings, heard):
    world = World(pause=0)
    with running(settings(), world):
        wait_until(lambda: world.t > 4000)
        world.pause = 0.02
        watching(heard)
        count = ask(heard, "frames", id="ring")["frames"]
        wait_until(lambda: len(heard.payloads(f"{YARD}/frame")) == count)
        ring = [read_label(jpeg) for jpeg in heard.payloads(f"{YARD}/frame")]
        world.burning.add("smoke")
        evidence = heard.wait_json(f"{YARD}/evidence")
        wait_until(lambda: len(heard.payloads(f"{YARD}/frame")) == count + evidence["frames"])
    assert [label.index for label in ring] == list(range(count))
    assert 3540 <= ring[0].seconds_before <= 3600
    lead_up = heard.payloads(f"{YARD}/frame")[count:]
    assert read_label(lead_up[0]).seconds_before >= 7 * 60
    with running(settings(), world):
        watching(heard, 2)
        again = ask(heard, "frames", alarm=evidence["id"])["frames"]
        wait_until(lambda: len(heard.payloads(f"{YARD}/frame")) == count + len(lead_up) + again)
    assert heard.payloads(f"{YARD}/frame")[-len(lead_up) :] == lead_up


@pytest.mark.parametrize("kind", ["smoke", "fire"])
def test_drill_reaches_the_phone_through_snooze_and_mask_but_never_turns_the_alarm_on(settings, heard, kind):
    world = SceneWorld()
    everything = {kind: [[[0, 0], [1, 0], [1, 1], [0, 1]]]}
    with running(settings([{"ignore": everything}]), world, real_detector=True):
        watching(heard)
        ask(heard, "snooze", minutes=5)
        assert ask(heard, "drill", kind=kind)["ok"]
        assert (
            heard.wait_json(f"{YARD}/state", lambda s: s["drill"] in ("passed", "failed"))["drill"]
            == "passed"
        )
        heard.wait(f"{YARD}/snapshot")
    told = [(e["event"], e["kind"], e["drill"], e["notify"], e["open"]) for e in heard.json(EVENTS)]
    assert told == [("started", kind, True, True, False), ("ended", kind, True, False, False)]
    assert b"ON" not in heard.payloads(f"{YARD}/smoke") + heard.payloads(f"{YARD}/fire")


@pytest.mark.parametrize(("box", "passes"), [(Box(0.45, 0.2, 0.7, 0.5), True), (Box(0, 0, 0.1, 0.1), False)])
def test_drill_passes_on_the_top_of_its_plume_and_not_on_an_alarm_elsewhere(box, passes):
    found = [Event("started", "smoke", "a", 10, box, 0.9)]
    detector = SimpleNamespace(open_alarms=[], options=Options(), update=lambda frame, t: found)
    assert bool(DrillRun(detector, "smoke", 0).look(np.full((240, 320, 3), 90, np.uint8), 10)) == passes
