"""Measuring a run: its alpha over time, and the errors in both forms of the alpha condition.

Form 1 compares the measured alpha with the SVM's as it stands, and gives the `equality_error`.
Form 2 compares only its proportions among the points on the margin, and gives the
`orthogonal_error`. `check.py` states both.
"""

import math
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array, read_only
from svmscratch._utils.progress import Progress
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.alpha.report import History, Measurement
from svmscratch.implicit_bias.alpha.second_order import SecondOrder, second_order
from svmscratch.implicit_bias.descent.angles import angle_between
from svmscratch.implicit_bias.descent.losses import shares_of
from svmscratch.implicit_bias.descent.measured_alpha import alpha_at, capped_exp, log_timed_alpha
from svmscratch.implicit_bias.descent.records import MOST_MEASURED, measured_steps, thinned
from svmscratch.implicit_bias.descent.trajectory import Trajectory
from svmscratch.implicit_bias.flow.path import Flow


@dataclass(frozen=True, eq=False)
class Evidence:
    """A run, and all that was measured along it."""

    trajectory: Trajectory
    flow: Flow | None
    real: list[Measurement]
    extrapolated: list[Measurement]  # empty if there is no flow
    second_order: SecondOrder | None

    @property
    def final(self) -> Measurement:
        """The measurement at the last time reached."""
        return self.extrapolated[-1] if self.extrapolated else self.real[-1]

    def history(self) -> History:
        measurements = self.real + self.extrapolated

        def column(name: str) -> Array:
            return read_only(np.array([getattr(one, name) for one in measurements]))

        return History(
            log_t=column("log_t"),
            alpha=column("alpha"),
            equality_error=column("equality_error"),
            orthogonal_error=column("orthogonal_error"),
            extrapolated=column("extrapolated"),
            angle=column("angle"),
        )


def measure(
    trajectory: Trajectory, flow: Flow | None, svm: MarginPoints, target: Array, progress: Progress
) -> Evidence:
    """Measure the real steps and then the flow. An error is a distance from the alpha `target`."""
    loss = trajectory.summed_loss
    real = []
    for k in measured_steps(len(trajectory.t)):
        t = trajectory.t[k]
        w = trajectory.w[k, svm.columns]
        alpha = alpha_at(svm.Z, loss, trajectory.optimiser, trajectory.eta, t, w)
        log_alpha = log_timed_alpha(svm.Z, loss, trajectory.eta, t, w)
        log_t = math.log(max(t, 1))
        real.append(_compare(svm, target, log_t, trajectory.w[k], alpha, log_alpha))
    if flow is None:
        return Evidence(trajectory, None, real, [], None)

    log_alphas = flow.log_alpha[:, trajectory.problem.rows]
    extrapolated = []
    for k in thinned(0, len(flow.log_t), MOST_MEASURED):
        alpha = capped_exp(log_alphas[k])
        extrapolated.append(
            _compare(svm, target, flow.log_t[k], flow.w[k], alpha, log_alphas[k], extrapolated=True)
        )
    term = second_order(
        svm, flow.log_t, flow.w[:, svm.columns], log_alphas, progress, loss.tail.rate
    )
    return Evidence(trajectory, flow, real, extrapolated, term)


def _compare(
    svm: MarginPoints,
    target: Array,
    log_t: float,
    w: Array,
    alpha: Array,
    log_alpha: Array,
    extrapolated: bool = False,
) -> Measurement:
    """One iterate's errors, from its measured `alpha`, and that of `log_timed_alpha`."""
    # Form 2 asks for c_i exp(-z_i . v) over S, up to a factor. On S, z_i . v and z_i . w differ by
    # one constant, so log_alpha gives the same proportions. An optimal alpha sums to 1 / gamma^2.
    proportional = np.zeros(len(alpha))
    proportional[svm.S] = shares_of(log_alpha[svm.S]) / svm.solution.gamma**2

    alpha = svm.in_all_rows(alpha)
    proportional = svm.in_all_rows(proportional)
    size = float(np.abs(target).sum() if target.any() else svm.alpha.sum())
    return Measurement(
        log_t=float(log_t),
        alpha=alpha,
        equality_error=float(np.abs(alpha - target).sum()) / size,
        orthogonal_error=float(np.abs(proportional - target).sum()) / size,
        v=svm.orthogonal_part(w[svm.columns]),
        extrapolated=extrapolated,
        angle=angle_between(w, svm.w_hat),
    )
