"""Comparing the weights recorded from any training loop with the hard-margin SVM.

Finitely many iterates establish no limit, so there is no verdict here. But each one brackets the
SVM's margin. For any w, and any shares p >= 0 that sum to 1,

    min_i z_i . w / |w|  <=  gamma  <=  |sum_i p_i z_i|

The loss's negative derivatives at w give the shares, and the sum is then the normalised gradient g.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmscratch._numerics.pairs import Pairs, squared_lengths
from svmscratch._utils.advice import CONSTANT_FEATURE
from svmscratch._utils.arrays import (
    EPS,
    Array,
    Matrix,
    as_matrix,
    as_vector,
    dense,
    read_only,
)
from svmscratch._utils.frames import DataFrame, frame
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError, Message, NotSeparableError
from svmscratch.formulations import MulticlassProblem
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.alpha.near_margin import near_margin
from svmscratch.implicit_bias.descent.angles import DIRECTION_TOLERANCE, angle_between, unit
from svmscratch.implicit_bias.descent.classes import LossPoints, class_points
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.features import features, loss_on
from svmscratch.implicit_bias.descent.loop import LARGEST_WEIGHT
from svmscratch.implicit_bias.descent.losses import Loss, shares_of
from svmscratch.implicit_bias.descent.measured_alpha import relative_l1, step_free_alpha
from svmscratch.implicit_bias.descent.optimisers import safe_step
from svmscratch.implicit_bias.descent.points import among_zeros, check_descent_problem, used_columns
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.solvers.solve import solve

# A longer run is judged at about this many iterates, spaced evenly in log t.
MOST_JUDGED = 2000
# Weights are often saved with too few digits to show the direction of one step. So we also look at
# the last move that is longer than this share of w's largest entry.
LONG_MOVE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class IterateReport:
    """What recorded weights show. It claims no limit.

    Parameters
    ----------
    solution : Solution or None
        The hard-margin SVM. It is None if no hard margin was found, as are `angles` and
        `alpha_errors`.
    t : array
        The step of each iterate that was judged: all of them, or about 2,000 of a longer run.
    lower, upper : array
        The bracket on the SVM's margin that each gives. Rounding is allowed for.
    angles : array or None
        The angle of each from the SVM's w, in radians.
    alpha_errors : array or None
        The relative l1 distance of each one's measured alpha from the SVM's. It is also None for a
        loss whose tail is not exponential, since nothing says that those should match.
    measured_alpha : array
        p / |g|^2 at the last iterate, for each row, or in a multiclass run each row and class.
    step_angle : float or None
        The angle of the last move from the negative gradient, in radians. None if w never moved.
    still_since : float or None
        If the last iterates are all equal, the step of the first of them.
    inseparable : NotSeparableError or None
        Why there is no `solution`. Its `proved` says whether a very thin margin is ruled out.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> from svmscratch.implicit_bias import judge_iterates
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> judge_iterates(problem, [[0, 0], [0.25, -0.05]]).resembles_descent
    True
    """

    solution: Solution | None
    t: Array
    lower: Array
    upper: Array
    angles: Array | None
    alpha_errors: Array | None
    measured_alpha: Array
    step_angle: float | None
    still_since: float | None = None
    inseparable: NotSeparableError | None = None

    @property
    def gamma_bounds(self) -> tuple[float, float]:
        """The bracket on the SVM's margin, from the last iterate alone."""
        return float(self.lower[-1]), float(self.upper[-1])

    @property
    def angle(self) -> float | None:
        """The last iterate's angle from the SVM's w, in radians."""
        return None if self.angles is None else float(self.angles[-1])

    @property
    def alpha_error(self) -> float | None:
        """The last iterate's alpha error."""
        return None if self.alpha_errors is None else float(self.alpha_errors[-1])

    @property
    def resembles_descent(self) -> bool | None:
        """Whether the last move followed the full gradient. None if w never moved."""
        return None if self.step_angle is None else self.step_angle <= DIRECTION_TOLERANCE

    def to_frame(self) -> DataFrame:
        """A row for each iterate that was judged."""
        bracket = {"t": self.t, "lower": self.lower, "upper": self.upper}
        return frame(bracket | {"angle": self.angles, "alpha_error": self.alpha_errors})

    def __repr__(self) -> str:
        lower, upper = self.gamma_bounds
        return f"IterateReport({lower:.6g} <= gamma <= {upper:.6g})"


