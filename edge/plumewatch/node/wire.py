"""Messages in flight: notices a connection that has gone silent, and a broker that hangs up on large ones."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple, TypeAlias

from plumewatch.connection import Connection, TooLarge, failed
from plumewatch.errors import Unreachable

log = logging.getLogger(__name__)

SMALL = 1024
"""Bytes that every broker takes. Every event is smaller."""
ANSWER_TIME = 20.0
SLOWEST_RATE = 1000.0
"""Bytes a second, on the worst link that is worth waiting for."""
HANG_UPS = 3
LIMIT_LASTS = 3600.0

Outcome: TypeAlias = Callable[[BaseException | None], None]
"""Is given None if the broker accepted the message, else why not."""


class _Flight(NamedTuple):
    answer: Future[None]
    size: int
    deadline: float
    outcome: Outcome


class Wire:
    """Used by one thread, which `wake` brings back to `collect` when an answer has come."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.connection: Connection | None = None
        self._wake = wake
        self._flights: list[_Flight] = []
        self._suspects: list[int] = []
        self._limit = self._limit_until = 0.0

    @property
    def busy(self) -> bool:
        return bool(self._flights)

    def send(self, topic: str, payload: bytes, uptime: float, outcome: Outcome, retain: bool = False) -> bool:
        """False if the message never left."""
        size = len(payload)
        if uptime < self._limit_until and size > self._limit:
            answer = failed(TooLarge(f"the broker hangs up on messages of {size} bytes"))
        elif self.connection is None:
            answer = failed(Unreachable("not connected"))
        else:
            answer = self.connection.publish(topic, payload, retain=retain)
        left = not (answer.done() and isinstance(answer.exception(), TooLarge)) and bool(self.connection)
        backlog = size + sum(flight.size for flight in self._flights)
        deadline = uptime + ANSWER_TIME + backlog / SLOWEST_RATE
        self._flights.append(_Flight(answer, size if left else 0, deadline, outcome))
        answer.add_done_callback(lambda _: self._wake())
        return left

    def collect(self, uptime: float) -> None:
        """Tell each answered message's sender what became of it."""
        if self.connection and any(uptime > f.deadline and not f.answer.done() for f in self._flights):
            # A mobile network drops idle connections without a word; the keep-alive takes minutes to see it.
            log.warning("The broker has stopped answering")
            self._flights = [flight._replace(size=0) for flight in self._flights]
            self.connection.abort()
        answered = [flight for flight in self._flights if flight.answer.done()]
        self._flights = [flight for flight in self._flights if flight not in answered]
        largest_lost = 0
        for flight in answered:
            error = flight.answer.exception()
            if isinstance(error, Unreachable):
                largest_lost = max(largest_lost, flight.size)
            elif error is None:
                self._suspects = [size for size in self._suspects if size > flight.size]
            flight.outcome(error)
        if largest_lost > SMALL:
            self._suspect(largest_lost, uptime)

    def _suspect(self, size: int, uptime: float) -> None:
        self._suspects.append(size)
        if len(self._suspects) >= HANG_UPS:
            # Halving finds a size that passes in a few rounds.
            self._limit, self._limit_until = max(SMALL, min(self._suspects) // 2), uptime + LIMIT_LASTS
            self._suspects = []
            log.warning("The broker hangs up on large messages; none above %d bytes for an hour", self._limit)
