"""What the detector reports."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from plumewatch.boxes import Box

Kind: TypeAlias = Literal["smoke", "fire"]
Phase: TypeAlias = Literal["started", "updated", "ended"]
KINDS: tuple[Kind, ...] = ("smoke", "fire")


@dataclass(frozen=True)
class Event:
    """One step in the life of an alarm. All the steps of one alarm share its `id`."""

    event: Phase
    kind: Kind
    id: str
    t: float
    """The time that was passed to `Detector.update` with the deciding frame."""
    box: Box
    score: float
    """From 0 to 1."""
    history: tuple[tuple[float, float], ...] = ()
    """The track's recent scores, as (seconds before `t`, score), oldest first."""

    def fields(self) -> dict[str, Any]:
        """The JSON fields that `scan` and MQTT have in common."""
        return {
            "event": self.event,
            "kind": self.kind,
            "id": self.id,
            "box": [round(edge, 4) for edge in self.box],
            "score": round(self.score, 3),
        }
