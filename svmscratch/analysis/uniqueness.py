"""Deciding whether an SVM's alpha and b are unique. Its w and its objective always are.

Alpha can change only along a linear dependence among the points on the margin, since w must not
move. b can change only if no alpha is free, that is, strictly between its bounds.
"""

import numpy as np

from svmscratch._numerics.kernel_features import unit_features
from svmscratch._numerics.least_squares import nnls
from svmscratch._utils.arrays import Array, dense_columns
from svmscratch.forms import Primal
from svmscratch.formulations import MulticlassProblem
from svmscratch.kkt import KKTReport
from svmscratch.kkt_report import ON_MARGIN_FACTOR
from svmscratch.solvers.class_reduction import reduction_of
from svmscratch.solvers.dual import DualQP
from svmscratch.solvers.gram import LinearGram
from svmscratch.solvers.reduction import Reduction

# A point of length 1 that is this near to the span of others is in it, but for rounding.
IN_SPAN = 1e-13
# Points of length 1 cancel if a weighted mean of them is shorter than this.
CANCELLED = 1e-9
# nu-SVR bounds sum(|alpha|). A sum that is within this share of its bound has reached it.
SUM_ROUNDING = 1e-9
# Past this many points on the margin the test costs more than solving did, and is not made.
MOST_MARGIN_POINTS = 4000


def alpha_is_unique(report: KKTReport) -> bool | None:
    """False if the margin points' alphas can change without changing w or passing their bounds.

    None if that could not be determined.
    """
    # Rounding may hide which points are on the margin, and an indefinite dual may have other peaks.
    if report.coarse or report.solution.indefinite:
        return None
    if isinstance(report.solution.problem, MulticlassProblem):
        return _multiclass_alpha_is_unique(report.solution.problem, report)
    reduction = Reduction(report.solution.problem)
    primal = report.primal
    on_margin = report.active | primal.free
    free_to_move = primal.free.copy()
    # In a tube of no width alpha and alpha* can rise together, which changes no Solution. So only
    # their difference counts, and the larger stands for it. At 0 it can move either way.
    no_width = np.count_nonzero(on_margin, axis=0) > 1
    if no_width.any():
        if reduction.dual.sums.any():  # A nu-SVR's sums do change with them.
            return None
        is_larger = np.arange(2)[:, None] == primal.alpha.argmax(axis=0)
        on_margin = np.where(no_width, is_larger, on_margin)
        free_to_move |= no_width & (primal.alpha.max(axis=0) == 0)
    away_from_bound = np.where(primal.alpha == 0, primal.signs, -primal.signs)
    return _cannot_move(reduction, on_margin, free_to_move, away_from_bound)


def _multiclass_alpha_is_unique(problem: MulticlassProblem, report: KKTReport) -> bool | None:
    """The same for Crammer and Singer's SVM, whose dual has a variable for each row and class."""
    solution = report.solution
    scores = solution.decision_values
    rounding = report.allowance + ON_MARGIN_FACTOR * report.worst_violation
    is_nearest = scores >= (problem.best_rival(scores) - rounding)[:, None]
    totals = report.primal.alpha[0]
    # A nearest rival's beta may move, if its point is on the margin or inside it.
    needs_alpha = report.on_margin | (totals > 0)
    rivals_on_margin = (is_nearest & needs_alpha[:, None]) | (solution.alpha > 0)
    own_is_free = report.primal.free[0]
    on_margin = np.where(
        problem.is_own, (report.on_margin | own_is_free)[:, None], rivals_on_margin
    )
    free = np.where(problem.is_own, own_is_free[:, None], solution.alpha > 0)
    # Of the betas at a bound, only an own class's at 0 can rise. The others can fall.
    away_from_bound = np.where(problem.is_own & (totals == 0)[:, None], 1.0, -1.0)
    return _cannot_move(reduction_of(problem), on_margin.T, free.T, away_from_bound.T)


def _cannot_move(
    reduction: Reduction, on_margin: Array, free_to_move: Array, away_from_bound: Array
) -> bool | None:
    """Whether every change in the betas on the margin would change w or a sum, or pass a bound.

    The arrays have a row for each side, and `away_from_bound` is the sign in which a beta may move.
    """
    candidates = np.flatnonzero(reduction.variables(on_margin))
    if len(candidates) > MOST_MARGIN_POINTS:
        return None

    points = _unit_points(reduction.dual, candidates)
    if _independent(points):
        return True
    free = reduction.variables(free_to_move)[candidates]
    if not _independent(_unit_points(reduction.dual, candidates[free])):
        return False  # Free alphas can move either way, so a dependence among them is enough.

    # Any other alpha is at a bound, and may only move away from it. The free alphas can make up for
    # the part of such a move that lies in their points' span. So alpha can change only if the parts
    # outside that span cancel, under weights that are not negative and add up to 1.
    moves = (reduction.variables(away_from_bound)[candidates, None] * points)[~free].T
    span, _ = np.linalg.qr(points[free].T)
    outside = moves - span @ (span.T @ moves)
    equations = np.vstack([outside, np.ones(outside.shape[1])])
    found = nnls(equations, np.append(np.zeros(len(outside)), 1.0))
    if found is None:
        return None
    _, distance = found
    return distance > CANCELLED


