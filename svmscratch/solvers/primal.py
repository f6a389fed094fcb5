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

from svmscratch._utils.arrays import EPS, Array, Matrix, dense_columns
from svmscratch._utils.progress import Progress
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.interior import cvxopt_qp, guess_bounds


def solve_primal(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Solve the primal of that dual, whose kernel must be linear. It makes no use of a start."""
    span = Span(dual.K.X)
    X = span.X
    unit = alpha_unit(dual, X)
    y = np.where(dual.upper > 0, 1.0, -1.0)
    Z = y[:, None] * np.column_stack([X * unit**0.5, dual.members.T])
    C = (dual.upper - dual.lower) / unit
    qp = PrimalQP(Z, y * dual.p, dual.sums / unit, C, settings.progress)
    result = qp.solve(settings)
    if result is None:
        return Answer(start, np.zeros(len(dual.sums)), Status.INEXACT)

    scaled_w, b, _ = np.split(result["x"], [X.shape[1], qp.m])  # The rest is the slacks.
    w = scaled_w * unit**0.5
    beta = np.clip(y * unit * result["z"][: dual.n], dual.lower, dual.upper)
    slopes = dual.p - X @ w - b @ dual.members
    guess = guess_bounds(dual, beta, slopes)
    return Answer(beta, b, result["status"], result["iterations"], span.in_columns(w), guess=guess)


class Span:
    """The points as a dense `X` with no more columns than rows. w lies in the span of the rows."""

    def __init__(self, points: Matrix) -> None:
        self.width = points.shape[1]
        self.X, self.columns = dense_columns(points)
        self.basis = None
        if self.X.shape[1] > len(self.X):
            self.basis, R = linalg.qr(self.X.T, mode="economic")
            self.X = R.T

    def in_columns(self, reduced_w: Array) -> Array:
        """The weights on the points' own columns, from those on the columns of `X`."""
        w = np.zeros(self.width)
        w[self.columns] = reduced_w if self.basis is None else self.basis @ reduced_w
        return w


def alpha_unit(dual: DualQP, X: Array) -> float:
    """A unit for alpha that brings the numbers near 1, as cvxopt's tolerances assume.

    Measuring alpha in it is the same as scaling X by its square root. It is 1 / |x|^2 for a typical
    x, or C if that is less. A geometric mean keeps one huge column from setting it.
    """
    mean_squares = np.einsum("ij,ij->j", X, X) / len(X)
    mean_squares = mean_squares[mean_squares > EPS**2 * mean_squares.max(initial=0.0)]
    typical = 1.0
    if len(mean_squares):
        typical = len(mean_squares) * np.exp(np.log(mean_squares).mean())
    return min((dual.upper - dual.lower).max(), 1 / typical)


class PrimalQP:
    """Minimise x.P.x / 2 + q.x subject to G x <= h, with P and G given to cvxopt as functions.

    As matrices they would be n by n and almost all zeros. Using their structure makes an iteration
    cost n d^2 instead of n^3. The unknown x is the m entries of v = (w, b), followed by the slacks.
    The margins are Z v, and must reach their `levels`.
    """

    def __init__(self, Z: Any, levels: Array, b_costs: Array, C: Array, progress: Progress) -> None:
        self.progress = progress
        self.Z = Z
        self.n, self.m = Z.shape
        self.soft = bool(np.isfinite(C).all())

        d = self.m - len(b_costs)
        slack_costs = C if self.soft else np.zeros(0)
        self.q = np.concatenate([np.zeros(d), b_costs, slack_costs])
        self.h = np.concatenate([-levels, np.zeros(len(slack_costs))])
        self.P_diagonal = np.zeros(len(self.q))
        self.P_diagonal[:d] = 1.0  # Only w is squared in the objective.

    def solve(self, settings: Settings) -> dict[str, Any] | None:
        """What `cvxopt_qp` finds."""
        vectors = {"q": self.q, "h": self.h}
        return cvxopt_qp(vectors, settings, {}, P=self.P, G=self.G, kktsolver=self.kktsolver)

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
        solve = self._soft_solver(weights) if self.soft else self._solver_for_v(weights, None)

        def newton_step(x: Any, _: Any, z: Any) -> None:
            """Replace the right-hand sides x and z by the solution, as cvxopt expects."""
            _view(x)[:] = solve(_view(x) + self._G_transposed_times(weights * _view(z)))
            _view(z)[:] = root_weights * (self._G_times(_view(x)) - _view(z))

        return newton_step

    def _soft_solver(self, weights: Array) -> Callable[[Array], Array]:
        """A solver for v and the slacks. The slacks' block is diagonal, so it is eliminated."""
        of_margins, of_slacks = weights[: self.n], weights[self.n :]
        slack_diagonal = self._total_for_each_slack(of_margins) + of_slacks
        share = of_margins / self._slack_of_each_margin(slack_diagonal)
        solve_for_v = self._solver_for_v(of_margins, of_slacks)

        def solve(right: Array) -> Array:
            for_v, for_slacks = right[: self.m], right[self.m :]
            v = solve_for_v(for_v - self.Z.T @ (share * self._slack_of_each_margin(for_slacks)))
            from_v = self._total_for_each_slack(share * (self.Z @ v))
            return np.append(v, for_slacks / slack_diagonal - from_v)

        return solve

    def _solver_for_v(self, of_margins: Array, of_slacks: Array | None) -> Callable[[Array], Array]:
        """A solver for the m by m system in v, given the weights of the constraints."""
        H = self._hessian(of_margins, of_slacks)
        H[np.diag_indices(self.m)] += self.P_diagonal[: self.m]
        try:
            factor = np.linalg.cholesky(H).T  # SciPy's threads would compete with NumPy's.
        except np.linalg.LinAlgError:
            raise ArithmeticError from None  # This tells cvxopt to stop with what it has.
        return lambda right: linalg.lapack.dpotrs(factor, right)[0]

    def _hessian(self, of_margins: Array, of_slacks: Array | None) -> Array:
        """Z.T diag(of_margins) Z, less what eliminating the slacks takes from it."""
        weights = of_margins
        if of_slacks is not None:
            weights = of_margins / (of_margins + of_slacks) * of_slacks
        rows = self.Z * np.sqrt(weights)[:, None]
        return rows.T @ rows

    def _slack_of_each_margin(self, slack: Array) -> Array:
        """Here each margin has a slack to itself. In `class_primal.py` several share one."""
        return slack

    def _total_for_each_slack(self, values: Array) -> Array:
        """The sum of the values of the margins that have each slack."""
        return values

    def _G_times(self, x: Array) -> Array:
        margins = self.Z @ x[: self.m]
        if not self.soft:
            return -margins
        slack = x[self.m :]
        return -np.concatenate([margins + self._slack_of_each_margin(slack), slack])

    def _G_transposed_times(self, z: Array) -> Array:
        for_v = self.Z.T @ z[: self.n]
        if not self.soft:
            return -for_v
        return -np.concatenate([for_v, self._total_for_each_slack(z[: self.n]) + z[self.n :]])


def _view(vector: Any) -> Array:
    """A cvxopt vector as an array that shares its memory."""
    return np.asarray(vector)[:, 0]
