"""The signed form of a model or an adaptation.

    file  = MAGIC, the seal's length (2 bytes), seal, index, bundle
    seal  = public key (32 bytes), Ed25519 signature of MAGIC + header (64 bytes), header (JSON)
    index = for each piece of the bundle: SHA-256 (32 bytes), length (4 bytes)

The header holds the index's hash, and the index each piece's. So a node checks the signature before it reads
the header, and every piece before it keeps it. The index itself travels as piece 0.
"""

import hashlib
import struct
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from plumewatch.bundle import MAX_BYTES
from plumewatch.errors import BadInput
from plumewatch.updates.messages import MAX_SEQUENCE, Digest, Record, parse
from plumewatch.updates.signature import KEY_BYTES, SIGNATURE_BYTES, Check, is_valid
from plumewatch.updates.topics import slot_of
from plumewatch.updates.trust import fingerprint

MAGIC = b"plumewatch release\n"
FORMAT = 1
MAX_ADAPTATION_BYTES = 100_000
PIECE_BYTES = 32 * 1024  # Two seconds of a poor 4G link: what a drop-out can waste of one piece.
INDEX_ROW = struct.Struct(">32sI")
MAX_PIECES = PIECE_BYTES // INDEX_ROW.size

_ZIP_MEMBER = b"PK\x03\x04"


class _Version(Record):
    format: int


class Header(_Version):
    sequence: int = Field(ge=1, le=MAX_SEQUENCE)
    size: int = Field(ge=1)
    digest: Digest
    pieces: int = Field(ge=1)
    index: Digest
    # Only an adaptation has these.
    node: str | None = None
    camera: str | None = None
    base: Digest | None = None

    @property
    def slot(self) -> str:
        return slot_of(self.camera)


class Piece(NamedTuple):
    digest: str
    size: int
    offset: int
    """In the signed file."""


@dataclass(frozen=True)
class Seal:
    """A header whose signature has been checked."""

    raw: bytes
    header: Header

    @classmethod
    def verify(cls, raw: bytes, trusted: Collection[bytes], check: Check = is_valid) -> "Seal":
        if not trusted:
            raise BadInput("the node trusts no key, so it accepts no model")
        key, signed = raw[:KEY_BYTES], raw[KEY_BYTES + SIGNATURE_BYTES :]
        if not signed:
            raise BadInput("it is not signed")
        if key not in trusted:
            raise BadInput(f"it is signed by key {fingerprint(key)}, which the node does not trust")
        if not check(key, raw[KEY_BYTES : KEY_BYTES + SIGNATURE_BYTES], MAGIC + signed):
            raise BadInput("it was altered after signing: the signature does not match")
        if (version := parse(_Version, signed).format) != FORMAT:
            raise BadInput(f"it has release format {version}, and this Plumewatch reads format {FORMAT}")
        header = parse(Header, signed)
        limit = MAX_BYTES if header.camera is None else MAX_ADAPTATION_BYTES
        if header.size > limit:
            raise BadInput(f"it is oversized: {header.size:,} bytes, and the limit is {limit:,}")
        if header.pieces > MAX_PIECES:
            raise BadInput(f"it is oversized: {header.pieces} pieces, and the limit is {MAX_PIECES}")
        return cls(raw, header)

    @classmethod
    def inspect(cls, raw: bytes) -> "Seal":
        """Check a seal against the key that it names itself. That shows damage, but not who signed."""
        return cls.verify(raw, [raw[:KEY_BYTES]])

    @property
    def signer(self) -> bytes:
        return self.raw[:KEY_BYTES]

    @property
    def id(self) -> str:
        return digest_of(self.raw)[:16]

    @property
    def index_piece(self) -> Piece:
        return Piece(self.header.index, self.header.pieces * INDEX_ROW.size, len(self.file_start))

    @property
    def file_start(self) -> bytes:
        return MAGIC + len(self.raw).to_bytes(2) + self.raw

    def read_index(self, index: bytes) -> list[Piece]:
        """Every piece of the release, the index first."""
        check_piece(pieces := [self.index_piece], 0, index)
        for digest, size in INDEX_ROW.iter_unpack(index):
            pieces.append(Piece(digest.hex(), size, pieces[-1].offset + pieces[-1].size))
        sizes = [piece.size for piece in pieces[1:]]
        if sum(sizes) != self.header.size or not all(0 < size <= PIECE_BYTES for size in sizes):
            raise BadInput("its index does not agree with its header")
        return pieces

    def join(self, pieces: list[bytes]) -> bytes:
        """The bundle that these pieces, without the index, make up."""
        if digest_of(bundle := b"".join(pieces)) != self.header.digest:
            raise BadInput("its content is not what was signed")
        return bundle


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def check_piece(pieces: list[Piece], number: int, data: bytes) -> None:
    if len(data) < pieces[number].size:
        raise BadInput(f"it is truncated: piece {number} is incomplete")
    if len(data) > pieces[number].size or digest_of(data) != pieces[number].digest:
        raise BadInput(f"it was altered after signing: piece {number} does not match its hash")


def split(bundle: bytes) -> list[bytes]:
    """Cut where each member of the archive starts, so that an unchanged member gives the same pieces."""
    head, *rest = bundle.split(_ZIP_MEMBER)
    members = [head, *(_ZIP_MEMBER + member for member in rest)]
    return [member[at : at + PIECE_BYTES] for member in members for at in range(0, len(member), PIECE_BYTES)]
