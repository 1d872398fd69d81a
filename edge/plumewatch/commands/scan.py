"""`plumewatch scan`"""

from pathlib import Path

import click

from plumewatch.detection.options import DEFAULT_REACH, DEFAULT_SENSITIVITY, MAX_REACH, Options
from plumewatch.errors import BadInput

_INTERVALS = 0.001, 86_400


@click.command("scan", short_help="Look for smoke and fire in videos, frame folders or photos.")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@click.option(
    "--interval",
    type=float,
    metavar="S",
    help="Seconds between frames, for a time-lapse video or a folder whose names give no times.",
)
@click.option("--stills", is_flag=True, help="Score each picture in a folder on its own.")
@click.option("--model", type=click.Path(path_type=Path), metavar="F", help="Use this bundle.")
@click.option("--adaptation", type=click.Path(path_type=Path), metavar="F", help="Add this from adapt.")
@click.option(
    "--annotate",
    type=click.Path(path_type=Path),
    metavar="OUT",
    help="Write the video or picture with boxes and block scores. A folder, for several sources.",
)
@click.option(
    "--sensitivity",
    default=DEFAULT_SENSITIVITY,
    show_default=True,
    help="From 0 (fewest false alarms) to 1 (earliest alarms).",
)
@click.option(
    "--reach",
    default=DEFAULT_REACH,
    show_default=True,
    help=f"Width in pixels at which to look for distant plumes, up to {MAX_REACH}.",
)
def command(
    sources: tuple[str, ...],
    as_json: bool,
    interval: float | None,
    stills: bool,
    model: Path | None,
    adaptation: Path | None,
    annotate: Path | None,
    sensitivity: float,
    reach: int,
) -> None:
    """Run the node's detector over videos, folders of frames or photos, as fast as it can.

    Exits with 0 whether or not it finds anything, and with 1 if a source could not be read in full.
    """
    from plumewatch.model import load_model
    from plumewatch.scanning.jobs import find_jobs, with_outputs
    from plumewatch.scanning.report import Report
    from plumewatch.scanning.scanner import Scanner

    if interval is not None and not _INTERVALS[0] <= interval <= _INTERVALS[1]:
        raise BadInput(
            f"--interval must be from {_INTERVALS[0]} to {_INTERVALS[1]} seconds, not {interval:g}"
        )
    report = Report(as_json=as_json)
    scanner = Scanner(
        load_model(model, adaptation), Options(sensitivity=sensitivity, reach=reach), interval, report
    )
    jobs = find_jobs(sources, stills=stills, on_error=report.error)
    for job in with_outputs(jobs, annotate) if annotate and jobs else jobs:
        scanner.scan(job)
    if report.errors:
        raise click.exceptions.Exit(1)
