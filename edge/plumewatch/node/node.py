"""The node's own thread, which alone touches the outbox, the states and the commands.

Camera, network and update threads hand it work through one queue, and never wait for it.
"""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from queue import Empty, SimpleQueue

from plumewatch import cameras
from plumewatch.arrays import Frame
from plumewatch.connection import Message, Refused, Session
from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.link import Link
from plumewatch.node import clock
from plumewatch.node.clock import Stamp
from plumewatch.node.desk import refusal
from plumewatch.node.discovery import discovery
from plumewatch.node.messages import CameraHealth
from plumewatch.node.post import OpenCamera, Post
from plumewatch.node.recovery import Recovery
from plumewatch.node.reporter import retained_topics
from plumewatch.node.sender import Sender
from plumewatch.node.status import StatusKeeper
from plumewatch.node.storage import Storage
from plumewatch.node.supervisor import Supervisor
from plumewatch.settings import Settings
from plumewatch.topics import RESERVED_NAMES, NodeTopics, birth, is_name
from plumewatch.updates.updater import Updater

log = logging.getLogger(__name__)

TICK = 2.0
"""Seconds between rounds when nothing happens."""
FAREWELL = 3.0
SAVE_RETRY = 30.0
STUCK_RESTART_AFTER = 900.0
"""A restart blinds the other cameras for a moment, so a dead one may cause only so many."""
MAX_BACKLOG = 200
"""Messages from the broker are dropped while this much work is waiting."""


