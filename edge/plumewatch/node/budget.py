"""How much of the day's data allowance is left for pictures."""

from typing import Literal

from pydantic import BaseModel

from plumewatch.node.clock import Stamp
from plumewatch.node.storage import Storage

DAY = 86400
FRAMES_SHARE = 0.8
"""Frames stop here, which leaves the rest for the snapshots of later alarms."""
_SAVE_EVERY = 250_000  # Bytes of pictures.
_FILE = "budget.json"


class _Day(BaseModel, defer_build=True):
    format: Literal[1] = 1
    began: Stamp
    spent: int = 0


class Budget:
    """Counts in spans of 24 hours. Only pictures cause a write, so a quiet node makes none."""

    def __init__(self, storage: Storage, daily_bytes: float, now: Stamp) -> None:
        self._storage = storage
        self._daily_bytes = daily_bytes
        self._day = storage.load(_FILE, _Day) or _Day(began=now)
        self._unsaved = 0

    def spent(self, now: Stamp) -> int:
        age = self._day.began.age(now)
        if age is None or not 0 <= age < DAY:
            self._day = _Day(began=now)
        return self._day.spent

    def allows(self, size: int, now: Stamp, *, frames: bool) -> bool:
        return self.spent(now) + size <= self._daily_bytes * (FRAMES_SHARE if frames else 1)

    def spend(self, size: int, now: Stamp) -> None:
        spent = self.spent(now)
        self._day.spent = spent + size

    def note_picture(self, size: int) -> None:
        self._unsaved += size
        if self._unsaved >= _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._storage.save(_FILE, self._day)
            self._unsaved = 0
