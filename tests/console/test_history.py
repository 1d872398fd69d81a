"""What is kept, and how it is exported."""

import csv
import io
import math
import sqlite3
import subprocess
import zipfile
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.console import event, iso, raise_alarm, retained
from support.mosquitto import wait_until

from plumewatch.errors import BadInput
from plumewatch.node.messages import AlarmEvent, Label
from plumewatch_export.console import gallery
from plumewatch_export.console.database import FILE, open_database
from plumewatch_export.console.geography import Ray, crossing
from plumewatch_export.console.history import History
from plumewatch_export.console.places import Place
from plumewatch_export.datasets import load_datasets

CAP = {"": "urn:oasis:names:tc:emergency:cap:1.2"}


def wait_for_frames(console, number):
    wait_until(lambda: len(console.api(f"alarms/{number}")["frames"]) == 5, "the frames")


def test_a_kill_loses_nothing_and_a_busy_fleet_crowds_out_no_alarm(publisher, console):
    raise_alarm(publisher, "before")
    console.api(f"alarms/{console.alarms(1)[0]['number']}/verdict", {"verdict": "false"})
    wait_for_frames(console, 1)
    token = console.token
    console.process.kill()
    console.process.communicate()

    status = retained("barn")["plumewatch/barn/status"]
    for _ in range(1100):  # More of each than Mosquitto queues for one client.
        publisher.publish("plumewatch/barn/status", status)
        publisher.publish("plumewatch/barn/yard/frame", b"")
    started = event("meanwhile", time=iso(600), time_trusted=False)
    for each in (started, event("meanwhile", event="ended", step=1, time=iso(500)), started):
        publisher.publish("plumewatch/barn/yard/event", each)
    publisher.publish("plumewatch/barn/yard/event", event("last"))

    before, meanwhile, _ = console.start().alarms(3)
    assert (before["verdict"], console.token) == ("false", token)
    wait_for_frames(console, 1)
    assert not meanwhile["open"] and not meanwhile["acknowledged"]
    assert meanwhile["ended"] - meanwhile["started"] == pytest.approx(100, abs=1)


def test_exports_keep_a_nodes_text_inert_and_say_where_the_fire_is(publisher, console):
    formula = '=HYPERLINK("x")\x00<b>&;=1'
    raise_alarm(publisher, "a", "west", bearing=45, latitude=0, longitude=-0.1, model=formula)
    raise_alarm(publisher, "b", "east", bearing=315, latitude=0, longitude=0)
    raise_alarm(publisher, "c", "drilled", bearing=0, latitude=0, longitude=-0.06, drill=True)
    console.alarms(3)

    table = csv.DictReader(io.StringIO(console.api("export/csv").decode("utf-8-sig")))
    rows = {row["id"]: row for row in table}
    assert rows["a"]["model"] == '\'=HYPERLINK("x") <b>&,=1'
    assert (rows["a"]["latitude"], rows["a"]["longitude"], rows["c"]["latitude"]) == ("0.05", "-0.05", "")

    archive = zipfile.ZipFile(io.BytesIO(console.api("export/cap")))
    alert, drill = (
        ElementTree.fromstring(archive.read(f"{name}.xml")) for name in ("west.yard.a", "drilled.yard.c")
    )
    order = ["identifier", "sender", "sent", "status", "msgType", "scope", "restriction", "incidents", "info"]
    assert [child.tag.partition("}")[2] for child in alert] == order
    assert alert.findtext("sent", namespaces=CAP).endswith("-00:00")
    assert alert.findtext("info/area/circle", namespaces=CAP).startswith("0.05000,-0.05000 ")
    assert [each.findtext("status", namespaces=CAP) for each in (alert, drill)] == ["Actual", "Exercise"]
    assert drill.find("info/area/circle", CAP) is None

    console.api("alarms/1/verdict", {"verdict": "false"})
    marked = ElementTree.fromstring(console.api("alarms/1/cap"))
    assert marked.findtext("info/certainty", namespaces=CAP) == "Unlikely"
    assert marked.findtext("identifier", namespaces=CAP) != alert.findtext("identifier", namespaces=CAP)
    assert console.api("alarms/2")["fixes"] == []


