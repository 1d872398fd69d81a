"""One clip in one trial, and how it came out."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from plumewatch.arrays import Frame
from plumewatch.detection.detector import Detector
from plumewatch.detection.pace import NEAR
from plumewatch.drawing import annotate, fit
from plumewatch.events import Event
from plumewatch_export.datasets.clips import Clip
from plumewatch_export.trials.optics import sensed
from plumewatch_export.trials.reels import Footage, Reel, clear_reel


@dataclass(frozen=True)
class Outcome:
    passed: bool
    detail: str
    delay_s: float | None = None
    """Infinite for a miss; None if there was nothing to find."""
    exposure: dict[str, tuple[int, float]] = field(default_factory=dict)
    """False alarms and hours watched, for each condition that gets a rate."""


@dataclass
class Case:
    clip: Clip
    variant: int
    """Counts the trial's cases, so that they take turns at a nuisance's forms."""
    others: list[Clip]
    """Clear clips to borrow people and television programmes from."""
    new_detector: Callable[[], Detector]
    evidence: tuple[Frame, Event | None] | None = None
    """The first alarm and its frame; failing that, the last frame."""

    @property
    def seed(self) -> int:
        """Differs from clip to clip, and steps through every remainder of 12 as `variant` does."""
        return self.variant + 12 * (zlib.crc32(self.clip.name.encode()) % 1000)

    @cached_property
    def clear(self) -> Reel:
        return clear_reel(self.clip)

    def watch(self, footage: Footage, times: Iterable[float]) -> Iterator[Event]:
        """A fresh detector's events on the footage, with sensor noise."""
        detector = self.new_detector()
        for t in times:
            if not detector.skips(t):
                frame = sensed(footage(t), t)
                events = detector.update(frame, t)
                if not (self.evidence and self.evidence[1]):
                    self.evidence = frame, next(iter(events), None)
                yield from events

    def alarms(self, footage: Footage, times: Iterable[float]) -> Iterator[Event]:
        return (event for event in self.watch(footage, times) if event.event == "started")

    def picture(self) -> Frame | None:
        if self.evidence is None:
            return None
        frame, alarm = self.evidence
        marks = [(alarm.kind, alarm.box, alarm.score)] if alarm else []
        return annotate(
            fit(frame.repeat(2, 0).repeat(2, 1), 800), marks, caption=told(alarm) if alarm else "no alarm"
        )


def moments(seconds: float, gap: float = NEAR.period, start: float = 0.0) -> list[float]:
    return [float(t) for t in np.arange(start, seconds + 1e-6, gap)]


def told(*events: Event) -> str:
    """Such as "smoke at 12 s, fire at 61.5 s"."""
    words = [f"{e.kind} {'ended ' * (e.event == 'ended')}at {round(e.t, 1):g} s" for e in events[:4]]
    return ", ".join(words + [f"{len(events) - 4} more"] * (len(events) > 4)) or "no alarm"
