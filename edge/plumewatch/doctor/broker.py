"""Does the broker let this node in, take its messages and pass on its commands?"""

import threading
import uuid
from collections.abc import Iterator
from importlib.metadata import version

from plumewatch.connection import Connection, Message, Refused, Session
from plumewatch.doctor.finding import Finding
from plumewatch.errors import BadInput, PlumewatchError, Unreachable
from plumewatch.node.discovery import discovery
from plumewatch.settings import Settings
from plumewatch.topics import NodeTopics

TIMEOUT = 10.0


def check_broker(settings: Settings, announce: bool) -> Iterator[Finding]:
    """With `announce`, also try the node's Home Assistant discovery message."""
    topics = NodeTopics(settings.node)
    probe = Message(topics.under("doctor"), uuid.uuid4().hex.encode())
    echoed = threading.Event()
    # No client id: the node's own would throw a running node off the broker.
    session = Session("", [probe.topic], lambda message: echoed.set() if message == probe else None)
    try:
        with Connection(settings.broker.resolve(), session, timeout=TIMEOUT) as connection:
            yield Finding("ok", "broker", f"{connection.broker}, MQTT {connection.protocol}")
            yield _check_topics(connection, probe, echoed, topics.under("#"))
            if announce:
                yield from _check_discovery(connection, settings)
    except (PlumewatchError, TimeoutError) as error:
        yield Finding("FAIL", "broker", str(error) or "it does not acknowledge messages", _fix(error))


def _fix(error: Exception) -> str:
    if isinstance(error, BadInput):
        return "correct that file, or its name under [broker]"
    if isinstance(error, Unreachable | TimeoutError):
        return (
            "check the address and port, and that the broker runs; Mosquitto needs a 'listener' line to "
            "accept other machines"
        )
    if "certificate" in str(error):
        return "set ca_file under [broker], use the host name in the certificate, and check the clock"
    return "check username and password under [broker] against the broker's users"


def _check_topics(connection: Connection, probe: Message, echoed: threading.Event, tree: str) -> Finding:
    fix = f"give this user the line 'topic readwrite {tree}' in the broker's ACL file"
    try:
        connection.publish(probe.topic, probe.payload).result(TIMEOUT)
    except Refused:
        return Finding("FAIL", "broker", f"it refuses messages under {tree}", fix)
    if echoed.wait(TIMEOUT):
        return Finding("ok", "broker", f"may publish and read under {tree}")
    if connection.protocol == "5":
        return Finding("warn", "broker", f"may not read under {tree}, so no command or update can come", fix)
    # MQTT 3.1.1 acknowledges what it throws away.
    return Finding("FAIL", "broker", f"a message under {tree} did not come back: alarms may be lost", fix)


def _check_discovery(connection: Connection, settings: Settings) -> Iterator[Finding]:
    topic = NodeTopics(settings.node).discovery(settings.home_assistant.prefix)
    # The real message, because Home Assistant takes an empty one as an order to remove the device.
    message = discovery(settings.node, [camera.name for camera in settings.cameras], version("plumewatch"))
    try:
        connection.publish(topic, message).result(TIMEOUT)
    except Refused as error:
        fix = f"allow 'topic write {topic}' and {len(message):,} bytes a message, or turn discovery off"
        yield Finding("warn", "broker", f"Home Assistant will not find this node: {error}", fix)
