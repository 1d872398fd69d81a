import json

import pytest
from click.testing import CliRunner
from support.footage import save_picture, save_video

from plumewatch.cli import main
from plumewatch.synthetic.scenery import SyntheticScene


def plumewatch(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (clips := folder / "clips").mkdir()
    scene = SyntheticScene(fire_at=3, size=(320, 240))
    frames = [scene.frame(n / 2) for n in range(36)]
    save_video(clips / "fire.mp4", frames, 2)
    save_video(clips / "clear.mp4", frames[:6], 2)
    (clips / "broken.mp4").write_bytes(b"junk")
    rows = ["fire.mp4,val,unknown,yes,3", "clear.mp4,val,no,no,", "broken.mp4,train,no,no,"]
    (clips / "clips.csv").write_text("\n".join(["path,split,smoke,fire,onset_s", *rows]))
    for name, frame, label in [("a", frames[-1], "0 .5 .5 .9 .9"), ("b", frames[0], "")]:
        save_picture(folder / "photos" / "val" / f"{name}.jpg", frame).with_suffix(".txt").write_text(label)
    (folder / "photos" / "classes.txt").write_text("fire")
    return folder


def test_eval_and_scan_do_not_disagree(data, tmp_path):
    sources = [data / "clips" / "fire.mp4", data / "clips" / "clear.mp4", data / "photos" / "val"]
    (tmp_path / "e.jsonl").write_text(plumewatch("scan", *sources, "--stills", "--json").stdout)
    direct = json.loads(plumewatch("eval", data, "--json").stdout)
    recorded = json.loads(plumewatch("eval", data, "--json", "--events", tmp_path / "e.jsonl").stdout)
    assert direct["clips"]["close_found"]["count"] == 1
    assert direct["clips"] == recorded["clips"]
    assert direct["stills"]["fire"]["detected"] == recorded["stills"]["fire"]["detected"]


def test_only_clear_clips_are_looped_and_a_broken_one_is_not_scored_as_quiet(data):
    result = plumewatch("eval", data / "clips", "--split", "all", "--loop", 0.5, "--json")
    clips = json.loads(result.stdout)["clips"]["clips"]
    assert {clip["name"]: clip["clear_s"] for clip in clips} == {"fire.mp4": 3, "clear.mp4": 30}
    assert result.exit_code == 1
    assert "broken.mp4" in result.stderr
