"""Sends one release to many nodes: canaries first, and no further after a failure."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress

from plumewatch.errors import PlumewatchError, Unreachable
from plumewatch_export.releases.fleet import Fleet
from plumewatch_export.releases.progress import Delivery, Progress

SOAK_SECONDS = 10.0  # For a canary that nobody chose: enough for a model that crashes on real frames.
SETTLE_SECONDS = 1.5  # A node that says it runs a model has yet to give it a frame.
POLL_SECONDS = 0.2


class Halted(PlumewatchError):
    """A node refused the release or rolled it back, or time ran out."""


class Rollout:
    def __init__(
        self,
        fleet: Fleet,
        deliveries: Sequence[Delivery],
        show: Callable[[str, Progress], None] = lambda node, progress: None,
        timeout: float = 3600,
    ) -> None:
        """`show` is called with each change in a node's progress."""
        self._fleet, self._show = fleet, show
        self._deliveries = {delivery.node: delivery for delivery in deliveries}
        self._deadline = time.monotonic() + timeout
        self._connections = fleet.connections
        self._progress: dict[str, Progress] = {}  # Of the nodes whose turn has come.
        self._parked: set[str] = set()
        self._arrived_at: dict[str, float] = {}

    def run(self, canaries: Collection[str] = (), *, wait: bool) -> None:
        """Return once every node has it or, without `wait`, once the broker has it for them."""
        if canaries:
            self._start(canaries)
            self._until(lambda: all(self._progress[node].state in ("running", "staged") for node in canaries))
        elif len(self._deliveries) > 1:
            self._until(self._try_any_canary)
        self._start(self._deliveries)
        if wait:
            self._until(lambda: all(self._has_held(node, SETTLE_SECONDS) for node in self._deliveries))
        else:
            self._until(lambda: self._deliveries.keys() <= self._parked | self._arrived_at.keys())

    def _try_any_canary(self) -> bool:
        """Keep one online node trying the release. True once one has proved it, or if none is online."""
        online = [node for node in self._deliveries if self._fleet.is_online(node)]
        if not online or any(
            self._fleet.progress(self._deliveries[node]).state == "running" for node in online
        ):
            return True
        if not (trying := [node for node in online if node in self._progress]):
            self._start(online[:1])
        return any(self._has_held(node, SOAK_SECONDS) for node in trying)

    def _has_held(self, node: str, seconds: float) -> bool:
        return node in self._arrived_at and time.monotonic() - self._arrived_at[node] >= seconds

    def _start(self, nodes: Iterable[str]) -> None:
        for node in nodes:
            self._progress.setdefault(node, Progress("not sent"))

    def _until(self, done: Callable[[], bool]) -> None:
        while True:
            self._observe()
            # The link to the broker comes back by itself, and then the step is repeated.
            with suppress(Unreachable):
                if self._step():
                    continue
            if done():
                return
            if time.monotonic() > self._deadline:
                raise Halted(self._timeout_message())
            time.sleep(POLL_SECONDS)

    def _observe(self) -> None:
        for node, before in self._progress.items():
            delivery = self._deliveries[node]
            progress = self._fleet.progress(delivery)
            if progress.runs or (delivery.offer.stage and progress.state == "staged"):
                self._arrived_at.setdefault(node, time.monotonic())
            else:
                self._arrived_at.pop(node, None)
            if progress != before and (node in self._parked or node in self._arrived_at or progress.failed):
                self._progress[node] = progress
                self._show(node, progress)
        if failed := [node for node, progress in self._progress.items() if progress.failed]:
            self._halt(failed[0])

    def _step(self) -> bool:
        """Do one node's worth of work on the broker, if there is any."""
        fleet = self._fleet
        if fleet.connections != self._connections:
            self._connections = fleet.connections
            fleet.roll_call()
            self._parked &= self._arrived_at.keys()
        for node in self._progress:
            if node in self._arrived_at and node in self._parked:
                fleet.tidy(self._deliveries[node])
                self._parked.remove(node)
                return True
            if node not in self._arrived_at and node not in self._parked:
                fleet.park(self._deliveries[node])
                self._parked.add(node)
                return True
        return False

    def _halt(self, culprit: str) -> None:
        message = f"{culprit}: {self._progress[culprit]}"
        if self._progress[culprit].state == "rolled back":
            message += ". To try that model again, sign it with a higher sequence"
        try:
            for node in self._parked:
                self._fleet.tidy(self._deliveries[node])
        except Unreachable:
            raise Halted(f"{message}. The broker was lost, and may still offer it to other nodes") from None
        if len(self._deliveries) > 1:
            message += f". Halted, with {len(self._arrived_at)} of {len(self._deliveries)} nodes updated"
        raise Halted(message)

    def _timeout_message(self) -> str:
        waiting = [node for node in self._progress if node not in self._arrived_at] or list(self._progress)
        names = ", ".join(waiting[:10]) + (f" and {len(waiting) - 10} more" if len(waiting) > 10 else "")
        message = f"timed out waiting for {names}"
        if not self._fleet.connected:
            return f"{message}; the broker is unreachable"
        if unsent := len(self._deliveries) - len(self._progress):
            return f"{message}; the other {unsent} nodes were sent nothing"
        return f"{message}; the release stays on the broker for them"
