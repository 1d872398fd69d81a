"""File changes that a power cut leaves either done or not begun."""

import os
from contextlib import suppress
from pathlib import Path

UNFINISHED = ".tmp"
"""The suffix of what a kill can leave behind. The next write of the same file replaces it."""


def write(path: Path, content: bytes, *, mode: int = 0o644) -> None:
    """Replace `path` with `content`, making its folder if need be."""
    make_folder(path.parent)
    unfinished = path.with_name(path.name + UNFINISHED)
    try:
        # A leftover would keep its own permissions, which may be wider than `mode`.
        unfinished.unlink(missing_ok=True)
        with os.fdopen(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(unfinished, path)
    except OSError:
        with suppress(OSError):
            unfinished.unlink()
        raise


def rename(path: Path, target: Path) -> None:
    """Give a file another name in the same folder."""
    path.replace(target)
    _sync(target.parent)


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    with suppress(FileNotFoundError):
        path.unlink()
        _sync(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
