"""Pictures and evidence: those waiting to be sent, and those of past alarms, kept while there is room."""

import re
import zlib
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

from plumewatch.node.storage import Storage, on_disk

MAX_IN_MEMORY = 12_000_000
"""Bytes of pictures that are not on disk: room for a whole ring, and for alarms if the card fails."""
_FOLDER = "pictures"
_NAME = re.compile(
    rf"{_FOLDER}/v1\.(?P<number>\d+)\.(?P<camera>[\w-]+)\.(?P<alarm>[\w-]+)"
    r"\.(?P<leaf>snapshot|evidence|frame)\.(?P<checksum>[0-9a-f]{8})\.(?P<state>new|kept)"
)

Leaf: TypeAlias = Literal["snapshot", "evidence", "frame"]
"""The last level of the topic."""


@dataclass(eq=False)
class Picture:
    camera: str
    leaf: Leaf
    alarm: str | None
    size: int
    content: bytes | None = None
    file: str | None = None
    waiting: bool = True


class Album:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._pictures: list[Picture] = []
        self._waiting: list[Picture] = []
        self._number = 0
        self._bytes_on_disk = 0
        for file, size in storage.sizes(_FOLDER).items():
            if name := _NAME.fullmatch(file):
                self._number = int(name["number"])
                leaf, waiting = cast(Leaf, name["leaf"]), name["state"] == "new"
                self._insert(Picture(name["camera"], leaf, name["alarm"], size, None, file, waiting))

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def has_room_in_memory(self, size: int) -> bool:
        return size + sum(picture.size for picture in self._waiting if picture.content) <= MAX_IN_MEMORY

    def add(self, camera: str, leaf: Leaf, content: bytes, alarm: str | None = None) -> None:
        """Queue a picture. Only an alarm's is written to disk."""
        picture = Picture(camera, leaf, alarm, len(content), content)
        if alarm:
            self._number += 1
            file = f"{_FOLDER}/v1.{self._number:012d}.{camera}.{alarm}.{leaf}.{zlib.crc32(content):08x}.new"
            if _NAME.fullmatch(file) and self._storage.write(file, content):
                picture.file, picture.content = file, None
        if picture.file or self.has_room_in_memory(picture.size):
            self._insert(picture)

    def of_alarm(self, camera: str, alarm: str) -> list[tuple[Leaf, bytes]]:
        kept = [picture for picture in self._pictures if (picture.camera, picture.alarm) == (camera, alarm)]
        return [(picture.leaf, content) for picture in kept if (content := self.read(picture))]

    def next(self, skip: Container[str] = ()) -> Picture | None:
        """The picture to send now, frames last, leaving out the alarms of the cameras in `skip`."""
        ready = (picture for picture in self._waiting if not (picture.alarm and picture.camera in skip))
        return min(ready, key=lambda picture: picture.leaf == "frame", default=None)

    def read(self, picture: Picture) -> bytes | None:
        """None if its file is lost or damaged."""
        if not picture.file:
            return picture.content
        content = self._storage.read(picture.file)
        return content if content and f".{zlib.crc32(content):08x}." in picture.file else None

    def settle(self, picture: Picture) -> None:
        """The picture was sent, or never will be. An alarm's stays on disk."""
        if not picture.waiting:
            return
        picture.waiting = False
        self._waiting.remove(picture)
        if picture.file:
            kept = picture.file.removesuffix(".new") + ".kept"
            if self._storage.rename(picture.file, kept):
                picture.file = kept

    def trim(self, limit: int) -> None:
        """Delete files down to the limit: sent before unsent, frames before snapshots, old before new."""
        if self._bytes_on_disk <= limit:
            return
        for picture in sorted(self._pictures, key=lambda p: (p.waiting, p.waiting and p.leaf != "frame")):
            if picture.file and self._bytes_on_disk > limit:
                self._storage.remove(picture.file)
                self._bytes_on_disk -= on_disk(picture.size)
                picture.file = None
                self.settle(picture)
        self._pictures = [picture for picture in self._pictures if picture.file]

    def free(self, size: int) -> None:
        """Give up that many bytes to something more important."""
        self.trim(max(0, self._bytes_on_disk - size))

    def _insert(self, picture: Picture) -> None:
        if picture.file:
            self._pictures.append(picture)
            self._bytes_on_disk += on_disk(picture.size)
        if picture.waiting:
            self._waiting.append(picture)
