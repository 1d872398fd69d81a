import json

import pytest
from click.testing import CliRunner
from support.footage import save_picture, save_video, texture

from plumewatch.cli import main

STARTED = {"event": "started", "kind": "fire", "source": "barn.mp4", "t": 1.5, "box": [0, 0, 1, 1]}


def evaluate(*arguments):
    return CliRunner().invoke(main, ["eval", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def score(tmp_path):
    for name in ("barn", "yard"):
        save_video(tmp_path / f"{name}.mp4", [texture()] * 3)
    (tmp_path / "clips.csv").write_text(
        "path,split,smoke,fire,interval_s\nbarn.mp4,val,no,yes,\nyard.mp4,val,no,no,1800"
    )

    def score(lines, *options, data=tmp_path):
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / "e.jsonl").write_text(text)
        return evaluate(data, "--events", tmp_path / "e.jsonl", *options)

    return score


def test_the_published_figures_of_the_peer_are_reproduced(real_data):
    result = evaluate(real_data / "clips", "--events", real_data / "clips" / "yolo11n-events.jsonl", "--json")
    clips = json.loads(result.stdout)["clips"]
    counts = [clips[name] for name in ("lookout_found", "lookout_false", "close_found", "clear_false")]
    assert [(share["count"], share["of"]) for share in counts] == [(5, 5), (1, 10), (9, 9), (3, 13)]
    assert clips["lookout_delay_s"] == pytest.approx(8 * 60, abs=5)


def test_events_from_another_machine_still_match_their_clips(score):
    lines = [
        STARTED | {"source": "C:\\data\\barn.mp4"},
        "",
        STARTED | {"source": "x/yard.mp4"},
        {"event": "ended"},
    ]
    result = score([*lines, STARTED | {"source": "other.mp4"}], "--json")
    clips = json.loads(result.stdout)["clips"]
    assert (clips["flame_delay_s"], clips["false_alarm_rates"]["day"]["per_hour"]) == (1.5, 1)
    assert "other.mp4" in result.stderr


def test_a_miss_is_valid_json_and_plain_in_the_table_and_plots(score, tmp_path):
    assert json.loads(score([], "--json").stdout)["clips"]["flame_delay_s"] == "never"
    assert "MISSED" in score([], "--plots", tmp_path / "plots").stdout
    assert {path.name for path in (tmp_path / "plots").iterdir()} == {"delays.png", "false-alarms.png"}


def test_recorded_photo_scores_give_a_roc_curve(score, tmp_path):
    photos = tmp_path / "photos"
    for seed, label in enumerate(["0 .5 .5 .2 .2", ""]):
        save_picture(photos / f"{seed}.jpg", texture(seed)).with_suffix(".txt").write_text(label)
    (photos / "classes.txt").write_text("fire")
    lines = [{"event": "still", "source": f"{n}.jpg", "smoke": 0, "fire": 0.9 - n / 2} for n in (0, 1)]
    result = score(lines, "--split", "all", "--json", "--plots", tmp_path / "plots", data=photos)
    assert json.loads(result.stdout)["stills"]["fire"]["roc_area"] == 1
    assert (tmp_path / "plots" / "roc.png").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "line 1: not JSON"),
        ("[]", "one JSON object"),
        ({"event": "started"}, "'source' is missing"),
        (STARTED | {"t": "soon"}, "t must hold a number"),
        (STARTED | {"box": [10, 10, 90, 90]}, "as fractions"),
        (STARTED | {"kind": "flame"}, "kind must be"),
        (STARTED | {"source": "other.mp4"}, "none of its sources"),
    ],
)
def test_a_bad_events_file_gives_one_line_and_no_figures(score, line, cause):
    result = score([line])
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "e.jsonl" in result.stderr
    assert cause in result.stderr


def test_an_empty_split_is_not_scored_as_perfect(score):
    assert "--split all" in score([STARTED], "--split", "train").stderr
