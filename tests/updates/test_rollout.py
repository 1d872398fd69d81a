"""The `model` commands, through Mosquitto, against nodes that have only the updater."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest
from click.testing import CliRunner
from support.mosquitto import Mosquitto, mosquitto, wait_until  # noqa: F401
from support.updating import BrokerNode, adaptation, release

from plumewatch import BadInput
from plumewatch.cli import main
from plumewatch.connection import Refused
from plumewatch.model import SHIPPED_MODEL
from plumewatch_export.releases import fleet, rollout
from plumewatch_export.releases.fleet import Fleet

ACL = """
pattern readwrite plumewatch/%u/#
user publisher
topic readwrite plumewatch/+/model/#
topic read plumewatch/+/update/status
topic read plumewatch/+/availability
user dashboard
topic read plumewatch/#
topic write plumewatch/+/+/command
topic write plumewatch/+/update/install
"""


class Site:
    def __init__(self, broker, folder, stack):
        self.broker, self.folder, self.stack = broker, folder, stack
        self.heard = broker.listen("plumewatch/+/update/status", "plumewatch/+/model/+/offer")

    def node(self, name, **options):
        reports = len(self.heard.payloads(topic := f"plumewatch/{name}/update/status"))
        node = self.stack.enter_context(BrokerNode(self.folder / name, self.broker.broker, name, **options))
        wait_until(lambda: len(self.heard.payloads(topic)) > reports)
        return node

    def run(self, *arguments):
        return CliRunner().invoke(main, ["model", *map(str, arguments), "--broker", self.broker.url])

    def publish(self, signed, *arguments):
        (self.folder / "release").write_bytes(signed.to_bytes())
        return self.run("publish", self.folder / "release", "--timeout", 90, *arguments)

    def offered_to(self, name):
        return any(self.heard.payloads(f"plumewatch/{name}/model/+/offer"))

    def left_on_broker(self):
        listener = self.broker.listen("plumewatch/+/model/#", "end")
        listener.publish("end", b"end")
        listener.wait("end")
        return [message.topic for message in listener.messages[:-1]]


@pytest.fixture(autouse=True)
def _hurry(monkeypatch):
    monkeypatch.setattr(rollout, "SOAK_SECONDS", 0.2)
    monkeypatch.setattr(rollout, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(rollout, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(fleet, "QUIET_SECONDS", 0.7)


@pytest.fixture
def site(mosquitto, tmp_path):  # noqa: F811
    with ExitStack() as stack:
        yield Site(mosquitto, tmp_path, stack)


def blind(files, stopping):
    raise BadInput("it is blind")


def test_all_nodes_take_it_and_nothing_is_left_on_the_broker(site):
    nodes = [site.node(name) for name in "abc"]
    result = site.publish(release("new", 1), "--all", "--wait")
    assert result.exit_code == 0, result.output
    assert [node.slot().running.version for node in nodes] == ["new"] * 3
    assert "c: running, on probation\n" in result.output
    assert site.left_on_broker() == []
    assert site.publish(release("new", 1), "--node", "a", "b", "--node", "c", "--wait").exit_code == 0


def test_offline_node_takes_it_long_after_the_publisher_has_gone(site):
    assert site.publish(release("new", 1), "--node", "a").exit_code == 0
    node = site.node("a")
    wait_until(lambda: node.slot().running.version == "new")


def test_wait_does_not_succeed_while_one_node_is_missing(site):
    site.node("a")
    assert site.publish(release("new", 1), "--node", "a", "--wait").exit_code == 0
    result = site.publish(release("new", 1), "--node", "a,b", "--wait", "--timeout", 1.5)
    assert result.exit_code == 1
    assert "timed out waiting for" in result.output


def test_refusal_by_the_first_node_keeps_it_from_the_rest(site):
    site.node("a", vet=blind)
    site.node("b")
    result = site.publish(release("new", 1), "--node", "a", "b")
    assert result.exit_code == 1
    assert "a: refused: it is blind. Halted, with 0 of 2 nodes updated" in result.output
    assert not site.offered_to("b")
    assert "refused: it is blind" in site.run("status", "--node", "a").output


def test_later_failure_takes_the_release_back_from_offline_nodes(site):
    site.node("a")
    site.node("c", vet=blind)
    assert site.publish(release("new", 1), "--node", "a", "b", "c", "--wait").exit_code == 1
    assert site.offered_to("b")
    assert site.left_on_broker() == []


def test_named_canary_must_pass_probation_first(site):
    canary, other = site.node("z"), site.node("a")
    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(site.publish, release("new", 1), "--node", "a", "--canary", "z", "--wait")
        # The publisher has seen it run once it clears the offer.
        wait_until(lambda: site.offered_to("z") and not site.heard.payloads(canary.topics.offer("base"))[-1])
        assert not site.offered_to("a")
        canary.pass_probation()
        assert publishing.result().exit_code == 0
    assert other.slot().running.version == "new"


def test_broker_that_forgets_everything_is_given_the_release_again(site):
    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(site.publish, release("new", 1), "--node", "a", "--wait")
        wait_until(lambda: site.offered_to("a"))
        site.broker.restart()
        site.node("a")
        assert publishing.result().exit_code == 0


def test_connection_that_breaks_at_every_other_piece_still_finishes(site):
    arrivals = iter([False, True] * 50)
    node = site.node("a", drops=lambda message: "/piece/" in message.topic and next(arrivals))
    assert site.publish(release("new", 1), "--node", "a", "--wait").exit_code == 0
    assert node.slot().running.version == "new"


def test_rollback_spares_nodes_that_never_had_the_release(site):
    updated, spared = site.node("a"), site.node("b")
    site.publish(release("good", 1), "--node", "a", "b", "--wait")
    updated.pass_probation()
    site.publish(release("bad", 2), "--node", "a", "--wait")
    site.publish(release("bad", 2), "--node", "offline")
    result = site.run("rollback", "--node", "a", "b", "offline", "--wait", "--timeout", 90)
    assert result.exit_code == 0, result.output
    assert [node.slot().running.version for node in (updated, spared)] == ["good", "good"]
    assert all(topic.endswith("/rollback") for topic in site.left_on_broker())
    again = site.publish(release("bad", 2), "--node", "a", "--wait")
    assert "rolled back: the operator asked for it" in again.output


def test_adaptation_goes_to_the_node_that_it_names_and_rolls_back_alone(site):
    node, signed = site.node("ridge"), adaptation(SHIPPED_MODEL.read_bytes(), 7)
    assert "is for node ridge, not valley" in site.publish(signed, "--node", "valley").output
    assert site.publish(signed, "--wait").exit_code == 0
    assert (
        json.loads(site.run("status", "--json", "--node", "ridge").output)["slots"]["site-north"]["floor"]
        == 7
    )
    assert "nothing to roll back" in site.run("rollback", "--node", "ridge").output
    assert site.run("rollback", "--node", "ridge", "--camera", "north", "--wait").exit_code == 0
    assert node.updater.versions()["adaptations"] == {}


def test_what_nodes_say_cannot_break_the_table_or_steer_the_terminal(site):
    report = {"state": "refused", "reason": "\x1b]0;title\x07\nsecond line"}
    site.heard.publish(
        "plumewatch/a/update/status", {"keys": [], "slots": {"base": {"report": report}}}, True
    )
    site.heard.publish("plumewatch/b/update/status", b"\xff[", True)
    lines = site.run("status").output.splitlines()
    assert len(lines) == 2
    assert lines[1].isprintable()


def test_acl_lets_a_dashboard_install_but_not_send(tmp_path):
    users = dict.fromkeys(["ridge", "publisher", "dashboard"], "password")
    with Mosquitto(tmp_path / "broker", users=users, acl=ACL) as server:
        login = {user: replace(server.broker, username=user, password="password") for user in users}
        with BrokerNode(tmp_path / "node", login["ridge"]) as node:
            with Fleet(login["dashboard"], ["ridge"]) as dashboard, pytest.raises(Refused):
                dashboard.send(release("new", 1), "ridge")
            with Fleet(login["publisher"], ["ridge"]) as publisher:
                delivery = publisher.send(release("new", 1), "ridge", stage=True)
                wait_until(lambda: publisher.progress(delivery).state == "staged")
                server.listen(node.topics.entity_state, user="dashboard").publish(
                    node.topics.install, b"install"
                )
                wait_until(lambda: publisher.progress(delivery).runs)
