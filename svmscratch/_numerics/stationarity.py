"""Testing w = sum(beta_i x_i) when the terms of that sum are far larger than w.

On badly scaled data, rounding alpha to float64 moves the sum by more than w itself. That is
harmless if the points on the margin can make up the difference, for a change in their alphas keeps
complementary slackness. So the sum is taken exactly, they absorb what they can, and only what is
left counts against w.
"""

import math
from itertools import pairwise

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, centred, dense

# Each round wins up to 16 digits, and C |x|^2 can ask for more than 30.
ROUNDS = 4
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


def unexplained(
    X: Matrix, beta: Array, w: Array, low: Array, high: Array, centre: Array | None
) -> tuple[Array, float]:
    """w - sum(beta (x - centre)), and sum(beta), after beta has made them as small as it can.

    Each beta may change by between `low` and `high`. Without a `centre` there is
    no intercept, so sum(beta) may be anything and is returned as 0.
    """
    rows = np.flatnonzero((beta != 0) | (low < high))
    points, low, high = sparse.csr_array(X[rows]), low[rows], high[rows]
    changes = [beta[rows]]
    while True:
        weights = np.concatenate(changes)
        total = 0.0 if centre is None else math.fsum(weights.tolist())
        terms = sparse.vstack([sparse.csr_array(w[None, :]), *[points] * len(changes)])
        left = exact_sum(terms, np.append(1.0, -weights))
        left += 0 if centre is None else total * centre
        change = None
        if len(changes) <= ROUNDS and np.isfinite(left).all():
            change = _absorb(points, centre, left, total, low, high)
        if change is None:
            return left, total
        changes.append(change)
        low, high = low - change, high - change


def _absorb(
    X: Matrix, centre: Array | None, left: Array, total: float, low: Array, high: Array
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

    # An error in a column moves the margins in proportion to that column's size.
    sizes = np.abs(A).max(axis=0)
    order = np.argsort(-sizes, kind="stable")
    weights = sizes[order] / (sizes.max() or 1.0)
    A, wanted = (signs[:, None] * A[:, order] * weights).T, wanted[order] * weights
    units = np.abs(A).max(), np.abs(wanted).max()
    if not all(units):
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
