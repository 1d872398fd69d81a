"""What the first-boot units and `plumewatch-reconfigure` run, as root."""

import os
import signal
import sys
from pathlib import Path

import click

from plumewatch.errors import PlumewatchError
from plumewatch.firstboot import boot, remote
from plumewatch.firstboot.card import FOLDER
from plumewatch.firstboot.partition import BootPartition
from plumewatch.firstboot.store import Store
from plumewatch.settings import SYSTEM_SETTINGS

_boot = click.option("--boot", "partition", type=Path, default="/boot/firmware", hidden=True)
_store = click.option("--store", type=Path, default=SYSTEM_SETTINGS.parent, hidden=True)
# A modem can take two minutes to find its network.
_patience = click.option(
    "--patience", metavar="SECONDS", default=180.0, show_default=True, help="How long to try the broker."
)


@click.group()
def steps() -> None:
    """Take a node's settings from what `plumewatch provision` wrote."""


@steps.command()
@_boot
@_store
def take(partition: Path, store: Path) -> None:
    """Check the settings on the boot partition, and move them off it."""
    boot.take(BootPartition(partition), Store(store))


@steps.command()
@_boot
@_store
@_patience
def confirm(partition: Path, store: Path, patience: float) -> None:
    """Try the broker, and say on the boot partition what stands in the way."""
    boot.confirm(BootPartition(partition), Store(store), patience)


@steps.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_store
@_patience
def reconfigure(folder: Path, store: Path, patience: float) -> None:
    """Try the settings in FOLDER, and keep them if they reach the broker."""
    if not os.access(store, os.W_OK):
        raise PlumewatchError(f"cannot write to {store}: run this with sudo")
    # Trying another network may cut the SSH connection that started this.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    remote.reconfigure(folder / FOLDER if (folder / FOLDER).is_dir() else folder, Store(store), patience)
    click.echo("The new settings reach the broker, and the node runs with them.")


if __name__ == "__main__":
    os.umask(0o022)
    try:
        steps()
    except (PlumewatchError, OSError) as error:
        sys.exit(f"Error: {error}")
