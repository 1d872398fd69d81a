"""An RTSP camera shows nothing until its next key frame, so it waits for that while the node loads."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Self

from plumewatch.cameras import Camera, Source, open_camera, parse_source
from plumewatch.errors import BadInput
from plumewatch.media.shots import Skips
from plumewatch.settings import CameraSettings


class HeadStart:
    """Opens the RTSP cameras now. `open_camera` hands each over once; any that are left close at the end."""

    def __init__(self, cameras: Iterable[CameraSettings]) -> None:
        self._opened: dict[tuple[Source, int, float | None], list[Camera]] = {}
        for each in cameras:
            with suppress(BadInput):  # The node reports it, with the camera's name.
                if (source := parse_source(each.source)).kind == "rtsp":
                    # Here, so that the camera's thread imports nothing while this one imports the rest.
                    import_module("plumewatch.cameras.streams")
                    camera = open_camera(source, reach=each.reach, interval=each.interval)
                    self._opened.setdefault((source, each.reach, each.interval), []).append(camera)

    def open_camera(self, source: Source, /, *, reach: int, interval: float | None, skips: Skips) -> Camera:
        if opened := self._opened.get((source, reach, interval)):
            return opened.pop()
        return open_camera(source, reach=reach, interval=interval, skips=skips)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for cameras in self._opened.values():
            for camera in cameras:
                camera.close()
