"""Counts and rates with their exact 95% bounds."""

from collections.abc import Iterable
from dataclasses import dataclass

from scipy.special import betaincinv, gammaincinv


@dataclass(frozen=True)
class Share:
    """`count` out of `of`, with the two-sided Clopper-Pearson interval of that fraction."""

    count: int
    of: int
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.count}/{self.of}"


@dataclass(frozen=True)
class Rate:
    """Events per hour, with the one-sided Poisson upper bound. Both are None with no hours."""

    events: int
    hours: float
    per_hour: float | None
    upper: float | None


def share(outcomes: Iterable[object]) -> Share:
    """The share of the outcomes that are true."""
    hits = [bool(outcome) for outcome in outcomes]
    count, of = sum(hits), len(hits)
    low = float(betaincinv(count, of - count + 1, 0.025)) if count else 0.0
    high = float(betaincinv(count + 1, of - count, 0.975)) if count < of else 1.0
    return Share(count, of, low, high)


def rate(events: int, hours: float) -> Rate:
    if not hours:
        return Rate(events, 0.0, None, None)
    return Rate(events, hours, events / hours, float(gammaincinv(events + 1, 0.95)) / hours)
