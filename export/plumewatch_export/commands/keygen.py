"""`plumewatch keygen`."""

from pathlib import Path

import click


@click.command("keygen")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Make a key pair for signing model updates.

    Writes DIR/signing.key, which stays with you, and DIR/signing.pub, which nodes are told to trust.
    """
    from plumewatch.updates.trust import fingerprint
    from plumewatch_export.releases.signing import PUBLIC_KEY, SECRET_KEY, generate_keys

    public = generate_keys(folder)
    click.echo(f"{folder / SECRET_KEY}: keep it secret, and keep a copy")
    click.echo(f"{folder / PUBLIC_KEY}: give it to nodes with --trust (key {fingerprint(public)})")
