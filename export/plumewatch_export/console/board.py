"""What each node and camera last said of itself. The broker retains it, so it is not stored."""

from dataclasses import dataclass, field

from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.node.messages import CameraState, Status
from plumewatch.settings import MAX_CAMERAS
from plumewatch.updates.messages import Status as Models
from plumewatch_export.console.places import Place

MAX_NODES = 2000
MAX_CAMERAS_A_NODE = 2 * MAX_CAMERAS  # Renamed cameras linger until their node clears them.


@dataclass
class CameraCard:
    state: CameraState | None = None
    burning: set[Kind] = field(default_factory=set)
    seeing: bool = False


@dataclass
class NodeCard:
    online: bool | None = None
    status: Status | None = None
    models: Models | None = None
    contact: float | None = None
    cameras: dict[str, CameraCard] = field(default_factory=dict)


class Board:
    def __init__(self) -> None:
        self.nodes: dict[str, NodeCard] = {}

    def node(self, name: str) -> NodeCard:
        """Made on first use."""
        if name not in self.nodes and len(self.nodes) >= MAX_NODES:
            raise BadInput(f"the console shows at most {MAX_NODES} nodes")
        return self.nodes.setdefault(name, NodeCard())

    def camera(self, place: Place) -> CameraCard:
        """Made on first use."""
        cameras = self.node(place.node).cameras
        if place.camera not in cameras and len(cameras) >= MAX_CAMERAS_A_NODE:
            raise BadInput(f"the console shows at most {MAX_CAMERAS_A_NODE} cameras of a node")
        return cameras.setdefault(place.camera, CameraCard())

    def state(self, place: Place) -> CameraState | None:
        camera = node.cameras.get(place.camera) if (node := self.nodes.get(place.node)) else None
        return camera.state if camera else None

    def forget(self, node: str, camera: str | None = None) -> None:
        if camera is None:
            self.nodes.pop(node, None)
        elif node in self.nodes:
            self.nodes[node].cameras.pop(camera, None)
