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
def command(source: str | None, picture: Path) -> None:
    """Show alarms going from a camera through a broker, with nothing to set up.

    SOURCE is a video, a folder of frames or a camera. Without it, the node watches a synthetic scene.
    """
    from plumewatch.node.process import use_one_thread

    use_one_thread()
    with needs_extra("demo"):
        from plumewatch_export.demo.show import show

    show(source, picture, click.echo)
