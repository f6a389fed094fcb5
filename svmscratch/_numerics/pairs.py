"""The matrix Z of a multiclass problem's constraints, which is multiplied by and never stored.

Z has a row z_ik for each pair of a point i and a wrong class k. Take w to be the weights W, with
one class's row after another. Then z_ik holds x_i in the place of the point's own class and -x_i in
that of class k, so that

    z_ik . w = W[y_i] . x_i - W[k] . x_i

Stored, Z would be about classes^2 times the size of X. But Z w is only differences of the scores
X W^T, and Z^T u is as easy. The functions at the end take a Pairs or an ordinary array alike.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, dense, squared_norms

# Work that needs Z's entries is done on blocks of rows with about this many of them.
BLOCK_ENTRIES = 2_000_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """Some of the rows z_ik, in the order of their points, as diag(scales) Z basis.

    Like an array it has `@`, `.T` and `[rows]`.
    """

    X: Matrix
    labels: Array  # the index of each point's own class
    classes: int
    points: Array  # the i of each row
    rivals: Array  # the k of each row
    scales: Array | None = None
    basis: Array | None = None

    __array_ufunc__ = None  # This makes NumPy leave `u @ Z` to `__rmatmul__`.

    @classmethod
    def of(cls, X: Matrix, labels: Array, classes: int) -> Self:
        """Every pair of one of those points and a wrong class."""
        points, rivals = np.nonzero(labels[:, None] != np.arange(classes))
        return cls(X, labels, classes, points, rivals)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def shape(self) -> tuple[int, int]:
        if self.basis is None:
            return len(self), self.classes * self.X.shape[1]
        return len(self), self.basis.shape[1]

    @property
    def size(self) -> int:
        """The multiply-adds in a product with a vector, as for an array."""
        return int(self.classes * self.X.size + (0 if self.basis is None else self.basis.size))

    @property
    def T(self) -> "Transposed":
        return Transposed(self)

    def __getitem__(self, rows: Array | slice) -> Self:
        """Those rows, with only the points that they use."""
        used, points = np.unique(self.points[rows], return_inverse=True)
        return replace(
            self,
            X=self.X if len(used) == len(self.labels) else self.X[used],
            labels=self.labels[used],
            points=points,
            rivals=self.rivals[rows],
            scales=None if self.scales is None else self.scales[rows],
        )

    def __matmul__(self, w: Array) -> Array:
        """Z w: each pair's margin. A matrix gives a column of margins for each of its own."""
        if w.ndim == 2:
            return np.column_stack([self @ column for column in w.T])
        if self.basis is not None:
            w = self.basis @ w
        scores = (self.X @ w.reshape(self.classes, -1).T).ravel()
        own, rival = self._places
        margins = scores[own] - scores[rival]
        return margins if self.scales is None else self.scales * margins

    def __rmatmul__(self, u: Array) -> Array:
        """u Z: the sum of the rows, weighted by u."""
        if self.scales is not None:
            u = self.scales * u
        w = (self._coefficients(u).T @ self.X).ravel()
        return w if self.basis is None else w @ self.basis

    def toarray(self) -> Array:
        """The rows themselves. Call it only on a few of them."""
        X = dense(self.X)
        own = self.labels[self.points]
        if self.basis is None:
            rows = np.zeros((len(self), self.classes, X.shape[1]))
            rows[np.arange(len(self)), own] = X[self.points]
            rows[np.arange(len(self)), self.rivals] = -X[self.points]
        else:
            rows = np.zeros(self.shape)
            for k, part in enumerate(np.split(self.basis, self.classes)):
                rows[own == k] += X[self.points[own == k]] @ part
                rows[self.rivals == k] -= X[self.points[self.rivals == k]] @ part
        rows = rows.reshape(self.shape)
        return rows if self.scales is None else self.scales[:, None] * rows

    def gram(self, weights: Array, coupling: Array | None = None) -> Array:
        """Z^T diag(weights) Z, less the sum over the points of (weights Z_i)^T (coupling Z_i).

        Z_i is point i's rows. The second term is what the softmax adds to a loss's Hessian. Each
        point contributes x_i x_i^T, times one number for each two classes. With a `coupling`, a
        point's rows must all have one scale, and their couplings be in proportion to their weights.
        """
        if self.basis is not None:
            # A basis can magnify directions in which X hardly varies, and so their rounding too.
            # Points with orthonormal columns have no such directions.
            Q, R = np.linalg.qr(dense(self.X))
            basis = np.vstack([R @ part for part in np.split(self.basis, self.classes)])
            return basis.T @ replace(self, X=Q, basis=None).gram(weights, coupling) @ basis
        if self.scales is not None:
            weights = weights * self.scales**2
        d = self.X.shape[1]
        beta = self._coefficients(weights)
        coupled = np.zeros_like(beta) if coupling is None else self._coefficients(coupling)
        total = np.zeros((self.classes, d, self.classes, d))
        for k, j in zip(*np.triu_indices(self.classes), strict=True):
            if k == j:
                numbers = np.abs(beta[:, k])
            else:  # A pair joins two classes only if one of them is its point's own.
                numbers = (self.labels == k) * beta[:, j] + (self.labels == j) * beta[:, k]
            numbers = numbers - beta[:, k] * coupled[:, j]
            used = np.flatnonzero(numbers)
            X = dense(self.X[used])
            total[k, :, j] = (numbers[used] * X.T) @ X
            total[j, :, k] = total[k, :, j]
        return total.reshape(self.classes * d, -1)

    def _coefficients(self, u: Array) -> Array:
        """Each point's coefficient in each class's part of u Z."""
        own, rival = self._places
        beta = np.bincount(own, u, len(self.labels) * self.classes)
        beta[rival] = -u
        return beta.reshape(-1, self.classes)

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        """Where each row's two scores are, among the flattened scores of all the points."""
        first = self.classes * self.points
        return first + self.labels[self.points], first + self.rivals


