"""Checks each message from the broker, and files it. Nothing in one is trusted."""

import io
import time
import warnings
from collections.abc import Callable
from typing import TypeVar

from PIL import Image
from pydantic import BaseModel, ValidationError

from plumewatch.connection import Message
from plumewatch.errors import BadInput
from plumewatch.events import KINDS
from plumewatch.node.messages import AlarmEvent, CameraState, Evidence, Label, Reply, Status
from plumewatch.node.pictures import read_label
from plumewatch.topics import RESERVED_NAMES, check_name
from plumewatch.updates import messages as updates
from plumewatch.validation import explain
from plumewatch_export.console.board import Board
from plumewatch_export.console.gallery import Gallery
from plumewatch_export.console.history import History
from plumewatch_export.console.places import Place
from plumewatch_export.console.times import seconds_of

MAX_MESSAGE_BYTES = 256_000
MAX_EVENT_BYTES = 8000
MAX_PICTURE_SIDE = 4096
MAX_SERIES = 128
"""Pictures of one alarm or ring."""
MAX_BLOCKS_ACROSS = 128
_LARGEST_NUMBER = 2**53
_THINNEST_BOX = 0.001
_LONGEST_LEAD_UP = 30 * 86400

Parsed = TypeVar("Parsed", bound=BaseModel)


class Inbox:
    def __init__(
        self, board: Board, history: History, gallery: Gallery, on_reply: Callable[[Place, Reply], None]
    ) -> None:
        self._board = board
        self._history = history
        self._gallery = gallery
        self._on_reply = on_reply

    def file(self, message: Message, *, queued: bool = False) -> str:
        """Return the name of the node that the message is about, or raise `BadInput`."""
        if len(message.payload) > MAX_MESSAGE_BYTES:
            raise BadInput(f"larger than {MAX_MESSAGE_BYTES:,} bytes")
        _, node, second, *rest = message.topic.split("/")
        check_name(node)
        if second in RESERVED_NAMES:
            self._about_node(node, "/".join([second, *rest]), message)
        elif rest == ["event"]:
            place = Place(node, check_name(second))
            self._history.record(_event(place, message.payload), queued=queued)
            self._board.camera(place)
        else:
            self._about_camera(Place(node, check_name(second)), "/".join(rest), message)
        return node

    def _about_node(self, name: str, leaf: str, message: Message) -> None:
        payload = message.payload
        if not payload:
            if leaf == "availability":
                self._board.forget(name)
        elif leaf == "availability":
            online = _switch(payload, b"online", b"offline")
            self._board.node(name).online = online
            if online:  # "offline" may be the broker's word, not the node's.
                self._note_contact(name, message)
        elif leaf == "status":
            status, node = _parse(Status, payload), self._board.node(name)
            node.status = status
            if status.time_trusted and (sent := seconds_of(status.time)):
                node.contact = max(node.contact or 0, min(sent, time.time()))
            self._note_contact(name, message)
        elif leaf == "update/status":
            self._board.node(name).models = updates.parse(updates.Status, payload)

    def _about_camera(self, place: Place, leaf: str, message: Message) -> None:
        payload = message.payload
        if not payload:
            if leaf == "state":
                self._board.forget(*place)
        elif leaf == "state":
            self._board.camera(place).state = _parse(CameraState, payload)
            self._note_contact(place.node, message)
        elif leaf in KINDS:
            is_on, burning = _switch(payload, b"ON", b"OFF"), self._board.camera(place).burning
            (burning.add if is_on else burning.discard)(leaf)
        elif leaf == "fire/availability":  # Flame is watched whenever anything is.
            self._board.camera(place).seeing = _switch(payload, b"online", b"offline")
        elif leaf == "reply":
            self._on_reply(place, _parse(Reply, payload))
            self._note_contact(place.node, message)
        elif leaf == "evidence":
            self._gallery.add_evidence(place, _evidence(payload))
        elif leaf in ("snapshot", "frame"):
            self._picture(place, leaf, payload)

    def _picture(self, place: Place, leaf: str, jpeg: bytes) -> None:
        label = _label(jpeg)
        if leaf == "snapshot":
            self._gallery.add_picture(place, "latest", "", label, jpeg)
        series = label.request if label.purpose == "ring" else label.alarm
        if series and label.purpose != "request":
            self._gallery.add_picture(place, label.purpose, series, label, jpeg)

    def _note_contact(self, node: str, message: Message) -> None:
        if not message.retained and node in self._board.nodes:
            self._board.nodes[node].contact = time.time()


def _parse(kind: type[Parsed], payload: bytes) -> Parsed:
    try:
        return kind.model_validate_json(payload)
    except ValidationError as error:
        raise BadInput(explain(error)) from None


def _switch(payload: bytes, on: bytes, off: bytes) -> bool:
    if payload not in (on, off):
        raise BadInput(f"neither {on.decode()} nor {off.decode()}")
    return payload == on


def _event(place: Place, payload: bytes) -> AlarmEvent:
    if len(payload) > MAX_EVENT_BYTES:
        raise BadInput(f"larger than {MAX_EVENT_BYTES:,} bytes")
    event = _parse(AlarmEvent, payload)
    check_name(event.id)
    if event.step > _LARGEST_NUMBER:
        raise BadInput("step: too large")
    left, top = (min(max(edge, 0), 1 - _THINNEST_BOX) for edge in event.box[:2])
    right, bottom = max(event.box[2], left + _THINNEST_BOX), max(event.box[3], top + _THINNEST_BOX)
    # The broker's access rules vouch for the topic, and not for the names inside.
    mended = {"node": place.node, "camera": place.camera, "box": (left, top, min(right, 1), min(bottom, 1))}
    if abs(event.latitude or 0) > 90 or abs(event.longitude or 0) > 180:
        return event.model_copy(update={**mended, "latitude": None, "longitude": None})
    return event.model_copy(update=mended)


def _evidence(payload: bytes) -> Evidence:
    evidence = _parse(Evidence, payload)
    rows = evidence.block_scores
    if len({len(row) for row in rows}) > 1 or max(len(rows), *map(len, rows), 0) > MAX_BLOCKS_ACROSS:
        raise BadInput(f"block_scores: not a grid of at most {MAX_BLOCKS_ACROSS} blocks a side")
    return evidence


def _label(jpeg: bytes) -> Label:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image,
        ):
            if max(image.size) > MAX_PICTURE_SIDE:
                raise ValueError
            image.draft("L", (1, 1))  # Decoding at an eighth of the size still finds a broken file.
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise BadInput(f"not a whole JPEG of at most {MAX_PICTURE_SIDE} pixels a side") from None
    label = read_label(jpeg) or Label(purpose="request", time="")
    if not (0 <= label.index < label.count <= MAX_SERIES and 0 <= label.seconds_before <= _LONGEST_LEAD_UP):
        raise BadInput("its label gives no possible place in a series")
    return label
