import sys
import threading
from dataclasses import replace

import onnx
import pytest
from support.mosquitto import wait_until
from support.updating import KEY, BenchNode, adaptation, release

from plumewatch import BadInput, Model, load_model
from plumewatch.bundle import Bundle
from plumewatch.model import SHIPPED_MODEL
from plumewatch.updates import examination, vetting
from plumewatch_export.releases.signing import seal_unchecked


def with_manifest(bundle, **changes):
    return replace(bundle, manifest=bundle.manifest | changes)


def with_threshold(bundle, kind, threshold):
    rules = bundle.manifest["rules"]
    changed = {head: rule | {"threshold": threshold} for head, rule in rules.items() if head.endswith(kind)}
    return with_manifest(bundle, rules=rules | changed)


def with_network(bundle, change):
    change(network := onnx.load_from_string(bundle.networks["near"]))
    return replace(bundle, networks=bundle.networks | {"near": network.SerializeToString()})


def needs_newer_runtime(network):
    network.ir_version = 999


def names_a_file(network):
    network.graph.initializer[0].external_data.add(key="location", value="weights.bin")


@pytest.fixture
def shipped():
    return Bundle.from_bytes(SHIPPED_MODEL.read_bytes())


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda bundle: with_threshold(bundle, "smoke", 100), "blind: it missed the drill's plume"),
        (lambda bundle: with_threshold(bundle, "fire", 100), "blind: it missed the drill's flame"),
        (lambda bundle: with_threshold(bundle, "smoke", -100), "smoke alarm on a clear scene"),
        (lambda bundle: with_manifest(bundle, self_test={"tolerance": -1}), "self-test"),
        (lambda bundle: with_manifest(bundle, format=999), "format"),
        (lambda bundle: with_network(bundle, needs_newer_runtime), "does not load"),
    ],
)
def test_unfit_model_fails_its_examination(shipped, spoil, reason):
    with pytest.raises(BadInput, match=reason):
        examination.examine(Model.from_bytes(spoil(shipped).to_bytes()))


def test_model_above_the_time_budget_fails(monkeypatch):
    monkeypatch.setattr(examination, "CPU_SECONDS_A_FRAME", 0)
    with pytest.raises(BadInput, match="too slow"):
        examination.examine(load_model())


def test_signed_but_unsafe_bundle_is_refused_by_the_subprocess_and_a_sound_adaptation_is_not(
    shipped, tmp_path
):
    with BenchNode(tmp_path, vet=vetting.vet) as node:
        unsafe = seal_unchecked(with_network(shipped, names_a_file).to_bytes(), KEY, 1)
        assert "external data" in node.take(unsafe).reason
        assert (node.slot().floor, node.watch().model.digest) == (0, load_model().digest)
        assert node.take(adaptation(SHIPPED_MODEL.read_bytes(), 1)).runs


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("import os; os.kill(os.getpid(), 9)", "crashed in its examination: Killed"),
        ("raise SystemExit(0)", "ended with status 0"),
        ("import time; time.sleep(600)", "did not finish"),
    ],
)
def test_examination_that_dies_or_hangs_is_a_refusal(monkeypatch, program, reason):
    monkeypatch.setattr(vetting, "COMMAND", [sys.executable, "-c", program])
    monkeypatch.setattr(vetting, "DEADLINE", 0.3 if "sleep" in program else 90)
    with pytest.raises(BadInput, match=reason):
        vetting.vet([], threading.Event())


def test_stopping_the_node_during_an_examination_is_no_verdict(monkeypatch, tmp_path):
    monkeypatch.setattr(vetting, "COMMAND", [sys.executable, "-c", "import time; time.sleep(600)"])
    with BenchNode(tmp_path, vet=vetting.vet) as first:
        delivery = first.offer(release("new", 1))
        wait_until(lambda: first.progress(delivery).state == "vetting")
    with BenchNode(tmp_path) as node:
        node.publish(node.topics.offer("base"), delivery.offer.to_bytes())
        wait_until(lambda: node.progress(delivery).runs)
