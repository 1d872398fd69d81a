"""Time on a board with no clock battery: the wall clock may be years out until the network sets it."""

import ctypes
import sys
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

_TIME_ERROR = 5  # What adjtimex(2) returns while the kernel's clock is not synchronised.
_TIMEX_BYTES = 512  # More than struct timex on any platform; all zeros asks without changing.


@dataclass(frozen=True)
class Stamp:
    """A moment, in terms that still mean something after a restart."""

    boot: str
    uptime: float
    wall: float
    trusted: bool

    def age(self, now: "Stamp") -> float | None:
        """Seconds from this moment to `now`; None if a reboot lies between and a clock was not set."""
        if self.boot == now.boot:
            return now.uptime - self.uptime
        return now.wall - self.wall if self.trusted and now.trusted else None

    def corrected(self, now: "Stamp") -> "Stamp":
        """This moment with its true wall time, if the clock has been set since."""
        if self.trusted or not now.trusted or self.boot != now.boot:
            return self
        return Stamp(self.boot, self.uptime, now.wall - (now.uptime - self.uptime), True)

    def after(self, seconds: float) -> "Stamp":
        return Stamp(self.boot, self.uptime + seconds, self.wall + seconds, self.trusted)

    @property
    def iso(self) -> str:
        return datetime.fromtimestamp(self.wall, UTC).isoformat(timespec="milliseconds")


def now() -> Stamp:
    return Stamp(_boot_id(), time.monotonic(), time.time(), synchronised())


def synchronised() -> bool:
    """Whether a time service (timesyncd, chrony, ntpd) vouches for the wall clock."""
    if sys.platform != "linux":
        return False
    return 0 <= int(_libc().adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))) < _TIME_ERROR


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


@cache
def _boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return str(uuid.uuid4())
