"""A footage as the base sees it, beside the same with the adaptation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from plumewatch.boxes import Box
from plumewatch.detection.detector import Detector
from plumewatch.detection.network import probability
from plumewatch.detection.options import Options
from plumewatch.events import Event, Kind
from plumewatch.model import Head, Model
from plumewatch_export.adaptation.footage import Footage, Shot
from plumewatch_export.adaptation.looks import Example

_SAME_PLACE = 0.1


class Sighting(NamedTuple):
    t: float
    kind: Kind
    box: Box
    before: float
    """From 0 to 1, like `after`; evidence grows above one half."""
    after: float


@dataclass(frozen=True)
class Comparison:
    name: str
    before: list[Event]
    """The alarms that start in a replay."""
    after: list[Event]
    sightings: list[Sighting]

    @classmethod
    def of(
        cls, footage: Footage, seen: list[tuple[Head, Example]], models: tuple[Model, Model], options: Options
    ) -> "Comparison":
        before, after = (list(alarms(model, footage.frames, options)) if seen else [] for model in models)
        sightings = [
            Sighting(
                example.t,
                head[1],
                example.region.box,
                *(float(probability(example.judged(model.reviewers[head]))) for model in models),
            )
            for head, example in seen
        ]
        return cls(footage.name, before, after, sightings)

    @property
    def gained(self) -> list[Event]:
        """Alarms at places where the base raised none."""
        return [
            new
            for new in self.after
            if not any(old.kind == new.kind and old.box.gap(new.box) < _SAME_PLACE for old in self.before)
        ]


def alarms(model: Model, shots: Iterable[Shot], options: Options) -> Iterator[Event]:
    detector = Detector(model, options)
    return (event for t, frame in shots for event in detector.update(frame, t) if event.event == "started")
