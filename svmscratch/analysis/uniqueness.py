"""Deciding whether an SVM's alpha and b are unique. Its w and its objective always are.

Alpha can change only along a linear dependence among the points on the margin, since w must not
move. b can change only if no alpha is free, that is, strictly between its bounds.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.forms import Primal
from svmscratch.kkt import KKTReport
from svmscratch.solvers.polish.faces import face_of
from svmscratch.solvers.reduction import Reduction

# A coefficient of a linear dependence below this is rounding.
SMALLEST_COEFFICIENT = 1e-9
# nu-SVR bounds sum(|alpha|). A sum that is within this share of its bound has reached it.
SUM_ROUNDING = 1e-9
# Past this many points on the margin the test costs more than solving did, and is not made.
MOST_MARGIN_POINTS = 4000
# These are two of the statuses of SciPy's linprog.
FEASIBLE = 0
INFEASIBLE = 2


def alpha_is_unique(report: KKTReport) -> bool | None:
    """False if the margin points' alphas can change without changing w or passing their bounds.

    None if that could not be determined.
    """
    # Rounding may hide which points are on the margin, and an indefinite dual may have other peaks.
    if report.coarse or report.solution.indefinite:
        return None
    reduction = Reduction(report.solution.problem)
    primal = report.primal
    on_margin = report.active | primal.free
    candidates = np.flatnonzero(reduction.variables(on_margin))
    if len(candidates) > MOST_MARGIN_POINTS:
        return None
    # In a tube of no width alpha and alpha* can rise together, which changes no Solution.
    if (np.count_nonzero(on_margin, axis=0) > 1).any():
        return None

    # This splits those points into a linearly independent `basis`, and the `dependent` others.
    face = face_of(reduction.dual, candidates)
    if not len(face.dependent):
        return True
    free = reduction.variables(primal.free)
    if len(face_of(reduction.dual, np.flatnonzero(free)).dependent):
        return False  # Free alphas can move either way, so a dependence among them is enough.

    # Each column of `moves` changes the dual's variables and leaves w alone. Every combination of
    # them moves some variable that is at a bound, and that one may only move away from its bound.
    points = np.concatenate([face.basis, face.dependent])
    moves = np.vstack([-face.dependencies(), np.eye(len(face.dependent))])
    moves[np.abs(moves) < SMALLEST_COEFFICIENT] = 0.0
    away_from_bound = reduction.variables(np.where(primal.alpha == 0, primal.signs, -primal.signs))
    inward_moves = away_from_bound[points, None] * moves
    at_a_bound = ~free[points]
    can_move = _has_non_negative_combination(inward_moves[at_a_bound])
    return None if can_move is None else not can_move


def _has_non_negative_combination(A: Array) -> bool | None:
    """Whether some x has A x >= 0 and sum(A x) = 1. None if the linear programme cannot tell."""
    from scipy.optimize import linprog

    found = linprog(
        np.zeros(A.shape[1]),
        A_ub=-A,
        b_ub=np.zeros(len(A)),
        A_eq=A.sum(axis=0, keepdims=True),
        b_eq=[1.0],
        bounds=(None, None),
    )
    return {FEASIBLE: True, INFEASIBLE: False}.get(found.status)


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
