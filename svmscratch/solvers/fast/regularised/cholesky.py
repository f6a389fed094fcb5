"""Factoring a positive semidefinite matrix that rounding may have made slightly indefinite."""

import numpy as np
from scipy.linalg import lapack

from svmscratch._utils.arrays import NOISE, Array

# This is added to a diagonal that has nothing else added, so that a row of zeros has a pivot.
LEAST_SHIFT = float(np.finfo(np.float64).tiny)
# After a failure, the diagonal is raised by this many times as much.
SHARE_GROWTH = 100


class Cholesky:
    """An upper triangle with factor.T @ factor = matrix + shift * I, or NaN if that overflows.

    The diagonal is also raised by that `share` of itself, or by more if it has to be. Only the
    matrix's lower triangle is read.
    """

    def __init__(self, matrix: Array, shift: float = LEAST_SHIFT, share: float = NOISE) -> None:
        diagonal = np.abs(matrix.diagonal())
        while share < 1:
            shifted = matrix.copy()
            shifted.flat[:: len(matrix) + 1] = (1 + share) * diagonal + shift
            # LAPACK stores by columns, so it takes the transpose without another copy.
            self.factor, failed = lapack.dpotrf(shifted.T, overwrite_a=True)
            if not failed:
                return
            share *= SHARE_GROWTH
        self.factor = np.full_like(matrix, np.nan)

    def solve(self, right: Array) -> Array:
        """The vector that the matrix maps to `right`."""
        return lapack.dpotrs(self.factor, right)[0]
