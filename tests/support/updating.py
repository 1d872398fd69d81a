"""Keys, releases, and nodes that have the real updater and nothing else."""

from dataclasses import replace
from functools import cache

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from paho.mqtt.client import topic_matches_sub
from support.mosquitto import wait_until

from plumewatch import Options
from plumewatch.bundle import Bundle
from plumewatch.connection import Message, Session
from plumewatch.link import Link
from plumewatch.model import FORMAT, SHIPPED_MODEL
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch.topics import NodeTopics
from plumewatch.updates.messages import Rollback
from plumewatch.updates.release import digest_of
from plumewatch.updates.signature import is_valid
from plumewatch.updates.topics import UpdateTopics
from plumewatch.updates.trust import key_text
from plumewatch.updates.updater import Updater
from plumewatch_export.releases.fleet import prepare
from plumewatch_export.releases.progress import progress_of
from plumewatch_export.releases.signing import seal_unchecked

KEY, SPARE_KEY, STRANGE_KEY = (Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in range(3))
CLEAR = SyntheticScene(size=(320, 240))


def public(key):
    return key_text(key.public_key().public_bytes_raw())


@cache
def variant(version):
    """The shipped model under another version."""
    shipped = Bundle.from_bytes(SHIPPED_MODEL.read_bytes())
    return replace(shipped, manifest=shipped.manifest | {"version": version}).to_bytes()


def release(version, sequence, key=KEY):
    return seal_unchecked(variant(version), key, sequence)


def adaptation(base, sequence, node="ridge", camera="north"):
    """A signed overlay on the bundle `base` that changes nothing."""
    target = {"node": node, "camera": camera, "base": digest_of(base)}
    manifest = {"purpose": "adaptation", "format": FORMAT, "note": sequence}
    return seal_unchecked(Bundle(manifest | target).to_bytes(), KEY, sequence, **target)


def unexamined(files, stopping):
    """In place of the examination, which takes seconds and has tests of its own."""


class _Node:
    def __init__(self, folder, link, name, trusted=(KEY,), **options):
        options = {"vet": unexamined, "check": is_valid} | options  # Both spare a subprocess.
        self.name, self.folder, self.topics = name, folder, UpdateTopics(name)
        keys, cameras = map(public, trusted), ["north", "south"]
        self.updater = Updater(name, link, folder=folder, trusted=keys, cameras=cameras, **options)
        self.pieces = []
        """Every piece that has come from the broker."""

    def slot(self, name="base"):
        return self.updater.status().slots[name]

    def watch(self, camera="north"):
        return self.updater.detector(camera, Options())

    def pass_probation(self, slot="base", camera="north"):
        detector = self.watch(camera)
        for step in range(10):
            detector.update(CLEAR.frame(step), step * 120)
        wait_until(lambda: not self.slot(slot).probation, "the end of probation")

    def _hear(self, message):
        if "/piece/" in message.topic and message.payload:
            self.pieces.append(message.payload)
        self.updater.receive(*message)


class BenchNode(_Node):
    """Is its own broker, so that a test decides exactly what arrives."""

    def __init__(self, folder, name="ridge", **options):
        super().__init__(folder, self, name, **options)
        self.retained, self.published, self._filters = {}, [], set()

    def __enter__(self):
        self.updater.start()
        self.updater.connected()
        wait_until(lambda: self.published)
        return self

    def __exit__(self, *_):
        self.updater.stop()

    def publish(self, topic, payload, retain=True):
        self.published.append(topic)
        self.retained[topic] = payload
        if any(topic_matches_sub(wanted, topic) for wanted in list(self._filters)):
            self._hear(Message(topic, payload))

    def subscribe(self, wanted):
        self._filters.add(wanted)
        for topic, payload in list(self.retained.items()):
            if topic_matches_sub(wanted, topic):
                self._hear(Message(topic, payload, retained=True))

    def unsubscribe(self, wanted):
        self._filters.discard(wanted)

    def offer(self, signed, slot=None, **options):
        delivery, slot = (
            prepare(signed, signed.header.node or self.name, **options),
            slot or signed.header.slot,
        )
        self.retained |= {self.topics.piece(slot, n): piece for n, piece in enumerate(signed.pieces)}
        self.publish(self.topics.offer(slot), delivery.offer.to_bytes())
        return delivery

    def progress(self, delivery):
        return progress_of(delivery, self.updater.status(), online=True)

    def take(self, signed, **options):
        """Offer a release, and return the progress that it ends with."""
        delivery = self.offer(signed, **options)
        busy = ("waiting", "downloading", "vetting")
        return wait_until(lambda: (now := self.progress(delivery)).state not in busy and now, "a verdict")

    def roll_back(self, signed):
        slot = signed.header.slot
        self.publish(self.topics.rollback(slot), Rollback(release=signed.seal.id).to_bytes())
        wait_until(lambda: (report := self.slot(slot).report) and report.release == signed.seal.id)


class BrokerNode(_Node):
    """`drops(message)` says whether the connection breaks just before a message arrives."""

    def __init__(self, folder, broker, name="ridge", drops=lambda message: False, **options):
        self._drops, self._availability = drops, NodeTopics(name).availability
        will = Message(self._availability, b"offline", retained=True)
        self.link = Link(broker, Session(name, on_message=self._arrive, will=will), self._greet)
        super().__init__(folder, self.link, name, **options)

    def __enter__(self):
        self.updater.start()
        self.link.start()
        return self

    def __exit__(self, *_):
        self.updater.stop()
        self.link.publish(self._availability, b"offline", retain=True).exception(30)
        self.link.stop()

    def _greet(self):
        if self.link.connection:
            self.link.publish(self._availability, b"online", retain=True)
            self.updater.connected()

    def _arrive(self, message):
        if (connection := self.link.connection) and self._drops(message):
            connection.abort()
        else:
            self._hear(message)
