"""The margins of a claimed answer, recomputed from the data, with a bound on their rounding.

A margin is y f(x) for a classifier. For every kind of SVM it is 1 where a constraint holds exactly.
"""

import numpy as np

from svmscratch._numerics.size_of_f import size_of_f
from svmscratch._utils.arrays import ROUNDING, Array
from svmscratch.base_problem import BaseProblem

# However large the rounding in a margin may be, it never excuses more of a violation than this.
LARGEST_ALLOWANCE = 1e-5


class Margins:
    """What the KKT check needs to know about f at the training points.

    Attributes
    ----------
    primal : Primal
        The problem's constraints at this answer.
    scores : array
        f less its intercept, at each point.
    squared_norm : float
        |w|^2.
    size_of_f : float
        How much f varies over the rows. Every tolerance is a share of this.
    values : array
        Each point's margin, or the smaller of its two in regression.
    shortfall, excess : array
        How far each constraint's margin is below 1, and above 1. Both are 0 for a dropped row.
    rounding : array
        A bound on the rounding error in each point's margin.
    allowance : array
        The part of that bound that may excuse a violation.
    worst_rounding : float
        The largest such bound. For a margin beyond 1 it is taken relative to that margin.
    """

    def __init__(
        self, problem: BaseProblem, alpha: Array, b: float, w: Array | None, w_is_rebuilt: bool
    ) -> None:
        X = problem.X
        beta = problem.beta(alpha)
        if w is None or w_is_rebuilt:
            scores, term_sizes = problem.kernel.combine(X, X, beta)
        else:
            scores = (w @ X.T).T
            term_sizes = (np.abs(w) @ abs(X).T).T
        if term_sizes.ndim == 2:  # With a score for each class, a margin is the difference of two.
            term_sizes = 2 * term_sizes.max(axis=1)
        self.scores = scores
        self.squared_norm = float(beta @ scores if w is None else np.vdot(w, w))
        self.size_of_f = size_of_f(problem, scores, beta)

        primal = problem.primal(alpha, b, scores + b)
        counted = problem.bounds > 0
        self.primal = primal
        self.values = primal.margins.min(axis=0)
        self.shortfall = np.where(counted, np.maximum(1 - primal.margins, 0), 0)
        self.excess = np.where(counted, np.maximum(primal.margins - 1, 0), 0)

        # Rounding in a sum grows with the total size of its terms.
        levels = np.maximum(np.abs(primal.levels).max(axis=0), primal.unit)
        rounding = ROUNDING * (term_sizes + abs(b) + levels) / primal.unit
        self.rounding = np.where(counted, rounding, 0)
        self.allowance = np.minimum(self.rounding, LARGEST_ALLOWANCE)
        self.worst_rounding = float((self.rounding / np.maximum(1, np.abs(self.values))).max())

    def within(self, tol: float) -> Array:
        """Whether each constraint's margin is 1, to that tolerance and the allowance."""
        return self.shortfall + self.excess <= tol + self.allowance

    def relative_to_f(self, error: Array) -> Array:
        """An error in each margin, as a share of the size of f.

        That size is at most 1, so dividing by it makes an error larger. Only the part that rounding
        cannot explain is divided. An error below 1 becomes at most 1, and a larger one is kept.
        """
        explained = np.minimum(error, self.rounding)
        size = max(self.size_of_f, float(self.rounding.max()))
        share = explained + (error - explained) / size
        return np.minimum(share, np.maximum(error, 1))
