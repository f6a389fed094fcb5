"""Any problem as a DualQP, and the way back from its answer to a Solution."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._numerics.size_of_f import size_of_f
from svmscratch._utils.arrays import NOISE, ROUNDING, USUAL_SHARE, Array
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.formulations import NuProblem, OneClassProblem
from svmscratch.formulations.one_class import ON_CONTOUR
from svmscratch.kernels import LARGEST_VALUE, Precomputed, overflow_error
from svmscratch.solution import Solution
from svmscratch.solvers.dual import Answer, DualQP
from svmscratch.solvers.gram import LinearGram, gram


class Reduction:
    """The dual has a variable for each side of each of `rows`: those whose weight is not zero.

    It is measured in the problem's unit, so that a solver's tolerance means the same for all.
    """

    def __init__(self, problem: BaseProblem) -> None:
        self.problem, self.rows, stated = problem, problem.rows, problem.dual()
        self.offset, self.signs = stated.offset, self.variables(stated.signs)
        p, sums = self.variables(stated.p) / problem.unit, np.array(stated.sums) / problem.unit
        far_ends = self.variables(stated.signs * stated.bounds) / problem.unit
        groups = np.array([self.variables(g) for g in stated.groups], bool).reshape(-1, len(p))
        rows = self.rows if len(self.rows) < problem.n else slice(None)  # A slice copies nothing.
        centre = problem.intercept and not sums.sum()
        K = gram(problem.kernel, problem.X, rows, centre, twice=problem.sides == 2)
        self.dual = DualQP(K, p, np.minimum(far_ends, 0), np.maximum(far_ends, 0), groups, sums)

        size = 0 if isinstance(problem.kernel, Precomputed) else max(K.X.max(), -K.X.min())
        if size > LARGEST_VALUE**0.5:
            raise overflow_error(problem.kernel)
        if problem.hard_margin and 0 < size < LARGEST_VALUE**-0.5:
            raise InputError(f"X is so small ({size:.0e}) that alpha would overflow. Scale X up.")

    def variables(self, values: Array) -> Array:
        """From an array with a row for each side and a column for each point, one per variable."""
        return values[:, self.rows].ravel()

    def spread(self, values: Array) -> Array:
        """The sum of each row's variables, placed in the Problem's numbering."""
        full = np.zeros(self.problem.n)
        full[self.rows] = values.reshape(-1, len(self.rows)).sum(axis=0)
        return full

    def start(self, earlier: Solution | None) -> Array:
        """A feasible beta: near zero, or the best multiple of an earlier answer."""
        dual, problem = self.dual, self.problem
        if earlier is None:
            return dual.feasible(np.zeros(dual.n))
        alpha = earlier.alpha
        if len(alpha) != problem.n:  # Rows came or went, so find each one by its contents.
            known = dict(zip(_fingerprints(earlier.problem), alpha, strict=True))
            alpha = np.array([known.get(key, 0.0) for key in _fingerprints(problem)])
        beta = self.signs * self.variables(problem.split(alpha)) / problem.unit
        if dual.sums.any():  # Only one multiple can have the right sums.
            return dual.feasible(beta * np.abs(dual.sums).sum() / np.abs(beta).sum() * (1 + NOISE))
        beta = dual.feasible(beta)
        used = np.flatnonzero(beta)
        best = dual.p @ beta / (beta[used] @ dual.K.times(beta, used)[0])
        widest = ((dual.upper - dual.lower)[used] / np.abs(beta[used])).min(initial=np.inf)
        return dual.feasible(beta * min(best if best > 0 else 0.0, widest * (1 + NOISE)))

    def netted(self, beta: Array) -> Array:
        """beta with no row on both sides of a tube at once. That leaves f as it is."""
        problem = self.problem
        return self.signs * self.variables(problem.split(problem.signs * self.spread(beta)))

    def margin(self, answer: Answer) -> float:
        """The margin in the dual's units. A NuProblem's two multipliers are b - rho and b + rho."""
        if isinstance(self.problem, NuProblem):
            return float(answer.multipliers[1] - answer.multipliers[0]) / 2
        return 1.0

    def gradient(self, answer: Answer) -> Array:
        """p - K beta, from whatever the solver has kept."""
        if answer.gradient is not None:
            return answer.gradient
        if answer.w is not None:
            return self.dual.p - self.dual.K.X @ answer.w
        return self.dual.p - self.dual.K.times(answer.beta)[0]

    def scores(self, answer: Answer, gradient: Array) -> Array:
        """Each row's f(x), less a constant."""
        scale = self.scale_and_b(answer)[0]
        return scale * self.spread(self.dual.p - gradient) / self.problem.sides

    def size(self, answer: Answer, gradient: Array) -> float:
        """The size of f in the dual's units. The KKT check takes a tolerance as a share of it."""
        beta = self.scale_and_b(answer)[0] * self.spread(answer.beta)
        return self.margin(answer) * size_of_f(self.problem, self.scores(answer, gradient), beta)

    def enclosing(self, answer: Answer) -> Answer:
        """A one-class answer with b raised until only rows whose alpha is at its bound are outside.

        The free support vectors are on the contour only to a tolerance, so the b in their middle
        would flag half of them, which can be far more than the share nu.
        """
        if not isinstance(self.problem, OneClassProblem):
            return answer
        can_rise = answer.beta < self.dual.upper
        # The terms of row i's score are at most |phi(x_i)| |phi(x_j)| beta_j in size.
        lengths = np.sqrt(np.abs(self.dual.K.kernel.diagonal(self.dual.K.X)))
        rounding = USUAL_SHARE * ROUNDING * lengths[can_rise] * (lengths @ answer.beta)
        wanted = self.gradient(answer)[can_rise]
        # `snapped` judges rounding by the size of b, so a b near 0 has to clear it by itself.
        cleared = rounding > ON_CONTOUR * abs(wanted.max(initial=-np.inf))
        wanted = wanted + np.where(cleared, rounding, 0)
        outside = cleared | (wanted - answer.multipliers[0] > rounding)
        lowest_b = wanted[outside].max(initial=-np.inf)
        return replace(answer, multipliers=np.maximum(answer.multipliers, lowest_b))

    def scale_and_b(self, answer: Answer) -> tuple[float, float]:
        """The two numbers with which f = scale * K beta + b."""
        margin = self.margin(answer)  # An answer that is far from the optimum may have none yet.
        scale = self.problem.unit / (margin if margin > 0 else 1.0)
        return scale, self.offset + scale * answer.multipliers.sum() / (len(self.dual.groups) or 1)

    def solution(self, answer: Answer, **details: Any) -> Solution:
        """The answer as alpha, b and w. Nothing is checked yet."""
        (scale, b), K, w = self.scale_and_b(answer), self.dual.K, None
        beta = scale * self.spread(answer.beta)
        if isinstance(K, LinearGram):
            w = scale * (K.X.T @ answer.beta if answer.w is None else answer.w)
            b -= float(w @ K.centre)
        if not all(np.isfinite(part).all() for part in (beta, b, 0 if w is None else w)):
            raise InputError("The solution overflows float64. Use a smaller C, or rescale X.")
        steps, row = answer.steps, self.rows.item
        if self.dual.n < self.problem.n:
            steps = tuple(replace(s, i=row(s.i), j=s.j if s.j is None else row(s.j)) for s in steps)
        details.update(iterations=answer.iterations, steps=steps, status=answer.status)
        alpha = self.problem.signs * beta + 0.0  # Adding 0 turns -0 into 0.
        return Solution(self.problem, alpha, b + 0.0, w, **details)


def _fingerprints(problem: BaseProblem) -> list[tuple[float, float]]:
    """A key for each row. Equal rows with equal labels get the same key, and others rarely do."""
    mixed = (problem.X * np.cos(np.arange(problem.d))).sum(axis=1)
    return list(zip(mixed.tolist(), problem.signs.tolist(), strict=True))
