import base64
import errno
import json
import shutil
import sys
from dataclasses import replace

import pytest
from support.mosquitto import wait_until
from support.updating import KEY, SPARE_KEY, STRANGE_KEY, BenchNode, adaptation, release, variant

from plumewatch import BadInput, durable, load_model
from plumewatch.bundle import MAX_BYTES
from plumewatch.model import SHIPPED_MODEL
from plumewatch.updates.release import MAGIC, Seal
from plumewatch.updates.signature import is_valid_elsewhere
from plumewatch_export.releases.signing import seal_unchecked


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def with_seal(signed, raw):
    return replace(signed, seal=Seal(raw, signed.header))


def with_header(signed, **changes):
    header = json.dumps(signed.header.model_dump() | changes).encode()
    return with_seal(signed, signed.seal.signer + KEY.sign(MAGIC + header) + header)


def with_piece(signed, number, change):
    return replace(signed, pieces=[change(p) if n == number else p for n, p in enumerate(signed.pieces)])


@pytest.fixture
def node(tmp_path):
    with BenchNode(tmp_path / "models") as node:
        yield node


UNTRUSTWORTHY = {
    "not signed": lambda good: with_seal(good, b""),
    "does not trust": lambda good: release("bad", 9, STRANGE_KEY),
    "signature does not match": lambda good: with_seal(good, good.seal.raw.replace(b'ce":9', b'ce":8')),
    "its sequence is 4, and the node has accepted 5": lambda good: release("bad", 4),
    "its sequence is 5, and the node has accepted 5": lambda good: release("bad", 5),
    "oversized": lambda good: with_header(good, size=MAX_BYTES + 1),
    "release format 2": lambda good: with_header(good, format=2, size="a field of the future"),
    "piece 0 does not match": lambda good: with_piece(good, 0, lambda piece: piece[::-1]),
}


@pytest.mark.parametrize("reason", UNTRUSTWORTHY)
def test_untrustworthy_release_is_refused_without_touching_the_card(node, reason):
    assert node.take(release("good", 5)).runs
    wait_until(lambda: not list(node.folder.glob("pieces/*")))
    before = files(node.folder)
    progress = node.take(UNTRUSTWORTHY[reason](release("bad", 9)))
    assert progress.state == "refused"
    assert reason in progress.reason
    assert node.watch().model.version == "good"
    assert files(node.folder) == before


@pytest.mark.parametrize(
    ("damage", "reason"), [(lambda piece: piece[:-1], "truncated"), (lambda piece: piece[::-1], "altered")]
)
def test_damaged_piece_is_refused_and_does_not_spoil_a_second_try(node, damage, reason):
    assert reason in node.take(with_piece(release("new", 1), 1, damage)).reason
    assert node.take(release("new", 1)).runs


def test_signature_check_in_a_subprocess_passes_only_the_genuine_and_fails_closed(tmp_path, monkeypatch):
    with BenchNode(tmp_path, check=is_valid_elsewhere) as node:
        assert (
            "does not match" in node.take(UNTRUSTWORTHY["signature does not match"](release("bad", 9))).reason
        )
        assert node.take(release("one", 1)).runs
        monkeypatch.setattr(sys, "executable", shutil.which("true"))
        assert node.take(release("two", 2)).failed


def test_node_with_no_key_accepts_nothing(tmp_path):
    with BenchNode(tmp_path / "models", trusted=[]) as node:
        assert "trusts no key" in node.take(release("new", 1)).reason
    assert not node.folder.exists()


def test_second_key_replaces_the_first_and_keeps_its_floor(tmp_path):
    with BenchNode(tmp_path, trusted=[KEY, SPARE_KEY]) as node:
        assert node.take(release("one", 1)).runs
        assert node.take(release("two", 2, SPARE_KEY)).runs
    with BenchNode(tmp_path, trusted=[SPARE_KEY]) as node:
        assert "does not trust" in node.take(release("three", 3)).reason
        assert "not newer" in node.take(release("one", 1, SPARE_KEY)).reason


@pytest.mark.parametrize(
    "payload", [b"{", b"[" * 60_000, bytes(10**6), b'{"id": "1", "seal": "\xc3\xa9"}'], ids=len
)
def test_malformed_offer_is_refused_and_the_next_is_heard(node, payload):
    node.publish(node.topics.offer("base"), payload)
    assert wait_until(lambda: node.slot().report).state == "refused"
    assert node.take(release("new", 1)).runs


def test_only_the_changed_member_travels(node):
    signed = release("new", 1)
    assert node.take(signed).runs
    index, manifest, directory = signed.pieces[0], signed.pieces[1], signed.pieces[-1]
    assert node.pieces == [index, manifest, directory]


def test_download_resumes_after_a_restart(tmp_path):
    signed = release("new", 1)
    with BenchNode(tmp_path) as node:
        node.offer(replace(signed, pieces=signed.pieces[:-1]))
        wait_until(lambda: len(node.pieces) == 2)
    with BenchNode(tmp_path) as node:
        assert node.take(signed).runs
        assert node.pieces == signed.pieces[-1:]


