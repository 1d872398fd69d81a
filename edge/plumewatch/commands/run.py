"""`plumewatch run`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_OPTIONS = (
    click.option(
        "--config",
        "path",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Settings. Without this and --source, /etc/plumewatch/plumewatch.toml.",
    ),
    click.option("--source", help="picamera, usb, an rtsp:// or http:// address, a video or a frame folder."),
    click.option(
        "--broker", metavar="URL", help="mqtt[s]://[USER:PASSWORD@]HOST[:PORT]. Default: localhost."
    ),
    click.option("--node", metavar="ID", help="The node's name in topics. Default: the host name."),
    click.option(
        "--state-dir",
        type=click.Path(path_type=Path),
        metavar="FOLDER",
        help="For unsent alarms and updates. Default: ~/.local/state/plumewatch/ID.",
    ),
    click.option("--trust", multiple=True, metavar="PUBKEY", help="A key that may sign models; up to two."),
)


def settings_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that are the keyword arguments of `plumewatch.settings.load_settings`."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


@click.command("run")
@settings_options
def command(**options: Any) -> None:
    """Watch cameras and publish alarms over MQTT.

    A video or folder is played in real time. At its end the node exits, once the broker has accepted
    its events.
    """
    from plumewatch.node.process import run_node
    from plumewatch.settings import load_settings

    run_node(load_settings(**options))
