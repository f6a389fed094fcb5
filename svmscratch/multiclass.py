"""Any number of classes, by one SVM for each pair of them and a vote.

The layout is LIBSVM's, which scikit-learn shares. Pairs come in the order (0, 1), (0, 2), ...,
(1, 2), ..., and a positive value is a vote for the pair's first class. That is the opposite of a
Solution, where the class that sorts last is positive.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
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
from svmscratch.kernels import Kernel, Precomputed, as_kernel
from svmscratch.pairs import Answers, Pairs, solve_together
from svmscratch.probability import couple, fit_sigmoid, held_out_values
from svmscratch.problem import Problem, as_labels, sorted_classes
from svmscratch.solution import Solution
from svmscratch.solvers import solve
from svmscratch.solvers.methods import Options
from svmscratch.solvers.small import checked, solve_small, suits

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
    together: bool = False,
    solver: Callable[..., Solution] = solve,
    progress: Progress = silent,
    **options: Any,
) -> tuple[Classifier, "PairSolutions"]:
    """Solve every pair, passing `options` to `solver`. A Solution holds a copy of its pair's rows.

    A class whose weights are all zero is left out. With `nu`, each pair is a NuProblem and C is not
    used. With `probability`, each also gets a sigmoid, from folds that `seed` shuffles. With
    `together`, the small pairs are solved at once in compiled code, and `solver` gets the rest.
    """
    pairs = _pairs(X, y, C if nu is None else 1.0, nu, kernel, intercept, sample_weight)
    answers, count, settings = Answers(pairs), pairs.members.shape[1], Options(**options)
    if together := together and suits(pairs.kernel, intercept, settings):
        solve_together(pairs, answers, replace(settings, progress=progress))

    solver = partial(solver, progress=silent if count > 1 else progress, **options)
    alone: dict[int, Solution] = {}
    sigmoids, random = [], np.random.default_rng(seed) if probability else None
    for pair in np.flatnonzero(~answers.known | probability).tolist():
        if count > 1:
            progress("Pairs of classes", pair, count)
        if answers.known[pair]:
            solution = answers.solution(pairs, pair)
        else:
            answers.record(pairs, pair, solution := _solve_alone(pairs, pair, solver))
            alone |= {pair: solution} if keep_solutions else {}
        if random is not None:
            folds = replace(settings, tol=settings.tol or FOLD_TOL)
            sigmoids.append(_sigmoid(solution, solver, folds, together, random))
    model = _assemble(pairs, answers, np.array(sigmoids) if probability else None)
    return model, PairSolutions(pairs, answers, alone, count * keep_solutions)


class PairSolutions:
    """Each pair's Solution. One that was solved with the others is made and checked when read."""

    def __init__(self, pairs: Pairs, answers: Answers, alone: dict[int, Solution], count: int):
        self.answers, self.alone, self.count, self.pairs = answers, alone, count, pairs
        if count:  # The caller may change X before then.
            whole = count == len(alone) == 1 and alone[0].problem.n == len(pairs.y)
            self.pairs = replace(pairs, X=alone[0].problem.X if whole else pairs.X.copy())

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Solution]:
        for pair in range(self.count):
            yield self.alone.get(pair) or checked(self.answers.solution(self.pairs, pair))


def _pairs(
    X: Any, y: Any, C: float, nu: float | None, kernel: Any, intercept: bool, sample_weight: Any
) -> Pairs:
    """The arguments, checked."""
    X = as_matrix(X, copy=False)
    y, kernel = as_labels(y, X.shape[0]), as_kernel(kernel, X)
    weights = np.ones(len(y)) if sample_weight is None else as_weights(sample_weight, len(y))
    classes = _classes(y[weights > 0])
    labels = np.searchsorted(classes[:-1], y)
    labels[classes[labels] != y] = -1
    if isinstance(kernel, Precomputed) and X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed kernel X must be square, but has shape {X.shape}.")
    if nu is not None and not intercept:
        raise InputError("nu-SVC needs an intercept. Keep it, or give C in place of nu.")
    pairs = Pairs(X, y, weights, labels, classes, C, nu, kernel, intercept)
    if nu is not None:  # The most uneven pair sets nu's limit for them all.
        pairs.problem(*np.argsort(np.bincount(labels + 1, weights)[1:])[[0, -1]])
    return pairs


def _solve_alone(pairs: Pairs, pair: int, solver: Callable[..., Solution]) -> Solution:
    problem = pairs.problem(*pairs.members[:, pair])
    try:
        return solver(problem)
    except NotSeparableError as error:
        rows = pairs.rows(*pairs.members[:, pair])
        raise _in_all_rows(error, problem.classes, rows, len(pairs.y)) from None


def _sigmoid(
    solution: Solution,
    solver: Callable[..., Solution],
    options: Options,
    compiled: bool,
    random: np.random.Generator,
) -> tuple[float, float]:
    def solve_fold(fold: Problem) -> Solution:
        return (compiled and solve_small(fold, options)) or solver(fold, tol=options.tol)

    # A fold may not allow the same nu, but it always allows the same C.
    own: Any = solution.problem
    C = own.C if isinstance(own, Problem) else solution.C
    same = Problem(own.X, own.y, C, own.kernel, own.intercept, own.sample_weight)
    values = held_out_values(same, solve_fold, random)[same.rows]
    return fit_sigmoid(-values, same.signs[same.rows] < 0)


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


def _assemble(pairs: Pairs, answers: Answers, sigmoids: Array | None) -> Classifier:
    support = np.flatnonzero(answers.beta.any(axis=0))
    support = support[np.argsort(pairs.labels[support], kind="stable")]
    return Classifier(
        pairs.classes,
        pairs.kernel,
        pairs.X.shape[1],
        support,
        np.bincount(pairs.labels[support], minlength=len(pairs.classes)),
        support_rows(pairs.kernel, pairs.X, support),
        0.0 - answers.beta.take(support, axis=1),
        0.0 - answers.b,
        None if answers.w is None else -answers.w,
        sigmoids,
    )


def _in_all_rows(error: NotSeparableError, pair: Array, rows: Array, n: int) -> NotSeparableError:
    if len(rows) == n:
        return error
    certificate = np.zeros(n)
    certificate[rows] = error.certificate
    first, second = pair
    way_out = "Use a finite C, such as C=1."
    if not error.proved:
        return NotSeparableError(
            f"The margin between classes {first} and {second}, if there is one, is too thin for "
            f"float64: to rounding, they are not separable. {way_out}",
            certificate,
        )
    exact = np.full(n, Fraction(0))
    exact[rows] = error.exact
    message = f"Classes {first} and {second} are not separable. {way_out}"
    return NotSeparableError(message, certificate, proved=True, exact=exact.tolist())
