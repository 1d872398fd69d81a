"""What staged smoke, flame and nuisances do to a take and its labels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.detection.pace import FAR, NEAR
from plumewatch.synthetic.layer import flat
from plumewatch_export.training.samples import flames, nuisances, smokes
from plumewatch_export.training.samples.corpus import Reel
from plumewatch_export.training.samples.labels import CLEAR, SOMEWHERE, block_maximum
from plumewatch_export.training.samples.take import GRID, SHAPE, WIDTH, Take

LOOKS, HORIZON = 8, 90
ORANGE, SKY = (40, 160, 250), (200, 160, 130)
seeds = st.integers(0, 10_000).map(np.random.default_rng)


def plain_take(colour, pace=NEAR):
    frames = [flat(colour, SHAPE) for _ in range(LOOKS)]
    return Take(frames, np.zeros((LOOKS, 2, *GRID), np.uint8), pace, np.full(WIDTH, HORIZON), pace is FAR)


def flame_photo():
    label = np.full((60, 60, 2), CLEAR, np.uint8)
    label[10:50, 10:50, 1] = SOMEWHERE
    return Reel("photo", [flat(ORANGE, (60, 60))], [0.0], [label])


@pytest.mark.parametrize("lifted", [False, True])
@given(rng=seeds)
def test_flame_is_demanded_only_where_it_changed_the_picture(lifted, rng):
    take = plain_take((70, 70, 70))
    flames.lifted_flame(rng, take, flame_photo()) if lifted else flames.rendered_flame(rng, take)
    for frame, labels in zip(take.frames, take.labels, strict=True):
        changed = block_maximum((frame != 70).any(axis=2).view(np.uint8))
        assert changed[labels[1] >= SOMEWHERE].all()


def test_flame_is_demanded_before_grey_and_seldom_before_its_own_colour():
    def demanded(backdrop):
        takes = [plain_take(backdrop) for _ in range(20)]
        for seed, take in enumerate(takes):
            flames.lifted_flame(np.random.default_rng(seed), take, flame_photo())
        return sum(take.labels[-1, 1].max() >= SOMEWHERE for take in takes)

    assert demanded((70, 70, 70)) >= 18 and demanded(ORANGE) <= 12


@given(seeds)
def test_sooty_smoke_is_dark_and_stays_over_the_horizon(rng):
    take = plain_take(SKY, FAR)
    smokes.sooty_smoke(rng, take)
    last = take.frames[-1]
    assert last.mean() <= np.mean(SKY) + 0.01 and (last[HORIZON + 5 :] == SKY).all()


def test_an_insect_shows_and_is_labelled_clear():
    take = plain_take((120, 120, 120))
    nuisances.crawler(np.random.default_rng(0), take)
    assert np.ptp(take.frames[-1]) > 20 and not take.labels.any()
