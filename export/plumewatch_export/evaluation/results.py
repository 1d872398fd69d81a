"""One whole evaluation, of a model or of recorded events."""

import dataclasses
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from plumewatch.detection.options import Options
from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.media.footage import footage_seconds
from plumewatch_export.datasets import Data
from plumewatch_export.evaluation.clip_scores import ClipFigures, score_clips
from plumewatch_export.evaluation.recorded import Recorded
from plumewatch_export.evaluation.still_scores import StillFigures, score_stills

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Results:
    detector: str
    split: str
    loop_minutes: float
    clips: ClipFigures | None
    stills: dict[Kind, StillFigures]
    notes: list[str]
    errors: list[str]
    """Files that could not be read, and are in no figure."""

    def to_json(self) -> str:
        return json.dumps(json_ready(dataclasses.asdict(self)), allow_nan=False)


def evaluate_model(
    data: Data,
    split: str,
    model: Path | None,
    options: Options,
    loop_minutes: float = 0.0,
    adaptation: Path | None = None,
) -> Results:
    # Imported late, so that scoring recorded events does not load the detector.
    from plumewatch.model import load_model
    from plumewatch_export.evaluation.watching import Watcher

    loaded = load_model(model, adaptation)
    taught = f" with adaptation {loaded.adaptation}" if adaptation else ""
    name = f"model {loaded.version}{taught} at sensitivity {options.sensitivity:g}"
    chosen, errors = _choose(data, split), list[str]()
    watcher = Watcher(model, options, loop_minutes * 60, adaptation)
    clips, watched = _readable(chosen.clips, watcher.clips(chosen.clips), errors)
    stills, scores = _readable(chosen.stills, watcher.stills(chosen.stills), errors)
    figures = score_clips(clips, [run.events for run in watched], [run.seconds for run in watched])
    return Results(
        name,
        split,
        loop_minutes,
        figures if clips else None,
        score_stills(stills, scores),
        data.notes,
        errors,
    )


def evaluate_recorded(data: Data, split: str, path: Path) -> Results:
    chosen, recorded, notes = _choose(data, split), Recorded(path, data), list(data.notes)
    if strangers := recorded.strangers:
        notes.append(f"{path}: left out {len(strangers)} sources not in the data, such as {min(strangers)}")
    stills = [still for still in chosen.stills if still.path in recorded.scores]
    if unscored := len(chosen.stills) - len(stills):
        notes.append(f"{path}: no scores for {unscored} of {len(chosen.stills)} photos")
    # A file of photo scores alone does not claim that the clips raised no alarm.
    clips = chosen.clips if recorded.events or not recorded.scores else []
    seconds = [footage_seconds(clip.path, clip.interval_s) if clip.clear_at(0) else 0.0 for clip in clips]
    figures = score_clips(clips, [recorded.events[clip.path] for clip in clips], seconds) if clips else None
    scores = [recorded.scores[still.path] for still in stills]
    return Results(f"events in {path.name}", split, 0.0, figures, score_stills(stills, scores), notes, [])


def _choose(data: Data, split: str) -> Data:
    chosen = data.only(split)
    if not chosen.clips and not chosen.stills:
        raise BadInput(f"none of the data is in the {split} split; use --split all to score all of it")
    return chosen


def _readable(
    items: Sequence[Item], results: Sequence[Result | BadInput], errors: list[str]
) -> tuple[list[Item], list[Result]]:
    errors += [str(result) for result in results if isinstance(result, BadInput)]
    return (
        [item for item, result in zip(items, results, strict=True) if not isinstance(result, BadInput)],
        [result for result in results if not isinstance(result, BadInput)],
    )


def json_ready(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if isinstance(value, float):
        return round(value, 5) if math.isfinite(value) else "never"  # JSON has no infinity.
    return value
