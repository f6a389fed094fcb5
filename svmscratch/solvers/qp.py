"""The dual as a quadratic programme for cvxopt, in cvxopt's letters:

    minimise    x.P.x / 2 + q.x            x = beta,  P = K,  q = -p
    subject to  G x <= h,   A x = b        the finite bounds on beta, and the groups' sums

The multipliers y of the equalities are the groups' multipliers, such as the intercept. cvxopt calls
those of the inequalities z, and their slacks s.
"""

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array
from svmscratch.errors import IndefiniteKernelError, Option
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.interior import cvxopt_qp, guess_bounds

# An interior point cannot be on a bound, so a warm start is moved at least this far from them.
LEAST_SHIFT = 1e-4


def solve_qp(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Solve the dual by cvxopt's interior-point method, from `start` unless that is 0."""
    K = dual.K.full()
    groups = dual.members
    if dual.indefinite:
        raise IndefiniteKernelError(
            "The kernel matrix is not positive semidefinite, so the dual is not convex and a QP "
            "solver does not apply. Use ",
            Option("method", "smo"),
            ", which ends at a KKT point, or another kernel.",
        )
    qp = _ScaledDual(dual, K)
    initial = qp.warm_start(start) if start.any() else {}
    result = cvxopt_qp(qp.matrices(), settings, initial)
    if result is None:
        return Answer(start, np.zeros(len(groups)), Status.INEXACT)

    beta = np.clip(qp.beta_unit * result["x"], dual.lower, dual.upper)
    # Centring K shifted all the gradients in a group by one amount, and its multiplier with them.
    removed_by_centring = groups @ (K @ (beta - qp.uniform)) / groups.sum(axis=1)
    multipliers = qp.slope_unit * result["y"] - removed_by_centring
    # A variable's slope is the multiplier of its upper bound, less that of its lower bound.
    slopes = qp.bound_rows.T @ (result["z"] / qp.bound_scales)
    guess = guess_bounds(dual, beta, slopes)
    return Answer(beta, multipliers, result["status"], result["iterations"], guess=guess)


class _ScaledDual:
    """The dual, centred and scaled to numbers near 1, which cvxopt's tolerances assume."""

    def __init__(self, dual: DualQP, K: Array) -> None:
        self.dual = dual
        # Written about the beta that is uniform within each group, the same problem has K with each
        # group centred, and that is better conditioned.
        self.uniform = dual.sums / dual.members.sum(axis=1) @ dual.members
        self.P = dual.curvature(K)
        self.q = K @ self.uniform - dual.p

        self.slope_unit = np.abs(self.q).max() or 1.0
        typical_curvature = np.abs(self.P.diagonal()).mean() or 1.0
        self.beta_unit = min((dual.upper - dual.lower).max(), self.slope_unit / typical_curvature)

        # Each finite bound is a row of G. A distant one is scaled down, or it would dominate.
        bounds = np.concatenate([-dual.lower, dual.upper]) / self.beta_unit
        finite = np.flatnonzero(np.isfinite(bounds))
        identity = sparse.eye_array(dual.n)
        self.bound_rows = sparse.vstack([-identity, identity], "csr")[finite]
        self.bound_scales = np.maximum(np.abs(bounds[finite]), 1)
        self.G = self.bound_rows / self.bound_scales[:, None]
        self.h = bounds[finite] / self.bound_scales

    def matrices(self) -> dict[str, Array]:
        """cvxopt's arguments, by name."""
        matrices = {
            "P": self.beta_unit / self.slope_unit * self.P,
            "q": self.q / self.slope_unit,
            "G": self.G,
            "h": self.h,
        }
        if len(self.dual.sums):
            matrices["A"] = self.dual.members
            matrices["b"] = self.dual.sums / self.beta_unit
        return matrices

    def warm_start(self, beta: Array) -> dict[str, Array]:
        """cvxopt's initial point, moved off the bounds by as much as beta's KKT violation."""
        dual = self.dual
        x = beta / self.beta_unit
        gradient = -(self.P @ beta + self.q) / self.slope_unit
        y = dual.multipliers(beta, gradient)
        z = np.maximum(self.bound_rows @ (gradient - y @ dual.members), 0) * self.bound_scales
        shift = np.clip(dual.violations(beta, gradient, y).max(), LEAST_SHIFT, 1)
        return {"x": x, "y": y, "s": self.h - self.G @ x + shift, "z": z + shift}
