"""`plumewatch adapt`"""

from pathlib import Path

import click

from plumewatch.detection.options import DEFAULT_SENSITIVITY, Options
from plumewatch.errors import BadInput, needs_extra
from plumewatch.events import KINDS, Kind

_PATH = click.Path(path_type=Path)
_INTERVALS = 0.001, 86_400


@click.command("adapt", short_help="Teach one camera its false alarms and missed fires.")
@click.argument("unlabelled", metavar="[FOOTAGE]...", nargs=-1, type=_PATH)
@click.option("--node", required=True, metavar="ID", help="The node that is to use the adaptation.")
@click.option(
    "--camera", default="camera", show_default=True, metavar="NAME", help="The camera's name there."
)
@click.option("--out", required=True, type=_PATH, metavar="F", help="Where to write the adaptation.")
@click.option(
    "--false", multiple=True, type=_PATH, metavar="FOOTAGE", help="Footage in which every alarm is false."
)
@click.option(
    "--false-at",
    multiple=True,
    type=(_PATH, str, str),
    metavar="FOOTAGE TIME BOX",
    help="One false alarm, in footage that may hold a fire elsewhere.",
)
@click.option(
    "--missed",
    multiple=True,
    type=(_PATH, str, str, click.Choice(KINDS, case_sensitive=False)),
    metavar="FOOTAGE TIME BOX smoke|fire",
    help="A fire that was missed, or found late.",
)
@click.option(
    "--model", type=_PATH, metavar="F", help="The bundle that the node runs, if not the shipped one."
)
@click.option(
    "--interval",
    type=float,
    metavar="S",
    help="Seconds between frames, for time-lapse videos or folders whose names give no times.",
)
@click.option(
    "--sensitivity", default=DEFAULT_SENSITIVITY, show_default=True, help="The camera's, from 0 to 1."
)
def command(
    unlabelled: tuple[Path, ...],
    node: str,
    camera: str,
    out: Path,
    false: tuple[Path, ...],
    false_at: tuple[tuple[Path, str, str], ...],
    missed: tuple[tuple[Path, str, str, Kind], ...],
    model: Path | None,
    interval: float | None,
    sensitivity: float,
) -> None:
    """Refit the screen and the verifier to one camera, and write a small adaptation to sign and publish.

    FOOTAGE is a video or a folder of frames from that camera; what has no option before it is
    unlabelled. TIME (90 or 1:30) and BOX (left,top,right,bottom as fractions) are as scan prints them.
    The options that name footage can be repeated.

    Writes nothing, and exits with 1, if the result would lose a fire that the model finds now.
    """
    if not (false or false_at or missed):
        raise BadInput("there is nothing to teach: give --false, --false-at or --missed")
    if interval is not None and not _INTERVALS[0] <= interval <= _INTERVALS[1]:
        raise BadInput(
            f"--interval must be from {_INTERVALS[0]} to {_INTERVALS[1]} seconds, not {interval:g}"
        )
    with needs_extra("adapt"):
        from plumewatch import durable
        from plumewatch.model import load_model
        from plumewatch_export.adaptation import Mark, adapt
        from plumewatch_export.adaptation.files import check_output, footage_from, parse_box, parse_time
        from plumewatch_export.adaptation.text import as_text

    marked = [(path, Mark()) for path in false]
    marked += [(path, Mark(None, False, [parse_box(box)], parse_time(t))) for path, t, box in false_at]
    marked += [(path, Mark(kind, True, [parse_box(box)], parse_time(t))) for path, t, box, kind in missed]
    check_output(out)
    base, notes = load_model(model), list[str]()
    result = adapt(
        base,
        footage_from(marked, unlabelled, interval, notes),
        node=node,
        camera=camera,
        options=Options(sensitivity),
        progress=lambda step: click.echo(f"{step}...", err=True),
    )
    try:
        durable.write(out, result.overlay)
    except OSError as error:
        raise BadInput(f"{out}: {error.strerror}") from error
    click.echo(as_text(result))
    for note in (*notes, *result.notes):
        click.echo(f"Note: {note}", err=True)
    click.echo(
        f"Wrote {out} ({len(result.overlay) / 1000:.0f} KB) for {node}/{camera} on model {base.version}."
    )
