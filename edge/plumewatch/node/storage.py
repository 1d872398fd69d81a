"""The state folder. A card that is full, read-only or corrupt is reported, and never raises."""

import fcntl
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from plumewatch import durable
from plumewatch.errors import PlumewatchError

log = logging.getLogger(__name__)

BLOCK = 4096
_MAX_FILE_BYTES = 1_000_000

Record = TypeVar("Record", bound=BaseModel)


def on_disk(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


class Storage:
    """Names are paths under the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problem: str | None = None
        """Why the latest write failed, if it did."""
        self._lock: int | None = None

    def claim(self) -> None:
        """Keep a second node out: the two would send and delete each other's alarms."""
        if not self._attempt(lambda: durable.make_folder(self.folder)):
            return
        try:
            self._lock = os.open(self.folder, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.release()
            raise PlumewatchError(
                f"{self.folder}: another node is using this state folder; stop it, or give each its own"
            ) from None
        except OSError as error:
            log.warning("%s cannot be locked: %s", self.folder, error.strerror)

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def sizes(self, folder: str) -> dict[str, int]:
        """The files of a subfolder, in order. Clears away what a kill left unfinished."""
        found = {}
        with suppress(OSError):
            for path in sorted((self.folder / folder).iterdir()):
                with suppress(OSError):
                    if path.suffix == durable.UNFINISHED:
                        path.unlink()
                    else:
                        found[f"{folder}/{path.name}"] = path.stat().st_size
        return found

    def read(self, name: str) -> bytes | None:
        try:
            with (self.folder / name).open("rb") as file:
                return file.read(_MAX_FILE_BYTES)
        except OSError:
            return None

    def load(self, name: str, kind: type[Record]) -> Record | None:
        """None if the file is missing, damaged or from a newer release. It is left as it is."""
        if (content := self.read(name)) is None:
            return None
        try:
            return kind.model_validate_json(content)
        except ValidationError:
            log.warning("%s is damaged or from a newer release; going on without it", self.folder / name)
            return None

    def save(self, name: str, record: BaseModel) -> bool:
        return self.write(name, record.model_dump_json().encode())

    def write(self, name: str, content: bytes) -> bool:
        return self._attempt(lambda: durable.write(self.folder / name, content))

    def rename(self, name: str, target: str) -> bool:
        try:
            durable.rename(self.folder / name, self.folder / target)
        except OSError:
            return False
        return True

    def remove(self, name: str) -> None:
        with suppress(OSError):
            durable.remove(self.folder / name)

    def free_bytes(self) -> int | None:
        try:
            return shutil.disk_usage(self.folder).free
        except OSError:
            return None

    def _attempt(self, change: Callable[[], None]) -> bool:
        try:
            change()
        except OSError as error:
            problem = "a file is in the folder's place" if type(error) is FileExistsError else error.strerror
            if problem != self.problem:
                log.warning("%s: %s; alarms are held in memory until they are sent", self.folder, problem)
            self.problem = problem
            return False
        self.problem = None
        return True
