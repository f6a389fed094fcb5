"""The primal of a linear SVM as a quadratic programme in (w, b, slack), for cvxopt:

    minimise    |w|^2 / 2 + sum(C_i slack_i)
    subject to  -y_i (w.x_i + b) - slack_i <= -1,   -slack_i <= 0

A hard margin has no slack, and without an intercept there is no b. The multipliers of the first n
constraints are the alphas.

Any DualQP in which each variable has one bound at 0 has such a primal. y_i is the sign of the other
bound, and C_i is its size. y_i p_i takes the place of the margin 1, and each group has a b, which
costs b times the group's sum.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from svmscratch._utils.arrays import EPS, Array, dense_columns
from svmscratch._utils.progress import Progress
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.interior import cvxopt_qp, guess_bounds


def solve_primal(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Solve the primal of that dual, whose kernel must be linear. It makes no use of a start."""
    X, columns = dense_columns(dual.K.X)
    basis = None
    if X.shape[1] > dual.n:  # w lies in the span of the rows, so work in a basis of that.
        basis, R = linalg.qr(X.T, mode="economic")
        X = R.T

    unit = _alpha_unit(dual, X)
    qp = PrimalQP(dual, X, unit, settings.progress)
    result = cvxopt_qp({"q": qp.q, "h": qp.h}, settings, {}, P=qp.P, G=qp.G, kktsolver=qp.kktsolver)
    if result is None:
        return Answer(start, np.zeros(len(dual.sums)), Status.INEXACT)

    scaled_w, b, _ = np.split(result["x"], [X.shape[1], qp.m])  # The rest is the slacks.
    reduced_w = scaled_w * unit**0.5  # It is in the basis, or has only the columns that were kept.
    w = np.zeros(dual.K.X.shape[1])
    w[columns] = reduced_w if basis is None else basis @ reduced_w
    beta = np.clip(qp.y * unit * result["z"][: dual.n], dual.lower, dual.upper)
    slopes = dual.p - X @ reduced_w - b @ dual.members
    guess = guess_bounds(dual, beta, slopes)
    return Answer(beta, b, result["status"], result["iterations"], w, guess=guess)


def _alpha_unit(dual: DualQP, X: Array) -> float:
    """A unit for alpha that brings the numbers near 1, as cvxopt's tolerances assume.

    Measuring alpha in it is the same as scaling X by its square root. It is 1 / |x|^2 for a typical
    x, or C if that is less. A geometric mean keeps one huge column from setting it.
    """
    mean_squares = np.einsum("ij,ij->j", X, X) / dual.n
    mean_squares = mean_squares[mean_squares > EPS**2 * mean_squares.max()]
    typical = 1.0
    if len(mean_squares):
        typical = len(mean_squares) * np.exp(np.log(mean_squares).mean())
    return min((dual.upper - dual.lower).max(), 1 / typical)


class PrimalQP:
    """Minimise x.P.x / 2 + q.x subject to G x <= h, with P and G given to cvxopt as functions.

    As matrices they would be n by n and almost all zeros. Using their structure makes an iteration
    cost n d^2 instead of n^3. The unknown x is the m entries of v = (w, b), followed by the slacks.
    The margins are Z v.
    """

    def __init__(self, dual: DualQP, X: Array, unit: float, progress: Progress) -> None:
        d = X.shape[1]
        C = (dual.upper - dual.lower) / unit
        self.progress = progress
        self.y = np.where(dual.upper > 0, 1.0, -1.0)
        self.Z = self.y[:, None] * np.column_stack([X * unit**0.5, dual.members.T])
        self.n, self.m = self.Z.shape
        self.soft = bool(np.isfinite(C).all())

        slack_costs = C if self.soft else np.zeros(0)
        self.q = np.concatenate([np.zeros(d), dual.sums / unit, slack_costs])
        self.h = np.concatenate([-self.y * dual.p, np.zeros(len(slack_costs))])
        self.P_diagonal = np.zeros(len(self.q))
        self.P_diagonal[:d] = 1.0  # Only w is squared in the objective.

    def P(self, x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        """out = alpha P x + beta out. Here alpha and beta are cvxopt's names for two numbers."""
        _view(out)[:] = alpha * self.P_diagonal * _view(x) + beta * _view(out)

    def G(self, x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
        """out = alpha G x + beta out, or the same with G.T."""
        product = self._G_times(_view(x)) if trans == "N" else self._G_transposed_times(_view(x))
        _view(out)[:] = alpha * product + beta * _view(out)

    def kktsolver(self, scaling: dict[str, Any]) -> Callable[[Any, Any, Any], None]:
        """Factor P + G.T diag(weights) G, and return the function that takes one Newton step."""
        self.progress("Solving by primal", 0, None)
        root_weights = _view(scaling["di"]).copy()  # cvxopt gives one for each constraint.
        weights = root_weights**2
        solve = self._soft_solver(weights) if self.soft else self._solver_for_v(weights)

        def newton_step(x: Any, _: Any, z: Any) -> None:
            """Replace the right-hand sides x and z by the solution, as cvxopt expects."""
            _view(x)[:] = solve(_view(x) + self._G_transposed_times(weights * _view(z)))
            _view(z)[:] = root_weights * (self._G_times(_view(x)) - _view(z))

        return newton_step

    def _soft_solver(self, weights: Array) -> Callable[[Array], Array]:
        """A solver for v and the slacks. The slacks' block is diagonal, so it is eliminated."""
        of_margins, of_slacks = weights[: self.n], weights[self.n :]
        slack_diagonal = of_margins + of_slacks
        share = of_margins / slack_diagonal
        solve_for_v = self._solver_for_v(share * of_slacks)

        def solve(right: Array) -> Array:
            for_v, for_slacks = right[: self.m], right[self.m :]
            v = solve_for_v(for_v - self.Z.T @ (share * for_slacks))
            return np.append(v, for_slacks / slack_diagonal - share * (self.Z @ v))

        return solve

    def _solver_for_v(self, weights: Array) -> Callable[[Array], Array]:
        """A solver for the m by m system with the matrix P + Z.T diag(weights) Z."""
        rows = self.Z * np.sqrt(weights)[:, None]
        H = rows.T @ rows
        H[np.diag_indices(self.m)] += self.P_diagonal[: self.m]
        try:
            factor = np.linalg.cholesky(H).T  # SciPy's threads would compete with NumPy's.
        except np.linalg.LinAlgError:
            raise ArithmeticError from None  # This tells cvxopt to stop with what it has.
        return lambda right: linalg.lapack.dpotrs(factor, right)[0]

    def _G_times(self, x: Array) -> Array:
        margins = self.Z @ x[: self.m]
        if not self.soft:
            return -margins
        slack = x[self.m :]
        return -np.concatenate([margins + slack, slack])

    def _G_transposed_times(self, z: Array) -> Array:
        for_v = self.Z.T @ z[: self.n]
        if not self.soft:
            return -for_v
        return -np.concatenate([for_v, z[: self.n] + z[self.n :]])


def _view(vector: Any) -> Array:
    """A cvxopt vector as an array that shares its memory."""
    return np.asarray(vector)[:, 0]
