"""The log log t term that weightless margin points add to w: its prediction and its measurement.

A weightless point is on the margin, but has alpha = 0 in every optimum. Along w_hat log t alone its
q would fall only as 1/t, like a support vector's, and it would get an alpha. So w must also grow
along some w_2 that raises the weightless points' margins and leaves the weighted points' alone.
Project the weightless points orthogonally to the weighted ones. The SVM of those projections has
that w_2, and we call its alphas beta. Then

    w_t = w_hat log t + w_2 log log t + ...        eta t (log t) q_i -> beta_i
"""

import math
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress
from svmscratch.errors import NotSeparableError
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.descent.measured_alpha import capped_exp, relative_l1
from svmscratch.implicit_bias.descent.points import ROW_ROUNDING
from svmscratch.implicit_bias.verdict import Verdict, format_time
from svmscratch.problem import Problem
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

# The term is small beside w_hat log t, so it is known to fewer digits than alpha is.
TERM_TOLERANCE = 1e-3
# It is measured at the last log t before this one. Later, rounding in w_hat log t hides it.
LATEST_LOG_T = 1e9
# Its slope is taken from where log t was this many times smaller.
SLOPE_SPAN = 4


@dataclass(frozen=True, eq=False, repr=False)
class SecondOrder:
    """The term w_2 log log t: predicted, and measured from the flow, which extrapolates."""

    verdict: Verdict
    reason: str
    w: Array  # w_2
    beta: Array  # one for each row, and 0 except on the weightless ones
    measured_w: Array  # the slope of w against log log t, orthogonally to the weighted points
    measured_beta: Array  # eta t (log t) k q_i, on the weightless rows
    w_error: float  # relative l2
    beta_error: float  # relative l1

    def __repr__(self) -> str:
        return f"SecondOrder({self.verdict}: {self.reason})"


def second_order(
    svm: MarginPoints,
    log_t: Array,
    w: Array,
    log_alpha: Array,
    progress: Progress,
    rate: float = 1.0,
) -> SecondOrder | None:
    """Predict the term, and compare it with a flow's records, given in the rows and columns of svm.

    It is None if no point is weightless, or if float64 cannot tell them from weighted points.
    `rate` is the k of the loss's tail, a exp(-k m), which divides every term of w.
    """
    second = _projected_svm(svm, progress)
    if second is None:
        return None
    assert second.solution.w is not None
    w_2 = second.solution.w / rate
    weightless = svm.weightless
    beta = np.zeros(len(weightless))
    beta[weightless] = second.alpha

    late = max(0, int(np.searchsorted(log_t, LATEST_LOG_T)) - 1)
    measured_w = _slope_against_log_log_t(svm, log_t, w, late)
    measured_beta = np.zeros(len(weightless))
    measured_beta[weightless] = log_t[late] * capped_exp(log_alpha[late, weightless])

    w_error = float(np.linalg.norm(measured_w - w_2) / np.linalg.norm(w_2))
    beta_error = relative_l1(measured_beta, beta)
    reason = (
        f"At t = {format_time(log_t[late])} (extrapolated by gradient flow), the log log t term in "
        f"w differs from its prediction by a relative error of {w_error:.1e} in its vector (w_2), "
        f"and {beta_error:.1e} in its own alphas (beta)."
    )
    if second.weightless.any():
        verdict = Verdict.NOT_APPLICABLE
        reason += (
            " Some points on the margin have beta = 0 too. They add a log log log t term, which "
            "keeps w_2 and beta from settling within float64's range, so neither gets a verdict."
        )
    elif max(w_error, beta_error) <= TERM_TOLERANCE:
        verdict = Verdict.HOLDS
    else:
        verdict = Verdict.TOO_EARLY
    return SecondOrder(
        verdict=verdict,
        reason=reason,
        w=svm.in_all_columns(w_2),
        beta=svm.in_all_rows(beta),
        measured_w=svm.in_all_columns(measured_w),
        measured_beta=svm.in_all_rows(measured_beta),
        w_error=w_error,
        beta_error=beta_error,
    )


def _projected_svm(svm: MarginPoints, progress: Progress) -> MarginPoints | None:
    """The SVM of the weightless points, projected orthogonally to the weighted ones."""
    if not svm.weightless.any():
        return None
    Z = svm.Z[svm.weightless]
    problem = Problem(Z - Z @ svm.basis @ svm.basis.T, np.ones(len(Z)), intercept=False)
    try:
        solution = solve_quietly(problem, Options(progress=progress))
    except NotSeparableError:
        return None
    if solution.warning:
        return None
    # Ties in beta are broken by the constant terms that the weighted points have already fixed.
    offsets = svm.constant_terms()[svm.weightless]
    return MarginPoints(solution, offsets, noise=svm.noise + ROW_ROUNDING * svm.radius)


def _slope_against_log_log_t(svm: MarginPoints, log_t: Array, w: Array, late: int) -> Array:
    """The slope of w up to the record `late`, orthogonally to the weighted points."""
    early = int(np.searchsorted(log_t, log_t[late] / SLOPE_SPAN, side="right")) - 1
    if early < 0 or log_t[early] <= 0:
        return np.zeros(w.shape[1])  # The flow is too short to show a slope.
    move = w[late] - w[early]
    orthogonal_move = move - svm.basis @ (move @ svm.basis)
    return orthogonal_move / math.log(log_t[late] / log_t[early])
