"""The shipped schemas, automation, dashboard and flow, against the programs that read them.

The heavy tests need $HOME_ASSISTANT_PYTHON and $NODE_RED: see docs/home-assistant.md.
"""

import json
import os
import re
import runpy
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import jsonschema
import pytest
import yaml
from support.mosquitto import free_port, wait_until
from support.scripted import SceneWorld, World, ask, running, settings_for

from plumewatch.detection.sight import Sight
from plumewatch.node.discovery import discovery
from plumewatch.node.pictures import read_label

ROOT = Path(__file__).parents[2]
INTEGRATIONS = ROOT / "integrations"
DASHBOARD = (INTEGRATIONS / "home-assistant/dashboard.yaml").read_text()
DASHBOARD_ENTITIES = set(re.findall(r"\b\w+\.plumewatch_barn_\w+", DASHBOARD))
PLACE = {"name": "camera", "latitude": 43.1, "longitude": 5.9, "heading": 90, "field_of_view": 90}


def schema(name):
    return json.loads((INTEGRATIONS / f"schemas/{name}.schema.json").read_text())


def test_schemas_are_not_stale():
    current = runpy.run_path(INTEGRATIONS / "schemas/generate.py")["schemas"]()
    for name, content in current.items():
        assert schema(name.split(".")[0]) == content, "run integrations/schemas/generate.py"


def test_what_a_node_says_fits_the_schemas(settings, heard, world):
    world.burning.add("smoke")
    with running(settings([PLACE]), world):
        label = read_label(heard.wait("plumewatch/barn/camera/frame"))
        ask(heard, "snooze", camera="camera", minutes=1)
    jsonschema.validate(json.loads(label.to_json()), schema("label"))
    for name in (
        "camera/event",
        "camera/evidence",
        "camera/state",
        "camera/command",
        "camera/reply",
        "status",
    ):
        messages = heard.json(f"plumewatch/barn/{name}")
        assert messages
        for message in messages:
            jsonschema.validate(message, schema(name.split("/")[-1]))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"command": "snooze", "minutes": 721}, schema("command"))


def test_dashboard_names_only_entities_that_are_discovered():
    components = json.loads(discovery("barn", ["camera"], "1"))["components"].values()
    assert len(DASHBOARD_ENTITIES) > 10
    assert {component.get("default_entity_id") for component in components} >= DASHBOARD_ENTITIES


def test_camera_names_that_look_alike_share_no_entity():
    cameras = ["a", "a_long", "a-long", "a_take"]
    components = json.loads(discovery("barn", cameras, "1"))["components"]
    each = len(json.loads(discovery("barn", ["a"], "1"))["components"]) - (
        shared := len(json.loads(discovery("barn", [], "1"))["components"])
    )
    assert len({component["unique_id"] for component in components.values()}) == shared + each * len(cameras)


def needed(variable):
    return os.environ.get(variable) or pytest.skip(f"needs ${variable}")


@contextmanager
def home_assistant(folder, port):
    script, automation = (
        ROOT / "tests/support/home_assistant_core.py",
        INTEGRATIONS / "home-assistant/automation.yaml",
    )
    command = [needed("HOME_ASSISTANT_PYTHON"), "-I", script, folder, str(port), automation]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as core:

        def call(*request):
            time.sleep(0.2)
            print(json.dumps(request), file=core.stdin, flush=True)
            return json.loads(core.stdout.readline())

        try:
            call("states")
            yield call
        finally:
            core.kill()


