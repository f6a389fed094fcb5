"""The points on the margin of an exact SVM, and the alpha that descent gives them in the limit."""

import math
from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import NOISE, Array
from svmscratch.errors import InputError
from svmscratch.implicit_bias.alpha.tied_optima import can_carry_weight, log_of_chosen
from svmscratch.implicit_bias.descent.features import features, hard_margin_problem
from svmscratch.implicit_bias.descent.points import (
    ROW_ROUNDING,
    among_zeros,
    column_space,
    recentred,
    row_space,
    used_columns,
)
from svmscratch.solution import Solution


class MarginPoints:
    """An exact hard-margin SVM, in the features that descent works on.

    Z has a row for each of `problem.rows`, and so does every mask and alpha here. Z and w lack
    the columns that are all zero. The main attributes are:

        Z             the points z_i = y_i x_i
        radius        the length of the longest
        w             the SVM's w
        alpha         the optimal alpha that descent tends to
        S             True for the points on the margin
        weighted      True for those of S that have alpha > 0 in some optimum
        weightless    True for the rest of S, which have alpha = 0 in every optimum
        next_margin   the least z_i . w of a point that is not in S
        U             an orthonormal basis of the column space of Z[S], as in `tied_optima.py`

    In the loss's tail, descent sees the margins z_i . w + offsets_i. A sample weight c_i is the
    offset -log(c_i), because c exp(-m) = exp(-(m - log c)). A caller that has projected the points
    gives its own `offsets`, and the `noise` by which each entry of the points may be wrong.
    """

    def __init__(self, solution: Solution, offsets: Array | None = None, noise: float = 0) -> None:
        space = features(hard_margin_problem(solution))
        Z, self.columns = used_columns(space.Z)
        self.solution = solution
        self.signs = space.signs
        self.d = space.Z.shape[1]
        self.kernel_error = space.kernel_error
        if offsets is None:
            offsets = -np.log(solution.problem.weights[solution.problem.rows])
        self.offsets = offsets
        self.radius = float(np.linalg.norm(Z, axis=1).max())
        self.w = space.weights(solution)[self.columns]
        alpha = solution.alpha[solution.problem.rows]
        support = alpha > 0
        if not support.any() or not self.w.any():
            raise InputError(
                "This Solution has no support vector. Use the one from solve(problem)."
            )
        self.Z = recentred(Z, self.signs, alpha)
        self.noise = noise + NOISE * float(np.abs(self.Z[support]).max())

        # A point is on the margin if it is within rounding of it, or within a few times the
        # distance of the support vectors, which would all be on it if w were exact.
        margins = self.Z @ self.w
        rounding = ROW_ROUNDING * (np.abs(self.Z) @ np.abs(self.w)) + noise * np.abs(self.w).sum()
        support_error = np.abs(margins[support] - 1).max()
        self.S = support | (margins - 1 <= rounding + 4 * support_error)
        self.next_margin = float(margins[~self.S].min(initial=math.inf))
        self.U = self._constraint_basis(self.S)

        self.weighted = self.S.copy()
        if solution.warning:  # An SVM that is not exact cannot show which optima are tied with it.
            self.weighted = support
        else:
            self.weighted[self.S] = can_carry_weight(self.U, alpha[self.S])
        self.weightless = self.S & ~self.weighted

        self.alpha, self.log_alpha = self._chosen_optimum(alpha)
        self.Z = recentred(self.Z, self.signs, self.alpha)

    def _constraint_basis(self, rows: Array) -> Array:
        """A basis of the column space of those points, with y_i as a column if there is a b."""
        constraints = self.Z[rows]
        if self.signs is not None:
            # Multiplying by the radius gives that column the same size as the others.
            constraints = np.column_stack([constraints, self.radius * self.signs[rows]])
        return column_space(constraints, self.noise)

    def _chosen_optimum(self, alpha: Array) -> tuple[Array, Array]:
        """Given any optimal alpha, the one that descent picks, and its logarithm."""
        weighted = self.weighted
        U = self._constraint_basis(weighted) if self.weightless.any() else self.U
        log_alpha = np.full(len(alpha), -np.inf)
        log_alpha[weighted] = log_of_chosen(U, alpha[weighted], self.offsets[weighted])
        count, rank = U.shape
        if count == rank:  # There is only one optimum, so we keep its digits as they are.
            return np.where(weighted, alpha, 0), log_alpha
        return np.exp(log_alpha), log_alpha

    @property
    def independent(self) -> bool:
        """Whether the points of S are linearly independent. If so, only one alpha is optimal."""
        count, rank = self.U.shape
        return count == rank

    @property
    def w_hat(self) -> Array:
        """The SVM's w, in all the columns."""
        return self.in_all_columns(self.w)

    @cached_property
    def basis(self) -> Array:
        """Orthonormal columns that span the weighted points."""
        return row_space(self.Z[self.weighted], self.noise)

    @cached_property
    def constant_part(self) -> tuple[Array, float]:
        """The predicted constant w_tilde in w_t = w_hat log t + w_tilde, and the same for b.

        They are for eta = 1, and w_tilde is in the span of the weighted points. The measured alpha
        equals the SVM's if z_i . w_tilde + y_i b_tilde + offsets_i = -log(alpha_i) on those points,
        so that is the equation solved.
        """
        weighted = self.weighted
        y = np.zeros(len(weighted)) if self.signs is None else self.signs
        A = np.column_stack([self.Z[weighted] @ self.basis, self.radius * y[weighted]])
        solved = np.linalg.lstsq(A, -self.log_alpha[weighted] - self.offsets[weighted])[0]
        return self.basis @ solved[:-1], self.radius * float(solved[-1])

    def constant_terms(self) -> Array:
        """The left side of that equation, for every point: the constant term of its margin."""
        w_tilde, b_tilde = self.constant_part
        terms = self.offsets + self.Z @ w_tilde
        if self.signs is None:
            return terms
        return terms + self.signs * b_tilde

    @cached_property
    def rate(self) -> float:
        """The r with which the measured alpha's error falls as t^-r.

        It is the smaller of two numbers. One is how far the next margin is above 1, which says how
        fast the points off the margin lose their alpha. The other is the least eigenvalue of
        sum_i alpha_i z_i z_i^T within the span of S, which says how fast the rest settle.
        """
        if self.weightless.any() or not self.basis.size:  # Noise can hide the points' whole span.
            return 0.0
        return min(self.next_margin - 1, float(self._curvatures[-1]))

    @property
    def sharpness(self) -> float:
        """The largest eigenvalue of sum_i p_i z_i z_i^T, where p is alpha over its sum."""
        return float(self._curvatures[0] / self.alpha.sum())

    @cached_property
    def _curvatures(self) -> Array:
        """The eigenvalues of sum_i alpha_i z_i z_i^T within the span of S, largest first."""
        scaled_points = np.sqrt(self.alpha[self.S])[:, None] * self.Z[self.S] @ self.basis
        return np.linalg.svd(scaled_points, compute_uv=False) ** 2

    def nearest_optimum(self, alpha: Array) -> Array:
        """An optimal alpha that is close to the one given. Their difference is that one's error."""
        S = self.S
        # Optimal alphas all have the same part in U's span, so any difference there is an error.
        violation = self.U @ (self.U.T @ (alpha[S] - self.alpha[S]))
        nearest = np.zeros(len(alpha))
        nearest[S] = np.maximum(alpha[S] - violation, 0)
        return nearest

    def orthogonal_part(self, w: Array) -> Array:
        """The part of w that is orthogonal to w_hat and inside the span of the weighted points."""
        in_span = self.basis @ (w @ self.basis)
        along_w_hat = self.w * (self.w @ in_span) / (self.w @ self.w)
        return self.in_all_columns(in_span - along_w_hat)

    def in_all_rows(self, values: Array) -> Array:
        """A value for each point here, with 0 put in for the Problem's rows of weight 0."""
        return among_zeros(values, self.solution.problem.rows, self.solution.problem.n)

    def in_all_columns(self, w: Array) -> Array:
        """A vector like w, with 0 put in for the columns that are all zero."""
        return among_zeros(w, self.columns, self.d)
