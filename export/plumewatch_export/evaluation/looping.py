"""Making a short clip long."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

from plumewatch.arrays import Frame


def forward_and_back(frames: Iterable[tuple[float, Frame]], seconds: float) -> Iterator[tuple[float, Frame]]:
    """Play all the frames, then back and forth at the same pace until `seconds`, with no cut."""
    places: list[tuple[float, int]] = []
    # On disk, since a few minutes of frames are gigabytes.
    with tempfile.TemporaryFile() as store:
        t = 0.0
        for t, frame in frames:
            if t < seconds:
                places.append((t, store.tell()))
                np.save(store, frame)
            yield t, frame
        if t >= seconds or len(places) < 2:
            return
        steps = [*range(len(places) - 2, -1, -1), *range(1, len(places))]
        previous = places[-1][0]
        for step in itertools.cycle(steps):
            original, offset = places[step]
            t, previous = round(t + abs(original - previous), 6), original
            if t > seconds:
                return
            store.seek(offset)
            yield t, np.load(store)
