"""The Gram matrix K_ij = k(x_i, x_j) behind one interface, so that it is formed only on request."""

from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, centred, dense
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


class ClassGram(Gram):
    """K for a multiclass dual, which has a variable for each class of each of the `points`.

    Class k's variables come k-th. Two of the same class have their points' inner product, and two
    of different classes have 0. So K is the points' own Gram matrix, repeated down the diagonal.
    """

    def __init__(self, points: Matrix, classes: int) -> None:
        super().__init__(Linear(), points)
        self.points = points
        self.classes = classes

    def full(self) -> Array:
        if self.stored is None:
            self.stored = self.block(np.arange(self.classes * self.X.shape[0]))
        return self.stored

    def block(self, rows: Array, columns: Array | None = None) -> Array:
        columns = rows if columns is None else columns
        row_classes, row_points = np.divmod(rows, self.X.shape[0])
        column_classes, column_points = np.divmod(columns, self.X.shape[0])
        K = np.zeros((len(rows), len(columns)))
        for k in np.intersect1d(row_classes, column_classes):
            A = self.X[row_points[row_classes == k]]
            values = self.kernel.against(A, self.X, column_points[column_classes == k])
            K[np.ix_(row_classes == k, column_classes == k)] = values
        return K

    def times(self, beta: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        by_class = beta.reshape(self.classes, -1)
        sums = by_class @ self.X @ self.X.T
        sizes = np.abs(by_class) @ self.magnitudes @ self.magnitudes.T
        return sums.ravel()[rows], sizes.ravel()[rows]


class SmallClassGram(LinearGram):
    """The same K, from features that are stored: x in its class's place, and 0 in the others."""

    def __init__(self, points: Matrix, classes: int) -> None:
        super().__init__(np.kron(np.eye(classes), dense(points)), centre=False)
        self.points = points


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
