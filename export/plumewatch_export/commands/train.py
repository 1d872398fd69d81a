from pathlib import Path

import click

from plumewatch.errors import needs_extra

ROUNDS = {"useful": 240, "release": 1100}


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The bundle to write."
)
@click.option(
    "--recipe",
    type=click.Choice(list(ROUNDS)),
    default="useful",
    show_default=True,
    help="How long to train.",
)
@click.option(
    "--rounds",
    type=click.IntRange(min=2),
    help="Rounds of 512 samples, instead of a recipe's. A quarter as many follow for the near pace.",
)
@click.option(
    "--split",
    type=click.Choice(["train", "all"]),
    default="train",
    show_default=True,
    help="'all' also trains on what is marked val, which leaves nothing to measure on.",
)
@click.option(
    "--fold", type=click.IntRange(0, 2), default=0, help="Hold out another third of the sites, for crossval."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def command(
    data: tuple[Path, ...], out: Path, recipe: str, rounds: int | None, split: str, fold: int, seed: int
) -> None:
    """Train a model bundle on labelled photos and clips.

    Run the same command again to resume after an interruption.
    """
    with needs_extra("train"):
        from plumewatch_export.datasets import folds, load_datasets
        from plumewatch_export.training.pipeline import train
        from plumewatch_export.training.samples.corpus import load_corpus

    chosen = folds.fold(load_datasets(data), fold).only(split)
    for note in chosen.notes:
        click.echo(note, err=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    train(chosen, load_corpus(chosen), out, rounds or ROUNDS[recipe], seed)
    click.echo(f"Wrote {out} ({out.stat().st_size / 1000:.0f} kB)")
