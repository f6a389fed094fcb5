"""The training data that a fitted estimator keeps, so that it can make its Solutions on request."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, as_matrix, is_sparse
from svmscratch._utils.symmetry import checksum_if_symmetric, same_checksum
from svmscratch._utils.threads import ONE_BLAS_THREAD
from svmscratch.base_problem import symmetrised
from svmscratch.estimator.inputs import check_values
from svmscratch.estimator.pickling import Solutions
from svmscratch.kernels import LARGEST_VALUE
from svmscratch.solution import Solution

# Copying a precomputed kernel of more rows than this can take longer than fitting it.
MOST_KERNEL_ROWS_COPIED = 256


@dataclass(frozen=True, eq=False, repr=False)
class TrainingRows:
    """X, checked and in float64. It is our own copy, unless it has a checksum.

    A large precomputed kernel is not copied. The checksum then shows if its owner has changed it.
    """

    X: Matrix
    checksum: Array | None = None

    @classmethod
    def of_features(cls, estimator: Any, X: Matrix) -> "TrainingRows":
        X = as_matrix(X, finite=False)
        check_values(estimator, X)
        return cls(X)

    @classmethod
    def of_kernel(cls, estimator: Any, given: Matrix) -> "TrainingRows":
        """A precomputed kernel. If it is symmetric, all its checks together read it once."""
        K = as_matrix(given, copy=given.shape[0] <= MOST_KERNEL_ROWS_COPIED, finite=False)
        is_callers = not is_sparse(K) and np.may_share_memory(K, given)
        with ONE_BLAS_THREAD:
            checksum = checksum_if_symmetric(K)
        # The square root leaves room for large entries that cancel in the checksum.
        if checksum is not None and np.abs(checksum).max() < LARGEST_VALUE**0.5:
            return cls(K, checksum if is_callers else None)
        check_values(estimator, K)
        return cls(symmetrised(K.copy() if is_callers else K))

    def solutions(
        self, make: Callable[[], list[Solution]], y: Array | None, weights: Array
    ) -> Solutions:
        """The Solutions from `make`, which reads X, in a list that pickles X only once."""
        if self.checksum is None:
            return Solutions(make(), self.X, y, weights)
        checksum = checksum_if_symmetric(self.X)
        if checksum is None or not same_checksum(self.checksum, checksum):
            raise AttributeError(
                "solutions_ cannot be made, because the precomputed kernel has changed since fit. "
                "A large one is not copied, so read solutions_ before changing it, or fit a copy."
            )
        return Solutions(make(), self.X.copy(), y, weights)
