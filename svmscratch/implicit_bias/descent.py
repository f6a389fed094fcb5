"""Gradient descent with a constant step eta, on the logistic or the exponential loss.

    L(w) = sum_i loss(z_i . w)        w <- w + eta sum_i pull(z_i . w) z_i

    logistic:     loss(m) = log(1 + exp(-m))    pull(m) = sigmoid(-m)
    exponential:  loss(m) = exp(-m)             pull(m) = exp(-m)

On separable data L has no minimum, so w grows for ever. What settles is its direction.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, logsumexp

from svmscratch.arrays import EPS, Array, Matrix, as_count, as_positive, as_vector, read_only
from svmscratch.errors import InputError
from svmscratch.implicit_bias.points import signed_points
from svmscratch.problem import Problem
from svmscratch.progress import Progress, silent
from svmscratch.solution import Solution

LOSSES = ("logistic", "exponential")
DEFAULT_STEPS = 2000
RECORDS_PER_DECADE = 20
STEPS_PER_REPORT = 500
# Past this, |w|^2 is about to leave float64's range, and the run counts as having overflowed.
LARGEST_WEIGHT = 1e150


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """A run of gradient descent, recorded at log-spaced steps from 0 to the last."""

    problem: Problem
    step_size: float  # as the caller gave it: for the mean loss if `mean`
    loss: str
    mean: bool
    t: Array  # the recorded steps
    w: Array  # one iterate for each
    log_loss: Array  # the logarithm of the loss, summed or mean, at each
    stopped: str | None = None  # why the run ended before its last step, if it did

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
    """Take `steps` steps from `start` (default 0) on the summed loss, or on its mean.

    The default step on the summed loss is 1 / sum |z_i|^2, at which the logistic loss never rises.
    A run that overflows ends at its last good iterate, and says so in `stopped`.
    """
    Z = signed_points(problem)
    if loss not in LOSSES:
        raise InputError(f"loss must be 'logistic' or 'exponential', not {loss!r}.")
    steps = as_count(steps, "steps", least=0)
    w = np.zeros(problem.d) if start is None else as_vector(start, "start", problem.d, "columns")
    count = Z.shape[0] if mean else 1
    step_size = _safe_step(Z) * count if step_size is None else as_positive(step_size, "step_size")

    t, stopped = 0, None
    times, iterates = [0], [w]
    while t < steps and stopped is None:
        goal = min(steps, max(t + 1, round(t * 10 ** (1 / RECORDS_PER_DECADE))))
        while t < goal and stopped is None:
            wanted = min(goal - t, STEPS_PER_REPORT)
            w, taken = take_steps(Z, w, step_size / count, wanted, loss == "logistic")
            t += taken
            if taken < wanted:
                stopped = f"Step {t + 1:,} overflows float64. Use a smaller step size."
            progress("gradient descent", t, steps)
        if t > times[-1]:
            times.append(t)
            iterates.append(w)
    log_loss = [_log_loss(Z @ w, loss) - math.log(count) for w in iterates]
    record = (read_only(np.array(values)) for values in (times, iterates, log_loss))
    t_record, w_record, loss_record = record
    return Trajectory(
        problem, step_size, loss, bool(mean), t_record, w_record, loss_record, stopped
    )


def take_steps(Z: Matrix, w: Array, eta: float, steps: int, logistic: bool) -> tuple[Array, int]:
    """The iterate after `steps` steps, or the last before an overflow, and the steps taken."""
    transposed = Z.T
    with np.errstate(over="ignore", invalid="ignore"):
        for taken in range(steps):
            margins = Z @ w
            pull = expit(-margins) if logistic else np.exp(-margins)
            moved = w + eta * (transposed @ pull)
            if not moved.dot(moved) < LARGEST_WEIGHT**2:
                return w, taken
            w = moved
    return w, steps


def stability(trajectory: Trajectory) -> float:
    """eta times an upper bound on the sharpness at the last iterate. Above 2, steps overshoot.

    The bound is the top eigenvalue of sum_i pull_i z_i z_i^T. Unlike the Hessian, it also counts
    a point that is so badly misclassified that its loss is a straight line.
    """
    Z = signed_points(trajectory.problem)
    margins = Z @ trajectory.w[-1]
    log_pull = log_expit(-margins) if trajectory.loss == "logistic" else -margins
    B = sparse.diags_array(np.exp((log_pull - log_pull.max()) / 2)) @ Z
    gram = B.T @ B if B.shape[1] < B.shape[0] else B @ B.T
    top = np.linalg.eigvalsh(gram.toarray() if sparse.issparse(gram) else gram)[-1]
    with np.errstate(over="ignore", divide="ignore"):
        return float(np.exp(np.log(top) + log_pull.max() + math.log(trajectory.eta)))


def _safe_step(Z: Matrix) -> float:
    entries = Z.data if sparse.issparse(Z) else Z.ravel()
    if not entries.any():
        return 1.0
    with np.errstate(over="ignore", divide="ignore"):
        step = float(1 / (entries @ entries))
    if not 0 < step < math.inf:
        raise InputError("The squares of X are outside float64's range. Scale X nearer to 1.")
    return step


def _log_loss(margins: Array, loss: str) -> float:
    terms = -margins
    if loss == "logistic":
        near = margins < -math.log(EPS)  # further out, log(1 + exp(-m)) is exp(-m) to rounding
        terms[near] = np.log(-log_expit(margins[near]))
    return float(logsumexp(terms))
