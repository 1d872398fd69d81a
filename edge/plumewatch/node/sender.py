"""What goes to the broker next: retained states, then alarms, then everything large.

Events and pictures go one at a time. That keeps each alarm in order whatever is refused, and puts at
most one picture ahead of a new alarm.
"""

import logging
from collections import deque
from collections.abc import Callable
from functools import partial

from plumewatch.connection import Connection, Message, Refused
from plumewatch.node import clock
from plumewatch.node.album import Album, Picture
from plumewatch.node.budget import Budget
from plumewatch.node.clock import Stamp
from plumewatch.node.messages import AlarmEvent
from plumewatch.node.outbox import Entry, Outbox
from plumewatch.node.storage import Storage
from plumewatch.node.wire import SMALL, Outcome, Wire
from plumewatch.settings import Limits
from plumewatch.topics import NodeTopics

log = logging.getLogger(__name__)

FIRST_REST, LONGEST_REST = 2.0, 60.0
"""Seconds before a refused topic is tried again."""
MAX_ANSWERS = 1000
_OVERHEAD = 200  # Bytes of TCP, TLS and MQTT around one message and its acknowledgement.
_ROOM_FOR_EVENTS = 500_000  # Bytes that pictures give up when the card is full.


class Sender:
    def __init__(
        self, topics: NodeTopics, storage: Storage, limits: Limits, wake: Callable[[], None]
    ) -> None:
        self.outbox = Outbox(storage)
        self.album = Album(storage)
        self.budget = Budget(storage, limits.daily_data_mb * 1e6, clock.now())
        self._topics = topics
        self._disk_limit = int(limits.disk_mb * 1e6)
        self._wire = Wire(wake)
        self._states: dict[str, bytes] = {}
        self._unsent_states: dict[str, None] = {}
        self._answers: deque[Message] = deque(maxlen=MAX_ANSWERS)
        self._rests: dict[str, tuple[float, float]] = {}  # By topic: until when, and how long that was.
        self._refused_cameras: dict[str, str] = {}
        self._event: Entry | None = None
        self._picture: Picture | None = None

    @property
    def connection(self) -> Connection | None:
        return self._wire.connection

    @property
    def busy(self) -> bool:
        return self._wire.busy

    def use(self, connection: Connection | None) -> None:
        """Start afresh on a new connection: its broker may remember nothing."""
        self._wire.connection = connection
        self._rests.clear()
        self.resend_states()

    def resend_states(self) -> None:
        self._unsent_states = dict.fromkeys(self._states)

    def retain(self, topic: str, payload: bytes) -> None:
        """Keep this on the broker from now on."""
        if self._states.get(topic) != payload:
            self._states[topic] = payload
            self._unsent_states[topic] = None

    def queue_event(self, event: AlarmEvent, stamp: Stamp) -> None:
        if not self.outbox.add(event, stamp):
            self.album.free(_ROOM_FOR_EVENTS)
            self.outbox.save_unsaved()

    def answer(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Send this once. It waits for a connection, since a message can arrive before `use` is called."""
        self._answers.append(Message(topic, payload, retain))

    def pump(self, now: Stamp) -> None:
        """Take in the broker's answers, and send what can go now."""
        self._wire.collect(now.uptime)
        self.outbox.trim(self._disk_limit)
        self.album.trim(self._disk_limit - self.outbox.size)
        if not self.connection or self.connection.lost.is_set():
            return
        resting = {camera for camera, topic in self._refused_cameras.items() if self._resting(topic, now)}
        self._send_states(now, largest=SMALL)
        if not self._event and (entry := self.outbox.next(resting)):
            self._send_event(entry, now)
        if not self._event:
            self._send_states(now, largest=float("inf"))
        # After the states, so that whoever gets a reply already has the new state.
        while self._answers:
            topic, payload, retain = self._answers.popleft()
            self._send(topic, payload, now, lambda error: None, retain)
        while not (self._event or self._picture) and (picture := self.album.next(resting)):
            self._send_picture(picture, now)

    def _send_states(self, now: Stamp, largest: float) -> None:
        for topic in list(self._unsent_states):
            if len(self._states[topic]) <= largest and not self._resting(topic, now):
                del self._unsent_states[topic]
                self._send(topic, self._states[topic], now, partial(self._state_answered, topic), retain=True)

    def _state_answered(self, topic: str, error: BaseException | None) -> None:
        if self._note_answer(topic, error):
            self._unsent_states[topic] = None

    def _send_event(self, entry: Entry, now: Stamp) -> None:
        self._event, topic = entry, self._topics.camera(entry.event.camera).event
        payload = self.outbox.as_sent(entry, now).to_json()
        self._send(topic, payload, now, partial(self._event_answered, entry, topic))

    def _event_answered(self, entry: Entry, topic: str, error: BaseException | None) -> None:
        self._event = None
        if self._note_answer(topic, error):
            self._refused_cameras[entry.event.camera] = topic
        elif error is None:
            self.outbox.accept(entry)

    def _send_picture(self, picture: Picture, now: Stamp) -> None:
        affordable = self.budget.allows(picture.size, now, frames=picture.leaf == "frame")
        if not affordable or not (content := self.album.read(picture)):
            self.album.settle(picture)
            return
        self._picture, topic = picture, self._topics.under(f"{picture.camera}/{picture.leaf}")
        self._send(
            topic, content, now, partial(self._picture_answered, picture, topic), picture.leaf == "snapshot"
        )
        self.budget.note_picture(picture.size)

    def _picture_answered(self, picture: Picture, topic: str, error: BaseException | None) -> None:
        self._picture = None
        if self._note_answer(topic, error) or error is None:
            self.album.settle(picture)

    def _send(self, topic: str, payload: bytes, now: Stamp, outcome: Outcome, retain: bool = False) -> None:
        if self._wire.send(topic, payload, now.uptime, outcome, retain):
            self.budget.spend(len(topic) + len(payload) + _OVERHEAD, now)

    def _resting(self, topic: str, now: Stamp) -> bool:
        return topic in self._rests and now.uptime < self._rests[topic][0]

    def _note_answer(self, topic: str, error: BaseException | None) -> bool:
        """Rest a topic that was refused, and say whether it was."""
        if not isinstance(error, Refused):
            self._rests.pop(topic, None)
            return False
        if topic not in self._rests:
            log.warning("%s: %s", topic, error)
        rest = FIRST_REST if topic not in self._rests else 2 * self._rests[topic][1]
        # Only alarms are worth the data of asking every minute.
        rest = min(rest, LONGEST_REST if topic.endswith("/event") else 60 * LONGEST_REST)
        self._rests[topic] = clock.now().uptime + rest, rest
        return True
