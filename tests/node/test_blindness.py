"""A node that cannot see says so, and systemd hears from it only while it works."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from support.mosquitto import program, wait_until
from support.scripted import World, WorldCamera, let_frames_pass, running

from plumewatch.detection.sight import Sight
from plumewatch.errors import PlumewatchError
from plumewatch.node import node as node_module
from plumewatch.node import watcher
from plumewatch.node.node import Node

YARD = "plumewatch/barn/yard"
UNITS = Path(__file__).parents[2] / "systemd"


def becomes(heard, **states):
    def reached():
        latest = {name: heard.payloads(f"{YARD}/{name.replace('_', '/')}")[-1:] for name in states}
        return latest == {name: [value.encode()] for name, value in states.items()}

    wait_until(reached, states)


@pytest.fixture
def systemd(monkeypatch, tmp_path_factory):
    """Returns what the node has told its supervisor since the last call."""
    path = str(tmp_path_factory.mktemp("n") / "s")
    monkeypatch.setenv("NOTIFY_SOCKET", path)
    monkeypatch.setenv("WATCHDOG_USEC", "40000")
    monkeypatch.setattr(node_module, "TICK", 0.02)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(path)

        def news():
            heard = []
            try:
                while True:
                    heard.append(channel.recv(100, socket.MSG_DONTWAIT).decode())
            except BlockingIOError:
                return heard

        yield news


def test_faults_and_darkness_are_reported_with_the_reason_and_clear_by_themselves(settings, heard, world):
    with running(settings(), world):
        becomes(heard, fault="OFF", fault_reason="none", smoke_availability="online")
        world.sight = Sight("covered")
        becomes(
            heard,
            fault="ON",
            fault_reason="covered",
            smoke_availability="offline",
            fire_availability="offline",
        )
        heard.wait_json(
            "plumewatch/barn/status", lambda status: status["cameras"]["yard"]["fault"] == "covered"
        )
        world.sight = Sight(too_dark_for_smoke=True)
        becomes(heard, fault="OFF", smoke_availability="offline", fire_availability="online")
        assert heard.json(f"{YARD}/state")[-1]["too_dark_for_smoke"]


def test_camera_that_has_given_no_frame_is_not_called_well(settings, heard):
    with running(settings(), World(pause=600)):
        heard.wait("homeassistant/device/barn/config")
    assert heard.payloads(f"{YARD}/fault") == []
    assert heard.payloads(f"{YARD}/+/availability") == [b"offline", b"offline"]


def test_error_in_the_detector_is_a_fault_that_keeps_the_alarm(settings, heard, world, monkeypatch):
    monkeypatch.setattr(watcher, "FAILURE_LASTS", 1.0)
    world.burning.add("fire")
    with running(settings(), world):
        started = heard.wait_json(f"{YARD}/event")
        world.error = IndexError("a bug")
        becomes(heard, fault="ON", fire="ON")
        world.error = None
        becomes(heard, fault="OFF")
        world.burning.clear()
        ended = heard.wait_json(f"{YARD}/event", lambda event: event["event"] == "ended")
    assert heard.json(f"{YARD}/event") == [started, ended]
    assert ended["id"] == started["id"]


def test_stalled_detector_starves_the_watchdog_and_holds_up_no_other_camera(
    settings, heard, systemd, monkeypatch
):
    monkeypatch.setattr(watcher, "STALLED_AFTER", 1.0)
    stalling, other = World(), World()
    with running(settings([{}, {"name": "loft"}]), stalling, other):
        assert wait_until(systemd)[0] == "READY=1"
        wait_until(lambda: "WATCHDOG=1" in systemd())
        stalling.unblocked.clear()
        since = len(heard.messages)
        wait_until(lambda: any(b"stalled" in message.payload for message in heard.messages[since:]))
        let_frames_pass(other)
        systemd()
        other.burning.add("fire")
        heard.wait("plumewatch/barn/loft/fire", b"ON")
        let_frames_pass(other)
        assert systemd() == []
        stalling.unblocked.set()
        wait_until(lambda: "WATCHDOG=1" in systemd())


def test_hung_driver_makes_a_supervised_node_exit(settings, systemd, monkeypatch):
    class Stuck(WorldCamera):
        stuck = True

    monkeypatch.setattr(node_module, "STUCK_RESTART_AFTER", 0.1)
    with pytest.raises(PlumewatchError, match="hung"):
        Node(settings(), lambda source, **_: Stuck(World(pause=600))).run()


def test_units_are_valid_and_hardened(tmp_path):
    analyze = program("systemd-analyze")
    shutil.copytree(UNITS, tmp_path, dirs_exist_ok=True)
    unit = tmp_path / "plumewatch.service"
    unit.write_text(unit.read_text().replace("/opt/plumewatch/venv/bin/plumewatch", shutil.which("true")))
    units = [*tmp_path.glob("plumewatch*.service"), *tmp_path.glob("plumewatch*.path")]
    for arguments in (
        ["verify", "--recursive-errors=no", *units],
        ["security", "--offline=true", "--threshold=25", unit],
    ):
        done = subprocess.run([analyze, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
