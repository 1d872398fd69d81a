"""Photos, upright and as 8-bit BGR whatever the file holds."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from plumewatch.arrays import Frame
from plumewatch.errors import BadInput
from plumewatch.media.shots import MAX_PIXELS, check_file, shrink_factor

_UNSUPPORTED = {".heic", ".heif"}  # Listed as pictures so that they are reported, not passed over.
IMAGE_SUFFIXES = {".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
# Pillow would otherwise try every format it knows, some through outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")


def is_image(path: Path) -> bool:
    """Judged by name. Hidden files, such as the `._photo.jpg` that macOS leaves, are not."""
    return path.suffix.lower() in IMAGE_SUFFIXES | _UNSUPPORTED and not path.name.startswith(".")


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open a picture without decoding it. A failure to decode it in the block becomes BadInput."""
    check_file(path)
    try:
        # Pillow warns of odd metadata, which does not matter, and of large sizes, checked here.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            with _muted_stderr() if image.format == "TIFF" else nullcontext():
                yield image
    except Image.DecompressionBombError as error:
        raise BadInput(f"{path}: larger than {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        if path.suffix.lower() in _UNSUPPORTED:
            raise BadInput(f"{path}: HEIC is not supported; export it as JPEG") from error
        raise BadInput(f"{path}: not a picture, or its header is damaged") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"damaged picture: {error}"
        raise BadInput(f"{path}: {cause}") from error


@contextmanager
def _muted_stderr() -> Iterator[None]:
    # libtiff prints its errors there itself, and Pillow has no switch for that.
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def read_image(path: Path, detail: int | None = None) -> Frame:
    """Decode a photo. With `detail`, a large one is shrunk, but to no less than a 4:3 frame that wide."""
    with open_image(path) as image:
        factor = shrink_factor(*image.size, detail)
        if factor > 1:
            # JPEG decodes straight to a half, a quarter or an eighth.
            image.draft(None, (image.width // factor, image.height // factor))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):
            image = Image.fromarray(np.clip(np.asarray(image) >> 8, 0, 255).astype(np.uint8))
        if image.mode != "RGB":
            image = image.convert("RGB")
        factor = shrink_factor(*image.size, detail)
        return cv2.cvtColor(np.asarray(image.reduce(factor) if factor > 1 else image), cv2.COLOR_RGB2BGR)
