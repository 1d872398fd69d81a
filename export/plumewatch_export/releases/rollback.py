"""Takes the newest release away from the nodes that have it, and leaves the others alone."""

import time
from collections.abc import Callable, Sequence

from plumewatch.errors import BadInput, PlumewatchError
from plumewatch_export.releases.fleet import Fleet


def roll_back(
    fleet: Fleet, nodes: Sequence[str], slot: str, show: Callable[[str, str], None], timeout: float | None
) -> None:
    """Wait for every node to confirm, unless `timeout` is None."""
    held = {node: _releases(fleet, node, slot) for node in nodes}
    if unknown := [node for node in nodes if not held[node] and not fleet.status(node)]:
        raise BadInput(f"never reported to the broker: {', '.join(unknown)}")
    newest = max((sequence for releases in held.values() for sequence in releases), default=None)
    if newest is None:
        raise BadInput(f"nothing to roll back: no update ({slot}) is on those nodes or offered to them")
    pending = {}
    for node, releases in held.items():
        if newest in releases:
            pending[node] = releases[newest]
            fleet.roll_back(node, slot, releases[newest])
            when = "" if fleet.is_online(node) else " when it is back online"
            show(node, f"told to leave sequence {newest}{when}")
        else:
            show(node, f"does not have sequence {newest}; left alone")
    deadline = time.monotonic() + (timeout or 0)
    while pending and timeout is not None:
        for node in [node for node in pending if pending[node] not in _releases(fleet, node, slot).values()]:
            del pending[node]
            show(node, f"done: no longer has sequence {newest}")
        if pending and time.monotonic() > deadline:
            raise PlumewatchError(
                f"timed out waiting for {', '.join(pending)}; the request stays on the broker"
            )
        fleet.wait_for_news(0.2)


def _releases(fleet: Fleet, node: str, slot: str) -> dict[int, str]:
    """By sequence, those that the node runs, holds back or is offered."""
    status, offered = fleet.status(node), fleet.offered(node, slot)
    state = status.slots.get(slot) if status else None
    entries = (state.running, state.staged, state.retired) if state else ()
    releases = {entry.sequence: entry.release for entry in entries if entry and entry.release}
    # An offer that is not above the floor is only a leftover.
    if offered and offered.header.sequence > (state.floor if state else 0):
        releases[offered.header.sequence] = offered.id
    return releases
