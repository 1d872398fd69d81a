"""Alarms arrive, whatever the broker, the link and the card do."""

import errno
import json
import logging
import os

import cv2
import numpy as np
import pytest
from support.mosquitto import Mosquitto, wait_until
from support.relay import Relay
from support.scripted import World, let_frames_pass, running, settings_for

from plumewatch.errors import PlumewatchError
from plumewatch.node import outbox, sender, wire
from plumewatch.node.pictures import read_label

YARD = "plumewatch/barn/yard"
EVENTS = f"{YARD}/event"


def phase(name, kind="smoke"):
    return lambda event: (event["event"], event["kind"]) == (name, kind)


def burn_and_go_out(world, kind="smoke"):
    world.burning.add(kind)
    let_frames_pass(world, 3)
    world.burning.discard(kind)
    let_frames_pass(world, 3)


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_alarm_comes_with_state_bearing_snapshot_evidence_and_lead_up(settings, heard):
    world = World(size=(720, 1280))
    place = {"latitude": 43.1, "longitude": 5.9, "heading": 350, "field_of_view": 90}
    with running(settings([place]), world):
        heard.wait(f"{YARD}/smoke/availability", b"online")
        let_frames_pass(world)
        world.burning.add("smoke")
        event = heard.wait_json(EVENTS)
        heard.wait(f"{YARD}/smoke", b"ON")
        evidence = heard.wait_json(f"{YARD}/evidence")
        heard.wait(f"{YARD}/frame", lambda jpeg: read_label(jpeg).seconds_before == 0)
        world.burning.clear()
        ended = heard.wait_json(EVENTS, phase("ended"))
    assert event | {"time": 0, "id": 0, "time_trusted": 0, "late": 0} == {
        **{"event": "started", "kind": "smoke", "node": "barn", "camera": "yard", "model": "scripted"},
        **{"box": [0.7, 0.4, 0.8, 0.6], "score": 0.9, "step": 0, "open": True, "notify": True},
        **{
            "drill": False,
            "snoozed": False,
            "reminder": None,
            "time": 0,
            "id": 0,
            "time_trusted": 0,
            "late": 0,
        },
        **{"bearing": 16.6, "latitude": 43.1, "longitude": 5.9},  # 350° + atan(0.5 × tan 45°)
    }
    assert (ended["id"], ended["step"], ended["notify"]) == (event["id"], 1, False)
    assert heard.payloads(f"{YARD}/smoke") == [b"OFF", b"ON", b"OFF"]
    (snapshot,) = heard.payloads(f"{YARD}/snapshot")
    assert len(snapshot) <= 100_000
    assert cv2.imdecode(np.frombuffer(snapshot, np.uint8), cv2.IMREAD_COLOR) is not None
    assert read_label(snapshot).alarm == evidence["id"] == event["id"]
    assert (evidence["history"], evidence["block_scores"]) == ([[1, 0.5], [0, 0.9]], [[25] * 4] * 3)
    before = [read_label(jpeg).seconds_before for jpeg in heard.payloads(f"{YARD}/frame")]
    assert len(before) == evidence["frames"] > 2
    assert before == sorted(before, reverse=True)


def test_outage_from_boot_loses_nothing_and_old_alarms_stay_off(
    mosquitto, heard, world, tmp_path, monkeypatch
):
    monkeypatch.setattr(outbox, "LATE_AFTER", 0.01)
    with Relay(mosquitto.port) as relay:
        relay.up = False
        settings = settings_for(relay.url, tmp_path / "state")
        with running(settings, world):
            burn_and_go_out(world)
            world.burning.add("fire")
            let_frames_pass(world)
        relay.up = True
        with running(settings, world):
            heard.wait_json(EVENTS, phase("ended"))
            wait_until(lambda: len(heard.payloads(f"{YARD}/snapshot")) == 2)
    told = [(event["event"], event["kind"], event["late"], event["open"]) for event in heard.json(EVENTS)]
    assert told == [
        ("started", "fire", True, True),
        ("started", "smoke", True, False),
        ("ended", "smoke", True, False),
    ]
    assert heard.payloads(f"{YARD}/smoke") == [b"OFF"]
    order = [message.topic.removeprefix(f"{YARD}/") for message in heard.messages]
    assert order.index("fire") < order.index("event")
    assert "event" not in order[order.index("snapshot") :]


