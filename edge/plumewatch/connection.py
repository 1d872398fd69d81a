"""One MQTT session that says truly what became of each message.

A connection is never reopened: paho would resend what was in flight, and one message that the broker
hangs up on would then block all others for ever. `plumewatch.link.Link` makes a new one instead.
"""

import logging
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from plumewatch.broker import Broker
from plumewatch.errors import PlumewatchError, Unreachable

log = logging.getLogger(__name__)

KEEPALIVE = 60
SESSION_EXPIRY = 30 * 86400
_V5, _V311 = MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311
_PACKET_OVERHEAD = 10


class Refused(PlumewatchError):
    """The broker answered, and said no."""


class TooLarge(Refused):
    """The message is above the size that the broker announced."""


class _OtherVersion(Unreachable):
    """The broker said that it does not speak this version."""


class _HungUp(Unreachable):
    """The connection closed before the broker answered."""


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False


@dataclass(frozen=True)
class Session:
    """What a client asks of the broker."""

    client_id: str = ""
    subscribe: Sequence[str] = ()
    on_message: Callable[[Message], None] = lambda message: None
    """Called on the network thread."""
    will: Message | None = None
    persistent: bool = False
    """Whether the broker keeps messages for `client_id` while it is away."""


class Connection:
    """Connects at once, by MQTT 5 or else 3.1.1, or raises `Unreachable`, `Refused` or `BadInput`."""

    def __init__(self, broker: Broker, session: Session | None = None, *, timeout: float = 15) -> None:
        self.broker = broker
        self.lost = threading.Event()
        self._session = session or Session()
        self._lock = threading.Lock()
        self._answers: dict[int, Future[None]] = {}
        self._max_packet = float("inf")
        self._keeps_retained = True
        self._client = self._negotiate(timeout)
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        self._client.on_disconnect = lambda *_: self._on_lost()
        self._client.loop_start()
        for topic in self._session.subscribe:
            self.subscribe(topic)

    @property
    def protocol(self) -> str:
        return "5" if self._client.protocol == _V5 else "3.1.1"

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

    def _negotiate(self, timeout: float) -> Client:
        # Some old brokers just hang up on MQTT 5, but so does a bad link, and 3.1.1 hides refusals.
        for _ in range(2):
            try:
                return self._connect(_V5, timeout)
            except _OtherVersion:
                break
            except _HungUp:
                continue
        return self._connect(_V311, timeout)

    def _connect(self, version: MQTTProtocolVersion, timeout: float) -> Client:
        broker, session = self.broker, self._session
        client = Client(
            CallbackAPIVersion.VERSION2,
            session.client_id,
            clean_session=None if version == _V5 else not session.persistent,
            protocol=version,
            reconnect_on_failure=False,
        )
        client.connect_timeout = timeout
        if context := broker.tls_context():
            client.tls_set_context(context)
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if session.will:
            client.will_set(session.will.topic, session.will.payload, 1, session.will.retained)
        verdicts: list[tuple[ReasonCode, Properties | None]] = []
        client.on_connect = lambda _client, _data, _flags, *verdict: verdicts.append(verdict)
        try:
            if version == _V5 and session.persistent:
                lasting = Properties(PacketTypes.CONNECT)
                lasting.SessionExpiryInterval = SESSION_EXPIRY
                client.connect(broker.host, broker.port, KEEPALIVE, clean_start=False, properties=lasting)
            else:
                client.connect(broker.host, broker.port, KEEPALIVE)
        except ssl.SSLCertVerificationError as error:
            raise Refused(f"{broker}: its certificate is not trusted: {error.verify_message}") from error
        except OSError as error:
            raise Unreachable(f"{broker}: {error.strerror or error}") from error
        deadline = time.monotonic() + timeout
        while not verdicts and client.loop(0.5) == 0:
            if time.monotonic() > deadline:
                client.disconnect()
                raise Unreachable(f"{broker}: no answer in {timeout:g} s")
        if not verdicts:
            raise _HungUp(f"{broker} hung up; check the port, mqtt:// or mqtts://, and client certificates")
        reason, limits = verdicts[0]
        if reason == "Unsupported protocol version":
            raise _OtherVersion(f"{broker} speaks neither MQTT 5 nor 3.1.1")
        if reason.is_failure:
            raise Refused(f"{broker} refused the connection: {reason}")
        self._max_packet = getattr(limits, "MaximumPacketSize", self._max_packet)
        self._keeps_retained = bool(getattr(limits, "RetainAvailable", True))
        return client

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
            self._session.on_message(Message(message.topic, message.payload, bool(message.retain)))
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
