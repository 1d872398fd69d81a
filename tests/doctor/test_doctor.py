import shutil
from itertools import pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from paho.mqtt.enums import MQTTProtocolVersion
from support.mishaps import yard
from support.mosquitto import Mosquitto, free_port

from plumewatch import connection, handshake
from plumewatch.commands.doctor import command
from plumewatch.doctor import broker, cameras, machine


@pytest.fixture(scope="module")
def picture():
    return cv2.cvtColor(yard(0), cv2.COLOR_GRAY2BGR)


@pytest.fixture
def doctor(tmp_path, picture):
    """Runs the command on a settings file. The broker is a closed port unless one is given."""

    def run(url=None, source="frames", top="", frame=picture, mode=0o600):
        (tmp_path / "frames").mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / "frames/1.png"), frame)
        file = tmp_path / "node.toml"
        url = url or f"mqtt://127.0.0.1:{free_port()}"
        file.write_text(
            f'node = "barn"\nstate_dir = "state"\n{top}\n'
            f'[broker]\nurl = "{url}"\n[[cameras]]\nsource = "{source}"\n'
        )
        file.chmod(mode)
        result = CliRunner().invoke(command, ["--config", str(file)], catch_exceptions=False)
        lines = result.output.splitlines()
        for line, following in pairwise(lines):
            assert not line.startswith(("FAIL", "warn")) or following.startswith("      Fix: ")
        assert result.exit_code == any(line.startswith("FAIL") for line in lines)
        return result.output

    return run


def test_a_sound_node_passes_and_nothing_is_left_behind(doctor, mosquitto, tmp_path):
    said = doctor(mosquitto.url)
    assert "FAIL" not in said
    for subject in ("settings", "camera camera", "broker", "permissions", "model", "clock", "disk"):
        assert f"  {subject}: " in said
    assert not (tmp_path / "state").exists()
    heard = mosquitto.listen()
    heard.publish("last", b"1")
    heard.wait("last")
    assert not [message for message in heard.messages if message.retained]


def test_one_failure_does_not_hide_the_others(doctor, tmp_path):
    (tmp_path / "state").write_text("a file in the way")
    (tmp_path / "bad.pwm").write_text("not a model")
    said = doctor(source="absent.mp4", top='model = "bad.pwm"\ntrust = ["absent.pub"]')
    for subject in ("camera camera", "broker", "permissions", "model", "updates"):
        assert f"FAIL  {subject}: " in said


def test_bad_settings_are_a_finding_and_the_rest_is_still_checked(doctor):
    said = doctor(top="colour = 1")
    assert "FAIL  settings: " in said
    assert "  clock: " in said


def only_old_protocol(broker, session, timeout):
    attempt = handshake._Attempt(broker, session, MQTTProtocolVersion.MQTTv311, timeout)
    attempt.finish()
    return attempt.outcome()


@pytest.mark.parametrize(
    ("acl", "old_protocol", "expected"),
    [
        ("topic read #", False, "FAIL  broker: it refuses messages under plumewatch/barn/#"),
        ("topic read #", True, "FAIL  broker: a message under plumewatch/barn/# did not come back"),
        ("topic write #", False, "warn  broker: may not read"),
        ("topic readwrite plumewatch/barn/#", False, "warn  broker: Home Assistant will not find"),
    ],
)
def test_a_broker_that_lets_the_node_in_but_not_speak_is_caught(
    doctor, tmp_path, monkeypatch, acl, old_protocol, expected
):
    monkeypatch.setattr(broker, "TIMEOUT", 4)
    if old_protocol:
        monkeypatch.setattr(connection, "negotiate", only_old_protocol)
    with Mosquitto(tmp_path / "broker", acl=acl) as server:
        assert expected in doctor(server.url)


def test_wrong_passwords_are_named_but_not_shown(doctor, tmp_path, webcam):
    webcam.login = "Digest"
    with Mosquitto(tmp_path / "broker", users={"barn": "right"}) as server:
        url = server.url.replace("://", "://barn:hunter2@")
        said = doctor(url, webcam.url("snapshot", "hunter2"), mode=0o644)
    assert "refused the user name or password" in said
    assert "check username and password" in said
    assert "every user of this machine can read" in said
    assert "hunter2" not in said


def test_a_slow_camera_is_pointed_out(doctor, webcam, picture, monkeypatch):
    monkeypatch.setattr(cameras, "WATCH_SECONDS", 0.6)
    webcam.picture = lambda: cv2.imencode(".jpg", picture)[1].tobytes()
    said = doctor(source=webcam.url("stream"))
    assert "read at 320x240" in said
    assert "warn  camera camera: only" in said


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda picture: np.full_like(picture, 120), "FAIL  camera camera: the picture looks covered"),
        (
            lambda picture: cv2.GaussianBlur(picture, (0, 0), 9),
            "FAIL  camera camera: the picture looks blurred",
        ),
        (lambda picture: picture // 20, "warn  camera camera: too dark"),
    ],
)
def test_a_camera_that_sees_nothing_does_not_pass(doctor, picture, spoil, expected):
    assert expected in doctor(frame=spoil(picture))


@pytest.mark.parametrize(("free", "verdict"), [(0, "FAIL"), (10e6, "warn")])
def test_a_full_card_is_reported(tmp_path, monkeypatch, free, verdict):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert machine.check_disk(tmp_path / "not/made/yet", 64).verdict == verdict


def test_state_on_a_read_only_roots_overlay_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "MOUNTS", tmp_path / "mounts")
    (tmp_path / "kept").mkdir()
    machine.MOUNTS.write_text(f"overlayroot / overlay rw 0 0\n/dev/mmcblk0p3 {tmp_path}/kept ext4 rw 0 0\n")
    assert "in RAM" in machine.check_disk(tmp_path / "state", 1).text
    assert machine.check_disk(tmp_path / "kept/state", 1).verdict == "ok"


@pytest.mark.parametrize(("synchronised", "verdict"), [(True, "ok"), (False, "warn")])
def test_an_unset_clock_is_a_warning_only(monkeypatch, synchronised, verdict):
    monkeypatch.setattr(machine, "synchronised", lambda: synchronised)
    assert machine.check_clock().verdict == verdict
