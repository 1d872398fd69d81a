import json
import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from support.footage import difference, save_picture, save_video, texture

from plumewatch import Detector, load_model
from plumewatch.cli import main
from plumewatch.drawing import COLOURS
from plumewatch.media.images import read_image
from plumewatch.media.videos import read_video
from plumewatch.scanning.report import clock_time
from plumewatch.synthetic.scenery import SyntheticScene

RATE, SECONDS, IGNITION = 4, 18, 3


def scan(*arguments):
    return CliRunner().invoke(main, ["scan", *map(str, arguments)], catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def started(result):
    return [(line["kind"], line["t"], line["box"]) for line in lines(result) if line["event"] == "started"]


@pytest.fixture(scope="module")
def fire(tmp_path_factory):
    scene = SyntheticScene(fire_at=IGNITION, size=(320, 240))
    frames = (scene.frame(n / RATE) for n in range(RATE * SECONDS))
    return save_video(tmp_path_factory.mktemp("scan") / "Пожар 1.MP4", frames, RATE)


def test_json_is_the_only_output_and_finding_a_fire_is_no_failure(fire):
    command = [sys.executable, "-m", "plumewatch", "scan", str(fire), "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    event = next(line for line in lines(result) if line["kind"] == "fire")
    assert event.keys() >= {"event", "kind", "id", "source", "t", "box", "score"}
    assert (event["event"], event["source"], result.stderr) == ("started", str(fire), "")
    assert IGNITION <= event["t"] < SECONDS


def test_skipping_frames_gives_the_same_alarms_as_the_python_api(fire):
    detector = Detector(load_model())
    events = [event for t, frame, _ in read_video(fire) for event in detector.update(frame, t)]
    expected = [(event.kind, event.t, event.fields()["box"]) for event in events if event.event == "started"]
    assert started(scan(fire, "--json")) == expected != []


def test_one_source_leaves_nothing_behind_for_the_next(fire):
    assert started(scan(fire, fire, "--json")) == started(scan(fire, "--json")) * 2


def test_a_folder_of_frames_alarms_like_its_video_even_if_the_size_changes(fire, tmp_path):
    for n, shot in enumerate(read_video(fire)):
        save_picture(
            tmp_path / f"frame{n}.BMP", shot.frame.repeat(2, 0).repeat(2, 1) if n > 8 else shot.frame
        )
    folder, video = started(scan(tmp_path, "--interval", 1 / RATE, "--json")), started(scan(fire, "--json"))
    assert folder[0][:2] == (video[0][0], pytest.approx(video[0][1], abs=1))
    assert "--interval" in scan(tmp_path, "--json").stderr


def test_annotating_keeps_every_frame_and_changes_no_alarm(fire, tmp_path):
    result = scan(fire, "--json", "--annotate", tmp_path / "new" / "out.mp4")
    assert started(result) == started(scan(fire, "--json"))
    shots = list(read_video(tmp_path / "new" / "out.mp4"))
    assert len(shots) == RATE * SECONDS
    boxed = (np.abs(shots[-1].frame.astype(int) - COLOURS["fire"]).max(axis=2) < 60).sum()
    assert boxed > 300


def test_each_photo_gives_one_still_line_and_one_annotation(tmp_path):
    names = ["a.jpg", "a.png", "b2.jpg", "b10.jpg"]
    for name in names:
        save_picture(tmp_path / "in" / name, texture(size=(320, 240)))
    found = lines(scan(tmp_path / "in", "--stills", "--json", "--annotate", tmp_path / "out"))
    assert [line["source"] for line in found] == [str(tmp_path / "in" / name) for name in names]
    assert all(line["event"] == "still" and 0 <= line["smoke"] <= 1 >= line["fire"] >= 0 for line in found)
    assert len(outputs := list((tmp_path / "out").iterdir())) == 4
    assert difference(read_image(outputs[0]), texture(size=(320, 240))) < 60


def test_a_lone_picture_gets_a_verdict_whatever_it_is_called(tmp_path):
    save_picture(tmp_path / "one" / "a.jpg")
    save_picture(tmp_path / "a.gif")
    save_picture(tmp_path / "snapshot", format="JPEG")
    result = scan(*(tmp_path / name for name in ("one", "a.gif", "snapshot")), "--json")
    assert [line["event"] for line in lines(result)] == ["still"] * 3


def test_bad_files_get_one_line_each_and_the_rest_are_scanned(fire, tmp_path, capfd):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "junk.jpg").write_bytes(b"junk")
    (tmp_path / "cut.mp4").write_bytes(fire.read_bytes()[:20_000])
    (tmp_path / "bare").mkdir()
    os.mkfifo(tmp_path / "pipe.mp4")
    names = ["missing.mp4", "bare", "empty.mp4", "junk.jpg", "cut.mp4", "pipe.mp4"]
    result = scan(*(tmp_path / name for name in names), fire, "--json")
    errors = result.stderr.splitlines()
    assert all(name in line for name, line in zip(names, errors, strict=True))
    assert result.exit_code == 1
    assert started(result)
    assert capfd.readouterr() == ("", "")


def test_a_name_cannot_break_a_line_or_the_terminal(tmp_path):
    result = scan(save_picture(tmp_path / os.fsdecode(b"a\n\x1b[2J\xff.jpg")))
    assert (result.exit_code, result.stdout.count("\n"), result.stdout.count("\x1b")) == (0, 1, 0)


def test_a_camera_address_is_refused_without_repeating_its_password():
    result = scan("rtsp://user:hunter2@127.0.0.1/stream")
    assert "plumewatch run" in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--annotate", "a.jpg"], "would overwrite"),
        (["--annotate", "a.mp4"], "must end in"),
        (["a.jpg", "--annotate", "b.jpg"], "needs a folder"),
        (["--interval", "nan"], "--interval"),
        (["--sensitivity", "2"], "sensitivity"),
        (["--model", "a.jpg"], "a.jpg"),
        (["--model", "gone.pwm"], "gone.pwm"),
    ],
)
def test_a_wrong_option_gives_one_line_and_harms_no_file(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    original = save_picture(tmp_path / "a.jpg").read_bytes()
    result = scan("a.jpg", *options)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr
    assert (tmp_path / "a.jpg").read_bytes() == original


def test_footage_that_shows_nothing_is_not_passed_as_clear(tmp_path):
    video = save_video(tmp_path / "black.mp4", [np.zeros((48, 64, 3), np.uint8)] * 60)
    assert "black.mp4" in scan(video, "--interval", 2, "--json").stderr


def test_clock_times_carry_over():
    assert [clock_time(t) for t in (0, 59.96, 3725.5)] == ["0:00.0", "1:00.0", "1:02:05.5"]
