"""A video or a folder of frames, played in real time.

Frames are read as they are taken, so a slow machine plays late but loses none, and a node finds
what `scan` finds.
"""

import logging
import threading
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from plumewatch.cameras.camera import Camera, Shot
from plumewatch.errors import BadInput
from plumewatch.media import shots

log = logging.getLogger(__name__)


def report_damage(error: BadInput) -> None:
    log.warning("%s", error)


class Playback(Camera):
    def __init__(self, footage: Iterator[shots.Shot]) -> None:
        self._footage = footage
        self._next = next(footage, None)  # Now, so that a file that cannot be read is refused at once.
        self._start: float | None = None
        self._over = threading.Event()
        self._problem: str | None = None

    def take(self, timeout: float) -> Shot | None:
        if self.ended or not (upcoming := self._next or self._read()):
            return None
        now = time.monotonic()
        if self._start is None:
            self._start = now - upcoming.t
        early = self._start + upcoming.t - now
        self._next = upcoming
        if self._over.wait(max(0, min(early, timeout))) or early > timeout:
            return None
        self._next = None
        return Shot(upcoming.t, partial(np.asarray, upcoming.frame))

    def close(self) -> None:
        self._over.set()

    @property
    def problem(self) -> str | None:
        return self._problem

    @property
    def ended(self) -> bool:
        return self._over.is_set()

    def _read(self) -> shots.Shot | None:
        try:
            return next(self._footage)
        except StopIteration:
            pass
        except (BadInput, OSError) as error:
            self._problem = str(error)
        self._over.set()
        return None
