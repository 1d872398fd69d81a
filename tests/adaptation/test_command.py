import json
import re
import subprocess
import sys

import cv2
import pytest
from click.testing import CliRunner

from plumewatch.cli import main
from plumewatch.model import SHIPPED_MODEL
from plumewatch_export.demo.billboard import Billboard, filmed
from plumewatch_export.releases.signing import SECRET_KEY, generate_keys, load_signing_key, sign


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


def written(folder, shots):
    folder.mkdir()
    for number, (_, frame) in enumerate(shots):
        cv2.imwrite(str(folder / f"frame{number}.png"), frame)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("adapt")
    written(home / "false", filmed(Billboard(), 0, 12))
    written(home / "quiet", filmed(Billboard(lit_at=99), 20, 24))
    written(home / "later", filmed(Billboard(lit_at=103), 100, 120))
    (home / "clips.csv").write_text(
        "path,scene,split,smoke,fire,onset_s,interval_s,camera,light\nlater,barn,val,no,no,,0.5,fixed,day\n"
    )
    return home


@pytest.fixture(scope="module")
def overlay(home):
    words = ["adapt", "quiet", "--false", "false", "--interval", "0.5", "--node", "barn", "--out", "site.pwa"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "plumewatch", *words],
        cwd=home,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)
    assert "quiet: alarms 0 -> 0" in done.stdout
    return home / "site.pwa"


def test_scan_with_the_adaptation_drops_the_false_alarm(home, overlay):
    scan = ("scan", home / "later", "--interval", 0.5, "--json")
    assert '"fire"' in run(*scan).stdout
    result = run(*scan, "--adaptation", overlay)
    assert result.exit_code == 0
    assert '"fire"' not in result.stdout


def test_eval_scores_the_adapted_model_and_says_so(home, overlay):
    result = run("eval", home / "clips.csv", "--adaptation", overlay, "--json")
    assert "with adaptation" in json.loads(result.stdout)["detector"]
    assert json.loads(result.stdout)["clips"]["clear_false"]["count"] == 0


def test_it_can_be_signed_for_its_node_and_camera(home, overlay):
    generate_keys(home)
    header = sign(overlay.read_bytes(), load_signing_key(home / SECRET_KEY), 1).header
    assert (header.node, header.camera) == ("barn", "camera")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("quiet", "nothing to teach"),
        ("--false absent", "absent: no such file"),
        ("--false false/frame1.png", "a video or a folder of frames"),
        ("--false clips.csv", "clips.csv"),
        ("--false-at false noon 0,0,1,1", "a time is"),
        ("--false-at false 3 0,0,1", "a box is"),
        ("--missed false 3 120,80,200,160 smoke", "fractions of the frame"),
        ("--missed false 3 nan,0,1,1 smoke", "fractions of the frame"),
        ("--missed false 9:00 0,0,1,1 FIRE", "outside its 0 to 11.5 s"),
        ("--false false --node a/b", "not a usable name"),
        ("--false false --interval 0", "--interval"),
        ("--false false --model clips.csv", "not a model bundle"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(home, monkeypatch, words, cause):
    monkeypatch.chdir(home)
    result = run("adapt", "--node", "barn", "--out", "none.pwa", "--interval", 0.5, *words.split())
    assert result.exit_code == 1
    assert cause in result.stderr.splitlines()[-1]
    assert not (home / "none.pwa").exists()


def test_out_never_overwrites_a_model(home, tmp_path):
    (model := tmp_path / "model.pwm").write_bytes(SHIPPED_MODEL.read_bytes())
    result = run("adapt", "--false", home / "false", "--node", "barn", "--model", model, "--out", model)
    assert "not an adaptation" in result.stderr
    assert model.read_bytes() == SHIPPED_MODEL.read_bytes()
