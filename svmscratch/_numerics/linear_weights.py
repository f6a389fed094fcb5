"""The w of linear SVMs that share support vectors s_v, rebuilt as sum_v beta_v s_v.

With many classes, all the w together are far larger than the support vectors, so a model does not
store them. But on badly scaled columns that sum can cancel every digit. The model then keeps the
solver's own w for that function, which takes the place of the sum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, is_sparse, typical_row
from svmscratch._utils.products import InnerProducts, without_empty_columns

# A solver's own w is kept if the sum could change f on a support vector by this share of its scale.
NEGLIGIBLE = 1e-10
# An intercept makes sum(beta) = 0, but a solver's steps leave up to this share of sum(|beta|).
DRIFT = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class LinearWeights:
    """Each function's w. A w is sparse, in CSR form, if the support vectors are."""

    vectors: Matrix
    beta: Matrix  # a row for each function and a column for each support vector, dense or sparse
    intercepts: Array
    own_functions: Array  # the functions that have a w of their own
    own: Matrix | None  # those w, as rows

    def matrix(self) -> Matrix:
        """A row for each function."""
        count = len(self.intercepts)
        if self.own is not None and len(self.own_functions) == count:
            return self.like_vectors(self.own).copy()
        rebuilt = self.rebuilt()
        if self.own is None:
            return rebuilt
        if not is_sparse(rebuilt):
            rebuilt[self.own_functions] = self.own
            return rebuilt
        rows = np.arange(count)
        rows[self.own_functions] = count + np.arange(len(self.own_functions))
        return sparse.vstack([rebuilt, self.like_vectors(self.own)], format="csr")[rows]

    def row(self, function: int) -> Matrix:
        """One row of `matrix`."""
        position = np.flatnonzero(self.own_functions == function)
        if self.own is not None and len(position):
            return self.like_vectors(self.own[position])
        return self.rebuilt(np.array([function]))

    @np.errstate(over="ignore", invalid="ignore")  # Prediction refuses values that overflow.
    def rebuilt(self, functions: Array | None = None) -> Matrix:
        """sum_v beta_v s_v for each of those functions, or for all."""
        beta = self.beta if functions is None else self.beta[functions]
        if is_sparse(self.vectors):
            vectors, columns = without_empty_columns(self.vectors)
            w = sparse.csr_array(beta) @ vectors
            w.sort_indices()
            shape = (w.shape[0], self.vectors.shape[1])
            return sparse.csr_array((w.data, columns[w.indices], w.indptr), shape=shape)
        totals = self._totals if functions is None else self._totals[functions]
        w = beta @ (self.vectors - self._centre)
        if totals.any():
            w += np.outer(totals, self._centre)
        return w

    def matter(self, functions: Array, w: Matrix, scale: float) -> Array:
        """Whether each of those w gives other values of f than the sum does, for f of that size."""
        changes = abs(self.like_vectors(w) - self.rebuilt(functions))
        if not is_sparse(changes):
            bounds = changes @ abs(self.vectors).max(axis=0, initial=0.0)
        else:  # No entry is larger than the largest of all.
            bounds = changes.sum(axis=1) * abs(self.vectors.data).max(initial=0.0)
        return ~(bounds <= NEGLIGIBLE * scale)

    def differ(self, w: Matrix) -> Array:
        """Whether each function's row of w differs at all from its sum."""
        return (self.like_vectors(w) != self.rebuilt()).sum(axis=1) > 0

    def like_vectors(self, w: Matrix) -> Matrix:
        """Those rows, made sparse if the support vectors are."""
        return sparse.csr_array(w) if is_sparse(self.vectors) else w

    @cached_property
    def is_small(self) -> bool:
        """Whether all the w take no more room than the support vectors and their coefficients.

        Multiplying by w is then also the quicker way to evaluate f.
        """
        count = len(self.intercepts)
        size = count * self.vectors.shape[1]
        if is_sparse(self.vectors):  # A support vector adds its values to each w that it is in.
            uses = abs(self.beta.sign() if is_sparse(self.beta) else np.sign(self.beta)).sum(axis=0)
            size = min(size, uses @ np.diff(self.vectors.indptr))
        return count == 1 or size <= self.vectors.size + self.beta.size

    def products(self, X: Matrix) -> Array:
        """w.x, with a row for each row of X and a column for each function."""
        if self.is_small:
            return self._with_w(X)
        products = (self.beta @ self._with_vectors(X).T).T
        if not is_sparse(self.vectors) and self._totals.any():
            products += np.outer(X @ self._centre, self._totals)
        if self.own is not None:
            products[:, self.own_functions] = self._with_own(X)
        return products

    @cached_property
    def _with_w(self) -> InnerProducts:
        return InnerProducts(self.matrix())

    @cached_property
    def _with_own(self) -> InnerProducts:
        return InnerProducts(self.like_vectors(self.own))

    @cached_property
    def _with_vectors(self) -> InnerProducts:
        if is_sparse(self.vectors):
            return InnerProducts(self.vectors)
        return InnerProducts(self.vectors - self._centre)

    @cached_property
    def _centre(self) -> Array:
        """Dense support vectors are measured from this point c, so that an offset costs no digits.

        Then w = sum_v beta_v (s_v - c) + sum(beta) c.
        """
        return typical_row(self.vectors) if len(self.vectors) else np.zeros(self.vectors.shape[1])

    @cached_property
    def _totals(self) -> Array:
        """sum(beta) for each function, made exactly 0 where only rounding keeps it from that.

        A function with b = 0 may have been fitted without an intercept. A tiny sum is then real.
        """
        totals = self.beta.sum(axis=1)
        only_rounding = abs(totals) <= DRIFT * abs(self.beta).sum(axis=1)
        return np.where(only_rounding & (self.intercepts != 0), 0.0, totals)
