"""Proving that no hard margin exists, before a solver runs into its limit looking for one.

By Farkas' lemma the points z_i = y_i x_i cannot be separated exactly when some weights u >= 0,
summing to 1, give sum(u_i z_i) = 0 (and sum(u_i y_i) = 0 with an intercept). Non-negative least
squares finds such weights if there are any. So do the slacks of the w that minimises the sum of
squared slacks, since that sum's gradient is -2 sum(slack_i z_i).
"""

import numpy as np
from scipy import linalg, sparse

from svmscratch.arrays import EPS, Array
from svmscratch.errors import IndefiniteKernelError, InputError, NotSeparableError
from svmscratch.solvers.dual import Dual
from svmscratch.solvers.faces import pivoted_cholesky

# A certificate is accepted if its sum is zero to this fraction of the size of its terms.
ROUNDING = 64 * EPS
# Past these the search is made on a sample of the rows; a certificate for some is one for all.
MOST_KERNEL_ROWS, MOST_VALUES, MOST_DIMENSIONS = 1500, 2e7, 3000
# NNLS gives the shortest certificate, but costs rows * dimensions^2 in one call, deaf to Ctrl-C.
MOST_NNLS_WORK = 1e8
NEWTON_STEPS, MOST_NEWTON_WORK = 200, 1e11


def refuse_if_not_separable(dual: Dual) -> None:
    """Raise NotSeparableError if a certificate is found. The exact finish has the last word."""
    for search in (_among_features,) if dual.problem.linear else (_twins, _in_kernel_space):
        found = search(dual)
        if found is not None:
            weights = np.zeros(dual.n)
            weights[found[0]] = found[1]
            raise _not_separable(dual, weights)


def unbounded_error(dual: Dual, ray: Array) -> InputError:
    """The error for a dual that rises for ever as alpha grows along `ray`."""
    if dual.indefinite:
        return IndefiniteKernelError(
            "The kernel matrix is not positive semidefinite, and with a hard margin its dual has "
            "no maximum. Use a finite C, such as C=1, or another kernel."
        )
    return _not_separable(dual, ray)


def _not_separable(dual: Dual, weights: Array) -> NotSeparableError:
    certificate = dual.spread(weights / weights.sum())
    rows = np.flatnonzero(certificate)
    shown = ", ".join(map(str, rows[:8])) + (f" and {len(rows) - 8} more" if len(rows) > 8 else "")
    how = "by a hyperplane" if dual.problem.linear else "by this kernel, to float64's precision"
    where = "" if dual.intercept else " (through the origin, as there is no intercept)"
    return NotSeparableError(
        f"The data is not separable {how}{where}: no classifier gets all of rows {shown} right "
        "(counting from 0). Use a finite C, such as C=1, for a soft margin.",
        certificate,
    )


def _twins(dual: Dual) -> tuple[Array, Array] | None:
    """Equal rows with opposite labels, which no kernel can tell apart."""
    if sparse.issparse(dual.X):
        return None
    seen: dict[int, int] = {}
    for row, x in enumerate(dual.X):
        twin = seen.setdefault(hash((x + 0.0).tobytes()), row)
        if dual.y[twin] != dual.y[row] and np.array_equal(x, dual.X[twin]):
            return np.array([twin, row]), np.ones(2)
    return None


def _among_features(dual: Dual) -> tuple[Array, Array] | None:
    d = len(np.unique(dual.X.indices)) + 1 if sparse.issparse(dual.X) else dual.problem.d
    rows = dual.sample(max(2, int(MOST_VALUES / d)))
    if min(len(rows), d) > MOST_DIMENSIONS:
        return None
    X = dual.features(rows)[0]
    Z = dual.y[rows, None] * (np.column_stack([X, np.ones(len(X))]) if dual.intercept else X)
    u = _vanishing_combination(Z)
    if u is None or (np.abs(u @ Z) > ROUNDING * np.abs(Z[u > 0]).max(axis=0) * u.sum()).any():
        return None
    return rows, u


