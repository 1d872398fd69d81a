"""The stored queue, the clock and the other small rules, without a broker."""

import itertools
import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mosquitto import wait_until

from plumewatch.node import health, recovery
from plumewatch.node.clock import Stamp
from plumewatch.node.controls import Controls
from plumewatch.node.messages import AlarmEvent
from plumewatch.node.outbox import Outbox
from plumewatch.node.storage import BLOCK, Storage
from plumewatch.settings import CameraSettings, RecoverySettings

NOW = Stamp("boot", 100.0, 1_800_000_000.0, True)
FIXED = {
    "kind": "fire",
    "node": "n",
    "camera": "c",
    "time": "",
    "time_trusted": True,
    "model": "m",
    "score": 1,
}


def event(phase, alarm):
    return AlarmEvent(event=phase, id=alarm, box=(0, 0, 1, 1), **FIXED)


def drain(outbox):
    sent = []
    while entry := outbox.next():
        sent.append((entry.event.id, entry.event.event))
        outbox.accept(entry)
    return sent


class PowerCut(BaseException):
    pass


def test_kill_at_every_step_loses_no_event_and_reopens_no_ended_alarm(tmp_path, monkeypatch):
    story = [
        ("a", "started"),
        None,
        ("a", "updated"),
        ("b", "started"),
        None,
        ("a", "ended"),
        None,
        None,
        None,
    ]
    for last_step in itertools.count():
        steps, added, sent = itertools.count(), [], []

        def cut(function, steps=steps, last_step=last_step):
            def before(*arguments, **options):
                if next(steps) == last_step:
                    raise PowerCut
                return function(*arguments, **options)

            return before

        storage = Storage(tmp_path / str(last_step))
        with monkeypatch.context() as patch:
            for name in ("fsync", "replace", "unlink", "open"):
                patch.setattr(os, name, cut(getattr(os, name)))
            try:
                outbox = Outbox(storage)
                for step in story:
                    if step:
                        outbox.add(event(step[1], step[0]), NOW)
                        added.append(step)
                    elif entry := outbox.next():
                        sent.append((entry.event.id, entry.event.event))
                        outbox.accept(entry)
                break
            except PowerCut:
                pass
        outbox = Outbox(storage)
        arrived = list(dict.fromkeys(sent + drain(outbox)))
        assert set(added) <= set(arrived)
        phases = [phase for alarm, phase in arrived if alarm == "a"]
        assert phases == ["started", "updated", "ended"][: len(phases)]
        still_open = {alarm for alarm, _ in arrived} - {alarm for alarm, phase in arrived if phase == "ended"}
        assert {open_event.id for open_event in outbox.open_events("c")} == still_open
    assert last_step > 30


@given(st.lists(st.sampled_from(["a", "b", "c", "end", "send", "restart"]), max_size=25))
def test_each_alarm_keeps_its_order_through_restarts(tmp_path_factory, moves):
    storage = Storage(tmp_path_factory.mktemp("state"))
    outbox, serial, open_ids, added, sent = Outbox(storage), itertools.count(), {}, [], []
    for move in moves:
        if move == "restart":
            outbox = Outbox(storage)
        elif move == "send":
            if entry := outbox.next():
                sent.append((entry.event.id, entry.event.event))
                outbox.accept(entry)
        elif move != "end" or open_ids:
            if move == "end":
                added.append((open_ids.popitem()[1], "ended"))
            else:
                phase = "updated" if move in open_ids else "started"
                added.append((open_ids.setdefault(move, str(next(serial))), phase))
            outbox.add(event(added[-1][1], added[-1][0]), NOW)
    assert sorted(sent + drain(outbox), key=lambda step: step[0]) == sorted(added, key=lambda step: step[0])
    assert len(storage.sizes("outbox")) == len(open_ids)


