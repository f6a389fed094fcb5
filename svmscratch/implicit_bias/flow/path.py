"""Gradient flow: where descent would go next, for far more steps than anyone can take.

Once its steps are stable, descent follows dw/dt = eta sum_i q_i z_i, where q_i = -loss'(z_i . w).
That is awkward to integrate, since t grows huge and every q_i tiny. So we change to a normalised
time s, with ds = eta sum(q) dt, in which w moves at a steady speed. Let a_i = eta t q_i, and let A
be their sum. Then

    dw/ds = sum_i (a_i / A) z_i        d(log t)/ds = 1 / A

What is recorded is the measured alpha, eta t exp(-z_i . w), as its logarithm `log_alpha`. It
differs from a_i only by q_i's denominator, which tends to 1 (see `descent/losses.py`).

A sample weight is a factor of q_i, and of the measured alpha. A loss with the tail a exp(-k m) is
one with the tail a exp(-m) on the points k z_i, so the flow follows those.

Nothing here overflows, even at t = 1e6000, and nothing here comes from the SVM.
"""

import math
import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgWarning

from svmscratch._numerics.pairs import divided, squared_lengths
from svmscratch._utils.arrays import EPS, Array, Matrix, as_positive, read_only
from svmscratch._utils.frames import DataFrame, frame, numbered
from svmscratch._utils.progress import Progress, silent
from svmscratch._utils.threads import ONE_BLAS_THREAD
from svmscratch._utils.wording import listing
from svmscratch.errors import InputError, NotSeparableError
from svmscratch.implicit_bias.descent.features import features
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.descent.measured_alpha import LARGEST_LOG_ALPHA
from svmscratch.implicit_bias.descent.points import used_columns
from svmscratch.implicit_bias.descent.records import kept_records
from svmscratch.implicit_bias.descent.trajectory import Trajectory
from svmscratch.implicit_bias.flow.integration import (
    TOO_FEW_DIGITS,
    Arrival,
    alpha_has_settled,
    integrate,
)
from svmscratch.implicit_bias.flow.segment import State
from svmscratch.problem import Problem
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.separability import refuse_if_not_separable

# The rounding error in a margin grows as log t. Before this log t, it is below the change in alpha
# at which the flow counts as settled.
DRIFT_LOG_T = 1e6
# Past this log t it is above 1e-4, and an alpha that it has moved can come to rest by accident.
NOISY_LOG_T = 1e12


@dataclass(frozen=True, eq=False, repr=False)
class Flow:
    """An extrapolation of a Trajectory by gradient flow. No real step was taken for it.

    Parameters
    ----------
    log_t : array
        Natural logarithms of the recorded times.
    w : array
        One iterate for each time.
    log_alpha : array
        The measured alpha's logarithm, for each time and row. It is -inf at a row of weight zero.
    settled : bool
        Whether the measured alpha has stopped moving.
    stopped : str or None
        Why it gave up, if it neither settled nor reached `until`.
    out_of_digits : bool
        Whether it gave up because float64 has too few digits.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> from svmscratch.implicit_bias import gradient_descent, gradient_flow
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> gradient_flow(gradient_descent(problem)).settled
    True
    """

    log_t: Array
    w: Array
    log_alpha: Array
    settled: bool
    stopped: str | None
    out_of_digits: bool = False

    def to_frame(self) -> DataFrame:
        """A row for each time: log t and w. Every row is extrapolated."""
        return frame({"log_t": self.log_t, "extrapolated": True} | numbered("w", self.w))


def gradient_flow(
    trajectory: Trajectory, *, until: float | None = None, progress: Progress = silent
) -> Flow:
    """Continue a run from its last iterate until the measured alpha settles, or t = `until`.

    Parameters
    ----------
    trajectory : Trajectory
        From `gradient_descent`: plain descent, on a loss with an exponential tail.
    until : float, optional
        The t at which to stop.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    Flow
        The extrapolated iterates. If it could not go on, `stopped` names the cause.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> from svmscratch.implicit_bias import gradient_descent
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> gradient_flow(gradient_descent(problem)).settled
    True
    """
    _check_can_continue(trajectory, until)
    problem = trajectory.problem
    space = features(problem)
    Z, columns = used_columns(space.Z)
    if not len(columns):
        raise InputError("X is all zeros, so there is no gradient to follow. Check the data.")

    # w moves only in the span of the points, so the flow works in a basis of that span.
    basis = np.linalg.qr(Z.T)[0]
    loss = trajectory.summed_loss
    last_w = trajectory.w[-1]
    margins = loss.margins(Z @ last_w[columns])
    arrived = alpha_has_settled if until is None else None
    flow = flow_from(
        Z @ basis, loss, margins, trajectory.eta, trajectory.steps, arrived, progress, until
    )

    # Put the result back in the Problem's rows and columns.
    kept = kept_records(len(flow.log_t), len(last_w))
    w = np.tile(last_w, (len(kept), 1))
    w[:, columns] += flow.w[kept] @ basis.T
    log_alpha = np.full((len(kept), problem.n), -np.inf)
    log_alpha[:, problem.rows] = flow.log_alpha[kept]
    log_t = flow.log_t[kept]
    flow = replace(flow, log_t=read_only(log_t), w=read_only(w), log_alpha=read_only(log_alpha))
    if flow.stopped and (why := _why_no_margin(problem)):
        return replace(flow, stopped=why, out_of_digits=False)
    return flow


