"""Runs `adapt` for a camera, and signs and sends the result. The key stays in this process."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from plumewatch.detection.options import Options
from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.model import Model
from plumewatch.updates import trust
from plumewatch.updates.messages import Status
from plumewatch.updates.topics import BASE, slot_of
from plumewatch_export.adaptation import Adaptation, adapt
from plumewatch_export.console.hub import Hub
from plumewatch_export.console.lessons import Lesson, fingerprint, lessons_of
from plumewatch_export.console.places import Place
from plumewatch_export.releases.fleet import Fleet
from plumewatch_export.releases.progress import Delivery
from plumewatch_export.releases.signing import sign

log = logging.getLogger(__name__)


@dataclass
class Attempt:
    """One run of `adapt`, and what became of its result. Its thread writes, the loop reads."""

    lessons: list[Lesson]
    activity: str | None = "Starting"
    """What its thread is doing, while that may not be interrupted."""
    error: str | None = None
    result: Adaptation | None = None
    delivery: Delivery | None = None


class Teacher:
    def __init__(self, hub: Hub, models: Sequence[Model], key: Ed25519PrivateKey | None) -> None:
        self.attempts: dict[Place, Attempt] = {}
        self._hub = hub
        self._models = {model.digest: model for model in models}
        self._key = key
        self._loop = asyncio.get_running_loop()

    def learn(self, place: Place) -> None:
        if busy := [str(other) for other, attempt in self.attempts.items() if attempt.activity]:
            raise PlumewatchError(f"the console is still working on {busy[0]}; try again in a minute")
        model, state = self._base(place), self._hub.board.state(place)
        options = Options(state.sensitivity, state.ignore) if state else Options()
        lessons = [lesson for lesson in lessons_of(self._hub, place) if lesson.usable]
        footage = [lesson.footage(self._hub) for lesson in lessons]
        attempt = self.attempts[place] = Attempt(lessons)

        def note(activity: str) -> None:
            attempt.activity = activity
            self._tell()

        def work() -> None:
            attempt.result = adapt(
                model, footage, node=place.node, camera=place.camera, options=options, progress=note
            )

        self._start(attempt, work)

    def is_stale(self, place: Place) -> bool:
        """Whether marks have changed since the result was made: what it unlearns may now be marked real."""
        lessons = [lesson for lesson in lessons_of(self._hub, place) if lesson.usable]
        return fingerprint(lessons) != fingerprint(self.attempts[place].lessons)

    def overlay(self, place: Place) -> bytes:
        if not (attempt := self.attempts.get(place)) or not attempt.result:
            raise BadInput("nothing has been learned for this camera yet")
        if self.is_stale(place):
            raise BadInput("the marks have changed since this was learned; learn again")
        return attempt.result.overlay

    def obstacle(self, place: Place) -> str | None:
        """Why this console cannot send the node anything."""
        if not self._key:
            return "the console has no signing key; start it with --key signing.key"
        mine = trust.fingerprint(self._key.public_key().public_bytes_raw())
        if (status := self._status(place)) and mine not in status.keys:
            return f"{place.node} does not trust the console's key; add its signing.pub to the node's trust"
        return None

    def send(self, place: Place) -> None:
        overlay, attempt, key = self.overlay(place), self.attempts[place], self._key
        if (obstacle := self.obstacle(place)) or not key:
            raise PlumewatchError(obstacle)
        if attempt.activity:
            raise PlumewatchError("it is being sent already")
        attempt.activity, attempt.error, attempt.delivery = "Signing and sending", None, None

        def work() -> None:
            with Fleet(self._hub.uplink.broker, [place.node]) as fleet:
                release = sign(overlay, key, fleet.next_sequence(place.node, slot_of(place.camera)))
                attempt.delivery = fleet.send(release, place.node)
                attempt.activity = None
                self._tell()
                self._see_through(fleet, place, attempt.delivery)

        self._start(attempt, work)

    async def withdraw(self, place: Place) -> None:
        """Have the node leave the adaptation that it runs."""
        status, slot = self._status(place), slot_of(place.camera)
        running = status.slots[slot].running if status and slot in status.slots else None
        if not (release := running and running.release):
            raise BadInput("this camera runs no adaptation")

        def work() -> None:
            with Fleet(self._hub.uplink.broker, [place.node]) as fleet:
                fleet.roll_back(place.node, slot, release)

        await asyncio.to_thread(work)

    def _see_through(self, fleet: Fleet, place: Place, delivery: Delivery) -> None:
        """Keep the release on the broker until the node has answered, or another has taken its place."""
        connections = fleet.connections
        while self.attempts[place].delivery is delivery:
            if fleet.connected and ((progress := fleet.progress(delivery)).runs or progress.failed):
                break
            if fleet.connected and connections != fleet.connections:
                connections = fleet.connections
                fleet.roll_call()
                fleet.park(delivery)
            fleet.wait_for_news(2)
        fleet.tidy(delivery)

    def _status(self, place: Place) -> Status | None:
        return node.models if (node := self._hub.board.nodes.get(place.node)) else None

    def _base(self, place: Place) -> Model:
        status = self._status(place)
        if not status or BASE not in status.slots or not (running := status.slots[BASE].running):
            raise PlumewatchError(f"{place.node} has not said which model it runs")
        if running.digest not in self._models:
            raise PlumewatchError(
                f"{place.node} runs model {running.version}, which this console does not have; "
                "start the console with --model and that bundle"
            )
        return self._models[running.digest]

    def _start(self, attempt: Attempt, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except PlumewatchError as error:
                attempt.error = str(error)
            except Exception as error:  # The page would otherwise wait for ever.
                log.exception("Teaching failed")
                attempt.error = f"an internal error ({type(error).__name__}); see the console's log"
            attempt.activity = None
            self._tell()

        # Not the loop's pool, which Ctrl-C would wait for.
        threading.Thread(target=run, name="teacher", daemon=True).start()
        self._hub.changed()

    def _tell(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._hub.changed)
