"""Where and when a staged fire starts."""

from numpy.random import Generator

from plumewatch_export.training.samples.take import HAZE, HEIGHT, WIDTH, Take


def ground(rng: Generator, take: Take) -> tuple[float, float] | None:
    """A place on the ground; seen from a lookout, most of the ground lies just under the horizon."""
    for _ in range(6):
        x = rng.uniform(8, WIDTH - 8)
        if take.outdoors:
            y = take.horizon[int(x)] + (rng.exponential(24) if rng.random() < 0.7 else -rng.uniform(0, HAZE))
        else:
            y = rng.uniform(0.3, 1.0) * HEIGHT - 1
        if 10 < y < HEIGHT:
            blue, _, red = take.frames[0][int(y), int(x)].tolist()
            if take.outdoors or not (blue > 120 and blue > red + 20):
                return x, y
    return None


def first_look(rng: Generator, take: Take) -> float:
    """When the fire starts, in looks; one time in five it was burning before the first."""
    if rng.random() < 0.2:
        return -rng.uniform(1, 25)
    return rng.uniform(0, max(len(take.frames) - 2.5, 0.5))
