"""The outcome of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]
    """FAIL: the node could miss a fire, or lose its alarm."""
    subject: str
    text: str
    fix: str = ""
