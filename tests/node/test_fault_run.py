"""Alarms through kills, broker restarts and cut connections."""

import os
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support.mosquitto import Mosquitto, wait_until
from support.relay import Relay

EVENTS = "plumewatch/barn/yard/event"
SEED = int(os.environ.get("FAULT_RUN_SEED", "1"))


@pytest.mark.timeout(900)
@pytest.mark.parametrize("alarms", [200, pytest.param(1000, marks=pytest.mark.heavy)])
def test_no_alarm_is_lost_or_reordered(tmp_path, alarms):
    chance = random.Random(SEED)
    faults = (["kill"] * 4 + ["broker restart"] * 2 + ["cut"] * 4 + ["outage"]) * (alarms // 200)
    chance.shuffle(faults)
    ledger = tmp_path / "ledger"
    ledger.touch()
    broker = Mosquitto(tmp_path / "broker", "max_queued_messages 0", persistence=True)
    with broker, Relay(broker.port) as relay:
        heard = broker.listen(
            EVENTS, "plumewatch/barn/yard/smoke", "plumewatch/barn/yard/fire", persistent=True
        )
        command = [
            sys.executable,
            "-m",
            "support.burning_node",
            relay.url,
            tmp_path / "state",
            ledger,
            str(alarms),
        ]

        def start():
            return subprocess.Popen(command, cwd=Path(__file__).parents[1])

        node = start()
        try:
            for fault, due in zip(faults, sorted(chance.sample(range(alarms), len(faults))), strict=True):
                wait_until(lambda due=due: len(ledger.read_text().split()) >= due, f"alarm {due}")
                time.sleep(chance.uniform(0, 0.03))
                relay.up = fault != "outage"  # An outage lasts until the next fault.
                if fault == "kill":
                    node.kill()
                    node.wait()
                    node = start()
                elif fault == "broker restart":
                    broker.restart()
                else:
                    relay.cut()
            relay.up = True
            outbox = tmp_path / "state" / "outbox"
            wait_until(
                lambda: len(ledger.read_text().split()) == alarms and not any(outbox.iterdir()), timeout=600
            )
            heard.publish(EVENTS, b"")
            wait_until(lambda: b"" in heard.payloads(EVENTS), "the subscriber to catch up")
        finally:
            node.kill()
            node.wait()

    events, stories = heard.json(EVENTS), defaultdict(dict)
    for event in events:
        stories[event["id"]].setdefault(event["step"], event["event"])
    repeats = len(events) - sum(map(len, stories.values()))
    print(f"seed {SEED}: {dict(Counter(faults))}; {len(stories)} alarms, {repeats} events repeated")
    assert set(ledger.read_text().split()) <= set(stories)
    assert {int(alarm.split("-")[0]) for alarm in stories} == set(range(alarms))
    for story in stories.values():
        assert list(story) == list(range(len(story)))
        assert list(story.values()) == ["started", *["updated"] * (len(story) - 2), "ended"]
    assert [heard.payloads(f"plumewatch/barn/yard/{kind}")[-1] for kind in ("smoke", "fire")] == [
        b"OFF",
        b"OFF",
    ]
