import gc
import os
import sys
from collections import Counter
from pathlib import Path

import pytest

from plumewatch import Detector, load_model
from plumewatch.synthetic.scenery import SyntheticScene

RATE = 30
CYCLE = 900 * RATE
"""Frames from one fire to the next; long enough for the slowest alarm to end."""


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@pytest.mark.heavy
@pytest.mark.timeout(3600)
def test_memory_does_not_grow_over_a_million_frames():
    clear, burning = SyntheticScene(), SyntheticScene(smoke_at=30, fire_at=40)
    detector, phases, marks = Detector(load_model()), Counter(), []
    for number in range(38 * CYCLE):
        t, age = number / RATE, number % CYCLE / RATE
        if not detector.skips(t):
            frame = burning.frame(age) if age < 90 else clear.frame(t)
            phases.update(event.event for event in detector.update(frame, t))
        if number % CYCLE == CYCLE - 1:
            gc.collect()
            marks.append((resident_mb(), sys.getallocatedblocks()))
    (early_mb, early_objects), (late_mb, late_objects) = marks[3], marks[-1]
    print(f"{number + 1} frames, {dict(phases)}: megabytes and objects from {marks[3]} to {marks[-1]}")
    assert phases["started"] >= 38
    assert phases["ended"] >= 38
    assert late_mb - early_mb < 2
    assert late_objects - early_objects < 2000
