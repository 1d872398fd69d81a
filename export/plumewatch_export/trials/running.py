"""Running trials on every core, and their results as a table and as JSON."""

import dataclasses
import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2

from plumewatch.detection.detector import Detector
from plumewatch.detection.options import Options
from plumewatch.errors import BadInput
from plumewatch.model import load_model
from plumewatch_export.datasets import Data
from plumewatch_export.datasets.clips import Clip
from plumewatch_export.evaluation.results import json_ready
from plumewatch_export.evaluation.text import as_duration, as_table
from plumewatch_export.evaluation.uncertainty import Rate, Share, rate, share
from plumewatch_export.evaluation.watching import cached_model, in_parallel
from plumewatch_export.trials.cases import Case, Outcome
from plumewatch_export.trials.catalogue import TRIALS
from plumewatch_export.trials.reels import backdrops


@dataclass(frozen=True)
class Task:
    trial: str
    variant: int
    clip: Clip

    @property
    def name(self) -> str:
        return f"{self.variant}-{self.clip.path.stem}"


@dataclass(frozen=True)
class TrialFigures:
    passed: Share
    median_delay_s: float | None
    longest_delay_s: float | None
    failing: list[str]
    false_alarm_rates: dict[str, Rate]
    cases: dict[str, Outcome]

    @classmethod
    def of(cls, cases: dict[str, Outcome]) -> "TrialFigures":
        delays = [case.delay_s for case in cases.values() if case.delay_s is not None]
        rates = {}
        for condition in sorted({condition for case in cases.values() for condition in case.exposure}):
            events, hours = zip(*(case.exposure[condition] for case in cases.values()), strict=True)
            rates[condition] = rate(sum(events), sum(hours))
        return cls(
            share(case.passed for case in cases.values()),
            statistics.median(delays) if delays else None,
            max(delays, default=None),
            [name for name, case in cases.items() if not case.passed],
            rates,
            cases,
        )


@dataclass(frozen=True)
class TrialResults:
    detector: str
    split: str
    trials: dict[str, TrialFigures]
    notes: list[str]
    errors: list[str]

    def to_json(self) -> str:
        return json.dumps(json_ready(dataclasses.asdict(self)), allow_nan=False)

    def to_text(self) -> str:
        counts = [["Trial", "Passed", "Median delay", "Longest"]]
        rates = [["False alarms", "Events", "Camera-hours", "Per hour", "95% upper bound"]]
        failures = []
        for name, trial in self.trials.items():
            counts.append(
                [
                    name,
                    str(trial.passed),
                    as_duration(trial.median_delay_s),
                    as_duration(trial.longest_delay_s),
                ]
            )
            rates += [
                [f"{name}: {key}", str(r.events), f"{r.hours:.1f}", f"{r.per_hour:.3f}", f"{r.upper:.3f}"]
                for key, r in trial.false_alarm_rates.items()
            ]
            failures += [f"FAILED {name}/{case}: {trial.cases[case].detail}" for case in trial.failing]
        parts = [f"Tried {self.detector} on split '{self.split}'", as_table(counts)]
        return "\n\n".join(filter(None, [*parts, as_table(rates) if rates[1:] else "", "\n".join(failures)]))


def run_trials(
    data: Data, split: str, names: Sequence[str], model: Path | None, options: Options, pictures: Path | None
) -> TrialResults:
    """`pictures` is a folder for a picture of each failing case."""
    detector = f"model {load_model(model).version} at sensitivity {options.sensitivity:g}"
    clips = data.only(split).clips
    tasks = [Task(name, *case) for name in names for case in enumerate(TRIALS[name].clips(clips))]
    if not tasks:
        raise BadInput(
            f"no clip in the {split} split suits these trials; most need a clear one from a fixed camera"
        )
    if pictures:
        pictures.mkdir(parents=True, exist_ok=True)
    outcomes = in_parallel(partial(_run, model, options, backdrops(clips), pictures), tasks, "case", 1)
    cases: dict[str, dict[str, Outcome]] = {}
    for task, outcome in zip(tasks, outcomes, strict=True):
        if isinstance(outcome, Outcome):
            cases.setdefault(task.trial, {})[task.name] = outcome
    return TrialResults(
        detector,
        split,
        {name: TrialFigures.of(found) for name, found in cases.items()},
        data.notes + [f"no usable clip suits the trial {name}" for name in names if name not in cases],
        list(dict.fromkeys(str(outcome) for outcome in outcomes if isinstance(outcome, BadInput))),
    )


def _run(
    model: Path | None, options: Options, others: list[Clip], pictures: Path | None, task: Task
) -> Outcome:
    case = Case(task.clip, task.variant, others, partial(Detector, cached_model(model), options))
    outcome = TRIALS[task.trial].check(case)
    if pictures and not outcome.passed and (picture := case.picture()) is not None:
        (pictures / f"{task.trial}-{task.name}.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    return outcome
