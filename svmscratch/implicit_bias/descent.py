"""Gradient descent with a constant step eta, on the logistic or the exponential loss.

    L(w) = sum_i loss(z_i . w)        w <- w + eta sum_i -loss'(z_i . w) z_i

    logistic:     loss(m) = log(1 + exp(-m))    -loss'(m) = sigmoid(-m)
    exponential:  loss(m) = exp(-m)             -loss'(m) = exp(-m)

On separable data L has no minimum, so w grows for ever. What settles is its direction.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, logsumexp

from svmscratch._utils.arrays import (
    EPS,
    Array,
    Matrix,
    as_count,
    as_positive,
    as_vector,
    dense,
    read_only,
)
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError
from svmscratch.implicit_bias.points import compact, kept_records, signed_points
from svmscratch.problem import Problem
from svmscratch.solution import Solution

LOSSES = ("logistic", "exponential")
DEFAULT_STEPS = 2000
RECORDS_PER_DECADE = 20
# Past this, |w|^2 is about to leave float64's range, and the run counts as having overflowed.
LARGEST_WEIGHT = 1e150
# Work is counted in entries of Z passed over. A row's exp costs as much as about this many,
ROW_WORK = 16
# and NumPy's calls for one step as much as this many.
CALL_WORK = 20_000
# About a second of NumPy steps. A shorter run would not repay loading the compiler.
WORTH_COMPILING = 4e9
# Python gets control back after this much, some hundredths of a second: for Ctrl-C and progress.
BURST_WORK = 1e8
# Sparse data is compiled as dense if that makes a step no more than this many times the work.
MOST_FILL = 4


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """A run of gradient descent, recorded at log-spaced steps from 0 to the last.

    Parameters
    ----------
    problem : Problem
        Linear, with no intercept.
    step_size : float
        As the caller gave it: for the mean loss if `mean`.
    loss : str
        "logistic" or "exponential".
    mean : bool
        Whether the loss is the mean over the points, and not their sum.
    t : array
        The recorded steps.
    w : array
        One iterate for each of them.
    log_loss : array
        The logarithm of the loss, summed or mean, at each.
    stopped : str or None
        Why the run ended before its last step, if it did.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> from svmscratch.implicit_bias import gradient_descent
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> gradient_descent(problem, step_size=0.1, steps=1).w
    array([[ 0.  ,  0.  ],
           [ 0.25, -0.05]])
    """

    problem: Problem
    step_size: float
    loss: str
    mean: bool
    t: Array
    w: Array
    log_loss: Array
    stopped: str | None = None

    @property
    def eta(self) -> float:
        """The step on the summed loss, which is the eta of every formula."""
        return self.step_size / len(self.problem.rows) if self.mean else self.step_size

    @property
    def steps(self) -> int:
        """How many steps were taken."""
        return int(self.t[-1])

    def split(self, solution: Solution) -> tuple[Array, Array]:
        """Each iterate's length along the SVM's direction, and its part orthogonal to that."""
        if solution.w is None or solution.problem.d != self.problem.d or not solution.w.any():
            raise InputError("Splitting needs the linear SVM of the same data. Solve that first.")
        direction = solution.w * solution.gamma
        along = self.w @ direction
        return along, self.w - np.outer(along, direction)

    def __repr__(self) -> str:
        return f"Trajectory({self.steps:,} steps of {self.step_size:g} on the {self.loss} loss)"


def gradient_descent(
    problem: Problem,
    step_size: float | None = None,
    steps: int = DEFAULT_STEPS,
    *,
    loss: str = "logistic",
    mean: bool = False,
    start: Any = None,
    progress: Progress = silent,
) -> Trajectory:
    """Take steps of one size down the loss.

    A run that overflows ends at its last good iterate, and says so in `stopped`.

    Parameters
    ----------
    problem : Problem
        Linear, with no intercept.
    step_size : float, optional
        The step. The default, 1 / sum |z_i|^2 on the summed loss, never raises the logistic loss.
    steps : int
        How many steps to take.
    loss : str
        "logistic" or "exponential".
    mean : bool
        Whether the loss is the mean over the points, and not their sum.
    start : array of shape (d,), optional
        The first iterate. The default is 0.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    Trajectory
        The iterates and the loss, at log-spaced steps.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> gradient_descent(problem, step_size=0.1, steps=1).w[-1]
    array([ 0.25, -0.05])
    """
    Z, columns = compact(signed_points(problem))
    check_loss(loss)
    steps = as_count(steps, "steps", least=0)
    w = np.zeros(problem.d) if start is None else as_vector(start, "start", problem.d, "columns")
    count = Z.shape[0] if mean else 1
    step_size = _safe_step(Z) * count if step_size is None else as_positive(step_size, "step_size")

    walk = Walk(Z, w[columns], step_size / count, steps, loss == "logistic")
    times, iterates = [0], [walk.w]
    while walk.t < steps and walk.stopped is None:
        goal = min(steps, max(walk.t + 1, round(walk.t * 10 ** (1 / RECORDS_PER_DECADE))))
        while walk.t < goal and walk.stopped is None:
            walk.advance(min(goal - walk.t, walk.burst))
            progress("gradient descent", walk.t, steps)
        if walk.t > times[-1]:
            times.append(walk.t)
            iterates.append(walk.w)
    kept = kept_records(len(times), problem.d)
    W = np.tile(w, (len(kept), 1))
    W[:, columns] = [iterates[k] for k in kept]
    log_loss = log_of_loss(np.array([Z @ iterates[k] for k in kept]), loss) - math.log(count)
    record = (read_only(values) for values in (np.array(times)[kept], W, log_loss))
    t_record, w_record, loss_record = record
    return Trajectory(
        problem, step_size, loss, bool(mean), t_record, w_record, loss_record, walk.stopped
    )


def take_steps(
    Z: Matrix, w: Array, eta: float, steps: int, logistic: bool, seen: Array | None = None
) -> tuple[Array, int]:
    """The iterate after `steps` steps, or the last before an overflow, and the steps taken.

    The margins that each step starts from are written to the rows of `seen`.
    """
    transposed = Z.T
    with np.errstate(over="ignore", invalid="ignore"):
        for taken in range(steps):
            margins = Z @ w
            if seen is not None:
                seen[taken] = margins
            slopes = expit(-margins) if logistic else np.exp(-margins)
            moved = w + eta * (transposed @ slopes)
            if not moved.dot(moved) < LARGEST_WEIGHT**2:
                return w, taken
            w = moved
    return w, steps


class Walk:
    """A run in progress: by `take_steps` if it is to be short, and by compiled code if long."""

    def __init__(self, Z: Matrix, w: Array, eta: float, steps: int, logistic: bool) -> None:
        self.w, self.t = w, 0
        self.stopped: str | None = None
        self._take: Callable[[int, Array | None], tuple[Array, int]]
        work = _step_work(Z) + CALL_WORK
        if _compilable(Z) and steps * work >= WORTH_COMPILING:
            from svmscratch.implicit_bias.compiled_steps import CompiledSteps

            self._take = CompiledSteps(dense(Z), w, eta, logistic, LARGEST_WEIGHT).take
            work = long_step_work(Z)
        else:
            self._take = lambda count, seen: take_steps(Z, self.w, eta, count, logistic, seen)
        self.burst = max(1, int(BURST_WORK / work))  # the most steps to ask for at once

    def advance(self, steps: int, seen: Array | None = None) -> int:
        """Take that many steps, or fewer if one overflows, and say how many."""
        self.w, taken = self._take(steps, seen)
        self.t += taken
        if taken < steps:
            self.stopped = f"Step {self.t + 1:,} overflows float64. Use a smaller step size."
        return taken


def long_step_work(Z: Matrix) -> int:
    """The work of one step in a long run, which is compiled if it can be."""
    return _step_work(Z) + (0 if _compilable(Z) else CALL_WORK)


def _step_work(Z: Matrix) -> int:
    """The arithmetic of one step. No step costs less than a block of 16 rows."""
    return int(Z.size + Z.shape[1] + ROW_WORK * max(Z.shape[0], 16))


def _compilable(Z: Matrix) -> bool:
    return bool(Z.shape[0] * Z.shape[1] <= MOST_FILL * Z.size + CALL_WORK)


def log_of_loss(margins: Array, loss: str) -> Array:
    """The logarithm of the summed loss, for each row of margins. It does not underflow."""
    terms = -margins
    if loss == "logistic":
        near = margins < -math.log(EPS)  # further out, log(1 + exp(-m)) is exp(-m) to rounding
        terms[near] = np.log(-log_expit(margins[near]))
    return logsumexp(terms, axis=-1)


def check_loss(loss: str) -> None:
    if loss not in LOSSES:
        raise InputError(f"loss must be 'logistic' or 'exponential', not {loss!r}.")


def _safe_step(Z: Matrix) -> float:
    entries = Z.data if sparse.issparse(Z) else Z.ravel()
    if not entries.any():
        return 1.0
    with np.errstate(over="ignore", divide="ignore"):
        step = float(1 / (entries @ entries))
    if not 0 < step < math.inf:
        raise InputError("The squares of X are outside float64's range. Scale X nearer to 1.")
    return step
