"""One-against-one classification: an SVM for each pair of classes, and a vote among them.

A `Classifier` predicts. `fitting/` makes one.

The layout is LIBSVM's, which scikit-learn shares. Pairs come in the order (0, 1), (0, 2), ...,
(1, 2), ..., and a positive value is a vote for the pair's first class. That is the opposite of a
Solution, where the class that sorts last is positive.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmscratch._numerics.expansion import Expansion
from svmscratch._numerics.linear_weights import LinearWeights
from svmscratch._utils.arrays import Array, Matrix, is_sparse, read_only
from svmscratch.coupling import couple, pair_members
from svmscratch.decision import fields_of, with_columns
from svmscratch.errors import InputError, Option
from svmscratch.kernels import Kernel, Linear

# The number of SVMs grows as the square of this. More classes are probably a numeric target.
MOST_CLASSES = 1000
# A class is in few of the pairs, so matrices with a row or column for each pair are mostly zeros.
# With up to this many classes, a dense product with them is still the quicker.
FEW_CLASSES = 12
# The exponent in a pair's probability is limited to this size, which changes it by under 1e-43.
LARGEST_EXPONENT = 100.0


def vote(pair_values: Array, classes: int) -> Array:
    """The index of each row's winning class. Of tied classes, the first wins.

    `pair_values` has a row for each point and a column for each pair.
    """
    return _count_votes(pair_values > 0, classes).argmax(axis=1)


def _count_votes(first_wins: Array, classes: int) -> Array:
    """Each row's votes for each class, given whether the first class of each pair wins it."""
    # The counts are exact in either type. BLAS needs floats, and SciPy is quicker with integers.
    dtype = np.float32 if classes <= FEW_CLASSES else np.int16
    # If every pair went to its second class, class c would have c votes. Each pair that goes to its
    # first class moves one vote.
    return _net_totals(first_wins.astype(dtype), classes) + np.arange(classes, dtype=dtype)


def _net_totals(pair_values: Array, classes: int) -> Array:
    """For each row and class, the sum of its pairs' values, negated where it is the second."""
    return (_signs(classes, pair_values.dtype) @ pair_values.T).T


