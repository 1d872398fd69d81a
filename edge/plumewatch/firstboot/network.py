"""Putting network settings into effect, and finding out whether they lead to the broker."""

import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

from plumewatch.broker import Broker
from plumewatch.connection import Connection, Refused, Session
from plumewatch.errors import PlumewatchError, Unreachable
from plumewatch.topics import NodeTopics

ACTIVATE = "/usr/local/lib/plumewatch/activate"
PROFILES = "/run/NetworkManager/system-connections"


def run(*command: str | Path) -> str:
    """A program's output, or PlumewatchError with its complaint."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=180)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PlumewatchError(f"{command[0]}: {error}") from error
    if done.returncode:
        raise PlumewatchError(f"{command[0]}: {' '.join(done.stderr.split())}")
    return done.stdout


def activate(folder: Path, changed: Iterable[str]) -> None:
    """Use the system files in `folder` until the next boot, and reconnect the `changed` profiles."""
    run(ACTIVATE, folder)
    run("nmcli", "connection", "reload")
    # A link that is up would stay up on its old settings, and hide a mistake until the next boot.
    for name in changed:
        run("nmcli", "connection", "up", "filename", f"{PROFILES}/{name}")


def describe() -> str:
    try:
        return run("nmcli", "device", "status")
    except PlumewatchError as error:
        return f"{error}\n"


def await_broker(broker: Broker, node: str, patience: float) -> None:
    """Return once the broker accepts a message from `node`; after `patience` seconds, raise why not."""
    deadline = time.monotonic() + patience
    while True:
        try:
            # No client id: the node's own would throw the running node off the broker.
            with Connection(broker, Session()) as connection:
                connection.publish(NodeTopics(node).under("doctor"), b"").result(15)
            return
        except (Unreachable, Refused, TimeoutError) as error:
            # Even a refusal may pass: a certificate is refused until the clock is set.
            if time.monotonic() >= deadline:
                raise Unreachable(str(error) or f"{broker} does not acknowledge messages") from error
        time.sleep(5)
