"""The aarch64 wheels, under emulation, against this machine's. docs/arm.md says how to run them."""

import json
import subprocess
import sys
from functools import cache

import pytest
from support.arm import CPUS, SUITES, ArmPython

from plumewatch.node.pictures import read_label

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(1800)]

SCORE_TOLERANCE = 0.02
CAMERA = "plumewatch/barn/camera"
SELF_TEST = """
import platform, sys, numpy, plumewatch
plumewatch.load_model(sys.argv[1]).self_test()
print(platform.machine(), "%d.%d" % sys.version_info[:2], numpy.__version__)
"""

everywhere = pytest.mark.parametrize(("suite", "cpu"), [(suite, cpu) for suite in SUITES for cpu in CPUS])


def scan(model, *sources):
    return ["-m", "plumewatch", "scan", "--json", "--model", model, *sources]


def parsed(output):
    return [json.loads(line) for line in output.splitlines()]


@cache
def on_x86(*arguments):
    return parsed(subprocess.check_output([sys.executable, *arguments], text=True))


def assert_same(events, expected, fields=("source", "kind", "event", "t", "box")):
    def exact(events):
        ids = [event["id"] for event in events]  # They are random, so only their pattern can agree.
        return [(ids.index(event["id"]), *(event[field] for field in fields)) for event in events]

    assert exact(events) == exact(expected)
    scores = [event["score"] for event in expected]
    assert [event["score"] for event in events] == pytest.approx(scores, abs=SCORE_TOLERANCE)


@everywhere
def test_model_passes_its_self_test(suite, cpu, model):
    assert ArmPython(suite).run(["-c", SELF_TEST, model], cpu).stdout.split() == ["aarch64", *SUITES[suite]]


@everywhere
def test_rendered_clip_gives_the_same_events(suite, cpu, model, rendered):
    arguments = scan(model, rendered)
    expected = on_x86(*arguments)
    happened = {(event["kind"], event["event"]) for event in expected}
    assert happened >= {("smoke", "started"), ("fire", "started"), ("fire", "ended")}
    assert_same(parsed(ArmPython(suite).run(arguments, cpu).stdout), expected)


@everywhere
def test_real_footage_gives_the_same_events(suite, cpu, model, real_fire, real_lookout):
    arguments = scan(model, real_fire, real_lookout)
    expected = on_x86(*arguments)
    assert {event["source"] for event in expected} == {str(real_fire), str(real_lookout)}
    assert_same(parsed(ArmPython(suite).run(arguments, cpu).stdout), expected)


@pytest.mark.parametrize(("suite", "cpu"), [("bookworm", "cortex-a53")])
def test_node_publishes_the_same_events(suite, cpu, model, ignition, mosquitto, tmp_path):
    heard, settings = mosquitto.listen(), tmp_path / "node.toml"
    settings.write_text(f"node = 'barn'\nmodel = '{model}'\n[[cameras]]\nsource = '{ignition}'\n")
    options = ["--config", settings, "--broker", mosquitto.url, "--state-dir", tmp_path / "state"]
    ArmPython(suite).run(["-m", "plumewatch", "run", *options], cpu)
    heard.wait("plumewatch/barn/availability", b"offline")
    # An event may come twice, and an open alarm is announced again if the connection is made after it.
    events = {(e["id"], e["step"]): e for e in heard.json(f"{CAMERA}/event") if not e["reminder"]}
    expected = on_x86(*scan(model, ignition))
    assert expected
    assert_same(list(events.values()), expected, fields=("kind", "event", "box"))
    pictured = {read_label(jpeg).alarm for jpeg in heard.payloads(f"{CAMERA}/snapshot")}
    assert pictured == {alarm for alarm, _ in events}
