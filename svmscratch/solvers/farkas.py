"""The search, in float64, for a certificate that two classes cannot be separated.

By Farkas' lemma the points z_i = y_i x_i cannot be separated exactly when some weights u >= 0,
not all 0, give sum(u_i z_i) = 0 (and sum(u_i y_i) = 0 with an intercept). Those weights are the
certificate. Non-negative least squares (NNLS) finds them if there are any. So do the slacks of the
w that minimises the sum of squared slacks, since that sum's gradient is -2 sum(slack_i z_i).

On large data only a sample is searched, since a certificate for some rows is one for all of them.
So finding none does not show that there is a margin.

A regression's hard tube is ruled out in the same way. There, the weights must also make the dual's
linear term positive, which in a classifier any weights do.
"""

import numpy as np

from svmscratch._numerics.copies import first_copies
from svmscratch._numerics.kernel_features import unit_features
from svmscratch._numerics.least_squares import nnls
from svmscratch._numerics.pairs import Pairs, gram_of
from svmscratch._utils.arrays import EPS, ROUNDING, Array, Matrix, dense_columns, is_sparse
from svmscratch.kernels import Polynomial
from svmscratch.solvers.dual import DualQP
from svmscratch.solvers.gram import LinearGram

# With a kernel, the search factors the kernel matrix of up to this many rows.
MOST_KERNEL_ROWS = 1500
# With the linear kernel, it holds up to this many values of X as a dense array.
MOST_VALUES = 2e7
# It factors a matrix with a row for each dimension, and is not tried past this many.
MOST_DIMENSIONS = 3000
# NNLS gives the shortest certificate, but costs rows * dimensions^2. Past this, slacks are used.
MOST_NNLS_WORK = 1e8
# Points with random labels stop being separable at about two rows per dimension.
ROWS_PER_DIMENSION = 3
# Newton's method on the squared slacks stops after this many steps,
SLACK_STEPS = 200
# or after this many multiply-adds.
MOST_SLACK_WORK = 1e11
# Slacks below 1 mean that every point is on its own side. This limit leaves room for rounding.
SEPARATED = 0.5
# A row up to this far beyond the margin is kept in Newton's Hessian, as it may be on the margin.
ON_MARGIN = 1e-9
# This much for each row is added to the Hessian's diagonal, which keeps it invertible.
DAMPING = 1e-13
# Weights from NNLS are worth verifying only if they meet their equations to this.
NEAR_ENOUGH = EPS**0.25
# A weight from NNLS that is below this share of the largest is rounding.
NEGLIGIBLE = 1e-12

Certificate = tuple[Array, Array]  # some rows, and their weights


def find_certificate(dual: DualQP) -> Array | None:
    """Each row's weight in a certificate for a classifier's dual, or None if none was found."""
    if isinstance(dual.K, LinearGram):
        found = _among_features(dual)
    else:
        found = _equal_rows(dual) or _in_kernel_space(dual)
    if found is None:
        return None
    rows, weights = found
    return np.bincount(rows, weights, minlength=dual.n)


def find_tube_certificate(dual: DualQP, signs: Array) -> Array | None:
    """A beta along which a regression's dual seems to rise for ever, for the caller to verify.

    It has K beta = 0, sums of 0 and p.beta = 1, and each variable has its sign from `signs`.
    """
    rows = dual.sample(MOST_KERNEL_ROWS)
    if isinstance(dual.K, LinearGram):
        X = dual.K.X[rows]
        if not _nnls_is_quick(dense_width(X), len(rows)):
            return None  # Wide sparse rows might not even fit in memory as a dense array.
        features, _ = dense_columns(X)
    elif isinstance(dual.K.kernel, Polynomial) and dual.K.kernel.always_semidefinite:
        features, _ = _features_of(dual.K.block(rows))
    else:
        # With another kernel, all that can be proved is that equal points have equal f.
        originals = np.tile(first_copies(dual.K.X), 2)[rows]
        features = originals[:, None] == np.unique(originals)
    A = signs[rows] * np.vstack([features.T, dual.members[:, rows], dual.p[rows]])
    if not _nnls_is_quick(*A.shape):
        return None
    sizes = np.abs(A).max(axis=1, keepdims=True)
    found = nnls(A / np.where(sizes > 0, sizes, 1.0), _unit_vector(len(A) - 1, len(A)))
    if found is None:
        return None
    u, distance = found
    if not distance < NEAR_ENOUGH:
        return None
    u[u <= NEGLIGIBLE * u.max()] = 0.0
    return signs * np.bincount(rows, u, minlength=dual.n)


