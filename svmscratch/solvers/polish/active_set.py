"""The active-set method: from a solver's answer to the optimum, with exact zeros in alpha.

No fixed threshold on alpha can find the support vectors, since scaling X by s divides a hard
margin's alphas by s^2. So guess which alphas are free and hold the rest at their bounds. That picks
a face of the box 0 <= alpha <= C. Solve the KKT equations on that face, and correct the guess until
every condition holds to rounding. No round lowers the dual, so a poor guess costs time and not
accuracy.
"""

import numpy as np

from svmscratch._utils.arrays import EPS, NOISE, Array
from svmscratch._utils.progress import Progress, silent
from svmscratch._utils.threads import ONE_BLAS_THREAD
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP
from svmscratch.solvers.polish.cost import CHEAP_ROUND, may_stay_sparse, round_cost
from svmscratch.solvers.polish.faces import (
    FEWEST_TO_UPDATE,
    Face,
    KernelFace,
    face_of,
    least_of_each,
)

# A free alpha this near a bound, relative to the largest, may be off it only by rounding. It is
# put on the bound, and is freed again only if the KKT conditions need it.
NEAR_BOUND = 1e-7
# A coefficient this small beside the others in a linear dependence is taken to be zero.
ZERO_COEFFICIENT = 1e-13
# Dividing by a coefficient that is below this share of the largest would lose too many digits.
SMALLEST_PIVOT = EPS**0.25
# From any start the method takes a few rounds per row, so after this many rounds,
ROUNDS = 500
# and this many more for each row, it is taken to be cycling.
ROUNDS_PER_ROW = 20
# It also gives up after this many multiply-adds, which take a minute or two,
MOST_WORK = 1e12
# but never before this many rounds.
FEWEST_ROUNDS = 40


class _Unbounded(Exception):
    """Its argument is a direction along which the dual rises for ever."""


def polish(dual: DualQP, start: Array, progress: Progress = silent) -> Answer:
    """The optimum, from any beta. The status says if it was not reached, or if there is none."""
    with ONE_BLAS_THREAD:  # NumPy and SciPy take turns here, and their threads would compete.
        if may_stay_sparse(dual, start):
            found = _polish(dual, start, progress, stay_sparse=True)
            if found.status is Status.OPTIMAL:
                return found
            if round_cost(dual, start, stay_sparse=False) > CHEAP_ROUND:
                return found
        return _polish(dual, start, progress, stay_sparse=False)


def _polish(dual: DualQP, start: Array, progress: Progress, stay_sparse: bool) -> Answer:
    """Run the method, and run it again if that leaves some alphas only just off their bounds."""
    affordable = max(FEWEST_ROUNDS, int(MOST_WORK / round_cost(dual, start, stay_sparse)))
    rounds = min(ROUNDS + ROUNDS_PER_ROW * dual.n, affordable)
    try:
        found = _active_set(dual, start, rounds, progress, stay_sparse)
        beta = found.beta
        nearest = np.where(beta - dual.lower < dual.upper - beta, dual.lower, dual.upper)
        near = dual.free(beta) & (np.abs(beta - nearest) <= NEAR_BOUND * np.abs(beta).max())
        if found.status is Status.OPTIMAL and near.any():
            again = _active_set(dual, np.where(near, nearest, beta), rounds, progress, stay_sparse)
            if again.status is Status.OPTIMAL:
                return again
    except _Unbounded as unbounded:
        return Answer(unbounded.args[0], np.zeros(len(dual.sums)), Status.UNBOUNDED)
    return found


