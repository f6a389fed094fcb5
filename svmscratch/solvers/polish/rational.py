"""Polishing again, in fractions, for small linear problems that float64 cannot settle.

When C |x|^2 passes 1e16, an alpha may need to be C - 1e-8 with C = 1e10, which no float can hold.
The objective does not notice, but w does. Every float is a fraction, and fractions do not round.
"""

import math
from fractions import Fraction

import numpy as np

from svmscratch._utils.arrays import Array, dense
from svmscratch._utils.progress import Progress, silent
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP
from svmscratch.solvers.gram import LinearGram

# Operations on fractions that one run may spend: a few seconds.
MOST_OPERATIONS = 1e6


def polish_in_fractions(dual: DualQP, start: Array, progress: Progress = silent) -> Answer | None:
    """The optimum, rounded once at the end. None if it is too much work, or if there is none."""
    K = dual.K
    if not isinstance(K, LinearGram) or 10 * math.prod(K.X.shape) > MOST_OPERATIONS:
        return None
    X = fractions(dense(K.uncentred)) - fractions(K.centre)
    if (found := optimum(dual, X, start, progress)) is None:
        return None
    beta, b = found
    return Answer(beta.astype(float), b.astype(float), Status.OPTIMAL, w=(X.T @ beta).astype(float))


def fractions(values: Array) -> Array:
    convert = np.frompyfunc(lambda v: Fraction(v) if math.isfinite(v) else v, 1, 1)
    return np.asarray(convert(np.asarray(values, dtype=float)))


def optimum(
    dual: DualQP, X: Array, start: Array, progress: Progress = silent
) -> tuple[Array, Array] | None:
    """beta and the multipliers, by the method of `active_set.py` with no tolerances at all."""
    p, lower, upper, beta = map(fractions, (dual.p, dual.lower, dual.upper, start))
    groups, (n, d) = dual.groups, X.shape
    for group, total in zip(groups, fractions(dual.sums), strict=True):  # Make each sum exact.
        excess = beta[group].sum() - total
        for i in sorted(np.flatnonzero(group), key=lambda i: beta[i] in (lower[i], upper[i])):
            cut = min(max(excess, beta[i] - upper[i]), beta[i] - lower[i])
            beta[i], excess = beta[i] - cut, excess - cut
    free = [i for i in range(n) if lower[i] < beta[i] < upper[i]]
    w, work = X.T @ beta, 0.0

    # The fractions grow with the size of the system, hence a fourth power and not a third.
    while (work := work + n * d + len(free) ** 2 * (d + len(free) ** 2)) < MOST_OPERATIONS:
        progress("Polishing in fractions", work, MOST_OPERATIONS)
        direction, is_ray = _direction(X[free] @ X[free].T, p[free] - X[free] @ w, groups[:, free])
        stops = [
            ((bound - beta[i]) / move, i)
            for i, move in zip(free, direction, strict=True)
            if move and abs(bound := upper[i] if move > 0 else lower[i]) != math.inf
        ]
        step, blocked = min([*stops, (math.inf if is_ray else 1, -1)])
        if step == math.inf:
            return None
        beta[free] += step * direction
        w = w + X[free].T @ (step * direction)
        if blocked >= 0:
            free.remove(blocked)
            continue

        slope, rises, falls, b = p - X @ w, beta < upper, beta > lower, []
        for group in groups:
            ends = sorted(slope[group & rises])[-1:] + sorted(slope[group & falls])[:1]
            b.append(sum(ends) / len(ends))
            slope[group] -= next((slope[i] for i in free if group[i]), b[-1])
        violation = abs(slope) * np.where(slope > 0, rises, falls)
        if not violation.any():
            return beta, np.array(b)
        free.append(int(np.argmax(violation)))
    return None


def _direction(K: Array, gradient: Array, groups: Array) -> tuple[Array, bool]:
    """The step to the top of this face, or (with True) a ray along which the dual only rises."""
    m, size = len(gradient), len(gradient) + len(groups)
    table = fractions(np.column_stack([np.zeros((size, size + 1)), np.eye(size)]))
    table[:m, :m], table[:m, size] = K, gradient
    table[:m, m:size], table[m:, :m] = fractions(groups.T), fractions(groups)
    pivots: dict[int, int] = {}
    for row in range(size):  # Gauss-Jordan, recording the row operations on the right
        column = next((c for c in range(size) if table[row, c]), None)
        if column is None:
            if table[row, size]:  # no solution; the matrix is symmetric, so this is a null vector
                return table[row, size + 1 : size + 1 + m] / table[row, size], True
            continue
        table[row], pivots[column] = table[row] / table[row, column], row
        for other in range(size):
            if other != row and table[other, column]:
                table[other] -= table[other, column] * table[row]
    steps = [table[pivots[c], size] if c in pivots else Fraction(0) for c in range(m)]
    return np.array(steps, dtype=object), False
