"""The built wheel, away from the checkout."""

import json
import os
import re
import subprocess
import sys
import zipfile
from importlib.metadata import requires
from pathlib import Path

import cv2
import pytest

from plumewatch.model import SHIPPED_MODEL
from plumewatch.synthetic.scenery import SyntheticScene

TRAINING_ONLY = {"torch", "scipy", "sklearn", "scikit-learn", "onnx"}


def test_a_base_install_asks_for_no_training_library():
    base = {re.match(r"[\w-]+", line)[0] for line in requires("plumewatch") if "extra ==" not in line}
    assert "onnxruntime" in base and not base & TRAINING_ONLY


def test_the_shipped_model_is_under_a_megabyte():
    assert SHIPPED_MODEL.stat().st_size < 1_000_000


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the unpacked wheel's command, with the training libraries hidden."""
    site = tmp_path_factory.mktemp("site")
    checkout = Path(__file__).parents[1]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site], cwd=checkout, check=True
    )
    with zipfile.ZipFile(next(site.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({sorted(TRAINING_ONLY)}));"
        f"import plumewatch.cli as cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    return lambda *arguments: subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=site, env=environment, capture_output=True, text=True
    )


def test_scan_finds_a_flame_with_the_model_in_the_wheel(installed, tmp_path):
    cv2.imwrite(str(tmp_path / "flame.jpg"), SyntheticScene(fire_at=0).frame(1))
    assert json.loads(installed("scan", "--json", tmp_path / "flame.jpg").stdout)["fire"] > 0.5


def test_help_lists_every_command_without_its_extra(installed):
    listed = re.findall(r"^  (\w+) ", installed("--help").stdout, re.MULTILINE)
    assert {"demo", "scan", "run", "train", "eval", "bench", "adapt", "model", "console"} <= set(listed)


def test_a_missing_extra_is_named_without_a_traceback(installed):
    result = installed("train", ".", "--out", "model.pwm")
    assert result.returncode == 1 and "'train' extra" in result.stderr and "Traceback" not in result.stderr
