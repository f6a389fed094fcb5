"""The primal of Crammer and Singer's SVM as a quadratic programme in (W, slack), for cvxopt:

    minimise    |W|^2 / 2 + sum(C_i slack_i)
    subject to  -(W_{y_i} - W_k) . x_i - slack_i <= -1 for each wrong class k,   -slack_i <= 0

It is `primal.py`'s programme, except that a point's constraints share one slack. Their matrix is
never stored (see `_numerics/pairs.py`), and a Newton step has an unknown for each entry of W alone.
Unlike row steps, it is hardly slowed by badly scaled columns or a large C.
"""

import numpy as np

from svmscratch._numerics.pairs import Pairs
from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.gram import ClassGram, SmallClassGram
from svmscratch.solvers.interior import guess_bounds
from svmscratch.solvers.primal import PrimalQP, Span, alpha_unit


def solve_class_primal(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Solve the primal of that multiclass dual. It makes no use of a start."""
    assert isinstance(dual.K, ClassGram | SmallClassGram)
    span = Span(dual.K.points)
    # As in the dual, such arrays have a row for each class and a column for each point.
    upper = dual.upper.reshape(-1, len(span.X))
    is_own = upper > 0
    C = upper.max(axis=0)
    unit = alpha_unit(dual, span.X)
    Z = Pairs.of(span.X * unit**0.5, is_own.argmax(axis=0), len(upper))
    qp = ClassPrimalQP(Z, C / unit, settings.progress)
    result = qp.solve(settings)
    if result is None:
        return Answer(start, np.zeros(len(dual.sums)), Status.INEXACT)

    W = result["x"][: qp.m].reshape(len(upper), -1) * unit**0.5
    slack = result["x"][qp.m :] if qp.soft else 0.0
    alpha = np.zeros(upper.shape)
    alpha[Z.rivals, Z.points] = unit * result["z"][: len(Z)]
    beta = _beta(alpha, is_own, np.minimum(alpha.sum(axis=0), C))

    # A point's multiplier leaves its own class a slope of its slack.
    gradient = is_own - W @ span.X.T
    multipliers = gradient.T[is_own.T] - slack
    guess = guess_bounds(dual, beta, (gradient - multipliers).ravel()).reshape(upper.shape)
    kept = np.where(guess < 0, alpha, 0.0)
    totals = np.where(guess.max(axis=0) == C, C, np.minimum(kept.sum(axis=0), C))
    w = np.concatenate([span.in_columns(weights) for weights in W])
    status = result["status"]
    iterations = result["iterations"]
    return Answer(beta, multipliers, status, iterations, w, guess=_beta(kept, is_own, totals))


def _beta(alpha: Array, is_own: Array, totals: Array) -> Array:
    """The dual's variables, once each point's alphas are scaled to its total, unless all are 0."""
    sums = alpha.sum(axis=0)
    shares = np.where(is_own, sums, -alpha) / np.where(sums > 0, sums, 1.0)
    return (shares * totals).ravel()


class ClassPrimalQP(PrimalQP):
    """A PrimalQP in which v is W, and each pair has the slack of its point."""

    Z: Pairs

    def __init__(self, Z: Pairs, C: Array, progress: Progress) -> None:
        super().__init__(Z, np.ones(len(Z)), np.zeros(0), C, progress)

    def _slack_of_each_margin(self, slack: Array) -> Array:
        return slack[self.Z.points]

    def _total_for_each_slack(self, values: Array) -> Array:
        return np.bincount(self.Z.points, values)

    def _hessian(self, of_margins: Array, of_slacks: Array | None) -> Array:
        shares = None
        if of_slacks is not None:
            slack_diagonal = self._total_for_each_slack(of_margins) + of_slacks
            shares = of_margins / self._slack_of_each_margin(slack_diagonal)
        H = self.Z.gram(of_margins, shares)
        # Adding one vector to every class's weights moves no margin, so H is 0 along such a move,
        # and rounding could make it negative. No step goes that way, so curvature can be added.
        classes = self.Z.classes
        curvatures = H.diagonal().reshape(classes, -1).mean(axis=0)
        return H + np.tile(np.diag(curvatures / classes), (classes, classes))
