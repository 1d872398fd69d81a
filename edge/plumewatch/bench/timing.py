"""Process CPU time from a decoded frame to its events."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plumewatch.arrays import Frame
from plumewatch.bench.peer import Peer
from plumewatch.bench.stages import STAGES, StageClock
from plumewatch.bench.workloads import Workload
from plumewatch.detection.detector import Detector
from plumewatch.errors import BadInput
from plumewatch.model import Model

PEER_EVERY = 15
"""A peer takes its turn at one frame in this many: its cost hardly depends on the picture."""


@dataclass(frozen=True)
class Cost:
    frames: int
    mean_ms: float
    p99_ms: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Cost":
        ms = 1000 * np.array(seconds)
        return cls(len(ms), round(float(ms.mean()), 4), round(float(np.percentile(ms, 99)), 4))


@dataclass(frozen=True)
class Comparison:
    cost: Cost
    ratio: float | None
    """The peer's mean over the detector's. None if the clock was too coarse to see the detector."""


@dataclass(frozen=True)
class Timing:
    cost: Cost
    peers: dict[str, Comparison]
    stages: dict[str, Cost]


def time_workload(workload: Workload, model: Model, peers: Mapping[str, Peer]) -> Timing:
    """The stages get a pass of their own, so that their clocks are not in the total."""
    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in peers}
    for number, (detector, frame, t) in enumerate(_looks(workload, model)):
        ours.append(_cpu_seconds(detector.update, frame, t))
        if number % PEER_EVERY == 0:
            for name, peer in peers.items():
                theirs[name].append(_cpu_seconds(peer.detect, frame))
    if not ours:
        raise BadInput("the footage needs two frames at least half a second apart")
    cost = Cost.of(ours)
    compared = {name: _compared(Cost.of(seconds), cost) for name, seconds in theirs.items()}
    return Timing(cost, compared, _stage_costs(workload, model))


def _compared(peer: Cost, ours: Cost) -> Comparison:
    return Comparison(peer, round(peer.mean_ms / ours.mean_ms, 2) if ours.mean_ms else None)


def _stage_costs(workload: Workload, model: Model) -> dict[str, Cost]:
    clock, looks = StageClock(), []
    with clock.attached():
        for detector, frame, t in _looks(workload, model):
            clock.seconds.clear()
            detector.update(frame, t)
            looks.append(dict(clock.seconds))
    return {stage: Cost.of([look.get(stage, 0.0) for look in looks]) for stage in STAGES}


def _looks(workload: Workload, model: Model) -> Iterator[tuple[Detector, Frame, float]]:
    for run in workload.runs:
        detector = Detector(model)
        for number, (t, frame) in enumerate(run()):
            if number:
                yield detector, frame, t
            else:  # It only starts the background, and would flatter the mean.
                detector.update(frame, t)


def _cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start
