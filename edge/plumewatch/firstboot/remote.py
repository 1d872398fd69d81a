"""Changing the settings of a node that nobody can walk to.

New settings are tried from RAM and stored only once they have reached the broker, so a mistake, a kill
or a power cut brings the old ones back.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.firstboot import network, profiles
from plumewatch.firstboot.card import LOGIN_KEYS, SETTINGS, Card, read_card
from plumewatch.firstboot.store import Store, read_files, write_files
from plumewatch.settings import load_settings


def reconfigure(folder: Path, store: Store, patience: float) -> None:
    card = read_card(folder)
    old = read_files(store.system)
    new = card.system_files or old
    _check_same_node(card, store)
    _check_way_in(old, new)
    try:
        if new != old:
            with tempfile.TemporaryDirectory() as trial:
                write_files(Path(trial), new)
                network.activate(Path(trial), _changed(old, new))
        network.await_broker(card.broker, card.node, patience)
    except BaseException as error:
        if new != old:
            with suppress(PlumewatchError):  # NetworkManager goes on trying by itself.
                network.activate(store.system, _changed(new, old))
        if isinstance(error, PlumewatchError):
            raise PlumewatchError(f"the old settings are kept, since the new ones failed: {error}") from error
        raise
    store.keep(card)
    network.run("systemctl", "restart", "plumewatch.service")


def _changed(before: dict[str, bytes], after: dict[str, bytes]) -> list[str]:
    return [name for name in after if name.endswith(profiles.SUFFIX) and after[name] != before.get(name)]


def _check_same_node(card: Card, store: Store) -> None:
    try:
        node = load_settings(store.folder / SETTINGS).node
    except BadInput:
        return  # Missing or damaged settings are there to be replaced.
    if node != card.node:
        raise BadInput(f"these are the settings of {card.node}, and this node is {node}")


def _check_way_in(old: dict[str, bytes], new: dict[str, bytes]) -> None:
    """Reaching the broker does not prove that SSH, or the tunnel that carries it, still works."""
    for name in sorted(old.keys() - new.keys()):
        if name == LOGIN_KEYS:
            raise BadInput("the new settings have no SSH key, and would lock you out; give --ssh-key")
        if name.startswith(profiles.ADDED):
            raise BadInput(
                f"the new settings lack the profile {name.removeprefix(profiles.ADDED)}, which may be your "
                f"way in; give --profile, or first delete {name} in /etc/plumewatch/system"
            )
