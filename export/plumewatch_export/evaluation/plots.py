"""The figures as pictures."""

import math
from collections.abc import Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from plumewatch.events import Kind
from plumewatch_export.evaluation.clip_scores import ClipFigures
from plumewatch_export.evaluation.results import Results
from plumewatch_export.evaluation.still_scores import THRESHOLD, StillFigures


def write_plots(results: Results, folder: Path) -> None:
    figures: dict[str, Figure] = {}
    if results.clips:
        figures |= {"delays": _delays(results.clips), "false-alarms": _false_alarms(results.clips)}
    if any(kind.roc for kind in results.stills.values()):
        figures["roc"] = _roc(results.stills)
    for name, figure in figures.items():
        figure.suptitle(f"{results.detector}, {results.split}", parse_math=False)
        figure.savefig(folder / f"{name}.png", dpi=120)


def _delays(figures: ClipFigures) -> Figure:
    figure = Figure((9, 4), layout="constrained")
    far, near = figure.subplots(1, 2)
    lookouts = [clip for clip in figures.clips if clip.is_lookout]
    others = [clip for clip in figures.clips if not clip.is_lookout]
    from_box = [clip.delay_from_first_box_s for clip in lookouts]
    _found_by(far, {"from onset": [clip.delay_s for clip in lookouts], "from the first box": from_box}, 60)
    flames = [clip.flame_delay_s for clip in others]
    _found_by(near, {"any alarm": [clip.delay_s for clip in others], "fire alarm": flames}, 1)
    far.set(title=f"Lookout plumes: {figures.lookout_found} found", xlabel="Delay (minutes)")
    near.set(title=f"Close fires: {figures.close_found} found", xlabel="Delay (seconds)")
    return figure


def _found_by(axes: Axes, series: Mapping[str, list[float | None]], unit: float) -> None:
    """How many were found within each delay. A curve that stops below the dotted line has misses."""
    found = {
        label: sorted(delay / unit for delay in delays if delay is not None and math.isfinite(delay))
        for label, delays in series.items()
    }
    span = [0.0, 1.0, *(delay for delays in found.values() for delay in delays)]
    for label, delays in found.items():
        steps = [min(span), *delays, max(span) * 1.1]
        axes.step(steps, [*range(len(delays) + 1), len(delays)], where="post", label=label)
    total = max(sum(delay is not None for delay in delays) for delays in series.values())
    axes.axhline(total, color="grey", linestyle=":")
    axes.set(ylabel="Clips found", ylim=(0, total + 0.5))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower right")


def _false_alarms(figures: ClipFigures) -> Figure:
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    rates = {light: rate for light, rate in figures.false_alarm_rates.items() if rate.hours}
    labels = [f"{light}\n{rate.events} in {rate.hours:.3g} h" for light, rate in rates.items()]
    axes.bar(labels, [rate.upper or 0 for rate in rates.values()], color="lightgrey", label="95% upper bound")
    axes.bar(labels, [rate.per_hour or 0 for rate in rates.values()], 0.5, label="measured")
    axes.set_yscale("symlog", linthresh=1)
    axes.set(ylabel="False alarms per camera-hour")
    axes.legend()
    return figure


def _roc(stills: Mapping[Kind, StillFigures]) -> Figure:
    figure = Figure((5.5, 5), layout="constrained")
    axes = figure.subplots()
    for kind, figures in stills.items():
        if figures.roc:
            (curve,) = axes.plot(
                *zip(*figures.roc, strict=True), label=f"{kind}, area {figures.roc_area:.3f}"
            )
            false, found = figures.false_alarms, figures.detected
            axes.plot(false.count / false.of, found.count / found.of, "o", color=curve.get_color())
    axes.set(xlabel="Clear photos flagged", ylabel="Photos detected", title=f"Dots: threshold {THRESHOLD}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure
