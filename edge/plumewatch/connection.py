"""One MQTT session that says truly what became of each message.

A connection is never reopened: paho would resend what was in flight, and one message that the broker
hangs up on would then block all others for ever. `plumewatch.link.Link` makes a new one instead.
"""

import logging
import threading
from concurrent.futures import Future
from typing import Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from plumewatch.broker import Broker
from plumewatch.errors import PlumewatchError, Unreachable
from plumewatch.handshake import Message, Refused, Session, negotiate

__all__ = ["Connection", "Message", "Refused", "Session", "TooLarge", "failed"]

log = logging.getLogger(__name__)

_PACKET_OVERHEAD = 10


class TooLarge(Refused):
    """The message is above the size that the broker takes."""


class Connection:
    """Connects at once, by MQTT 5 or else 3.1.1, or raises `Unreachable`, `Refused` or `BadInput`."""

    def __init__(self, broker: Broker, session: Session | None = None, *, timeout: float = 15) -> None:
        self.broker = broker
        self.lost = threading.Event()
        self._session = session or Session()
        self._lock = threading.Lock()
        self._answers: dict[int, Future[None]] = {}
        self._client, terms = negotiate(broker, self._session, timeout)
        self._max_packet = getattr(terms, "MaximumPacketSize", float("inf"))
        self._keeps_retained = bool(getattr(terms, "RetainAvailable", True))
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        self._client.on_disconnect = lambda *_: self._on_lost()
        self._client.loop_start()
        for topic in self._session.subscribe:
            self.subscribe(topic)

    @property
    def protocol(self) -> str:
        return "5" if self._client.protocol == MQTTProtocolVersion.MQTTv5 else "3.1.1"

    def publish(self, topic: str, payload: bytes | str, *, retain: bool = False) -> Future[None]:
        """Send at QoS 1. The future succeeds on acceptance, or fails with `Refused` or `Unreachable`."""
        content = payload.encode() if isinstance(payload, str) else payload
        if len(content) + len(topic) + _PACKET_OVERHEAD > self._max_packet:
            return failed(TooLarge(f"{self.broker} takes no message above {self._max_packet} bytes"))
        if self.lost.is_set():
            return failed(self._lost_error())
        answer = self._answer(self._client.publish(topic, content, 1, retain and self._keeps_retained).mid)
        if self.lost.is_set():
            self._on_lost()
        return answer

    def subscribe(self, topic: str) -> None:
        self._client.subscribe(topic, 1)

    def unsubscribe(self, topic: str) -> None:
        self._client.unsubscribe(topic)

    def wait_until_lost(self) -> None:
        # A malformed packet can end paho's thread with no callback, so look for that too.
        while not self.lost.wait(5):
            if self._client._thread is None:
                self.abort()

    def close(self) -> None:
        """Leave without triggering the will."""
        self._client.disconnect()
        self.lost.wait(2)
        self.abort()

    def abort(self) -> None:
        """Drop the socket, so that the broker sends the will."""
        self._on_lost()
        if (socket := self._client.socket()) is not None:
            socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, mid: int) -> Future[None]:
        """The future that sender and acknowledgement share, whichever of them comes first."""
        with self._lock:
            return self._answers.pop(mid, None) or self._answers.setdefault(mid, Future())

    def _on_publish(self, _client: Client, _data: None, mid: int, reason: ReasonCode, _: Properties) -> None:
        if reason.is_failure:
            self._answer(mid).set_exception(Refused(f"{self.broker} refused a message: {reason}"))
        else:
            self._answer(mid).set_result(None)

    def _on_message(self, _client: Client, _data: None, message: MQTTMessage) -> None:
        try:
            self._session.on_message(Message(message.topic, bytes(message.payload), bool(message.retain)))
        except Exception:  # It would end the network thread, and the client would still look connected.
            log.exception("A message could not be handled")

    def _on_lost(self) -> None:
        self.lost.set()
        with self._lock:
            waiting, self._answers = self._answers, {}
        for answer in waiting.values():
            if not answer.done():
                answer.set_exception(self._lost_error())

    def _lost_error(self) -> Unreachable:
        return Unreachable(f"{self.broker}: the connection was lost")


def failed(error: PlumewatchError) -> Future[None]:
    answer: Future[None] = Future()
    answer.set_exception(error)
    return answer
