"""Whether the camera can see."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sight:
    fault: str | None = None
    """Why the picture cannot be trusted: "frozen", "covered", "blurred" or "moved"."""
    too_dark_for_smoke: bool = False
