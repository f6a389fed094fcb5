"""The active-set method again, in fractions, for small linear problems that float64 cannot solve.

When C |x|^2 passes 1e16, an alpha may need to be C - 1e-8 with C = 1e10, which no float can hold.
That hardly changes the objective, but it does change w. Every float is a fraction, and fractions do
not round.
"""

import math
from fractions import Fraction

import numpy as np

from svmscratch._utils.arrays import Array, dense
from svmscratch._utils.progress import Progress, silent
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP
from svmscratch.solvers.gram import LinearGram

# One run may do this many operations on fractions, which take a few seconds.
MOST_OPERATIONS = 1e6
# A round takes at least n d of them, and no run starts unless this many rounds are affordable.
FEWEST_ROUNDS = 10


def polish_in_fractions(dual: DualQP, start: Array, progress: Progress = silent) -> Answer | None:
    """The optimum, rounded once at the end. None if it is too much work, or if there is none."""
    K = dual.K
    if not isinstance(K, LinearGram) or FEWEST_ROUNDS * math.prod(K.X.shape) > MOST_OPERATIONS:
        return None
    X = fractions(dense(K.uncentred)) - fractions(K.centre)
    found = optimum(dual, X, start, progress)
    if found is None:
        return None
    beta, multipliers = found
    w = X.T @ beta
    return Answer(beta.astype(float), multipliers.astype(float), Status.OPTIMAL, w=w.astype(float))


def fractions(values: Array) -> Array:
    """An array of the same numbers as Fractions. An infinity stays a float."""
    convert = np.frompyfunc(lambda v: Fraction(v) if math.isfinite(v) else v, 1, 1)
    return np.asarray(convert(np.asarray(values, dtype=float)))


def optimum(
    dual: DualQP, X: Array, start: Array, progress: Progress = silent
) -> tuple[Array, Array] | None:
    """beta and the multipliers, by the method of `active_set.py` with no tolerances at all."""
    n, d = X.shape
    p = fractions(dual.p)
    lower, upper = fractions(dual.lower), fractions(dual.upper)
    beta = _with_exact_sums(dual, fractions(start), lower, upper)
    free = [i for i in range(n) if lower[i] < beta[i] < upper[i]]
    w = X.T @ beta
    work = 0.0

    while True:
        # The fractions grow with the size of the system, hence a fourth power and not a third.
        work += n * d + len(free) ** 2 * (d + len(free) ** 2)
        if work >= MOST_OPERATIONS:
            return None
        progress("Polishing in fractions", work, MOST_OPERATIONS)

        # Move towards the best beta on this face. If a bound is in the way, fix that alpha there.
        gradient = p[free] - X[free] @ w
        direction, is_ray = _direction(X[free] @ X[free].T, gradient, dual.members[:, free])
        step: Fraction | float = math.inf if is_ray else 1
        blocked = None
        stop = _first_bound(beta, lower, upper, free, direction)
        if stop is not None and stop[0] < step:
            step, blocked = stop
        if step == math.inf:
            return None
        beta[free] += step * direction
        w = w + X[free].T @ (step * direction)
        if blocked is not None:
            free.remove(blocked)
            continue

        # The free points are now on the margin. Free the worst violator, if there is one.
        multipliers, violations = _violations(dual, p - X @ w, beta < upper, beta > lower, free)
        if not violations.any():
            return beta, multipliers
        free.append(int(np.argmax(violations)))


def _with_exact_sums(dual: DualQP, beta: Array, lower: Array, upper: Array) -> Array:
    """beta, changed in place so that each group's sum is exact. Free variables move first."""
    for group, total in zip(dual.members, fractions(dual.sums), strict=True):
        excess = beta[group].sum() - total
        for i in sorted(np.flatnonzero(group), key=lambda i: beta[i] in (lower[i], upper[i])):
            # Take as much of the excess from this variable as its bounds allow.
            cut = min(max(excess, beta[i] - upper[i]), beta[i] - lower[i])
            beta[i] -= cut
            excess -= cut
    return beta


def _first_bound(
    beta: Array, lower: Array, upper: Array, free: list[int], direction: Array
) -> tuple[Fraction, int] | None:
    """The step along `direction` at which a free variable first meets a bound, and its index."""
    stops = []
    for i, move in zip(free, direction, strict=True):
        bound = upper[i] if move > 0 else lower[i]
        if move != 0 and abs(bound) != math.inf:
            stops.append(((bound - beta[i]) / move, i))
    return min(stops, default=None)


def _violations(
    dual: DualQP, gradient: Array, can_rise: Array, can_fall: Array, free: list[int]
) -> tuple[Array, Array]:
    """Each group's multiplier, as `DualQP.multipliers` defines it, and each KKT violation."""
    slopes = gradient.copy()
    multipliers = []
    for group in dual.members:
        ends = []
        if (group & can_rise).any():
            ends.append(max(gradient[group & can_rise]))
        if (group & can_fall).any():
            ends.append(min(gradient[group & can_fall]))
        middle = sum(ends) / len(ends)
        multipliers.append(middle)
        # The group's free points all have one gradient, and slopes are measured from it.
        free_members = [i for i in free if group[i]]
        slopes[group] -= gradient[free_members[0]] if free_members else middle
    can_move = np.where(slopes > 0, can_rise, can_fall)
    return np.array(multipliers), np.where(can_move, abs(slopes), 0)


def _direction(K: Array, gradient: Array, groups: Array) -> tuple[Array, bool]:
    """The step to this face's maximum, or (with True) a ray along which the dual only rises.

    It solves K step + groups.T multipliers = gradient, with groups @ step = 0, by Gauss-Jordan
    elimination. The table holds that system, its right-hand side, and then an identity matrix,
    which records the row operations.
    """
    m = len(gradient)
    size = m + len(groups)
    table = fractions(np.column_stack([np.zeros((size, size + 1)), np.eye(size)]))
    table[:m, :m] = K
    table[:m, m:size] = fractions(groups.T)
    table[m:, :m] = fractions(groups)
    table[:m, size] = gradient

    row_of_unknown: dict[int, int] = {}
    for row in range(size):
        column = next((c for c in range(size) if table[row, c] != 0), None)
        if column is None:
            if table[row, size] == 0:
                continue
            # There is no solution. The matrix is symmetric, so the operations that emptied this
            # row are a null vector of it, and the dual is linear along that.
            return table[row, size + 1 : size + 1 + m] / table[row, size], True
        table[row] = table[row] / table[row, column]
        row_of_unknown[column] = row
        for other in range(size):
            if other != row and table[other, column] != 0:
                table[other] -= table[other, column] * table[row]

    step = np.full(m, Fraction(0), dtype=object)
    for column, row in row_of_unknown.items():
        if column < m:
            step[column] = table[row, size]
    return step, False
