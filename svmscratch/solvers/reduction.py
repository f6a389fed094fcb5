"""Classification as a DualQP, and the way back from its answer to a Solution.

In beta = y * alpha, hard and soft margins, weights and both labels are one problem:

    maximise    y.beta - beta.K.beta / 2
    subject to  0 <= y_i beta_i <= C_i,   and sum(beta) = 0 if there is an intercept

So p = y, and an intercept is one group, whose multiplier is b.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._utils.arrays import NOISE, Array
from svmscratch.errors import InputError
from svmscratch.kernels import LARGEST_VALUE, Precomputed, overflow_error
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.solvers.dual import Answer, DualQP
from svmscratch.solvers.gram import LinearGram, gram


class Reduction:
    """The dual has a variable for each of `rows`: those whose weight is not zero."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.rows = problem, problem.rows
        rows = self.rows if len(self.rows) < problem.n else slice(None)  # a slice copies nothing
        y, C = problem.signs[rows], problem.bounds[rows]
        K = gram(problem.kernel, problem.X, rows, centre=problem.intercept)
        groups = np.ones((int(problem.intercept), len(y)), dtype=bool)
        box = np.minimum(y * C, 0), np.maximum(y * C, 0)
        self.dual = DualQP(K, y, *box, groups, sums=np.zeros(len(groups)))

        size = 0 if isinstance(problem.kernel, Precomputed) else max(K.X.max(), -K.X.min())
        if size > LARGEST_VALUE**0.5:
            raise overflow_error(problem.kernel)
        if problem.hard_margin and 0 < size < LARGEST_VALUE**-0.5:
            raise InputError(f"X is so small ({size:.0e}) that alpha would overflow. Scale X up.")

    def start(self, earlier: Solution | None) -> Array:
        """Zero, or an earlier answer made feasible and then scaled to its best multiple."""
        dual, problem = self.dual, self.problem
        if earlier is None:
            return np.zeros(dual.n)
        alpha = earlier.alpha
        if len(alpha) != problem.n:  # Rows came or went, so find each one by its contents.
            known = dict(zip(_fingerprints(earlier.problem), alpha, strict=True))
            alpha = np.array([known.get(key, 0.0) for key in _fingerprints(problem)])
        beta = dual.feasible((problem.signs * alpha)[self.rows])
        used = np.flatnonzero(beta)
        best = dual.p @ beta / (beta[used] @ dual.K.times(beta, used)[0])
        widest = ((dual.upper - dual.lower)[used] / np.abs(beta[used])).min(initial=np.inf)
        return dual.feasible(beta * min(best if best > 0 else 0.0, widest * (1 + NOISE)))

    def spread(self, values: Array) -> Array:
        """One value for each variable, placed in the Problem's numbering."""
        full = np.zeros(self.problem.n)
        full[self.rows] = values
        return full

    def solution(self, answer: Answer, **details: Any) -> Solution:
        """The answer as alpha, b and w. Nothing is checked yet."""
        K, w, b = self.dual.K, answer.w, float(answer.multipliers.sum())
        if isinstance(K, LinearGram):
            w = K.X.T @ answer.beta if w is None else w
            b -= float(w @ K.centre)
        if not all(np.isfinite(part).all() for part in (answer.beta, b, 0 if w is None else w)):
            raise InputError("The solution overflows float64. Use a smaller C, or rescale X.")
        steps, row = answer.steps, self.rows.item
        if self.dual.n < self.problem.n:
            steps = tuple(replace(s, i=row(s.i), j=s.j if s.j is None else row(s.j)) for s in steps)
        details.update(iterations=answer.iterations, steps=steps, status=answer.status)
        alpha = self.spread(self.dual.p * answer.beta + 0.0)  # Adding 0 turns -0 into 0.
        return Solution(self.problem, alpha, b + 0.0, w, **details)


def _fingerprints(problem: Problem) -> list[tuple[float, float]]:
    """A key for each row. Equal rows with equal labels get the same key, and others rarely do."""
    mixed = (problem.X * np.cos(np.arange(problem.d))).sum(axis=1)
    return list(zip(mixed.tolist(), problem.signs.tolist(), strict=True))
