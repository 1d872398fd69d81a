"""`plumewatch demo --console`: real nodes on rendered scenes, an embedded broker and a throw-away key."""

import tempfile
import threading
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
from plumewatch_export.demo.broker import embedded_broker
from plumewatch_export.demo.camera import Scene, scene_camera
from plumewatch_export.releases.signing import PUBLIC_KEY, SECRET_KEY, generate_keys

_STORY = """\
Every scene is SYNTHETIC, and nothing is kept. Ctrl-C stops the demo.
  ridge and tower  see one plume, so their bearings cross
  dairy            alarms on steam: mark that false, then teach the camera
  barn             gets its lens covered
  vineyard         stays quiet: draw an area to ignore, or run a drill"""


@dataclass(frozen=True)
class _Covered:
    scene: Scene
    since: float

    def frame(self, t: float) -> Frame:
        frame = self.scene.frame(t)
        return frame if t < self.since else cv2.blur(frame, (99, 99)) // 8 + 60


def run_demo(port: int, say: Callable[[str], None]) -> None:
    def announce(url: str) -> None:
        say(f"Open {url}\n\n{_STORY}")

    with tempfile.TemporaryDirectory(prefix="plumewatch-demo-") as name, embedded_broker() as broker:
        folder = Path(name)
        generate_keys(folder)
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
        "dairy": ({"name": "yard"}, SyntheticScene(seed=3, smoke_at=9)),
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
