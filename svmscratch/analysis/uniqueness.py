"""Whether another alpha, or another b, is just as optimal. w and the objective are unique."""

import numpy as np

from svmscratch.kkt import KKTReport
from svmscratch.solvers.polish.faces import face_of
from svmscratch.solvers.reduction import Reduction

# A coefficient of a linear dependence below this is rounding.
SMALLEST_TRADE = 1e-9
# Past this many points on the margin the test costs more than solving did, and is not made.
MOST_MARGIN_POINTS = 4000


def alpha_is_unique(report: KKTReport) -> bool | None:
    """False if the margin points can trade alpha without changing w or leaving the box.

    None if that could not be determined.
    """
    from scipy.optimize import linprog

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
    # Status 0 is such a trade, and 2 is a proof that there is none. Any other proves nothing.
    return {0: False, 2: True}.get(found.status)


def b_interval(report: KKTReport) -> tuple[float, float]:
    """The lowest and highest optimal b. They differ only if no alpha is strictly inside its box."""
    solution = report.solution
    problem, b, primal = solution.problem, solution.b, report.primal
    if not problem.intercept or not report.satisfied or primal.free.any():
        return b, b
    wanted = b + primal.signs * (1 - primal.margins) * primal.unit  # puts a point on the margin
    from_below = (primal.alpha == 0) == (primal.signs > 0)
    low = float(wanted[from_below & (problem.bounds > 0)].max(initial=-np.inf))
    high = float(wanted[~from_below & (problem.bounds > 0)].min(initial=np.inf))
    return (low, high) if high - low > 2 * report.allowance.max() * primal.unit else (b, b)
