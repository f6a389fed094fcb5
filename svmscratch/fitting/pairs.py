"""The two-class problems inside a problem of many classes, and their answers.

`Pairs` states the SVM of each pair of classes, and `Answers` stores what solving them gives.
`solve_together` solves many small pairs in one call to the compiled solver.

Pairs are numbered (0, 1), (0, 2), ..., (1, 2), ..., and in each the later class is positive.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, centred, dense
from svmscratch.base_problem import as_bounds, symmetric
from svmscratch.formulations import NuProblem
from svmscratch.formulations.scales import typical_size
from svmscratch.kernels import Kernel, Linear, Precomputed
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.solvers.fast.shared_rows import SharedRows
from svmscratch.solvers.methods import Options
from svmscratch.solvers.small import dense_if_cheap, most_points, tolerances, unchecked

if TYPE_CHECKING:  # At run time this is imported only when needed, since it loads Numba.
    from svmscratch.solvers.fast.batch import Batch, BatchAnswer

# A batch has about this many variables, since arrays of this length stay in the processor's cache.
VARIABLES_AT_ONCE = 30_000


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """The data and settings that the pairs share. With `nu`, they are NuProblems and ignore C."""

    X: Matrix
    y: Array
    weights: Array
    labels: Array  # the index of each row's class, or -1 if that whole class has no weight
    classes: Array
    C: float
    nu: float | None
    kernel: Kernel
    intercept: bool

    @cached_property
    def members(self) -> Array:
        """Two rows: the index of each pair's first class, and that of its second."""
        indices = np.arange(len(self.classes))
        return np.array((indices[:, None] < indices).nonzero())

    @property
    def count(self) -> int:
        return self.members.shape[1]

    def rows(self, first: int, second: int) -> Array:
        """The rows of the data that are in either of those two classes."""
        return np.flatnonzero((self.labels == first) | (self.labels == second))

    def problem(self, first: int, second: int) -> Problem | NuProblem:
        rows = self.rows(first, second)
        X = rows_of(self.X, rows, self.kernel)
        if self.nu is None:
            return Problem(X, self.y[rows], self.C, self.kernel, self.intercept, self.weights[rows])
        return NuProblem(X, self.y[rows], self.nu, self.kernel, self.weights[rows])


class Answers:
    """Every pair's answer. `known` says which have been filled in so far."""

    def __init__(self, pairs: Pairs) -> None:
        n, d = pairs.X.shape
        # Column i holds the beta of row i against each other class, in order.
        self.beta = np.zeros((len(pairs.classes) - 1, n))
        self.b = np.zeros(pairs.count)
        self.w = np.zeros((pairs.count, d)) if isinstance(pairs.kernel, Linear) else None
        self.iterations = np.zeros(pairs.count, dtype=int)
        self.tols = np.zeros(pairs.count)
        self.known = np.zeros(pairs.count, dtype=bool)

    def record(self, pairs: Pairs, pair: int, solution: Solution) -> None:
        self.beta[_beta_index(pairs, pair)] = solution.beta
        self.b[pair] = solution.b
        if self.w is not None:
            self.w[pair] = solution.w
        self.iterations[pair] = solution.iterations
        self.known[pair] = True

    def solution(self, pairs: Pairs, pair: int) -> Solution:
        """That pair's answer from `solve_together`, as a Solution that is not yet checked."""
        problem = pairs.problem(*pairs.members[:, pair])
        alpha = np.abs(self.beta[_beta_index(pairs, pair)])
        b = self.b[pair] + 0.0  # Adding 0 turns -0 into 0.
        w = None if self.w is None else self.w[pair]
        return unchecked(Solution(problem, alpha, b, w), self.tols[pair], self.iterations[pair])


def _beta_index(pairs: Pairs, pair: int) -> tuple[Array, Array]:
    """The entries of `Answers.beta` that belong to that pair."""
    first, second = pairs.members[:, pair]
    rows = pairs.rows(first, second)
    # A column skips its row's own class, so to a row of the first class the second is second - 1.
    return np.where(pairs.labels[rows] == first, second - 1, first), rows


