"""The boot partition: the only one that Windows and macOS can read, so errors go there."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plumewatch import durable
from plumewatch.firstboot.card import FOLDER

ERROR_FILE = "plumewatch-error.txt"


class BootPartition:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = folder / FOLDER
        self._taken = folder / f"{FOLDER}.taken"
        self._error = folder / ERROR_FILE

    def report(self, text: str) -> None:
        # FAT has no journal, so write to it as seldom as can be.
        if not self._error.exists() or self._error.read_bytes() != text.encode(errors="replace"):
            with self._writable():
                durable.write(self._error, text.encode(errors="replace"))

    def clear_report(self) -> None:
        if self._error.exists():
            with self._writable():
                durable.remove(self._error)

    def erase_card(self) -> None:
        with self._writable():
            # Renamed first, so that half an erased card is never taken for a new one.
            durable.rename(self.card, self._taken)
            erase(self._taken)

    def finish_erasing(self) -> None:
        if self._taken.exists():
            with self._writable():
                erase(self._taken)

    @contextmanager
    def _writable(self) -> Iterator[None]:
        locked = self.folder.is_mount() and os.statvfs(self.folder).f_flag & os.ST_RDONLY
        if locked:
            subprocess.run(["mount", "-o", "remount,rw", self.folder], check=False)
        try:
            yield
        finally:
            if locked:
                subprocess.run(["mount", "-o", "remount,ro", self.folder], check=False)


def erase(folder: Path) -> None:
    """Overwrite a folder's files, then delete it. On FAT, deleting alone leaves them to any undelete tool."""
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            with path.open("r+b") as file:
                file.write(bytes(path.stat().st_size))
                file.flush()
                os.fsync(file.fileno())
    shutil.rmtree(folder)
