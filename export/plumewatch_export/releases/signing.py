"""Keys, and the signed files that they make. `plumewatch.updates.release` gives the format."""

import json
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from plumewatch import durable
from plumewatch.bundle import MAX_BYTES, Bundle
from plumewatch.errors import BadInput
from plumewatch.topics import check_name
from plumewatch.updates.release import FORMAT, INDEX_ROW, MAGIC, Header, Seal, check_piece, digest_of, split
from plumewatch.updates.trust import key_text

SECRET_KEY, PUBLIC_KEY = "signing.key", "signing.pub"
_MAX_FILE_BYTES = MAX_BYTES + 2**16


@dataclass(frozen=True)
class Release:
    seal: Seal
    pieces: list[bytes]
    """The index, then the bundle."""

    @property
    def header(self) -> Header:
        return self.seal.header

    def to_bytes(self) -> bytes:
        return self.seal.file_start + b"".join(self.pieces)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Release":
        """Refuses a file that has changed since it was signed. Trusting the key is up to each node."""
        if not data.startswith(MAGIC):
            raise BadInput("it is not signed; sign it with plumewatch model sign")
        start = len(MAGIC) + 2
        end = start + int.from_bytes(data[len(MAGIC) : start])
        if len(data) < end:
            raise BadInput("it is truncated")
        seal = Seal.inspect(data[start:end])
        layout = seal.read_index(data[end : end + seal.index_piece.size])
        pieces = [data[piece.offset : piece.offset + piece.size] for piece in layout]
        for number, piece in enumerate(pieces):
            check_piece(layout, number, piece)
        if len(data) > end + sum(map(len, pieces)):
            raise BadInput("it was altered after signing: bytes were added at its end")
        return cls(seal, pieces)


def read_limited(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(_MAX_FILE_BYTES + 1)
    if len(data) > _MAX_FILE_BYTES:
        raise BadInput(f"it is oversized: the limit is {MAX_BYTES >> 20} MiB")
    return data


def generate_keys(folder: Path) -> bytes:
    """Write a new pair into the folder, and return the public key."""
    for path in (folder / SECRET_KEY, folder / PUBLIC_KEY):
        if path.exists():
            raise BadInput(f"{path} exists, and nodes may depend on it; choose another folder")
    key = Ed25519PrivateKey.generate()
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes_raw()
    durable.write(folder / SECRET_KEY, secret, mode=0o600)
    durable.write(folder / PUBLIC_KEY, f"{key_text(public)}\n".encode())
    return public


def load_signing_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(read_limited(path), password=None)
    except OSError as error:
        raise BadInput(f"{path}: cannot read the signing key: {error.strerror}") from error
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BadInput(f"{path}: not a secret key; give the {SECRET_KEY} that plumewatch keygen wrote")
    return key


def sign(bundle: bytes, key: Ed25519PrivateKey, sequence: int) -> Release:
    """Sign a model that passes its self-test, or an adaptation for the node and camera that it names."""
    if bundle.startswith(MAGIC):
        raise BadInput("it is signed already; give the bundle that it was made from")
    content = Bundle.from_bytes(bundle)
    if content.manifest.get("purpose") != "adaptation":
        from plumewatch.model import Model  # Brings onnxruntime, which publishing does not need.

        Model.from_bytes(bundle).self_test()
        return seal_unchecked(bundle, key, sequence)
    target = {name: content.manifest.get(name) for name in ("node", "camera", "base")}
    if not all(isinstance(value, str) for value in target.values()):
        raise BadInput("an adaptation must name its node, camera and base model")
    check_name(str(target["node"]))
    check_name(str(target["camera"]))
    return seal_unchecked(bundle, key, sequence, **target)


def seal_unchecked(bundle: bytes, key: Ed25519PrivateKey, sequence: int, **target: object) -> Release:
    """Sign any bytes that are within a release's limits."""
    pieces = split(bundle)
    index = b"".join(INDEX_ROW.pack(bytes.fromhex(digest_of(piece)), len(piece)) for piece in pieces)
    header = {
        "format": FORMAT,
        "sequence": sequence,
        "size": len(bundle),
        "digest": digest_of(bundle),
        "pieces": len(pieces),
        "index": digest_of(index),
    }
    signed = json.dumps(header | target, separators=(",", ":")).encode()
    seal = Seal.inspect(key.public_key().public_bytes_raw() + key.sign(MAGIC + signed) + signed)
    return Release(seal, [index, *pieces])
