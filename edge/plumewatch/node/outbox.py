"""Events on their way to the broker, and the alarms that are open.

- An event is on disk before anyone can take it from here, and stays until the broker has accepted it.
- The events of one alarm leave in order. Open alarms leave first.
- The last accepted event of an open alarm stays on disk too. So the same files say what is unsent and
  what is open, and no kill can make the two disagree.
"""

import logging
import uuid
from collections import deque
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from pydantic import BaseModel

from plumewatch.node.clock import Stamp
from plumewatch.node.messages import AlarmEvent
from plumewatch.node.storage import BLOCK, Storage
from plumewatch.topics import is_name

log = logging.getLogger(__name__)

LATE_AFTER = 10.0
_FOLDER = "outbox"
_WAITING, _ACCEPTED = ".json", ".sent"

Key: TypeAlias = tuple[str, str]
"""A camera and an alarm's id."""


class _Stored(BaseModel, defer_build=True):
    format: Literal[1] = 1
    stamp: Stamp
    event: AlarmEvent


@dataclass(eq=False)
class Entry:
    name: str
    stamp: Stamp
    event: AlarmEvent
    saved: bool = False

    @property
    def key(self) -> Key:
        return self.event.camera, self.event.id


class Outbox:
    def __init__(self, storage: Storage) -> None:
        self.waiting = 0
        self.dropped = 0
        self._storage = storage
        self._queues: dict[str, dict[str, deque[Entry]]] = {}
        self._open: dict[Key, AlarmEvent] = {}
        self._accepted: dict[Key, str] = {}
        self._number = 0
        for name in storage.sizes(_FOLDER):
            self._restore(name)

    @property
    def size(self) -> int:
        return (self.waiting + len(self._accepted)) * BLOCK

    def open_events(self, camera: str) -> list[AlarmEvent]:
        """The latest event of each of a camera's open alarms and drills."""
        return [event for event in self._open.values() if event.camera == camera]

    def has_waiting(self, event: AlarmEvent) -> bool:
        return event.id in self._queues.get(event.camera, ())

    def add(self, event: AlarmEvent, stamp: Stamp) -> bool:
        """Queue an event as its alarm's next step. False if it could not be saved, and is only in memory."""
        if previous := self._open.get((event.camera, event.id)):
            event = event.model_copy(update={"step": previous.step + 1})
        self._number += 1
        # The random part keeps files apart that could not be listed at start-up.
        entry = Entry(f"{_FOLDER}/{self._number:012d}-{uuid.uuid4().hex[:6]}", stamp, event)
        self._enqueue(entry)
        return self._save(entry)

    def save_unsaved(self) -> bool:
        """Try again with the events that are only in memory; True if none is left."""
        return all(entry.saved or self._save(entry) for entry in self._entries())

    def next(self, skip: Container[str] = ()) -> Entry | None:
        """The event to send now, leaving out the cameras in `skip`."""
        for camera, alarm in self._open:
            if camera not in skip and (queue := self._queues.get(camera, {}).get(alarm)):
                return queue[0]
        firsts = (next(iter(ids.values()))[0] for camera, ids in self._queues.items() if camera not in skip)
        return min(firsts, key=lambda entry: entry.name, default=None)

    def as_sent(self, entry: Entry, now: Stamp) -> AlarmEvent:
        """The event with what is only known as it leaves."""
        age, stamp = entry.stamp.age(now), entry.stamp.corrected(now)
        return entry.event.model_copy(
            update={
                "time": stamp.iso,
                "time_trusted": stamp.trusted,
                "late": age is None or age > LATE_AFTER,
                "open": entry.key in self._open and not entry.event.drill,
            }
        )

    def accept(self, entry: Entry) -> None:
        """The broker has taken the event."""
        if not self._dequeue(entry):
            return
        if entry.event.event == "ended":
            # In this order, a kill between the two repeats the end instead of reopening the alarm.
            self._forget_accepted(entry.key)
            self._storage.remove(entry.name + _WAITING)
        elif entry.saved and self._storage.rename(entry.name + _WAITING, entry.name + _ACCEPTED):
            self._keep_accepted(entry)

    def trim(self, limit: int) -> None:
        """Past the limit, drop updates that newer events replace, and then the oldest ended alarms."""
        if self.size <= limit:
            return
        target, before = limit * 0.9, self.waiting  # With room to spare, so that this is rare.
        queues = sorted((q for ids in self._queues.values() for q in ids.values()), key=lambda q: q[0].name)
        for entry in [entry for queue in queues for entry in list(queue)[:-1]]:
            if self.size > target and entry.event.event == "updated" and not entry.event.notify:
                self._drop(entry)
        for queue in queues:
            if self.size > target and queue[0].key not in self._open:
                self._forget_accepted(queue[0].key)
                for entry in list(queue):
                    self._drop(entry)
        self.dropped += before - self.waiting
        log.warning("The outbox is over its disk limit: %d events were dropped", before - self.waiting)

    def _restore(self, name: str) -> None:
        stem, _, suffix = name.rpartition(".")
        number = stem.removeprefix(f"{_FOLDER}/").partition("-")[0]
        if not number.isdecimal() or f".{suffix}" not in (_WAITING, _ACCEPTED):
            return
        self._number = max(self._number, int(number))
        if (stored := self._storage.load(name, _Stored)) and is_name(stored.event.camera):
            entry = Entry(stem, stored.stamp, stored.event, saved=True)
            if name.endswith(_WAITING):
                self._enqueue(entry)
            else:
                self._open[entry.key] = entry.event
                self._keep_accepted(entry)

    def _entries(self) -> Iterator[Entry]:
        return (entry for ids in self._queues.values() for queue in ids.values() for entry in queue)

    def _save(self, entry: Entry) -> bool:
        entry.saved = self._storage.save(entry.name + _WAITING, _Stored(stamp=entry.stamp, event=entry.event))
        return entry.saved

    def _enqueue(self, entry: Entry) -> None:
        camera, alarm = entry.key
        self._queues.setdefault(camera, {}).setdefault(alarm, deque()).append(entry)
        self.waiting += 1
        if entry.event.event == "ended":
            self._open.pop(entry.key, None)
        else:
            self._open[entry.key] = entry.event

    def _dequeue(self, entry: Entry) -> bool:
        camera, alarm = entry.key
        queue = self._queues.get(camera, {}).get(alarm)
        if not queue or entry not in queue:  # Trimmed while it was on its way.
            return False
        queue.remove(entry)
        self.waiting -= 1
        if not queue:
            del self._queues[camera][alarm]
        if not self._queues[camera]:
            del self._queues[camera]
        return True

    def _drop(self, entry: Entry) -> None:
        self._dequeue(entry)
        self._storage.remove(entry.name + _WAITING)

    def _keep_accepted(self, entry: Entry) -> None:
        self._forget_accepted(entry.key)
        self._accepted[entry.key] = entry.name + _ACCEPTED

    def _forget_accepted(self, key: Key) -> None:
        if name := self._accepted.pop(key, None):
            self._storage.remove(name)
