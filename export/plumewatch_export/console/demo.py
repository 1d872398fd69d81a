"""`plumewatch demo --console`: real nodes on rendered scenes, an embedded broker and a throw-away key."""

import logging
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from plumewatch.arrays import Frame
from plumewatch.broker import Broker
from plumewatch.node.node import Node
from plumewatch.settings import parse_settings
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch_export.console.server import Setup, serve
from plumewatch_export.demo.billboard import Billboard, tuned_brightness
from plumewatch_export.demo.broker import embedded_broker
from plumewatch_export.demo.camera import Scene, scene_camera
from plumewatch_export.releases.signing import PUBLIC_KEY, SECRET_KEY, generate_keys

_PAINT = (170, 170, 170)
_STORY = """\
Every scene is SYNTHETIC, and nothing is kept. Ctrl-C stops the demo.
  ridge and tower  see one plume, so their bearings cross
  depot            alarms on a billboard: mark that false, then teach the camera
  barn             gets its lens covered, and reports that within a minute
  vineyard         stays quiet: draw an area to ignore, or run a drill"""


@dataclass(frozen=True)
class _Covered:
    scene: Scene
    since: float

    def frame(self, t: float) -> Frame:
        frame = self.scene.frame(t)
        return frame if t < self.since else cv2.blur(frame, (99, 99)) // 8 + 60


class _Roadside:
    """Gives the billboard a frame and legs, so that a person can tell it from a fire."""

    _billboard = Billboard(lit_at=9, size=(640, 480))

    def frame(self, t: float) -> Frame:
        frame = self._billboard.frame(t)
        cv2.rectangle(frame, (88, 236), (232, 404), _PAINT, 4)
        cv2.putText(frame, "GRILL", (122, 262), cv2.FONT_HERSHEY_SIMPLEX, 0.9, _PAINT, 2, cv2.LINE_AA)
        for x in (112, 208):
            cv2.line(frame, (x, 404), (x, 444), _PAINT, 5)
        return frame


def run_demo(port: int, say: Callable[[str], None]) -> None:
    def announce(url: str) -> None:
        say(f"Open {url}\n\n{_STORY}")
        # With no desktop, a text browser would take over the terminal.
        if sys.stdout.isatty() and (sys.platform == "darwin" or os.environ.get("DISPLAY")):
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    # The embedded broker drops a client that connects while another subscribes. It is back at once.
    logging.getLogger("plumewatch.link").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="plumewatch-demo-") as name, embedded_broker() as broker:
        folder = Path(name)
        generate_keys(folder)
        tuned_brightness()
        with ExitStack() as nodes:
            for node, (camera, scene) in _sites().items():
                nodes.enter_context(_running(node, camera, scene, broker, folder))
            key = folder / SECRET_KEY
            serve(Setup(broker, folder / "console", port=port, key=key, label="Synthetic demo"), announce)


def _sites() -> dict[str, tuple[dict[str, object], Scene]]:
    lookout = {"field_of_view": 60.0}
    return {
        "ridge": (
            {"name": "north", "latitude": 43.50, "longitude": 5.45, "heading": 40.0, **lookout},
            SyntheticScene(seed=1, smoke_at=6),
        ),
        "tower": (
            {"name": "west", "latitude": 43.51, "longitude": 5.54, "heading": 310.0, **lookout},
            SyntheticScene(seed=2, smoke_at=9),
        ),
        "depot": ({"name": "gate", "sensitivity": 0.35}, _Roadside()),
        "barn": ({"name": "door"}, _Covered(SyntheticScene(seed=4), since=6)),
        "vineyard": ({"name": "south"}, SyntheticScene(seed=5)),
    }


@contextmanager
def _running(
    name: str, camera: dict[str, object], scene: Scene, broker: Broker, folder: Path
) -> Iterator[None]:
    settings = {
        "node": name,
        "state_dir": folder / name,
        "trust": [str(folder / PUBLIC_KEY)],
        "broker": {"url": str(broker)},
        "cameras": [{"source": "synthetic", **camera}],
    }
    node = Node(parse_settings(settings), lambda source, **_: scene_camera(scene))
    thread = threading.Thread(target=node.run, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        node.stop()
        thread.join()
