"""The primal as a quadratic program in (w, b, slack), for cvxopt:

    minimise    |w|^2 / 2 + sum(C_i slack_i)
    subject to  -y_i (w.x_i + b) - slack_i <= -1,   -slack_i <= 0

A hard margin has no slack, and no intercept has no b. The multipliers of the first n constraints
are the alphas.
"""

import numpy as np
from scipy import linalg, sparse

from svmscratch.arrays import Array, Matrix
from svmscratch.solvers.dual import Dual, Estimate
from svmscratch.solvers.interior import broke_down, cvxopt_qp, guess_bounds

# With this many features or fewer, the constraints are mostly zeros and go to cvxopt as sparse.
FEW_FEATURES = 100


def primal_matrices(X: Array, y: Array, C: Array, intercept: bool) -> dict[str, Matrix]:
    """The primal in cvxopt's letters."""
    n, d = X.shape
    Z = y[:, None] * (np.column_stack([X, np.ones(n)]) if intercept else X)
    penalised = np.arange(Z.shape[1]) < d  # w is, and b is not
    if np.isinf(C).all():
        return {"P": np.diag(1.0 * penalised), "q": 0.0 * penalised, "G": -Z, "h": -np.ones(n)}
    identity = sparse.eye_array(n)
    G = sparse.block_array([[sparse.coo_array(-Z), -identity], [None, -identity]])
    return {
        "P": sparse.diags_array(np.concatenate([penalised, np.zeros(n)])),
        "q": np.concatenate([0.0 * penalised, C]),
        "G": G if d <= FEW_FEATURES else G.toarray(),
        "h": np.concatenate([-np.ones(n), np.zeros(n)]),
    }


def solve_primal(dual: Dual, tol: float | None, max_iter: int | None) -> Estimate:
    X, columns = dual.features()
    basis = None
    if X.shape[1] > dual.n:  # w lies in the span of the rows, so work there
        basis, R = linalg.qr(X.T, mode="economic")
        X = R.T

    # As in the dual QP: measuring alpha in `unit` is the same as scaling X by its square root.
    unit = min(dual.C.max(), 1 / ((X**2).sum(axis=1).mean() or 1.0))
    matrices = primal_matrices(X * unit**0.5, dual.y, dual.C / unit, dual.intercept)
    result = cvxopt_qp(matrices, tol, max_iter)
    if result is None:
        return broke_down(dual)

    weights, rest = np.split(result["x"], [X.shape[1]])
    weights = weights * unit**0.5
    b = float(rest[0]) if dual.intercept else 0.0
    w = np.zeros(dual.problem.d)
    w[columns] = weights if basis is None else basis @ weights
    alpha = np.clip(unit * result["z"][: dual.n], 0, dual.C)
    excess = dual.y * (X @ weights + b) - 1
    guess = guess_bounds(dual, alpha, excess, -excess)
    return Estimate(dual.y * alpha, b, w, result["iterations"], result["stopped"], guess)
