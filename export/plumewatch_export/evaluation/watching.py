"""Running a model over clips and photos, on every core."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
from tqdm import tqdm

from plumewatch.detection.detector import Detector
from plumewatch.detection.options import Options
from plumewatch.detection.photo import score_photo
from plumewatch.errors import BadInput
from plumewatch.events import Event, Kind
from plumewatch.model import load_model
from plumewatch_export.datasets.clips import Clip
from plumewatch_export.datasets.stills import Still
from plumewatch_export.evaluation.looping import forward_and_back

Item = TypeVar("Item")
Result = TypeVar("Result")

_PHOTOS_A_TASK = 32
cached_model = cache(load_model)


class Watched(NamedTuple):
    events: list[Event]
    seconds: float


def watch_clip(detector: Detector, clip: Clip, loop_s: float = 0.0) -> Watched:
    """Run a fresh detector over a clip. A clear one shorter than `loop_s` is looped to that length."""
    frames = ((t, frame) for t, frame, _ in clip.frames(detector.skips, detector.options.reach))
    events: list[Event] = []
    t = 0.0
    for t, frame in forward_and_back(frames, loop_s) if loop_s and clip.is_clear else frames:
        events += detector.update(frame, t)
    return Watched(events, t)


@dataclass(frozen=True)
class Watcher:
    """A file that cannot be read gives its error in place of a result."""

    model: Path | None
    options: Options
    loop_s: float = 0.0
    adaptation: Path | None = None

    def clips(self, clips: Sequence[Clip]) -> list[Watched | BadInput]:
        return in_parallel(self._clip, clips, "clip", 1)

    def stills(self, stills: Sequence[Still]) -> list[dict[Kind, float] | BadInput]:
        return in_parallel(self._still, stills, "photo", _PHOTOS_A_TASK)

    def _clip(self, clip: Clip) -> Watched:
        return watch_clip(
            Detector(cached_model(self.model, self.adaptation), self.options), clip, self.loop_s
        )

    def _still(self, still: Still) -> dict[Kind, float]:
        return dict(score_photo(cached_model(self.model), still.read(self.options.reach)).scores)


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], unit: str, chunk: int
) -> list[Result | BadInput]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = max(1, min(cores, len(items) // chunk))
    # Spawned, since a fork would inherit locks held by OpenCV's and onnxruntime's threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        results: Iterator[Result | BadInput] = pool.map(partial(_attempt, work), items, chunksize=chunk)
        return list(tqdm(results, total=len(items), unit=unit, leave=False, disable=None))
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback.


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | BadInput:
    try:
        return work(item)
    except BadInput as error:
        return error
