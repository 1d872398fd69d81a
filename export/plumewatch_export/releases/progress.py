"""What a node's status says about one release that was sent to it."""

from dataclasses import dataclass

from plumewatch.updates.ledger import is_release
from plumewatch.updates.messages import Offer, Status
from plumewatch_export.releases.signing import Release


@dataclass(frozen=True)
class Delivery:
    release: Release
    node: str
    offer: Offer

    @property
    def slot(self) -> str:
        return self.release.header.slot


@dataclass(frozen=True)
class Progress:
    state: str
    """waiting, downloading, vetting, staged, probation, running, refused or rolled back."""
    percent: int | None = None
    reason: str | None = None

    @property
    def runs(self) -> bool:
        return self.state in ("probation", "running")

    @property
    def failed(self) -> bool:
        return self.state in ("refused", "rolled back")

    def __str__(self) -> str:
        text = "running, on probation" if self.state == "probation" else self.state
        if self.percent is not None:
            text += f" {self.percent}%"
        return f"{text}: {self.reason}" if self.reason else text


def progress_of(delivery: Delivery, status: Status | None, online: bool) -> Progress:
    if status is None:
        return Progress("waiting", reason="this node has never reported to the broker")
    release = delivery.release.seal.id
    if (slot := status.slots.get(delivery.slot)) is None:
        return Progress("refused", reason=f"the node has no camera {delivery.release.header.camera}")
    if is_release(slot.running, release):
        return Progress("probation" if slot.probation else "running")
    if is_release(slot.retired, release):
        return Progress("refused", reason="it is retired, because the node's base model has changed")
    report = slot.report
    if report and report.state == "rolled back" and report.release == release:
        return Progress(report.state, reason=report.reason)
    if report and report.offer == delivery.offer.id and (online or report.state == "refused"):
        return Progress(report.state, report.percent, report.reason)
    if is_release(slot.staged, release):
        return Progress("staged")
    return Progress("waiting", reason=None if online else "the node is offline")
