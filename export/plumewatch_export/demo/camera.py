"""Stand-ins for a camera."""

from itertools import count
from pathlib import Path
from typing import Protocol

from plumewatch.arrays import Frame
from plumewatch.cameras import Camera, Shot, Source, open_camera
from plumewatch.cameras.camera import LIVE_PERIOD
from plumewatch.cameras.playback import Playback, report_damage
from plumewatch.media import shots
from plumewatch.media.footage import read_footage


class Scene(Protocol):
    def frame(self, t: float, /) -> Frame: ...


def scene_camera(scene: Scene) -> Camera:
    """Renders the scene in real time, for ever."""
    return Playback(shots.Shot(t, scene.frame(t), Path("synthetic")) for t in count(0, LIVE_PERIOD))


def hurried_camera(source: Source, /, *, reach: int, interval: float | None, skips: shots.Skips) -> Camera:
    """As `open_camera`, but a recording plays as fast as it is watched: a lookout's can span hours."""
    if source.kind != "file":
        return open_camera(source, reach=reach, interval=interval)
    return _Hurried(read_footage(source.path, interval, skips=skips, detail=reach, on_error=report_damage))


class _Hurried(Playback):
    def take(self, timeout: float) -> Shot | None:
        self._start = float("-inf")  # Every frame is overdue.
        return super().take(timeout)