def _in_kernel_space(dual: Dual) -> tuple[Array, Array] | None:
    rows = dual.sample(MOST_KERNEL_ROWS)
    found = _among_rows(dual, rows)
    if found is None and len(rows) < dual.n:
        # A kernel runs out of digits first where the points crowd, so look there too.
        densest = rows[np.argmax(dual.block(rows).sum(axis=1))]
        closeness = dual.scores(1.0 * (np.arange(dual.n) == densest))[0]
        found = _among_rows(dual, np.sort(np.argsort(-closeness, kind="stable")[: len(rows)]))
    return found


def _among_rows(dual: Dual, rows: Array) -> tuple[Array, Array] | None:
    K, y = dual.block(rows), dual.y[rows]
    lengths = np.sqrt(np.abs(K.diagonal()))
    lengths[lengths == 0] = 1.0
    R, order = pivoted_cholesky(K / np.outer(lengths, lengths))
    if len(R) == len(K) or dual.indefinite:
        return None
    X = R.T[np.argsort(order)] * lengths[:, None]  # features with this kernel matrix
    Z = y[:, None] * (
        np.column_stack([X, lengths.max() * np.ones(len(X))]) if dual.intercept else X
    )
    u = _vanishing_combination(Z, level=False)
    if u is None:
        return None
    if dual.intercept:  # make the classes weigh exactly the same
        u = u / np.where(y > 0, u[y > 0].sum(), u[y < 0].sum())
    return (rows, u) if (u * y) @ K @ (u * y) <= 4 * EPS * (u @ np.abs(K) @ u) else None


def _vanishing_combination(Z: Array, level: bool = True) -> Array | None:
    """The weights u >= 0 that bring sum(u_i z_i) nearest to zero, for the caller to verify."""
    if level:  # scaling a column or a row changes nothing about separability
        units = np.abs(Z).max(axis=0)
        Z = Z[:, units > 0] / units[units > 0]
    lengths = np.linalg.norm(Z, axis=1)
    if not lengths.all():
        return 1.0 * (np.arange(len(Z)) == np.argmin(lengths))
    A = Z.T / lengths
    if A.shape[0] > A.shape[1]:
        A = linalg.qr(A, mode="raw")[1]
    u = _by_nnls(A) if A.size * len(A) <= MOST_NNLS_WORK else _by_least_slack(A.T)
    return None if u is None else u * (u > EPS * u.max()) / lengths


def _by_nnls(A: Array) -> Array | None:
    from scipy.optimize import nnls

    A = np.vstack([A, np.ones(A.shape[1])])
    try:
        u, distance = nnls(A, 1.0 * (np.arange(len(A)) == len(A) - 1), maxiter=10 * sum(A.shape))
    except RuntimeError:
        return None
    return u if distance < EPS**0.25 else None


def _by_least_slack(Z: Array) -> Array | None:
    """Newton's method on sum(slack^2), which stops as soon as it has separated the points."""
    from scipy.optimize import brentq

    shortfall, work = np.ones(len(Z)), 0
    for _ in range(NEWTON_STEPS):
        if work > MOST_NEWTON_WORK:
            break
        slack = np.maximum(shortfall, 0)
        if slack.max() < 0.5:
            return None
        if np.abs(slack @ Z).max() <= EPS * slack.sum() / Z.shape[1] ** 0.5:
            break
        short = Z[shortfall > -1e-9]
        H, work = short.T @ short, work + short.size * Z.shape[1] // 2
        H[np.diag_indices_from(H)] += 1e-13 * len(short)  # for directions that no short row has
        gain = Z @ linalg.cho_solve(linalg.cho_factor(H), slack @ Z)

        def slope(step: float, start: Array = shortfall, gain: Array = gain) -> float:
            return float(np.maximum(start - step * gain, 0) @ gain)

        step = brentq(slope, 0, 1) if slope(0) > 0 > slope(1) else 1.0
        shortfall = shortfall - step * gain
    return slack
