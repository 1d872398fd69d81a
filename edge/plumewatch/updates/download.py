"""Gathers the pieces of one release, whatever brings them."""

from collections.abc import Iterable

from plumewatch.updates.messages import Offer
from plumewatch.updates.release import Seal, check_piece, digest_of, split


class Download:
    def __init__(self, offer: Offer, seal: Seal, bundles: Iterable[bytes], pieces: Iterable[bytes]) -> None:
        """`bundles` and `pieces` are what the node has already. No part of them is fetched again."""
        self.offer = offer
        self.seal = seal
        self.pieces = [seal.index_piece]
        at_hand = [*pieces, *(piece for bundle in bundles for piece in split(bundle))]
        self._content = {digest_of(piece): piece for piece in at_hand}
        if index := self._content.get(seal.header.index):
            self.add(0, index)

    @property
    def missing(self) -> list[int]:
        return [number for number, piece in enumerate(self.pieces) if piece.digest not in self._content]

    @property
    def share_done(self) -> float:
        held = (piece.size for piece in self.pieces[1:] if piece.digest in self._content)
        return sum(held) / self.seal.header.size

    def add(self, number: int, data: bytes) -> None:
        check_piece(self.pieces, number, data)
        if number == 0:
            self.pieces = self.seal.read_index(data)
        self._content[self.pieces[number].digest] = data

    def bundle(self) -> bytes:
        return self.seal.join([self._content[piece.digest] for piece in self.pieces[1:]])