def test_open_alarm_keeps_its_id_through_a_restart_and_a_lost_camera(settings, heard, world):
    world.burning.add("smoke")
    with running(settings(), world):
        started = heard.wait_json(EVENTS)
    world.problem = "unplugged"
    with running(settings(), world):
        heard.wait(f"{YARD}/fault/reason", b"no frames: unplugged")
        reminder = heard.wait_json(EVENTS, phase("updated"))
        assert set(heard.payloads(f"{YARD}/smoke")[1:]) <= {b"ON"}
        assert heard.payloads(f"{YARD}/smoke/availability")[-1] == b"online"
        assert heard.payloads(f"{YARD}/fire/availability")[-1] == b"offline"
        world.burning.clear()
        world.problem = None
        heard.wait_json(EVENTS, phase("ended"))
    assert (reminder["reminder"], reminder["notify"]) == ("reconnected", False)
    assert [(event["id"], event["step"]) for event in heard.json(EVENTS)] == [
        (started["id"], n) for n in range(3)
    ]


def test_refused_alarm_is_kept_until_it_is_accepted_and_blocks_no_other_camera(tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "FIRST_REST", 0.05)
    worlds = World(), World()
    with Mosquitto(
        tmp_path / "broker", acl=f"topic readwrite #\ntopic deny {EVENTS}", persistence=True
    ) as broker:
        heard = broker.listen(persistent=True)
        with running(settings_for(broker.url, tmp_path / "state", [{}, {"name": "loft"}]), *worlds):
            burn_and_go_out(worlds[0])
            burn_and_go_out(worlds[1])
            heard.wait_json("plumewatch/barn/loft/event", phase("ended"))
            assert not heard.payloads(EVENTS)
            broker.acl = None
            broker.restart()
            heard.wait_json(EVENTS, phase("ended"))
    assert [event["event"] for event in heard.json(EVENTS)] == ["started", "ended"]


@pytest.mark.parametrize("limit", ["max_packet_size 3000", "message_size_limit 3000"])
def test_broker_that_takes_nothing_large_still_gets_every_alarm(tmp_path, limit):
    world = World(size=(240, 320))
    with Mosquitto(tmp_path / "broker", limit) as broker:
        heard = broker.listen()
        with running(settings_for(broker.url, tmp_path / "state"), world):
            for _ in range(3):
                burn_and_go_out(world)
            wait_until(lambda: len({e["id"] for e in heard.json(EVENTS) if e["event"] == "ended"}) == 3)
            wait_until(lambda: len({evidence["id"] for evidence in heard.json(f"{YARD}/evidence")}) == 3)
    assert not heard.payloads(f"{YARD}/snapshot")


def test_link_that_goes_silent_is_replaced(mosquitto, heard, world, tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "ANSWER_TIME", 0.5)
    monkeypatch.setattr(wire, "SLOWEST_RATE", 1e6)
    with Relay(mosquitto.port) as relay, running(settings_for(relay.url, tmp_path / "state"), world):
        heard.wait(f"{YARD}/fault", b"OFF")
        relay.go_silent()
        world.burning.add("fire")
        assert heard.wait_json(EVENTS)["event"] == "started"


def test_states_are_restored_on_a_broker_that_forgot_them(mosquitto, settings, heard, world):
    world.burning.add("fire")
    with running(settings(), world):
        heard.wait(f"{YARD}/fire", b"ON")
        mosquitto.restart()
        mosquitto.listen().wait("homeassistant/device/barn/config")
        later = mosquitto.listen()
        for topic, state in {"fire": b"ON", "smoke": b"OFF", "fault": b"OFF"}.items():
            later.wait(f"{YARD}/{topic}", state)
        later.wait("plumewatch/barn/availability", b"online")
    mosquitto.listen().wait("plumewatch/barn/availability", b"offline")


def test_camera_that_left_the_settings_does_not_go_on_saying_clear(mosquitto, settings, heard, world):
    with running(settings(), world):
        heard.wait(f"{YARD}/fault", b"OFF")
    with running(settings([{"name": "loft"}]), world):
        wait_until(lambda: heard.payloads(f"{YARD}/fault")[-1] == b"")
    assert not mosquitto.listen(f"{YARD}/#").messages


