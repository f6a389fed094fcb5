"""Gradient descent with a constant step eta, or another optimiser, recorded as a Trajectory.

    L(w) = sum_i c_i loss(z_i . w)        w <- w + eta sum_i -c_i loss'(z_i . w) z_i

The c_i are the Problem's sample weights, which are 1 by default. On separable data L has no
minimum, so w grows for ever. What settles is its direction.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, as_count, as_positive, as_vector, read_only
from svmscratch._utils.frames import DataFrame, frame, numbered
from svmscratch._utils.progress import Progress, silent
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.ending import may_stop
from svmscratch.implicit_bias.descent.features import Features, features, loss_on
from svmscratch.implicit_bias.descent.loop import Descent, DescentLoop
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.descent.measured_alpha import alpha_at
from svmscratch.implicit_bias.descent.optimisers import DESCENT, Optimiser, as_optimiser
from svmscratch.implicit_bias.descent.points import compact
from svmscratch.implicit_bias.descent.records import Records, kept_records
from svmscratch.problem import Problem
from svmscratch.solution import Solution

# This many steps are quick on any of the package's data sets. They are usually enough for gradient
# flow to extrapolate from.
DEFAULT_STEPS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """A run of gradient descent, recorded at log-spaced steps from 0 to the last.

    Parameters
    ----------
    problem : Problem
        Its sample weights multiply the points' losses. Its C plays no part.
    step_size : float
        As the caller gave it: for the mean loss if `mean`.
    loss : str or CustomLoss
        "logistic", "exponential", or your own.
    mean : bool
        Whether the loss is the weighted mean over the points, and not their sum.
    t : array
        The recorded steps.
    w : array
        One iterate for each of them. With a kernel, its features are F's columns, where K = F F^T.
    log_loss : array
        The logarithm of the loss, summed or mean, at each.
    stopped : str or None
        Why the run ended before its last step, if it overflowed or its gradient vanished.
    b : array or None
        With an intercept, the one that minimises the loss at each iterate.
    optimiser : Optimiser
        The rule that took the steps.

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
    loss: str | CustomLoss
    mean: bool
    t: Array
    w: Array
    log_loss: Array
    stopped: str | None = None
    b: Array | None = None
    optimiser: Optimiser = DESCENT

    @property
    def summed_loss(self) -> Loss:
        """The loss as a function of the margins of `problem.rows`, with their weights."""
        return loss_on(self.problem, self.loss)

    @property
    def eta(self) -> float:
        """The step on the summed loss, which is the eta of every formula."""
        if not self.mean:
            return self.step_size
        return self.step_size / self.summed_loss.total_weight(len(self.problem.rows))

    @property
    def steps(self) -> int:
        """How many steps were taken."""
        return int(self.t[-1])

    def split(self, solution: Solution) -> tuple[Array, Array]:
        """Each iterate's length along the SVM's direction, and its part orthogonal to that."""
        direction = self.direction_of(solution)
        along = self.w @ direction
        return along, self.w - np.outer(along, direction)

    def direction_of(self, solution: Solution) -> Array:
        """The SVM's w as a unit vector, in the coordinates of these iterates."""
        if self._has_data_of(solution.problem):
            w = features(self.problem).weights(solution)
            if w.any():
                return w / np.linalg.norm(w)
        raise InputError("Splitting needs the SVM of the same data. Solve that first.")

    def _has_data_of(self, other: BaseProblem) -> bool:
        if self.problem.d != other.d or self.problem.linear != other.linear:
            return False
        # A kernel's features depend on which rows there are.
        return self.problem.linear or np.array_equal(self.problem.rows, other.rows)

    def measured_alpha(self) -> Array:
        """The alpha that each iterate shows, with a row for each of `t`. No SVM is used.

        For plain descent it is eta t c_i exp(-z_i . w_t), where c_i is the sample weight and step 0
        is taken as step 1. A loss with the tail a exp(-k m) has a k^2 exp(-k z_i . w_t) in place of
        that exp. For another optimiser or another tail it is p / |g|^2, where p is each point's
        share of the gradient and g = sum_i p_i z_i. A row of weight 0 has alpha = 0.
        """
        space = features(self.problem)
        loss = self.summed_loss
        alphas = np.zeros((len(self.t), self.problem.n))
        for alpha, t, w in zip(alphas, self.t, self.w, strict=True):
            alpha[self.problem.rows] = alpha_at(space.Z, loss, self.optimiser, self.eta, t, w)
        return alphas

    def to_frame(self) -> DataFrame:
        """A row for each recorded step: t, the loss's logarithm, b if there is one, and w."""
        return frame({"t": self.t, "log_loss": self.log_loss, "b": self.b} | numbered("w", self.w))

    def __repr__(self) -> str:
        kind = "" if self.optimiser.plain else f" {self.optimiser.name}"
        steps = f"{self.steps:,}{kind} steps of {self.step_size:g}"
        return f"Trajectory({steps} on the {self.loss} loss)"


