"""Raspberry Pi camera modules, through picamera2."""

import os
import time
from functools import partial
from typing import Any

import numpy as np

from plumewatch.cameras.camera import Wanted
from plumewatch.cameras.failures import READ_TIMEOUT
from plumewatch.cameras.live import Feed, idle_until
from plumewatch.cameras.source import Source
from plumewatch.errors import PlumewatchError, Unreachable
from plumewatch.media.shots import shrink_factor

FRAME_MICROSECONDS = 125_000
"""Slower than video, to save CPU and allow long exposures at night; a whole fraction of the period."""
MANUAL_FOCUS = 0
FORMAT = "RGB888"  # picamera2's name for blue, green, red.


def picamera_feed(source: Source, wanted: Wanted) -> Feed:
    camera = _open(int(source.place))
    try:
        camera.configure(_configuration(camera, wanted))
        if camera.camera_config["main"]["format"] != FORMAT:  # libcamera swaps a format without a word.
            raise PlumewatchError("this is not a Raspberry Pi camera module; for a webcam use the source usb")
        camera.start()
        frame = camera.capture_array("main", wait=READ_TIMEOUT)
        # Only now: exposure settles in a number of frames, so the first would come late at this rate.
        if "FrameDurationLimits" in camera.camera_controls:
            camera.set_controls({"FrameDurationLimits": (FRAME_MICROSECONDS, FRAME_MICROSECONDS)})
        while True:
            turn = time.monotonic() + wanted.period
            yield partial(np.asarray, frame)
            yield from idle_until(turn)
            # picamera2 keeps only the newest frame, and copies none that is not asked for.
            frame = camera.capture_array("main", wait=READ_TIMEOUT)
    except TimeoutError:
        raise Unreachable("the camera sends no pictures; check both ends of its ribbon cable") from None
    except (RuntimeError, OSError) as error:
        raise Unreachable(f"the camera failed: {error}") from None
    finally:
        camera.cancel_all_and_flush()  # A capture that timed out is still queued, and would block closing.
        camera.close()


def _open(number: int) -> Any:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    try:
        from picamera2 import Picamera2
    except ImportError:
        raise PlumewatchError(
            "picamera2 is not installed; run apt install python3-picamera2 --no-install-recommends, "
            "and make the virtual environment with --system-site-packages"
        ) from None
    except ValueError:
        raise PlumewatchError(
            "picamera2 was built for another NumPy; uninstall NumPy from the virtual environment"
        ) from None
    if number >= len(Picamera2.global_camera_info()):
        raise Unreachable(
            "no such camera was found; check its ribbon cable, that this user is in the group 'video', "
            "and rpicam-hello --list-cameras"
        )
    try:
        return Picamera2(number)
    except (RuntimeError, OSError):
        raise Unreachable(
            "the camera cannot be opened; stop any other program that uses it, such as the plumewatch service"
        ) from None


def _configuration(camera: Any, wanted: Wanted) -> Any:
    width, height = camera.sensor_resolution
    factor = shrink_factor(width, height, wanted.reach)
    # Left to itself, picamera2 picks a small sensor mode that crops the view. The binned one sees it all.
    binning = min(factor, 2)
    controls = {}
    if "LensPosition" in camera.camera_controls:
        # Autofocus hunts in smoke and at night. 0 dioptres is infinity.
        controls = {"AfMode": MANUAL_FOCUS, "LensPosition": 0.0}
    return camera.create_video_configuration(
        main={"size": (width // factor, height // factor), "format": FORMAT},
        sensor={"output_size": (width // binning, height // binning)},
        raw=None,
        buffer_count=3,
        controls=controls,
    )