@pytest.mark.parametrize("cause", [errno.ENOSPC, errno.EROFS, errno.EIO])
def test_card_that_cannot_be_written_stops_no_alarm(settings, heard, world, monkeypatch, cause):
    def fail(descriptor):
        raise OSError(cause, os.strerror(cause))

    with running(settings(), world):
        monkeypatch.setattr(os, "fsync", fail)
        burn_and_go_out(world)
        heard.wait_json(EVENTS, phase("ended"))
        heard.wait(f"{YARD}/snapshot")
        heard.wait_json(
            "plumewatch/barn/status", lambda status: status["storage_problem"] == os.strerror(cause)
        )


@pytest.mark.parametrize("damage", ["a file in its place", "garbage", "truncated", "folders for files"])
def test_corrupt_state_stops_no_alarm(settings, heard, world, tmp_path, damage):
    state = tmp_path / "state"
    if damage == "a file in its place":
        state.write_text("x")
    else:
        with running(settings(), world):
            world.burning.add("smoke")
            heard.wait(f"{YARD}/frame")
        for path in [path for path in state.rglob("*") if path.is_file()]:
            content = path.read_bytes()
            path.unlink()
            if damage == "folders for files":
                path.mkdir()
            else:
                path.write_bytes(content[: len(content) // 2] if damage == "truncated" else b"\xff\0" * 99)
    with running(settings(), world):
        burn_and_go_out(world, "fire")
        heard.wait_json(EVENTS, phase("ended", "fire"))


def test_quiet_node_writes_nothing(mosquitto, settings, heard, world, tmp_path):
    with running(settings(), world):
        heard.wait(f"{YARD}/fault", b"OFF")
    before = files(tmp_path / "state")
    with running(settings(), world):
        let_frames_pass(world, 20)
        mosquitto.restart()
        mosquitto.listen().wait("plumewatch/barn/availability", b"online")
    assert files(tmp_path / "state") == before == {}


def test_disk_limit_costs_pictures_and_no_alarm(mosquitto, heard, tmp_path):
    world = World(size=(480, 640))
    with Relay(mosquitto.port) as relay:
        relay.up = False
        settings = settings_for(relay.url, tmp_path / "state", limits={"disk_mb": 1})
        with running(settings, world):
            for _ in range(6):
                burn_and_go_out(world)
        assert sum(path.stat().st_size for path in files(tmp_path / "state") if path.is_file()) <= 1e6
        relay.up = True
        with running(settings, world):
            wait_until(
                lambda: len(heard.payloads(EVENTS)) == 12 and len(heard.payloads(f"{YARD}/snapshot")) == 6
            )


def test_spent_data_budget_drops_pictures_and_no_alarm_even_after_a_restart(settings, heard):
    world, thrifty = World(size=(480, 640)), settings(limits={"daily_data_mb": 0.15})
    for count in (1, 2):
        with running(thrifty, world):
            burn_and_go_out(world)
            wait_until(lambda count=count: len(heard.payloads(EVENTS)) == 2 * count)
            heard.wait(f"{YARD}/snapshot")
    assert (len(heard.payloads(f"{YARD}/snapshot")), heard.payloads(f"{YARD}/frame")) == (1, [])


def test_second_node_cannot_share_a_state_folder(settings, world):
    with (
        running(settings(), world),
        pytest.raises(PlumewatchError, match="another node"),
        running(settings(), world),
    ):
        pass


def test_broker_password_reaches_no_log_or_message(tmp_path, world, caplog):
    caplog.set_level(logging.DEBUG)
    with Mosquitto(tmp_path / "broker", users={"barn": "s3cret/#", "me": "x"}) as broker:
        heard = broker.listen(user="me")
        with running(settings_for(broker.url.replace("//", "//barn:wr0ng@"), tmp_path / "state"), world):
            wait_until(lambda: "refused the connection" in caplog.text)
        with running(
            settings_for(broker.url.replace("//", "//barn:s3cret%2F%23@"), tmp_path / "state"), world
        ):
            heard.wait("homeassistant/device/barn/config")
    everything = caplog.text + json.dumps([str(message) for message in heard.messages])
    assert "s3cret" not in everything
    assert "wr0ng" not in everything
