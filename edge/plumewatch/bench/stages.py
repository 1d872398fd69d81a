"""Where the detector's time goes. It reads no clock itself, so its stages are wrapped from outside."""

import pkgutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

STAGES = {
    "shrink": ["detector:work_picture"],
    "sight": ["sight:SightMonitor.update"],
    "changes": ["watch:changed_window"],
    "scene": ["scene:Scene.look"],
    "network": ["network:Network.respond"],
    "regions": ["watch:find_regions"],
    "screen": ["review:Reviewer.opinion"],
    "verifier": ["review:patches", "review:describe", "verifier:Verifier.opinion"],
    "tracks": ["tracks:Tracks.update"],
    "other": ["detector:Detector.update"],
}
"""Functions under `plumewatch.detection`. A stage's time leaves out that of the stages it calls."""


class StageClock:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._within = 0.0

    @contextmanager
    def attached(self) -> Iterator[None]:
        with ExitStack() as undo:
            for stage, targets in STAGES.items():
                for target in targets:
                    module, _, path = target.partition(":")
                    holder, _, name = path.rpartition(".")
                    owner = pkgutil.resolve_name(f"plumewatch.detection.{module}:{holder}")
                    undo.callback(setattr, owner, name, getattr(owner, name))
                    setattr(owner, name, self._timed(stage, getattr(owner, name)))
            yield

    def _timed(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **keywords: Any) -> Any:
            outer, self._within = self._within, 0.0
            start = time.process_time()
            try:
                return function(*arguments, **keywords)
            finally:
                spent = time.process_time() - start
                self.seconds[stage] += spent - self._within
                self._within = outer + spent

        return timed