def test_training_reads_marked_alarms_and_no_fire_is_labelled_clear(publisher, console, tmp_path):
    from plumewatch_export.training.samples.corpus import load_corpus

    marks = [("steam", "false"), ("flame", "real"), ("both", "false"), ("both", None), ("unmarked", None)]
    for number, (node, verdict) in enumerate(marks, start=1):
        raise_alarm(publisher, f"a{number}", node, kind="fire" if node == "flame" else "smoke")
        console.alarms(number)
        wait_for_frames(console, number)
        console.api(f"alarms/{number}/verdict", {"verdict": verdict})
    zipfile.ZipFile(io.BytesIO(console.api("export/dataset"))).extractall(tmp_path)

    data = load_datasets([tmp_path / "plumewatch-alarms"])
    clear, flame = sorted(data.stills, key=lambda still: still.dataset)
    assert clear.is_clear and clear.read().mean() == pytest.approx(160, abs=2)
    assert flame.labels.keys() == {"fire"} and flame.labels["fire"][0] == pytest.approx((0.2, 0.3, 0.4, 0.6))
    assert [[t for t, _, _ in clip.frames()] for clip in data.clips] == [[0, 2, 4, 6, 8]]
    assert "Left out both.yard.a3" in (tmp_path / "plumewatch-alarms" / "README.txt").read_text()
    corpus = load_corpus(data.only("train"))
    assert len(corpus.clear_photos) == len(corpus.flame_photos) == 1
    assert len(corpus.clear_clips + corpus.clear_lookouts) == 1


def test_a_second_console_cannot_take_the_first_ones_folder(console):
    second = subprocess.run(console.command, capture_output=True, text=True)
    assert second.returncode == 1 and second.stderr.count("\n") == 1
    assert "another console is using this folder" in second.stderr


def test_a_damaged_or_newer_history_is_refused_and_left_alone(tmp_path):
    sqlite3.connect(tmp_path / FILE).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(BadInput, match="later Plumewatch"):
        open_database(tmp_path)
    (tmp_path / FILE).write_text("no database" * 100)
    with pytest.raises(BadInput, match=FILE):
        open_database(tmp_path)
    assert (tmp_path / FILE).read_text() == "no database" * 100


def test_the_size_limit_and_a_new_ring_spare_what_was_marked(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MAX_BYTES", 1000)
    database, place, label = open_database(tmp_path), Place("barn", "yard"), Label(purpose="ring", time="")
    history, pictures = History(database), gallery.Gallery(database)
    history.record(AlarmEvent(**event("marked")))
    history.mark(1, "false")
    pictures.add_picture(place, "ring", "painted", label, b"x")
    assert pictures.paint(place, 1, ["c"])
    for ring in ("plain", "newest"):
        pictures.add_picture(place, "ring", ring, label, b"x")
    assert {each.series for each in pictures.pictures(place, "ring")} == {"painted", "newest"}
    for alarm in ("marked", "old", "older", "new"):
        pictures.add_picture(place, "alarm", alarm, label, b"x" * 400)
    assert {each.series for each in pictures.pictures(place, "alarm")} == {"marked", "new"}
    assert [each.series for each in pictures.pictures(place, "ring")] == ["painted"]


def initial_bearing(start, end):
    (lat1, lon1), (lat2, lon2) = (map(math.radians, point) for point in (start, end))
    north = math.cos(lat1) * math.sin(lat2) - math.sin(lat1) * math.cos(lat2) * math.cos(lon2 - lon1)
    return math.degrees(math.atan2(math.sin(lon2 - lon1) * math.cos(lat2), north))


@given(st.floats(-70, 70), st.sampled_from([-120, 0, 5, 179.99]), st.floats(0, 6.3), st.floats(0.6, 2.5))
def test_bearings_cross_at_the_fire_and_never_behind_a_camera(latitude, longitude, angle, apart):
    cameras = [(latitude + 0.1 * math.cos(a), longitude + 0.1 * math.sin(a)) for a in (angle, angle + apart)]
    one, other = (Ray(*camera, initial_bearing(camera, (latitude, longitude))) for camera in cameras)
    assert crossing(one, other)[:2] == pytest.approx((latitude, longitude), abs=1e-6)
    assert crossing(one, other._replace(bearing=other.bearing + 180)) is None
    assert crossing(one, other._replace(bearing=one.bearing)) is None
    assert crossing(one, one._replace(bearing=one.bearing + 40)) is None
