"""Whether another alpha, or another b, is just as optimal. w and the objective are unique."""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.forms import Primal
from svmscratch.kkt import KKTReport
from svmscratch.solvers.polish.faces import face_of
from svmscratch.solvers.reduction import Reduction

# A coefficient of a linear dependence below this is rounding.
SMALLEST_TRADE = 1e-9
# A share of nu-SVR's sum of alphas below this is rounding.
SMALLEST_UNUSED = 1e-9
# Past this many points on the margin the test costs more than solving did, and is not made.
MOST_MARGIN_POINTS = 4000


def alpha_is_unique(report: KKTReport) -> bool | None:
    """False if the margin points can trade alpha without changing w or leaving the box.

    None if that could not be determined.
    """
    from scipy.optimize import linprog

    # Rounding may hide which points are on the margin, and an indefinite dual may have other peaks.
    if report.coarse or report.solution.indefinite:
        return None
    reduction = Reduction(report.solution.problem)
    dual, primal = reduction.dual, report.primal
    free, tight = reduction.variables(primal.free), report.active | primal.free
    candidates = np.flatnonzero(reduction.variables(tight))
    # In a tube of no width alpha and alpha* can rise together, which changes no Solution.
    if len(candidates) > MOST_MARGIN_POINTS or (tight.sum(axis=0) > 1).any():
        return None
    face = face_of(dual, candidates)
    if not len(face.dependent):
        return True
    if len(face_of(dual, np.flatnonzero(free)).dependent):
        return False

    # Every trade moves some point at a bound. Is there one that moves them all inwards?
    points = np.concatenate([face.basis, face.dependent])
    trades = np.vstack([-face.dependencies(), np.eye(len(face.dependent))])
    trades[np.abs(trades) < SMALLEST_TRADE] = 0.0
    away = reduction.variables(np.where(primal.alpha == 0, primal.signs, -primal.signs))
    inwards = (away[points, None] * trades)[~free[points]]
    found = linprog(
        np.zeros(trades.shape[1]),
        A_ub=-inwards,
        b_ub=np.zeros(len(inwards)),
        A_eq=inwards.sum(axis=0, keepdims=True),
        b_eq=[1.0],
        bounds=(None, None),
    )
    # Status 0 is such a trade, and 2 says that there is none. Any other says nothing.
    return {0: False, 2: True}.get(found.status)


def b_interval(report: KKTReport) -> tuple[float, float]:
    """The lowest and highest optimal b. They differ only if no free support vector pins it.

    A nu model finds its own margin or tube, so each of the two edges can move by itself, and b is
    midway between them.
    """
    solution = report.solution
    problem, b, primal = solution.problem, solution.b, report.primal
    if not problem.intercept or not report.satisfied:
        return b, b
    dual = problem.dual()
    groups = dual.groups
    # A nu-SVR that leaves some of nu unused has no tube at any optimum, and so has one edge.
    unused = np.abs(solution.alpha).sum() < (1 - SMALLEST_UNUSED) * np.abs(dual.sums).sum()
    if primal.epsilon == 0 and unused:
        groups = [np.logical_or.reduce(groups)]
    moves = np.array([_room_to_move(primal, group) for group in groups])
    low, high = moves.mean(axis=0)
    if primal.epsilon is not None and len(groups) == 2:
        # The upper edge cannot pass below the lower one.
        (upper_least, upper_most), (lower_least, lower_most) = moves
        low = (max(upper_least, lower_least - 2 * primal.epsilon) + lower_least) / 2
        high = (min(lower_most, upper_most + 2 * primal.epsilon) + upper_most) / 2
    if high - low <= 2 * report.allowance.max() * primal.unit:
        return b, b
    return float(b + low), float(b + high)


def _room_to_move(primal: Primal, group: Array) -> tuple[float, float]:
    """The least and the most that can be added to f, if those constraints are to stay optimal."""
    if (primal.free & group).any():
        return 0.0, 0.0
    wanted = primal.signs * (1 - primal.margins) * primal.unit  # puts a point on the margin
    from_below = (primal.alpha == 0) == (primal.signs > 0)
    counted = group & (primal.bounds > 0)
    least = wanted[from_below & counted].max(initial=-np.inf)
    return least, wanted[~from_below & counted].min(initial=np.inf)