def judge_iterates(
    problem: Problem | MulticlassProblem,
    W: Any,
    t: Any = None,
    *,
    loss: str | CustomLoss = "logistic",
    progress: Progress = silent,
) -> IterateReport:
    """Set recorded weights beside the hard-margin SVM. They may come from any optimiser and start.

    Parameters
    ----------
    problem : Problem or MulticlassProblem
        Linear. Its C plays no part. With an intercept, each iterate is given its best b.
    W : array of shape (iterates, d) or (iterates, classes, d)
        The iterates in order, without b. A MulticlassProblem's have a row for each class, in the
        sorted order of the labels. Their mean row changes no margin, and is subtracted.
    t : array of shape (iterates,), optional
        The step at which each was recorded. By default 0, 1, 2 and so on.
    loss : str or CustomLoss
        The loss that the loop minimised: "logistic", "exponential" or your own. For a
        MulticlassProblem it is the softmax (cross-entropy), so leave this out.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    IterateReport
        The bracket on the margin, the angle, the alpha error, and how the steps look.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> judge_iterates(problem, [[0, 0], [4, 0.1], [9, -0.2]])
    IterateReport(0.977536 <= gamma <= 1.00199)
    """
    points = _points_of(problem, loss)
    Z = points.Z
    safe_step(Z)  # This refuses data whose squares overflow, before any work.
    W = _as_iterates(W, problem)
    t = _as_steps(t, len(W))
    judged = _log_spaced(len(W))

    solution = None
    inseparable = None
    try:
        solution = solve(replace(problem, C=math.inf), progress=progress)
    except NotSeparableError as error:
        inseparable = error
    else:
        w_hat, svm_alpha = _limit_of_descent(solution, points, progress)

    radius = math.sqrt(squared_lengths(Z).max())
    rounding = 2 * sum(Z.shape) * EPS * radius  # a bound on the error in either end of the bracket
    lower = np.empty(len(judged))
    upper = np.empty(len(judged))
    angles = np.empty(len(judged))
    alpha_errors = np.empty(len(judged))
    for k, w in enumerate(W[judged]):
        progress("Judging the iterates", k, len(judged))
        shares = _shares(Z, points.loss, w)
        g = Z.T @ shares
        # w = 0 has no direction. It gets the bound that any direction has: minus the longest |z_i|.
        least_margin = points.loss.least_margin(Z @ unit(w)) if w.any() else -radius
        lower[k] = least_margin - rounding
        upper[k] = np.linalg.norm(g) + rounding
        alpha = step_free_alpha(shares, g)
        if solution is not None:
            alpha_errors[k] = relative_l1(alpha, svm_alpha)
            angles[k] = angle_between(w, w_hat)
    has_alpha_condition = solution is not None and points.loss.exponential_tail
    return IterateReport(
        solution=solution,
        t=read_only(t[judged]),
        lower=read_only(lower),
        upper=read_only(upper),
        angles=None if solution is None else read_only(angles),
        alpha_errors=read_only(alpha_errors) if has_alpha_condition else None,
        measured_alpha=among_zeros(alpha, points.has_row, points.has_row.shape),
        step_angle=_step_angle(Z, points.loss, W),
        still_since=_still_since(W, t),
        inseparable=inseparable,
    )


def resembles_descent(problem: Problem | MulticlassProblem, W: Array, loss: str) -> bool:
    """Whether the last move followed the full gradient. This needs no SVM."""
    points = _points_of(problem, loss)
    angle = _step_angle(points.Z, points.loss, _as_iterates(W, problem))
    return angle is not None and angle <= DIRECTION_TOLERANCE


def _points_of(problem: Problem | MulticlassProblem, loss: str | CustomLoss) -> LossPoints:
    """The points z of a linear problem, and the loss on them."""
    if isinstance(problem, MulticlassProblem):
        return class_points(problem, loss, slice(None))
    check_descent_problem(problem)
    if not problem.linear:
        raise InputError("Recorded weights belong to a linear model. Leave out the kernel.")
    Z = features(problem).Z
    used_columns(Z)  # This refuses data that is too large, before any work.
    return LossPoints(Z, loss_on(problem, loss), problem.bounds > 0)


def _limit_of_descent(
    solution: Solution, points: LossPoints, progress: Progress
) -> tuple[Array, Array]:
    """The SVM's w, and of its optimal alphas the one that descent picks, for each point z."""
    if not isinstance(points.Z, Pairs):
        svm = MarginPoints(solution)
        return svm.w_hat, svm.alpha
    restated, near = near_margin(points.Z, solution, progress)
    offsets = -np.broadcast_to(points.loss.log_weights, len(points.Z))
    svm = MarginPoints(restated, offsets[near])
    return svm.w_hat, among_zeros(svm.alpha, near, len(points.Z))


def _log_spaced(count: int) -> Array:
    """The indices of the iterates to judge, with the first and the last among them."""
    if count <= MOST_JUDGED:
        return np.arange(count)
    counted_from_one = np.geomspace(1, count, MOST_JUDGED).round().astype(int)
    return np.unique(counted_from_one) - 1


def _still_since(W: Array, t: Array) -> float | None:
    """If the last iterates are all equal, the step of the first of them."""
    different = np.flatnonzero((W[-1] != W).any(axis=1))
    first_equal = different[-1] + 1 if len(different) else 0
    return float(t[first_equal]) if first_equal < len(W) - 1 else None


