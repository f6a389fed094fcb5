"""What a solver returns: alpha, b and (for the linear kernel) w, with the Problem they answer."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmscratch.arrays import Array, Matrix, as_matrix, as_number, as_vector
from svmscratch.errors import InputError
from svmscratch.prediction import kernel_sums
from svmscratch.problem import Problem


@dataclass(frozen=True)
class Step:
    """One SMO step: alpha_i moves by y_i * clipped, and alpha_j by -y_j * clipped."""

    i: int
    j: int | None  # None without an intercept, where a step moves one alpha
    unclipped: float  # the move to the top of the parabola; infinite if it has no top
    clipped: float  # the move that the box allows
    alpha_i: float  # after the step
    alpha_j: float | None
    objective: float  # the dual objective after the step
    violation: float  # the worst KKT violation before the step


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The classifier f(x) = sum(alpha_i y_i k(x_i, x)) + b, which is w.x + b if k is linear.

    Building one checks shapes only. `check_kkt` says whether it is the optimum.
    """

    problem: Problem
    alpha: Array
    b: float = 0.0
    # Kept beside alpha because sum(alpha_i y_i x_i) can cancel every digit of it when columns
    # differ in scale. Left out, it is that sum. None unless the kernel is linear.
    w: Array | None = None
    method: str = "given"
    exact: bool = False  # the exact finish ran, and the KKT check accepted its result
    tol: float | None = None  # the KKT violation that the caller said was good enough
    iterations: int = 0
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    raw: "Solution | None" = None  # the solver's own answer, if the exact finish came after it
    steps: tuple[Step, ...] = ()  # filled by solve(method="smo", record=True)

    def __post_init__(self) -> None:
        problem = self.problem
        object.__setattr__(self, "alpha", as_vector(self.alpha, "alpha", problem.n))
        object.__setattr__(self, "b", as_number(np.squeeze(self.b)[()], "b"))
        if problem.linear:
            w = problem.X.T @ self.beta if self.w is None else self.w
            object.__setattr__(self, "w", as_vector(w, "w", problem.d, of="columns"))
        elif self.w is not None:
            raise InputError("w exists only for the linear kernel. Give alpha and b alone.")

    @property
    def beta(self) -> Array:
        """y * alpha, which scikit-learn calls dual_coef_."""
        return self.problem.signs * self.alpha

    @property
    def support(self) -> Array:
        """The sorted indices with alpha > 0."""
        return np.flatnonzero(self.alpha > 0)

    @cached_property
    def margins(self) -> Array:
        """y_i f(x_i) for every row: 1 on the margin, negative if misclassified."""
        return self.problem.signs * self.decision_function(self.problem.X)

    @cached_property
    def squared_norm(self) -> float:
        """|w|^2, in the kernel's feature space."""
        if self.w is not None:
            return float(self.w @ self.w)
        X, used = self.problem.X, np.flatnonzero(self.alpha)
        return float(self.beta[used] @ self._scores(X[used]))

    @property
    def gamma(self) -> float:
        """1 / |w|: the distance from the boundary to the margin, half the street's width."""
        return 1 / math.sqrt(self.squared_norm) if self.squared_norm > 0 else math.inf

    @property
    def dual_objective(self) -> float:
        """sum(alpha) - |w|^2 / 2"""
        return float(self.alpha.sum() - self.squared_norm / 2)

    @property
    def primal_objective(self) -> float:
        """|w|^2 / 2 + sum(C_i slack_i): an upper bound on the optimum."""
        return primal_bound(self.problem, self.alpha, self.margins, self.squared_norm)

    @property
    def duality_gap(self) -> float:
        """Primal less dual objective. It is zero at the optimum, to rounding."""
        return self.primal_objective - self.dual_objective

    def decision_function(self, X: Any) -> Array:
        """f(x) for each row of X. Positive means the label that sorts last."""
        X = as_matrix(X, copy=False)
        if X.shape[1] != self.problem.d:
            raise InputError(
                f"X has {X.shape[1]} columns, but the problem had {self.problem.d}. "
                "Give the same columns, in the same order."
            )
        return (self._scores(X) if self.w is None else X @ self.w) + self.b

    def predict(self, X: Any) -> Array:
        """The label of each row of X."""
        classes = self.problem.classes
        return classes[np.where(self.decision_function(X) > 0, -1, 0)]

    def _scores(self, X: Matrix) -> Array:
        return kernel_sums(self.problem.kernel, X, self.problem.X, self.beta[:, None])[:, 0]

    def __repr__(self) -> str:
        return (
            f"Solution({self.problem}, method={self.method!r}, exact={self.exact}, "
            f"{len(self.support)} support vectors, b={self.b:.6g})"
        )


def primal_bound(problem: Problem, alpha: Array, margins: Array, squared_norm: float) -> float:
    """The primal objective of (w, b), or of a stretched copy if that is lower.

    A margin that falls short of 1 by rounding costs C times as much, and makes a hard margin
    infeasible. Stretching (w, b) until such points reach 1 gives a feasible point, so the result
    is a true upper bound either way.
    """
    rows = problem.rows
    bounds, margins = problem.bounds[rows], margins[rows]

    def objective(shortest: float) -> float:
        slack = 1 - margins / shortest
        with np.errstate(over="ignore"):
            return float(
                squared_norm / shortest / shortest / 2 + bounds[slack > 0] @ slack[slack > 0]
            )

    shortest = float(margins[alpha[rows] < bounds].min(initial=1.0))
    return min(objective(1.0), objective(shortest)) if shortest > 0 else objective(1.0)
