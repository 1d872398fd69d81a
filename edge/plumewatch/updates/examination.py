"""What a new model must do before it may watch. Run as a program, so that a crash harms nothing.

python -m plumewatch.updates.examination MODEL [ADAPTATION]

The last line of its output is `PASSED`, or the reason for the refusal.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

from plumewatch.detection.detector import Detector
from plumewatch.detection.pace import NEAR
from plumewatch.detection.watch import FULL_PASS_INTERVAL
from plumewatch.errors import BadInput
from plumewatch.events import KINDS, Kind
from plumewatch.model import Model
from plumewatch.synthetic.drill import Drill
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch.updates.vetting import PASSED

CLEAR_SECONDS = 2 * FULL_PASS_INTERVAL  # In a still scene, only the full passes run the network.
DRILL_SECONDS = 45.0
CPU_SECONDS_A_FRAME = 0.8 * NEAR.period  # Any more, and this machine would fall behind its camera.

_DRILLS: dict[Kind, str] = {"smoke": "plume", "fire": "flame"}


def examine(model: Model) -> None:
    """Raise `BadInput` unless the model is sound, quick, quiet on a clear scene, and finds both drills."""
    model.self_test()
    scene, calm = SyntheticScene(), Detector(model)
    costs: list[float] = []

    def starts(detector: Detector, t: float, drill: Drill | None = None) -> set[Kind]:
        frame = drill.draw(scene.frame(t), t - CLEAR_SECONDS) if drill else scene.frame(t)
        began = time.process_time()
        events = detector.update(frame, t)
        costs.append(time.process_time() - began)
        # The first frames are dear, so the budget is for the mean of at least ten.
        if sum(costs) > CPU_SECONDS_A_FRAME * max(len(costs), 10):
            mean = sum(costs) / len(costs)
            raise BadInput(f"it is too slow: {mean:.2f} s a frame, and the budget is {CPU_SECONDS_A_FRAME} s")
        return {event.kind for event in events if event.event == "started"}

    for t in _times(0, CLEAR_SECONDS):
        if raised := starts(calm, t):
            raise BadInput(f"it raised a {min(raised)} alarm on a clear scene")
    for kind in KINDS:
        detector = calm.copy()
        costs.clear()  # Still frames cost next to nothing, and would hide a slow network.
        if not any(kind in starts(detector, t, Drill(kind)) for t in _times(CLEAR_SECONDS, DRILL_SECONDS)):
            raise BadInput(f"it is blind: it missed the drill's {_DRILLS[kind]}")


def _times(start: float, seconds: float) -> list[float]:
    return [start + step * NEAR.period for step in range(round(seconds / NEAR.period))]


def main(model_path: str, adaptation_path: str | None = None) -> None:
    # If memory runs out, the kernel is to kill this process and not the node.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        model = Model.from_bytes(Path(model_path).read_bytes())
        examine(model.adapted(Path(adaptation_path).read_bytes()) if adaptation_path else model)
    except BadInput as error:
        print(*str(error).split())
    except Exception as error:
        print(f"it crashed in its examination: {type(error).__name__}:", *str(error).split())
    else:
        print(PASSED)


if __name__ == "__main__":
    main(*sys.argv[1:])
