"""The two steps of a first boot: take the card's settings, then see whether they reach the broker."""

from plumewatch import durable
from plumewatch.errors import PlumewatchError
from plumewatch.firstboot import network
from plumewatch.firstboot.card import FOLDER, SETTINGS, read_card
from plumewatch.firstboot.partition import BootPartition
from plumewatch.firstboot.store import Store
from plumewatch.settings import load_settings

_REFUSED = f"""Plumewatch did not take the settings in the folder "{FOLDER}" on this card.

{{cause}}

Correct that, or run "plumewatch provision" again, and start the node.
Until then it uses the settings that it had before, if any, and the passwords stay on this partition.
"""
_UNREACHED = """Plumewatch took its settings, but has not reached the broker, so nobody gets its alarms.

{cause}

The networks at that time:
{networks}
The node keeps trying, and deletes this file if it succeeds.
To change its settings, run "plumewatch provision" on this card again.
"""


def take(boot: BootPartition, store: Store) -> None:
    """Move valid settings off the boot partition. Wrong ones stay there, beside the reason."""
    store.finish()
    boot.finish_erasing()
    if not boot.card.exists():
        return
    try:
        store.keep(read_card(boot.card))
        durable.write(store.unconfirmed, b"")
    except (PlumewatchError, OSError) as error:
        boot.report(_REFUSED.format(cause=error))
        raise
    boot.erase_card()
    boot.clear_report()


def confirm(boot: BootPartition, store: Store, patience: float) -> None:
    """A wrong Wi-Fi or broker password shows only now, and a node without a link has no other voice."""
    try:
        settings = load_settings(store.folder / SETTINGS)
        network.await_broker(settings.broker.resolve(), settings.node, patience)
    except PlumewatchError as error:
        boot.report(_UNREACHED.format(cause=error, networks=network.describe()))
        raise
    boot.clear_report()
    durable.remove(store.unconfirmed)
