"""Gradient flow: where descent would go next, for far more steps than anyone can take.

Once its steps are stable, descent follows dw/dt = eta sum_i q_i z_i, where q_i = -loss'(z_i . w).
Call a_i = eta t q_i the measured alpha, and A their sum. In the normalised time s, with
ds = eta sum(q) dt,

    dw/ds = sum_i (a_i / A) z_i        d(log t)/ds = 1 / A

Nothing here overflows, even at t = 1e6000, and nothing here comes from the SVM.

The equations are stiff, and they are integrated in stretches. Late on, w and log t are huge and
grow steadily, while a_i hangs on the small difference log t - z_i . w. So each stretch solves only
for the departure from the steady growth that the last one ended with.
"""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import BDF
from scipy.linalg import LinAlgWarning
from scipy.optimize import brentq
from scipy.special import expit

from svmscratch._utils.arrays import EPS, Array, as_positive, read_only
from svmscratch._utils.progress import Progress, silent
from svmscratch._utils.threads import ONE_BLAS_THREAD
from svmscratch._utils.wording import listing
from svmscratch.errors import InputError, NotSeparableError
from svmscratch.implicit_bias.descent import Trajectory
from svmscratch.implicit_bias.points import kept_records, row_space, signed_points, used_columns
from svmscratch.problem import Problem
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.separability import refuse_if_not_separable

# The error allowed per step in a margin. The flow contracts, so it does not reach the limit.
STEP_TOLERANCE = 1e-6
# The flow has settled when the measured alpha moves by less than this (relative l1) ...
SETTLED = 1e-9
# ... while log t grows by at least this much: slow change alone is no proof of arrival.
LONG_INTERVAL = 1e3
# After large steps w stands still until t catches up. Up to this A, one Euler step covers that.
STANDSTILL = 1e-4
# A point whose share of the gradient is below this changes no sum in float64.
NEGLIGIBLE_SHARE = 1e-20
# Past this, rounding in log t is of the size of log(a_i) itself.
LARGEST_LOG_T = 1e15
# s grows as log t / gamma^2, so no margin that float64 can show takes it past this.
LARGEST_S = LARGEST_LOG_T / EPS**2
STEPS_PER_STRETCH = 150
# The work is bounded: a step factorises a rank x rank matrix, and passes over the data.
MOST_STEPS, MOST_OPERATIONS = 15_000, 2e12
# An interval that takes more steps than this, and more for each dimension, is following rounding.
STALLED, STALLED_PER_RANK = 1500, 20
# A record is kept each time log t has grown by this factor.
RECORD_SPACING = 1.06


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
        log(eta t) - z_i . w for each time and row. It is -inf at a row of weight zero.
    settled : bool
        Whether the measured alpha has stopped moving.
    stopped : str or None
        Why it gave up, if it neither settled nor reached `until`.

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


@dataclass(frozen=True)
class _State:
    """The flow at one time, in units where the longest z_i has length 1."""

    position: Array  # w, then log(eta t)
    velocity: Array  # its derivative in s
    log_alpha: Array  # log(eta t) - z_i . w, carried along because the subtraction cancels
    s: float
    step: float  # the integrator's last step in s


