"""The SVM of each pair of classes: its problem, and a way to solve many small ones at once.

Pairs are numbered (0, 1), (0, 2), ..., (1, 2), ..., and in each the later class is positive.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations_with_replacement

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

VARIABLES_AT_ONCE = 30_000  # Arrays of this length stay in the processor's cache.


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """With `nu`, each pair is a NuProblem and C is not used."""

    X: Matrix
    y: Array
    weights: Array
    labels: Array  # each row's place among the classes, or -1 if its whole class has no weight
    classes: Array
    C: float
    nu: float | None
    kernel: Kernel
    intercept: bool

    @cached_property
    def members(self) -> Array:
        """The first class of each pair, and the second."""
        places = np.arange(len(self.classes))
        return np.array((places[:, None] < places).nonzero())

    def rows(self, first: int, second: int) -> Array:
        return np.flatnonzero((self.labels == first) | (self.labels == second))

    def problem(self, first: int, second: int) -> Problem | NuProblem:
        rows = self.rows(first, second)
        data = rows_of(self.X, rows, self.kernel), self.y[rows]
        if self.nu is None:
            return Problem(*data, self.C, self.kernel, self.intercept, self.weights[rows])
        return NuProblem(*data, self.nu, self.kernel, self.weights[rows])


class Answers:
    """Every pair's answer, filled in as it is found."""

    def __init__(self, pairs: Pairs) -> None:
        (n, d), count = pairs.X.shape, pairs.members.shape[1]
        # Column i holds the beta of row i against each other class, in order.
        self.beta, self.b = np.zeros((len(pairs.classes) - 1, n)), np.zeros(count)
        self.w = np.zeros((count, d)) if isinstance(pairs.kernel, Linear) else None
        self.iterations, self.tols = np.zeros(count, dtype=int), np.zeros(count)
        self.known = np.zeros(count, dtype=bool)

    def record(self, pairs: Pairs, pair: int, solution: Solution) -> None:
        self.beta[_places(pairs, pair)], self.b[pair] = solution.beta, solution.b
        self.iterations[pair], self.known[pair] = solution.iterations, True
        if self.w is not None:
            self.w[pair] = solution.w

    def solution(self, pairs: Pairs, pair: int) -> Solution:
        """That pair's answer from `solve_together`, for the KKT check to judge."""
        problem = pairs.problem(*pairs.members[:, pair])
        w = None if self.w is None else self.w[pair]
        found = Solution(problem, np.abs(self.beta[_places(pairs, pair)]), self.b[pair] + 0.0, w)
        return unchecked(found, self.tols[pair], self.iterations[pair])


def rows_of(X: Matrix, rows: Array, kernel: Kernel) -> Matrix:
    """The training data of those sorted rows alone. A precomputed kernel loses columns too."""
    if len(rows) == X.shape[0]:
        return X
    return X[rows][:, rows] if isinstance(kernel, Precomputed) else X[rows]


