"""Takes one slot's offers as far as they deserve to go: signature, sequence, pieces, examination, ledger."""

import logging
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from plumewatch.errors import BadInput, Unreachable
from plumewatch.updates.carriers import BrokerCarrier, Link, WebCarrier
from plumewatch.updates.download import Download
from plumewatch.updates.inventory import Inventory
from plumewatch.updates.ledger import is_release
from plumewatch.updates.messages import Offer, Report, parse
from plumewatch.updates.release import Header, Seal
from plumewatch.updates.signature import Check
from plumewatch.updates.topics import UpdateTopics
from plumewatch.updates.vetting import Interrupted

log = logging.getLogger(__name__)

PERCENT_STEP = 25  # Each step costs the node a status message.


@dataclass(frozen=True)
class Surroundings:
    """What a node's slots share."""

    node: str
    keys: Sequence[bytes]
    check: Check
    link: Link
    inventory: Inventory
    vet: Callable[[Sequence[Path]], None]
    post: Callable[[Hashable, Callable[[], None]], None]
    """Has a job done on the updater's thread, where all of `Intake` runs."""
    announce: Callable[[], None]


class Intake:
    def __init__(self, slot: str, around: Surroundings) -> None:
        self.report: Report | None = None
        """Only in memory, so that what is not signed never makes the node write to its card."""
        self._slot = slot
        self._around = around
        self._inventory = around.inventory
        self._carrier: BrokerCarrier | WebCarrier | None = None

    def take_offer(self, payload: bytes) -> None:
        """An empty payload takes the offer back."""
        self.cancel()
        if not payload:
            return
        with self._refusing(None):
            offer = parse(Offer, payload)
            # The broker repeats an offer at every reconnection.
            if not (self.report and self.report.offer == offer.id):
                self.report = None
                with self._refusing(offer):
                    self._consider(offer)

    def take_piece(self, number: int, data: bytes, download: Download | None = None) -> None:
        """`download` is the one that a web server sent the piece for; without it, the broker sent it."""
        carrier = self._carrier
        if not carrier or (download is not carrier.download if download else carrier.download.offer.url):
            return
        if number in carrier.download.missing:
            with self._refusing(carrier.download.offer):
                carrier.download.add(number, data)
                if number == 0:
                    needed = {piece.digest for piece in carrier.download.pieces}
                    self._inventory.store.drop_pieces(self._slot, keep=needed)
                self._inventory.store.write_piece(self._slot, data)
                self._advance(carrier)

    def cancel(self) -> None:
        """Stop any download. Its pieces stay on the card, so that the same offer resumes it."""
        if self._carrier:
            self._carrier.cancel()
            self._carrier = self.report = None

    def forget_refusal(self) -> None:
        """So that it does not hide newer news in the ledger."""
        if not self._carrier:
            self.report = None

    def _consider(self, offer: Offer) -> None:
        seal, slot = (
            Seal.verify(offer.raw_seal, self._around.keys, self._around.check),
            self._inventory.slot(self._slot),
        )
        if is_release(slot.staged, seal.id):
            return None if offer.stage else self._inventory.install_staged(self._slot)
        if is_release(slot.current, seal.id):
            return None
        setback = slot.setback
        if setback and setback.release == seal.id and setback.offer in (None, offer.id):
            return None
        self._check_fit(seal.header)
        slot.check_sequence(seal.header.sequence)
        download = Download(
            offer, seal, self._inventory.bundles(self._slot), self._inventory.store.read_pieces(self._slot)
        )
        self._carrier = self._carrier_for(download)
        return self._advance(self._carrier)

    def _check_fit(self, header: Header) -> None:
        if header.slot != self._slot or header.node not in (None, self._around.node):
            owner = f"camera {header.camera} of node {header.node}" if header.camera else "the base model"
            raise BadInput(f"it was signed for {owner}")
        if header.base not in (None, (base := self._inventory.base).digest):
            raise BadInput(f"it was made for another base model than {base.version}; adapt that one")

    def _carrier_for(self, download: Download) -> BrokerCarrier | WebCarrier:
        around = self._around
        if not download.offer.url:
            return BrokerCarrier(download, around.link, UpdateTopics(around.node))
        return WebCarrier(
            download,
            download.offer.url,
            lambda number, data: around.post(
                (download, number), partial(self.take_piece, number, data, download)
            ),
            lambda error: around.post(download, partial(self._note_trouble, download, error)),
        )

    def _note_trouble(self, download: Download, error: BadInput | Unreachable) -> None:
        if self._carrier and self._carrier.download is download:
            if isinstance(error, BadInput):
                self._refuse(download.offer, str(error))
            else:
                self._note_progress(download, str(error))

    def _note_progress(self, download: Download, reason: str | None = None) -> None:
        percent = int(100 * download.share_done) // PERCENT_STEP * PERCENT_STEP
        self.report = Report(state="downloading", offer=download.offer.id, percent=percent, reason=reason)

    def _advance(self, carrier: BrokerCarrier | WebCarrier) -> None:
        if carrier.download.missing:
            carrier.ask()
            self._note_progress(carrier.download)
        else:
            self.cancel()
            self._finish(carrier.download)

    def _finish(self, download: Download) -> None:
        inventory, offer, seal = self._inventory, download.offer, download.seal
        self.report = Report(state="vetting", offer=offer.id)
        self._around.announce()
        bundle = download.bundle()
        inventory.store.write_bundle(bundle)
        path = inventory.store.path_of(seal.header.digest)
        try:
            self._check_fit(seal.header)  # The base may have changed during the download.
            self._around.vet([inventory.base_path, path] if seal.header.camera else [path])
            inventory.accept(seal, bundle, install=not offer.stage)
        except BadInput as error:
            refusal = Report(state="refused", offer=offer.id, release=seal.id, reason=str(error))
            inventory.change({self._slot: inventory.slot(self._slot).refuse(refusal)})
        else:
            log.info("Model update (%s) accepted: sequence %d", self._slot, seal.header.sequence)
        self.report = None
        inventory.store.drop_pieces(self._slot)

    @contextmanager
    def _refusing(self, offer: Offer | None) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            self._refuse(offer, str(error))
        except OSError as error:
            self._refuse(offer, f"the node cannot store or examine it: {error.strerror}")
        except Interrupted:
            raise
        except Exception as error:  # Or the publisher would wait for an answer that never comes.
            log.exception("A step of a model update failed")
            self._refuse(offer, f"the node's software failed: {type(error).__name__}; see its log")

    def _refuse(self, offer: Offer | None, reason: str) -> None:
        self.cancel()
        log.warning("Model update (%s) refused: %s", self._slot, reason)
        self.report = Report(state="refused", offer=offer.id if offer else None, reason=reason)
