"""One-against-one classification: an SVM for each pair of classes, and a vote among them.

`fit_pairs` fits the SVMs, and returns a `Classifier`, which predicts.

The layout is LIBSVM's, which scikit-learn shares. Pairs come in the order (0, 1), (0, 2), ...,
(1, 2), ..., and a positive value is a vote for the pair's first class. That is the opposite of a
Solution, where the class that sorts last is positive.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from svmscratch._utils.advice import USE_A_FINITE_C
from svmscratch._utils.arrays import Array, as_matrix
from svmscratch._utils.progress import Progress, silent
from svmscratch.base_problem import as_weights
from svmscratch.decision import support_rows
from svmscratch.errors import InputError, Message, NotSeparableError, Option
from svmscratch.fitting.pairs import Answers, Pairs, solve_together
from svmscratch.fitting.probabilities import fit_sigmoid, held_out_values
from svmscratch.kernels import Precomputed, as_kernel
from svmscratch.multiclass import MOST_CLASSES, Classifier
from svmscratch.problem import Problem, as_labels, sorted_classes
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.small import checked, solve_small, suits
from svmscratch.solvers.solve import solve

FOLD_TOL = 1e-3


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
    """Solve the SVM of every pair of classes, passing `options` to `solver`.

    A class whose weights are all zero is left out. With `nu`, each pair is a NuProblem and C is not
    used. With `probability`, each also gets a sigmoid, from folds that `seed` shuffles. With
    `together`, the small pairs are solved at once in compiled code, and `solver` gets the rest.
    The second result is empty unless `keep_solutions`, as a Solution has a copy of its pair's rows.
    """
    pairs = _checked_pairs(X, y, C if nu is None else 1.0, nu, kernel, intercept, sample_weight)
    answers = Answers(pairs)
    settings = Options(**options)
    together = together and suits(pairs.kernel, intercept, settings)
    if together:
        solve_together(pairs, answers, replace(settings, progress=progress))

    # With several pairs, progress is counted in pairs and not in one solver's steps.
    solver = partial(solver, progress=silent if pairs.count > 1 else progress, **options)
    random = np.random.default_rng(seed) if probability else None
    solved_alone: dict[int, Solution] = {}
    sigmoids = []
    to_visit = range(pairs.count) if probability else np.flatnonzero(~answers.known).tolist()
    for pair in to_visit:
        if pairs.count > 1:
            progress("Pairs of classes", pair, pairs.count)
        if answers.known[pair]:
            solution = answers.solution(pairs, pair)
        else:
            solution = _solve_alone(pairs, pair, solver)
            answers.record(pairs, pair, solution)
            if keep_solutions:
                solved_alone[pair] = solution
        if random is not None:
            fold_options = replace(settings, tol=settings.tol or FOLD_TOL)
            sigmoids.append(_sigmoid(solution, solver, fold_options, together, random))

    classifier = _classifier(pairs, answers, np.array(sigmoids) if probability else None)
    kept = pairs.count if keep_solutions else 0
    return classifier, PairSolutions(pairs, answers, solved_alone, kept)


class PairSolutions:
    """The Solutions of `count` pairs.

    `alone` has those that were solved one at a time. The Solution of a pair that was solved
    together with others is built from `answers`, and checked, only when it is read.
    """

    def __init__(self, pairs: Pairs, answers: Answers, alone: dict[int, Solution], count: int):
        self.pairs = pairs
        self.answers = answers
        self.alone = alone
        self.count = count
        if count:
            # The caller may change X before a Solution is read, so keep a copy. A single pair that
            # was solved alone may have made one already.
            has_copy = count == len(alone) == 1 and alone[0].problem.n == len(pairs.y)
            self.pairs = replace(pairs, X=alone[0].problem.X if has_copy else pairs.X.copy())

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Solution]:
        for pair in range(self.count):
            if pair in self.alone:
                yield self.alone[pair]
            else:
                yield checked(self.answers.solution(self.pairs, pair))


def _checked_pairs(
    X: Any, y: Any, C: float, nu: float | None, kernel: Any, intercept: bool, sample_weight: Any
) -> Pairs:
    """The arguments as Pairs, or an InputError."""
    X = as_matrix(X, copy=False)
    y = as_labels(y, X.shape[0])
    kernel = as_kernel(kernel, X)
    weights = np.ones(len(y)) if sample_weight is None else as_weights(sample_weight, len(y))
    classes = _checked_classes(y[weights > 0])
    labels = np.searchsorted(classes[:-1], y)  # Without the last class, no index is out of range.
    labels[classes[labels] != y] = -1  # These rows are of a class that has no weight.
    if isinstance(kernel, Precomputed) and X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed kernel X must be square, but has shape {X.shape}.")
    if nu is not None and not intercept:
        raise InputError(
            "nu-SVC needs an intercept. Keep it, or give ",
            Option("C"),
            " in place of ",
            Option("nu"),
            ".",
        )
    pairs = Pairs(X, y, weights, labels, classes, C, nu, kernel, intercept)
    if nu is not None:
        # The most uneven pair allows the smallest nu. Building its problem raises if nu is larger.
        has_class = labels >= 0
        class_totals = np.bincount(labels[has_class], weights[has_class])
        by_total = np.argsort(class_totals)
        pairs.problem(by_total[0], by_total[-1])
    return pairs


def _checked_classes(labels: Array) -> Array:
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


def _solve_alone(pairs: Pairs, pair: int, solver: Callable[..., Solution]) -> Solution:
    first, second = pairs.members[:, pair]
    problem = pairs.problem(first, second)
    try:
        return solver(problem)
    except NotSeparableError as error:
        rows = pairs.rows(first, second)
        raise _renumbered(error, problem.classes, rows, len(pairs.y)) from None


def _renumbered(error: NotSeparableError, classes: Array, rows: Array, n: int) -> NotSeparableError:
    """One pair's error, naming its two classes, with a certificate for all n rows of the data."""
    if len(rows) == n:
        return error
    certificate = np.zeros(n)
    certificate[rows] = error.certificate
    first, second = classes
    way_out = Message(USE_A_FINITE_C, ".")
    if not error.proved:
        message = Message(
            f"The margin between classes {first} and {second}, if there is one, is too thin for "
            "float64: to rounding, they are not separable. ",
            way_out,
        )
        return NotSeparableError(message, certificate)
    exact = np.full(n, Fraction(0))
    exact[rows] = error.exact
    message = Message(f"Classes {first} and {second} are not separable. ", way_out)
    return NotSeparableError(message, certificate, proved=True, exact=exact.tolist())


