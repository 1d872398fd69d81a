"""`plumewatch demo`."""

from pathlib import Path

import click

from plumewatch.errors import needs_extra


@click.command("demo")
@click.argument("source", required=False)
@click.option(
    "--picture",
    type=click.Path(dir_okay=False, path_type=Path),
    default="plumewatch-demo.jpg",
    show_default=True,
    help="Where to save the last alarm's snapshot, or else the last frame.",
)
@click.option(
    "--console", is_flag=True, help="Open the operator's console on a few synthetic nodes, until Ctrl-C."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The console's port. Default: any free one."
)
def command(source: str | None, picture: Path, console: bool, port: int) -> None:
    """Show alarms going from a camera through a broker, with nothing to set up.

    SOURCE is a video, a folder of frames or a camera. Without it, the node watches a synthetic scene.
    """
    from plumewatch.node.process import use_one_thread

    if console and source:
        raise click.UsageError("--console shows synthetic nodes, and takes no SOURCE.")
    use_one_thread()
    if console:
        with needs_extra("console"):
            from plumewatch_export.console.demo import run_demo

        run_demo(port, click.echo)
    else:
        with needs_extra("demo"):
            from plumewatch_export.demo.show import show

        show(source, picture, click.echo)
