"""Any number of classes, by one SVM for each pair of them and a vote.

The layout is LIBSVM's, which scikit-learn shares. Pairs come in the order (0, 1), (0, 2), ...,
(1, 2), ..., and a positive value is a vote for the pair's first class. That is the opposite of a
Solution, where the class that sorts last is positive.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._numerics.kernel_sums import kernel_sums
from svmscratch._utils.arrays import Array, Matrix, as_matrix, dense
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError, NotSeparableError
from svmscratch.kernels import Kernel, Linear, Precomputed, as_kernel
from svmscratch.problem import Problem, as_labels, as_weights, sorted_classes
from svmscratch.solution import Solution
from svmscratch.solvers import solve

# The number of SVMs grows as the square of this. More classes are probably a numeric target.
MOST_CLASSES = 1000
VALUES_AT_ONCE = 2**22  # coefficients or pair values held while predicting: 32 MB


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

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes)), 2))

    def pair_values(self, X: Any) -> Array:
        """f(x), with a row for each row of X and a column for each pair."""
        X = as_matrix(X, copy=False)
        if X.shape[1] != self.features:
            raise InputError(
                f"X has {X.shape[1]} columns, but the model was trained on {self.features}. "
                "Give the same columns, in the same order."
            )
        values = self._kernel_values(X) if self.w is None else X @ self.w.T + self.intercepts
        if not np.isfinite(values).all():
            raise InputError("The decision values overflow float64. Check the data's units.")
        return values

    def _kernel_values(self, X: Matrix) -> Array:
        values = np.tile(self.intercepts, (X.shape[0], 1))
        weights, step = self.by_pair(), max(1, VALUES_AT_ONCE // len(self.intercepts))
        for rows in (slice(i, i + step) for i in range(0, len(self.support), step)):
            part = weights[rows]
            pairs = np.unique(part.indices)
            if isinstance(self.kernel, Precomputed):
                values += dense(X[:, self.support[rows]] @ part)
            elif len(pairs):
                vectors = self.support_vectors[rows]
                values[:, pairs] += kernel_sums(self.kernel, X, vectors, dense(part[:, pairs]))
        return values

    def vote(self, pair_values: Array) -> Array:
        """The index of each row's winning class. Of tied classes, the first wins."""
        votes = np.zeros((len(pair_values), len(self.classes)), dtype=int)
        for values, (first, second) in zip(pair_values.T, self.pairs, strict=True):
            votes[:, first] += values > 0
            votes[:, second] += values <= 0
        return votes.argmax(axis=1)

    def predict(self, X: Any) -> Array:
        X, step = as_matrix(X, copy=False), max(1, VALUES_AT_ONCE // len(self.intercepts))
        winners = [self.vote(self.pair_values(X[i : i + step])) for i in range(0, X.shape[0], step)]
        return self.classes[np.concatenate(winners)]

    def by_pair(self) -> Matrix:
        """The coefficients, sparse, with a row per support vector and a column per pair."""
        k = len(self.classes)
        place, vector = self.coefficients.nonzero()
        own = np.repeat(np.arange(k), self.support_counts)[vector]
        other = place + (place >= own)
        first, second = np.minimum(own, other), np.maximum(own, other)
        pair = first * (2 * k - first - 1) // 2 + second - first - 1
        entries = (self.coefficients[place, vector], (vector, pair))
        return sparse.csr_array(entries, shape=(len(self.support), len(self.intercepts)))


def fit_pairs(
    X: Any,
    y: Any,
    C: float,
    kernel: Any,
    intercept: bool = True,
    sample_weight: Any = None,
    *,
    keep_solutions: bool = False,
    solver: Callable[..., Solution] = solve,
    progress: Progress = silent,
    **options: Any,
) -> tuple[Classifier, list[Solution]]:
    """Solve every pair, passing `options` to `solver`. A Solution holds a copy of its pair's rows.

    A class whose weights are all zero is left out.
    """
    X = as_matrix(X, copy=False)
    y, kernel = as_labels(y, X.shape[0]), as_kernel(kernel, X)
    weights = np.ones(len(y)) if sample_weight is None else as_weights(sample_weight, len(y))
    classes = _classes(y[weights > 0])
    members = [np.flatnonzero(y == label) for label in classes]
    if isinstance(kernel, Precomputed) and X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed kernel X must be square, but has shape {X.shape}.")

    pairs = list(combinations(range(len(classes)), 2))
    solutions, found = [], []
    for done, (first, second) in enumerate(pairs):
        rows = np.sort(np.concatenate([members[first], members[second]]))
        part = X if len(rows) == len(y) else X[rows]
        part = part[:, rows] if isinstance(kernel, Precomputed) and part is not X else part
        problem = Problem(part, y[rows], C, kernel, intercept, weights[rows])
        if len(pairs) > 1:
            progress("Pairs of classes", done, len(pairs))
        try:
            solution = solver(problem, progress=silent if len(pairs) > 1 else progress, **options)
        except NotSeparableError as error:
            raise _in_all_rows(error, problem, rows, len(y)) from None
        found.append(
            _Found(
                rows[solution.support], -solution.beta[solution.support], -solution.b, solution.w
            )
        )
        solutions += [solution] * keep_solutions
    return _assemble(X, kernel, classes, members, found), solutions


@dataclass(frozen=True)
class _Found:
    rows: Array
    coefficients: Array
    intercept: float
    w: Array | None  # in the Solution's sign


def _classes(labels: Array) -> Array:
    classes = sorted_classes(labels)
    if len(classes) < 2:
        raise InputError(
            f"y has only 1 class ({classes[0]}) among the rows whose weight is not zero. "
            "A classifier needs two or more."
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"y has {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. "
            "Check that it is the label and not a measurement."
        )
    return classes


def _assemble(
    X: Matrix, kernel: Kernel, classes: Array, members: list[Array], found: list[_Found]
) -> Classifier:
    used = np.zeros(X.shape[0], dtype=bool)
    used[np.concatenate([pair.rows for pair in found])] = True
    groups = [rows[used[rows]] for rows in members]
    support = np.concatenate(groups)
    column = np.zeros(X.shape[0], dtype=int)
    column[support] = np.arange(len(support))
    coefficients = np.zeros((len(classes) - 1, len(support)))
    for pair, (first, second) in zip(found, combinations(range(len(classes)), 2), strict=True):
        place = np.where(pair.coefficients > 0, second - 1, first)
        coefficients[place, column[pair.rows]] = pair.coefficients
    return Classifier(
        classes,
        kernel,
        X.shape[1],
        support,
        np.array([len(group) for group in groups]),
        np.zeros((len(support), 0)) if isinstance(kernel, Precomputed) else X[support],
        coefficients,
        np.array([pair.intercept for pair in found]) + 0.0,
        -np.array([pair.w for pair in found]) if isinstance(kernel, Linear) else None,
    )


def _in_all_rows(error: NotSeparableError, pair: Problem, rows: Array, n: int) -> NotSeparableError:
    if len(rows) == n:
        return error
    certificate = np.zeros(n)
    certificate[rows] = error.certificate
    first, second = pair.classes
    return NotSeparableError(
        f"Classes {first} and {second} are not separable. Use a finite C, such as C=1.", certificate
    )
