import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.updating import CLEAR, BenchNode, release

from plumewatch import load_model


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    """What a kill at each step leaves, in order. The node began with the proven model "old", sequence 1."""
    start, out = tmp_path_factory.mktemp("start"), tmp_path_factory.mktemp("cuts")
    with BenchNode(start) as node:
        node.take(release("old", 1))
        node.pass_probation()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    subprocess.run(
        [sys.executable, Path(__file__).with_name("cut_power.py"), start, out], env=environment, check=True
    )
    cards = [contents(folder) for folder in sorted(out.iterdir())]
    assert len(cards) > 50
    distinct = [card for number, card in enumerate(cards) if card not in cards[:number]]
    print(f"{len(cards) - 1} kills left {len(distinct)} different cards")
    return distinct


def boot(card, folder):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in card.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    node = BenchNode(folder)
    detector = node.watch()
    detector.model.self_test()
    assert detector.update(CLEAR.frame(0), 0) == []
    return node


def test_kill_at_any_step_leaves_a_working_model_and_the_next_update_succeeds(cards, tmp_path):
    story = []
    for card in cards:
        with boot(card, tmp_path) as node:
            state = (node.slot().running.version, node.slot().floor)
            story += [state] if state not in story[-1:] else []
            assert node.take(release("next", 3)).runs
        assert not list(tmp_path.glob("*.tmp"))
    assert story == [("old", 1), ("new", 2), ("old", 2)]


def test_any_file_cut_short_leaves_a_working_model_and_the_floor(cards, tmp_path):
    tried = set()
    for card in cards:
        # While the copies differ, the node has not yet told anyone of the change.
        settled = card["ledger-a.json"] == card["ledger-b.json"]
        floor = boot(card, tmp_path).slot().floor if settled else 1
        for name, content in card.items():
            case = (name, content, card["ledger-b.json"] if name.endswith(".pwm") else None)
            if case in tried:
                continue
            tried.add(case)
            for length in (0, len(content) // 2):
                node = boot(card | {name: content[:length]}, tmp_path)
                assert node.slot().floor >= floor
                if name.startswith("pieces/base"):
                    with node:
                        assert node.take(release("new", 2)).runs
    print(f"{2 * len(tried)} truncations")


def test_shipped_model_is_the_last_resort_and_the_node_says_why(cards, tmp_path):
    node = boot({name: b"" if name.endswith(".pwm") else data for name, data in cards[-1].items()}, tmp_path)
    assert node.watch().model.digest == load_model().digest
    assert "damaged on the card" in node.slot().report.reason


def test_state_folder_that_is_a_file_does_not_stop_the_node(tmp_path):
    (tmp_path / "models").touch()
    with BenchNode(tmp_path / "models") as node:
        assert "cannot store" in node.take(release("new", 1)).reason
        assert node.watch().update(CLEAR.frame(0), 0) == []


def test_one_power_cut_in_probation_is_forgiven_but_a_crash_loop_is_not(tmp_path):
    with BenchNode(tmp_path / "card") as node:
        node.take(release("new", 1))
        card = shutil.copytree(tmp_path / "card", tmp_path / "cut", ignore=shutil.ignore_patterns("pieces"))
    # A node that is built and never stopped has crashed.
    assert BenchNode(card).slot().running.version == "new"
    slot = BenchNode(card).slot()
    assert slot.running.sequence == 0
    assert "crashed or lost power 2 times" in slot.report.reason


def test_clean_restarts_do_not_count_against_probation(tmp_path):
    with BenchNode(tmp_path) as node:
        node.take(release("new", 1))
    for _ in range(3):
        with BenchNode(tmp_path) as node:
            assert (node.slot().running.version, node.slot().probation) == ("new", True)
