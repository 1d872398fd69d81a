from pathlib import Path

import click

from plumewatch.errors import needs_extra

_PATH = click.Path(path_type=Path)


@click.command(short_help="Pool three models' accuracy on the sites that each never saw.")
@click.argument("data", nargs=-1, required=True, type=_PATH)
@click.option(
    "--models", nargs=3, required=True, type=_PATH, help="The bundles from train --fold 0, 1 and 2."
)
@click.option("--ablation", is_flag=True, help="Also show what each stage adds.")
def command(data: tuple[Path, ...], models: tuple[Path, ...], ablation: bool) -> None:
    """Score every clip with the model that was not trained on its site."""
    with needs_extra("eval"):
        from plumewatch_export.datasets import load_datasets
        from plumewatch_export.evaluation.crossval import ABLATIONS, WHOLE, ablation_table, cross_validate
        from plumewatch_export.evaluation.text import clip_report

    figures = cross_validate(load_datasets(data), models, list(ABLATIONS) if ablation else [WHOLE])
    click.echo(clip_report(figures[WHOLE]))
    if ablation:
        click.echo(f"\n{ablation_table(figures)}")
