"""Logging in to a broker: by MQTT 5 where it can be had, because 3.1.1 hides refused messages."""

import socket
import ssl
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from plumewatch.broker import Broker
from plumewatch.errors import PlumewatchError, Unreachable

KEEPALIVE = 60
SESSION_EXPIRY = 30 * 86400
MAX_INCOMING = 1_000_000
"""Bytes. An MQTT 5 broker keeps larger messages to itself."""
_SUSPICIOUS_SILENCE = 1.0
_V5, _V311 = MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311
_OTHER_VERSION = "Unsupported protocol version"


class Refused(PlumewatchError):
    """The broker answered, and said no."""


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


def negotiate(broker: Broker, session: Session, timeout: float) -> tuple[Client, Properties | None]:
    """A connected client whose network thread is not started, and the broker's terms."""
    # Some old brokers just hang up on MQTT 5, but so does a bad link: hence the second try.
    for _ in range(2):
        attempt = _Attempt(broker, session, _V5, timeout)
        if not attempt.wait(_SUSPICIOUS_SILENCE) and _refuses_bare_v5(broker, timeout):
            break
        attempt.finish()
        if attempt.reason is not None:
            if attempt.reason != _OTHER_VERSION:
                return attempt.outcome()
            break
    attempt.client.disconnect()
    attempt = _Attempt(broker, session, _V311, timeout)
    attempt.finish()
    return attempt.outcome()


def _refuses_bare_v5(broker: Broker, timeout: float) -> bool:
    """amqtt misreads MQTT 5's extra fields and waits for more. It does answer a greeting that has none."""
    probe = _Attempt(replace(broker, username=None), None, _V5, timeout)
    probe.wait(timeout)
    probe.client.disconnect()
    return probe.reason is not None and probe.reason == _OTHER_VERSION


class _Attempt:
    def __init__(self, broker: Broker, session: Session | None, version: MQTTProtocolVersion, timeout: float):
        self.reason: ReasonCode | None = None
        self._terms: Properties | None = None
        self._broker, self._timeout = broker, timeout
        self.client = client = _client(broker, session or Session(), version)
        client.connect_timeout = timeout
        client.on_connect = self._on_connect
        try:
            if version == _V5 and session:
                wishes = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
                wishes.MaximumPacketSize = MAX_INCOMING
                wishes.SessionExpiryInterval = SESSION_EXPIRY if session.persistent else 0
                client.connect(broker.host, broker.port, KEEPALIVE, "", 0, not session.persistent, wishes)
            else:
                client.connect(broker.host, broker.port, KEEPALIVE)
        except ssl.SSLCertVerificationError as error:
            raise Refused(f"{broker}: its certificate is not trusted: {error.verify_message}") from error
        except OSError as error:
            raise Unreachable(f"{broker}: {error.strerror or error}") from error

    def wait(self, seconds: float) -> bool:
        """False if the broker has neither answered nor hung up by then."""
        deadline = time.monotonic() + seconds
        while self.reason is None and self.client.socket() and self.client.loop(0.25) == 0:
            if self.reason is None and time.monotonic() > deadline:
                return False
        return True

    def finish(self) -> None:
        if not self.wait(self._timeout):
            self.client.disconnect()
            raise Unreachable(f"{self._broker}: no answer in {self._timeout:g} s")

    def outcome(self) -> tuple[Client, Properties | None]:
        if self.reason is None:
            raise Unreachable(
                f"{self._broker} hung up; check the port, mqtt:// or mqtts://, and certificates"
            )
        if self.reason.is_failure:
            raise Refused(f"{self._broker} refused the connection: {self.reason}")
        return self.client, self._terms

    def _on_connect(
        self, _client: Client, _data: None, _flags: object, reason: ReasonCode, terms: Properties | None
    ) -> None:
        self.reason, self._terms = reason, terms


def _client(broker: Broker, session: Session, version: MQTTProtocolVersion) -> Client:
    client = Client(
        CallbackAPIVersion.VERSION2,
        session.client_id,
        clean_session=None if version == _V5 else not session.persistent,
        protocol=version,
        reconnect_on_failure=False,
    )
    # An alarm follows its state at once, and must not wait a round trip for that one's acknowledgement.
    client.on_socket_open = _send_at_once
    if context := broker.tls_context():
        client.tls_set_context(context)
    if broker.username:
        client.username_pw_set(broker.username, broker.password)
    if session.will:
        client.will_set(session.will.topic, session.will.payload, 1, session.will.retained)
    return client


def _send_at_once(_client: Client, _data: None, channel: object) -> None:
    if isinstance(channel, socket.socket):
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
