"""Classifiers that keep a block as a matrix A and score it by f(A) = uᵀAv + b.

Both centre the matrices and scale them to unit root mean square, so their constants do not depend on the
units. `rule_` has that folded in: it scores the matrices as they were given.
"""

from typing import Self

import numpy as np
import scipy.optimize

from plumewatch.arrays import Array
from plumewatch.errors import BadInput
from plumewatch.features.decisions import Bilinear
from plumewatch_export.learners.inputs import checked_samples, checked_weights, signs, with_unlabelled

HINGE_CORNER = 0.1
"""The hinge is quadratic over this much margin, so that gradient steps do not stall at its corner."""
_GRADIENT_STEPS = 25


class _Standardised:
    """Centred and scaled matrices, and the way between rules on them and rules on the originals."""

    def __init__(self, matrices: Array) -> None:
        self._mean = matrices.mean(axis=0)
        matrices -= self._mean
        self._scale = float(np.sqrt(np.vdot(matrices, matrices) / matrices.size)) or 1.0
        matrices /= self._scale
        self.matrices = matrices

    def inward(self, rule: Bilinear) -> Bilinear:
        u, v = rule.u.astype(np.float64), rule.v.astype(np.float64)
        if (len(u), len(v)) != self._mean.shape:
            raise BadInput(f"the start is for {len(u)}×{len(v)} matrices, not {self._mean.shape}")
        return _balanced(Bilinear(u, v * self._scale, float(rule.b + u @ self._mean @ v)))

    def outward(self, rule: Bilinear) -> Bilinear:
        v = rule.v / self._scale
        return Bilinear(rule.u, v, float(rule.b - rule.u @ self._mean @ v))


class _MatrixClassifier:
    rule_: Bilinear
    objective_: list[float]
    """The objective after every step; it never rises."""

    def decision_function(self, matrices: Array) -> Array:
        return self.rule_.score(np.asarray(matrices))

    def predict(self, matrices: Array) -> Array:
        """+1 or −1."""
        return np.where(self.decision_function(matrices) >= 0, 1, -1)


class Mhks(_MatrixClassifier):
    """Minimises Σ wᵢ (yᵢ f(Aᵢ) − 1 − rᵢ)² + c (‖u‖² + ‖v‖²) with margins rᵢ ≥ 0.

    Least squares for u and for v in turn, then the Ho-Kashyap step r ← r + (e + |e|) / 2 on the errors e.
    After Chen, Wang and Tian (2007), as the Semi-MHKS paper describes it; the equations are reconstructed.
    """

    def __init__(self, c: float = 1.0, rounds: int = 100, tolerance: float = 1e-4) -> None:
        self.c = c
        self.rounds = rounds
        self.tolerance = tolerance

    def fit(self, matrices: Array, labels: Array, sample_weight: Array | None = None) -> Self:
        """Learn from samples × rows × columns; a label above 0 is positive."""
        matrices, labels = checked_samples(matrices, labels, axes=3)
        y, weights = signs(labels), checked_weights(sample_weight, len(labels))
        data = _Standardised(matrices.astype(np.float64))
        u, v, b = _first_guess(data.matrices, y, weights)
        self.margins_ = np.zeros(len(y))
        self.objective_ = []
        for _ in range(self.rounds):
            targets = y * (1 + self.margins_)
            u, b = self._least_squares(_times_v(data.matrices, v), targets, weights)
            rows = u @ data.matrices
            v, b = self._least_squares(rows, targets, weights)
            errors = y * (rows @ v + b) - 1 - self.margins_
            self.margins_ += np.maximum(errors, 0)
            self.objective_.append(float(weights @ np.minimum(errors, 0) ** 2 + self.c * (u @ u + v @ v)))
            if _settled(self.objective_, 1, self.tolerance):
                break
        self.rule_ = data.outward(Bilinear(u, v, b))
        return self

    def _least_squares(self, features: Array, targets: Array, weights: Array) -> tuple[Array, float]:
        design = np.column_stack([features, np.ones(len(features))])
        weighted = design.T * weights
        ridge = np.diag([self.c] * features.shape[1] + [0.0])
        solution = np.linalg.solve(weighted @ design + ridge, weighted @ targets)
        return solution[:-1], float(solution[-1])


