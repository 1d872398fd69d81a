"""The console's three connections to the broker.

A broker queues only so many messages for an absent client (Mosquitto: 1,000) and drops the rest. So alarms
and pictures have a lasting session each, and states, which are retained anyway, have none: neither a
fleet's routine reports nor its pictures can crowd out an alarm.
"""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

from plumewatch.broker import Broker
from plumewatch.connection import Message, Session
from plumewatch.events import KINDS
from plumewatch.link import Link
from plumewatch.topics import NodeTopics
from plumewatch.updates.topics import UpdateTopics

_NODE = NodeTopics("+")
_CAMERA = _NODE.camera("+")
_STATES = [
    _CAMERA.reply,
    _NODE.availability,
    _CAMERA.state,
    *map(_CAMERA.alarm, KINDS),
    _CAMERA.availability("fire"),
    _NODE.status,
    UpdateTopics("+").status,
]
_QUIET_SECONDS = 0.2
_CATCH_UP_SECONDS = 10.0


class Uplink:
    """Make it on the loop. Both callbacks are called there."""

    def __init__(
        self,
        broker: Broker,
        identity: str,
        on_message: Callable[[Message], None],
        on_change: Callable[[], None],
    ) -> None:
        self.broker = broker
        self._loop = asyncio.get_running_loop()
        self._on_message = on_message
        self._on_change = on_change
        self._last_retained = 0.0
        self._caught_up_at = math.inf
        self._subscribing: asyncio.Task[None] | None = None
        name = f"plumewatch-console-{identity}"
        pictures = [_CAMERA.evidence, _CAMERA.snapshot, _CAMERA.frame]
        self._states = Link(broker, Session(f"{name}-states", (), self._hear), self._states_changed)
        alarms = Session(f"{name}-alarms", [_CAMERA.event], self._hear, persistent=True)
        self._alarms = Link(broker, alarms, self._alarms_changed)
        self._links = [
            self._alarms,
            Link(broker, Session(f"{name}-pictures", pictures, self._hear, persistent=True), self._changed),
            self._states,
        ]

    @property
    def hears_states(self) -> bool:
        return self._states.connection is not None

    @property
    def catching_up(self) -> bool:
        """Whether events may be ones that the broker had queued. MQTT does not mark those."""
        return time.monotonic() < self._caught_up_at

    @property
    def connected(self) -> bool:
        return all(link.connection for link in self._links)

    @property
    def problem(self) -> str | None:
        return next((str(link.failure) for link in self._links if link.failure), None)

    def start(self) -> None:
        for link in self._links:
            link.urgent = True  # Someone is waiting, and the console pays for no data.
            link.start()

    async def stop(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(link.stop) for link in self._links))

    async def publish(self, topic: str, payload: bytes) -> None:
        """Raises `Refused` or `Unreachable`."""
        await asyncio.shield(asyncio.wrap_future(self._states.publish(topic, payload)))

    def _hear(self, message: Message) -> None:
        async def deliver() -> None:
            if message.retained:
                self._last_retained = time.monotonic()
            self._on_message(message)

        # The broker gets its acknowledgement when this returns, by when an alarm is on disk.
        asyncio.run_coroutine_threadsafe(deliver(), self._loop).result()

    def _changed(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._on_change)

    def _alarms_changed(self) -> None:
        self._caught_up_at = time.monotonic() + _CATCH_UP_SECONDS if self._alarms.connection else math.inf
        self._changed()

    def _states_changed(self) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._resubscribe)
        self._changed()

    def _resubscribe(self) -> None:
        if self._subscribing:
            self._subscribing.cancel()
        if self._states.connection:
            self._subscribing = self._loop.create_task(self._subscribe_in_turn())

    async def _subscribe_in_turn(self) -> None:
        """The queue's limit also holds for retained messages, and a fleet has thousands."""
        for topic in _STATES:
            self._states.subscribe(topic)
            self._last_retained = time.monotonic()
            while time.monotonic() - self._last_retained < _QUIET_SECONDS:
                await asyncio.sleep(_QUIET_SECONDS)
