"""Does a camera give frames, often enough, with something to see in them?"""

import time
from collections.abc import Iterator

import cv2

from plumewatch.arrays import Frame
from plumewatch.cameras import Camera, open_camera, parse_source
from plumewatch.detection.sight import FAULT_SECONDS, SightMonitor, focus
from plumewatch.doctor.finding import Finding
from plumewatch.errors import PlumewatchError
from plumewatch.settings import CameraSettings

WATCH_SECONDS = 4.0
SLOW_FRAMES = 4
"""Half of what a sound camera gives in that time."""

_FIXES = {
    "covered": "take off the lens cap or film, and clear whatever is in front of the camera",
    "blurred": "clean the lens and its window, then turn the lens until the focus reading is highest",
}


def check_camera(settings: CameraSettings) -> Iterator[Finding]:
    subject = f"camera {settings.name}"
    try:
        source = parse_source(settings.source)
        with open_camera(source, reach=settings.reach, interval=settings.interval) as camera:
            while not ((shot := camera.take(0.1)) or camera.problem or camera.ended):
                pass
            if shot is None:
                reason, _, fix = (camera.problem or "it has no frames").partition("; ")
                fix = fix or "check the camera's power, cable and address"
                yield Finding("FAIL", subject, f"{source}: {reason}", fix)
                return
            frame, count = shot.frame, None
            if source.kind != "file" and not settings.interval:
                frame, count = _watch(camera, frame)
    except (PlumewatchError, OSError) as error:
        yield Finding("FAIL", subject, str(error), "correct its source")
        return

    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    yield Finding("ok", subject, f"{source}, read at {grey.shape[1]}x{grey.shape[0]}, focus {focus(grey):g}")
    if count is not None and count < SLOW_FRAMES:
        yield Finding(
            "warn",
            subject,
            f"only {count} more frames in {WATCH_SECONDS:g} s, so a near fire would be found late",
            "use the camera's smaller stream or a better link; if it is meant to be slow, set its interval",
        )
    # The same picture twice stands for a fault that has lasted, and saves waiting for it.
    monitor = SightMonitor()
    sight = [monitor.update(grey, t, smoke_suspected=False) for t in (0, FAULT_SECONDS)][-1]
    if sight.fault:
        yield Finding("FAIL", subject, f"the picture looks {sight.fault}", _FIXES[sight.fault])
    elif sight.too_dark_for_smoke:
        fix = "if it is not night, look for a cover; at night, add a lamp or infrared light"
        yield Finding("warn", subject, "too dark to see smoke, though flame would show", fix)


def _watch(camera: Camera, frame: Frame) -> tuple[Frame, int]:
    """The newest frame, by when exposure has settled, and how many came."""
    count, end = 0, time.monotonic() + WATCH_SECONDS
    while (left := end - time.monotonic()) > 0:
        if shot := camera.take(left):
            frame, count = shot.frame, count + 1
    return frame, count
