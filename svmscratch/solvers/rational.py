"""The exact finish again, in fractions, for small linear problems that float64 cannot settle.

When C |x|^2 passes 1e16, an alpha may need to be C - 1e-8 with C = 1e10, which no float can hold.
The objective does not notice, but w does. Every float is a fraction, and fractions do not round.
"""

import math
from fractions import Fraction

import numpy as np
from scipy import sparse

from svmscratch.arrays import EPS, Array, dense
from svmscratch.progress import Progress, silent
from svmscratch.solvers.dual import Dual, Estimate

# Decision values that rounding could move by this much are worth settling in fractions.
DOUBT = 1e-7
# Operations on fractions that one finish may spend: a few seconds.
MOST_WORK = 1e6


def in_doubt(dual: Dual, found: Estimate) -> bool:
    """Whether the rounding of sum(beta x) could have reached w. It takes an alpha at C."""
    beta, sizes = found.beta, dual.magnitudes
    if found.w is None or not (np.abs(beta) >= dual.C * (1 - DOUBT)).any():
        return False
    noise = EPS * (sizes.T @ np.abs(beta))
    unexplained = np.abs(found.w - dual.X.T @ beta) - 64 * noise
    if (sizes @ np.maximum(unexplained, 0)).max() > DOUBT:  # an alpha was too small to be held
        return True
    if (sizes @ noise).max() <= DOUBT or sparse.issparse(dual.X):
        return bool((sizes @ noise).max() > DOUBT)

    # The margins of the points that are clearly free fix w inside their span, whatever the noise.
    room = np.minimum(beta - dual.lower, dual.upper - beta)
    X, free = dual.X, np.flatnonzero(room > DOUBT * np.abs(beta).max())
    if dual.intercept and len(free):
        X, free = X - X[free[0]], free[1:]
    Q = np.linalg.qr(X[free].T)[0]
    return bool((np.abs(X - (X @ Q) @ Q.T) @ noise).max() > DOUBT)


def finish_in_fractions(dual: Dual, start: Array, progress: Progress = silent) -> Estimate | None:
    """The optimum, rounded once at the end. None if it is too much work, or if there is none."""
    if 10 * dual.n * dual.problem.d > MOST_WORK:
        return None
    X = fractions(dense(dual.problem.X[dual.rows]))
    beta = optimum(X, dual.y, dual.C, dual.intercept, start, progress)
    if beta is None:
        return None
    w = X.T @ beta
    residual, b = fractions(dual.y) - X @ w, Fraction(0)
    if dual.intercept:
        b = (residual[beta < dual.upper].max() + residual[beta > dual.lower].min()) / 2
    return Estimate(beta.astype(float), float(b + w @ fractions(dual.centre)), w.astype(float))


def fractions(values: Array) -> Array:
    convert = np.frompyfunc(lambda v: Fraction(v) if math.isfinite(v) else v, 1, 1)
    return np.asarray(convert(np.asarray(values, dtype=float)))


def optimum(
    X: Array, y: Array, C: Array, intercept: bool, start: Array, progress: Progress = silent
) -> Array | None:
    """The optimal beta, by the active-set method of `exact.py` with no tolerances at all."""
    lower, upper = fractions(np.where(y > 0, 0, -C)), fractions(np.where(y > 0, C, 0))
    y, beta, (n, d) = fractions(y), fractions(start), X.shape
    excess = beta.sum() if intercept else 0
    for i in np.argsort(np.abs(start) == C, kind="stable"):  # make sum(beta) exactly 0
        if beta[i] * excess > 0:
            cut = min(beta[i], excess, key=abs)
            beta[i], excess = beta[i] - cut, excess - cut
    free = [i for i in range(n) if lower[i] < beta[i] < upper[i]]
    w, work = X.T @ beta, 0.0

    # The fractions grow with the size of the system, hence a fourth power and not a third.
    while (work := work + n * d + len(free) ** 2 * (d + len(free) ** 2)) < MOST_WORK:
        progress("Finishing in fractions", work, MOST_WORK)
        direction, is_ray = _direction(X[free] @ X[free].T, y[free] - X[free] @ w, intercept)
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

        residual, rises, falls = y - X @ w, beta < upper, beta > lower
        b = (residual[rises].max() + residual[falls].min()) / 2 if intercept else 0
        if (residual[rises] <= b).all() and (residual[falls] >= b).all():
            return beta
        slope = residual - (residual[free[0]] if intercept and free else b)
        free.append(int(np.argmax(abs(slope) * np.where(slope > 0, rises, falls))))
    return None


def _direction(K: Array, residual: Array, intercept: bool) -> tuple[Array, bool]:
    """The step to the top of this face, or (with True) a ray along which the dual only rises."""
    m = len(residual)
    size = m + (intercept and m > 0)
    table = fractions(np.column_stack([np.ones((size, size)), np.zeros(size), np.eye(size)]))
    table[:m, :m], table[m:, m:size], table[:m, size] = K, Fraction(0), residual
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
