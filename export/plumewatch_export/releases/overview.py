"""The table of what each node runs."""

from collections.abc import Iterator, Sequence

from plumewatch.updates.messages import SlotStatus
from plumewatch.updates.release import Seal
from plumewatch_export.releases.fleet import Fleet
from plumewatch_export.releases.progress import Progress

_HEADINGS = ("NODE", "LINK", "SLOT", "RUNS", "NEXT SEQUENCE", "NOTES")


def table(fleet: Fleet, nodes: Sequence[str]) -> list[str]:
    rows = [_HEADINGS, *(row for node in nodes for row in _rows(fleet, node))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _rows(fleet: Fleet, node: str) -> Iterator[tuple[str, ...]]:
    if not (status := fleet.status(node)):
        return
    link = "online" if fleet.is_online(node) else "offline"
    for name, slot in status.slots.items():
        notes = list(_notes(slot, fleet.offered(node, name)))
        if slot.running or notes:
            notes += [] if status.keys else ["trusts no key"]
            runs = slot.running.label if slot.running else "-"
            yield node, link, name, runs, str(fleet.next_sequence(node, name)), "; ".join(notes)


def _notes(slot: SlotStatus, offered: Seal | None) -> Iterator[str]:
    if slot.probation:
        yield "on probation"
    if slot.staged:
        yield f"staged: {slot.staged.label}"
    if slot.retired:
        yield f"retired by a new base model: {slot.retired.label}"
    if offered and offered.header.sequence > slot.floor:
        yield f"offered sequence {offered.header.sequence}"
    if slot.report:
        yield str(Progress(slot.report.state, slot.report.percent, slot.report.reason))
