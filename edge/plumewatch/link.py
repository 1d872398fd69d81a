"""A connection to a broker that comes back by itself."""

import logging
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from plumewatch.broker import Broker
from plumewatch.connection import Connection, Refused, Session, failed
from plumewatch.errors import PlumewatchError, Unreachable

log = logging.getLogger(__name__)

FIRST_RETRY = 0.25
LONGEST_RETRY = 30.0
URGENT_RETRY = 3.0
"""Bounds how long an alarm waits after the broker returns."""
STEADY = 10.0
"""A connection that dies sooner does not reset the back-off: two clients may be fighting over one id."""


class Link:
    """Reconnects on a thread of its own. `on_change` is called there whenever `connection` changes."""

    def __init__(
        self, broker: Broker, session: Session, on_change: Callable[[], None] = lambda: None
    ) -> None:
        broker.tls_context()  # Unusable certificate files are the caller's error, not a passing failure.
        self.broker = broker
        self.connection: Connection | None = None
        self.failure: PlumewatchError | None = None
        """Why there is no connection."""
        self.urgent = False
        """Set this while something waits that must not sit out a long back-off."""
        self._session = session
        self._on_change = on_change
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, name="link", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if connection := self.connection:
            connection.close()

    def publish(self, topic: str, payload: bytes | str, *, retain: bool = False) -> Future[None]:
        """As `Connection.publish`. Nothing is queued while the link is down."""
        if connection := self.connection:
            return connection.publish(topic, payload, retain=retain)
        return failed(Unreachable(f"{self.broker}: not connected"))

    def subscribe(self, topic: str) -> None:
        """For this connection only; the session's own subscriptions are renewed on each."""
        if connection := self.connection:
            connection.subscribe(topic)

    def unsubscribe(self, topic: str) -> None:
        if connection := self.connection:
            connection.unsubscribe(topic)

    def _keep_connected(self) -> None:
        delay = FIRST_RETRY
        while not self._stopping.is_set():
            try:
                if self._hold(Connection(self.broker, self._session)) > STEADY:
                    delay = FIRST_RETRY
            except PlumewatchError as error:
                self._note(error)
            except Exception as error:  # Such as paho's parser on a port where something else answers.
                self._note(Unreachable(f"{self.broker}: {type(error).__name__}: {error}"))
            # The jitter keeps a fleet from returning all at once.
            self._rest(delay * random.uniform(0.5, 1))
            delay = min(delay * 2, LONGEST_RETRY)

    def _rest(self, seconds: float) -> None:
        while seconds > 0 and not self._stopping.wait(min(seconds, URGENT_RETRY)):
            # A refused login costs a whole handshake, and asking sooner will not change the answer.
            hurry = self.urgent and not isinstance(self.failure, Refused)
            seconds = 0 if hurry else seconds - URGENT_RETRY

    def _hold(self, connection: Connection) -> float:
        """Wait until the connection is lost, and return how long it lasted."""
        began = time.monotonic()
        log.info("Connected to %s (MQTT %s)", self.broker, connection.protocol)
        self.connection, self.failure = connection, None
        self._on_change()
        if self._stopping.is_set():
            connection.close()
        connection.wait_until_lost()
        self.connection = None
        lasted = time.monotonic() - began
        if not self._stopping.is_set():
            hint = " (if this repeats, two nodes may have the same name)" if lasted < STEADY else ""
            self._note(Unreachable(f"{self.broker}: the connection was lost{hint}"))
        self._on_change()
        return lasted

    def _note(self, failure: PlumewatchError) -> None:
        if str(failure) != str(self.failure):
            log.warning("%s; retrying", failure)
        self.failure = failure
