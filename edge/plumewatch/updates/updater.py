"""The node's side of model updates: one thread that hears the broker and the cameras' verdicts."""

import ctypes
import logging
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from plumewatch.detection.options import Options
from plumewatch.errors import BadInput
from plumewatch.events import Event
from plumewatch.updates import home_assistant, probation, signature, vetting
from plumewatch.updates.carriers import Link
from plumewatch.updates.guard import GuardedDetector, Trial
from plumewatch.updates.intake import Intake, Surroundings
from plumewatch.updates.inventory import Inventory
from plumewatch.updates.messages import MAX_MESSAGE_BYTES, Rollback, Status, parse
from plumewatch.updates.store import Store
from plumewatch.updates.topics import BASE, UpdateTopics, slot_of
from plumewatch.updates.trust import fingerprint, read_keys

log = logging.getLogger(__name__)

IDLE_SECONDS = 5.0  # By then the cameras have let go of a model that was replaced.
_MODEL_TOPIC = re.compile(r"(?P<slot>[^/]+)/(?:(?P<verb>offer|rollback)|piece/(?P<number>[0-9]{1,3}))")


class Updater:
    def __init__(
        self,
        node: str,
        link: Link,
        *,
        folder: Path,
        trusted: Iterable[str | Path],
        cameras: Sequence[str],
        shipped: Path | None = None,
        probation_seconds: float = probation.SECONDS,
        vet: vetting.Vet = vetting.vet,
        check: signature.Check = signature.is_valid_elsewhere,
    ) -> None:
        """Loads the installed model, or else the previous one, or else the shipped one."""
        self._keys = read_keys(trusted)
        self._link = link
        self._topics = UpdateTopics(node)
        self._stopping = threading.Event()
        self._inventory = Inventory(Store(folder.absolute()), cameras, shipped, probation_seconds)
        around = Surroundings(
            node=node,
            keys=self._keys,
            check=check,
            link=link,
            inventory=self._inventory,
            vet=lambda files: vet(files, self._stopping),
            post=self._post,
            announce=self._announce,
        )
        self._intakes = {slot: Intake(slot, around) for slot in self._inventory.names}
        self._announced: dict[str, bytes] = {}
        # A newer job replaces one with the same key, so a flood of messages cannot fill memory.
        self._jobs: dict[Hashable, Callable[[], None]] = {}
        self._wake = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="updates", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._wake:
            self._stopping.set()
            self._wake.notify()
        if self._thread.is_alive():
            self._thread.join(10)

    def detector(self, camera: str, options: Options, open_alarms: Iterable[Event] = ()) -> GuardedDetector:
        def verdict(trial: Trial, failure: str | None) -> None:
            self._post((camera, "verdict"), partial(self._take_verdict, camera, trial, failure))

        def doubt() -> None:
            self._post((camera, "doubt"), partial(self._inventory.reopen_probation, camera))

        return GuardedDetector(
            lambda: self._inventory.assignments[camera], verdict, doubt, options, open_alarms
        )

    def versions(self) -> dict[str, Any]:
        running = {name: slot.running for name, slot in self._inventory.statuses.items() if slot.running}
        adapted = (camera for camera in self._inventory.assignments if slot_of(camera) in running)
        return {
            "model": running[BASE].version,
            "sequence": running[BASE].sequence,
            "adaptations": {camera: running[slot_of(camera)].version for camera in adapted},
        }

    def status(self) -> Status:
        slots = {
            name: slot.model_copy(update={"report": self._intakes[name].report or slot.report})
            for name, slot in self._inventory.statuses.items()
        }
        return Status(keys=[fingerprint(key) for key in self._keys], slots=slots)

    def connected(self) -> None:
        """Call after every connection to the broker."""
        self._post("connected", self._begin_session)

    def handles(self, topic: str) -> bool:
        return topic.startswith(self._topics.models) or topic == self._topics.install

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        """Never blocks."""
        payload = payload[: MAX_MESSAGE_BYTES + 1]
        if topic == self._topics.install:
            # A retained request would install whatever is staged later.
            if not retained and payload.strip() == home_assistant.INSTALL.encode():
                self._post(topic, partial(self._inventory.install_staged, BASE))
            return
        match = _MODEL_TOPIC.fullmatch(topic.removeprefix(self._topics.models))
        if not match or not (intake := self._intakes.get(match["slot"])):
            return
        if match["verb"] == "offer":
            self._post(topic, partial(intake.take_offer, payload))
        elif match["verb"] == "rollback" and payload:
            self._post(topic, partial(self._take_rollback, match["slot"], payload))
        elif match["number"] and payload:
            self._post(topic, partial(intake.take_piece, int(match["number"]), payload))

    def _post(self, key: Hashable, job: Callable[[], None]) -> None:
        with self._wake:
            self._jobs.pop(key, None)
            self._jobs[key] = job
            self._wake.notify()

    def _work(self) -> None:
        while job := self._next_job():
            try:
                job()
                self._announce()
            except vetting.Interrupted:
                pass
            except Exception:
                # This thread is the only way to mend a node from afar, so it must go on.
                log.exception("A step of a model update failed")
        for intake in self._intakes.values():
            intake.cancel()
        self._inventory.end_run()

    def _next_job(self) -> Callable[[], None] | None:
        """None once the node is stopping and what was asked of it is done."""
        with self._wake:
            if not self._wake.wait_for(self._is_wanted, IDLE_SECONDS):
                _return_freed_memory()
                self._wake.wait_for(self._is_wanted)
            return self._jobs.pop(next(iter(self._jobs))) if self._jobs else None

    def _is_wanted(self) -> bool:
        return bool(self._jobs) or self._stopping.is_set()

    def _begin_session(self) -> None:
        # An offer that still stands comes again, and resumes its download.
        for intake in self._intakes.values():
            intake.cancel()
        self._announced.clear()
        for topic in (self._topics.rollback("+"), self._topics.offer("+"), self._topics.install):
            self._link.subscribe(topic)

    def _take_rollback(self, name: str, payload: bytes) -> None:
        with suppress(BadInput):
            self._withdraw({name: parse(Rollback, payload).release}, "the operator asked for it")

    def _take_verdict(self, camera: str, trial: Trial, failure: str | None) -> None:
        if failure:
            self._withdraw(trial.releases, f"on camera {camera}, {failure}")
        else:
            log.info("The model has passed its probation on camera %s", camera)
            for name, release in trial.releases.items():
                self._inventory.change({name: self._inventory.slot(name).confirm(release)})

    def _withdraw(self, releases: dict[str, str], reason: str) -> None:
        slots = {
            name: self._inventory.slot(name).withdraw(release, reason) for name, release in releases.items()
        }
        for name, slot in slots.items():
            if slot != self._inventory.slot(name):
                self._intakes[name].forget_refusal()
        self._inventory.change(slots)

    def _announce(self) -> None:
        status = self.status()
        for topic, payload in (
            (self._topics.status, status.to_bytes()),
            (self._topics.entity_state, home_assistant.entity_state(status)),
        ):
            if self._announced.get(topic) != payload:
                self._announced[topic] = payload
                self._link.publish(topic, payload, retain=True)


def _return_freed_memory() -> None:
    """glibc keeps what a download and an old model leave in the middle of its heap, some 10 MB."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
