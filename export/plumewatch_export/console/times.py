"""Times as nodes write them, and as Unix seconds."""

from datetime import UTC, datetime

_EARLIEST, _LATEST = 0, 4e9


def seconds_of(text: str) -> float | None:
    """None for what is not a plausible time with a zone."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time.timestamp() if time.tzinfo and _EARLIEST <= time.timestamp() <= _LATEST else None


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
