"""Testing w = sum(beta_i x_i) when the terms of that sum are far larger than w.

On badly scaled data, rounding alpha to float64 moves the sum by more than w itself. That is
harmless if the points on the margin can make up the difference, for a change in their alphas keeps
complementary slackness. So the sum is taken exactly, they absorb what they can, and only what is
left counts against w.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, centred, dense

# In each round, a column's error is weighted by this power of its size. With 1, that is how far it
# moves the margins. With -1 the columns are level, which keeps the digits of far smaller ones.
POWERS = (1, 1, -1, -1, 1, 1)
# Past this many multiply-adds (a few seconds), the margin points are not asked to absorb anything.
MOST_ABSORBING_WORK = 1e10


def exact_sum(X: Matrix, weights: Array) -> Array:
    """sum(weights_i x_i), rounded once at the end."""
    columns = sparse.csc_array(X)
    pairs = [a * b for a in _halves(columns.data) for b in _halves(weights[columns.indices])]
    products, sums = np.column_stack(pairs), np.zeros(X.shape[1])
    if not np.isfinite(np.abs(products).sum()):
        return sums + np.inf
    for j, (start, stop) in enumerate(pairwise(columns.indptr.tolist())):
        if start < stop:
            sums[j] = math.fsum(products[start:stop].ravel().tolist())
    return sums


def fitted_w(X: Matrix, beta: Array, free: Array, wanted: Array, intercept: bool) -> Array:
    """The w nearest to sum(beta x) that gives the free points their `wanted` scores.

    It is only a proposal, for the caller to check.
    """
    from scipy.sparse.linalg import lsqr

    used = np.flatnonzero(beta)
    w = exact_sum(X[used], beta[used]) - beta.sum() * centred(X, used, intercept)[1]
    miss = wanted[free] - X[free] @ w
    return w + lsqr(X[free], miss, atol=1e-12, btol=1e-9, conlim=0, iter_lim=500)[0]


def residuals(
    X: Matrix, beta: Array, w: Array, low: Array, high: Array, centre: Array | None
) -> Iterator[tuple[Array, float]]:
    """w - sum(beta (x - centre)) and sum(beta), at first and after each round of absorbing them.

    Each beta may change by between `low` and `high` in all. Without a `centre` there is no
    intercept, so sum(beta) may be anything, and is given as 0.
    """
    rows = np.flatnonzero((beta != 0) | (low < high))
    points, low, high = sparse.csr_array(X[rows]), low[rows], high[rows]
    terms, weights = (
        sparse.vstack([sparse.csr_array(w[None, :]), points]),
        np.append(1, -beta[rows]),
    )
    for power in (*POWERS, None):
        left, total = exact_sum(terms, weights), 0.0
        if not np.isfinite(left).all():
            return
        if centre is not None:
            total = -math.fsum(weights[1:].tolist())
            left += total * centre
        yield left, total
        change = None if power is None else _absorb(points, centre, left, total, low, high, power)
        if change is None:
            return
        moved = np.flatnonzero(change)
        terms, weights = sparse.vstack([terms, points[moved]]), np.append(weights, -change[moved])
        low, high = low - change, high - change


def _absorb(
    X: Matrix, centre: Array | None, left: Array, total: float, low: Array, high: Array, power: int
) -> Array | None:
    """The change that brings `left` and `total` nearest to 0, by non-negative least squares."""
    from scipy.optimize import nnls

    up, down = np.flatnonzero(high > 0), np.flatnonzero(low < 0)
    rows, signs = np.append(up, down), np.repeat([1.0, -1.0], [len(up), len(down)])
    columns = np.unique(X.indices)
    work = len(rows) * len(columns) * min(len(rows), len(columns))
    if not 0 < work < MOST_ABSORBING_WORK:
        return None
    A, wanted = dense(X[rows][:, columns]), left[columns]
    if centre is not None:
        A = A - centre[columns]
        size = np.abs(A).max() or 1.0
        A, wanted = np.column_stack([A, np.full(len(A), size)]), np.append(wanted, -size * total)

    sizes = np.abs(A).max(axis=0)
    order = np.argsort(-sizes, kind="stable")[
        : np.count_nonzero(sizes)
    ]  # QR wants large ones first.
    weights = (sizes[order] / sizes.max()) ** power
    A, wanted = (signs[:, None] * A[:, order] * weights).T, wanted[order] * weights
    units = np.abs(A).max(initial=0), np.abs(wanted).max(initial=0)
    if not all(0 < unit < np.inf for unit in units):
        return None
    try:
        amounts = nnls(A / units[0], wanted / units[1], maxiter=10 * sum(A.shape))[0]
    except RuntimeError:
        return None
    change = np.bincount(rows, signs * amounts, len(low)) * units[1] / units[0]
    return np.clip(change, low, high)


def _halves(values: Array) -> tuple[Array, Array]:
    """Two parts of 26 bits that add up to each value. The product of two such parts is exact."""
    mantissa, exponent = np.frexp(values)
    high = np.ldexp(np.round(np.ldexp(mantissa, 26)), exponent - 26)
    return high, values - high
