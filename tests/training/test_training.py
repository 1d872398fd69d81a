"""`plumewatch train` from end to end, on a small rendered dataset."""

import signal
import subprocess
import sys
import time
from itertools import islice

import cv2
import numpy as np
import pytest
import torch

from plumewatch import Detector, load_model
from plumewatch.detection.network import Network
from plumewatch.detection.pace import NEAR
from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch_export.datasets import load_datasets
from plumewatch_export.datasets.folds import FOLDS, fold
from plumewatch_export.training import fitting, rounds
from plumewatch_export.training.export import check_agreement, real_views
from plumewatch_export.training.fitting import CYCLE, learning_rate
from plumewatch_export.training.loss import block_loss
from plumewatch_export.training.network import GaborNetwork
from plumewatch_export.training.quantising import quantise
from plumewatch_export.training.samples.corpus import Corpus, load_corpus
from plumewatch_export.training.samples.episodes import Episodes
from plumewatch_export.training.samples.labels import CLEAR, SOMEWHERE, UNKNOWN

SIZE = (160, 120)


def save(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), frame)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for seed in range(6):
        save(root / f"clear/images/{seed}.jpg", SyntheticScene(seed, size=SIZE).frame(0))
        save(root / f"flames/images/{seed}.jpg", SyntheticScene(seed + 10, fire_at=0, size=SIZE).frame(1))
        (root / "flames/labels").mkdir(exist_ok=True)
        (root / f"flames/labels/{seed}.txt").write_text("0 0.45 0.66 0.12 0.24\n")
    (root / "clear/data.yaml").write_text("names: [smoke, fire]\n")
    (root / "flames/data.yaml").write_text("names: [fire]\n")
    rows = ["path,scene,split,smoke,fire,onset_s,interval_s"]
    for seed in range(6):
        burning = seed % 2
        scene = SyntheticScene(seed + 20, *([-9, -9] if burning else [None, None]), SIZE)
        for index in range(6):
            save(root / f"clips/{seed}/frame{index}.jpg", scene.frame(index / 2))
        labels = "yes,yes,0" if burning else "no,no,"
        rows.append(f"{seed},site{seed},{'val' if seed < 2 else 'train'},{labels},0.5")
    (root / "clips/clips.csv").write_text("\n".join(rows))
    return root


@pytest.fixture(scope="module")
def corpus(dataset):
    return load_corpus(load_datasets([dataset]))


def train(dataset, out):
    return [
        sys.executable,
        "-m",
        "plumewatch",
        "train",
        dataset,
        "--out",
        out,
        "--rounds",
        "2",
        "--seed",
        "3",
    ]


@pytest.mark.timeout(600)
def test_a_killed_run_resumes_to_the_bundle_of_an_unbroken_one(dataset, tmp_path):
    whole, broken = tmp_path / "whole.pwm", tmp_path / "broken.pwm"
    subprocess.run(train(dataset, whole), check=True)
    with subprocess.Popen(train(dataset, broken)) as process:
        while process.poll() is None and not broken.with_name("broken.pwm.checkpoint").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    assert not broken.exists()
    resumed = subprocess.run(
        train(dataset.name, broken), cwd=dataset.parent, check=True, capture_output=True, text=True
    )

    assert "0/2" not in resumed.stderr
    assert broken.read_bytes() == whole.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken.pwm", "whole.pwm"]
    model = load_model(whole)
    model.self_test()
    assert model.bundle.networks["near"] != model.bundle.networks["far"]
    assert model.bundle.manifest["provenance"]["scenes"] == ["site2", "site3", "site4", "site5"]
    assert Detector(model).update(SyntheticScene().frame(0), 0) == []


def test_export_passes_a_true_int8_network_and_refuses_another(corpus):
    torch.manual_seed(0)
    views = torch.from_numpy(
        np.stack([each.view for each in islice(Episodes(corpus).samples(np.random.default_rng(0)), 128)])
    )
    network = GaborNetwork()
    with torch.no_grad():
        for _ in range(60):
            network(views[::8])
        network.heads.weight *= 3
    integer = Network(quantise(network.eval(), views))
    frames = list(real_views(corpus))
    assert check_agreement(network, integer, frames)["mean_logit_error"] < 0.25
    with torch.no_grad():
        network.heads.weight.neg_()
    with pytest.raises(PlumewatchError, match="no bundle was written"):
        check_agreement(network, integer, frames)


def test_a_kind_that_a_set_does_not_label_is_unknown_and_not_clear(corpus):
    (label,) = corpus.flame_photos[0].labels
    assert (label[..., 0] == UNKNOWN).all()
    assert label[0, 0, 1] == CLEAR and label[80, 72, 1] >= SOMEWHERE


