"""One-against-one classification: an SVM for each pair of classes, and a vote among them.

A `Classifier` predicts. `fitting/` makes one.

The layout is LIBSVM's, which scikit-learn shares. Pairs come in the order (0, 1), (0, 2), ...,
(1, 2), ..., and a positive value is a vote for the pair's first class. That is the opposite of a
Solution, where the class that sorts last is positive.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from svmscratch._numerics.kernel_sums import kernel_sums
from svmscratch._utils.arrays import Array, Matrix, as_matrix, dense
from svmscratch.coupling import couple
from svmscratch.decision import finite, with_columns
from svmscratch.errors import InputError, Option
from svmscratch.kernels import Kernel, Precomputed

# The number of SVMs grows as the square of this. More classes are probably a numeric target.
MOST_CLASSES = 1000
# Prediction holds this many coefficients or pair values at a time, which take 32 MB.
PAIR_VALUES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """What prediction needs, without the training data."""

    classes: Array
    kernel: Kernel
    features: int
    support: Array  # the training rows that are support vectors of any pair, grouped by class
    support_counts: Array  # how many each class has
    support_vectors: Matrix  # those rows; no columns if the kernel is precomputed
    # Column v holds y alpha of support vector v against each other class, in order.
    coefficients: Array
    intercepts: Array  # b for each pair
    w: Array | None  # a row for each pair, if the kernel is linear
    sigmoids: Array | None = None  # each pair's A and B, if it has probabilities

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes)), 2))

    def pair_values(self, X: Any) -> Array:
        """f(x), with a row for each row of X and a column for each pair."""
        X = with_columns(X, self.features)
        if self.w is None:
            return finite(self._values_from_kernel(X))
        return finite(X @ self.w.T + self.intercepts)

    def _values_from_kernel(self, X: Matrix) -> Array:
        """Add up the support vectors' terms, for a slice of the support vectors at a time."""
        values = np.tile(self.intercepts, (X.shape[0], 1))
        coefficients = self.by_pair()
        for some in _slices(len(self.support), values_each=len(self.intercepts)):
            weights = coefficients[some]
            pairs = np.unique(weights.indices)  # those that these support vectors are in
            if isinstance(self.kernel, Precomputed):
                values += dense(X[:, self.support[some]] @ weights)
            elif len(pairs):
                vectors = self.support_vectors[some]
                values[:, pairs] += kernel_sums(self.kernel, X, vectors, dense(weights[:, pairs]))
        return values

    def vote(self, pair_values: Array) -> Array:
        """The index of each row's winning class. Of tied classes, the first wins."""
        return self.count_votes(pair_values > 0).argmax(axis=1)

    def count_votes(self, first_wins: Array) -> Array:
        """Each row's votes for each class, given whether the first class of each pair wins it."""
        n = len(first_wins)
        k = len(self.classes)
        first, second = np.triu_indices(k, 1)
        winners = np.where(first_wins, first, second)
        # Number the cells of the n by k table of votes, and count how often each is chosen.
        cells = k * np.arange(n)[:, None] + winners
        return np.bincount(cells.ravel(), minlength=n * k).reshape(n, k)

    def predict(self, X: Any) -> Array:
        """The winning class for each row of X."""
        X = as_matrix(X, copy=False)
        winners = []
        for rows in _slices(X.shape[0], values_each=len(self.intercepts)):
            winners.append(self.vote(self.pair_values(X[rows])))
        return self.classes[np.concatenate(winners)]

    def probabilities(self, X: Any) -> Array:
        """A column for each class. The likeliest class is not always the one with most votes."""
        if self.sigmoids is None:
            raise InputError(
                "This model has no probabilities. Fit it with ", Option("probability", True), "."
            )
        X = as_matrix(X, copy=False)
        k = len(self.classes)
        A, B = self.sigmoids.T
        parts = []
        for rows in _slices(X.shape[0], values_each=k**2):
            first_wins = expit(-(A * self.pair_values(X[rows]) + B))
            parts.append(couple(first_wins, k))
        return np.concatenate(parts)

    def by_pair(self) -> Matrix:
        """The coefficients, sparse, with a row per support vector and a column per pair."""
        k = len(self.classes)
        row, vector = self.coefficients.nonzero()
        own_class = np.repeat(np.arange(k), self.support_counts)[vector]
        other_class = np.where(row < own_class, row, row + 1)  # The rows skip its own class.
        first, second = np.minimum(own_class, other_class), np.maximum(own_class, other_class)
        pairs_of_earlier_classes = first * (2 * k - first - 1) // 2
        pair = pairs_of_earlier_classes + second - first - 1
        entries = (self.coefficients[row, vector], (vector, pair))
        return sparse.csr_array(entries, shape=(len(self.support), len(self.intercepts)))


def _slices(count: int, values_each: int) -> list[slice]:
    """range(count) in slices, each short enough to need at most PAIR_VALUES_AT_ONCE values."""
    step = max(1, PAIR_VALUES_AT_ONCE // values_each)
    return [slice(i, i + step) for i in range(0, count, step)]