def test_refused_model_is_not_fetched_again_at_every_start(tmp_path):
    def blind(files, stopping):
        raise BadInput("it is blind")

    with BenchNode(tmp_path, vet=blind) as first:
        delivery = first.offer(release("new", 1))
        wait_until(lambda: first.progress(delivery).failed)
    assert not list(tmp_path.glob("*.pwm"))
    with BenchNode(tmp_path) as node:
        node.retained = first.retained
        node.publish(node.topics.offer("base"), delivery.offer.to_bytes())
    assert (node.pieces, node.progress(delivery).reason) == ([], "it is blind")
    with BenchNode(tmp_path) as node:
        assert node.take(release("new", 1)).runs, "sending it again is how an operator asks for another try"


def test_settled_node_writes_nothing_however_often_it_restarts(tmp_path):
    with BenchNode(tmp_path) as node:
        delivery = node.offer(release("new", 1))
        wait_until(lambda: node.progress(delivery).runs)
        node.pass_probation()
    before = files(tmp_path)
    with BenchNode(tmp_path) as node:
        node.publish(node.topics.offer("base"), delivery.offer.to_bytes())
    assert files(tmp_path) == before
    assert node.published.count(node.topics.status) == 1


def test_fault_in_the_node_itself_is_reported_too(tmp_path):
    with BenchNode(tmp_path, vet=lambda files, stopping: 1 / 0) as node:
        assert "ZeroDivisionError" in node.take(release("new", 1)).reason


def test_full_card_refuses_an_update_but_not_a_rollback(node, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    node.take(first := release("one", 1))
    monkeypatch.setattr(durable, "write", full)
    assert "No space left" in node.take(release("two", 2)).reason
    assert node.watch().model.version == "one"
    node.roll_back(first)
    assert node.watch().model.digest == load_model().digest


def test_rollback_goes_to_the_last_proven_model_then_the_shipped_one_and_keeps_the_floor(node):
    node.take(first := release("proven", 1))
    node.pass_probation()
    node.take(release("unproven", 2))
    node.take(third := release("newest", 3))
    node.roll_back(third)
    node.roll_back(third)
    assert node.watch().model.version == "proven"
    node.roll_back(first)
    assert node.updater.versions() == {"model": load_model().version, "sequence": 0, "adaptations": {}}
    assert "has accepted 3" in node.take(release("unproven", 2)).reason
    assert not list(node.folder.glob("*.pwm"))


def test_install_button_installs_only_what_is_staged_and_never_by_a_retained_press(node):
    def entity():
        return json.loads(node.retained[node.topics.entity_state])

    node.publish(node.topics.install, b"install")
    assert node.take(release("new", 1), stage=True).state == "staged"
    node.updater.receive(node.topics.install, b"install", True)
    node.publish(node.topics.install, base64.b64encode(release("other", 2).seal.raw))
    assert node.take(release("old", 1), stage=True).failed
    assert entity()["installed_version"].endswith("(shipped)")
    assert entity()["latest_version"] == "new (sequence 1)"
    node.publish(node.topics.install, b"install")
    wait_until(lambda: entity()["installed_version"] == "new (sequence 1)")


def test_adaptation_reaches_one_camera_and_has_its_own_sequence(node):
    node.take(release("new", 40))
    assert node.take(adaptation(variant("new"), 1)).runs
    assert node.watch("north").model.adaptation
    assert node.watch("south").model.adaptation is None
    assert node.take(adaptation(variant("new"), 1, camera="south")).runs
    assert node.take(adaptation(variant("new"), 50)).runs
    assert node.take(release("newer", 41)).runs


def test_new_base_retires_an_adaptation_visibly_and_its_rollback_restores_it(node):
    node.take(adaptation(SHIPPED_MODEL.read_bytes(), 1))
    node.take(base := release("new", 1))
    assert node.watch().model.adaptation is None
    assert node.slot("site-north").retired.sequence == 1
    wait_until(lambda: b"site-north is retired" in node.retained[node.topics.entity_state])
    node.roll_back(base)
    assert node.watch().model.adaptation == node.updater.versions()["adaptations"]["north"]


@pytest.mark.parametrize(
    ("target", "slot", "reason"),
    [
        ({"node": "valley"}, "site-north", "signed for camera north of node valley"),
        ({}, "site-south", "signed for camera north"),
        ({}, "base", "signed for camera north"),
    ],
)
def test_adaptation_cannot_be_replayed_elsewhere(node, target, slot, reason):
    node.offer(adaptation(SHIPPED_MODEL.read_bytes(), 1, **target), slot)
    assert reason in wait_until(lambda: node.slot(slot).report).reason


def test_adaptation_for_another_base_or_a_missing_camera_is_refused(node):
    assert "another base model" in node.take(adaptation(variant("other"), 1)).reason
    assert "no camera east" in node.take(adaptation(SHIPPED_MODEL.read_bytes(), 1, camera="east")).reason


def test_adaptation_above_100_kb_cannot_even_be_signed():
    with pytest.raises(BadInput, match="oversized"):
        seal_unchecked(bytes(100_001), KEY, 1, node="ridge", camera="north", base="0" * 64)
