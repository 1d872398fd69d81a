"""Joins the broker to what the console knows, and tells open pages what has changed."""

import asyncio
import logging
import sqlite3
import uuid
from dataclasses import dataclass, field

from plumewatch.broker import Broker
from plumewatch.connection import Message
from plumewatch.errors import BadInput, PlumewatchError, Unreachable
from plumewatch.node.commands import Command
from plumewatch.node.messages import Reply
from plumewatch.topics import NodeTopics
from plumewatch_export.console.board import Board
from plumewatch_export.console.database import lasting_secret
from plumewatch_export.console.gallery import Gallery
from plumewatch_export.console.history import History
from plumewatch_export.console.inbox import Inbox
from plumewatch_export.console.places import Place
from plumewatch_export.console.uplink import Uplink

log = logging.getLogger(__name__)

REPLY_SECONDS = 30.0
_MOST_WARNINGS = 100


@dataclass(eq=False)
class Follower:
    """An open page, and the nodes whose news it has not had."""

    nodes: set[str]
    woken: asyncio.Event = field(default_factory=asyncio.Event)


class Hub:
    def __init__(self, broker: Broker, database: sqlite3.Connection, label: str | None = None) -> None:
        self.label = label
        self.board = Board()
        self.history = History(database)
        self.gallery = Gallery(database)
        identity = lasting_secret(database, "session")[:12]
        self.uplink = Uplink(broker, identity, self._receive, self._link_changed)
        self.followers: set[Follower] = set()
        self.storage_problem: str | None = None
        self.unreadable = 0
        """How many messages were set aside as malformed."""
        self._inbox = Inbox(self.board, self.history, self.gallery, self._take_reply)
        self._asked: dict[tuple[Place, str | None], asyncio.Future[Reply]] = {}

    def changed(self, *nodes: str) -> None:
        for follower in self.followers:
            follower.nodes.update(nodes)
            follower.woken.set()

    async def ask(self, place: Place, command: Command) -> Reply:
        """Send a command, and return the node's answer if that is a yes."""
        if (node := self.board.nodes.get(place.node)) and node.online is False:
            raise Unreachable(f"{place.node} is offline, so nothing was sent")
        request = uuid.uuid4().hex
        answer = self._asked[place, request] = asyncio.Future[Reply]()
        payload = command.model_copy(update={"id": request}).model_dump_json(exclude_none=True)
        try:
            async with asyncio.timeout(REPLY_SECONDS):
                await self.uplink.publish(
                    NodeTopics(place.node).camera(place.camera).command, payload.encode()
                )
                reply = await answer
        except TimeoutError:
            raise Unreachable(f"{place.node} did not answer in {REPLY_SECONDS:.0f} s") from None
        finally:
            del self._asked[place, request]
        if not reply.ok:
            raise PlumewatchError(f"{place.node} refused: {(reply.error or 'it gave no reason')[:300]}")
        return reply

    def _link_changed(self) -> None:
        if not self.uplink.hears_states:  # A broker that has forgotten a dead node will never say "offline".
            for node in self.board.nodes.values():
                node.online = False if node.online is False else None
        self.changed(*self.board.nodes)

    def _take_reply(self, place: Place, reply: Reply) -> None:
        if (answer := self._asked.get((place, reply.id))) and not answer.done():
            answer.set_result(reply)

    def _receive(self, message: Message) -> None:
        try:
            self.changed(self._inbox.file(message, queued=self.uplink.catching_up))
        except BadInput as error:
            self.unreadable += 1
            if self.unreadable <= _MOST_WARNINGS:
                log.warning("Ignored a message on %r: %r", message.topic[:200], str(error))
            self.changed()
        except sqlite3.Error as error:  # The retained states still show what burns.
            if not self.storage_problem:
                log.warning("The history cannot be written: %s", error)
            self.storage_problem = str(error)
            self.changed()
