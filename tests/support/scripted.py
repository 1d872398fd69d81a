"""The real node around a camera and a detector that do as a test says."""

import threading
import time
import uuid
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from plumewatch.boxes import Box
from plumewatch.cameras import Camera, Shot
from plumewatch.detection.sight import Sight
from plumewatch.events import KINDS, Event
from plumewatch.node.node import Node
from plumewatch.settings import parse_settings
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch.updates.updater import Updater

BOX = Box(0.7, 0.4, 0.8, 0.6)


class World:
    """What one camera faces. Change the attributes while the node runs."""

    def __init__(self, size=(48, 64), pause=0.02):
        self.burning = set()
        self.sight = Sight()
        self.problem = None
        self.error = None
        self.unblocked = threading.Event()
        self.unblocked.set()
        self.frame = np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8)
        self.pause = pause
        self.t = 0.0
        self.options = None


class SceneWorld(World):
    """A landscape, for the real detector."""

    scene = SyntheticScene(size=(320, 240))
    frame = property(lambda self: self.scene.frame(self.t), lambda self, frame: None)


class WorldCamera(Camera):
    """Its clock runs fast: half a second for every frame."""

    def __init__(self, world):
        self._world = world
        self._closed = threading.Event()

    def take(self, timeout):
        if self._closed.wait(self._world.pause) or self._world.problem:
            return None
        self._world.t += 0.5
        return Shot(self._world.t, lambda: self._world.frame)

    def close(self):
        self._closed.set()

    problem = property(lambda self: self._world.problem)
    ended = property(lambda self: self._closed.is_set())


class WorldDetector:
    model = SimpleNamespace(version="scripted")

    def __init__(self, world, options, open_alarms):
        self.world, self.options, self.open_alarms = world, options, list(open_alarms)
        self.block_scores = {kind: np.full((3, 4), 0.25) for kind in KINDS}

    sight = property(lambda self: self.world.sight)

    def skips(self, t):
        return False

    def update(self, frame, t):
        self.world.unblocked.wait()
        self.world.options = self.options
        if self.world.error:
            raise self.world.error
        burning = set(self.world.burning)
        ended = [
            Event("ended", e.kind, e.id, t, e.box, 0.1) for e in self.open_alarms if e.kind not in burning
        ]
        new = sorted(burning - {event.kind for event in self.open_alarms})
        started = [
            Event("started", kind, uuid.uuid4().hex, t, BOX, 0.9, ((1.0, 0.5), (0.0, 0.9))) for kind in new
        ]
        self.open_alarms = [event for event in self.open_alarms if event.kind in burning] + started
        return ended + started


def settings_for(url, state, cameras=({},), **more):
    """Node "barn", whose cameras are named "yard" unless they say otherwise."""
    cameras = [{"name": "yard", "source": f"usb:{index}", **camera} for index, camera in enumerate(cameras)]
    return parse_settings(
        {"node": "barn", "state_dir": state, "broker": {"url": url}, "cameras": cameras, **more}
    )


@contextmanager
def running(settings, *worlds, real_detector=False):
    """Run a node on a thread, with one world for each camera, and stop it cleanly."""
    by_name = {camera.name: world for camera, world in zip(settings.cameras, worlds, strict=True)}

    def detector(self, camera, options, open_alarms):
        return WorldDetector(by_name[camera], options, open_alarms)

    with patch.object(Updater, "detector", Updater.detector if real_detector else detector):
        cameras = iter(worlds)
        node = Node(settings, lambda source, **_: WorldCamera(next(cameras)))
        thread = threading.Thread(target=node.run)
        thread.start()
        try:
            yield node
        finally:
            for world in worlds:
                world.unblocked.set()
            node.stop()
            thread.join()


def let_frames_pass(world, frames=10):
    until = world.t + frames / 2
    while world.t < until:
        time.sleep(0.01)


def ask(heard, command, camera="yard", **fields):
    """Send a command and return its reply."""
    request = fields.pop("id", uuid.uuid4().hex)
    heard.publish(f"plumewatch/barn/{camera}/command", {"command": command, "id": request, **fields})
    return heard.wait_json(f"plumewatch/barn/{camera}/reply", lambda reply: reply["id"] == request)
