import itertools
import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from support.footage import save_video

from plumewatch import Detector, load_model
from plumewatch.bench import stages, workloads
from plumewatch.bench.peer import Peer
from plumewatch.bench.timing import time_workload
from plumewatch.cli import main
from plumewatch.synthetic.scenery import SyntheticScene


def shortened(workload, frames):
    return replace(workload, runs=[lambda: itertools.islice(workload.runs[0](), frames)])


@pytest.fixture
def bench(monkeypatch):
    short = [shortened(workload, 4) for workload in workloads.synthetic()]
    monkeypatch.setattr(workloads, "synthetic", lambda: short)
    return lambda *arguments: CliRunner().invoke(
        main, ["bench", *map(str, arguments)], catch_exceptions=False
    )


@pytest.fixture
def yolo(tmp_path):
    """A 320 px model that always gives two overlapping boxes, and a weak one."""
    boxes = np.zeros((1, 6, 50), np.float32)
    boxes[0, :, :3] = np.transpose(
        [(100, 80, 40, 20, 0, 0.9), (101, 80, 40, 20, 0, 0.8), (9, 9, 9, 9, 0.1, 0)]
    )
    make = onnx.helper
    graph = make.make_graph(
        [make.make_node("Constant", [], ["output0"], value=onnx.numpy_helper.from_array(boxes))],
        "yolo",
        [make.make_tensor_value_info("images", onnx.TensorProto.FLOAT, (1, 3, 320, 320))],
        [make.make_tensor_value_info("output0", onnx.TensorProto.FLOAT, boxes.shape)],
    )
    onnx.save(
        make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 13)]), tmp_path / "y.onnx"
    )
    return tmp_path / "y.onnx"


def test_the_peer_does_all_the_work_of_giving_boxes(yolo):
    assert Peer(yolo).detect(np.zeros((480, 640, 3), np.uint8)).tolist() == [[160, 140, 80, 40]]


def test_no_skipped_frame_flatters_a_mean(bench, yolo, tmp_path):
    scene = SyntheticScene(size=(160, 120))
    video = save_video(tmp_path / "v.mp4", [scene.frame(n / 10) for n in range(31)], 10)
    cases = json.loads(bench(video, "--peer", yolo, "--json").stdout)["cases"]
    assert list(cases) == ["footage", "lookout", "quiet", "all-changing", "all-fire"]
    assert cases["footage"]["cost"]["frames"] == 6
    assert list(cases["quiet"]["peers"]) == [str(yolo)]
    for workload in [workloads.recorded([video]), *workloads.synthetic()]:
        detector = Detector(load_model())
        for t, frame in workload.runs[0]():
            assert frame.shape == (480, 640, 3)
            assert not detector.skips(t)
            detector.update(frame, t)


def test_the_table_has_every_stage_and_a_ratio(bench, yolo):
    labels = [line.split()[0] for line in bench("--peer", yolo).stdout.splitlines() if line]
    assert {*stages.STAGES, "y.onnx:", "ratio"} <= set(labels)


def test_no_stage_has_slipped_out_of_its_clock_or_is_counted_twice(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(stages.time, "process_time", lambda: next(ticks))
    update = Detector.update
    [churn] = [workload for workload in workloads.synthetic() if workload.name == "all-changing"]
    timing = time_workload(shortened(churn, 8), load_model(), {})
    assert [name for name, cost in timing.stages.items() if not cost.mean_ms] == []
    assert Detector.update is update

    clock, detector = stages.StageClock(), Detector(load_model())
    with clock.attached():
        before = next(ticks)
        detector.update(SyntheticScene().frame(0), 0)
        assert sum(clock.seconds.values()) == next(ticks) - before - 2


@pytest.mark.parametrize("option", [[], ["--peer"], ["--model"]])
@pytest.mark.parametrize("content", [None, b"", b"junk"])
def test_a_bad_file_is_named_in_one_line(bench, tmp_path, option, content):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    result = bench(*option, tmp_path / "bad.mp4")
    assert result.exit_code == 1
    assert "bad.mp4" in result.stderr
    assert len(result.stderr.splitlines()) == 1
