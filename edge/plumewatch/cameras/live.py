"""Keeps a live camera open, whatever it does.

Each attempt to read the camera has a thread of its own, because a driver can hang where no timeout
reaches. A supervising thread abandons such an attempt and starts another.
"""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias

from plumewatch.arrays import Frame
from plumewatch.cameras.camera import Camera, Shot
from plumewatch.errors import PlumewatchError

log = logging.getLogger(__name__)

Feed: TypeAlias = Generator[Callable[[], Frame] | None, None, None]
"""One connection. Yields each due frame's conversion, and None as a sign of life between them.

It fails with a PlumewatchError that holds no secret.
"""


def idle_until(moment: float) -> Feed:
    """A feed's pause, in steps, so that the camera can be closed during it."""
    while (left := moment - time.monotonic()) > 0:
        time.sleep(min(left, 0.5))
        yield None


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    silence: float = 20
    """Without frames before that is a problem: a reconnection that works is quicker."""
    hang: float = 30
    """Without frames before an attempt is abandoned: longer than every feed's own timeouts."""
    first_retry: float = 0.5
    last_retry: float = 30


MAX_HUNG_ATTEMPTS = 3


class _Attempt(threading.Thread):
    def __init__(self, read: Callable[["_Attempt"], None]) -> None:
        super().__init__(target=read, args=(self,), name="camera", daemon=True)
        self.began = self.progressed = time.monotonic()
        self.abandoned = False


class LiveCamera(Camera):
    def __init__(
        self, name: str, connect: Callable[[], Feed], period: float, patience: Patience | None = None
    ) -> None:
        self._name = name
        self._connect = connect
        self._period = period
        self._patience = patience or Patience()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._newest: Shot | None = None
        self._started = time.monotonic()
        self._last_frame: float | None = None
        self._failure: str | None = None
        self._attempts: list[_Attempt] = []
        threading.Thread(target=self._supervise, name="camera supervisor", daemon=True).start()

    def take(self, timeout: float) -> Shot | None:
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self.ended, timeout)
            shot, self._newest = self._newest, None
        return shot

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._newest = None
            self._changed.notify_all()
            attempts = self._attempts
        if attempts:
            attempts[-1].join(timeout=1)

    @property
    def ended(self) -> bool:
        return self._closed.is_set()

    @property
    def problem(self) -> str | None:
        if self._last_frame is None:
            if self._failure is None and time.monotonic() - self._started < self._patience.silence:
                return None
        elif time.monotonic() - self._last_frame < self._patience.silence + self._period:
            return None
        return self._failure or "the camera sends no pictures"

    @property
    def stuck(self) -> bool:
        return sum(a.abandoned and a.is_alive() for a in self._attempts) >= MAX_HUNG_ATTEMPTS

    def _supervise(self) -> None:
        retry = self._patience.first_retry
        while not self.ended:
            if not self.stuck:
                attempt = self._attend()
                if attempt.progressed - attempt.began > self._patience.last_retry:
                    retry = self._patience.first_retry
            self._closed.wait(retry)
            retry = min(2 * retry, self._patience.last_retry)

    def _attend(self) -> _Attempt:
        """Start an attempt, and wait until it has failed or hung."""
        attempt = _Attempt(self._read)
        with self._changed:
            attempt.start()
            self._attempts = [a for a in self._attempts if a.is_alive()] + [attempt]
        while attempt.is_alive():
            left = attempt.progressed + self._patience.hang + self._period - time.monotonic()
            if left <= 0:
                attempt.abandoned = True
                self._fail("the camera sends no pictures")
                break
            attempt.join(left)
        return attempt

    def _read(self, attempt: _Attempt) -> None:
        try:
            with closing(self._connect()) as feed:
                for convert in feed:
                    if attempt.abandoned or self.ended:
                        return
                    if convert:
                        attempt.progressed = time.monotonic()
                        self._deliver(Shot(attempt.progressed, convert))
            failure = "the camera ended the stream"
        except PlumewatchError as error:
            failure = str(error)
        except Exception as error:  # A library's own message may hold the address, password and all.
            failure = f"reading the camera failed with {type(error).__name__}"
        if not (attempt.abandoned or self.ended):
            self._fail(failure)

    def _deliver(self, shot: Shot) -> None:
        if self._failure:
            log.info("%s: frames are coming", self._name)
        with self._changed:
            self._newest, self._last_frame, self._failure = shot, shot.t, None
            self._changed.notify_all()

    def _fail(self, failure: str) -> None:
        if failure != self._failure:
            log.warning("%s: %s; trying again", self._name, failure)
        self._failure = failure
