import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.mosquitto import wait_until

from plumewatch.cameras import open_camera, parse_source

PROJECT = Path(__file__).parents[2]


def test_a_missing_picamera2_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with open_camera(parse_source("picamera")) as camera:
        assert "apt install python3-picamera2" in wait_until(lambda: camera.problem)


@pytest.mark.heavy
def test_the_real_library_gives_frames_and_is_reopened_after_a_stall():
    root = Path(os.environ.get("PICAMERA_ROOT", PROJECT / ".tools/picamera"))
    if not (root / "site/picamera2").is_dir():
        pytest.skip(f"needs tests/cameras/make_picamera_root.sh {root}")
    shutil.copytree(PROJECT / "edge", root / "project", dirs_exist_ok=True)
    shutil.copy(Path(__file__).with_name("virtual_picamera.py"), root / "project")
    libraries = "/usr/lib/x86_64-linux-gnu"
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": "/site",
        "LD_LIBRARY_PATH": f"{libraries}/blas:{libraries}/lapack",
    }
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    command = ["unshare", *as_root, f"--root={root}", "/usr/bin/python3", "/project/virtual_picamera.py"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    assert "no such camera" in report.pop("absent")
    assert "use the source usb" in report.pop("other_format")
    assert report == {
        "size": [640, 480],
        "varied": True,
        "closed_after_stall": True,
        "frames_after_stall": True,
    }
