import numpy as np
import pytest
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.errors import BadInput
from plumewatch.features.decisions import Bilinear
from plumewatch_export.learners.mhks import HINGE_CORNER, Mhks, SemiMhks, soft_margin

PATTERN = np.outer([1, -1, 0.5], [1, 0, -1, 0.5])


def blocks(count, seed=0, gap=0.5):
    """Centred and of unit root mean square, so that the estimators' own scaling changes nothing."""
    y = np.where(np.arange(count) % 2, 1, -1)
    matrices = np.random.default_rng(seed).normal(size=(count, 3, 4)) + gap * y[:, None, None] * PATTERN
    matrices -= matrices.mean(axis=0)
    return matrices / matrices.std(), y


def scores(rule, matrices):
    return np.array([rule.u @ matrix @ rule.v + rule.b for matrix in matrices])


def hinge(margins):
    short = np.maximum(1 - margins, 0)
    return np.where(short < HINGE_CORNER, short**2 / 2 / HINGE_CORNER, short - HINGE_CORNER / 2)


def test_integer_scores_do_not_overflow():
    random = np.random.default_rng(0)
    matrices = random.integers(0, 256, (2, 5, 9, 32), dtype=np.uint8)
    u, v = (random.integers(-127, 128, size, dtype=np.int8) for size in (9, 32))
    direct = np.einsum("i,abij,j->ab", u.astype(int), matrices.astype(int), v.astype(int)) + 7
    np.testing.assert_allclose(Bilinear(u, v, 7).score(matrices), direct, atol=32)
    assert Bilinear(u, v, 7).score(matrices[0, :0]).shape == (0,)


def test_mhks_does_not_stop_short_of_its_normal_equations():
    matrices, y = blocks(60)
    weights = np.linspace(0.5, 2, 60)
    model = Mhks(c=2, rounds=3000, tolerance=0).fit(matrices, y, weights)
    u, v, _ = model.rule_
    errors = y * scores(model.rule_, matrices) - 1 - model.margins_
    assert model.margins_.min() >= 0 and model.margins_.max() > 0 and errors.max() < 1e-6
    assert model.objective_[-1] == pytest.approx(weights @ errors**2 + 2 * (u @ u + v @ v))
    pull = np.tensordot(weights * errors * y, matrices, 1)
    np.testing.assert_allclose(
        [*(pull @ v + 2 * u), *(u @ pull + 2 * v), weights @ (errors * y)], 0, atol=0.01
    )


def test_the_half_step_does_not_stray_from_the_quadratic_programme():
    matrices, y = blocks(16)
    features, weights = matrices[:, :, 0], np.linspace(0.5, 2, 16)

    # Variables: w (3), b, the slacks ξ ≥ 0, and the corner's slacks η.
    def cost(x):
        return x[:3] @ x[:3] / 2 + weights @ (x[4:20] + x[20:] ** 2 / 2 / HINGE_CORNER)

    direct = scipy.optimize.minimize(
        cost,
        np.ones(36),
        method="SLSQP",
        bounds=[(None, None)] * 4 + [(0, None)] * 32,
        constraints={"type": "ineq", "fun": lambda x: y * (features @ x[:3] + x[3]) - 1 + x[4:20] + x[20:]},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    w, b, value = soft_margin(features, y, weights, np.zeros(3), 0.0)
    np.testing.assert_allclose([*w, b, value], [*direct.x[:4], direct.fun], atol=2e-3)


def test_semi_mhks_does_not_minimise_some_other_objective():
    matrices, y = blocks(120)
    model = SemiMhks(c=2, unlabelled_weight=0.5, tolerance=1e-9)
    model.fit(matrices[:40], y[:40], matrices[40:], sample_weight=2 + y[:40])
    u, v, _ = model.rule_
    found = scores(model.rule_, matrices)
    guessed = np.where(found[40:] > np.median(found[40:]), 1, -1)
    loss = (2 + y[:40]) @ hinge(y[:40] * found[:40]) + 0.5 * 40 / 80 * (2 + guessed) @ hinge(
        guessed * found[40:]
    )
    assert model.objective_[-1] == pytest.approx((u @ u + v @ v) / 2 + 2 * loss, rel=1e-5)


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_no_half_step_raises_the_objective(seed, gap):
    matrices, y = blocks(60, seed, gap)
    semi = SemiMhks().fit(matrices[:20], y[:20], matrices[20:], sample_weight=2 + y[:20])
    for model in (Mhks().fit(matrices, y), semi):
        assert len(model.objective_) >= 2
        assert np.diff(model.objective_).max() <= 1e-9


def test_unlabelled_blocks_are_not_wasted():
    gains = []
    for seed in range(10):
        matrices, y = blocks(406, seed, gap=0.8)
        alone, helped = (SemiMhks().fit(matrices[:6], y[:6], extra) for extra in (None, matrices[6:]))
        gains.append(np.mean(helped.predict(matrices) == y) - np.mean(alone.predict(matrices) == y))
    assert np.mean(gains) > 0.03


@pytest.mark.parametrize("learner", [Mhks, SemiMhks])
def test_units_do_not_change_the_scores(learner):
    matrices, y = blocks(80)
    pixels = matrices * 30 + 128
    plain, scaled = learner().fit(matrices, y), learner().fit(pixels, y > 0)
    np.testing.assert_allclose(plain.decision_function(matrices), scaled.decision_function(pixels), atol=0.02)


def test_a_warm_start_is_not_lost_in_the_scaling():
    matrices, y = blocks(80)
    pixels = matrices * 30 + 128
    start = Bilinear(np.array([1, -2, 3], np.int8), np.array([4, 0, -1, 2], np.int8), 5.0)
    kept = SemiMhks(rounds=0).fit(pixels, y, start=start)
    np.testing.assert_allclose(kept.decision_function(pixels), start.score(pixels), atol=0.01)
    assert np.mean(SemiMhks().fit(pixels, y, start=start).predict(pixels) == y) > 0.8


@pytest.mark.parametrize("learner", [Mhks, SemiMhks])
def test_bad_training_data_is_not_fitted(learner):
    matrices, y = blocks(10)
    with pytest.raises(BadInput, match="two classes"):
        learner().fit(matrices, np.ones(10))
    with pytest.raises(BadInput, match="finite"):
        learner().fit(matrices * np.nan, y)
    with pytest.raises(BadInput, match="one label each"):
        learner().fit(matrices, y[:9])
    with pytest.raises(BadInput, match="weight zero"):
        learner().fit(matrices, y, sample_weight=y > 0)
    assert np.isfinite(learner().fit(matrices * 0, y).decision_function(matrices)).all()
