"""Names for where a message or picture belongs."""

from typing import NamedTuple


class Place(NamedTuple):
    node: str
    camera: str

    def __str__(self) -> str:
        return f"{self.node}/{self.camera}"
