import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.synthetic.drill import Drill
from plumewatch.synthetic.flame import Flame
from plumewatch.synthetic.plume import Plume
from plumewatch.synthetic.scenery import SyntheticScene

CANVAS = np.zeros((240, 320, 3), np.uint8)


@given(st.integers(0, 10_000), st.sampled_from([-1, 1]))
def test_a_plume_grows_upward_and_downwind_and_thins_at_its_edge(seed, wind):
    plume = Plume((160, 200), size=100, life=10, lean=0.8 * wind, seed=seed)
    young, grown = (plume.layer(age).coverage(CANVAS) for age in (2, 12))
    rows, columns = np.nonzero(grown > 0.1)
    assert plume.layer(0) is None
    assert grown.sum() > 3 * young.sum()
    assert rows.mean() < 180 and (columns.mean() - 160) * wind > 10
    assert np.count_nonzero((grown > 0.05) & (grown < 0.6)) > 100


@given(st.integers(0, 10_000))
def test_a_flame_flickers_in_one_place(seed):
    flame = Flame((160, 200), 30, 60, seed=seed)
    now, later = (flame.layer(t).coverage(CANVAS) for t in (1, 1.5))
    assert np.abs(now - later).sum() > 0.05 * now.sum()
    assert min(now[195, 160], later[195, 160]) > 0.9


@given(
    st.sampled_from(["smoke", "fire"]),
    st.floats(0, 1),
    st.floats(0, 1),
    st.integers(1, 90),
    st.floats(0, 1e5),
)
def test_a_drill_at_any_place_and_age_leaves_the_live_frame_alone(kind, x, y, side, age):
    frame = np.full((side, 2 * side, 3), 90, np.uint8)
    assert Drill(kind, (x, y)).draw(frame, age).shape == frame.shape
    assert (frame == 90).all()


def test_drill_smoke_shows_against_dark_and_pale_walls():
    for wall in (30, 220):
        assert np.abs(Drill("smoke").draw(CANVAS + wall, 8).astype(int) - wall).max() > 100


def test_a_scene_repeats_for_its_seed():
    first, again, other = (SyntheticScene(seed, 0, 0, (96, 64)).frame(3) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
