"""Checks an Ed25519 signature. Run as a program, it checks the one on its standard input."""

import subprocess
import sys
from collections.abc import Callable
from typing import TypeAlias

Check: TypeAlias = Callable[[bytes, bytes, bytes], bool]

KEY_BYTES, SIGNATURE_BYTES = 32, 64
_ANSWERS = {True: b"valid", False: b"invalid"}
_DEADLINE = 60.0


def is_valid(key: bytes, signature: bytes, message: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


def is_valid_elsewhere(key: bytes, signature: bytes, message: bytes) -> bool:
    """The same in another process, since `cryptography` would hold 7 MB of a node's memory for good."""
    command = [sys.executable, "-P", "-m", __name__]
    run = subprocess.run(command, input=key + signature + message, capture_output=True, timeout=_DEADLINE)
    if run.stdout not in _ANSWERS.values():
        raise RuntimeError(f"the signature could not be checked: {run.stderr[-300:]!r}")
    return run.stdout == _ANSWERS[True]


if __name__ == "__main__":
    read = sys.stdin.buffer.read
    sys.stdout.buffer.write(_ANSWERS[is_valid(read(KEY_BYTES), read(SIGNATURE_BYTES), read())])
