"""Runs a node against the embedded broker, and prints what a subscriber hears."""

import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from plumewatch.connection import Connection, Message, Session
from plumewatch.drawing import snapshot
from plumewatch.errors import PlumewatchError
from plumewatch.events import KINDS
from plumewatch.node.messages import AlarmEvent
from plumewatch.node.node import Node
from plumewatch.node.pictures import read_label
from plumewatch.settings import parse_settings
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch.topics import NodeTopics
from plumewatch_export.demo.broker import embedded_broker
from plumewatch_export.demo.camera import hurried_camera, scene_camera

SMOKE_AT, FIRE_AT = 2.0, 6.0
TIME_LIMIT = 60.0


class _Subscriber:
    def __init__(self, camera: str, say: Callable[[str], None]) -> None:
        self.topics = NodeTopics("demo").camera(camera)
        self.alarms: dict[str, str] = {}
        """Kinds, by id."""
        self.pictured: set[str] = set()
        """The kinds whose snapshot has come."""
        self.snapshot: bytes | None = None
        self.fault: str | None = None
        self.changed = threading.Event()
        self._say = say
        self._began = time.monotonic()

    def hear(self, message: Message) -> None:
        topic, payload, _ = message
        if topic == self.topics.event:
            event = AlarmEvent.model_validate_json(payload)
            self.alarms[event.id] = event.kind
            text = event.model_dump_json(include={"event", "kind", "id", "box", "score"})
        elif topic == self.topics.snapshot:
            self.snapshot, label = payload, read_label(payload)
            if label and label.alarm in self.alarms:
                self.pictured.add(self.alarms[label.alarm])
            text = f"JPEG, {len(payload) // 1000} KB"
        else:
            text = payload.decode()
            if topic == self.topics.fault_reason:
                self.fault = None if text == "none" else text
        self._say(f"{time.monotonic() - self._began:5.1f} s  {topic:<38} {text}")
        self.changed.set()

    @property
    def filters(self) -> list[str]:
        topics = self.topics
        return [topics.event, topics.snapshot, topics.fault_reason, *map(topics.alarm, KINDS)]


def show(source: str | None, picture: Path, say: Callable[[str], None]) -> None:
    name = "camera" if source else "synthetic"
    subscriber = _Subscriber(name, say)
    with embedded_broker() as broker, tempfile.TemporaryDirectory(prefix="plumewatch-demo-") as state:
        camera = {"name": name, "source": source or name}
        settings = parse_settings(
            {"node": "demo", "state_dir": state, "broker": {"url": str(broker)}, "cameras": [camera]}
        )
        if source:
            node = Node(settings, hurried_camera)
            say(f"Watching for up to {TIME_LIMIT:.0f} s. A recording plays faster than real time.")
        else:
            scene = SyntheticScene(smoke_at=SMOKE_AT, fire_at=FIRE_AT)
            node = Node(settings, lambda source, **_: scene_camera(scene))
            say(f"The scene is SYNTHETIC: smoke is drawn from {SMOKE_AT:.0f} s, flame from {FIRE_AT:.0f} s.")
        say(f"A subscriber to the embedded broker, {broker}, hears:\n")
        with Connection(broker, Session("demo-subscriber", subscriber.filters, subscriber.hear)) as listening:
            listening.publish("plumewatch/demo/ready", b"").result(10)  # Answered after the subscriptions.
            threading.Thread(target=_end, args=(node, subscriber, not source), daemon=True).start()
            node.run()
            listening.publish("plumewatch/demo/ready", b"").result(10)
    if not subscriber.snapshot and (frame := node.latest_frame(name)) is not None:
        subscriber.snapshot = snapshot(frame, caption="no alarm")
    _sum_up(subscriber, picture, say, synthetic=not source)


def _end(node: Node, subscriber: _Subscriber, once_both_are_seen: bool) -> None:
    deadline = time.monotonic() + TIME_LIMIT
    while not (once_both_are_seen and subscriber.pictured >= set(KINDS)):
        if not subscriber.changed.wait(deadline - time.monotonic()):
            break
        subscriber.changed.clear()
    node.stop()


def _sum_up(subscriber: _Subscriber, picture: Path, say: Callable[[str], None], synthetic: bool) -> None:
    kinds = list(subscriber.alarms.values())
    say("\nAlarms: " + ", ".join(f"{kinds.count(kind)} {kind}" for kind in KINDS) + ".")
    if subscriber.snapshot:
        picture.write_bytes(subscriber.snapshot)
        say(f"A picture is saved as {picture}.")
    if subscriber.fault and not kinds:
        raise PlumewatchError(f"the camera could not see: {subscriber.fault}")
    if synthetic and (missed := [kind for kind in KINDS if kind not in kinds]):
        raise PlumewatchError(f"the drawn {' and '.join(missed)} raised no alarm in {TIME_LIMIT:.0f} s")
    if synthetic:
        say("Next, try a video or camera of your own: plumewatch demo SOURCE")
