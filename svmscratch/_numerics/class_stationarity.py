"""Testing W_k = sum(beta_ik x_i) in a multiclass SVM. `stationarity.py` has the idea."""

import math

import numpy as np

from svmscratch._numerics.pairs import Pairs
from svmscratch._numerics.stationarity import MOST_CORRECTION_WORK, WeightResidual
from svmscratch._utils.arrays import ROUNDING, Array
from svmscratch.base_problem import BaseProblem
from svmscratch.forms import Primal
from svmscratch.problem import Problem


class ClassResidual:
    """How far W is from the sum that alpha gives. It has a WeightResidual's attributes."""

    def __init__(
        self, problem: BaseProblem, labels: Array, primal: Primal, alpha: Array, W: Array
    ) -> None:
        self.problem = problem
        self.labels = labels
        self.primal = primal
        self.alpha = alpha
        self.W = W
        # A change in a margin beyond 1 is taken relative to it, and a dropped row does not count.
        margin_sizes = np.maximum(1, np.abs(primal.margins[0]))
        row_weights = np.where(problem.bounds > 0, 1 / margin_sizes, 0)

        magnitudes = abs(problem.X)
        beta = problem.beta(alpha).T
        rebuilt = beta @ problem.X
        error = np.abs(W - rebuilt)
        term_sizes = np.abs(beta) @ magnitudes
        size_of_w = max(np.abs(W).max(), np.abs(rebuilt).max(), np.finfo(float).tiny)
        self.relative = float((error - ROUNDING * term_sizes).max() / size_of_w)

        # Find the most that errors of each size could move a margin, which involves two scores.
        in_scores = np.vstack([error, ROUNDING * term_sizes]) @ magnitudes.T
        in_margins = 2 * in_scores * row_weights
        self.effect = float(in_margins[: len(W)].max())
        self.rounding = float(in_margins[len(W) :].max())

    def exact_effect(self, on_margin: Array, enough: float) -> float:
        """`effect` by exact sums, after correcting the alphas that are free to move.

        The pairs with alpha > 0 are the support vectors of an ordinary SVM, whose w is W. So the
        work is left to a WeightResidual of those.
        """
        points, rivals = np.nonzero(self.alpha)
        count = len(points)
        if not 0 < count * self.W.size * min(count, self.W.size) <= MOST_CORRECTION_WORK:
            return self.effect
        Z = Pairs(self.problem.X, self.labels, len(self.W), points, rivals).toarray()
        alpha = self.alpha[points, rivals]
        # A point's alphas must keep their sum if that is C. So each of them is measured from the
        # first, which then stays where it is. The other points' alphas are free by themselves.
        is_free = (on_margin[0] & self.primal.free[0])[points]
        first = np.searchsorted(points, points)
        is_tied = ~is_free & (first != np.arange(count))
        moves = Z[is_tied] - Z[first[is_tied]]
        Z = np.vstack([Z, moves, -moves])
        alpha = np.append(alpha, np.zeros(2 * len(moves)))
        may_move = np.append(is_free, np.ones(2 * len(moves), dtype=bool))

        pairs = Problem(Z, np.ones(len(Z)), math.inf, intercept=False)
        w = self.W.ravel()
        primal = pairs.primal(alpha, 0.0, Z @ w)
        residual = WeightResidual(pairs, primal, w, Z, np.zeros(len(w)), largest_diagonal=0.0)
        return residual.exact_effect(may_move[None, :], enough)
