"""What commands have set for one camera, kept across restarts."""

from typing import Literal

from pydantic import BaseModel

from plumewatch.detection.options import Options
from plumewatch.events import KINDS, Kind
from plumewatch.node.clock import Stamp
from plumewatch.node.storage import Storage
from plumewatch.settings import CameraSettings
from plumewatch.validation import Fraction, Polygons

REMEMBERED_IDS = 500


class _Snooze(BaseModel, defer_build=True):
    began: Stamp
    seconds: float


class _Stored(BaseModel, defer_build=True):
    format: Literal[1] = 1
    # Each is the command's value, and what the settings file said when it came.
    sensitivity: tuple[Fraction, Fraction] | None = None
    ignore: dict[Kind, tuple[Polygons, Polygons]] = {}
    snooze: _Snooze | None = None
    last_alarm: str | None = None
    ids: list[str] = []


class Controls:
    """A command outranks the settings file until that setting is edited there: the later word counts."""

    def __init__(self, camera: CameraSettings, storage: Storage) -> None:
        self._camera = camera
        self._storage = storage
        self._file = f"cameras/{camera.name}.json"
        stored = self._stored = storage.load(self._file, _Stored) or _Stored()
        self._saved = stored.model_copy(deep=True)
        if stored.sensitivity and stored.sensitivity[1] != camera.sensitivity:
            stored.sensitivity = None
        stored.ignore = {k: pair for k, pair in stored.ignore.items() if pair[1] == camera.ignore.get(k, [])}
        self.save()

    def save(self) -> bool:
        """Write, if anything has changed. False if that failed."""
        if self._stored != self._saved and self._storage.save(self._file, self._stored):
            self._saved = self._stored.model_copy(deep=True)
        return self._stored == self._saved

    @property
    def options(self) -> Options:
        return Options(self.sensitivity, self.ignore, self._camera.reach)

    @property
    def sensitivity(self) -> float:
        return self._stored.sensitivity[0] if self._stored.sensitivity else self._camera.sensitivity

    def set_sensitivity(self, value: float) -> None:
        self._stored.sensitivity = value, self._camera.sensitivity

    @property
    def ignore(self) -> dict[Kind, Polygons]:
        commanded = {kind: pair[0] for kind, pair in self._stored.ignore.items()}
        return {kind: commanded.get(kind, self._camera.ignore.get(kind, [])) for kind in KINDS}

    def set_ignore(self, kind: Kind, polygons: Polygons) -> None:
        self._stored.ignore[kind] = polygons, self._camera.ignore.get(kind, [])

    @property
    def has_snooze(self) -> bool:
        """Whether one was set and has not been forgotten; it may have run out."""
        return self._stored.snooze is not None

    def snoozed_until(self, now: Stamp) -> Stamp | None:
        """None if there is no snooze, or if a reboot and an unset clock hide how much of it is left."""
        snooze = self._stored.snooze
        if snooze and (age := snooze.began.age(now)) is not None and 0 <= age < snooze.seconds:
            return snooze.began.after(snooze.seconds)
        return None

    def snooze(self, seconds: float, now: Stamp) -> None:
        self._stored.snooze = _Snooze(began=now, seconds=seconds)

    def forget_spent_snooze(self, now: Stamp) -> None:
        snooze = self._stored.snooze
        if snooze and snooze.began.age(now) is not None and not self.snoozed_until(now):
            self._stored.snooze = None
            self.save()

    @property
    def last_alarm(self) -> str | None:
        return self._stored.last_alarm

    def note_alarm(self, stamp: Stamp) -> None:
        self._stored.last_alarm = stamp.iso

    def has_run(self, command_id: str | None) -> bool:
        return command_id in self._stored.ids

    def note_run(self, command_id: str | None) -> None:
        if command_id:
            self._stored.ids = [*self._stored.ids, command_id][-REMEMBERED_IDS:]