def _shares(Z: Matrix, loss: Loss, w: Array) -> Array:
    """The shares p. With an intercept, the upper bound needs each class to have exactly half."""
    log_q = loss.log_derivatives(loss.margins(Z @ w))
    if loss.signs is None:
        return shares_of(log_q)
    negative = shares_of(np.where(loss.signs < 0, log_q, -np.inf))
    positive = shares_of(np.where(loss.signs > 0, log_q, -np.inf))
    return (negative + positive) / 2


def _step_angle(Z: Matrix, loss: Loss, W: Array) -> float | None:
    """The least angle between a move to the last iterate and the gradient that would explain it.

    We try the very last move, and the last long one. One step follows the gradient at its start. A
    move of many steps follows about the mean of the gradients at its two ends.
    """
    end = W[-1]
    distances = np.abs(W - end).max(axis=1)
    g_at_end = unit(Z.T @ _shares(Z, loss, end))
    angles = []
    for shortest in (0, LONG_MOVE * np.abs(end).max()):
        far_enough = np.flatnonzero(distances > shortest)
        if not len(far_enough):
            continue
        start = W[far_enough[-1]]
        g_at_start = unit(Z.T @ _shares(Z, loss, start))
        angles.append(angle_between(end - start, g_at_start))
        angles.append(angle_between(end - start, g_at_start + g_at_end))
    return min(angles, default=None)


def _as_iterates(values: Any, problem: Problem | MulticlassProblem) -> Array:
    """The user's weights as a matrix with a row for each iterate."""
    if isinstance(problem, MulticlassProblem):
        W = _as_class_weights(values, len(problem.classes), problem.d)
    else:
        W = _as_weights(values, problem)
    size = float(np.abs(W).max()) * max(1.0, float(abs(problem.X).max()))
    if size > LARGEST_WEIGHT:
        raise InputError(f"The run has diverged, to {size:.0e}. Leave out its last iterates.")
    return W


def _as_class_weights(values: Any, classes: int, d: int) -> Array:
    """Multiclass iterates, each less its mean row, and with its rows end to end."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("The iterates differ in shape. Give each one (classes, d).") from None
    if array.shape[-2:] != (classes, d) or array.ndim > 3 or not array.size:
        raise InputError(
            f"W has shape {array.shape}, but with {classes:,} classes and {d:,} features it must "
            f"be (iterates, {classes}, {d}).",
            _likely_layout(array.shape, classes, d),
        )
    flat = as_matrix(array.reshape(-1, classes * d), "W")
    with np.errstate(over="ignore", invalid="ignore"):
        W = flat.reshape(-1, classes, d)
        W -= W.mean(axis=1, keepdims=True)
    return np.nan_to_num(flat, nan=np.inf)  # A sum that overflowed counts as a run that diverged.


def _likely_layout(shape: tuple[int, ...], classes: int, d: int) -> Message:
    """What to do about multiclass iterates of that wrong shape, if its cause can be guessed."""
    if shape[-2:] == (d, classes):
        return Message(" Each iterate looks transposed, so use W.swapaxes(-1, -2).")
    if shape[-2:] == (classes, d + 1):
        return Message(" If the last column is each class's bias, add ", CONSTANT_FEATURE, ".")
    if shape[-2:] == (classes, d - 1):
        return Message(" If the model has a bias, record it as each iterate's last column.")
    if shape[-1:] == (classes * d,):
        return Message(" A flat iterate can be laid out in several ways, so reshape it first.")
    return Message()


def _as_weights(values: Any, problem: Problem) -> Array:
    """Iterates with one weight for each feature."""
    with suppress(ValueError):  # Rows of unequal length get their own message below.
        shape = np.shape(values)
        # One iterate alone is a row, and a model's weights often have the shape (1, d) or (d, 1).
        is_one_iterate = shape == (problem.d,)
        has_spare_axis = len(shape) == 3 and 1 in shape[1:]
        if is_one_iterate or has_spare_axis:
            values = np.reshape(values, (-1, math.prod(shape[-2:])))
    W = dense(as_matrix(values, "W"))
    if W.shape[1] != problem.d:
        raise InputError(
            f"Each iterate has {W.shape[1]:,} weights, but the data has {problem.d:,} features. "
            "Give a row for each iterate, with no column for b or for the step."
        )
    return W


def _as_steps(values: Any, count: int) -> Array:
    if values is None:
        return np.arange(count)
    if np.shape(values) != (count,):
        raise InputError(f"t has shape {np.shape(values)}. Give one step for each of W's rows.")
    t = as_vector(values, "t", count)
    if t[0] < 0 or (np.diff(t) <= 0).any():
        raise InputError("The steps must start at 0 or more, and rise. Sort the iterates by step.")
    return t
