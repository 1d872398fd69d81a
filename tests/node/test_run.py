"""`plumewatch run` and `plumewatch demo` as users start them, with the shipped model."""

import csv
import re
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from support.mosquitto import PATIENCE, free_port, wait_until

from plumewatch.node.pictures import read_label
from plumewatch.synthetic.scenery import SyntheticScene

PLUMEWATCH = [sys.executable, "-m", "plumewatch"]
CAMERA = "plumewatch/barn/camera"


@pytest.fixture
def start(mosquitto, tmp_path):
    started = []

    def start(source):
        options = [
            "--source",
            source,
            "--broker",
            mosquitto.url,
            "--node",
            "barn",
            "--state-dir",
            tmp_path / "s",
        ]
        started.append(subprocess.Popen([*PLUMEWATCH, "run", *options], stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for node in started:
        node.kill()
        node.wait()
        node.stderr.close()


@pytest.fixture(scope="module")
def fire_clip(tmp_path_factory):
    path, scene = tmp_path_factory.mktemp("clip") / "fire.avi", SyntheticScene(fire_at=0.5, size=(320, 240))
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 2, (320, 240))
    for index in range(16):
        video.write(scene.frame(index / 2))
    video.release()
    return path


def test_real_clip_reaches_a_subscriber(real_data, start, heard):
    with (real_data / "clips" / "clips.csv").open() as table:
        fires = [row for row in csv.DictReader(table) if (row["split"], row["fire"]) == ("val", "yes")]
    clip = real_data / "clips" / fires[0]["path"]
    node = start(clip)
    event = heard.wait_json(f"{CAMERA}/event", lambda event: event["kind"] == "fire")
    heard.wait(f"{CAMERA}/fire", b"ON")
    snapshot = heard.wait(f"{CAMERA}/snapshot", lambda jpeg: read_label(jpeg).alarm == event["id"])
    assert (event["event"], event["node"], event["camera"]) == ("started", "barn", "camera")
    assert event["model"] == heard.wait_json("plumewatch/barn/status")["model"]
    assert len(snapshot) <= 100_000
    node.send_signal(signal.SIGTERM)
    assert node.wait(PATIENCE) == 0
    heard.wait("plumewatch/barn/availability", b"offline")


def test_recording_stays_small_and_does_not_exit_until_its_events_are_accepted(
    mosquitto, start, fire_clip, tmp_path
):
    mosquitto.persistence = True
    mosquitto.restart()
    heard = mosquitto.listen(persistent=True)
    mosquitto.stop()
    node = start(fire_clip)
    next(line for line in node.stderr if "waiting for the broker" in line)
    assert node.poll() is None
    if sys.platform == "linux":
        peak = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{node.pid}/status").read_text())
        assert int(peak[1]) * 1024 < 150e6
    mosquitto.start()
    assert node.wait(PATIENCE) == 0
    assert heard.wait_json(f"{CAMERA}/event", lambda event: event["kind"] == "fire")["event"] == "started"
    heard.wait(f"{CAMERA}/snapshot")


def test_dead_camera_is_a_fault_without_its_password_and_a_kill_leaves_offline(start, heard):
    node = start(f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/stream")
    heard.wait(f"{CAMERA}/fault", b"ON")
    heard.wait("homeassistant/device/barn/config")
    node.kill()
    wait_until(lambda: heard.payloads("plumewatch/barn/availability") == [b"online", b"offline"])
    assert "hunter2" not in node.communicate()[1] + str(heard.messages)


@pytest.mark.parametrize("command", [["run", "--source"], ["run", "--config"], ["demo"]])
def test_corrupt_file_gives_one_line(tmp_path, command):
    (tmp_path / "bad.mp4").write_bytes(b"\xff" * 100)
    state = ["--state-dir", "state"] if command[0] == "run" else []
    done = subprocess.run(
        [*PLUMEWATCH, *command, "bad.mp4", *state], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "bad.mp4" in line


def test_demo_shows_smoke_and_fire_and_ends(tmp_path):
    done = subprocess.run([*PLUMEWATCH, "demo"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for expected in ("SYNTHETIC", '"event":"started","kind":"smoke"', '"event":"started","kind":"fire"'):
        assert expected in done.stdout
    assert cv2.imread(str(tmp_path / "plumewatch-demo.jpg")) is not None


def test_demo_watches_a_recording(tmp_path, fire_clip):
    done = subprocess.run([*PLUMEWATCH, "demo", fire_clip], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert '"event":"started","kind":"fire"' in done.stdout
    assert "SYNTHETIC" not in done.stdout