@pytest.mark.heavy
@pytest.mark.timeout(900)
def test_home_assistant_shows_controls_and_notifies(mosquitto, tmp_path):
    settings = settings_for(mosquitto.url, tmp_path / "state", [PLACE])
    summary = yaml.safe_load(DASHBOARD)["views"][0]["cards"][0]["content"]

    def shows(entity, state):
        entity = entity.replace(".", ".plumewatch_barn_")
        wait_until(lambda: hass("states").get(entity) == state, f"{entity} to be {state}")

    def use(service, entity, **data):
        hass("call", service, {"entity_id": entity.replace(".", ".plumewatch_barn_"), **data})

    def notice(title, timeout=90):
        return wait_until(lambda: [n for n in hass("notices") if n["title"] == title], title, timeout)[0]

    with home_assistant(tmp_path / "hass", mosquitto.port) as hass:
        with running(settings, SceneWorld(), real_detector=True):
            shows("binary_sensor.camera_smoke", "off")
            assert set(hass("states")) >= DASHBOARD_ENTITIES | {"update.barn_model"}
            use("button.press", "button.camera_drill")
            assert "/api/image_proxy/image.plumewatch_barn_camera_snapshot" in str(
                notice("DRILL: Smoke at barn")
            )
            shows("sensor.camera_drill_result", "passed")
            assert "camera" not in hass("render", summary)
        with running(settings, world := World()):
            shows("sensor.camera_drill_result", "idle")
            use("number.set_value", "number.camera_sensitivity", value=0.75)
            shows("number.camera_sensitivity", "0.75")
            use("switch.turn_on", "switch.camera_snooze")
            shows("switch.camera_snooze", "on")
            world.burning.add("fire")
            shows("binary_sensor.camera_fire", "on")
            assert "**barn camera fire**: ALARM" in hass("render", summary)
            assert len(hass("notices")) == 1
            use("switch.turn_off", "switch.camera_snooze")
            assert notice("Fire still at barn")["message"].startswith("Camera camera, bearing 117°")
            world.sight = Sight("covered")
            shows("binary_sensor.camera_smoke", "unavailable")
            assert notice("barn cannot see")["message"] == "Camera camera: covered."
            states = hass("states")
            for entity in ("image.{}snapshot", "event.{}event", "sensor.{}last_alarm"):
                assert states[entity.format("plumewatch_barn_camera_")].startswith("20")
        shows("binary_sensor.contact", "unavailable")
        hass("age", "binary_sensor.plumewatch_barn_contact", 180)
        notice("barn is silent")
        assert not [text for text in hass("complaints") if re.search("mqtt|template|automation", text)]
    with running(settings, world), home_assistant(tmp_path / "hass", mosquitto.port) as hass:
        shows("binary_sensor.camera_fire", "on")
        notice("Fire still at barn")


@pytest.mark.heavy
def test_node_red_flow_notifies_once_of_alarm_fault_and_silence(mosquitto, tmp_path, world):
    flow = json.loads((INTEGRATIONS / "node-red/flow.json").read_text())
    by_type = {node["type"]: node for node in flow}
    by_type["mqtt-broker"]["port"] = mosquitto.port
    by_type["trigger"] |= {"duration": "20", "units": "s"}
    (tmp_path / "flows.json").write_text(json.dumps(flow))
    (tmp_path / "settings.js").write_text(
        'module.exports = {uiHost: "127.0.0.1", telemetry: {enabled: false}};'
    )
    command = [needed("NODE_RED"), "-u", tmp_path, "-s", tmp_path / "settings.js", "-p", str(free_port())]
    log = tmp_path / "log"
    with (
        log.open("w") as output,
        subprocess.Popen([*command, tmp_path / "flows.json"], stdout=output) as node_red,
    ):
        try:
            wait_until(lambda: "Connected to broker" in log.read_text(), "Node-RED")
            heard = mosquitto.listen()
            with running(settings_for(mosquitto.url, tmp_path / "state", [PLACE]), world):
                world.sight = Sight("covered")
                wait_until(lambda: "Camera camera: covered." in log.read_text(), "the fault")
                world.burning.add("fire")
                heard.publish(topic := "plumewatch/barn/camera/event", heard.wait(topic))
            wait_until(lambda: "barn is silent" in log.read_text(), "the silence")
        finally:
            node_red.kill()
    assert log.read_text().count("Fire at barn") == 1
    assert "bearing 117°" in log.read_text()
    assert "[error]" not in log.read_text()