def _equal_rows(dual: DualQP) -> Certificate | None:
    """Two equal rows with opposite labels, which no kernel can tell apart."""
    y = dual.p
    originals = first_copies(dual.K.X)
    disputed = np.flatnonzero(y[originals] != y)
    if not len(disputed):
        return None
    row = disputed[0]
    return np.array([originals[row], row]), np.ones(2)


def _among_features(dual: DualQP) -> Certificate | None:
    """A certificate for the linear kernel."""
    X = dual.K.X
    d = dense_width(X)
    rows = dual.sample(max(2, int(MOST_VALUES / d)))
    if min(len(rows), d) > MOST_DIMENSIONS:
        return None
    points, _ = dense_columns(X[rows])
    y = dual.p[rows]
    intercept_column = dual.members.T[rows]  # It is all ones, or has no columns if there is no b.
    Z = y[:, None] * np.column_stack([points, intercept_column])
    u = _weights_that_cancel(Z)
    if u is None:
        return None

    # A short certificate is quicker to make exact, and a few of these rows often have one.
    enough = ROWS_PER_DIMENSION * Z.shape[1]
    if np.count_nonzero(u) > enough:
        few = np.random.default_rng(0).choice(np.flatnonzero(u), enough, replace=False)
        short = _weights_that_cancel(Z[few])
        if short is not None:
            return rows[few], short
    return rows, u


def dense_width(X: Matrix) -> int:
    """The most columns that `dense_columns` can keep of X. It always keeps one."""
    return len(np.unique(X.indices)) + 1 if is_sparse(X) else X.shape[1]


def _weights_that_cancel(Z: Array) -> Array | None:
    """Weights u >= 0 with sum(u_i z_i) = 0 to rounding in every column, or None."""
    column_sizes = np.abs(Z).max(axis=0)  # Scaling a column does not change separability.
    u = _best_weights(Z[:, column_sizes > 0] / column_sizes[column_sizes > 0])
    if u is None:
        return None
    rounding = ROUNDING * np.abs(Z[u > 0]).max(axis=0) * u.sum()
    return None if (np.abs(u @ Z) > rounding).any() else u


def _in_kernel_space(dual: DualQP) -> Certificate | None:
    """A certificate for any other kernel."""
    rows = dual.sample(MOST_KERNEL_ROWS)
    found = _among_rows(dual, rows)
    if found is not None or len(rows) == dual.n:
        return found

    # A kernel matrix is nearest to singular where the points are densest, so look there too.
    densest = rows[np.argmax(dual.K.block(rows).sum(axis=1))]
    closeness, _ = dual.K.times(_unit_vector(densest, dual.n))
    neighbours = np.argsort(-closeness, kind="stable")[: len(rows)]
    return _among_rows(dual, np.sort(neighbours))


