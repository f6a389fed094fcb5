"""Evaluating decision functions f(x) = sum_v beta_v k(s_v, x) + b that share support vectors s_v.

Each kernel value is computed once, however many functions use it, and the rows x are taken a few
at a time, so memory stays bounded. With the linear kernel, f(x) is also w.x + b.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from svmscratch._numerics.augmented import augmented_features, mirrored
from svmscratch._numerics.kernel_sums import FEWEST_SUPPORT_VECTORS
from svmscratch._numerics.linear_weights import LinearWeights
from svmscratch._utils.arrays import Array, Matrix, dense, is_sparse
from svmscratch._utils.threads import thread_pool
from svmscratch.errors import InputError
from svmscratch.kernels import Custom, Kernel, Precomputed

# Rows are taken in slices whose largest array has about this many values, to stay in the cache.
VALUES_IN_CACHE = 2**16
# SciPy takes long to start each operation, so slices of sparse rows are larger.
VALUES_IF_SPARSE = 2**19
# A matrix product first copies its operands, and it takes this many rows to repay that.
FEWEST_ROWS = 32
# With many features that copy is most of the cost, so a slice has up to this many rows.
ROWS_IF_WIDE = 256
# Compiled code is given this many rows at a time.
ROWS_IF_TILED = 500
# With this many functions, the values of even one row fill the cache. Rows are then taken singly.
MANY_FUNCTIONS = 2**17
# That does not pay if a function has on average more terms than this, as each row reads them all.
FEW_TERMS = 12
# Whatever those say, no array of a slice has more than this many values, which take 32 MB.
MOST_VALUES = 2**22
# A job of this many values is large: it repays starting threads and loading compiled code.
LARGE_JOB = 2**21
# The threads meet after this many values, about a fifth of a second, so that Ctrl-C is noticed.
VALUES_PER_ROUND = 2**26


@dataclass(frozen=True, eq=False, repr=False)
class Expansion:
    """The functions, and whatever can be prepared once for evaluating them."""

    kernel: Kernel
    support: Array  # the training rows that are support vectors
    vectors: Matrix  # those rows; no columns if the kernel is precomputed
    beta: Matrix  # a row for each function and a column for each support vector, dense or sparse
    intercepts: Array
    linear: LinearWeights | None  # if the kernel is linear

    def evaluate(self, X: Matrix, then: Callable[[Array], Array] = np.ascontiguousarray) -> Array:
        """then(f), where f has a row for each row of X and a column for each function.

        `then` is given a slice of the rows at a time, so all of f need never be held.
        """
        n = X.shape[0]
        values_each = self._values_for_each_row(X)
        compiled = self._compiled_sums if n * len(self.support) >= LARGE_JOB else None
        wanted = self._best_rows(X, values_each, compiled is not None)
        step = max(1, min(wanted, MOST_VALUES // values_each))
        if n <= step:
            return then(self._values(X, compiled))

        def fill(start: int, stop: int) -> None:
            for row in range(offset + start, offset + stop, step):
                results[row : row + step] = then(self._values(X[row : row + step], compiled))

        # A caller's function may not be safe in threads.
        serial = n * values_each < LARGE_JOB or isinstance(self.kernel, Custom)
        rows_per_round = step * max(1, VALUES_PER_ROUND // (step * values_each))
        with thread_pool(serial) as parallel_for:
            # The first row shows the shape of the results. Outside this block it could wake BLAS's
            # own threads, which would then compete with ours for the cores.
            first = then(self._values(X[:1], compiled))
            results = np.empty((n, *first.shape[1:]), first.dtype)
            results[:1] = first
            for offset in range(1, n, rows_per_round):
                parallel_for(fill, min(rows_per_round, n - offset), step)
        return results

    def _values_for_each_row(self, X: Matrix) -> int:
        """The length of the longest array that one row of X needs."""
        terms = 0 if self.linear and self.linear.is_small else len(self.support)
        stays_sparse = is_sparse(X) and (is_sparse(self.vectors) or self.linear is not None)
        width = X.nnz // X.shape[0] if stays_sparse else X.shape[1]
        return max(len(self.intercepts), terms, width)

    def _best_rows(self, X: Matrix, values_each: int, is_compiled: bool) -> int:
        """The number of rows in a slice with which evaluating is quickest."""
        functions = len(self.intercepts)
        if functions >= MANY_FUNCTIONS and self.beta.size <= FEW_TERMS * functions:
            return 1
        if is_compiled and not is_sparse(self.beta):  # It makes tiles that fit in the cache.
            return ROWS_IF_TILED
        repay_the_copy = min(X.shape[1], len(self.support), ROWS_IF_WIDE)
        values = VALUES_IF_SPARSE if is_sparse(X) else VALUES_IN_CACHE
        return max(values // values_each, FEWEST_ROWS, repay_the_copy)

    def _values(self, X: Matrix, compiled: Callable[[Matrix], Array] | None) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            values = compiled(X).T if compiled else self._sums(X)
            values += self.intercepts
        if np.isfinite(values).all():
            return values
        if compiled:  # The plain sums survive some points that these do not.
            return self._values(X, compiled=None)
        if not (self.linear or isinstance(self.kernel, Precomputed)):
            self.kernel.against(X, self.vectors, slice(None))  # It names its own overflow.
        raise InputError("The decision values overflow float64. Check the data's units.")

    def _sums(self, X: Matrix) -> Array:
        if self.linear:
            return self.linear.products(X)
        if not len(self.support):
            return np.zeros((X.shape[0], len(self.intercepts)))
        if not isinstance(self.kernel, Precomputed):
            K = self._kernel_values(X)
        elif is_sparse(X):
            K = dense(X[:, self.support])
        else:
            K = X.take(self.support, axis=1)
        return (self.beta @ K.T).T

    @cached_property
    def _kernel_values(self) -> Callable[[Matrix], Array]:
        return self.kernel.prepared(self.vectors)

    @cached_property
    def _compiled_sums(self) -> Callable[[Matrix], Array] | None:
        """A quicker `_sums`, with a row for each function. None if it does not suit the model."""
        if len(self.support) < FEWEST_SUPPORT_VECTORS:
            return None
        with np.errstate(over="ignore", invalid="ignore"):
            features, _ = augmented_features(self.kernel, self.vectors)
            if features is None:
                return None
            left = mirrored(features(self.vectors, np.float64))
        from svmscratch._numerics.tiles import sums_with

        return partial(sums_with, features, left, self.beta)
