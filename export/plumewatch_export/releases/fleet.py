"""The operator's view of the nodes on one broker. Releases wait there until nodes take them."""

import base64
import secrets
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Self

from plumewatch.broker import Broker
from plumewatch.connection import Message, Session
from plumewatch.errors import BadInput, Unreachable
from plumewatch.link import Link
from plumewatch.topics import NodeTopics, check_name, is_name
from plumewatch.updates.https import check_url
from plumewatch.updates.messages import MAX_MESSAGE_BYTES, AnyRecord, Offer, Rollback, Status, parse
from plumewatch.updates.release import Seal
from plumewatch.updates.topics import UpdateTopics
from plumewatch_export.releases.progress import Delivery, Progress, progress_of
from plumewatch_export.releases.signing import Release

ANSWER_SECONDS = 60.0
QUIET_SECONDS = 1.0  # MQTT does not mark the end of the retained messages, so a pause has to.
LONGEST_ROLL_CALL = 15.0


class Fleet:
    """Connects on entry, or raises `Unreachable` or `Refused`. After that it reconnects by itself."""

    def __init__(self, broker: Broker, nodes: Collection[str] = ()) -> None:
        """Naming the nodes of interest saves hearing about all the others."""
        filters = []
        for node in map(check_name, nodes) if nodes else ["+"]:
            topics = UpdateTopics(node)
            filters += [topics.offer("+"), topics.rollback("+"), NodeTopics(node).availability, topics.status]
        self._link = Link(broker, Session(subscribe=filters, on_message=self._hear), self._note_connection)
        self._expected = nodes
        self._latest: dict[str, bytes] = {}
        self._news = threading.Event()
        self.connections = 0
        """Rises when the broker is reached again, and may have forgotten what it was given."""

    def __enter__(self) -> Self:
        self._link.start()
        try:
            while not self._link.connection:
                if self._link.failure:
                    raise self._link.failure
                self.wait_for_news(0.05)
            self.roll_call()
        except BaseException:
            self._link.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._link.stop()

    @property
    def connected(self) -> bool:
        return self._link.connection is not None

    def roll_call(self) -> None:
        """Wait for what the broker has retained."""
        deadline = time.monotonic() + LONGEST_ROLL_CALL
        self._news.set()
        while self.wait_for_news(QUIET_SECONDS) and time.monotonic() < deadline:
            if self._expected and all(UpdateTopics(node).status in self._latest for node in self._expected):
                return

    def wait_for_news(self, seconds: float) -> bool:
        news = self._news.wait(seconds)
        self._news.clear()
        return news

    def nodes(self) -> list[str]:
        """Every node that has ever reported, online or not."""
        names = {topic.split("/")[1] for topic in list(self._latest)}
        return sorted(name for name in names if is_name(name) and self.status(name))

    def status(self, node: str) -> Status | None:
        return self._read(Status, UpdateTopics(node).status)

    def is_online(self, node: str) -> bool:
        return self._latest.get(NodeTopics(node).availability) == b"online"

    def offered(self, node: str, slot: str) -> Seal | None:
        """The release that waits on the broker."""
        with suppress(BadInput):
            if offer := self._read(Offer, UpdateTopics(node).offer(slot)):
                return Seal.inspect(offer.raw_seal)
        return None

    def next_sequence(self, node: str, slot: str) -> int:
        status, offered = self.status(node), self.offered(node, slot)
        floor = status.slots[slot].floor if status and slot in status.slots else 0
        return 1 + max(floor, offered.header.sequence if offered else 0)

    def send(self, release: Release, node: str, *, stage: bool = False, url: str | None = None) -> Delivery:
        delivery = prepare(release, node, stage=stage, url=url)
        self.park(delivery)
        return delivery

    def park(self, delivery: Delivery) -> None:
        """Leave a delivery on the broker, in place of any other for its slot, unless it is there."""
        topics, slot, release = UpdateTopics(delivery.node), delivery.slot, delivery.release
        if self._read(Offer, topics.offer(slot)) == delivery.offer:
            return
        self.take_back(delivery.node, slot)
        if self._read(Rollback, topics.rollback(slot)) == Rollback(release=release.seal.id):
            self._retain({topics.rollback(slot): b""})
        if not delivery.offer.url:
            self._retain({topics.piece(slot, number): piece for number, piece in enumerate(release.pieces)})
        # Last, so that a node never finds an offer beside another release's pieces.
        self._retain({topics.offer(slot): delivery.offer.to_bytes()})

    def progress(self, delivery: Delivery) -> Progress:
        return progress_of(delivery, self.status(delivery.node), self.is_online(delivery.node))

    def tidy(self, delivery: Delivery) -> None:
        """Remove a delivery from the broker, unless a later one has taken its place."""
        if not self.connected:
            raise Unreachable(f"{self._link.broker}: not connected")
        if self._read(Offer, UpdateTopics(delivery.node).offer(delivery.slot)) == delivery.offer:
            self.take_back(delivery.node, delivery.slot)

    def take_back(self, node: str, slot: str) -> None:
        """Remove whatever is offered, and its pieces."""
        topics, offered = UpdateTopics(node), self.offered(node, slot)
        numbers = range(offered.header.pieces + 1 if offered else 0)
        self._retain(dict.fromkeys([topics.offer(slot), *(topics.piece(slot, n) for n in numbers)], b""))

    def roll_back(self, node: str, slot: str, release: str) -> None:
        """Have a node leave a release, now or when it returns; or keep it from taking that release."""
        if (offered := self.offered(node, slot)) and offered.id == release:
            self.take_back(node, slot)
        self._retain({UpdateTopics(node).rollback(slot): Rollback(release=release).to_bytes()})

    def _retain(self, messages: dict[str, bytes]) -> None:
        answers = [self._link.publish(topic, payload, retain=True) for topic, payload in messages.items()]
        try:
            for answer in answers:
                answer.result(ANSWER_SECONDS)
        except TimeoutError:
            raise Unreachable(f"{self._link.broker}: no answer in {ANSWER_SECONDS:.0f} s") from None
        # The broker's echo may come after the next question about these.
        for topic, payload in messages.items():
            if "/piece/" not in topic:
                self._hear(Message(topic, payload))

    def _read(self, kind: type[AnyRecord], topic: str) -> AnyRecord | None:
        with suppress(BadInput):
            if payload := self._latest.get(topic):
                return parse(kind, payload)
        return None

    def _hear(self, message: Message) -> None:
        self._latest[message.topic] = message.payload[: MAX_MESSAGE_BYTES + 1]
        self._news.set()

    def _note_connection(self) -> None:
        if self._link.connection:
            self.connections += 1
        else:
            self._latest = {
                topic: value for topic, value in self._latest.items() if not topic.endswith("/offer")
            }
        self._news.set()


def prepare(release: Release, node: str, *, stage: bool = False, url: str | None = None) -> Delivery:
    header = release.header
    if header.node not in (None, check_name(node)):
        raise BadInput(f"this adaptation is for node {header.node}, not {node}")
    if stage and header.camera:
        raise BadInput("only a base model can be staged")
    if url is not None:
        check_url(url)
    seal = base64.b64encode(release.seal.raw).decode()
    return Delivery(release, node, Offer(id=secrets.token_hex(8), seal=seal, stage=stage, url=url))