class Node:
    """Bad settings, keys and models raise here; a recording that cannot be read raises in `run`."""

    def __init__(self, settings: Settings, open_camera: OpenCamera = cameras.open_camera) -> None:
        self._settings = settings
        self._open_camera = open_camera
        self._topics = topics = NodeTopics(settings.node)
        self._birth = birth(settings.home_assistant.prefix)
        self._work: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._stopping = self._said_waiting = False
        self._supervisor = Supervisor()
        self._storage = Storage(settings.state_folder)
        wanted = [topics.camera("+").command, topics.camera("+").fault, self._birth]
        will = Message(topics.availability, b"offline", retained=True)
        session = Session(f"plumewatch-{settings.node}", wanted, self._on_message, will)
        self._link = Link(settings.broker.resolve(), session, self._wake)
        self._storage.claim()
        try:
            self._assemble(clock.now())
        except BaseException:
            self._storage.release()
            raise

    def _assemble(self, now: Stamp) -> None:
        settings, storage = self._settings, self._storage
        names = [camera.name for camera in settings.cameras]
        self._updater = Updater(
            settings.node,
            self._link,
            folder=storage.folder / "models",
            trusted=settings.trust,
            cameras=names,
            shipped=settings.model,
        )
        self._sender = sender = Sender(self._topics, storage, settings.limits, self._wake)
        self._posts = {
            camera.name: Post(settings.node, camera, storage, sender, self._updater, self._work.put)
            for camera in settings.cameras
        }
        self._status = StatusKeeper(settings.node, storage, sender, now)
        self._recovery = Recovery(settings.recovery, now.uptime)
        self._started = self._save_due = now.uptime
        self._update_states(now)
        sender.retain(self._topics.availability, b"online")  # After the states, which make it true.
        if settings.home_assistant.discovery:
            topic = self._topics.discovery(settings.home_assistant.prefix)
            sender.retain(topic, discovery(settings.node, names, self._status.version))

    def stop(self) -> None:
        """Make `run` return. Safe in any thread, and in a signal handler."""
        self._stopping = True
        self._wake()

    def latest_frame(self, camera: str) -> Frame | None:
        look = self._posts[camera].watcher.latest
        return look.frame if look else None

    def run(self) -> None:
        """Watch until stopped, or until every recording is over and its events are accepted."""
        posts = self._posts.values()
        with ExitStack() as cleanup:
            cleanup.callback(self._storage.release)
            for post in posts:
                cleanup.enter_context(post.open(self._open_camera))
            self._link.start()
            self._updater.start()
            threads = [
                post.watcher.start(post.camera, skips_itself=post.source.kind == "file") for post in posts
            ]
            self._supervisor.ready()
            log.info(
                "Node %s is watching %s", self._settings.node, ", ".join(str(post.source) for post in posts)
            )
            while not (self._stopping or self._finished()):
                self._round(TICK)
            self._stopping = True
            self._supervisor.stopping()
            broken = [post.camera.problem for post in posts if post.watcher.finished and post.camera.problem]
            for post in posts:
                post.camera.close()
            for thread in threads:
                thread.join(FAREWELL)
            self._leave()
        if broken:
            raise BadInput(broken[0])
        if self._needs_restart(clock.now()):
            raise PlumewatchError("a camera's driver has hung; exiting, to be started again")

    def _finished(self) -> bool:
        watching = not all(post.watcher.finished for post in self._posts.values())
        if watching or not self._work.empty():
            return self._needs_restart(clock.now())
        sender = self._sender
        if sender.outbox.waiting and not sender.connection and not self._said_waiting:
            self._said_waiting = True
            log.info("The recording is over; waiting for the broker to take %d events", sender.outbox.waiting)
        # With nothing to report, still give the broker a first chance to hear the states.
        settled = sender.connection is not None or self._link.failure is not None
        return settled and not sender.outbox.waiting and not (sender.album.waiting and sender.connection)

    def _needs_restart(self, now: Stamp) -> bool:
        allowed = self._supervisor.present and now.uptime - self._started > STUCK_RESTART_AFTER
        return allowed and any(post.camera.stuck for post in self._posts.values())

    def _leave(self) -> None:
        while not self._work.empty():
            self._round(0)
        self._updater.stop()
        self._status.refresh()
        self._round(0)
        self._sender.retain(self._topics.availability, b"offline")
        self._round(0)
        deadline = time.monotonic() + FAREWELL
        while self._sender.busy and time.monotonic() < deadline:
            self._round(0.1)
        if self._sender.busy and self._sender.connection:
            self._sender.connection.abort()  # "offline" may not have arrived, so leave it to the will.
        self._link.stop()
        self._sender.budget.save()
        if waiting := self._sender.outbox.waiting:
            fate = "kept for the next start" if self._sender.outbox.save_unsaved() else "NOT all saved"
            log.warning("%d unsent events are %s", waiting, fate)

    def _round(self, patience: float) -> None:
        try:
            self._work.get(timeout=patience)()
        except Empty:
            pass
        except Exception:  # A bug in one command or picture must not take the alarms down with it.
            log.exception("A piece of work failed")
        now = clock.now()
        if (connection := self._link.connection) is not self._sender.connection:
            self._sender.use(connection)
            if connection:
                self._greet(now)
        self._publish(now)
        self._link.urgent = self._sender.outbox.waiting > 0
        if self._storage.problem and now.uptime >= self._save_due:
            self._save_due = now.uptime + SAVE_RETRY
            self._sender.outbox.save_unsaved()
        # A broker that refuses the login was reached: resetting the modem would not help.
        self._recovery.update(bool(connection) or isinstance(self._link.failure, Refused), now.uptime)
        if not any(post.watcher.stalled for post in self._posts.values()):
            self._supervisor.alive(now.uptime)

    def _greet(self, now: Stamp) -> None:
        self._status.refresh()
        for post in self._posts.values():
            post.reporter.remind("reconnected", now)
        self._publish(now)
        self._updater.connected()

    def _publish(self, now: Stamp) -> None:
        self._update_states(now)
        self._sender.pump(now)

    def _update_states(self, now: Stamp) -> None:
        live = not self._stopping and any(post.source.kind != "file" for post in self._posts.values())
        health = {}
        for name, post in self._posts.items():
            view = post.view(others_go_on=live)
            post.reporter.update_states(view, post.watcher.drill, now)
            health[name] = CameraHealth(fps=post.watcher.frame_rate, fault=view.fault)
        if status := self._status.update(health, self._updater.versions(), now):
            self._sender.retain(self._topics.status, status.to_json())

    def _wake(self) -> None:
        if self._work.empty():
            self._work.put(lambda: None)

    def _on_message(self, message: Message) -> None:
        if self._updater.handles(message.topic):
            self._updater.receive(*message)
        elif message.payload and self._work.qsize() < MAX_BACKLOG:
            self._work.put(partial(self._receive, message))

    def _receive(self, message: Message) -> None:
        now = clock.now()
        if message.topic == self._birth:
            if message.payload == b"online" and not message.retained:
                self._sender.resend_states()
                for each in self._posts.values():
                    each.reporter.remind("dashboard started", now)
            return
        name = message.topic.split("/")[-2]
        topics, post = self._topics.camera(name), self._posts.get(name)
        if post and message.topic == topics.command:
            post.command(message, now)
        elif not post and is_name(name) and name not in RESERVED_NAMES:
            self._disown(name, message)

    def _disown(self, name: str, message: Message) -> None:
        """Answer for a camera that the settings do not have: its old states would claim that all is clear."""
        topics = self._topics.camera(name)
        if message.topic == topics.command:
            reply = refusal(message, f"no such camera; this node has {', '.join(self._posts)}")
            self._sender.answer(topics.reply, reply.to_json())
        elif message.retained:
            for topic in retained_topics(topics):
                self._sender.answer(topic, b"", retain=True)
