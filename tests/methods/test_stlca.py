import numpy as np
import pytest
from scipy.stats import norm

from plumewatch.features.decisions import TwoLevelRule
from plumewatch_export.learners.stlca import Stlca, sparse_probit


def ring(count, seed=0, flipped=0.0):
    random = np.random.default_rng(seed)
    samples = random.normal(size=(count, 2))
    labels = np.where((samples**2).sum(axis=1) > 1.4, 1, -1)
    return samples * [1, 50] + 9, np.where(random.random(count) < flipped, -labels, labels)


def design(samples, centres, gamma):
    return np.array([[1, *(np.exp(-gamma * ((x - c) ** 2).sum()) for c in centres)] for x in samples])


def test_the_probit_does_not_stray_from_its_em_steps():
    samples, y = ring(50, flipped=0.05)
    standard = (samples - samples.mean(axis=0)) / samples.std(axis=0)
    h, identity = design(standard, standard, 1.0), np.eye(51)
    gamma = np.linalg.inv(1e-6 * identity + h.T @ h) @ h.T @ y
    while True:
        z, u = h @ gamma, np.diag(np.abs(gamma))
        v = z + y * norm.pdf(z) / norm.cdf(y * z)
        gamma, old = u @ np.linalg.inv(identity + u @ h.T @ h @ u) @ u @ h.T @ v, gamma
        if np.linalg.norm(gamma - old) < 1e-3 * np.linalg.norm(old):
            break

    model = Stlca(gamma=1.0).fit(samples, y)
    np.testing.assert_allclose(model.decision_function(samples), h @ gamma, atol=0.02)
    np.testing.assert_allclose(model.decide(samples).probability, norm.cdf(h @ gamma), atol=0.01)
    assert 0 < len(model.rule_.weights) < 15


def test_the_vote_does_not_stray_from_the_two_level_search():
    random = np.random.default_rng(0)
    stored, queries = random.normal(size=(60, 3)), random.normal(size=(300, 3))
    labels, weights = random.choice([-1, 1], 60).astype(np.int8), random.normal(size=5)
    rule = TwoLevelRule(np.ones(3), np.full(3, 2.0), stored[:5], weights, 0.1, 0.3, stored, labels)
    margins = design(queries, stored[:5], 0.3) @ [0.1, *weights]
    votes = []
    for query, margin in zip(queries, margins, strict=True):
        seven = labels[np.argsort(((stored - query) ** 2).sum(axis=1))[:7]]
        votes.append(seven[np.argsort(np.abs(np.sign(margin) - seven))[:3]].mean())

    verdict = rule.decide(queries * 2 + 1)
    np.testing.assert_allclose(verdict.margin, margins, atol=1e-5)
    np.testing.assert_allclose(verdict.vote, votes)
    assert (np.sign(verdict.vote) != np.sign(margins)).any()


def test_flipped_labels_and_capped_kernels_do_not_ruin_the_decision():
    model = Stlca(max_kernels=40).fit(*ring(3000, flipped=0.2))
    samples, y = ring(5000, seed=1)
    assert len(model.rule_.support) <= 40
    assert np.mean(model.predict(samples) == y) > 0.93


def test_noise_does_not_prune_every_kernel():
    samples, y = ring(40, flipped=0.5)
    standard = (samples - samples.mean(axis=0)) / samples.std(axis=0)
    assert not sparse_probit(design(standard, standard, 0.25), y, np.ones(40), 1e-3)[1:].any()
    assert Stlca().fit(samples, y).decision_function(samples).std() > 0


def test_a_weight_does_not_differ_from_copies():
    samples, y = ring(60, flipped=0.1)
    h = design(samples / [1, 50], samples[:8] / [1, 50], 0.5)
    copies = np.arange(60) % 3 + 1
    repeated = sparse_probit(np.repeat(h, copies, axis=0), np.repeat(y, copies), np.ones(120), 1e-3)
    np.testing.assert_allclose(sparse_probit(h, y, copies, 1e-3), repeated, atol=1e-4)


@pytest.mark.parametrize("count", [2, 5])
def test_few_samples_and_a_constant_feature_do_not_break_it(count):
    y = np.where(np.arange(count) % 2, 1, -1)
    samples = np.column_stack([y, np.full(count, 0.1)])
    model = Stlca().fit(samples, y)
    assert (np.sign(model.decision_function(samples)) == y).all()
    assert model.predict(samples[:0]).shape == (0,)
