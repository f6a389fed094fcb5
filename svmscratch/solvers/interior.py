"""Calling cvxopt's interior-point method, and guessing the active set from its answer."""

from typing import Any

import numpy as np
from scipy import sparse

from svmscratch.arrays import Array, Matrix
from svmscratch.solvers.dual import Dual, Estimate

# Asked of cvxopt on the rescaled problem. Much tighter, and it stalls rather than stops.
DEFAULT_TOL = 1e-10
DEFAULT_ITERATIONS = 100


def cvxopt_qp(
    matrices: dict[str, Matrix], tol: float | None, max_iter: int | None, **extra: Any
) -> dict[str, Any] | None:
    """Minimise x.P.x / 2 + q.x subject to G x <= h and A x = b. None if cvxopt breaks down."""
    from cvxopt import matrix, solvers, spmatrix

    def convert(array: Matrix) -> Any:
        if not sparse.issparse(array):
            return matrix(np.ascontiguousarray(array, dtype=np.float64))
        entries = sparse.coo_array(array)
        places = (matrix(axis.astype(np.int64)) for axis in entries.coords)
        return spmatrix(matrix(entries.data.astype(np.float64)), *places, size=array.shape)

    options = {  # passed with the call, so that the caller's global options stay as they are
        "show_progress": False,
        "maxiters": max_iter or DEFAULT_ITERATIONS,
        "abstol": 0.0,  # an absolute gap would mean something different at every scale
        "reltol": min(tol or DEFAULT_TOL, 1e-6),
        "feastol": 1e-8,
        "refinement": 2,  # the last Newton systems are nearly singular
    }
    arguments = {name: convert(array) for name, array in matrices.items()}
    try:
        result = solvers.qp(**arguments, **extra, options=options)
    except (ValueError, ArithmeticError):
        return None
    found = {key: np.array(result[key]).ravel() for key in "xyz"}
    if not all(np.isfinite(values).all() for values in found.values()):
        return None
    return found | {"iterations": result["iterations"], "stopped": result["status"] == "optimal"}


def broke_down(dual: Dual) -> Estimate:
    note = "cvxopt broke down on this problem's scaling, so the exact finish started from zero."
    return Estimate(np.zeros(dual.n), 0.0, converged=False, notes=(note,))


def guess_bounds(dual: Dual, alpha: Array, excess: Array, slack: Array) -> Array:
    """beta, with each alpha that seems to be heading for a bound put on it.

    An interior point never touches a bound. But complementary slackness sends one of
    (alpha, the margin's excess over 1) to zero, and one of (C - alpha, slack): guess the smaller.
    """
    size = alpha.max() or 1.0
    guess = np.where(alpha / size < excess, 0.0, alpha)
    return dual.y * np.where((dual.C - alpha) / size < slack, dual.C, guess)
