"""`plumewatch papers`."""

from importlib import import_module
from pathlib import Path

import click

from plumewatch.errors import BadInput, needs_extra

_EXPERIMENTS = ("gabor", "semi-mhks", "snspda", "stlca")


@click.command("papers")
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--only",
    type=click.Choice(_EXPERIMENTS, case_sensitive=False),
    multiple=True,
    help="Run this method's experiments alone. May be repeated.",
)
def command(data: Path, only: tuple[str, ...]) -> None:
    """Rerun the published methods' experiments beside their baselines.

    DATA holds blocks/, textures/kth-tips/, clips/ and uci/, laid out as docs/methods.md describes.
    The tables are printed as Markdown. All of them take a few minutes on one core.
    """
    if not data.is_dir():
        raise BadInput(f"{data}: no such folder")
    with needs_extra("eval"):
        from threadpoolctl import threadpool_limits

        modules = {
            name: import_module(f"plumewatch_export.papers.{name.replace('-', '_')}")
            for name in only or _EXPERIMENTS
        }
    # The matrices are small: more threads only spin.
    with threadpool_limits(1):
        for name, module in modules.items():
            click.echo(f"Running {name}…", err=True)
            for results in module.run(data):
                click.echo(results)
