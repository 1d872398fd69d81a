"""The files of updates. Any one of them may be torn or lost, and what is read back is still true.

ledger-a.json, ledger-b.json    two copies, so that damage to one does not lower a floor
<SHA-256>.pwm                   bundles, checked against their names
pieces/<slot>/<SHA-256>         an unfinished download, known by content
"""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from plumewatch import durable
from plumewatch.errors import BadInput
from plumewatch.updates.ledger import Ledger
from plumewatch.updates.messages import parse
from plumewatch.updates.release import digest_of


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ledgers = [folder / "ledger-a.json", folder / "ledger-b.json"]

    def read_ledger(self) -> Ledger:
        copies = [Ledger()]
        for path in self._ledgers:
            with suppress(OSError, BadInput):
                copies.append(parse(Ledger, path.read_bytes()))
        return max(copies, key=lambda ledger: ledger.generation)

    def write_ledger(self, ledger: Ledger) -> None:
        """Raises `OSError` only if the ledger has not changed."""
        first, second = self._ledgers
        durable.write(first, ledger.to_bytes())
        with suppress(OSError):
            durable.write(second, ledger.to_bytes())
            # Only now does neither copy name the bundles that go.
            needed = {self.path_of(entry.digest) for slot in ledger.slots.values() for entry in slot.entries}
            for path in set(self._folder.glob("*.pwm*")) - needed:
                path.unlink()

    def path_of(self, digest: str) -> Path:
        return self._folder / f"{digest}.pwm"

    def read_bundle(self, digest: str) -> bytes:
        try:
            bundle = self.path_of(digest).read_bytes()
        except OSError as error:
            raise BadInput(f"its file cannot be read: {error.strerror}") from error
        if digest_of(bundle) != digest:
            raise BadInput("its file was damaged on the card")
        return bundle

    def write_bundle(self, bundle: bytes) -> None:
        durable.write(self.path_of(digest_of(bundle)), bundle)

    def read_pieces(self, slot: str) -> list[bytes]:
        pieces = []
        with suppress(OSError):
            for path in self._pieces(slot).iterdir():
                pieces.append(path.read_bytes())
        return pieces

    def write_piece(self, slot: str, piece: bytes) -> None:
        # Not synced, and allowed to fail: a piece that is torn or missing is fetched again.
        with suppress(OSError):
            durable.make_folder(self._pieces(slot))
            (self._pieces(slot) / digest_of(piece)).write_bytes(piece)

    def drop_pieces(self, slot: str, *, keep: Collection[str] = ()) -> None:
        if not keep:
            shutil.rmtree(self._pieces(slot), ignore_errors=True)
        with suppress(OSError):
            for path in self._pieces(slot).iterdir():
                if path.name not in keep:
                    path.unlink()

    def _pieces(self, slot: str) -> Path:
        return self._folder / "pieces" / slot
