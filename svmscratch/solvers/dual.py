"""The preparation that every solver shares, and the way back to the caller's rows.

In beta = y * alpha, hard and soft margins, weights and both labels are one problem:

    maximise    y.beta - beta.K.beta / 2
    subject to  lower <= beta <= upper,   and sum(beta) = 0 if there is an intercept

Its gradient, y - K beta, is called the residual: what each point's score still lacks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from svmscratch.arrays import EPS, Array, Matrix, dense, typical_row
from svmscratch.errors import InputError
from svmscratch.kernels import LARGEST_VALUE, RBF, Custom, Polynomial, Precomputed, overflow_error
from svmscratch.problem import Problem
from svmscratch.solution import Solution, Step

# Eigenvalues of an n by n kernel matrix are uncertain by n times this, relative to its entries.
EIGENVALUE_ROUNDING = 100 * EPS


@dataclass(frozen=True)
class Estimate:
    """An answer in the prepared rows and coordinates."""

    beta: Array
    b: float
    w: Array | None = None
    iterations: int = 0
    converged: bool = True
    guess: Array | None = None  # beta with its likely bounds made exact, if it has none itself
    residual: Array | None = None  # y - K beta, if the solver has it afresh in float64
    steps: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()


class Dual:
    """A Problem without its zero-weight rows, and centred where that changes no answer."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.rows, self.intercept = problem, problem.rows, problem.intercept
        self.n = len(self.rows)
        self.y, self.C = problem.signs[self.rows], problem.bounds[self.rows]
        self.lower = np.where(self.y > 0, 0.0, -self.C)
        self.upper = np.where(self.y > 0, self.C, 0.0)
        self.X: Matrix = problem.X if self.n == problem.n else problem.X[self.rows]
        self.centre = np.zeros(problem.d)
        self._K: Array | None = None
        if isinstance(problem.kernel, Precomputed):
            self.X = self.X if self.n == problem.n else self.X[:, self.rows]
        else:
            self._check_range()
        if problem.linear and self.intercept and not sparse.issparse(self.X):
            self.centre = typical_row(self.X)  # b absorbs the shift
            self.X = self.X - self.centre

    def gram(self) -> Array:
        """The whole n by n kernel matrix, kept for `block` and `scores` to use from now on."""
        if self._K is None:
            K = self.problem.kernel.against(self.X, self.X, slice(None))
            given = isinstance(self.problem.kernel, Precomputed | Custom)
            self._K = (K + K.T) / 2 if given else K
        return self._K

    @property
    def has_gram(self) -> bool:
        return self._K is not None

    def block(self, rows: Array) -> Array:
        """The kernel matrix of those rows."""
        if self._K is not None:
            return self._K[np.ix_(rows, rows)]
        return self.problem.kernel.against(self.X[rows], self.X, rows)

    def scores(self, beta: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """K beta at those rows, and the total size of the terms of each sum."""
        if self._K is None:
            return self.problem.kernel.combine(self.X[rows], self.X, beta)
        used = np.flatnonzero(beta)
        K = self._K[rows][:, used]
        return K @ beta[used], np.abs(K) @ np.abs(beta[used])

    def features(self, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Those rows as a dense array, and its columns: all but those empty in sparse rows."""
        X = self.X[rows]
        if not sparse.issparse(X):
            return X, np.arange(X.shape[1])
        columns = np.unique(X.indices) if X.nnz else np.zeros(1, dtype=int)
        return dense(X[:, columns]), columns

    @cached_property
    def magnitudes(self) -> Matrix:
        """|X|, the scale of the rounding in any product with X."""
        return abs(self.X)

    @cached_property
    def indefinite(self) -> bool:
        """Whether the dual curves upwards in some allowed direction.

        With no kernel matrix at hand, a thousand rows are tested, which can miss such a direction.
        """
        kernel = self.problem.kernel
        if self.problem.linear or isinstance(kernel, RBF):
            return False
        if isinstance(kernel, Polynomial) and kernel.coef0 >= 0:
            return False
        K = self.block(self.sample(1000)) if self._K is None else self._K
        rounding = EIGENVALUE_ROUNDING * len(K) * np.abs(K).max() or 1.0
        curvature = centred(K) if self.intercept else K.copy()
        curvature[np.diag_indices_from(K)] += rounding
        return bool(linalg.lapack.dpotrf(curvature.T, overwrite_a=True)[1])

    def sample(self, most: int) -> Array:
        """All the rows, or that many of them, the same ones every time."""
        if self.n <= most:
            return np.arange(self.n)
        return np.sort(np.random.default_rng(0).choice(self.n, most, replace=False))

    def best_b(self, beta: Array, residual: Array) -> float:
        """The middle of the interval that the KKT conditions leave for b."""
        if not self.intercept:
            return 0.0
        return float(residual[beta < self.upper].max() + residual[beta > self.lower].min()) / 2

    def wrong_side(self, beta: Array, slope: Array) -> Array:
        """Each point's KKT violation: the size of its slope, if the box lets it follow it."""
        return np.abs(slope) * np.where(slope > 0, beta < self.upper, beta > self.lower)

    def balanced(self, start: Array) -> Array:
        """A copy in the box with sum(beta) = 0, by shrinking the heavier class, free ones first."""
        beta = np.clip(np.where(np.isfinite(start), start, 0.0), self.lower, self.upper)
        for movable in (np.abs(beta) < self.C, np.ones(self.n, dtype=bool)):
            excess = beta.sum()
            if not self.intercept or abs(excess) <= 8 * EPS * np.abs(beta).sum():
                break
            heavy = np.flatnonzero(movable & (beta * np.sign(excess) > 0))
            sizes = np.abs(beta[heavy])
            ahead = np.concatenate([[0.0], np.cumsum(sizes)])[:-1]
            beta[heavy] -= np.sign(excess) * np.clip(abs(excess) - ahead, 0, sizes)
        return beta

    def spread(self, values: Array) -> Array:
        """One value per prepared row, placed in the caller's numbering."""
        full = np.zeros(self.problem.n)
        full[self.rows] = values
        return full

    def solution(self, estimate: Estimate, **details: Any) -> Solution:
        w, b = estimate.w, estimate.b
        if self.problem.linear:
            w = self.X.T @ estimate.beta if w is None else w
            b -= float(w @ self.centre)
        if not all(np.isfinite(part).all() for part in (estimate.beta, b, 0 if w is None else w)):
            raise InputError("The solution overflows float64. Use a smaller C, or rescale X.")
        alpha = self.spread(np.maximum(self.y * estimate.beta, 0) + 0.0)
        return Solution(self.problem, alpha, b + 0.0, w, iterations=estimate.iterations, **details)

    def _check_range(self) -> None:
        size = float(max(self.X.max(), -self.X.min()))
        if size > LARGEST_VALUE**0.5:
            raise overflow_error(self.problem.kernel)
        if self.problem.hard_margin and 0 < size < LARGEST_VALUE**-0.5:
            raise InputError(f"X is so small ({size:.0e}) that alpha would overflow. Scale X up.")


def centred(K: Array) -> Array:
    """The kernel matrix of the points less their mean: the same dual, given sum(beta) = 0."""
    means = K.mean(axis=0)
    return K - means - (means - means.mean())[:, None]
