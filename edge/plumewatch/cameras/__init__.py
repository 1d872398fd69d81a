"""Cameras, and recordings played as if they were cameras.

with open_camera(parse_source("rtsp://user:password@192.168.1.20/stream2")) as camera:
    while not camera.ended:
        if shot := camera.take(timeout=1):
            detector.update(shot.frame, shot.t)
        elif camera.problem:
            print("no frames:", camera.problem)
"""

from functools import partial

from plumewatch.cameras.camera import LIVE_PERIOD, Camera, Shot, Wanted
from plumewatch.cameras.live import Feed, LiveCamera
from plumewatch.cameras.source import Source, parse_source
from plumewatch.detection.options import DEFAULT_REACH
from plumewatch.media.shots import Skips, never

__all__ = ["Camera", "Shot", "Source", "Wanted", "open_camera", "parse_source"]


def open_camera(
    source: Source, *, reach: int = DEFAULT_REACH, interval: float | None = None, skips: Skips = never
) -> Camera:
    """Start a camera without waiting for it. Only a recording that cannot be read raises (BadInput).

    `interval` is the seconds between frames: a live camera's pace, or the same as `scan --interval`.
    `skips` spares a recording the conversion of frames that the detector would not look at. It is
    called from `take`, and once from here.
    """
    if source.kind == "file":
        from plumewatch.cameras.playback import Playback, report_damage
        from plumewatch.media.footage import read_footage

        return Playback(
            read_footage(source.path, interval, skips=skips, detail=reach, on_error=report_damage)
        )
    wanted = Wanted(reach, max(interval or 0, LIVE_PERIOD))
    return LiveCamera(str(source), partial(_feed, source, wanted), wanted.period)


def _feed(source: Source, wanted: Wanted) -> Feed:
    # Each kind loads only its own libraries, and does so on the camera's thread.
    if source.kind == "picamera":
        from plumewatch.cameras.picamera import picamera_feed

        return picamera_feed(source, wanted)
    if source.kind == "http":
        from plumewatch.cameras.web import web_feed

        return web_feed(source, wanted)
    from plumewatch.cameras.streams import rtsp_feed, usb_feed

    return usb_feed(source, wanted) if source.kind == "usb" else rtsp_feed(source, wanted)
