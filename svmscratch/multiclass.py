"""Any number of classes, by one SVM for each pair of them and a vote.

The layout is LIBSVM's, which scikit-learn shares. Pairs come in the order (0, 1), (0, 2), ...,
(1, 2), ..., and a positive value is a vote for the pair's first class. That is the opposite of a
Solution, where the class that sorts last is positive.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from svmscratch._numerics.kernel_sums import kernel_sums
from svmscratch._utils.arrays import Array, Matrix, as_matrix, dense
from svmscratch._utils.progress import Progress, silent
from svmscratch.base_problem import as_weights
from svmscratch.decision import finite, support_rows, with_columns
from svmscratch.errors import InputError, NotSeparableError
from svmscratch.formulations import NuProblem
from svmscratch.kernels import Kernel, Linear, Precomputed, as_kernel
from svmscratch.probability import couple, fit_sigmoid, held_out_values
from svmscratch.problem import Problem, as_labels, sorted_classes
from svmscratch.solution import Solution
from svmscratch.solvers import solve

# The number of SVMs grows as the square of this. More classes are probably a numeric target.
MOST_CLASSES = 1000
VALUES_AT_ONCE = 2**22  # coefficients or pair values held while predicting: 32 MB
FOLD_TOL = 1e-3  # The folds behind a sigmoid need no more, unless the caller gives a tol.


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
        return finite(self._kernel_values(X) if self.w is None else X @ self.w.T + self.intercepts)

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

    def probabilities(self, X: Any) -> Array:
        """A column for each class. The likeliest class is not always the one with most votes."""
        if self.sigmoids is None:
            raise InputError("This model has no probabilities. Fit it with probability=True.")
        X, k, (A, B) = as_matrix(X, copy=False), len(self.classes), self.sigmoids.T
        step = max(1, VALUES_AT_ONCE // k**2)
        parts = (self.pair_values(X[i : i + step]) for i in range(0, X.shape[0], step))
        return np.concatenate([couple(expit(-(A * values + B)), k) for values in parts])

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
    nu: float | None = None,
    probability: bool = False,
    seed: int = 0,
    keep_solutions: bool = False,
    solver: Callable[..., Solution] = solve,
    progress: Progress = silent,
    **options: Any,
) -> tuple[Classifier, list[Solution]]:
    """Solve every pair, passing `options` to `solver`. A Solution holds a copy of its pair's rows.

    A class whose weights are all zero is left out. With `nu`, each pair is a NuProblem and C is not
    used. With `probability`, each also gets a sigmoid, from folds that `seed` shuffles.
    """
    X = as_matrix(X, copy=False)
    y, kernel = as_labels(y, X.shape[0]), as_kernel(kernel, X)
    weights = np.ones(len(y)) if sample_weight is None else as_weights(sample_weight, len(y))
    classes = _classes(y[weights > 0])
    members = [np.flatnonzero(y == label) for label in classes]
    if isinstance(kernel, Precomputed) and X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed kernel X must be square, but has shape {X.shape}.")
    if nu is not None and not intercept:
        raise InputError("nu-SVC needs an intercept. Keep it, or give C in place of nu.")

    def pair(first: int, second: int) -> tuple[Array, Problem | NuProblem]:
        rows = np.sort(np.concatenate([members[first], members[second]]))
        data = rows_of(X, rows, kernel), y[rows]
        if nu is None:
            return rows, Problem(*data, C, kernel, intercept, weights[rows])
        return rows, NuProblem(*data, nu, kernel, weights[rows])

    if nu is not None and len(classes) > 2:  # The most uneven pair sets nu's limit for them all.
        pair(*np.argsort([weights[rows].sum() for rows in members])[[0, -1]])

    pairs = list(combinations(range(len(classes)), 2))
    solver = partial(solver, progress=silent if len(pairs) > 1 else progress, **options)
    fold_solver = partial(solver, tol=options.get("tol") or FOLD_TOL)
    solutions, found, sigmoids, random = [], [], [], np.random.default_rng(seed)
    for done, (first, second) in enumerate(pairs):
        rows, problem = pair(first, second)
        if len(pairs) > 1:
            progress("Pairs of classes", done, len(pairs))
        try:
            solution = solver(problem)
        except NotSeparableError as error:
            raise _in_all_rows(error, problem.classes, rows, len(y)) from None
        found.append(
            _Found(
                rows[solution.support], -solution.beta[solution.support], -solution.b, solution.w
            )
        )
        solutions += [solution] * keep_solutions
        if probability:  # A fold may not allow the same nu, but it always allows the same C.
            same = Problem(problem.X, problem.y, solution.C, kernel, intercept, weights[rows])
            values = held_out_values(same, fold_solver, random)[same.rows]
            sigmoids.append(fit_sigmoid(-values, same.signs[same.rows] < 0))
    model = _assemble(X, kernel, classes, members, found)
    return replace(model, sigmoids=np.array(sigmoids)) if probability else model, solutions


def rows_of(X: Matrix, rows: Array, kernel: Kernel) -> Matrix:
    """The training data of those sorted rows alone. A precomputed kernel loses columns too."""
    if len(rows) == X.shape[0]:
        return X
    return X[rows][:, rows] if isinstance(kernel, Precomputed) else X[rows]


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
        support_rows(kernel, X, support),
        coefficients,
        np.array([pair.intercept for pair in found]) + 0.0,
        -np.array([pair.w for pair in found]) if isinstance(kernel, Linear) else None,
    )


def _in_all_rows(error: NotSeparableError, pair: Array, rows: Array, n: int) -> NotSeparableError:
    if len(rows) == n:
        return error
    certificate = np.zeros(n)
    certificate[rows] = error.certificate
    first, second = pair
    return NotSeparableError(
        f"Classes {first} and {second} are not separable. Use a finite C, such as C=1.", certificate
    )
