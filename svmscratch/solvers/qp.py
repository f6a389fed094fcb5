"""The dual as a quadratic programme for cvxopt, in cvxopt's letters:

    minimise    x.P.x / 2 + q.x            x = beta,  P = K,  q = -p
    subject to  G x <= h,   A x = b        the finite walls of the box, and the groups' sums

The multipliers of the equalities are the groups' multipliers.
"""

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array
from svmscratch.errors import IndefiniteKernelError
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.interior import cvxopt_qp, guess_bounds

# A warm start is moved at least this far off the walls, where an interior point cannot be.
LEAST_SHIFT = 1e-4


def solve_qp(dual: DualQP, start: Array, settings: Settings) -> Answer:
    K, groups = dual.K.full(), dual.groups
    if dual.indefinite:
        raise IndefiniteKernelError(
            "The kernel matrix is not positive semidefinite, so the dual is not convex and a QP "
            'solver does not apply. Use method="smo", which ends at a KKT point, or another kernel.'
        )
    # Centring each group is the same problem about the point `even`, and is better conditioned.
    P, even = dual.curvature(K), dual.sums / groups.sum(axis=1) @ groups
    q = K @ even - dual.p

    # cvxopt's tolerances assume numbers near 1, so measure beta and the slopes in units that suit.
    slope = np.abs(q).max() or 1.0
    unit = min((dual.upper - dual.lower).max(), slope / (np.abs(P.diagonal()).mean() or 1.0))
    walls = np.concatenate([-dual.lower, dual.upper]) / unit
    finite = np.flatnonzero(np.isfinite(walls))
    scale = np.maximum(np.abs(walls[finite]), 1)  # A far wall would otherwise swamp the rest.
    sides = sparse.vstack([-sparse.eye_array(dual.n), sparse.eye_array(dual.n)], "csr")[finite]
    G, h = sides / scale[:, None], walls[finite] / scale
    matrices = {"P": unit / slope * P, "q": q / slope, "G": G, "h": h}
    if len(groups):
        matrices |= {"A": groups, "b": dual.sums / unit}

    initial = {}
    if start.any():  # Move off the walls by as much as the start violates the KKT conditions.
        x, gradient = start / unit, -(P @ start + q) / slope
        y = dual.multipliers(start, gradient)
        shift = np.clip(dual.violations(start, gradient, y).max(), LEAST_SHIFT, 1)
        z = np.maximum(sides @ (gradient - y @ groups), 0) * scale
        initial = {"x": x, "y": y, "s": h - G @ x + shift, "z": z + shift}
    result = cvxopt_qp(matrices, settings, initial)
    if result is None:
        return Answer(start, np.zeros(len(groups)), Status.INEXACT)

    beta = np.clip(unit * result["x"], dual.lower, dual.upper)
    multipliers = slope * result["y"] - groups @ (K @ (beta - even)) / groups.sum(axis=1)
    guess = guess_bounds(dual, beta, sides.T @ (result["z"] / scale))
    return Answer(beta, multipliers, result["status"], result["iterations"], guess=guess)
