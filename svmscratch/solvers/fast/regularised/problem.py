"""The linear SVMs of LIBLINEAR, as one problem:

    minimise    penalty(w) + sum(C_i loss_i)

The penalty is |w|^2 / 2, or the sum of |w_j|. Each row wants its score w.x_i in an interval: at
least 1 or at most -1 for a classifier, and within epsilon of y_i for a regression. Its loss is the
score's distance from that interval, which is the hinge, or else the square of that distance.

There is no b. An intercept is the weight of a constant feature, and so is penalised like the rest.

The dual has a variable beta_i for each row, which for a classifier is y_i alpha_i. It is positive
if the row pushes its score up, and negative if it pushes it down. With the L2 penalty, the optimum
has w = X.T beta.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, is_sparse


@dataclass(frozen=True, eq=False)
class Features:
    """X, and the value of a constant last feature, or 0 for none. Several SVMs may share them."""

    X: Matrix
    constant: float = 0.0

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and of weights."""
        n, d = self.X.shape
        return n, d + 1 if self.constant else d

    @cached_property
    def matrix(self) -> Matrix:
        """X with the constant as a column."""
        if not self.constant:
            return self.X
        column = np.full((self.X.shape[0], 1), self.constant)
        if is_sparse(self.X):
            return sparse.hstack([self.X, sparse.csr_array(column)], format="csr")
        return np.hstack([self.X, column])

    @cached_property
    def by_columns(self) -> Matrix:
        """`matrix`, stored by columns if it is sparse."""
        return self.matrix.tocsc() if is_sparse(self.X) else self.matrix

    def mean_squared_length(self) -> float:
        """The mean of |x|^2 over the rows of X."""
        values = self.X.data if is_sparse(self.X) else self.X.ravel()
        return float(values @ values / self.X.shape[0])

    def scores(self, w: Array) -> Array:
        """matrix @ w, without that copy of X."""
        if not self.constant:
            return self.X @ w
        return self.X @ w[:-1] + self.constant * w[-1]

    def combination(self, beta: Array) -> Array:
        """matrix.T @ beta, without that copy of X."""
        if not self.constant:
            return self.X.T @ beta
        return np.append(self.X.T @ beta, self.constant * beta.sum())


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """The problem at the top of this file."""

    features: Features
    y: Array  # -1 or +1 for a classifier
    C: Array  # a positive number for each row
    squared: bool = False
    l1: bool = False  # This is only solved with the squared loss.
    epsilon: float | None = None  # None makes it a classifier.

    @cached_property
    def low(self) -> Array:
        """The lowest score at which each row has no loss."""
        if self.epsilon is None:
            return np.where(self.y > 0, 1.0, -np.inf)
        return self.y - self.epsilon

    @cached_property
    def high(self) -> Array:
        """The highest score at which each row has no loss."""
        if self.epsilon is None:
            return np.where(self.y < 0, -1.0, np.inf)
        return self.y + self.epsilon

    @cached_property
    def cap(self) -> Array:
        """The largest |beta_i|, which is the steepest slope of C_i loss_i."""
        return np.full(len(self.C), np.inf) if self.squared else self.C

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The lower and the upper bound of each beta_i."""
        if self.epsilon is None:
            return np.where(self.y < 0, -self.cap, 0.0), np.where(self.y > 0, self.cap, 0.0)
        return -self.cap, self.cap
