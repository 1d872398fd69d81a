"""Keeps the ledger, the files and the loaded models in step, and says which model each camera runs."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from plumewatch.errors import BadInput
from plumewatch.model import SHIPPED_MODEL, Model, load_model
from plumewatch.updates.guard import Assignment, Trial
from plumewatch.updates.ledger import Slot
from plumewatch.updates.messages import Entry, SlotStatus
from plumewatch.updates.release import Seal
from plumewatch.updates.store import Store
from plumewatch.updates.topics import BASE, slot_of

log = logging.getLogger(__name__)

# One is forgiven, because a solar node's power cut looks the same as a crash.
MAX_UNFINISHED_RUNS = 2


class _Unusable(Exception):
    def __init__(self, entry: Entry, cause: BadInput) -> None:
        self.entry, self.cause = entry, cause


class Inventory:
    """For one thread, except that any may read `assignments` and `statuses`."""

    def __init__(self, store: Store, cameras: Sequence[str], shipped: Path | None, probation: float) -> None:
        self.store = store
        self.names = [BASE, *map(slot_of, cameras)]
        self.assignments: dict[str, Assignment] = {}
        self.statuses: dict[str, SlotStatus] = {}
        self._cameras = cameras
        self._shipped = shipped or SHIPPED_MODEL
        self._probation = probation
        self._ledger = store.read_ledger()
        self._models: dict[tuple[str | None, str | None], Model] = {}
        self._begin_run()
        self._reconcile()

    def slot(self, name: str) -> Slot:
        return self._ledger.slots.get(name, Slot())

    @property
    def base(self) -> Model:
        return self._model(self.slot(BASE).current, None)

    @property
    def base_path(self) -> Path:
        current = self.slot(BASE).current
        return self.store.path_of(current.digest) if current else self._shipped

    def bundles(self, name: str) -> list[bytes]:
        """Those whose parts a new release for this slot may share."""
        bundles = []
        for entry in self.slot(name).entries:
            with suppress(BadInput):
                bundles.append(self.store.read_bundle(entry.digest))
        if name == BASE:
            with suppress(OSError):
                bundles.append(self._shipped.read_bytes())
        return bundles

    def accept(self, seal: Seal, bundle: bytes, *, install: bool) -> None:
        """Take a release that is stored and has passed its examination. On an error, nothing has changed."""
        header = seal.header
        model = self.base.adapted(bundle) if header.camera else Model.from_bytes(bundle)
        entry = Entry(
            release=seal.id,
            sequence=header.sequence,
            digest=header.digest,
            version=model.adaptation or model.version,
            base=header.base,
        )
        slot = self.slot(header.slot).stage(entry)
        self._commit({header.slot: slot.install() if install else slot}, unfinished_runs=1)
        self._models[_key(self.slot(BASE).current, entry) if header.camera else _key(entry, None)] = model
        self._reconcile()

    def install_staged(self, name: str) -> None:
        if self.slot(name).staged:
            self._commit({name: self.slot(name).install()}, unfinished_runs=1)
            self._reconcile()

    def reopen_probation(self, camera: str) -> None:
        if not self._on_probation():
            self._ledger = self._ledger.model_copy(update={"unfinished_runs": 1})
        self.change({name: self.slot(name).doubt() for name in (BASE, slot_of(camera))})

    def change(self, slots: Mapping[str, Slot]) -> None:
        """For changes that must hold even on a card that cannot be written."""
        self._force(slots)
        self._reconcile()

    def end_run(self) -> None:
        if self._on_probation():
            with suppress(OSError):
                self._commit({}, self._ledger.unfinished_runs - 1)

    def _begin_run(self) -> None:
        if not (trying := self._on_probation()):
            return
        if (runs := self._ledger.unfinished_runs) >= MAX_UNFINISHED_RUNS:
            reason = f"the node crashed or lost power {runs} times during its probation"
        else:
            try:
                self._commit({}, runs + 1)
                return
            except OSError as error:
                reason = f"crashes cannot be counted on a card that cannot be written: {error.strerror}"
        self._force({name: self.slot(name).withdraw(release, reason) for name, release in trying.items()})

    def _on_probation(self, *names: str) -> dict[str, str]:
        """The releases that are on probation, by slot. One that is retired has nothing to answer for."""
        base = self.slot(BASE).current
        return {
            name: entry.release
            for name in names or self.names
            if self.slot(name).probation and (entry := self.slot(name).current) and entry.release
            if base is None or entry.base in (None, base.digest)
        }

    def _commit(self, slots: Mapping[str, Slot], unfinished_runs: int | None = None) -> None:
        changes = {"generation": self._ledger.generation + 1, "slots": {**self._ledger.slots, **slots}}
        if unfinished_runs is not None:
            changes["unfinished_runs"] = unfinished_runs
        ledger = self._ledger.model_copy(update=changes)
        self.store.write_ledger(ledger)
        self._ledger = ledger

    def _force(self, slots: Mapping[str, Slot]) -> None:
        if not (changed := {name: slot for name, slot in slots.items() if slot != self.slot(name)}):
            return
        for name, slot in changed.items():
            if slot.setback and slot.setback != self.slot(name).setback:
                log.warning("Model update (%s) %s: %s", name, slot.setback.state, slot.setback.reason)
        try:
            self._commit(changed)
        except OSError as error:
            log.warning("The state of model updates will not outlast a restart: %s", error)
            self._ledger = self._ledger.model_copy(update={"slots": {**self._ledger.slots, **changed}})

    def _reconcile(self) -> None:
        """Load what the ledger names, withdrawing whatever will not load."""
        while True:
            try:
                self.assignments = {camera: self._assign(camera) for camera in self._cameras}
                break
            except _Unusable as bad:
                withdraw = partial(Slot.withdraw, release=bad.entry.release, reason=str(bad.cause))
                self._force({name: withdraw(self.slot(name)) for name in self.names})
        self.statuses = {name: self._status(name) for name in self.names}
        used = [self.base]
        for assignment in self.assignments.values():
            used += [assignment.model, *([assignment.trial.fallback] if assignment.trial else [])]
        self._models = {key: model for key, model in self._models.items() if any(model is m for m in used)}

    def _assign(self, camera: str) -> Assignment:
        base, site = self.slot(BASE), self.slot(slot_of(camera))
        adaptation = site.made_for(self.base.digest)
        model = self._model(base.current, adaptation)
        on_trial = self._on_probation(BASE, *([slot_of(camera)] if adaptation == site.current else []))
        if not on_trial:
            return Assignment(model)
        old_base = self._model(base.proven, None)
        fallback = self._model(base.proven, site.made_for(old_base.digest, proven=True))
        return Assignment(model, Trial(on_trial, fallback, self._probation, cover=BASE in on_trial))

    def _model(self, base: Entry | None, adaptation: Entry | None) -> Model:
        if (key := _key(base, adaptation)) not in self._models:
            self._models[key] = self._load(base, adaptation)
        return self._models[key]

    def _load(self, base: Entry | None, adaptation: Entry | None) -> Model:
        if not (entry := adaptation or base):
            return load_model(self._shipped)
        try:
            bundle = self.store.read_bundle(entry.digest)
            if adaptation:
                return self._model(base, None).adapted(bundle)
            model = Model.from_bytes(bundle)
            model.self_test()  # The software may have changed since the model was examined.
        except BadInput as error:
            raise _Unusable(entry, error) from error
        return model

    def _status(self, name: str) -> SlotStatus:
        slot, base = self.slot(name), self.base
        if name == BASE:
            running: Entry | None = slot.current or Entry(digest=base.digest, version=base.version)
        else:
            running = slot.made_for(base.digest)
        is_retired = slot.current is not None and slot.current != running
        return SlotStatus(
            floor=slot.floor,
            running=running,
            probation=slot.probation and not is_retired,
            staged=slot.staged,
            retired=slot.current if is_retired else None,
            report=slot.setback,
        )


def _key(base: Entry | None, adaptation: Entry | None) -> tuple[str | None, str | None]:
    # By release and not by content, so that the same bytes under a new sequence are tried anew.
    return base.release if base else None, adaptation.release if adaptation else None
