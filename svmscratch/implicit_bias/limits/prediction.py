"""The limit that the theory predicts for descent on any data. No step of descent is taken here."""

import math

import numpy as np

from svmscratch._numerics.pairs import Pairs, column_sizes, compressed, in_basis, stored_if_small
from svmscratch._utils.arrays import NOISE, Array, Matrix
from svmscratch._utils.progress import Progress
from svmscratch.errors import InputError, NotSeparableError, TooLargeError
from svmscratch.formulations import MulticlassProblem
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.alpha.near_margin import near_margin, solve_near_margin
from svmscratch.implicit_bias.alpha.optimality import not_exact
from svmscratch.implicit_bias.descent.curvature import top_curvature
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.descent.points import (
    MOST_DENSE_ENTRIES,
    among_zeros,
    column_space,
    principal_axes,
)
from svmscratch.implicit_bias.limits.offset import StuckLoss
from svmscratch.implicit_bias.limits.split import Split, split
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

# This far into the loss's tail, exp(-margin) underflows, and adds exactly nothing to a denominator.
HUGE_MARGIN = 1e3
# Row steps get this many epochs to solve a large multiclass SVM. Well-scaled data needs fewer.
MOST_EPOCHS = 3000
# One pass over the data costs its entries for each class, and this much more for each pair.
PAIR_WORK = 64
# Real steps need some thousands of such passes, so one may cost no more than this.
MOST_PASS_WORK = 1e8
# Row steps must separate the classes within this much work, which is some seconds.
MOST_ROW_WORK = 5e9
# They aim at margins of 1, and have separated the classes once every margin is above this.
CLEAR_MARGIN = 0.01
# The split and the flow factorise matrices with a row for each weight. On a Z that is too large to
# store, they are tried only if one such factorisation takes no more operations than this.
MOST_FACTOR_WORK = 5e10
# The offset is found only if the stuck points' sample weights differ by at most this factor.
WIDEST_WEIGHTS = 1e12


def can_factorise(Z: Array | Pairs) -> bool:
    """Whether there are few enough points and weights for the split, the offset and the flow."""
    entries = math.prod(Z.shape)
    return entries <= MOST_DENSE_ENTRIES or entries * Z.shape[1] <= MOST_FACTOR_WORK


class Prediction:
    """The ray w_t = offset + direction log t, and the alphas of the separable points.

    V is the span of the stuck points, which are those that cannot be separated. A part of the limit
    that this data does not have is 0.
    """

    def __init__(self, Z: Array | Pairs, loss: Loss, progress: Progress) -> None:
        n, d = Z.shape
        self.Z: Matrix = stored_if_small(Z)
        self.loss = loss
        by_rows = _by_row_steps(self.Z, progress) if isinstance(self.Z, Pairs) else None
        self.split = _split(self.Z, by_rows, progress)
        self.stuck = self.split.stuck

        # Within V: the offset, which minimises the stuck points' loss.
        self.stuck_basis = np.zeros((d, 0))  # orthonormal columns that span V
        self.stuck_loss: StuckLoss | None = None
        self.offset = np.zeros(d)
        self.offset_error_bound = 0.0
        self.sharpness = 0.0  # of the stuck points' loss at the offset
        if self.split.stuck_rank:
            self._find_offset(progress)

        # Orthogonally to V: the SVM of the separable points.
        # Orthonormal columns that span their parts orthogonal to V. None if V has no dimensions.
        self.separable_basis: Array | None = None
        self.projected = self.Z[~self.stuck]  # those points, in that basis
        self.svm: MarginPoints | None = None
        self.near = np.arange(0)  # which of them `svm` has: the others are clear of its margin
        self.direction = np.zeros(d)
        self.alpha = np.zeros(n)
        if not self.stuck.all():
            self._find_svm(by_rows, progress)

    def _find_offset(self, progress: Progress) -> None:
        points = self.Z[self.stuck]
        loss = self.loss.of_rows(self.stuck)
        if not loss.convex:
            raise InputError(
                "This data is not separable, and on such data a loss that is not convex may have "
                "many minima or none, so no limit is predicted. Use a convex loss."
            )
        few = compressed(points)
        # This is `row_space(points)`, but with the rank that the split found.
        leading_combinations = column_space(few)[:, : self.split.stuck_rank]
        span, _ = np.linalg.qr(few.T @ leading_combinations)
        # Along their principal axes the points' columns are orthogonal, as StuckLoss needs.
        self.stuck_basis = span @ principal_axes(few @ span)
        column_norms = np.linalg.norm(few @ self.stuck_basis, axis=0)
        self.stuck_loss = StuckLoss(in_basis(points, self.stuck_basis), column_norms, loss)
        v, self.offset_error_bound = self.stuck_loss.minimiser(progress)
        self.offset = self.stuck_basis @ v
        self.sharpness = top_curvature(points, loss, self.offset)

    def _find_svm(self, by_rows: Solution | None, progress: Progress) -> None:
        noise = self._project() if self.split.stuck_rank else 0.0
        if by_rows is None or self.stuck.any():
            solution, self.near = solve_near_margin(self.projected, None, progress)
        else:
            solution, self.near = near_margin(self.Z, by_rows, progress)
        self.svm = MarginPoints(solution, self.offsets_at(self.offset)[self.near], noise)
        self.direction = self.unprojected(self.svm.w_hat) / self.loss.tail.rate
        self.alpha = self.in_all_rows(self.svm.alpha)

    def _project(self) -> float:
        """Project the separable points orthogonally to V, and return the error in each entry."""
        V = self.stuck_basis
        few = compressed(self.projected)
        basis = principal_axes(few - few @ V @ V.T)[:, : self.split.added_rank]
        self.separable_basis = basis
        self.projected = in_basis(self.projected, basis - V @ (V.T @ basis))
        # The stuck points should project to 0. What they leave shows the projection's error,
        # and we allow ten times that in each entry of the other points.
        projection_error = column_sizes(in_basis(self.Z[self.stuck], basis)).max()
        return float(10 * projection_error + NOISE * column_sizes(self.Z).max())

    @property
    def inexact(self) -> str:
        """Why the prediction cannot be trusted, or "" if the solver gave no warning."""
        if self.svm is None or not self.svm.solution.warning:
            return ""
        return not_exact(self.svm.solution)

    @property
    def weights_hide_offset(self) -> bool:
        """Whether some stuck points weigh so little that rounding in the others' sum hides them."""
        if self.loss.weights is None or self.stuck_loss is None:
            return False
        weights = self.loss.weights[self.stuck]
        return bool(weights.max() / WIDEST_WEIGHTS > weights.min())

    def step_is_too_large(self, eta: float) -> bool:
        """Whether steps overshoot the offset for ever: the stuck points' loss never flattens."""
        return not eta * self.sharpness < 2

    def separable_margins(self, w: Array) -> Array:
        """The separable points' margins, adjusted so that the stuck points can be left out.

        In the softmax loss, a point's stuck classes are in the denominator of q for its separable
        ones. While they stay fixed, that is the same as adding a constant to those margins.
        """
        margins = self.Z @ w
        huge = self.loss.tail.start + HUGE_MARGIN / self.loss.tail.rate
        from_stuck = self.loss.log_denominators(np.where(self.stuck, margins, huge))
        return (margins + from_stuck)[~self.stuck]

    def offsets_at(self, w: Array) -> Array:
        """log(eta t) less the logarithm of each separable point's measured alpha, at w.

        With no weights, and a built-in loss, these are the margins.
        """
        loss = self.loss.of_rows(~self.stuck)
        return -loss.log_tails(self.separable_margins(w)) - 2 * math.log(loss.tail.rate)

    def in_all_rows(self, values: Array) -> Array:
        """A value for each of the SVM's points, with a 0 put in for every other."""
        return self.with_stuck_rows(among_zeros(values, self.near, len(self.projected)))

    def with_stuck_rows(self, values: Array) -> Array:
        """A value for each separable point, with a 0 put in for each stuck one."""
        return among_zeros(values, ~self.stuck, len(self.Z))

    def unprojected(self, w: Array) -> Array:
        """A w, or rows of them, moved from the projected points' coordinates to those of Z."""
        return w if self.separable_basis is None else w @ self.separable_basis.T