@dataclass(frozen=True, eq=False)
class Transposed:
    """Z^T, for products alone."""

    Z: Pairs

    def __matmul__(self, u: Array) -> Array:
        if u.ndim == 2:
            return np.column_stack([column @ self.Z for column in u.T])
        return u @ self.Z


def stored(Z: Array | Pairs) -> Array:
    """The rows as an array. A Pairs must have few enough of them."""
    return Z.toarray() if isinstance(Z, Pairs) else Z


def stored_if_small(Z: Array | Pairs) -> Array | Pairs:
    """The rows as an array if they are no larger than a block, and otherwise as they were."""
    return stored(Z) if math.prod(Z.shape) <= BLOCK_ENTRIES else Z


def row_blocks(Z: Array | Pairs) -> Iterator[Array]:
    """The rows as arrays, a block at a time. An array is one block."""
    if not isinstance(Z, Pairs):
        yield Z
        return
    rows = math.ceil(BLOCK_ENTRIES / max(Z.shape[1], 1))
    for start in range(0, len(Z), rows):
        yield Z[start : start + rows].toarray()


def in_basis(Z: Array | Pairs, basis: Array) -> Array | Pairs:
    """Z @ basis. It is stored if it is no larger than a block."""
    if not isinstance(Z, Pairs):
        return Z @ basis
    return stored_if_small(replace(Z, basis=basis if Z.basis is None else Z.basis @ basis))


def term_sizes(Z: Array | Pairs, w: Array) -> Array:
    """|Z| @ |w|: the total size of the terms of each margin, which sets its rounding error."""
    return np.concatenate([[], *(np.abs(block) @ np.abs(w) for block in row_blocks(Z))])


def divided(Z: Array | Pairs, divisors: Array | float) -> Array | Pairs:
    """Z with each row divided by its number."""
    divisors = np.broadcast_to(divisors, len(Z))
    if not isinstance(Z, Pairs):
        return Z / divisors[:, None]
    return replace(Z, scales=(1 if Z.scales is None else Z.scales) / divisors)


def squared_lengths(Z: Matrix | Pairs) -> Array:
    """|z|^2 for each row."""
    if not isinstance(Z, Pairs):
        return squared_norms(Z)
    if Z.basis is None and Z.scales is None:
        return 2 * squared_norms(Z.X)[Z.points]
    return np.concatenate([squared_norms(block) for block in row_blocks(Z)])


def column_sizes(Z: Array | Pairs) -> Array:
    """The size of each column's largest entry."""
    return np.max([np.abs(block).max(axis=0) for block in row_blocks(Z)], axis=0)


def gram_of(Z: Array | Pairs) -> Array:
    """Z^T Z."""
    if isinstance(Z, Pairs) and Z.basis is None:
        return Z.gram(np.ones(len(Z)))
    # In a basis, a row may be a small remainder of its z, which only its own entries can show.
    total = np.zeros((Z.shape[1], Z.shape[1]))
    for block in row_blocks(Z):
        total += block.T @ block
    return total


def inner_products(Z: Array | Pairs) -> Array:
    """Z Z^T. For two pairs it is x_i . x_j, times the classes that they share, with signs."""
    if not isinstance(Z, Pairs) or Z.basis is not None or Z.scales is not None:
        return stored(Z) @ stored(Z).T
    identity = np.eye(Z.classes)
    signs = identity[Z.labels[Z.points]] - identity[Z.rivals]
    return dense(Z.X @ Z.X.T)[np.ix_(Z.points, Z.points)] * (signs @ signs.T)


def compressed(Z: Array | Pairs) -> Array:
    """An array with Z's row space, singular values and lengths of columns.

    For a Pairs it is R in Z = Q R, which is built up a block at a time.
    """
    if not isinstance(Z, Pairs):
        return Z
    R = np.zeros((0, Z.shape[1]))
    for block in row_blocks(Z):
        R = np.asarray(np.linalg.qr(np.vstack([R, block]), mode="r"))
    return R
