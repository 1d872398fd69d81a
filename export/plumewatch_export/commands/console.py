"""`plumewatch console`."""

from pathlib import Path

import click

from plumewatch.errors import needs_extra

_FILE = click.Path(path_type=Path)


@click.command("console")
@click.option("--broker", metavar="URL", required=True, help="mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT]")
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 for any."
)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. The page is not encrypted: name only an address on a network that you trust.",
)
@click.option("--key", type=_FILE, help="The signing.key from plumewatch keygen, to send what is taught.")
@click.option("--model", type=_FILE, multiple=True, help="A bundle that nodes run, if not the shipped one.")
@click.option(
    "--state-dir", type=_FILE, help="For the history. By default, your data folder has one per broker."
)
@click.option("--new-token", is_flag=True, help="Change the token, so that earlier addresses stop working.")
def command(
    broker: str,
    port: int,
    host: str,
    key: Path | None,
    model: tuple[Path, ...],
    state_dir: Path | None,
    new_token: bool,
) -> None:
    """Serve the operator's page: the fleet, its alarms, camera set-up and teaching."""
    from urllib.parse import quote

    from plumewatch.broker import Broker

    address = Broker.parse(broker)
    with needs_extra("console"):
        from platformdirs import user_data_path

        from plumewatch_export.console.server import Setup, serve

    name = f"{quote(address.host, safe='')}-{address.port}"
    folder = state_dir or user_data_path("plumewatch", appauthor=False) / "console" / name

    def announce(url: str) -> None:
        click.echo(f"Open {url}")
        click.echo(f"The history of {address} is kept in {folder}. Ctrl-C stops the console.", err=True)

    serve(Setup(address, folder, host, port, key, model, new_token), announce)
