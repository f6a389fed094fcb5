"""Sums over alpha: the dual objective, and w."""

from collections.abc import Iterator

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.exercises.answers.inputs import samples
from svmscratch.exercises.exercise import Case, Exercise, Slip, like


def _alphas() -> Iterator[tuple[Array, Array, Array]]:
    for X, y, rng in samples(4):
        alpha = rng.integers(0, 4, len(y)) / 2
        for label in (1, -1):  # top up the lighter class, so that sum(alpha y) = 0
            alpha[np.argmax(y == label)] += max(-label * (alpha @ y), 0)
        if alpha.any():
            yield X, y, alpha


def _squared_norm(K: Array, y: Array, alpha: Array) -> float:
    return float((alpha * y) @ K @ (alpha * y))


def objective(K: Array, y: Array, alpha: Array) -> float:
    return float(alpha.sum()) - _squared_norm(K, y, alpha) / 2


DUAL_OBJECTIVE = Exercise(
    3, "dual_objective", 3,
    lambda: ({"K": X @ X.T, "y": y, "alpha": alpha} for X, y, alpha in _alphas()),
    objective,
    (
        Slip("missing y", "Each term of |w|^2 is alpha_i alpha_j y_i y_j K_ij.",
             like(lambda K, y, alpha: objective(K, np.abs(y), alpha))),
        Slip("missing half", "Subtract half of |w|^2.",
             like(lambda K, y, alpha: alpha.sum() - _squared_norm(K, y, alpha))),
        Slip("negated", "That is what a QP solver minimises. The dual is its negative.",
             like(lambda K, y, alpha: -objective(K, y, alpha))),
    ),
)  # fmt: skip


def _weights_cases() -> Iterator[Case]:
    for X, y, alpha in _alphas():
        yield {"X": X, "y": y, "alpha": alpha}
        yield {"X": X * 1e6, "y": y, "alpha": alpha / 1e12}


WEIGHTS = Exercise(
    5, "weights", 4, _weights_cases, lambda X, y, alpha: (alpha * y) @ X,
    (
        Slip("missing y", "Each point pulls towards its own side: alpha_i y_i x_i.",
             like(lambda X, y, alpha: alpha @ X)),
        Slip("threshold on alpha", "A small alpha still counts. The support set is alpha > 0.",
             like(lambda X, y, alpha: (alpha * y * (alpha > 1e-5)) @ X)),
    ),
)  # fmt: skip
