"""The dual as a quadratic program, for cvxopt:

    minimise    alpha.P.alpha / 2 - sum(alpha),   P_ij = y_i y_j K_ij
    subject to  -alpha <= 0,   alpha <= C if C is finite,   y.alpha = 0 if there is an intercept

The multiplier of the equality is b.
"""

import numpy as np
from scipy import sparse

from svmscratch.arrays import Array, Matrix
from svmscratch.errors import IndefiniteKernelError
from svmscratch.solvers.dual import Dual, Estimate, centred
from svmscratch.solvers.interior import broke_down, cvxopt_qp, guess_bounds


def qp_matrices(K: Array, y: Array, C: Array, intercept: bool) -> dict[str, Matrix]:
    """The dual in cvxopt's letters."""
    n = len(y)
    identity = sparse.eye_array(n)
    matrices = {"P": np.outer(y, y) * K, "q": -np.ones(n), "G": -identity, "h": np.zeros(n)}
    if np.isfinite(C).all():  # dividing each row by its C keeps a huge C from swamping the rest
        scale = np.maximum(C, 1)
        matrices["G"] = sparse.vstack([-identity, sparse.diags_array(1 / scale)])
        matrices["h"] = np.concatenate([np.zeros(n), C / scale])
    if intercept:
        matrices |= {"A": y[None, :], "b": np.zeros(1)}
    return matrices


def solve_qp(dual: Dual, tol: float | None, max_iter: int | None) -> Estimate:
    K = dual.gram()
    if dual.indefinite:
        raise IndefiniteKernelError(
            "The kernel matrix is not positive semidefinite, so the dual is not convex and a QP "
            'solver does not apply. Use method="smo", which ends at a KKT point, or another kernel.'
        )
    curvature = centred(K) if dual.intercept else K

    # cvxopt's tolerances assume numbers near 1, so measure alpha in a unit that suits the data.
    unit = min(dual.C.max(), 1 / (np.abs(curvature.diagonal()).mean() or 1.0))
    matrices = qp_matrices(unit * curvature, dual.y, dual.C / unit, dual.intercept)
    result = cvxopt_qp(matrices, tol, max_iter)
    if result is None:
        return broke_down(dual)

    alpha = np.clip(unit * result["x"], 0, dual.C)
    beta = dual.y * alpha
    b = float(result["y"][0] - K.mean(axis=0) @ beta) if dual.intercept else 0.0  # uncentred
    excess, slack = result["z"][: dual.n], np.zeros(dual.n)
    if not dual.problem.hard_margin:
        slack = result["z"][dual.n :] / np.maximum(dual.C / unit, 1)
    guess = guess_bounds(dual, alpha, excess, slack)
    return Estimate(beta, b, None, result["iterations"], result["stopped"], guess)