def _sigmoid(
    solution: Solution,
    solver: Callable[..., Solution],
    options: Options,
    compiled: bool,
    random: np.random.Generator,
) -> tuple[float, float]:
    """Platt's A and B for one pair, with LIBSVM's signs, from cross-validation on its rows."""

    def solve_fold(fold: Problem) -> Solution:
        found = solve_small(fold, options) if compiled else None
        return found or solver(fold, tol=options.tol)

    # A fold may not allow the same nu, so nu-SVC uses the C that gives the same answer.
    fitted: Any = solution.problem
    C = fitted.C if isinstance(fitted, Problem) else solution.C
    problem = Problem(fitted.X, fitted.y, C, fitted.kernel, fitted.intercept, fitted.sample_weight)
    values = held_out_values(problem, solve_fold, random)[problem.rows]
    in_first_class = problem.signs[problem.rows] < 0
    # LIBSVM's f is positive for the first class, which is the opposite of a Solution's.
    return fit_sigmoid(-values, in_first_class)


def _classifier(pairs: Pairs, answers: Answers, sigmoids: Array | None) -> Classifier:
    """The answers with LIBSVM's signs. Writing 0.0 - x for -x keeps a zero from becoming -0."""
    support = np.flatnonzero(answers.beta.any(axis=0))
    support = support[np.argsort(pairs.labels[support], kind="stable")]
    return Classifier(
        classes=pairs.classes,
        kernel=pairs.kernel,
        features=pairs.X.shape[1],
        support=support,
        support_counts=np.bincount(pairs.labels[support], minlength=len(pairs.classes)),
        support_vectors=support_rows(pairs.kernel, pairs.X, support),
        coefficients=0.0 - answers.beta.take(support, axis=1),
        intercepts=0.0 - answers.b,
        w=None if answers.w is None else -answers.w,
        sigmoids=sigmoids,
    )
