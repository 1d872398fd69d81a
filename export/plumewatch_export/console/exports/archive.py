"""A zip file, made as it is sent."""

import io
import time
from collections.abc import Iterable, Iterator
from zipfile import ZipFile, ZipInfo


class _Spout(io.RawIOBase):
    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, content: bytes, /) -> int:  # type: ignore[override]
        self.pieces.append(bytes(content))
        return len(content)

    def drain(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    spout, now = _Spout(), time.localtime()[:6]
    with ZipFile(spout, "w") as archive:
        for name, content in files:
            archive.writestr(ZipInfo(name, now), content)
            yield spout.drain()
    yield spout.drain()
