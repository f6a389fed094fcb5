"""The Gram matrix K_ij = k(x_i, x_j) behind one interface, so that it is formed only on request."""

from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, centred
from svmscratch.kernels import Custom, Kernel, Linear, Precomputed


class Gram:
    """K from a kernel and its points. With `Precomputed`, X is the matrix itself."""

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        self.kernel, self.X = kernel, X
        self.stored: Array | None = None

    def full(self) -> Array:
        """The whole n by n matrix, which `block` and `times` use from then on."""
        if self.stored is None:
            K = self.kernel.against(self.X, self.X, slice(None))
            self.stored = (K + K.T) / 2 if isinstance(self.kernel, Precomputed | Custom) else K
        return self.stored

    def block(self, rows: Array) -> Array:
        """The Gram matrix of those rows."""
        if self.stored is None:
            return self.kernel.against(self.X[rows], self.X, rows)
        return self.stored[np.ix_(rows, rows)]

    def times(self, beta: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """K beta at those rows, and the total size of the terms of each sum."""
        if self.stored is None:
            return self.kernel.combine(self.X[rows], self.X, beta)
        used = np.flatnonzero(beta)
        K = self.stored[rows][:, used]
        return K @ beta[used], np.abs(K) @ np.abs(beta[used])

    @cached_property
    def magnitudes(self) -> Matrix:
        """|X|, the scale of the rounding in any product with X."""
        return abs(self.X)


class LinearGram(Gram):
    """K = X X.T. A solver that has the features X can work with w = X.T beta instead."""

    def __init__(self, X: Matrix, centre: bool) -> None:
        self.uncentred = X
        X, self.centre = centred(X, slice(None), centre)
        super().__init__(Linear(), X)


def gram(kernel: Kernel, X: Matrix, rows: Array | slice, centre: bool = False) -> Gram:
    """The Gram matrix of those rows of X, which may repeat.

    Linear features may be centred if sum(beta) = 0, for the multiplier then absorbs the shift.
    """
    if isinstance(kernel, Linear):
        return LinearGram(X[rows], centre)
    return Gram(kernel, X[rows][:, rows] if isinstance(kernel, Precomputed) else X[rows])