def _unit_points(dual: DualQP, variables: Array) -> Array:
    """A row of length 1 for each of those variables: its point, and a column for each sum.

    A change in the variables keeps w and the sums exactly when it combines these rows to 0.
    """
    if not len(variables):
        return np.zeros((0, 1))
    sums = (dual.groups[variables, None] == np.arange(len(dual.sums))).astype(float)
    if isinstance(dual.K, LinearGram):
        X, _ = dense_columns(dual.K.X[variables])
        # Every column is given one size, since a small column still tells points apart.
        column_sizes = np.abs(X).max(axis=0)
        points = np.column_stack([X / np.where(column_sizes > 0, column_sizes, 1.0), sums])
        lengths = np.linalg.norm(points, axis=1)
        return points / np.where(lengths > 0, lengths, 1.0)[:, None]
    K = dual.K.block(variables)
    size = np.median(K.diagonal())
    if not dual.K.kernel.always_semidefinite:
        # The dual is concave, but this K may be semidefinite only along moves that keep the sums.
        size = np.abs(K).max()
        K = dual.curvature(K, variables)
    points, _ = unit_features(K + (size or 1.0) * (sums @ sums.T))
    return points


def _independent(points: Array) -> bool:
    """Whether those rows, each of length 1 or 0, are linearly independent."""
    count, dimension = points.shape
    if count == 0 or count > dimension:
        return count == 0
    # Each entry of this diagonal is a point's distance from the span of the points before it.
    distances = np.abs(np.diagonal(np.linalg.qr(points.T, mode="r")))
    return bool(distances.min() > IN_SPAN)


def b_interval(report: KKTReport) -> tuple[float, float]:
    """The lowest and highest optimal b. They differ only if no support vector is free.

    Most duals have one equality constraint, and b is its multiplier. A nu model has two, each on
    its own group of alphas. Their multipliers place the two edges of the margin or the tube, so
    each edge can move by itself, and b is midway between them.
    """
    solution = report.solution
    primal = report.primal
    b = solution.b
    if not solution.problem.intercept or not report.satisfied:
        return b, b
    dual = solution.problem.dual()
    groups = [dual.groups == group for group in range(len(dual.sums))]

    # If a nu-SVR's sum(|alpha|) is below its bound, epsilon is 0 at every optimum. The two edges
    # of its tube are then one, and so the groups are merged.
    below_bound = np.abs(solution.alpha).sum() < (1 - SUM_ROUNDING) * np.abs(dual.sums).sum()
    if primal.epsilon == 0 and below_bound:
        groups = [np.logical_or.reduce(groups)]
    moves = np.array([_room_to_move(primal, group) for group in groups])
    low, high = moves.mean(axis=0)
    if primal.epsilon is not None and len(groups) == 2:
        # The tube's upper edge cannot pass below its lower one. So for the lowest b, the lower
        # edge falls as far as it can, and the upper one follows until it meets that edge or its
        # own limit. The highest b is found likewise.
        upper_least, upper_most = moves[0]
        lower_least, lower_most = moves[1]
        width = 2 * primal.epsilon
        low = (max(upper_least, lower_least - width) + lower_least) / 2
        high = (min(lower_most, upper_most + width) + upper_most) / 2
    rounding = report.allowance.max() * primal.unit
    if high - low <= 2 * rounding:
        return b, b
    return float(b + low), float(b + high)


def _room_to_move(primal: Primal, group: Array) -> tuple[float, float]:
    """The least and the most that can be added to f while that group meets the KKT conditions."""
    if (primal.free & group).any():
        return 0.0, 0.0
    # Adding this to f would put a point exactly on the margin, so it bounds the move on one side.
    to_margin = primal.signs * (1 - primal.margins) * primal.unit
    is_lower_bound = (primal.alpha == 0) == (primal.signs > 0)
    counted = group & (primal.bounds > 0)
    least = to_margin[is_lower_bound & counted].max(initial=-np.inf)
    most = to_margin[~is_lower_bound & counted].min(initial=np.inf)
    return least, most
