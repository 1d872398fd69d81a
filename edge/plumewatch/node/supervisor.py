"""Tells systemd how the node is doing, by sd_notify(3). Does nothing when systemd did not start it."""

import os
import socket
from contextlib import suppress


class Supervisor:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._period = int(os.environ.get("WATCHDOG_USEC") or 0) / 4e6
        self._next_ping = 0.0

    @property
    def present(self) -> bool:
        """Whether something will start the node again if it exits."""
        return bool(self._address)

    def ready(self) -> None:
        self._notify(b"READY=1")

    def stopping(self) -> None:
        self._notify(b"STOPPING=1")

    def alive(self, uptime: float) -> None:
        if self._period and uptime >= self._next_ping:
            self._next_ping = uptime + self._period
            self._notify(b"WATCHDOG=1")

    def _notify(self, news: bytes) -> None:
        if self.present:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(news, socket.MSG_DONTWAIT, self._address)
