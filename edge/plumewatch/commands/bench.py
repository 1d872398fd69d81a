"""`plumewatch bench`"""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command("bench", short_help="Time the detector on this machine.")
@click.argument("footage", nargs=-1, type=_PATH)
@click.option(
    "--peer", "peers", multiple=True, type=_PATH, metavar="YOLO.onnx", help="Time this model too. Repeatable."
)
@click.option("--model", type=_PATH, metavar="F", help="Time this bundle instead of the shipped one.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of a table.")
def command(footage: tuple[Path, ...], peers: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Measure the detector's CPU time a frame, stage by stage, on rendered scenes.

    FOOTAGE, videos or folders of frames, is timed as one more case.
    """
    from plumewatch.node.process import use_one_thread

    use_one_thread()
    from plumewatch.bench import workloads
    from plumewatch.bench.report import Report
    from plumewatch.model import load_model

    # Footage goes first, so that a bad file is reported without a wait.
    cases = ([workloads.recorded(footage)] if footage else []) + workloads.synthetic()
    report = Report.measure(cases, load_model(model), peers)
    click.echo(report.to_json() if as_json else report.to_text())
