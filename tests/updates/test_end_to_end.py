"""The real commands, each in a process of its own, through Mosquitto."""

import subprocess
import sys
from contextlib import contextmanager

from support.footage import save_video
from support.mosquitto import mosquitto  # noqa: F401
from support.updating import variant

from plumewatch import load_model
from plumewatch.synthetic.scenery import SyntheticScene

PLUMEWATCH = [sys.executable, "-m", "plumewatch"]


def test_running_node_takes_a_published_model_keeps_its_alarm_and_gives_the_model_back(mosquitto, tmp_path):  # noqa: F811
    def run(*arguments, status=0):
        done = subprocess.run([*PLUMEWATCH, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    @contextmanager
    def node():
        options = ["--source", "fire.mp4", "--state-dir", "state", "--trust", "keys/signing.pub"]
        with subprocess.Popen([*PLUMEWATCH, "run", *options, *where], cwd=tmp_path) as process:
            try:
                yield
            finally:
                process.terminate()
        assert process.returncode == 0

    scene = SyntheticScene(fire_at=1, size=(320, 240))
    save_video(tmp_path / "fire.mp4", (scene.frame(step / 2) for step in range(400)), rate=2)
    (tmp_path / "new.pwm").write_bytes(variant("new"))
    run("keygen", "keys")
    run("model", "sign", "new.pwm", "--key", "keys/signing.key", "--sequence", "2", "--out", "new.signed")
    run("model", "sign", "--key", "keys/signing.key", "--sequence", "1", "--out", "old.signed")
    heard = mosquitto.listen("plumewatch/ridge/status", "plumewatch/ridge/camera/#")
    where = ["--broker", mosquitto.url, "--node", "ridge"]

    with node():
        alarm = heard.wait_json("plumewatch/ridge/camera/event", lambda event: event["kind"] == "fire")
        assert "Sequence 2 runs on ridge" in run("model", "publish", "new.signed", *where, "--wait")
        heard.wait_json("plumewatch/ridge/status", lambda status: status["model"] == "new")
        assert "not newer" in run("model", "publish", "old.signed", *where, "--wait", status=1)
    heard.messages.clear()
    with node():
        assert heard.wait_json("plumewatch/ridge/status")["model"] == "new"
        assert "new (sequence 2)" in run("model", "status", *where)
        run("model", "rollback", *where, "--wait")
        heard.wait_json("plumewatch/ridge/status", lambda status: status["model"] == load_model().version)
        assert alarm["id"] in heard.json("plumewatch/ridge/camera/state")[-1]["open_alarms"]
