"""A node's own copy of its card, in /etc/plumewatch.

A card is first written whole to `incoming`, then copied into place. After a power cut the node has all
of the old settings or, once `finish` has run again, all of the new.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

from plumewatch import durable
from plumewatch.firstboot.card import Card


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.system = folder / "system"
        self.unconfirmed = folder / "unconfirmed"
        """Exists until the settings have reached the broker once."""
        self._incoming = folder / "incoming"
        self._scratch = folder / "scratch"

    def keep(self, card: Card) -> None:
        self.finish()
        write_files(self._scratch / "node", card.node_files)
        if card.system_files is not None:
            write_files(self._scratch / "system", card.system_files)
        durable.rename(self._scratch, self._incoming)
        self.finish()

    def finish(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        if not self._incoming.exists():
            return
        # The folder's set-group-ID bit gives these to the service's group.
        write_files(self.folder, read_files(self._incoming / "node"), mode=0o640)
        if files := read_files(self._incoming / "system"):
            write_files(self.system, files)
            for name in read_files(self.system).keys() - files.keys():
                durable.remove(self.system / name)
        durable.rename(self._incoming, self._scratch)
        shutil.rmtree(self._scratch)


def read_files(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("*")}


def write_files(folder: Path, files: Mapping[str, bytes], mode: int = 0o600) -> None:
    for name, content in files.items():
        durable.write(folder / name, content, mode=mode)
