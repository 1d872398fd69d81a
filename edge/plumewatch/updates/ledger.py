"""What a node has accepted, and the rules by which that changes.

- A slot's floor never falls, not even in a rollback.
- `previous` is always a release that passed its probation.
- With no `current`, the base slot runs the shipped model and a camera's slot no adaptation.
"""

from typing import Literal

from pydantic import Field

from plumewatch.errors import BadInput
from plumewatch.updates.messages import Entry, Record, Report


class Slot(Record):
    floor: int = 0
    current: Entry | None = None
    previous: Entry | None = None
    staged: Entry | None = None
    probation: bool = False
    setback: Report | None = None
    """Kept so that a restart neither fetches a refused release again nor forgets the reason."""

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.current, self.previous, self.staged) if entry]

    @property
    def proven(self) -> Entry | None:
        return self.previous if self.probation else self.current

    def made_for(self, base: str, *, proven: bool = False) -> Entry | None:
        """The newest adaptation for that base model. So one that was retired returns with its base."""
        choices = (self.proven if proven else self.current, self.previous)
        return next((entry for entry in choices if entry and entry.base == base), None)

    def check_sequence(self, sequence: int) -> None:
        if sequence <= self.floor:
            raise BadInput(
                f"it is not newer: its sequence is {sequence}, and the node has accepted {self.floor}"
            )

    def stage(self, entry: Entry) -> "Slot":
        self.check_sequence(entry.sequence)
        return self._with(floor=entry.sequence, staged=entry, setback=None)

    def install(self) -> "Slot":
        if not self.staged:
            return self
        return self._with(current=self.staged, previous=self.proven, staged=None, probation=True)

    def confirm(self, release: str) -> "Slot":
        return self._with(probation=False) if is_release(self.current, release) else self

    def doubt(self) -> "Slot":
        return self._with(probation=True) if self.current else self

    def refuse(self, report: Report) -> "Slot":
        return self._with(setback=report)

    def withdraw(self, release: str | None, reason: str) -> "Slot":
        setback = Report(state="rolled back", release=release, reason=reason)
        if is_release(self.current, release):
            return self._with(current=self.previous, previous=None, probation=False, setback=setback)
        if is_release(self.staged, release):
            return self._with(staged=None, setback=setback)
        if is_release(self.previous, release):
            return self._with(previous=None, setback=setback)
        return self

    def _with(self, **changes: object) -> "Slot":
        return self.model_copy(update=changes)


class Ledger(Record):
    format: Literal[1] = 1
    generation: int = 0
    """Counts the writes, to tell the newer of two copies."""
    slots: dict[str, Slot] = Field(default_factory=dict)
    unfinished_runs: int = 0
    """Runs of the node during this probation that have not stopped cleanly, the present one included."""


def is_release(entry: Entry | None, release: str | None) -> bool:
    return entry is not None and entry.release == release
