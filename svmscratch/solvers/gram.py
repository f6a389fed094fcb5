"""The Gram matrix K_ij = k(x_i, x_j) behind one interface, so that it is formed only on request."""

from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, centred
from svmscratch.kernels import Custom, Kernel, Linear, Precomputed


class Gram:
    """K from a kernel and its points. With `Precomputed`, X is the matrix itself."""

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        self.kernel = kernel
        self.X = X
        self.stored: Array | None = None

    def full(self) -> Array:
        """The whole n by n matrix, which `block` and `times` use from then on."""
        if self.stored is None:
            K = self.kernel.against(self.X, self.X, slice(None))
            if isinstance(self.kernel, Precomputed | Custom):  # It may be only nearly symmetric.
                K = (K + K.T) / 2
            self.stored = K
        return self.stored

    def block(self, rows: Array, columns: Array | None = None) -> Array:
        """The Gram matrix of those rows, or its entries between them and those columns."""
        columns = rows if columns is None else columns
        if self.stored is None:
            return self.kernel.against(self.X[rows], self.X, columns)
        return self.stored[np.ix_(rows, columns)]

    def times(self, beta: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """K beta at those rows, and the total size of the terms of each sum."""
        if self.stored is None:
            return self.kernel.combine(self.X[rows], self.X, beta)
        used = np.flatnonzero(beta)
        K = self.stored[np.ix_(np.arange(len(beta))[rows], used)]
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


class RegressionGram(Gram):
    """[[K, K], [K, K]], since regression has two variables for each point.

    `once` is K itself, so no kernel value is computed twice. `points` gives each variable's point.
    """

    def __init__(self, once: Gram) -> None:
        super().__init__(once.kernel, once.X)
        self.once = once

    @cached_property
    def points(self) -> Array:
        return np.tile(np.arange(self.X.shape[0]), 2)

    def full(self) -> Array:
        if self.stored is None:
            self.stored = np.tile(self.once.full(), (2, 2))
        return self.stored

    def block(self, rows: Array, columns: Array | None = None) -> Array:
        columns = rows if columns is None else columns
        return self.once.block(self.points[rows], self.points[columns])

    def times(self, beta: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        points, places = np.unique(self.points[rows], return_inverse=True)
        beta_of_each_point = np.bincount(self.points, beta)
        sums, sizes = self.once.times(beta_of_each_point, points)
        return sums[places], sizes[places]


def gram(
    kernel: Kernel, X: Matrix, rows: Array | slice, centre: bool = False, twice: bool = False
) -> Gram:
    """The Gram matrix of those rows of X. With `twice`, the rows are all listed a second time.

    Linear features may be centred if sum(beta) = 0, because that changes only the multiplier b.
    """
    if isinstance(kernel, Linear):
        if twice:
            rows = np.tile(np.arange(X.shape[0])[rows], 2)
        return LinearGram(X[rows], centre)
    points = X[rows][:, rows] if isinstance(kernel, Precomputed) else X[rows]
    once = Gram(kernel, points)
    return RegressionGram(once) if twice else once
