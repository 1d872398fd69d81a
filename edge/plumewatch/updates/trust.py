"""The public keys whose releases a node accepts."""

import base64
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from plumewatch.errors import BadInput

MAX_KEYS = 2  # One in use, and one to replace it with.
_PREFIX = "ed25519:"
_KEY = re.compile(rf"{_PREFIX}([A-Za-z0-9+/]{{43}}=)")


def key_text(key: bytes) -> str:
    return _PREFIX + base64.b64encode(key).decode()


def fingerprint(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:8]


def read_key(text_or_path: str | Path) -> bytes:
    """The 32 bytes of a key that is given as its line of text, or as the file that holds that line."""
    text, name = str(text_or_path).strip(), "a trusted key"
    if "PRIVATE KEY" not in text and not text.startswith(_PREFIX):
        name = text
        try:
            with Path(text).expanduser().open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(1024).strip()
        except OSError as error:
            raise BadInput(f"{name}: cannot read the trusted key: {error.strerror}") from error
    if "PRIVATE KEY" in text:
        raise BadInput(f"{name}: this is the secret key; a node needs only signing.pub")
    if not (match := _KEY.fullmatch(text)):
        raise BadInput(f"{name}: not a public key from plumewatch keygen ('{_PREFIX}' and 44 characters)")
    return base64.b64decode(match[1])


def read_keys(texts_or_paths: Iterable[str | Path]) -> list[bytes]:
    keys = list(dict.fromkeys(map(read_key, texts_or_paths)))
    if len(keys) > MAX_KEYS:
        raise BadInput(f"at most {MAX_KEYS} keys can be trusted, not {len(keys)}")
    return keys