def gradient_flow(
    trajectory: Trajectory, *, until: float | None = None, progress: Progress = silent
) -> Flow:
    """Continue a run from its last iterate until the measured alpha settles, or t = `until`.

    Parameters
    ----------
    trajectory : Trajectory
        From `gradient_descent`.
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
    problem = trajectory.problem
    if trajectory.steps == 0:
        raise InputError("The flow continues a run, but this one has no steps. Take at least one.")
    if until is not None and as_positive(until, "until") <= trajectory.steps:
        raise InputError(f"until must be past the last step, {trajectory.steps:,}, not {until}.")
    Z, columns = used_columns(signed_points(problem))
    if not len(columns):
        raise InputError("X is all zeros, so there is no gradient to follow. Check the data.")
    radius = float(np.linalg.norm(Z, axis=1).max())
    basis = row_space(Z)
    offset = math.log(trajectory.eta) + 2 * math.log(radius)  # log(eta t) - log t, in these units
    log_eta_t = offset + math.log(trajectory.steps)
    start = _State(
        position=np.append(np.zeros(basis.shape[1]), log_eta_t),
        velocity=np.zeros(basis.shape[1] + 1),
        log_alpha=log_eta_t - Z @ trajectory.w[-1, columns],
        s=0.0,
        step=math.inf,
    )
    end = math.inf if until is None else offset + math.log(until)
    # NumPy and SciPy each bring a BLAS. Taking turns on small matrices, their threads only collide.
    with np.errstate(all="ignore"), warnings.catch_warnings(), ONE_BLAS_THREAD:
        warnings.simplefilter("ignore", LinAlgWarning)  # a step that meets one is rejected
        states, settled, stopped = _follow(
            Z @ basis / radius, start, trajectory.loss == "logistic", offset, end, progress
        )
        stopped = stopped and (_no_margin(problem) or stopped)

    states = [states[k] for k in kept_records(len(states), problem.d)]
    positions = np.array([state.position for state in states])
    w = np.tile(trajectory.w[-1], (len(states), 1))
    w[:, columns] += positions[:, :-1] @ basis.T / radius
    log_alpha = np.full((len(states), problem.n), -np.inf)
    log_alpha[:, problem.rows] = [state.log_alpha - 2 * math.log(radius) for state in states]
    log_t = positions[:, -1] - offset
    return Flow(read_only(log_t), read_only(w), read_only(log_alpha), settled, stopped)


def _no_margin(problem: Problem) -> str | None:
    """Why the measured alpha can never settle, if the cause is the data."""
    try:
        refuse_if_not_separable(Reduction(replace(problem, C=math.inf)))
    except NotSeparableError as error:
        return (
            f"the data is not separable through the origin (see rows "
            f"{listing(np.flatnonzero(error.certificate))}), so the measured alpha grows for ever"
        )
    return None


def _follow(
    Z: Array, state: _State, logistic: bool, offset: float, end: float, progress: Progress
) -> tuple[list[_State], bool, str | None]:
    """Integrate over intervals that grow fourfold. Gives the records, `settled` and `stopped`."""
    state = _skip_standstill(Z, state, logistic, end)
    records = [state]
    n, rank = Z.shape
    steps, most_steps = 0, min(MOST_STEPS, MOST_OPERATIONS / (rank**3 + 200 * n * rank))
    length = min(math.exp(min(_shares(state.log_alpha, state.position[-1], logistic)[1], 700)), 1e9)
    while state.position[-1] < end:
        before, goal = state, state.s + length
        stalled = steps + STALLED + STALLED_PER_RANK * rank
        while state.s < goal:
            last = state
            for state in _stretch(Z, last, goal, logistic, end):
                steps += 1
                log_t = state.position[-1] - offset
                if state.position[-1] >= end:
                    return [*records, state], False, None
                if log_t > RECORD_SPACING * (records[-1].position[-1] - offset) + 0.1:
                    records.append(state)
                    progress("gradient flow", steps, None)
            stopped = None
            too_far = state.position[-1] - offset > LARGEST_LOG_T or goal > LARGEST_S
            if state is last or too_far or steps > stalled:
                stopped = "float64 has too few digits to follow the flow any further"
            elif steps > most_steps:
                stopped = f"the flow reached its limit of {int(most_steps):,} integration steps"
            if stopped:
                return _ending(records, state), False, stopped
        if end == math.inf and _has_settled(Z, before, state):
            return _ending(records, state), True, None
        length *= 4
    return records, False, None


def _ending(records: list[_State], last: _State) -> list[_State]:
    return records if records[-1] is last else [*records, last]


def _shares(log_alpha: Array, log_eta_t: float, logistic: bool) -> tuple[Array, float]:
    """a_i / A and log A."""
    if logistic:  # sigmoid(-m) = exp(-m) / (1 + exp(-m)), and m = log(eta t) - log_alpha
        log_alpha = -np.logaddexp(-log_alpha, -log_eta_t)
    top = log_alpha.max()
    shares = np.exp(np.maximum(log_alpha - top, 2 * math.log(NEGLIGIBLE_SHARE)))
    total = shares.sum()
    return shares / total, top + np.log(total)


def _skip_standstill(Z: Array, state: _State, logistic: bool, end: float) -> _State:
    shares, log_total = _shares(state.log_alpha, state.position[-1], logistic)
    wait = min(math.log(STANDSTILL) - log_total, end - state.position[-1])
    if wait <= 0:
        return state
    move = (math.exp(min(log_total + wait, 0)) - math.exp(log_total)) * (shares @ Z)
    log_alpha = state.log_alpha + wait - Z @ move
    return _State(state.position + np.append(move, wait), state.velocity, log_alpha, 0.0, math.inf)


def _stretch(Z: Array, start: _State, goal: float, logistic: bool, end: float) -> Iterator[_State]:
    """The state after each of a few integrator steps towards s = goal, or log(eta t) = end."""
    # Turn to the axes of the points that count, so that fast and slow motion do not share digits.
    shares = _shares(start.log_alpha, start.position[-1], logistic)[0]
    heaviest = np.argsort(-shares)[: Z.shape[1] + 1]
    heaviest = heaviest[shares[heaviest] > NEGLIGIBLE_SHARE]
    turn = np.eye(Z.shape[1] + 1)
    turn[:-1, :-1] = np.linalg.qr((Z[heaviest[1:]] - Z[heaviest[0]]).T, "complete")[0]
    Z = Z @ turn[:-1, :-1]
    steady = start.velocity @ turn
    slope = steady[-1] - Z @ steady[:-1]

    def unpack(s: float, y: Array) -> tuple[Array, float]:
        log_alpha = start.log_alpha + s * slope + (y[-1] - Z @ y[:-1])
        return log_alpha, start.position[-1] + s * steady[-1] + y[-1]

    def derivative(s: float, y: Array) -> Array:
        shares, log_total = _shares(*unpack(s, y), logistic)
        return np.append(shares @ Z, np.exp(-log_total)) - steady

    def jacobian(s: float, y: Array) -> Array:
        log_alpha, log_eta_t = unpack(s, y)
        shares, log_total = _shares(log_alpha, log_eta_t, logistic)
        curved = shares * expit(log_eta_t - log_alpha) if logistic else shares
        rows = shares > NEGLIGIBLE_SHARE
        speed = np.exp(min(-log_total, -math.log(NEGLIGIBLE_SHARE)))
        J = np.zeros((len(y), len(y)))
        J[:-1, :-1] = (shares @ Z - Z[rows]).T @ (curved[rows, None] * Z[rows])
        J[-1] = speed * np.append(curved @ Z, -1)
        return np.nan_to_num(J)

    length = goal - start.s
    allowed = STEP_TOLERANCE / np.append(np.abs(Z).max(axis=0), 1)
    solver = BDF(
        derivative,
        0.0,
        np.zeros(len(steady)),
        length,
        jac=jacobian,
        rtol=1e3 * EPS,
        atol=allowed + 10 * EPS * length * np.abs(steady),
        first_step=min(start.step, length / 8),
    )
    for _ in range(STEPS_PER_STRETCH):
        previous = solver.y
        try:
            solver.step()
        except ValueError:  # SciPy's way of saying that a trial step overflowed
            return
        if solver.status == "failed" or not np.isfinite(solver.y).all():
            return
        s, y, step = solver.t, solver.y, solver.step_size
        velocity = turn @ (steady + (y - previous) / step)
        overshot = unpack(s, y)[1] >= end
        if overshot:
            curve = solver.dense_output()
            s = brentq(lambda s, curve: unpack(s, curve(s))[1] - end, s - step, s, args=(curve,))
            y = curve(s)
        position = start.position + turn @ (s * steady + y)
        if overshot:
            position[-1] = end
        done = solver.status == "finished"
        reached = goal if done else start.s + s
        yield _State(position, velocity, unpack(s, y)[0], reached, step)
        if done:
            return


def _has_settled(Z: Array, before: _State, after: _State) -> bool:
    """Whether alpha stood still over a long interval, with no point catching up from behind."""
    moved = after.position - before.position
    if not moved[-1] >= LONG_INTERVAL:
        return False
    old, new = np.exp(before.log_alpha), np.exp(after.log_alpha)
    cancellation = (new / new.sum()) @ np.abs(Z) @ np.abs(moved[:-1]) / moved[-1]
    tolerance = SETTLED + 10 * EPS * cancellation
    gain = (after.log_alpha - before.log_alpha).max() / moved[-1]
    return bool(np.abs(new - old).sum() <= tolerance * new.sum() and gain <= tolerance)
