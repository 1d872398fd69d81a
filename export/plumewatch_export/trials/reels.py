"""Real clips as endless footage, and which of them suit a trial."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2

from plumewatch.arrays import Frame
from plumewatch.detection.picture import shrink, work_size
from plumewatch_export.datasets.clips import Clip

Footage: TypeAlias = Callable[[float], Frame]
"""The frame at each time. The caller may draw on it."""

_REAL_TIME_GAP = 1.0
"""Frames further apart are a time-lapse."""
_MOST_FRAMES = 900


@dataclass(frozen=True)
class Reel:
    """Frames at the detector's working size, played forward and back. A time-lapse is cross-faded."""

    times: list[float]
    frames: list[Frame]

    @classmethod
    def of(cls, clip: Clip, until: float = math.inf, gap: float = 0.0) -> "Reel":
        """The frames before `until`, at least `gap` seconds apart."""
        times: list[float] = []
        frames: list[Frame] = []
        for t, frame, _ in clip.frames(lambda t: bool(times) and t - times[-1] < gap, detail=320):
            if times and (t >= until or len(times) == _MOST_FRAMES):
                break
            size = frames[0].shape[1::-1] if frames else work_size(frame.shape[1], frame.shape[0])
            times.append(t)
            frames.append(shrink(frame, (size[0], size[1])))
        return cls(times, frames)

    @property
    def seconds(self) -> float:
        return self.times[-1]

    def __call__(self, t: float) -> Frame:
        t = self.seconds - abs(t % (2 * self.seconds) - self.seconds) if self.seconds else 0.0
        index = max(bisect.bisect_right(self.times, t + 1e-6) - 1, 0)
        if (
            index + 1 == len(self.times)
            or (gap := self.times[index + 1] - self.times[index]) <= _REAL_TIME_GAP
        ):
            return self.frames[index].copy()
        later = (t - self.times[index]) / gap
        return cv2.addWeighted(self.frames[index], 1 - later, self.frames[index + 1], later, 0)


def clear_reel(clip: Clip) -> Reel:
    """The part of a clip that shows no fire; of a video, half a minute at most."""
    until = math.inf if clip.is_clear else clip.onset_s or 0.0
    return Reel.of(clip, until if clip.is_lookout else min(until, 30), gap=0.19)


def is_close(clip: Clip) -> bool:
    """Whether it was filmed in real time from a fixed camera."""
    return clip.camera == "fixed" and not clip.is_lookout and (clip.interval_s or 0) <= _REAL_TIME_GAP


def one_a_scene(clips: Sequence[Clip]) -> list[Clip]:
    return list({clip.scene: clip for clip in clips}.values())


def lookouts(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if clip.is_lookout]


def close_fires(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if is_close(clip) and "yes" in (clip.smoke, clip.fire)]


def backdrops(clips: Sequence[Clip]) -> list[Clip]:
    """A clear view of each scene, to draw on."""
    return one_a_scene([clip for clip in clips if clip.is_clear and (is_close(clip) or clip.is_lookout)])


def lit(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in backdrops(clips) if clip.light != "night"]


def near(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in lit(clips) if not clip.is_lookout]


def outdoors(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in lit(clips) if clip.light != "indoor"]