def test_a_fire_late_in_a_long_clip_is_still_learned_from(tmp_path):
    scene = SyntheticScene(fire_at=330, size=(64, 48))
    for index in range(700):
        save(tmp_path / f"late/frame{index}.jpg", scene.frame(index / 2))
    (tmp_path / "clips.csv").write_text(
        "path,scene,split,smoke,fire,onset_s,interval_s\nlate,a,train,no,yes,330,0.5"
    )
    corpus = load_corpus(load_datasets([tmp_path]))
    assert (len(corpus.clear_clips[0].frames), len(corpus.fire_clips[0].frames)) == (300, 40)


def test_unknown_blocks_teach_nothing_and_a_box_asks_only_for_its_best_block():
    logits = torch.zeros(1, 6, 4, 4)
    logits[0, 0, 0, :2] = torch.tensor([3.0, -3.0])
    labels = torch.full((1, 2, 4, 4), UNKNOWN)
    labels[0, 0, 0, :2], labels[0, 0, 3, 3] = SOMEWHERE, CLEAR
    block_loss(logits.requires_grad_(), labels, torch.tensor([0])).backward()
    pull = logits.grad[0]
    assert pull[0, 0, 0] < 1000 * pull[0, 0, 1] < 0 < pull[0, 3, 3]
    assert not pull[0, 1:3].any() and not pull[1].any() and not pull[4:].any()


def test_wide_smoke_is_asked_for_as_high_a_logit_as_narrow_smoke():
    def loss(blocks):
        labels = torch.full((1, 2, 16, 20), UNKNOWN)
        labels[0, 0].view(-1)[:blocks] = SOMEWHERE
        return float(block_loss(torch.zeros(1, 6, 16, 20), labels, torch.tensor([0])))

    assert loss(320) == pytest.approx(loss(8))


def test_the_near_network_is_taught_no_far_samples(corpus):
    samples = islice(Episodes(corpus, (NEAR,)).samples(np.random.default_rng(0)), 300)
    assert {sample.sense for sample in samples} == {"near", "photo"}


@pytest.mark.parametrize("total", [300, CYCLE, 2200])
def test_each_cycle_ends_cool_and_the_first_does_not_depend_on_what_follows(total):
    rates = [learning_rate(done, total) for done in range(total)]
    first = min(total, CYCLE)
    assert min(rates) > 0 and max(rates[first - 1], rates[-1]) < max(rates) / 100
    assert rates[:first] == [learning_rate(done, first) for done in range(first)]
    assert total == first or max(rates) / 2 < max(rates[first:]) < max(rates)


def test_the_result_is_the_mean_of_the_cycles_even_across_a_restart(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "CYCLE", 1)
    monkeypatch.setattr(rounds, "ROUND", 2 * fitting.BATCH)
    samples, ends = rounds.Rounds(Episodes(corpus), 0), []
    monkeypatch.setattr(samples, "stream", lambda numbers, workers: (samples[number] for number in numbers))
    for until in (1, 2):
        run = fitting.Fitting(2, 0, tmp_path / "checkpoint", "the same run")
        run.run(samples, until)
        ends.append(run.network.heads.weight.detach().clone())
    run.average_cycles([samples[2]])
    assert not torch.equal(*ends) and torch.allclose(run.network.heads.weight, sum(ends) / 2)
    assert run.network.stem[0].norm.num_batches_tracked == 1


def test_a_run_from_a_trained_network_keeps_a_third_of_it_and_leaves_it_unchanged(
    corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr(rounds, "ROUND", fitting.BATCH)
    samples, start = rounds.Rounds(Episodes(corpus), 0), GaborNetwork()
    monkeypatch.setattr(samples, "stream", lambda numbers, workers: (samples[number] for number in numbers))
    before = start.heads.weight.detach().clone()
    run = fitting.Fitting(1, 0, tmp_path / "checkpoint", "near", start)
    run.run(samples, 1)
    end = run.network.heads.weight.detach().clone()
    run.average_cycles([samples[1]])
    assert not torch.equal(before, end) and torch.equal(before, start.heads.weight)
    assert torch.allclose(run.network.heads.weight, (before + 2 * end) / 3)
    assert torch.equal(run.network.front.lda_kernels, start.front.lda_kernels)


def test_training_with_nothing_known_to_be_clear_is_refused(corpus):
    with pytest.raises(BadInput, match="needs clear"):
        Episodes(Corpus(flame_photos=corpus.flame_photos))


def test_every_scene_is_held_out_in_exactly_one_fold(dataset):
    data = load_datasets([dataset])
    held_out = [[clip.scene for clip in fold(data, number).only("val").clips] for number in range(FOLDS)]
    assert held_out[0] == ["site0", "site1"]
    assert sorted(scene for scenes in held_out for scene in scenes) == [f"site{seed}" for seed in range(6)]