def flow_from(
    Z: Matrix,
    loss: Loss,
    margins: Array,
    eta: float,
    t: float,
    arrived: Arrival | None,
    progress: Progress,
    until: float | None = None,
) -> Flow:
    """The flow from the given margins at time t. Its w is how far w has moved since then.

    It ends when the test `arrived` says that the limit is reached, or at the time `until`.
    """
    # The points are scaled so that the longest has length 1. That multiplies eta by radius^2,
    # and measuring the margins in units of 1 / k multiplies it by k^2.
    radius = math.sqrt(squared_lengths(Z).max())
    w_scale = radius * loss.tail.rate
    log_eta = math.log(eta) + 2 * math.log(w_scale)
    log_eta_t = log_eta + math.log(t)
    position = np.append(np.zeros(Z.shape[1]), log_eta_t)
    start = State(loss, position, np.zeros_like(position), log_eta_t + loss.log_tails(margins))
    end = math.inf if until is None else log_eta + math.log(until)
    # NumPy and SciPy each bring a BLAS. On small matrices the two sets of threads only slow each
    # other down, so both keep to one thread.
    with np.errstate(all="ignore"), warnings.catch_warnings(), ONE_BLAS_THREAD:
        warnings.simplefilter("ignore", LinAlgWarning)  # A step that meets one is rejected.
        result = integrate(divided(Z, radius), loss, start, log_eta, end, arrived, progress)

    positions = np.array([state.position for state in result.states])
    flow = Flow(
        log_t=positions[:, -1] - log_eta,
        w=positions[:, :-1] / w_scale,
        log_alpha=np.array([state.log_alpha for state in result.states]) - 2 * math.log(radius),
        settled=result.settled,
        stopped=result.stopped,
        out_of_digits=result.out_of_digits,
    )
    return _without_noise(flow)


def _check_can_continue(trajectory: Trajectory, until: float | None) -> None:
    if trajectory.steps == 0:
        raise InputError("The flow continues a run, but this one has no steps. Take at least one.")
    if not trajectory.optimiser.plain:
        raise InputError(
            f"The flow continues plain descent, and says nothing of {trajectory.optimiser.name}. "
            "Take more real steps instead."
        )
    if not trajectory.summed_loss.exponential_tail:
        raise InputError(
            f"The flow needs an exponential tail, and the {trajectory.loss} loss declares another. "
            "Take more real steps instead."
        )
    if until is not None and as_positive(until, "until") <= trajectory.steps:
        raise InputError(f"until must be past the last step, {trajectory.steps:,}, not {until}.")


def _without_noise(flow: Flow) -> Flow:
    """The flow without its last records, if those show only rounding error."""
    if flow.settled and flow.log_t[-1] > NOISY_LOG_T:
        flow = replace(flow, settled=False, stopped=TOO_FEW_DIGITS, out_of_digits=True)
        trusted = int(np.count_nonzero(flow.log_t <= NOISY_LOG_T))
        flow = _first_records(flow, max(1, trusted))  # Even the first can be later than that.
    if flow.stopped:
        flow = _first_records(flow, _records_before_drift(flow))
    return flow


def _first_records(flow: Flow, count: int) -> Flow:
    return replace(
        flow, log_t=flow.log_t[:count], w=flow.w[:count], log_alpha=flow.log_alpha[:count]
    )


def _records_before_drift(flow: Flow) -> int:
    """How many records to keep of a flow that never settled: up to where alpha changed slowest.

    If a point on the SVM's margin has alpha = 0, the measured alpha's error falls only as
    1 / log t. Before it has settled, rounding in the margins, which grows as log t, begins to pull
    apart margins that should be equal. Alpha then changes faster again, and that is only noise.
    """
    late = np.flatnonzero(flow.log_t > DRIFT_LOG_T)
    if len(late) < 2 or flow.log_alpha[late].max() > LARGEST_LOG_ALPHA:
        return len(flow.log_t)
    alpha_changes = np.abs(np.diff(np.exp(flow.log_alpha[late]), axis=0)).sum(axis=1)
    log_log_t_changes = np.diff(np.log(flow.log_t[late])).clip(EPS)
    slowest = np.argmin(alpha_changes / log_log_t_changes)
    last_kept = int(late[slowest + 1])
    return last_kept + 1


def _why_no_margin(problem: Problem) -> str | None:
    """Why the measured alpha can never settle, if the cause is the data."""
    try:
        refuse_if_not_separable(Reduction(replace(problem, C=math.inf)))
    except NotSeparableError as error:
        where = "" if problem.intercept else " through the origin"
        rows = f"(see rows {listing(np.flatnonzero(error.certificate))})"
        if error.proved:
            return f"the data is not separable{where} {rows}, so the measured alpha grows for ever"
        return f"the margin{where}, if there is one, is too thin for float64 {rows}"
    return None
