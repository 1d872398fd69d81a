"""`plumewatch provision`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

_PATH = click.Path(path_type=Path)


@click.command("provision")
@click.argument("folder", metavar="BOOT", type=click.Path(file_okay=False, path_type=Path))
@click.option("--node", metavar="ID", help="The node's name. With --fleet, the one that this card is for.")
@click.option("--fleet", type=_PATH, metavar="CSV", help="A table of nodes. Options fill its empty cells.")
@click.option(
    "--camera",
    "--source",
    "cameras",
    multiple=True,
    metavar="[NAME=]SOURCE",
    help="picamera, usb, or an rtsp:// or http:// address. Repeatable.",
)
@click.option("--broker", metavar="URL", help="mqtt[s]://HOST[:PORT], as the node will reach it.")
@click.option("--broker-user", metavar="NAME", help="A login that the broker already has.")
@click.option("--broker-password", metavar="TEXT", help="Asked for if it is needed and left out.")
@click.option("--mosquitto", type=_PATH, metavar="FOLDER", help="Make logins, and Mosquitto's files here.")
@click.option("--ca-file", metavar="FILE", help="The authority that signed the broker's certificate.")
@click.option("--cert-file", metavar="FILE", help="The node's client certificate.")
@click.option("--key-file", metavar="FILE", help="That certificate's key.")
@click.option("--trust", multiple=True, metavar="PUBKEY", help="A key that may sign models; up to two.")
@click.option("--ssh-key", multiple=True, metavar="PUBKEY", help="May log in to the image. Repeatable.")
@click.option("--wifi", metavar="SSID", help="A Wi-Fi network to join.")
@click.option("--wifi-password", metavar="TEXT", help="Asked for if left out; 'none' for an open network.")
@click.option("--country", metavar="CODE", help="Where the Wi-Fi is used, such as FR or US.")
@click.option("--apn", help="The SIM's access point, for a 4G modem.")
@click.option("--apn-user", metavar="NAME", help="If the carrier asks for one.")
@click.option("--apn-password", metavar="TEXT", help="If the carrier asks for one.")
@click.option("--sim-pin", metavar="DIGITS", help="If the SIM is locked.")
@click.option("--address", metavar="IP/LENGTH", help="A fixed Ethernet address. Default: DHCP.")
@click.option("--gateway", metavar="IP", help="For a fixed address.")
@click.option("--dns", metavar="IP,...", help="For a fixed address. Default: the gateway.")
@click.option("--profile", multiple=True, metavar="FILE", help="A NetworkManager profile, such as a VPN.")
def command(
    folder: Path,
    node: str | None,
    fleet: Path | None,
    cameras: tuple[str, ...],
    mosquitto: Path | None,
    **options: Any,
) -> None:
    """Write a node's name, network, broker login, keys and cameras to a card.

    BOOT is the card's mounted boot partition. With --fleet and no --node, it is any folder, and gets one
    folder for each node.
    """
    from plumewatch_export.provisioning.job import make_plans, provision

    given = {name: value for name, value in options.items() if value}
    if sys.stdin.isatty():
        if "wifi" in given and "wifi_password" not in given:
            given["wifi_password"] = click.prompt(f"Password of {given['wifi']}", hide_input=True)
        if "broker_user" in given and not (mosquitto or given.keys() & {"broker_password", "cert_file"}):
            given["broker_password"] = click.prompt(f"Password of {given['broker_user']}", hide_input=True)
    note = partial(click.echo, err=True)
    for line in provision(folder, make_plans(node, fleet, cameras, given, note), node, mosquitto, note):
        click.echo(line)
