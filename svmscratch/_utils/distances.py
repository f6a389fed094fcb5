"""Squared distances between points, as the exponent -gamma |a - b|^2 of the RBF kernel.

One matrix product gives them all, as |a|^2 + |b|^2 - 2 a.b. For two points that are close together
and far from the origin, those terms cancel, so such points are subtracted directly.
"""

from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import (
    EPS,
    Array,
    Matrix,
    dense,
    is_sparse,
    squared_norms,
    typical_row,
)
from svmscratch._utils.products import InnerProducts, dense_if_quicker, in_columns

# exp(-x) is 0 in float64 for any x above this, so such an x needs no correct digits.
UNDERFLOW = 746.0
# Subtracting chosen pairs of points costs about this many times as much a pair as a whole block.
COST_OF_CHOOSING = 4
# This many differences are held at once, so that they stay in the processor's cache.
DIFFERENCES_AT_ONCE = 2**15
# With up to this many columns, it is quicker to add up the squares one column at a time.
FEW_COLUMNS = 16


class Exponents:
    """The function from A to -gamma |a - b|^2 for the rows b of B, which are prepared once.

    Points are subtracted if gamma |a|^2 is `far` times both 1 and gamma |a - b|^2.
    """

    def __init__(self, gamma: float, B: Matrix, far: float) -> None:
        self.far = far
        self.gamma = gamma
        self.B = B
        if is_sparse(B):
            self.products = InnerProducts(B)
            self.sizes = gamma * squared_norms(B)
        else:
            # The expansion is more accurate for small |a| and |b|, so measure from B's centre.
            self.centre = typical_row(B)
            self.factor, sizes = self._centred(B)
            self.factor[:, :-2] *= 2 * gamma
            self.factor[:, -2] = -1
            self.factor[:, -1] = -sizes

    def __call__(self, A: Matrix) -> Array:
        if is_sparse(self.B):
            sizes = self.gamma * squared_norms(A)
            exponents = self.products(A)
            exponents *= 2 * self.gamma
            exponents -= sizes[:, None]
            exponents -= self.sizes
        else:
            A = dense(A)
            factor, sizes = self._centred(A)
            factor[:, -2] = sizes
            factor[:, -1] = 1
            exponents = factor @ self.factor.T
        if sizes.max(initial=0.0) > self.far:
            self._restore_digits(exponents, A, sizes)
        return exponents

    @cached_property
    def _subtracted(self) -> Matrix:
        """B in the form that is quickest to subtract."""
        return dense_if_quicker(self.B)

    def _centred(self, X: Array) -> tuple[Array, Array]:
        """The rows x - centre, and gamma |x - centre|^2 for each.

        The rows have two spare columns, through which the product adds the two squared lengths.
        """
        rows = np.empty((len(X), X.shape[1] + 2))
        centred = np.subtract(X, self.centre, out=rows[:, :-2])
        return rows, self.gamma * squared_norms(centred)

    def _restore_digits(self, exponents: Array, A: Matrix, sizes: Array) -> None:
        """Recompute by subtraction the exponents that have lost digits and may not underflow."""
        rounding = 4 * (A.shape[1] + 4) * EPS * sizes  # a bound on the error for a b near a
        limits = np.minimum(sizes / self.far, UNDERFLOW + rounding)
        lowest = np.where(sizes > self.far, -limits, np.inf)
        # Written with a negation, this test also picks a NaN, which comes of an overflow.
        inexact = ~(exponents < lowest[:, None])
        count = np.count_nonzero(inexact)
        if not count:
            return
        A = dense_if_quicker(A)
        B = self._subtracted
        rows = np.flatnonzero(inexact.any(axis=1))
        columns = np.flatnonzero(inexact.any(axis=0))
        if COST_OF_CHOOSING * count >= len(rows) * len(columns):
            distances = squared_distances(A[rows], B[columns])
            exponents[np.ix_(rows, columns)] = -self.gamma * distances
        else:
            i, j = np.divmod(np.flatnonzero(inexact), exponents.shape[1])
            exponents[i, j] = -self.gamma * _chosen_pairs(A, i, B, j)


def _chosen_pairs(A: Matrix, i: Array, B: Matrix, j: Array) -> Array:
    """|A[i[k]] - B[j[k]]|^2 for each k."""
    width = B.nnz // B.shape[0] + 1 if is_sparse(A) and is_sparse(B) else A.shape[1]
    step = max(1, DIFFERENCES_AT_ONCE // width)
    parts = [slice(start, start + step) for start in range(0, len(i), step)]
    return np.concatenate([squared_norms(A[i[part]] - B[j[part]]) for part in parts])


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """|a - b|^2 for every row a of A and every row b of B, by subtraction."""
    if is_sparse(A) and is_sparse(B):  # Columns that are empty in both need not be made dense.
        used = np.union1d(A.indices, B.indices)
        A = in_columns(A, used)
        B = in_columns(B, used)
    if A.shape[1] <= FEW_COLUMNS:
        return _column_by_column(dense(A), dense(B))
    return _pair_by_pair(dense(A), dense(B))


def _column_by_column(A: Array, B: Array) -> Array:
    distances = np.zeros((len(A), len(B)))
    columns_of_B = np.ascontiguousarray(B.T)
    height = max(1, DIFFERENCES_AT_ONCE // len(B))
    for i in range(0, len(A), height):
        for a, b in zip(A[i : i + height].T, columns_of_B, strict=True):
            differences = a[:, None] - b
            distances[i : i + height] += np.square(differences, out=differences)
    return distances


def _pair_by_pair(A: Array, B: Array) -> Array:
    distances = np.empty((len(A), len(B)))
    width = max(1, DIFFERENCES_AT_ONCE // A.shape[1])
    height = max(1, width // len(B))
    for j in range(0, len(B), width):
        for i in range(0, len(A), height):
            differences = A[i : i + height, None] - B[j : j + width]
            distances[i : i + height, j : j + width] = np.vecdot(differences, differences)
    return distances
