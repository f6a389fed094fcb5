"""The duality gap of a linear SVM's answer, recomputed from the data.

The dual objective at any feasible beta is at most the optimum, and the primal objective at any w is
at least that. So their difference, the gap, bounds how far w's objective is from the best, however
w and beta were found. With the L2 penalty it bounds w too: |w - w*|^2 <= 2 gap.

The gap is summed from terms that are never negative, one for the penalty and one for each row.
That keeps the digits which subtracting the two objectives would lose.
"""

from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.solvers.fast.regularised.problem import LinearProblem


@dataclass(frozen=True)
class Gap:
    """The primal objective at some w, and how far the dual objective at some beta is below it."""

    objective: float
    gap: float
    worst_distance: float  # of any score from its interval


def duality_gap(problem: LinearProblem, w: Array, beta: Array) -> Gap:
    """The gap between any w and any beta. If beta is not feasible, it is first made so."""
    lower, upper = problem.bounds
    beta = np.minimum(np.maximum(beta, lower), upper)
    dual_w = problem.features.combination(beta)
    if problem.l1:
        # This dual also requires that no entry of X.T beta is beyond 1.
        excess = max(1.0, np.abs(dual_w).max())
        beta = beta / excess
        penalty = np.abs(w).sum()
        penalty_gap = (np.abs(w) - w * dual_w / excess).sum()
    else:
        difference = np.subtract(w, dual_w, out=dual_w)
        penalty = w @ w / 2
        penalty_gap = difference @ difference / 2

    scores = problem.features.scores(w)
    below = problem.low - scores
    above = scores - problem.high
    distance = np.maximum(np.maximum(below, above), 0)
    # This is how far each score is past the end of its interval that beta pushes it away from.
    past_end = np.where(beta > 0, below, np.where(beta < 0, above, 0))
    alpha = np.abs(beta)
    C = problem.C
    if problem.squared:
        loss = C @ distance**2
        row_gaps = C * (distance - alpha / (2 * C)) ** 2 + alpha * (distance - past_end)
    else:
        loss = C @ distance
        row_gaps = (C - alpha) * distance + alpha * (distance - past_end)
    return Gap(float(penalty + loss), float(penalty_gap + row_gaps.sum()), float(distance.max()))
