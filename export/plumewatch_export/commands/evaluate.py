"""`plumewatch eval`"""

from pathlib import Path

import click

from plumewatch.detection.options import DEFAULT_SENSITIVITY, Options
from plumewatch.errors import BadInput, needs_extra

_PATH = click.Path(path_type=Path)
_MAX_LOOP_MINUTES = 24 * 60


@click.command("eval", short_help="Measure a model's accuracy on labelled clips and photos.")
@click.argument("data", nargs=-1, required=True, type=_PATH)
@click.option("--model", type=_PATH, metavar="F", help="Score this bundle instead of the shipped one.")
@click.option("--adaptation", type=_PATH, metavar="F", help="Add this from adapt.")
@click.option("--events", type=_PATH, metavar="JSONL", help="Score another detector's events instead.")
@click.option("--split", type=click.Choice(["val", "train", "all"]), default="val", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of tables.")
@click.option("--plots", type=_PATH, metavar="DIR", help="Also write plots to this folder.")
@click.option(
    "--loop", default=0.0, metavar="MINUTES", help="Play short clear clips forward and back to this length."
)
@click.option(
    "--trials",
    is_flag=False,
    flag_value="quick",
    metavar="[NAME,...]",
    help="Run trials on altered clips instead: the quick ones, those named, or all.",
)
@click.option("--sensitivity", default=DEFAULT_SENSITIVITY, show_default=True, help="From 0 to 1.")
def command(
    data: tuple[Path, ...],
    model: Path | None,
    adaptation: Path | None,
    events: Path | None,
    split: str,
    as_json: bool,
    plots: Path | None,
    loop: float,
    trials: str | None,
    sensitivity: float,
) -> None:
    """Score fires found, delay and false alarms on clips, and ROC on photos.

    DATA is a clips manifest, a set of labelled photos, or a folder that holds several.
    """
    if events and (model or adaptation or loop or sensitivity != DEFAULT_SENSITIVITY):
        raise BadInput(
            "--events scores recorded events, so --model, --adaptation, --loop and --sensitivity do not apply"
        )
    if not 0 <= loop <= _MAX_LOOP_MINUTES:
        raise BadInput(f"--loop must be from 0 to {_MAX_LOOP_MINUTES} minutes, not {loop:g}")
    if trials is not None and (events or loop or adaptation):
        raise BadInput("--trials makes its own footage, so --events, --adaptation and --loop do not apply")
    with needs_extra("eval"):
        from plumewatch_export.datasets import load_datasets

        if trials is not None:
            from plumewatch_export.trials.catalogue import named
            from plumewatch_export.trials.running import run_trials

            names = named(trials)
            tried = run_trials(load_datasets(data), split, names, model, Options(sensitivity), plots)
            _report(tried.to_json() if as_json else tried.to_text(), tried.notes, tried.errors)
            return

        from plumewatch_export.evaluation.results import evaluate_model, evaluate_recorded
        from plumewatch_export.evaluation.text import as_text

        if plots:
            from plumewatch_export.evaluation.plots import write_plots

            plots.mkdir(parents=True, exist_ok=True)
        if events:
            results = evaluate_recorded(load_datasets(data), split, events)
        else:
            results = evaluate_model(
                load_datasets(data), split, model, Options(sensitivity), loop, adaptation
            )
    if plots:
        write_plots(results, plots)
    _report(results.to_json() if as_json else as_text(results), results.notes, results.errors)


def _report(figures: str, notes: list[str], errors: list[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(figures)
    for error in errors:
        click.echo(f"Error: {error}", err=True)
    if errors:
        raise click.exceptions.Exit(1)