def rows_of(X: Matrix, rows: Array, kernel: Kernel) -> Matrix:
    """The training data of those sorted rows alone. A precomputed kernel loses columns too."""
    if len(rows) == X.shape[0]:
        return X
    return X[rows][:, rows] if isinstance(kernel, Precomputed) else X[rows]


@dataclass(frozen=True)
class _Points:
    """The points of some classes, sorted by class, and the kernel matrix that their pairs share."""

    rows: Array  # each point's row in the data
    bounds: Array  # each point's upper bound on alpha
    class_sizes: Array  # for every class, how many of the points it has
    matrix: SharedRows


def solve_together(pairs: Pairs, answers: Answers, options: Options) -> None:
    """Solve the pairs that are small enough in compiled code. Any that fail there stay unknown."""
    weighted = np.flatnonzero(pairs.weights)
    weighted = weighted[np.argsort(pairs.labels[weighted], kind="stable")]
    class_sizes = np.bincount(pairs.labels[weighted])
    pair_sizes = class_sizes[pairs.members].sum(axis=0)
    bounds = as_bounds(pairs.C, pairs.weights)
    for chosen in _sets_that_fit(pairs, class_sizes, most_points(options)):
        present = np.bincount(pairs.members[:, chosen].ravel(), minlength=len(class_sizes)) > 0
        rows = weighted[present[pairs.labels[weighted]]]
        variables = pair_sizes[chosen].sum()
        matrix = _kernel_matrix(pairs, rows, variables)
        points = _Points(rows, bounds[rows], np.where(present, class_sizes, 0), matrix)

        batches = 1 + variables // VARIABLES_AT_ONCE
        step = math.ceil(len(chosen) / batches)
        for i in range(0, len(chosen), step):
            _solve_batch(pairs, answers, chosen[i : i + step], points, options)


def _sets_that_fit(pairs: Pairs, class_sizes: Array, limit: int) -> Iterator[Array]:
    """The pairs' numbers, in sets whose classes have no more than `limit` rows between them."""
    if class_sizes.sum() <= limit:
        yield np.arange(pairs.count)
        return
    # Put neighbouring classes into parts of up to half the limit, so that any two parts fit. A
    # class that is larger than that is a part by itself, and some of its pairs may be left out.
    part_sizes = [0]
    part_of_class = []
    for size in class_sizes:
        if part_sizes[-1] > 0 and part_sizes[-1] + size > limit / 2:
            part_sizes.append(0)
        part_sizes[-1] += size
        part_of_class.append(len(part_sizes) - 1)
    first, second = np.array(part_of_class)[pairs.members]
    for a, b in combinations_with_replacement(range(len(part_sizes)), 2):
        chosen = np.flatnonzero((first == a) & (second == b))
        if len(chosen) and part_sizes[a] + part_sizes[b] <= limit:
            yield chosen


def _kernel_matrix(pairs: Pairs, rows: Array, variables: int) -> SharedRows:
    """The kernel matrix of those rows of the data, for that many variables to share."""
    X = dense_if_cheap(pairs.X[rows])
    if isinstance(pairs.kernel, Precomputed):
        X = symmetric(pairs.kernel, X[:, rows])
    with np.errstate(all="ignore"):
        X, centre = centred(X, slice(None), isinstance(pairs.kernel, Linear))
        return SharedRows(pairs.kernel, X, centre, variables)


class _Layout:
    """Where some pairs' variables lie in a Batch.

    A segment is one class of one pair. The segments lie end to end, so pair k has segment 2 k, for
    its first class, and segment 2 k + 1.
    """

    def __init__(self, members: Array, class_sizes: Array) -> None:
        # These have an entry for each segment. `edges` has one more, for the end of the last.
        self.classes = members.T.ravel()
        lengths = class_sizes[self.classes]
        self.first_points = (class_sizes.cumsum() - class_sizes)[self.classes]
        self.edges = np.append(0, lengths.cumsum())
        # These have an entry for each variable.
        self.segments = np.arange(len(lengths)).repeat(lengths)
        shifts = self.first_points - self.edges[:-1]
        self.points = np.arange(len(self.segments)) + shifts[self.segments]
        self.signs = np.tile([-1.0, 1.0], members.shape[1]).repeat(lengths)


