"""The figures as tables for a terminal."""

import math
from collections.abc import Sequence

from plumewatch.events import Kind
from plumewatch_export.evaluation.clip_scores import ClipFigures, ClipScore
from plumewatch_export.evaluation.results import Results
from plumewatch_export.evaluation.still_scores import THRESHOLD, StillFigures
from plumewatch_export.evaluation.uncertainty import Share


def as_text(results: Results) -> str:
    parts = [f"Scored {results.detector} on split '{results.split}'"]
    if results.clips:
        parts.append(clip_report(results.clips))
        if results.loop_minutes:
            parts.append(
                f"Short clear clips were looped to {results.loop_minutes:g} min. "
                "Repeated footage is no new evidence, so the bounds are optimistic."
            )
    parts += [_stills(kind, figures) for kind, figures in results.stills.items()]
    return "\n\n".join(parts)


def clip_report(figures: ClipFigures) -> str:
    return "\n\n".join([clip_rows(figures), clip_summary(figures), _rates(figures)])


def clip_rows(figures: ClipFigures) -> str:
    header = ["Clip", "Found", "Delay", "From first box", "Flame delay", "Alarms", "False alarms"]
    return as_table([header, *map(_clip_row, figures.clips)])


def clip_summary(figures: ClipFigures) -> str:
    return as_table(
        [
            ["Clips", "", "95% interval"],
            ["Lookout plumes found", *_share(figures.lookout_found)],
            ["  median delay from onset", as_duration(figures.lookout_delay_s), ""],
            ["  median delay from the first box", as_duration(figures.lookout_delay_from_first_box_s), ""],
            ["Lookout clips with a false alarm", *_share(figures.lookout_false)],
            ["Close fires found", *_share(figures.close_found)],
            ["  median delay", as_duration(figures.close_delay_s), ""],
            ["  median flame delay", as_duration(figures.flame_delay_s), ""],
            ["Clear clips with an alarm", *_share(figures.clear_false)],
            ["  alarms", str(figures.clear_false_events), ""],
        ]
    )


def _clip_row(score: ClipScore) -> list[str]:
    false = "-" if score.false_alarms is None else str(score.false_alarms)
    return [
        score.name,
        {True: "yes", False: "MISSED", None: "-"}[score.found],
        as_duration(score.delay_s),
        as_duration(score.delay_from_first_box_s),
        as_duration(score.flame_delay_s),
        str(score.alarms),
        f"{false} from {as_duration(score.first_false_alarm_s)}" if score.false_alarms else false,
    ]


def _rates(figures: ClipFigures) -> str:
    rows = [["False alarms", "Events", "Camera-hours", "Per hour", "95% upper bound"]]
    for light, rate in figures.false_alarm_rates.items():
        per_hour = ["-" if value is None else f"{value:.2f}" for value in (rate.per_hour, rate.upper)]
        rows.append([light, str(rate.events), f"{rate.hours:.3f}", *per_hour])
    return as_table(rows)


def _stills(kind: Kind, figures: StillFigures) -> str:
    area = "-" if figures.roc_area is None else f"{figures.roc_area:.3f}"
    return as_table(
        [
            [f"Photos: {kind}", "", "95% interval"],
            ["ROC area against clear photos", area, ""],
            [f"Detected at {THRESHOLD}", *_share(figures.detected)],
            *([f"  {name}", *_share(part)] for name, part in figures.detected_by_set.items()),
            [f"False alarms at {THRESHOLD}", *_share(figures.false_alarms)],
            *([f"  {name}", *_share(part)] for name, part in figures.false_alarms_by_set.items()),
        ]
    )


def _share(share: Share) -> list[str]:
    return [str(share), f"{share.low:.0%} to {share.high:.0%}"] if share.of else ["-", ""]


def as_duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if math.isinf(seconds):
        return "never"
    return f"{seconds:.1f} s" if abs(seconds) < 60 else f"{seconds / 60:.1f} min"


def as_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    ]
    return "\n".join([lines[0], "-" * (sum(widths) + 2 * len(widths) - 2), *lines[1:]])
