"""Everything that belongs to one camera."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from plumewatch.cameras import Camera, Source, parse_source
from plumewatch.connection import Message
from plumewatch.errors import BadInput
from plumewatch.media.shots import Skips
from plumewatch.node import clock
from plumewatch.node.clock import Stamp
from plumewatch.node.controls import Controls
from plumewatch.node.desk import Desk
from plumewatch.node.reporter import Reporter
from plumewatch.node.sender import Sender
from plumewatch.node.storage import Storage
from plumewatch.node.watcher import Attachments, Finding, View, Watcher
from plumewatch.settings import CameraSettings
from plumewatch.updates.updater import Updater


class OpenCamera(Protocol):
    def __call__(self, source: Source, /, *, reach: int, interval: float | None, skips: Skips) -> Camera: ...


class Post:
    """Lives on the node's thread; `call` is how its watcher's thread gets work done there."""

    def __init__(
        self,
        node: str,
        settings: CameraSettings,
        storage: Storage,
        sender: Sender,
        updater: Updater,
        call: Callable[[Callable[[], None]], None],
    ) -> None:
        try:
            self.source = parse_source(settings.source)
        except BadInput as error:
            raise BadInput(f"{settings.name}: {error}") from None
        self.name = settings.name
        self._settings = settings
        self._sender = sender
        controls = Controls(settings, storage)
        self.reporter = Reporter(node, settings, controls, sender, clock.now())
        self.watcher = Watcher(
            settings.name,
            lambda open_alarms: updater.detector(settings.name, controls.options, open_alarms),
            self.reporter.open_alarms(),
            lambda news: call(partial(self._hear, news)),
        )
        self._desk = Desk(self.watcher, controls, sender)

    def open(self, open_camera: OpenCamera) -> Camera:
        self.camera = open_camera(
            self.source,
            reach=self._settings.reach,
            interval=self._settings.interval,
            skips=lambda t: self.watcher.detector.skips(t),
        )
        return self.camera

    def view(self, others_go_on: bool) -> View:
        view = self.watcher.view
        if self.watcher.finished and others_go_on and not view.fault:
            return View(fault="no frames: the recording has ended")
        return view

    def command(self, message: Message, now: Stamp) -> None:
        self._sender.answer(self.reporter.topics.reply, self._desk.answer(message, now).to_json())

    def _hear(self, news: Finding | Attachments | None) -> None:
        if isinstance(news, Finding):
            self.reporter.report(news)
        elif isinstance(news, Attachments):
            self.reporter.attach(news)