def _solve_batch(
    pairs: Pairs, answers: Answers, chosen: Array, points: _Points, options: Options
) -> None:
    """State the chosen pairs' duals all at once, solve them, and read the answers back."""
    from svmscratch.solvers.fast.batch import solve_batch

    layout = _Layout(pairs.members[:, chosen], points.class_sizes)
    report = partial(options.progress, "Pairs of classes", int(answers.known.sum()), pairs.count)
    with np.errstate(all="ignore"):
        batch = _duals(pairs, points, layout, options)
        found = solve_batch(batch, options.max_iter, report)
        _read_back(found, answers, chosen, points, layout, batch.finds_margin)
    answers.tols[chosen] = batch.tols


def _duals(pairs: Pairs, points: _Points, layout: _Layout, options: Options) -> "Batch":
    """The duals of the pairs in the layout, in the variables beta = y alpha."""
    from svmscratch.solvers.fast.batch import Batch

    y = layout.signs
    bounds = points.bounds
    if pairs.nu is None:
        p = y
        alpha = np.zeros(len(y))
    else:
        # The answer is divided by its margin, so the bounds' scale is free. Make f near 1 in size.
        bounds = bounds / typical_size(bounds * pairs.kernel.diagonal(points.matrix.X))
        p = np.zeros(len(y))
        alpha = _nu_start(pairs.nu, bounds, layout)
    signed_bounds = y * bounds[layout.points]
    pair_sizes = np.diff(layout.edges[::2])
    return Batch(
        rows=points.matrix,
        edges=layout.edges,
        points=layout.points,
        p=p,
        lower=np.minimum(signed_bounds, 0),
        upper=np.maximum(signed_bounds, 0),
        start=y * alpha,
        tols=tolerances(pair_sizes, options),
        groups=1 if pairs.nu is None else 2,  # nu-SVC fixes the sum of alpha in each class.
        finds_margin=pairs.nu is not None,
    )


def _nu_start(nu: float, bounds: Array, layout: _Layout) -> Array:
    """A feasible alpha for nu-SVC: each class fills its first rows up to half of sum(alpha)."""
    own_bounds = bounds[layout.points]
    class_totals = np.add.reduceat(own_bounds, layout.edges[:-1]).reshape(-1, 2)
    # Each class's alphas add up to nu n / 2, but rounding must not take that past its bounds.
    half = np.minimum(nu * class_totals.mean(axis=1), class_totals.min(axis=1)).repeat(2)
    bounds_before = np.append(0, bounds.cumsum())  # the sum over all earlier points
    filled_up_to = half + bounds_before[layout.first_points]
    left_to_fill = filled_up_to[layout.segments] - bounds_before[layout.points]
    return np.clip(left_to_fill, 0, own_bounds)


def _read_back(
    found: "BatchAnswer",
    answers: Answers,
    chosen: Array,
    points: _Points,
    layout: _Layout,
    finds_margin: bool,
) -> None:
    """Copy a batch's answers into `answers`, as the chosen pairs' beta, b and w."""
    support = found.beta.nonzero()[0]
    beta = found.beta[support]
    segments = layout.segments[support]
    support_points = layout.points[support]
    b = found.multipliers.mean(axis=1)
    if finds_margin:  # As in `Reduction`, nu-SVC's answer is divided by its margin.
        margins = (found.multipliers[:, 0] - found.multipliers[:, 1]) / 2
        beta = beta / margins[segments // 2]
        b = b / margins

    if answers.w is not None:
        pair_starts = np.searchsorted(support, layout.edges[::2])
        shape = (len(chosen), len(points.rows))
        beta_by_pair = sparse.csr_array((beta, support_points, pair_starts), shape)
        w = dense(beta_by_pair @ points.matrix.X)
        answers.w[chosen] = w
        b -= w @ points.matrix.centre  # The solver saw centred points.

    # Each segment's row of `answers.beta` is as in `_beta_index`.
    first, second = layout.classes.reshape(-1, 2).T
    beta_rows = np.column_stack([second - 1, first]).ravel()
    answers.beta[beta_rows[segments], points.rows[support_points]] = beta
    answers.b[chosen] = b
    answers.iterations[chosen] = found.iterations
    answers.known[chosen] = found.solved
