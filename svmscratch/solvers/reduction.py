"""From any kind of problem to the DualQP that the solvers take, and from an Answer to a Solution.

On the way in, rows of weight zero are dropped, a regression's two constraints for each row become
two variables, and everything is divided by the problem's unit, so that a solver's tolerance means
the same for every problem. The way back undoes all that, and gives alpha, b and w.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._numerics.size_of_f import size_of_f
from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import NOISE, Array, is_sparse
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.forms import Dual
from svmscratch.kernels import LARGEST_VALUE, Precomputed, overflow_error
from svmscratch.solution import Solution, Step
from svmscratch.solvers.dual import Answer, DualQP
from svmscratch.solvers.gram import Gram, LinearGram, gram


class Reduction:
    """A problem, its `dual`, and the conversions between the two.

    The dual has a variable for each constraint of each of `rows`, whose weights are not zero.
    Linear points are centred where that changes only b, unless `may_centre` is false.
    """

    def __init__(self, problem: BaseProblem, may_centre: bool = True) -> None:
        stated = problem.dual()
        self.problem = problem
        self.stated = stated
        self.rows = problem.rows
        self.offset = stated.offset
        self.signs = self.variables(stated.signs)
        self.dual = self._as_qp(stated, may_centre)
        self._refuse_overflow()

    def variables(self, values: Array) -> Array:
        """One value for each variable, from an array with a row per side and a column per point."""
        return values.take(self.rows, axis=1).ravel()

    def spread(self, values: Array) -> Array:
        """One value for each of the problem's rows: the sum over its variables, or 0 if dropped."""
        full = np.zeros(self.problem.n)
        full[self.rows] = values.reshape(-1, len(self.rows)).sum(axis=0)
        return full

    def start(self, earlier: Solution | None) -> Array:
        """A feasible beta to start from: near zero, or the best multiple of an earlier answer."""
        dual = self.dual
        if earlier is None:
            return dual.first_feasible()
        beta = self._warm_beta(earlier)
        # Below, the factor 1 + NOISE pushes an alpha that should land on its bound just past it,
        # so that clipping puts it exactly there.
        if dual.sums.any():  # Only one multiple can have the right sums.
            return dual.feasible(beta * np.abs(dual.sums).sum() / np.abs(beta).sum() * (1 + NOISE))

        # Along the multiples of beta the dual is a parabola. Go to its maximum, or to a bound.
        beta = dual.feasible(beta)
        used = np.flatnonzero(beta)
        K_beta, _ = dual.K.times(beta, used)
        best = dual.p @ beta / (beta[used] @ K_beta)
        best = best if best > 0 else 0.0  # This replaces NaN too.
        widths = (dual.upper - dual.lower)[used]
        largest = (widths / np.abs(beta[used])).min(initial=np.inf)
        return dual.feasible(beta * min(best, largest * (1 + NOISE)))

    def netted(self, beta: Array) -> Array:
        """A regression's beta, with alpha or alpha* at 0 in every row.

        Their difference, and so f, is unchanged. Other kinds of SVM have only one alpha in a row.
        """
        alpha = self.problem.signs * self.spread(beta)
        return self.signs * self.variables(self.problem.split(alpha))

    def margin(self, answer: Answer) -> float:
        """The margin in the dual's units, which is 1 unless the problem finds its own."""
        return float(self.stated.margin(answer.multipliers))

    def gradient(self, answer: Answer) -> Array:
        """p - K beta, from whatever the solver has kept."""
        if answer.gradient is not None:
            return answer.gradient
        if answer.w is not None:
            return self.dual.p - self.dual.K.X @ answer.w
        K_beta, _ = self.dual.K.times(answer.beta)
        return self.dual.p - K_beta

    def scores(self, answer: Answer, gradient: Array) -> Array:
        """Each row's f(x), less a constant."""
        scale, _ = self.scale_and_b(answer)
        K_beta = self.dual.p - gradient
        # In regression both of a row's variables have its score, so their sum is halved.
        return scale * self.spread(K_beta) / self.problem.sides

    def size(self, answer: Answer, gradient: Array) -> float:
        """The size of f in the dual's units. The KKT check takes a tolerance as a share of it."""
        scale, _ = self.scale_and_b(answer)
        beta = scale * self.spread(answer.beta)
        return self.margin(answer) * size_of_f(self.problem, self.scores(answer, gradient), beta)

    def settled(self, answer: Answer) -> Answer:
        """The answer with its b where the problem wants it, if the problem has a rule for that."""
        if self.stated.settle is None:
            return answer
        dual = self.dual
        K_beta = dual.p - self.gradient(answer)
        diagonal = dual.K.kernel.diagonal(dual.K.X)
        b = self.stated.settle(answer.multipliers[0], answer.beta, dual.upper, K_beta, diagonal)
        return replace(answer, multipliers=np.array([b]))

    def scale_and_b(self, answer: Answer) -> tuple[float, float]:
        """The two numbers with which f = scale * K beta + b."""
        scale = self.problem.unit
        margin = self.margin(answer)
        if margin > 0:  # An answer that is far from the optimum may have no margin yet.
            scale /= margin
        # b comes from the mean of the groups' multipliers, or is the offset if there are none.
        b = self.offset + scale * answer.multipliers.sum() / max(len(self.dual.sums), 1)
        return scale, b

    def function(self, answer: Answer) -> tuple[Array, float, Array | None]:
        """The answer's f: each row's beta, then b, and then w if the kernel is linear."""
        K = self.dual.K
        scale, b = self.scale_and_b(answer)
        beta = scale * self.spread(answer.beta)
        if not isinstance(K, LinearGram):
            return beta, b, None
        w = scale * (K.X.T @ answer.beta if answer.w is None else answer.w)
        return beta, b - float(w @ K.centre), w  # The solver saw centred points.

    def solution(self, answer: Answer, **details: Any) -> Solution:
        """The answer as alpha, b and w, with `details` as further fields. Nothing is checked."""
        beta, b, w = self.function(answer)
        if not all(np.isfinite(part).all() for part in (beta, b, w) if part is not None):
            raise InputError(
                "The solution overflows float64. Use a smaller ", BareOption("C"), ", or rescale X."
            )

        steps = answer.steps
        if len(self.rows) < self.problem.n:  # Some rows were dropped.
            steps = tuple(map(self._renumbered, steps))
        details.update(iterations=answer.iterations, steps=steps, status=answer.status)
        alpha = self._alpha(beta) + 0.0  # Adding 0 turns -0 into 0.
        return Solution(self.problem, alpha, b + 0.0, w, **details)

    def _as_qp(self, stated: Dual, may_centre: bool) -> DualQP:
        """The dual as the problem states it, with flat arrays in the problem's unit."""
        problem = self.problem
        p = self.variables(stated.p) / problem.unit
        signed_bounds = self.variables(stated.signs * stated.bounds) / problem.unit
        lower, upper = np.minimum(signed_bounds, 0), np.maximum(signed_bounds, 0)
        groups = self.variables(stated.groups).astype(np.int32)
        sums = np.array(stated.sums) / problem.unit

        rows = self.rows if len(self.rows) < problem.n else slice(None)  # A slice copies nothing.
        may_centre = may_centre and problem.intercept and sums.sum() == 0
        return DualQP(self._gram(rows, may_centre), p, lower, upper, groups, sums)

    def _gram(self, rows: Array | slice, may_centre: bool) -> Gram:
        """The Gram matrix of those rows' variables."""
        problem = self.problem
        return gram(problem.kernel, problem.X, rows, may_centre, twice=problem.sides == 2)

    def _alpha(self, beta: Array) -> Array:
        """A Solution's alpha, from each row's beta."""
        return self.problem.signs * beta

    def _warm_beta(self, earlier: Solution) -> Array:
        """An earlier answer as this dual's variables, which need not be feasible."""
        if earlier.alpha.ndim != 1:
            raise InputError("A multiclass answer cannot start this problem. Leave out start.")
        alpha = self.problem.split(_carried_over(earlier, self.problem))
        return self.signs * self.variables(alpha) / self.problem.unit

    def _refuse_overflow(self) -> None:
        """Refuse points so large that K would overflow, or so small that alpha would."""
        if isinstance(self.problem.kernel, Precomputed):
            return
        X = self.dual.K.X
        entries = X.data if is_sparse(X) else X
        size = max(entries.max(initial=0.0), -entries.min(initial=0.0))
        if size > LARGEST_VALUE**0.5:
            raise overflow_error(self.problem.kernel)
        if self.problem.hard_margin and 0 < size < LARGEST_VALUE**-0.5:
            raise InputError(f"X is so small ({size:.0e}) that alpha would overflow. Scale X up.")

    def _renumbered(self, step: Step) -> Step:
        """That step, with its variables numbered as the problem's rows."""
        j = None if step.j is None else self.rows.item(step.j)
        return replace(step, i=self.rows.item(step.i), j=j)


def _carried_over(earlier: Solution, problem: BaseProblem) -> Array:
    """An earlier answer's alphas for this problem's rows. A new row gets 0."""
    if len(earlier.alpha) == problem.n:
        return earlier.alpha
    # Rows were added or removed, so find each one by its contents.
    known = dict(zip(_row_keys(earlier.problem), earlier.alpha, strict=True))
    return np.array([known.get(key, 0.0) for key in _row_keys(problem)])


def _row_keys(problem: BaseProblem) -> list[tuple[float, float]]:
    """A key for each row. Equal rows with equal labels get the same key, and others rarely do."""
    # Each row is summed with weights cos(0), cos(1), ..., chosen only because they are irregular.
    hashes = (problem.X * np.cos(np.arange(problem.d))).sum(axis=1)
    return list(zip(hashes.tolist(), problem.signs.tolist(), strict=True))
