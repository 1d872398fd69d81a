"""Reading a text file that a user wrote."""

from pathlib import Path

from plumewatch.errors import BadInput

MAX_TEXT_BYTES = 64_000_000


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file's text, or BadInput naming the file and the cause."""
    try:
        if path.stat().st_size > limit:
            raise BadInput(f"{path}: larger than {limit / 10**6:g} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError:
        # Not chained: the error holds the file's bytes, which may be a password.
        hint = " (in a spreadsheet, 'CSV UTF-8')" if path.suffix.lower() == ".csv" else ""
        raise BadInput(f"{path}: not UTF-8 text; save it as UTF-8{hint}") from None
