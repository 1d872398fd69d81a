"""What the readers of photos, videos and folders have in common."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from plumewatch.arrays import Frame
from plumewatch.errors import BadInput

Skips: TypeAlias = Callable[[float], bool]
"""Asked once for every frame's time, in order. True spares the work of converting that frame."""

OnError: TypeAlias = Callable[[BadInput], None]
"""Told of damage that can be read past. May raise to stop the reading."""

MAX_PIXELS = 120_000_000  # Above a 108-megapixel phone photo; 360 MB once decoded.


class Shot(NamedTuple):
    t: float
    """Seconds from the first frame."""
    frame: Frame
    path: Path
    """The file that it came from."""


def never(t: float) -> bool:
    return False


def refuse(error: BadInput) -> None:
    raise error


def check_file(path: Path) -> None:
    """Raise BadInput unless `path` is a file with something in it."""
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder")
    if not path.is_file():
        raise BadInput(f"{path}: not a file")
    if path.stat().st_size == 0:
        raise BadInput(f"{path}: the file is empty")


def shrink_factor(width: int, height: int, detail: int | None) -> int:
    """The largest whole divisor of a size that leaves the pixels of a 4:3 frame `detail` wide."""
    if detail is None:
        return 1
    return max(1, min(math.isqrt(width * height * 4 // (3 * detail * detail)), width, height))
