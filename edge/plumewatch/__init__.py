"""Smoke and fire detection for fixed cameras.

import cv2
from plumewatch import Detector, load_model

detector = Detector(load_model())
video = cv2.VideoCapture("barn.mp4")
while (frame := video.read()[1]) is not None:
    for event in detector.update(frame, video.get(cv2.CAP_PROP_POS_MSEC) / 1000):
        print(event.event, event.kind, event.t, event.box)
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# onnxruntime reads this as it loads; its own switch can come too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from plumewatch.detection.detector import Detector
    from plumewatch.detection.options import Options
    from plumewatch.errors import BadInput
    from plumewatch.events import Event
    from plumewatch.model import Model, load_model

__all__ = ["BadInput", "Detector", "Event", "Model", "Options", "load_model"]

_HOMES = {
    "BadInput": "errors",
    "Detector": "detection.detector",
    "Event": "events",
    "Model": "model",
    "Options": "detection.options",
    "load_model": "model",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts without NumPy and OpenCV.
    if name not in _HOMES:
        raise AttributeError(f"module 'plumewatch' has no attribute {name!r}")
    return getattr(import_module(f"plumewatch.{_HOMES[name]}"), name)