def _among_rows(dual: DualQP, rows: Array) -> Certificate | None:
    """A certificate among those rows, from features that have their kernel matrix."""
    K = dual.K.block(rows)
    y = dual.p[rows]
    features, lengths = _features_of(K)
    independent = features.shape[1] == len(K)  # Independent points can always be separated.
    if independent or dual.indefinite:
        return None

    intercept_column = lengths.max() * dual.members.T[rows]  # It has the size of the features.
    Z = y[:, None] * np.column_stack([features, intercept_column])
    u = _best_weights(Z)
    if u is None:
        return None
    if len(dual.sums):  # With an intercept, the classes must weigh exactly the same.
        u = u / np.where(y > 0, u[y > 0].sum(), u[y < 0].sum())
    squared_norm = (u * y) @ K @ (u * y)
    rounding = 4 * EPS * (u @ np.abs(K) @ u)
    return (rows, u) if squared_norm <= rounding else None


def _features_of(K: Array) -> tuple[Array, Array]:
    """Points whose inner products are K, and their lengths, with 1 in place of 0."""
    directions, lengths = unit_features(K)
    return directions * lengths[:, None], lengths


def _best_weights(Z: Array) -> Array | None:
    """The weights u >= 0 that bring sum(u_i z_i) nearest to zero, for the caller to verify."""
    lengths = np.linalg.norm(Z, axis=1)  # Scaling a row does not change separability.
    if not lengths.all():  # A row of zeros is a certificate by itself.
        return _unit_vector(int(np.argmin(lengths)), len(Z))
    A = Z.T / lengths
    if A.shape[0] > A.shape[1]:  # There are more features than points, so work in their span.
        A = np.linalg.qr(A, mode="r")
    u = _by_nnls(A) if _nnls_is_quick(*A.shape) else least_slack(A.T)
    if u is None:
        return None
    return np.where(u > EPS * u.max(), u, 0.0) / lengths


def _nnls_is_quick(dimensions: int, rows: int) -> bool:
    return rows * dimensions**2 <= MOST_NNLS_WORK


def _by_nnls(A: Array) -> Array | None:
    """Weights u >= 0 with A u near 0 and sum(u) near 1, or None if none come near."""
    equations = np.vstack([A, np.ones(A.shape[1])])
    found = nnls(equations, _unit_vector(len(A), len(equations)))
    if found is None:
        return None
    u, distance = found
    return u if distance < NEAR_ENOUGH else None


def least_slack(Z: Array | Pairs) -> Array | None:
    """The slacks max(1 - z.w, 0) of the w that minimises their squares, by Newton's method.

    It returns None as soon as it has separated the points.
    """
    shortfall = np.ones(len(Z))  # 1 - z.w for each row
    work = 0
    for _ in range(SLACK_STEPS):
        if work > MOST_SLACK_WORK:
            break
        slack = np.maximum(shortfall, 0)
        if slack.max() < SEPARATED:
            return None
        downhill = slack @ Z
        if np.abs(downhill).max() <= EPS * slack.sum() / Z.shape[1] ** 0.5:
            break  # The gradient is 0 to rounding.

        active = Z[shortfall > -ON_MARGIN]
        hessian = gram_of(active)
        # The active rows may not span every direction, which would make the Hessian singular.
        hessian[np.diag_indices_from(hessian)] += DAMPING * len(active)
        work += active.size * Z.shape[1] // 2
        margin_gains = Z @ np.linalg.solve(hessian, downhill)
        shortfall = shortfall - _best_step(shortfall, margin_gains) * margin_gains
    return slack


def _best_step(shortfall: Array, margin_gains: Array) -> float:
    """The step in (0, 1] that minimises the sum of squared slacks, by bisection on its slope."""

    def rate_of_fall(step: float) -> float:
        return float(np.maximum(shortfall - step * margin_gains, 0) @ margin_gains)

    if not rate_of_fall(0) > 0 > rate_of_fall(1):
        return 1.0
    low, high = 0.0, 1.0
    while high - low > EPS:
        middle = (low + high) / 2
        if rate_of_fall(middle) > 0:
            low = middle
        else:
            high = middle
    return high


def _unit_vector(place: int, length: int) -> Array:
    vector = np.zeros(length)
    vector[place] = 1.0
    return vector
