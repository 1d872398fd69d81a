"""The sparsity-inspired two-level classifier."""

from typing import Self

import numpy as np
import scipy.linalg
from scipy.special import log_ndtr

from plumewatch.arrays import Array
from plumewatch.features.decisions import TwoLevelRule, Verdict, rbf_kernel
from plumewatch_export.learners.inputs import checked_samples, checked_weights, signs

_START_RIDGE = 1e-6
_PRUNED_BELOW = 1e-5
_MAX_STEPS = 500
# The paper's prior first; weaker ones only if it prunes every kernel, as it can on noisy labels.
_PRIOR_STRENGTHS = (1.0, 1 / 4, 1 / 16, 1 / 256)
_BATCH = 2048  # Bounds the samples × neighbours table of distances.


class Stlca:
    """A sparse Bayesian probit P(y = 1 | x) = Φ(γᵀh(x)) above a vote of near neighbours.

    h(x) = [1, K(x, x₁), …, K(x, xₙ)] on standardised features, with K = exp(−gamma ‖x − x′‖²); `gamma`
    defaults to 1 / (2 · features). EM is cubic in the number of kernels, so at most `max_kernels`
    samples, drawn evenly from both classes, are offered as centres; all samples are fitted and all vote.

    After Tong, Wang and Mei (2015), doi:10.3969/j.issn.1673-4785.201407019. The EM steps (after
    Figueiredo, 2003) and the learned distance are reconstructed. After `fit`, `rule_` is what a node needs.
    """

    def __init__(
        self, gamma: float | None = None, max_kernels: int = 300, tolerance: float = 1e-3, seed: int = 0
    ) -> None:
        self.gamma = gamma
        self.max_kernels = max_kernels
        self.tolerance = tolerance
        self.seed = seed

    def fit(self, samples: Array, labels: Array, sample_weight: Array | None = None) -> Self:
        """Learn from samples × features; a label above 0 is positive. A weight of 2 counts as two copies
        in the probit, and as one in the vote."""
        samples, labels = checked_samples(samples, labels, axes=2)
        weights = checked_weights(sample_weight, len(labels))
        used = weights > 0
        samples, y, weights = samples[used].astype(np.float64), signs(labels[used]), weights[used]
        mean, spread = samples.mean(axis=0), samples.std(axis=0)
        scale = np.where(spread > 1e-9 * np.abs(mean), spread, 1.0)
        standard = (samples - mean) / scale
        gamma = 0.5 / samples.shape[1] if self.gamma is None else self.gamma
        centres = standard[self._centres(y)]
        design = np.column_stack([np.ones(len(y)), rbf_kernel(standard, centres, gamma)])
        for strength in _PRIOR_STRENGTHS:
            fitted = sparse_probit(design, y, weights / strength, self.tolerance)
            if fitted[1:].any():
                break
        kept = np.flatnonzero(fitted[1:])
        self.rule_ = TwoLevelRule(
            mean=mean.astype(np.float32),
            scale=scale.astype(np.float32),
            support=centres[kept].astype(np.float32),
            weights=fitted[1:][kept].astype(np.float32),
            bias=float(fitted[0]),
            gamma=gamma,
            neighbours=standard.astype(np.float32),
            labels=y.astype(np.int8),
        )
        return self

    def decide(self, samples: Array) -> Verdict:
        batches = np.array_split(np.asarray(samples), len(samples) // _BATCH + 1)
        margins, votes = zip(*map(self.rule_.decide, batches), strict=True)
        return Verdict(np.concatenate(margins), np.concatenate(votes))

    def decision_function(self, samples: Array) -> Array:
        """The probit alone: γᵀh(x)."""
        return self.decide(samples).margin

    def predict(self, samples: Array) -> Array:
        """The two-level decision: +1 or −1."""
        return np.where(self.decide(samples).vote >= 0, 1, -1)

    def _centres(self, y: Array) -> Array:
        random = np.random.default_rng(self.seed)
        turn = np.empty(len(y))
        for side in (y > 0, y < 0):
            turn[side] = random.permutation(int(side.sum()))
        return np.sort(np.argsort(turn, kind="stable")[: self.max_kernels])


def sparse_probit(design: Array, y: Array, weights: Array, tolerance: float) -> Array:
    """γ by EM, with pruned weights exactly 0.

    From γ = (εI + HᵀH)⁻¹Hᵀy: with z = Hγ, v = z + y φ(z) / Φ(yz), then γ ← U(I + UHᵀHU)⁻¹UHᵀv with
    U = diag|γ|, until the relative change is below the tolerance.
    """
    fitted = np.zeros(design.shape[1])
    alive = np.arange(len(fitted))
    gram = (design.T * weights) @ design
    gamma = np.linalg.solve(gram + _START_RIDGE * np.eye(len(gram)), (weights * y) @ design)
    for _ in range(_MAX_STEPS):
        z = design @ gamma
        # In logarithms, since φ and Φ both vanish for a sample far on the wrong side.
        hidden = z + y * np.exp(-(z**2) / 2 - np.log(2 * np.pi) / 2 - log_ndtr(y * z))
        size = np.abs(gamma)
        system = gram * np.outer(size, size) + np.eye(len(gamma))
        factors = scipy.linalg.lu_factor(system, overwrite_a=True, check_finite=False)
        new = size * scipy.linalg.lu_solve(factors, size * ((weights * hidden) @ design), check_finite=False)
        settled = np.linalg.norm(new - gamma) < tolerance * np.linalg.norm(gamma)
        gamma = new
        if not (keep := np.abs(gamma) >= _PRUNED_BELOW).all():
            alive, gamma, design, gram = alive[keep], gamma[keep], design[:, keep], gram[np.ix_(keep, keep)]
        if settled or not len(alive):
            break
    fitted[alive] = gamma
    return fitted
