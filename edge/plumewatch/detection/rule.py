"""How one of the network's outputs turns into an alarm."""

from dataclasses import dataclass

SENSITIVITY_RANGE = 4.0
"""Logits between the thresholds at sensitivity 0 and 1."""


@dataclass(frozen=True)
class Rule:
    threshold: float
    """The logit above which evidence grows."""
    cap: float = 1.0
    """The margin, in logits, beyond which a look counts no more."""
    haste: float = 1.0
    """Seconds to an alarm when every look reaches the cap."""
    screen: float = 0.0
    """The most logits that the screen can add or take away; likewise the next two."""
    verifier: float = 0.0
    motion: float = 0.0

    def evidence(self, margin: float, seconds: float) -> float:
        """What a look adds to a track. An alarm takes a total of 1."""
        return min(max(margin / self.cap, -1), 1) * seconds / self.haste
