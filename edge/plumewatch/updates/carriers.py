"""The two ways by which the pieces of a download reach a node."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

from plumewatch.errors import BadInput, Unreachable
from plumewatch.updates.download import Download
from plumewatch.updates.release import Piece
from plumewatch.updates.topics import UpdateTopics

WINDOW = 4  # Pieces on their way at once: few, so that the answer to an alarm does not wait behind them.
FIRST_RETRY, LONGEST_RETRY = 5.0, 3600.0


class Link(Protocol):
    """A broker connection that drops what it is given while it is down."""

    def publish(self, topic: str, payload: bytes, *, retain: bool) -> object: ...
    def subscribe(self, topic: str) -> None: ...
    def unsubscribe(self, topic: str) -> None: ...


class BrokerCarrier:
    """Every piece is retained on a topic of its own, so subscribing is asking."""

    def __init__(self, download: Download, link: Link, topics: UpdateTopics) -> None:
        self.download = download
        self._link = link
        self._topic = partial(topics.piece, download.seal.header.slot)
        self._asked: set[int] = set()

    def ask(self) -> None:
        self._ask_for(set(self.download.missing[:WINDOW]))

    def cancel(self) -> None:
        self._ask_for(set())

    def _ask_for(self, numbers: set[int]) -> None:
        for number in self._asked - numbers:
            self._link.unsubscribe(self._topic(number))
        for number in sorted(numbers - self._asked):
            self._link.subscribe(self._topic(number))
        self._asked = numbers


class WebCarrier:
    """Fetches on a thread of its own, which is where `deliver` and `trouble` are called."""

    def __init__(
        self,
        download: Download,
        url: str,
        deliver: Callable[[int, bytes], None],
        trouble: Callable[[BadInput | Unreachable], None],
    ) -> None:
        self.download = download
        self._url, self._deliver, self._trouble = url, deliver, trouble
        self._asked: set[int] = set()
        self._cancelled = threading.Event()

    def ask(self) -> None:
        pieces = self.download.pieces
        if wanted := {
            number: pieces[number] for number in self.download.missing if number not in self._asked
        }:
            self._asked.update(wanted)
            threading.Thread(target=self._fetch, args=[wanted], name="download", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _fetch(self, wanted: dict[int, Piece]) -> None:
        from plumewatch.updates.https import fetch  # Most nodes never need urllib in memory.

        delay = FIRST_RETRY
        while wanted and not self._cancelled.is_set():
            try:
                for number, data in fetch(self._url, wanted):
                    if self._cancelled.is_set():
                        return
                    del wanted[number]
                    self._deliver(number, data)
                    delay = FIRST_RETRY
            except BadInput as error:
                self._trouble(error)
                return
            except Unreachable as error:
                self._trouble(error)
                self._cancelled.wait(delay)
                delay = min(2 * delay, LONGEST_RETRY)
