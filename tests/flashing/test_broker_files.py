"""The files that `provision --mosquitto` writes, in a real Mosquitto."""

import json
import uuid
from dataclasses import replace

import pytest
from support.mosquitto import PATIENCE, Listener, Mosquitto
from support.scripted import World, running

from plumewatch.connection import Connection, Refused
from plumewatch.settings import load_settings
from plumewatch.updates.topics import UpdateTopics

MODEL_TOPICS = [UpdateTopics("barn").offer("base"), UpdateTopics("barn").piece("site-camera", 3)]
MODEL_TOPICS += [UpdateTopics("barn").rollback("base"), "plumewatch/barn/model/command"]
OWN = ["plumewatch/barn/status", "plumewatch/barn/camera/event", "plumewatch/barn/update/status"]
CONTROLS = ["plumewatch/barn/camera/command", "plumewatch/barn/update/install"]
OTHERS = ["plumewatch/barn-2/camera/smoke", "plumewatch/barn-2/camera/command", "plumewatch/dashboard/x"]
DISCOVERY, BIRTH = "homeassistant/device/barn/config", "homeassistant/status"
HOME = [DISCOVERY, BIRTH, "homeassistant/device/barn-2/config"]
EVERY_TOPIC = [*MODEL_TOPICS, *OWN, *CONTROLS, *OTHERS, *HOME, "zigbee2mqtt/door/set"]


class Fleet:
    """Two nodes, and Mosquitto on the written files with only their paths and interface changed."""

    def __init__(self, provision, folder):
        self.folder, self.files = folder, folder / "files"
        self.server = Mosquitto(folder / "server")
        (folder / "fleet.csv").write_text("node\nbarn\nbarn-2\n")
        self.options = ["--broker", self.server.url, "--camera", "usb", "--mosquitto", self.files]
        provision(folder / "cards", "--fleet", folder / "fleet.csv", *self.options)
        (self.files / "conf.d").mkdir()
        text = (self.files / "mosquitto.conf").read_text().replace(f"listener {self.server.port}\n", "")
        self.server.config = text.replace("/etc/mosquitto", str(self.files)).replace(
            "/var/lib/mosquitto", str(self.files)
        )
        self.listeners = []

    @property
    def passwords(self):
        return json.loads((self.files / "logins.json").read_text())["passwords"]

    def login(self, user):
        return replace(self.server.broker, username=user, password=self.passwords[user])

    def listen(self, user):
        self.listeners.append(Listener(self.login(user), ["#"]))
        return self.listeners[-1]

    def accepted(self, user, topics, payload=b"x", retain=False):
        with Connection(self.login(user)) as connection:
            answers = {topic: connection.publish(topic, payload, retain=retain) for topic in topics}
            return {topic for topic, answer in answers.items() if not answer.exception(PATIENCE)}


@pytest.fixture
def fleet(provision, tmp_path):
    fleet = Fleet(provision, tmp_path)
    with fleet.server:
        yield fleet
        for listener in fleet.listeners:
            listener.link.stop()


def test_nobody_writes_beyond_their_part(fleet):
    commands = {*CONTROLS, "plumewatch/barn-2/camera/command"}
    assert {
        user: fleet.accepted(user, EVERY_TOPIC) for user in ("barn", "dashboard", "publisher", "console")
    } == {
        "barn": {*MODEL_TOPICS, *OWN, *CONTROLS, DISCOVERY},
        "dashboard": {*commands, *HOME},
        "publisher": {*MODEL_TOPICS},
        "console": {*commands, *MODEL_TOPICS},
    }


def test_nobody_reads_beyond_their_part(fleet):
    node, dashboard = fleet.listen("barn"), fleet.listen("dashboard")
    sent = set().union(*(fleet.accepted(user, EVERY_TOPIC) for user in fleet.passwords))
    last = uuid.uuid4().hex.encode()
    fleet.accepted("barn", [OWN[0]], last)
    for listener in (node, dashboard):
        listener.wait(OWN[0], last)
    assert {message.topic for message in node.messages} == {*MODEL_TOPICS, *OWN, *CONTROLS, BIRTH}
    assert {message.topic for message in dashboard.messages} == sent - {*MODEL_TOPICS}


def test_strangers_are_refused(fleet):
    for stranger in (fleet.server.broker, replace(fleet.login("barn"), password=fleet.passwords["barn-2"])):
        with pytest.raises(Refused):
            Connection(stranger)


def test_waiting_model_outlives_a_restart(fleet):
    fleet.accepted("publisher", MODEL_TOPICS[:1], b"offer", retain=True)
    fleet.server.restart()
    fleet.listen("barn").wait(MODEL_TOPICS[0], b"offer")


def test_discovery_commands_and_alarms_work_under_the_acl(fleet):
    settings = load_settings(
        fleet.folder / "cards/barn/plumewatch/plumewatch.toml", state_dir=fleet.folder / "s"
    )
    dashboard, world = fleet.listen("dashboard"), World()
    with running(settings, world):
        components = dashboard.wait_json(DISCOVERY)["components"].values()
        command_topics = {part["command_topic"] for part in components if "command_topic" in part}
        assert command_topics == fleet.accepted("dashboard", command_topics, b"{}") == {*CONTROLS}
        dashboard.wait("plumewatch/barn/camera/reply")
        dashboard.messages.clear()
        dashboard.publish(BIRTH, b"online")
        dashboard.wait(DISCOVERY)
        world.burning.add("fire")
        dashboard.wait("plumewatch/barn/camera/fire", b"ON")


def test_new_node_leaves_other_passwords_alone(fleet, provision, boot):
    before = fleet.passwords
    provision(boot, "--node", "ridge", "--broker-password", "é:$#\\ x", *fleet.options)
    provision(boot, "--node", "barn", *fleet.options)
    assert fleet.passwords == before | {"ridge": "é:$#\\ x"}
    fleet.server.restart()
    assert fleet.accepted("ridge", ["plumewatch/ridge/status"]) and fleet.accepted("barn-2", OTHERS[:1])


def test_plain_port_closes_when_the_last_node_has_moved_to_tls(provision, boot, tmp_path):
    for scheme in ("mqtt", "mqtts"):
        provision(
            boot, "--node", "barn", "--broker", f"{scheme}://hub", "--camera", "usb", "--mosquitto", tmp_path
        )
    settings = (tmp_path / "mosquitto.conf").read_text()
    assert "listener 8883\ncertfile" in settings and "1883" not in settings


def test_brokers_own_files_and_logins_are_not_taken_over(provision, boot, tmp_path):
    options = [boot, "--broker", "hub", "--camera", "usb", "--mosquitto", tmp_path]
    assert "operator's login" in provision(*options, "--node", "publisher", fails=True)
    (tmp_path / "acl").write_text("mine")
    assert "overwritten" in provision(*options, "--node", "barn", fails=True)
    assert (tmp_path / "acl").read_text() == "mine"