def _active_set(
    dual: DualQP, start: Array, rounds: int, progress: Progress, stay_sparse: bool
) -> Answer:
    """The method itself, for at most that many rounds. Each round solves one face."""
    beta = dual.feasible(start)
    free = dual.free(beta)
    face = None
    visited: set[int] = set()
    rounding_factor = 1.0  # A violation counts if it is this many times its rounding.

    for done in range(rounds):
        progress("Polishing", done, None)

        # 1. The equations have one solution only if the free points are linearly independent.
        face = face_of(dual, np.flatnonzero(free), face, stay_sparse)
        if len(face.dependent):
            _remove_dependence(face, beta, free)
            continue

        # 2. Move to the best beta on this face. If a bound is in the way, fix that alpha there.
        target, w = face.optimum(beta)
        if not np.isfinite(target).all():
            break
        clipped = np.clip(target, dual.lower, dual.upper)
        if (np.abs(target - clipped) > NOISE * np.abs(clipped)).any():
            _approach(face, beta, free, target[face.free])
            continue
        beta = clipped

        # 3. The free points are now on the margin. Free any others that violate the conditions.
        multipliers, violations, rounding = _violations(dual, beta, free, w)
        violators = np.flatnonzero((violations > rounding_factor * rounding) & ~free)
        if not len(violators):
            return Answer(beta, multipliers, Status.OPTIMAL, done + 1, w)
        at_C = ~free & (beta != 0)
        key = hash((free.tobytes(), at_C.tobytes()))
        if key in visited:  # Only rounding can lead back to a face, so allow for more of it.
            rounding_factor *= 2
        visited.add(key)
        # Freeing several at once saves rounds. Once a face has come back, free one at a time.
        count = max(2, len(face.free) // 4) if rounding_factor == 1 else 1
        worst_first = violators[np.argsort(-violations[violators], kind="stable")]
        free[worst_first[:count]] = True

    multipliers, _, _ = _violations(dual, beta, free, None)
    return Answer(beta, multipliers, Status.INEXACT, rounds)


def _violations(
    dual: DualQP, beta: Array, free: Array, w: Array | None
) -> tuple[Array, Array, Array]:
    """The multipliers, each point's KKT violation, and how much of that rounding could explain."""
    if w is None:
        scores, term_sizes = dual.K.times(beta)
    else:
        scores = dual.K.X @ w
        term_sizes = dual.K.magnitudes @ abs(w)
    gradient = dual.p - scores
    rounding = NOISE * (term_sizes + np.abs(dual.p))

    # The middle of a multiplier's interval will do if every alpha is at a bound and none violates
    # the conditions. Otherwise the multiplier is set by the free point with the least rounding.
    multipliers = dual.multipliers(beta, gradient)
    unsettled = dual.free(beta) | (dual.violations(beta, gradient, multipliers) > 0)
    if len(dual.sums):
        candidates = np.flatnonzero(free & (dual.totals(unsettled) > 0)[dual.groups])
        most_accurate = candidates[least_of_each(dual.groups[candidates], term_sizes[candidates])]
        groups = dual.groups[most_accurate]
        multipliers[groups] = gradient[most_accurate]
        multiplier_rounding = np.zeros(len(multipliers))
        multiplier_rounding[groups] = NOISE * term_sizes[most_accurate]
        rounding += multiplier_rounding[dual.groups]
    return multipliers, dual.violations(beta, gradient, multipliers), rounding


def _move_to_bound(
    dual: DualQP, beta: Array, free: Array, points: Array, direction: Array, furthest: float
) -> int:
    """Move those points' beta until one meets a bound, fix it there, and return its place.

    `beta` and `free` are changed in place, and the step is at most `furthest` times `direction`.
    """
    lower, upper = dual.lower[points], dual.upper[points]
    bound = np.where(direction > 0, upper, lower)
    steps_to_bound = np.where(direction != 0, (bound - beta[points]) / direction, np.inf)
    first = int(np.argmin(steps_to_bound))
    step = min(steps_to_bound[first], furthest)
    if np.isinf(step):
        ray = np.zeros(dual.n)
        ray[points] = direction
        raise _Unbounded(ray)
    beta[points] = np.clip(beta[points] + step * direction, lower, upper)
    beta[points[first]] = bound[first]
    free[points[first]] = False
    return first


def _approach(face: Face, beta: Array, free: Array, target: Array) -> None:
    """Move the free points towards their target, until one meets a bound.

    A large kernel face goes on from there without a new factorisation. When a variable reaches a
    bound, it is fixed, and the others' target is updated by a rank-one correction.
    """
    dual = face.dual
    points = face.free
    fixed = _move_to_bound(dual, beta, free, points, target - beta[points], furthest=1.0)
    if not isinstance(face, KernelFace) or len(points) < FEWEST_TO_UPDATE:
        return
    most_corrections = len(points) // 8  # Past that many, their rounding adds up.
    corrections = np.empty((most_corrections, len(points)))
    for k in range(most_corrections):
        # This is a column of the inverse Hessian, given the variables that were fixed before.
        column = face.inverse_column(fixed) - corrections[:k, fixed] @ corrections[:k]
        if not column[fixed] > 0:
            return
        corrections[k] = column / column[fixed] ** 0.5
        overshoot = target[fixed] - beta[points[fixed]]
        target = target - column * overshoot / column[fixed]

        still_free = free[points]
        out_of_bounds = (target < dual.lower[points]) | (target > dual.upper[points])
        if not out_of_bounds[still_free].any():
            return
        direction = np.where(still_free, target - beta[points], 0.0)
        fixed = _move_to_bound(dual, beta, free, points, direction, furthest=1.0)


def _remove_dependence(face: Face, beta: Array, free: Array) -> None:
    """Move beta along each linear dependence, until the free points are independent.

    Such a move leaves w as it is, so the dual is linear along it: follow it uphill to a bound. If
    there is no bound, the dual has no maximum, and the data has no hard margin.
    """
    basis = face.basis.copy()
    table = face.dependencies()
    slopes = face.slopes(beta)
    for column, point in enumerate(face.dependent):
        coefficients = table[:, column]
        sizes = np.abs(coefficients)
        significant = sizes > ZERO_COEFFICIENT * sizes.max(initial=0)
        points = np.append(basis, point)
        direction = np.append(np.where(significant, -coefficients, 0.0), 1.0)

        slope = slopes[points] @ direction
        if abs(slope) <= ZERO_COEFFICIENT * np.abs(slopes[points]) @ np.abs(direction):
            # The dual is level, so go towards smaller alphas, which lose fewer digits.
            slope = -beta[points] @ direction
        direction *= 1.0 if slope >= 0 else -1.0
        stopped = _move_to_bound(face.dual, beta, free, points, direction, furthest=np.inf)
        if stopped == len(basis):  # The dependent point itself reached a bound.
            continue

        # A basis point reached a bound, so pivot the dependent point into its place.
        pivot = coefficients[stopped]
        if abs(pivot) < SMALLEST_PIVOT * sizes.max():
            return  # The next round factors afresh.
        later_columns = table[:, column + 1 :]
        pivot_row = later_columns[stopped] / pivot
        later_columns -= np.outer(coefficients, pivot_row)
        later_columns[stopped] = pivot_row
        basis[stopped] = point
