"""What every camera offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from plumewatch.arrays import Frame

LIVE_PERIOD = 0.5
"""Seconds between the frames of a live camera: as often as the detector looks."""


class Shot:
    """One frame. Its pixels are converted when they are first asked for, so a skipped one costs nothing."""

    def __init__(self, t: float, convert: Callable[[], Frame]) -> None:
        self.t = t
        """Rising seconds: `time.monotonic()` for a live camera, from the first frame for a recording."""
        self._convert = convert
        self._frame: Frame | None = None

    @property
    def frame(self) -> Frame:
        if self._frame is None:
            self._frame = self._convert()
        return self._frame


@dataclass(frozen=True)
class Wanted:
    """How much of a camera's output the detector can use."""

    reach: int
    period: float


class Camera(ABC):
    """One thread calls `take`; any thread may read the rest, or close it."""

    @abstractmethod
    def take(self, timeout: float) -> Shot | None:
        """The next frame, or None if there is none within `timeout` seconds. No frame is given twice."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the camera and wake a waiting `take`. Returns within about a second."""

    @property
    @abstractmethod
    def problem(self) -> str | None:
        """Why there are no frames, fit to be published; None while they come."""

    @property
    @abstractmethod
    def ended(self) -> bool:
        """No frame will ever come: the recording is over, or the camera was closed."""

    @property
    def stuck(self) -> bool:
        """Reopening has hung in the driver again and again: only a new process may free the camera."""
        return False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
