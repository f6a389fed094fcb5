"""The two-class problems inside a problem of many classes, and their answers.

Pairs are numbered (0, 1), (0, 2), ..., (1, 2), ..., and in each the later class is positive.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import ROWS_SAMPLED, Array, Matrix, centred, dense, is_sparse
from svmscratch.base_problem import BaseProblem, Borrowed
from svmscratch.errors import InputError
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import Kernel, Precomputed
from svmscratch.multiclass import MOST_CLASSES
from svmscratch.problem import sorted_classes
from svmscratch.solution import Solution

# A gap between two classes is wide if it is this share of the distance between their means.
WIDE_GAP = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """The data that the pairs share."""

    X: Matrix
    y: Array
    weights: Array
    classes: Array  # those that have some weight
    labels: Array  # the index of each row's class, or -1 if that whole class has no weight
    by_class: Array  # the rows that have weight, sorted by class
    class_sizes: Array  # how many of those each class has

    @classmethod
    def of(cls, X: Matrix, y: Array, weights: Array) -> Self:
        weighted = weights.nonzero()[0]
        classes = _checked_classes(y[weighted])
        labels = classes[:-1].searchsorted(y)  # Without the last class, no index is out of range.
        if len(weighted) < len(y):
            labels[classes[labels] != y] = -1
        weighted_labels = labels[weighted]
        by_class = weighted[weighted_labels.astype(np.int16).argsort(kind="stable")]
        return cls(X, y, weights, classes, labels, by_class, np.bincount(weighted_labels))

    @cached_property
    def members(self) -> Array:
        """A row for each pair: the index of its first class, and that of its second."""
        indices = np.arange(len(self.classes))
        return np.array((indices[:, None] < indices).nonzero()).T

    @property
    def count(self) -> int:
        return len(self.members)

    @cached_property
    def sizes(self) -> Array:
        """How many rows with weight each pair has."""
        return self.class_sizes[self.members[:, 0]] + self.class_sizes[self.members[:, 1]]

    def far_apart(self, pair: int) -> bool:
        """Whether, in a sample of dense rows, a wide gap lies between that pair's classes.

        The rows are measured along the line through the two classes' means.
        """
        ends = self.class_sizes.cumsum()
        samples = []
        for label in self.members[pair]:
            size = self.class_sizes[label]
            rows = self.by_class[ends[label] - size : ends[label] : 1 + size // ROWS_SAMPLED]
            samples.append(self.X[rows])
        with np.errstate(all="ignore"):
            direction = samples[1].mean(axis=0) - samples[0].mean(axis=0)
            gap = (samples[1] @ direction).min() - (samples[0] @ direction).max()
            return bool(gap > WIDE_GAP * (direction @ direction))

    def rows(self, pair: int) -> Array:
        """The rows of the data that are in either of that pair's classes."""
        first, second = self.members[pair]
        return np.flatnonzero((self.labels == first) | (self.labels == second))

    def problem(self, spec: Spec, pair: int, borrow: bool = False) -> BaseProblem:
        """That pair's problem. One that will not be kept may `borrow` the rows."""
        rows = self.rows(pair)
        X = rows_of(self.X, rows, spec.kernel)
        return spec.problem(Borrowed(X) if borrow else X, self.y[rows], self.weights[rows])


class Answers:
    """Every pair's answer, without its rows. It starts at alpha = 0."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        # Column i holds the beta of row i against each other class, in order.
        self.beta = np.zeros((len(pairs.classes) - 1, len(pairs.y)))
        self.b = np.zeros(pairs.count)
        self.iterations = np.zeros(pairs.count, dtype=int)
        # These say whether a batch solved each pair, and whether it left only rounding error.
        self.solved = np.zeros(pairs.count, dtype=bool)
        self.exact = np.zeros(pairs.count, dtype=bool)
        self.sigmoids = np.full((pairs.count, 2), np.nan)
        # For a pair that was solved alone, these are the fields of its Solution and of its `raw`.
        self.alone: dict[int, tuple[dict[str, Any], dict[str, Any] | None]] = {}

    def record(self, pair: int, solution: Solution) -> None:
        """Keep the answer of a pair that was solved alone."""
        self.beta[self._entries(pair)] = solution.beta
        self.b[pair] = solution.b
        self.iterations[pair] = solution.iterations
        raw = None if solution.raw is solution else _without_problem(solution.raw)
        self.alone[pair] = _without_problem(solution), raw

    def pair_beta(self, pair: int) -> Array:
        """That pair's beta, with an entry for each of its rows."""
        return self.beta[self._entries(pair)]

    def own_weights(self) -> dict[int, Matrix]:
        """The solver's own w, for each linear pair that was solved alone."""
        found = {pair: answer["w"] for pair, (answer, _) in self.alone.items()}
        return {pair: w for pair, w in found.items() if w is not None}

    def solution(self, spec: Spec, pair: int, tol: float | None) -> Solution:
        """That pair's Solution. It is not yet checked, unless the pair was solved alone."""
        problem = self.pairs.problem(spec, pair)
        if pair in self.alone:
            answer, raw = self.alone[pair]
            return _with_problem(problem, answer | {"raw": raw and _with_problem(problem, raw)})
        beta = self.pair_beta(pair)
        return Solution(
            problem,
            alpha=np.abs(beta),
            b=self.b[pair] + 0.0,  # Adding 0 turns -0 into 0.
            w=weights_from(problem, beta),
            exact=bool(self.exact[pair]),
            tol=tol,
            iterations=int(self.iterations[pair]),
        )

    def _entries(self, pair: int) -> tuple[Array, Array]:
        """The entries of `beta` that belong to that pair."""
        first, second = self.pairs.members[pair]
        rows = self.pairs.rows(pair)
        # A column skips its own class, so to a row of the first class the second is second - 1.
        return np.where(self.pairs.labels[rows] == first, second - 1, first), rows


def weights_from(problem: BaseProblem, beta: Array) -> Array | None:
    """sum(beta x), if the kernel is linear. Where sum(beta) = 0, centring x keeps its digits."""
    if not problem.linear:
        return None
    X, _ = centred(problem.X, problem.rows, problem.intercept)
    return X.T @ beta


def rows_of(X: Matrix, rows: Array, kernel: Kernel) -> Matrix:
    """The training data of those sorted rows alone. A precomputed kernel loses columns too."""
    if len(rows) == X.shape[0]:
        return X
    return X[rows][:, rows] if isinstance(kernel, Precomputed) else X[rows]


def _without_problem(solution: Solution) -> dict[str, Any]:
    """A Solution's other fields. With sparse data, w is a sparse row, as it may be very long."""
    answer = {field.name: getattr(solution, field.name) for field in fields(solution)}
    if is_sparse(answer.pop("problem").X) and solution.w is not None:
        answer["w"] = sparse.csr_array(solution.w[None, :])
    return answer


def _with_problem(problem: BaseProblem, answer: dict[str, Any]) -> Solution:
    answer = {**answer, "w": dense(answer["w"])}
    return Solution(problem, **answer)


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