def _pass_work(Z: Pairs) -> int:
    return Z.size + PAIR_WORK * len(Z)


def _by_row_steps(Z: Pairs, progress: Progress) -> Solution | None:
    """The multiclass SVM, as far as row steps get, or None if there is seen to be none."""
    if _pass_work(Z) > MOST_PASS_WORK and not can_factorise(Z):
        raise TooLargeError(
            f"With {Z.classes:,} classes, rows x classes x (features + {PAIR_WORK}) is about "
            f"{_pass_work(Z):.1e}, and this check takes up to {MOST_PASS_WORK:.0e}. Use fewer "
            "rows, columns or classes."
        )
    # Sample weights can leave a class with no points. It is still a rival, so it gets a row of
    # weight 0.
    n = len(Z.labels)
    missing = np.setdiff1d(np.arange(Z.classes), Z.labels)
    rows = np.append(np.arange(n), np.zeros_like(missing))
    weights = np.arange(len(rows)) < n
    problem = MulticlassProblem(Z.X[rows], np.append(Z.labels, missing), sample_weight=weights)

    most_steps = math.ceil(n * min(MOST_EPOCHS, MOST_ROW_WORK / _pass_work(Z)))
    try:
        solution = solve_quietly(problem, Options("fast-smo", None, most_steps, progress=progress))
    except NotSeparableError:
        return None
    # A working set can finish the job, but with very many weights it is quicker to go on.
    if solution.warning and _separates(solution) and not can_factorise(Z):
        return solve_quietly(problem, Options("fast-smo", start=solution, progress=progress))
    return solution


def _separates(solution: Solution) -> bool:
    return bool(solution.margins[solution.problem.rows].min() > CLEAR_MARGIN)


def _split(Z: Array | Pairs, by_rows: Solution | None, progress: Progress) -> Split:
    """Which points are stuck. None is, if row steps have already separated them all."""
    if by_rows is not None and _separates(by_rows):
        return Split(np.zeros(len(Z), dtype=bool), 0, 0, uncertain=False)
    if not can_factorise(Z):
        pairs, weights = Z.shape
        raise TooLargeError(
            "A short search found no hard margin between these classes. To go on, the pairs of a "
            "point and a wrong class, times the square of the number of weights, must be at "
            f"most {MOST_FACTOR_WORK:.0e}. Here there are {pairs:,} pairs and {weights:,} weights. "
            "Use fewer rows, columns or classes, or standardise the columns."
        )
    return split(Z, progress)
