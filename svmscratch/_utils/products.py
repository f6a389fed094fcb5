"""Inner products between two sets of rows, dense or sparse, at a cost set by their stored values.

SciPy's product of sparse matrices takes time for every column, empty or not, and is slower than a
dense product unless nearly all entries are 0. This module avoids both costs.
"""

from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, dense, is_sparse

# A sparse matrix is made dense if that takes at most this many entries for each stored value.
ENTRIES_PER_VALUE = 12
# It is also made dense if it has at most this many entries in all.
FEW_ENTRIES = 2**13
# Starting a product of two sparse matrices takes as long as this many multiply-adds.
SPARSE_PRODUCT_OVERHEAD = 100_000


def inner_products(A: Matrix, B: Matrix) -> Array:
    """a.b for every row a of A and every row b of B, in a new array."""
    if not (is_sparse(A) or is_sparse(B)):
        return A @ B.T
    if A.shape[0] < B.shape[0]:  # It is quicker to prepare the smaller set.
        return np.ascontiguousarray(InnerProducts(A)(B).T)
    return np.ascontiguousarray(InnerProducts(B)(A))


class InnerProducts:
    """The function from A to its inner products with the rows of B, which are prepared once."""

    def __init__(self, B: Matrix) -> None:
        self.columns: Array | None = None  # the columns that B uses, if the rest were dropped
        if is_sparse(B) and 0 < B.nnz < B.shape[1]:
            B, self.columns = without_empty_columns(B)
        self.B = dense_if_quicker(B)

    def __call__(self, A: Matrix) -> Array:
        if self.columns is not None:
            A = in_columns(A, self.columns)
        if not is_sparse(self.B):
            A = dense_if_quicker(A)
        elif A.shape[0] * max(self.B.nnz, A.shape[1]) <= SPARSE_PRODUCT_OVERHEAD:
            A = dense(A)
        if is_sparse(A):
            return dense(A @ self._transposed)
        return (self.B @ A.T).T if is_sparse(self.B) else A @ self.B.T

    @cached_property
    def _transposed(self) -> Matrix:
        """B's transpose, stored by rows. SciPy would otherwise convert it for every product."""
        return self.B.T.tocsr() if is_sparse(self.B) else np.ascontiguousarray(self.B.T)


def without_empty_columns(X: Matrix) -> tuple[Matrix, Array]:
    """A sparse X with only the columns that hold a value, and the numbers of those columns."""
    columns, positions = np.unique(X.indices, return_inverse=True)
    return type(X)((X.data, positions, X.indptr), shape=(X.shape[0], len(columns))), columns


def in_columns(X: Matrix, columns: Array) -> Matrix:
    """X[:, columns] for ascending columns, without the time that SciPy spends on all the others."""
    # With many values, searching for the column of each is the slower way.
    if not (is_sparse(X) and len(columns)) or X.shape[1] < ENTRIES_PER_VALUE * X.nnz:
        return X[:, columns]
    positions = np.searchsorted(columns[:-1], X.indices)
    kept = (columns[positions] == X.indices).nonzero()[0]
    row_starts = np.searchsorted(kept, X.indptr)
    return type(X)((X.data[kept], positions[kept], row_starts), shape=(X.shape[0], len(columns)))


def dense_if_quicker(X: Matrix) -> Matrix:
    """X, made dense if it is small or has few zeros."""
    if is_sparse(X) and X.shape[0] * X.shape[1] <= max(FEW_ENTRIES, ENTRIES_PER_VALUE * X.nnz):
        return X.toarray()
    return X