@lru_cache(maxsize=8)
def _signs(classes: int, dtype: np.dtype) -> Matrix:
    """A column for each pair, with +1 in the row of its first class and -1 in its second's."""
    pairs = _pairs_of_each_class(classes)
    is_second = np.tri(classes, classes - 1, k=-1, dtype=bool)
    signs = _sparse_rows(np.where(is_second, -1, 1).astype(dtype), pairs, pairs.size // 2)
    return read_only(signs.toarray()) if classes <= FEW_CLASSES else signs


def _sparse_rows(entries: Array, columns: Array, width: int) -> Matrix:
    """The CSR matrix whose row r has entries[r, i] in column columns[r, i]."""
    index = np.int32 if entries.size <= np.iinfo(np.int32).max else np.int64
    starts = np.arange(len(entries) + 1, dtype=index) * entries.shape[1]
    return sparse.csr_array((entries.flatten(), columns.flatten(), starts), (len(entries), width))


@lru_cache(maxsize=4)
def _pairs_of_each_class(classes: int) -> Array:
    """Row c has the numbers of the pairs of class c with each other class, in order."""
    first, second = pair_members(classes)
    table = np.empty((classes, classes - 1), dtype=np.int32)
    table[first, second - 1] = np.arange(len(first))  # A row skips its own class.
    table[second, first] = np.arange(len(first))
    return read_only(table)


def _sigmoid(values: Array, A: Array, B: Array) -> Array:
    """Platt's 1 / (1 + exp(A f + B)), written over the values f."""
    with np.errstate(over="ignore"):
        values *= A
    values += B
    # Coupling clips long before this limit, and exp is slow where it overflows or underflows.
    np.exp(values.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT, out=values), out=values)
    values += 1
    return np.reciprocal(values, out=values)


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
    w: Matrix | None  # the solver's own w, for the pairs where it is kept. Read `weights`.
    sigmoids: Array | None = None  # each pair's A and B, if it has probabilities
    pairs_with_w: Array | None = None  # the pair of each row of w, unless every pair has a row

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes)), 2))

    @property
    def weights(self) -> Matrix | None:
        """Each pair's w as a row, in CSR form for sparse data. None unless the kernel is linear."""
        linear = self._expansion.linear
        return linear.matrix() if linear else None

    def weights_of(self, pair: int) -> Matrix | None:
        """One row of `weights`, without making the others."""
        linear = self._expansion.linear
        return linear.row(pair) if linear else None

    def with_weights(self, own: dict[int, Matrix]) -> Self:
        """The same classifier, given the solver's own w for some pairs, each as one row.

        A w is kept only if rebuilding it from the support vectors would lose digits.
        """
        if not own:
            return self
        pairs = np.array(sorted(own))
        rows = [own[pair].reshape(1, -1) for pair in pairs]
        linear = self._linear_weights(self._beta())
        if is_sparse(self.support_vectors):
            w = sparse.vstack([linear.like_vectors(row) for row in rows], format="csr")
        else:
            w = np.vstack(rows)
        kept = np.flatnonzero(linear.matter(pairs, w, scale=1.0))  # The margin is at f = 1.
        return replace(self, w=w[kept] if len(kept) else None, pairs_with_w=pairs[kept])

    def without_redundant_weights(self) -> Self:
        """If every pair has a row of w, drop those that the support vectors rebuild exactly."""
        if self.w is None or self.pairs_with_w is not None:
            return self
        linear = self._linear_weights(self._beta())
        w = linear.like_vectors(self.w)
        kept = np.flatnonzero(linear.differ(w))
        return replace(self, w=w[kept] if len(kept) else None, pairs_with_w=kept)

    def pair_values(self, X: Any) -> Array:
        """f(x), with a row for each row of X and a column for each pair."""
        return self._expansion.evaluate(with_columns(X, self.features))

    def predict(self, X: Any) -> Array:
        """The winning class for each row of X."""
        return self.classes[self.winners(X)]

    def winners(self, X: Any) -> Array:
        """The index of the winning class for each row of X."""
        X = with_columns(X, self.features)
        return self._expansion.evaluate(X, lambda values: vote(values, len(self.classes)))

    def class_scores(self, X: Any) -> Array:
        """A column for each class: its votes, plus a fraction that grows with its pairs' values.

        This is scikit-learn's "ovr" decision function, where f = 0 votes for the first class.
        """
        k = len(self.classes)

        def scores(values: Array) -> Array:
            totals = _net_totals(values, k)
            # The totals are mapped into (-1/3, 1/3), so they break ties but never outweigh a vote.
            fractions = totals / (3 * (np.abs(totals) + 1))
            return np.ascontiguousarray(_count_votes(values >= 0, k) + fractions)

        return self._expansion.evaluate(with_columns(X, self.features), scores)

    def probabilities(self, X: Any) -> Array:
        """A column for each class. The likeliest class is not always the one with most votes."""
        if self.sigmoids is None:
            raise InputError(
                "This model has no probabilities. Fit it with ", Option("probability", True), "."
            )
        A, B = self.sigmoids.T

        def coupled(values: Array) -> Array:
            return couple(_sigmoid(values, A, B), len(self.classes))

        return self._expansion.evaluate(with_columns(X, self.features), coupled)

    def by_pair(self) -> Matrix:
        """The coefficients, sparse, with a row per support vector and a column per pair."""
        pairs = self._pairs_of_each_vector()
        matrix = _sparse_rows(self.coefficients.T, pairs, len(self.intercepts))
        matrix.eliminate_zeros()
        return matrix

    def _pairs_of_each_vector(self) -> Array:
        """The pair that each entry of the transposed coefficients belongs to."""
        return _pairs_of_each_class(len(self.classes)).repeat(self.support_counts, axis=0)

    def _beta(self) -> Matrix:
        """The coefficients, with a row per pair and a column per support vector."""
        if len(self.classes) > FEW_CLASSES:
            return self.by_pair().T.tocsr()
        beta = np.zeros((len(self.intercepts), len(self.support)))
        beta[self._pairs_of_each_vector().T, np.arange(len(self.support))] = self.coefficients
        return beta

    def _linear_weights(self, beta: Matrix) -> LinearWeights:
        pairs = np.arange(len(self.intercepts)) if self.pairs_with_w is None else self.pairs_with_w
        return LinearWeights(self.support_vectors, beta, self.intercepts, pairs, self.w)

    @cached_property
    def _expansion(self) -> Expansion:
        beta = self._beta()
        vectors = self.support_vectors
        linear = None
        if isinstance(self.kernel, Linear):
            # A model is loaded from its file in this form, so the two predict exactly the same.
            linear = self.without_redundant_weights()._linear_weights(beta)
        return Expansion(self.kernel, self.support, vectors, beta, self.intercepts, linear)

    def __getstate__(self) -> dict[str, Any]:
        return fields_of(self)
