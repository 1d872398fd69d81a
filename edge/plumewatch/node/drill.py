"""A drill: a copy of the detector watches the live picture with a plume or flame drawn over it."""

import uuid
from dataclasses import replace

from plumewatch.arrays import Frame
from plumewatch.boxes import Box
from plumewatch.detection.detector import Detector
from plumewatch.events import Event, Kind
from plumewatch.synthetic.drill import Drill

PATIENCE = 60.0
LEAST_LOOKS = 12
"""For a camera that gives few frames in that time."""
_ROOTS = ((0.5, 0.75), (0.2, 0.75), (0.8, 0.75))


class DrillRun:
    def __init__(self, detector: Detector, kind: Kind, t: float) -> None:
        """`detector` is the copy. The drawing goes where it is furthest from real alarms."""
        burning = [event.box for event in detector.open_alarms]
        root = max(_ROOTS, key=lambda at: min((Box(*at, *at).gap(box) for box in burning), default=0))
        # The drill's place may be one that the operator has masked.
        detector.options = replace(detector.options, ignore={})
        self.detector = detector
        self.failed = False
        self._kind = kind
        self._drawing = Drill(kind, root=root)
        self._began = t
        self._looks = 0

    def look(self, frame: Frame, t: float) -> tuple[Event, Frame] | None:
        """The drill's alarm and the picture that raised it, once there is one."""
        drawn = self._drawing.draw(frame, t - self._began)
        self._looks += 1
        for event in self.detector.update(drawn, t):
            place = event.box.slices(*frame.shape[:2])
            if (event.event, event.kind) == ("started", self._kind) and (drawn[place] != frame[place]).any():
                return replace(event, id=f"drill-{uuid.uuid4().hex[:12]}"), drawn
        self.failed = t - self._began > PATIENCE and self._looks >= LEAST_LOOKS
        return None
