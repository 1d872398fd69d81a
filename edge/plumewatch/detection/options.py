"""What an operator can set for one camera."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from plumewatch.errors import BadInput
from plumewatch.events import Kind

Polygon: TypeAlias = Sequence[tuple[float, float]]
"""Corners as (x, y) fractions of the frame."""

DEFAULT_SENSITIVITY = 0.5
DEFAULT_REACH = 640
MAX_REACH = 1920


@dataclass(frozen=True)
class Options:
    sensitivity: float = DEFAULT_SENSITIVITY
    """From 0 (fewest false alarms) to 1 (earliest alarms)."""
    ignore: Mapping[Kind, Sequence[Polygon]] = field(default_factory=dict)
    """Places where a kind starts no alarm. What grows out of them does."""
    reach: int = DEFAULT_REACH
    """The width, for a 4:3 frame, whose detail the distant-plume pass uses. Cost follows its square."""

    def __post_init__(self) -> None:
        if not 0 <= self.sensitivity <= 1:
            raise BadInput(f"sensitivity must be from 0 to 1, not {self.sensitivity}")
        if not DEFAULT_REACH <= self.reach <= MAX_REACH:
            raise BadInput(f"reach must be from {DEFAULT_REACH} to {MAX_REACH}, not {self.reach}")