class SemiMhks(_MatrixClassifier):
    """Minimises ½(‖u‖² + ‖v‖²) + c Σ wᵢ hinge(yᵢ f(Aᵢ)) + c Σ wⱼ hinge(ŷⱼ f(Aⱼ)), j over unlabelled blocks.

    With v fixed this is a strictly convex quadratic programme in u, which is solved; v then takes gradient
    steps; and ŷ becomes +1 for the best-scoring `positive_share` of the unlabelled blocks (by default
    the share among the labelled). wⱼ is the mean weight in class ŷⱼ, scaled so that at that share the
    unlabelled blocks together weigh `unlabelled_weight` times what the labelled ones do.

    After Yang, Ge, Zhang, Fan and Yao (2019), doi:10.11996/JG.j.2095-302X.2019050835. The loss terms are
    reconstructed.
    """

    def __init__(
        self,
        c: float = 1.0,
        unlabelled_weight: float = 0.2,
        positive_share: float | None = None,
        rounds: int = 30,
        tolerance: float = 1e-3,
    ) -> None:
        self.c = c
        self.unlabelled_weight = unlabelled_weight
        self.positive_share = positive_share
        self.rounds = rounds
        self.tolerance = tolerance

    def fit(
        self,
        matrices: Array,
        labels: Array,
        unlabelled: Array | None = None,
        sample_weight: Array | None = None,
        start: Bilinear | None = None,
    ) -> Self:
        """Learn from samples × rows × columns; a label above 0 is positive. `start` is a rule to refine."""
        matrices, labels = checked_samples(matrices, labels, axes=3)
        y, weights = signs(labels), self.c * checked_weights(sample_weight, len(labels))
        data = _Standardised(with_unlabelled(matrices, unlabelled))
        labelled, extra = data.matrices[: len(y)], len(data.matrices) - len(y)
        rule = _first_guess(labelled, y, weights) if start is None else data.inward(start)
        # The first guesses at ŷ should come from a rule that has seen the labels.
        rule = self._descend(labelled, y, weights, rule)
        if extra:
            rule = self._descend(data.matrices, y, weights, rule)
        self.rule_ = data.outward(rule)
        return self

    def _descend(self, matrices: Array, known: Array, given: Array, rule: Bilinear) -> Bilinear:
        discount = self.unlabelled_weight * len(known) / max(len(matrices) - len(known), 1)
        positive, negative = discount * given[known > 0].mean(), discount * given[known < 0].mean()
        self.objective_ = []
        for _ in range(self.rounds):
            u, v, b = rule
            columns = _times_v(matrices, v)
            guesses = self._guess(columns[len(known) :] @ u, known)
            y = np.append(known, guesses)
            weights = np.append(given, np.where(guesses > 0, positive, negative))
            u, b, cost = soft_margin(columns, y, weights, u, b)
            self.objective_.append(cost + float(v @ v) / 2)
            v, b, cost = soft_margin(u @ matrices, y, weights, v, b, _GRADIENT_STEPS)
            self.objective_.append(cost + float(u @ u) / 2)
            rule = _balanced(Bilinear(u, v, b))
            if _settled(self.objective_, 2, self.tolerance):
                break
        return rule

    def _guess(self, scores: Array, known: Array) -> Array:
        share = float(np.mean(known > 0)) if self.positive_share is None else self.positive_share
        guesses = np.full(len(scores), -1.0)
        guesses[np.argsort(-scores)[: round(share * len(scores))]] = 1
        return guesses


def soft_margin(
    features: Array, y: Array, weights: Array, start: Array, bias: float, steps: int = 200
) -> tuple[Array, float, float]:
    """Lower ½‖w‖² + Σ weight · hinge(y (wᵀx + b)) from a start. Returns w, b and the value."""
    design = np.column_stack([features, np.ones(len(features))]) * y[:, None]
    ridge = np.append(np.ones(len(start)), 0)
    # In coordinates that whiten the features, a few steps do the work of hundreds.
    whiten = np.linalg.inv(np.linalg.cholesky((design.T * weights) @ design + np.diag(ridge))).T
    origin = np.append(start, bias)

    def cost(step: Array) -> tuple[float, Array]:
        point = origin + whiten @ step
        shortfall = 1 - design @ point
        slope = np.clip(shortfall / HINGE_CORNER, 0, 1)
        pull = weights * slope
        value = (ridge * point) @ point / 2 + pull @ (shortfall - slope * HINGE_CORNER / 2)
        return float(value), (ridge * point - pull @ design) @ whiten

    found = scipy.optimize.minimize(
        cost, np.zeros(len(origin)), jac=True, method="L-BFGS-B", options={"maxiter": steps}
    )
    point = origin + whiten @ found.x
    return point[:-1], float(point[-1]), cost(found.x)[0]


def _first_guess(matrices: Array, y: Array, weights: Array) -> Bilinear:
    """The rank-one part of the difference between the classes' means."""
    totals = np.where(y > 0, weights[y > 0].sum(), weights[y < 0].sum())
    if not totals.all():
        raise BadInput("all samples of one class have weight zero")
    left, _, right = np.linalg.svd(np.tensordot(y * weights / totals, matrices, 1))
    return Bilinear(left[:, 0], right[0], 0.0)


def _times_v(matrices: Array, v: Array) -> Array:
    product: Array = matrices.reshape(-1, len(v)) @ v
    return product.reshape(matrices.shape[:2])


def _balanced(rule: Bilinear) -> Bilinear:
    """The same scores at the least ‖u‖² + ‖v‖²."""
    u_norm, v_norm = float(np.linalg.norm(rule.u)), float(np.linalg.norm(rule.v))
    factor = (v_norm / u_norm) ** 0.5 if u_norm and v_norm else 1.0
    return Bilinear(rule.u * factor, rule.v / factor, rule.b)


def _settled(objective: list[float], steps: int, tolerance: float) -> bool:
    return len(objective) > steps and objective[-1 - steps] - objective[-1] <= tolerance * objective[-1]
