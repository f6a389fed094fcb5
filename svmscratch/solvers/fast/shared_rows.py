"""Rows of a small kernel matrix in float64, each computed once, when it is first asked for."""

import numpy as np
from scipy import sparse

from svmscratch._numerics.lift import finish, lift_for, mirrored
from svmscratch._utils.arrays import Array, Matrix
from svmscratch.kernels import FAR, RBF, Kernel, Linear


class SharedRows:
    """Point i's row is K[slots[i]]. Rows are stored in turn, so memory is taken as they come."""

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        n, self.kernel, self.X = X.shape[0], kernel, X
        self.K, self.slots, self.count = np.empty((n, n)), np.full(n, -1), 0
        self.work_each = n * (X.size / n + 50)  # A row takes as long as this many multiply-adds.
        self.lift, size = lift_for(kernel, X)
        self.lifted = self.lift(X, np.float64) if self.lift else X
        # The largest kernel value, and how many times the usual rounding each one has.
        self.size, self.loss = size if self.lift else float(np.abs(kernel.diagonal(X)).max()), 1.0
        if self.lift and isinstance(kernel, RBF):
            self.size, self.loss = 1.0, max(1.0, size / FAR)

    def fetch(self, points: Array) -> None:
        """Compute the rows of any of those points that have none."""
        if self.count == len(self.K):
            return
        wanted = np.zeros(len(self.K), dtype=bool)
        wanted[points] = True
        if not len(new := (wanted & (self.slots < 0)).nonzero()[0]):
            return
        first, self.count, left = self.count, self.count + len(new), self.lifted[new]
        values, self.slots[new] = self.K[first : self.count], np.arange(first, self.count)
        if self.lift:
            np.matmul(mirrored(left), self.lifted.T, out=values)
            finish(values, self.lift.function, self.lift.degree)
        elif isinstance(self.kernel, Linear) and not sparse.issparse(left):
            np.matmul(left, self.X.T, out=values)
        else:
            values[:] = self.kernel.against(left, self.X, slice(None))