def solve_together(pairs: Pairs, answers: Answers, options: Options) -> None:
    """Solve the pairs that are small enough in compiled code. Any that fail there stay unknown."""
    counted = np.flatnonzero(pairs.weights)
    counted = counted[np.argsort(pairs.labels[counted], kind="stable")]
    sizes, kernel = np.bincount(pairs.labels[counted]), pairs.kernel
    bounds, variables = as_bounds(pairs.C, pairs.weights), sizes[pairs.members].sum(axis=0)
    for chosen in _sharing(pairs, sizes, most_points(options)):
        present = np.bincount(pairs.members[:, chosen].ravel(), minlength=len(sizes)) > 0
        rows, total = counted[present[pairs.labels[counted]]], variables[chosen].sum()
        X = dense_if_cheap(pairs.X[rows])
        X = symmetric(kernel, X[:, rows]) if isinstance(kernel, Precomputed) else X
        with np.errstate(all="ignore"):
            shared = SharedRows(kernel, *centred(X, slice(None), isinstance(kernel, Linear)), total)
            step = -(-len(chosen) // (1 + total // VARIABLES_AT_ONCE))
            for some in (chosen[i : i + step] for i in range(0, len(chosen), step)):
                _solve(pairs, answers, some, shared, rows, bounds[rows], sizes * present, options)


def _sharing(pairs: Pairs, sizes: Array, most: int) -> Iterator[Array]:
    """The pairs, in sets whose classes have no more than `most` rows between them."""
    if sizes.sum() <= most:
        yield np.arange(pairs.members.shape[1])
        return
    totals, parts = [0], []  # Neighbouring classes make up a part, of up to half that many rows.
    for size in sizes:
        if totals[-1] and totals[-1] + size > most / 2:
            totals.append(0)
        totals[-1] += size
        parts.append(len(totals) - 1)
    first, second = np.array(parts)[pairs.members]
    for a, b in combinations_with_replacement(range(len(totals)), 2):
        chosen = np.flatnonzero((first == a) & (second == b))
        if len(chosen) and totals[a] + totals[b] <= most:
            yield chosen


def _solve(
    pairs: Pairs,
    answers: Answers,
    chosen: Array,
    shared: SharedRows,
    rows: Array,
    bounds: Array,
    sizes: Array,
    options: Options,
) -> None:
    """State the chosen pairs' duals all at once, solve them, and read the answers back.

    The shared points are those `rows`, with those `bounds`. Each class has `sizes` of them in turn.
    """
    from svmscratch.solvers.fast.batch import Batch, solve_batch

    # A run is one class of one pair. Lay them end to end, so that every odd run is a later class.
    runs, X = pairs.members[:, chosen].T.ravel(), shared.X
    lengths, firsts = sizes[runs], (sizes.cumsum() - sizes)[runs]
    edges, run = np.append(0, lengths.cumsum()), np.arange(len(runs)).repeat(lengths)
    points, later = np.arange(len(run)) + (firsts - edges[:-1])[run], run & 1
    y = 2.0 * later - 1
    p, alpha = y, np.zeros(len(y))
    if pairs.nu is not None:  # Each class starts with its half of sum(alpha) on its first rows.
        bounds = bounds / typical_size(bounds * pairs.kernel.diagonal(X))
        before = np.append(0, bounds.cumsum())
        totals = np.add.reduceat(bounds[points], edges[:-1]).reshape(-1, 2)
        half = np.minimum(pairs.nu * totals.mean(axis=1), totals.min(axis=1)).repeat(2)
        p, alpha = 0 * y, np.clip((half + before[firsts])[run] - before[points], 0, bounds[points])
    far_ends, tols = y * bounds[points], tolerances(edges[2::2] - edges[:-1:2], options)
    box = np.minimum(far_ends, 0), np.maximum(far_ends, 0)
    duals, nu = (edges, points, p, *box, y * alpha, tols), pairs.nu is not None
    batch, done = Batch(shared, *duals, groups=1 + nu, finds_margin=nu), int(answers.known.sum())
    tick = partial(options.progress, "Pairs of classes", done, len(answers.known))
    found = solve_batch(batch, options.max_iter, tick)

    # Read back the support vectors. As in `Reduction`, a nu-SVC is divided by its margin.
    used = found.beta.nonzero()[0]
    beta, b, points, run = found.beta[used], found.multipliers.mean(axis=1), points[used], run[used]
    if nu:
        margins = (found.multipliers[:, 0] - found.multipliers[:, 1]) / 2
        beta, b = beta / margins[run // 2], b / margins
    if answers.w is not None:
        entries = beta, points, np.searchsorted(used, edges[::2])
        answers.w[chosen] = w = dense(sparse.csr_array(entries, (len(chosen), len(rows))) @ X)
        b -= w @ shared.centre
    # Each run's row of `answers.beta` is its opponent's place among the other classes.
    other = runs.reshape(-1, 2)[:, ::-1] - [1, 0]
    answers.beta[other.ravel()[run], rows[points]] = beta
    answers.b[chosen], answers.known[chosen] = b, found.solved
    answers.iterations[chosen], answers.tols[chosen] = found.iterations, tols


def _places(pairs: Pairs, pair: int) -> tuple[Array, Array]:
    """Where in `Answers.beta` that pair's rows are."""
    first, second = pairs.members[:, pair]
    rows = pairs.rows(first, second)
    return np.where(pairs.labels[rows] == first, second - 1, first), rows
