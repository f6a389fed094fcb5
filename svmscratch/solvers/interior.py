"""Calling cvxopt's interior-point method, and guessing the active set from its answer."""

from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.solvers.dual import DualQP, Settings, status_of


def cvxopt_qp(
    matrices: dict[str, Matrix], settings: Settings, initial: dict[str, Array], **extra: Any
) -> dict[str, Any] | None:
    """Minimise x.P.x / 2 + q.x subject to G x <= h and A x = b. None if cvxopt breaks down."""
    from cvxopt import matrix, solvers, spmatrix

    def convert(array: Matrix) -> Any:
        if not sparse.issparse(array):
            return matrix(np.ascontiguousarray(array, dtype=np.float64))
        entries = sparse.coo_array(array)
        places = (axis.tolist() for axis in entries.coords)  # On Windows cvxopt refuses int64.
        return spmatrix(matrix(entries.data.astype(np.float64)), *places, size=array.shape)

    options = {  # They go with the call, so that the caller's global options stay as they are.
        "show_progress": False,
        "maxiters": settings.max_iter,
        "abstol": 0.0,  # An absolute gap would mean something different at every scale.
        "reltol": settings.gap,
        "feastol": 1e-8,
        "refinement": 2,  # The last Newton systems are nearly singular.
    }
    arguments = {name: convert(array) for name, array in matrices.items()}
    initvals = {name: convert(array) for name, array in initial.items()} or None
    try:
        result = solvers.qp(**arguments, **extra, initvals=initvals, options=options)
    except (ValueError, ArithmeticError):
        return None
    found = {key: np.array(result[key]).ravel() for key in "xyz"}
    if not all(np.isfinite(values).all() for values in found.values()):
        return None
    status = status_of(result["status"] == "optimal", result["iterations"], settings)
    return found | {"iterations": result["iterations"], "status": status}


def guess_bounds(dual: DualQP, beta: Array, slope: Array) -> Array:
    """beta, with each variable that seems to be heading for a bound put on it.

    An interior point never touches a bound. But complementary slackness sends either the distance
    to a bound or the slope towards it to zero, so guess that it is the smaller of the two.
    """
    bound = np.where(slope > 0, dual.upper, dual.lower)
    return np.where(np.abs(bound - beta) < np.abs(slope) * np.abs(beta).max(), bound, beta)