def gradient_descent(
    problem: Problem,
    step_size: float | None = None,
    steps: int = DEFAULT_STEPS,
    *,
    loss: str | CustomLoss = "logistic",
    mean: bool = False,
    start: Any = None,
    optimiser: str | Optimiser = "descent",
    progress: Progress = silent,
) -> Trajectory:
    """Take steps of one size down the loss.

    A run that overflows ends at its last good iterate, and says so in `stopped`.

    Parameters
    ----------
    problem : Problem
        Its sample weights c_i multiply the points' losses. With an intercept, the loss is
        minimised over b before each step in w.
    step_size : float, optional
        By default the optimiser's own. For plain descent that is 1 / sum c_i |z_i|^2 on the summed
        loss, which never raises the logistic loss. It is scaled to the curvature of your own.
    steps : int
        How many steps to take.
    loss : str or CustomLoss
        "logistic", "exponential", or your own.
    mean : bool
        Whether the loss is the weighted mean over the points, and not their sum.
    start : array of shape (d,), optional
        The first iterate. The default is 0.
    optimiser : str or Optimiser
        "descent", "accelerated", "heavy-ball", "sgd", "adam", "adam-no-epsilon", "sign",
        "coordinate", or your own.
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
    descent = descent_on(problem, step_size, loss, mean, as_optimiser(optimiser))
    steps = as_count(steps, "steps", least=0)
    if start is None:
        start = np.zeros(descent.d)
    elif problem.linear:
        start = as_vector(start, "start", descent.d, "columns")
    else:
        raise InputError(
            "With a kernel, w has no columns of its own to start from. Leave out start."
        )
    records = DescentLoop(descent, start[descent.columns], steps).run(progress)
    return trajectory_of(descent, records, start)


@dataclass(frozen=True, eq=False, kw_only=True)
class ProblemDescent(Descent):
    """Descent on a Problem. Its Z lacks the empty columns of sparse data, which no step moves."""

    problem: Problem
    features: Features
    columns: Array  # those of the features that Z has
    given_loss: str | CustomLoss
    mean: bool

    @property
    def d(self) -> int:
        """The number of features, with the empty ones."""
        return int(self.features.Z.shape[1])


def descent_on(
    problem: Problem,
    step_size: float | None,
    given_loss: str | CustomLoss,
    mean: bool,
    optimiser: Optimiser,
) -> ProblemDescent:
    """Turn a Problem into points and a loss, and choose the step size if none is given."""
    space = features(problem)
    Z, columns = compact(space.Z)
    loss = loss_on(problem, given_loss)
    divisor = loss.total_weight(Z.shape[0]) if mean else 1
    if step_size is None:
        step_size = optimiser.default_step(Z, loss)
        if optimiser.plain:
            step_size *= divisor  # Its default is for the summed loss.
    return ProblemDescent(
        Z=Z,
        loss=loss,
        step_size=as_positive(step_size, "step_size"),
        optimiser=optimiser,
        divisor=divisor,
        problem=problem,
        features=space,
        columns=columns,
        given_loss=given_loss,
        mean=bool(mean),
    )


def run_until_settled(descent: Descent, steps: int, progress: Progress) -> Records:
    """That many steps of an optimiser, or fewer if a long run shows that more would add nothing."""
    # A gradient that is not normalised shrinks, which can change a run's course late on. So such a
    # run is always taken in full.
    # So is one on a tail that is not exponential, since `may_stop` looks for the alpha condition.
    can_settle = descent.optimiser.normalised and descent.loss.exponential_tail
    may_end_early = can_settle and steps > DEFAULT_STEPS
    loop = DescentLoop(descent, np.zeros(descent.Z.shape[1]), steps)
    while not loop.finished:
        loop.advance_to_next_record(progress)
        if may_end_early and not loop.stopped and may_stop(descent.Z, descent.loss, loop.records):
            break
    return loop.records


def trajectory_of(descent: ProblemDescent, records: Records, start: Array) -> Trajectory:
    """A run's records in all the features, with the loss and the intercept at each."""
    kept = kept_records(len(records.t), descent.d)
    iterates = [records.w[k] for k in kept]
    W = np.tile(start, (len(kept), 1))
    W[:, descent.columns] = iterates

    loss = descent.loss
    all_scores = [descent.Z @ w for w in iterates]
    all_margins = np.array([loss.margins(scores) for scores in all_scores])
    log_loss = loss.log_value(all_margins) - math.log(descent.divisor)
    b = None
    if descent.problem.intercept:
        centred_b = np.array([loss.intercept(scores) for scores in all_scores])
        b = read_only(centred_b - W @ descent.features.centre)
    return Trajectory(
        problem=descent.problem,
        step_size=descent.step_size,
        loss=descent.given_loss,
        mean=descent.mean,
        t=read_only(records.t[kept]),
        w=read_only(W),
        log_loss=read_only(log_loss),
        stopped=records.stopped,
        b=b,
        optimiser=descent.optimiser,
    )