def test_disk_limit_drops_updates_first_and_never_an_open_alarm(tmp_path):
    outbox = Outbox(Storage(tmp_path))
    outbox.add(event("started", "open"), NOW)
    for alarm, phase in itertools.product("abcd", ["started", "updated", "updated", "ended"]):
        outbox.add(event(phase, alarm), NOW)
    outbox.trim(10 * BLOCK)
    assert (outbox.waiting, outbox.dropped) == (9, 8)
    outbox.trim(4 * BLOCK)
    assert drain(Outbox(Storage(tmp_path))) == [("open", "started"), ("d", "started"), ("d", "ended")]


def test_event_stored_by_the_first_release_still_opens(tmp_path):
    stamp = {"boot": "old", "uptime": 5.0, "wall": 1_799_999_000.0, "trusted": True}
    stored = {
        "format": 1,
        "stamp": stamp,
        "event": {"event": "started", "id": "a", "box": [0, 0, 1, 1], **FIXED},
    }
    (tmp_path / "outbox").mkdir()
    (tmp_path / "outbox/000000000007-abcdef.json").write_text(json.dumps(stored))
    outbox = Outbox(Storage(tmp_path))
    sent = outbox.as_sent(outbox.next(), NOW)
    assert (sent.id, sent.late, sent.time) == ("a", True, "2027-01-15T07:43:20.000+00:00")


@pytest.mark.parametrize(
    ("then", "time", "trusted", "late"),
    [
        (Stamp("boot", 99.0, 50.0, False), "2027-01-15T07:59:59", True, False),  # The clock was set since.
        (Stamp("earlier boot", 99.0, 50.0, False), "1970-01-01T00:00:50", False, True),
        (Stamp("boot", 40.0, NOW.wall + 3600, True), "2027-01-15T09:00:00", True, True),  # It stepped back.
    ],
)
def test_wrong_wall_clock_neither_hides_lateness_nor_passes_as_true(tmp_path, then, time, trusted, late):
    outbox = Outbox(Storage(tmp_path))
    outbox.add(event("started", "a"), then)
    sent = outbox.as_sent(outbox.next(), NOW)
    assert (sent.time[:19], sent.time_trusted, sent.late) == (time, trusted, late)


@pytest.mark.parametrize(
    ("now", "snoozed"),
    [
        (Stamp("boot", 3699.0, 0.0, False), True),
        (Stamp("boot", 3701.0, NOW.wall, True), False),
        (Stamp("next boot", 101.0, NOW.wall + 60, True), True),
        (Stamp("next boot", 101.0, NOW.wall + 60, False), False),
        (Stamp("next boot", 101.0, NOW.wall - 86400, True), False),
    ],
)
def test_no_clock_can_stretch_a_snooze(tmp_path, now, snoozed):
    camera = CameraSettings(source="usb")
    controls = Controls(camera, Storage(tmp_path))
    controls.snooze(3600, NOW)
    controls.save()
    assert bool(Controls(camera, Storage(tmp_path)).snoozed_until(now)) == snoozed


def test_recovery_waits_is_rate_limited_and_a_hung_command_is_ended(tmp_path):
    runs = tmp_path / "runs"
    script = f"import time; open({str(runs)!r}, 'a').write('x'); time.sleep(600)"
    rescue = recovery.Recovery(RecoverySettings(command=[sys.executable, "-c", script]), 0)

    def ended_at(uptime):
        rescue.update(False, uptime)
        return rescue._process is None

    rescue.update(True, 500)
    assert ended_at(1099)
    for count, uptime in enumerate((1100, 4700), 1):
        assert not ended_at(uptime)
        wait_until(lambda count=count: runs.exists() and runs.read_text() == "x" * count)
        wait_until(lambda uptime=uptime: ended_at(uptime + 3599))


def test_missing_recovery_command_does_not_stop_the_node(caplog):
    recovery.Recovery(RecoverySettings(command=["/no/such/program", "1234"]), 0).update(False, 601)
    assert "did not start" in caplog.text
    assert "1234" not in caplog.text


def test_throttling_names_only_what_holds_now(tmp_path: Path, monkeypatch):
    monkeypatch.setattr(health, "THROTTLED", tmp_path / "flags")
    health.THROTTLED.write_text("70005\n")
    assert health.throttling() == ["under-voltage", "throttled"]
