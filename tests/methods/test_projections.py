import numpy as np
import pytest
import scipy.linalg
from sklearn.linear_model import Lasso

from plumewatch.errors import BadInput
from plumewatch_export.learners.projections import MAX_SAMPLES, Sda, Snspda, Spda

ALL = [Sda, Spda, Snspda]


def clusters(count=45, classes=3, seed=0):
    """Centred and of unit mean squared length, so that the estimators' own scaling changes nothing."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    samples = random.normal(size=(count, 8)) + 3 * random.normal(size=(classes, 8))[labels]
    samples -= samples.mean(axis=0)
    return samples / np.sqrt((samples**2).sum(axis=1).mean()), labels


def smoothness(samples):
    squared = ((samples[:, None] - samples) ** 2).sum(axis=2)
    edges = [(i, j) for i, row in enumerate(squared) for j in np.argsort(row)[1:6]]
    width = np.mean([squared[edge] for edge in edges])
    return sum(
        np.exp(-squared[i, j] / width) * np.outer(samples[i] - samples[j], samples[i] - samples[j])
        for i, j in {tuple(sorted(edge)) for edge in edges}
    )


def reconstruction(samples, again):
    count, lengths = len(samples), np.linalg.norm(samples, axis=1)
    unit, w = samples / lengths[:, None], np.zeros((count, count))
    for i in range(count):
        others = np.delete(np.arange(count), i)
        lasso = Lasso(0.05 / samples.shape[1], fit_intercept=False, tol=1e-10, max_iter=10**6)
        codes = lasso.fit(unit[others].T, unit[i]).coef_
        if again:
            others = others[codes > 1e-4]
            codes = lasso.fit(unit[others].T, unit[i]).coef_
        w[others, i] = codes * lengths[i] / lengths[others]
    return samples.T @ (np.eye(count) - w) @ (np.eye(count) - w).T @ samples


@pytest.mark.parametrize(
    ("learner", "penalty"),
    [
        (Sda, smoothness),
        (Spda, lambda samples: reconstruction(samples, again=False)),
        (Snspda, lambda samples: reconstruction(samples, again=True)),
    ],
)
def test_directions_do_not_stray_from_the_generalised_eigenproblem(learner, penalty):
    samples, labels = clusters()
    known, y = samples[:7], labels[:7]
    centred = known - known.mean(axis=0)
    between = sum((y == c).sum() * np.outer(*[centred[y == c].mean(axis=0)] * 2) for c in range(3))
    values, vectors = scipy.linalg.eigh(
        between, centred.T @ centred + 0.01 * np.eye(8) + 0.1 * penalty(samples)
    )

    model = learner().fit(known, y, samples[7:])
    np.testing.assert_allclose(model.penalty(samples), penalty(samples), atol=0.01)
    np.testing.assert_allclose(model.eigenvalues_, values[:-3:-1], rtol=1e-3)
    direct = samples @ vectors[:, :-3:-1] * np.sqrt(7)
    np.testing.assert_allclose(np.abs(model.transform(samples)), np.abs(direct), atol=0.02)


def test_a_class_in_two_clusters_is_not_collapsed():
    random = np.random.default_rng(0)
    corners = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]])[np.arange(80) % 4]
    labels = corners.prod(axis=1)
    samples = np.hstack([corners, np.zeros((80, 6))]) + random.normal(0, 0.15, (80, 8))
    projected = Snspda(subclasses=2).fit(samples, labels).transform(samples)
    assert projected.shape == (80, 3)
    nearest = np.argsort(((projected[:, None] - projected) ** 2).sum(axis=2), axis=1)[:, 1]
    assert (labels[nearest] == labels).all()


@pytest.mark.parametrize("learner", ALL)
def test_relabelling_or_other_units_do_not_differ_from_a_fresh_fit(learner):
    samples, labels = clusters()
    fresh = learner().fit(samples[-6:], labels[-6:], samples[:-6]).transform(samples)
    samples = samples * 40 + 7
    reused = learner().fit(samples[:3], labels[:3], samples[3:]).relabel(samples[-6:], labels[-6:])
    np.testing.assert_allclose(np.abs(reused.transform(samples)), np.abs(fresh), atol=0.02)


@pytest.mark.parametrize("learner", ALL)
def test_copies_and_constant_samples_give_no_nan(learner):
    samples, labels = clusters(4, 2)
    for data in (np.tile(samples, (3, 1)), np.ones((12, 8))):
        assert np.isfinite(learner(subclasses=4).fit(data, np.tile(labels, 3)).transform(data)).all()


def test_a_graph_too_large_for_memory_is_not_begun():
    samples, labels = clusters()
    with pytest.raises(BadInput, match="too many"):
        Snspda().fit(samples, labels, np.zeros((MAX_SAMPLES, 8)))
