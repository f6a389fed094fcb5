"""Many small duals whose points come from one set, so that they can share its kernel matrix.

`rounds.py` solves them, and says which rows of that matrix it wants. They are computed here, many
at a time, by a matrix product. An easy problem never needs most of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmscratch._numerics.tiles import EXP, apply, lift_for, mirrored
from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.progress import Progress
from svmscratch.kernels import FAR, Kernel, Linear
from svmscratch.solvers.fast.rounds import SOLVED, UNFINISHED, advance

# An exact answer is kept only if rounding could move its margins by less than this.
TRUSTED = 1e-7
# A matrix that takes fewer multiply-adds than this is computed whole, as asking would take longer.
WHOLE_WORK = 4e6


@dataclass(frozen=True)
class Batch:
    """Each dual is a DualQP with one group or two, and their variables lie end to end.

    Those of dual d are two runs, which start at edges[2 d] and edges[2 d + 1]. In each run the
    points are consecutive. If there are two groups, they are the two runs.
    """

    kernel: Kernel
    X: Matrix
    centre: Array  # what was taken from the points. Adding it back will cost the answers digits.
    edges: Array
    points: Array  # each variable's row of X
    p: Array
    lower: Array
    upper: Array
    start: Array  # a feasible beta
    tols: Array  # for each dual the KKT violation that is good enough, or 0 for an exact answer
    groups: int = 1
    finds_margin: bool = False  # If so, a tol is a share of half the gap between the multipliers.


@dataclass(frozen=True)
class BatchAnswer:
    beta: Array
    multipliers: Array  # a row for each dual
    solved: Array  # whether gradients summed afresh in float64 show that it met its tol
    iterations: Array


def solve_batch(batch: Batch, max_iter: int | None, progress: Progress) -> BatchAnswer:
    (n, d), count, beta = batch.X.shape, len(batch.tols), batch.start.copy()
    rows = _Rows(batch.kernel, batch.X)
    rows.wanted[slice(None) if n * n * (d + 50) < WHOLE_WORK else batch.points[beta != 0]] = True
    duals = batch.edges, batch.points, batch.p, batch.lower, batch.upper, batch.tols
    multipliers, states = np.zeros((count, batch.groups)), np.full(count, UNFINISHED)
    steps, left = np.zeros(count, np.int64), count
    answers = beta, multipliers, states, steps, np.zeros(count), np.zeros(count)
    loss = max(rows.loss, float(batch.centre @ batch.centre / rows.size) ** 0.5)
    limits = rows.size, TRUSTED / loss, batch.finds_margin, float(max_iter or np.inf)
    while left:
        progress("Pairs of classes" if count > 1 else "Tuned SMO", count - left, count)
        rows.supply()
        left = advance((rows.K, rows.slots, rows.wanted), duals, answers, *limits)
    return BatchAnswer(beta, multipliers, states == SOLVED, steps)


class _Rows:
    """Point i's row is K[slots[i]]. Rows are stored in turn, so memory is taken as they come."""

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        n, self.kernel, self.X, self.count = X.shape[0], kernel, X, 0
        self.K, self.slots, self.wanted = np.empty((n, n)), np.full(n, -1), np.zeros(n, dtype=bool)
        self.lift, self.size = lift_for(kernel, X)
        self.loss = 1.0  # A kernel value's rounding is this many times the usual.
        if self.lift is None:
            self.size = float(np.abs(kernel.diagonal(X)).max())
            return
        self.lifted = self.lift(X, np.float64)
        if self.lift.function == EXP:
            self.size, self.loss = 1.0, max(1.0, self.size / FAR)

    def supply(self) -> None:
        new = (self.wanted & (self.slots < 0)).nonzero()[0]
        if not len(new):
            return
        first, self.count = self.count, self.count + len(new)
        values, self.slots[new] = self.K[first : self.count], np.arange(first, self.count)
        if self.lift:
            np.matmul(mirrored(self.lifted[new]), self.lifted.T, out=values)
            apply(values.ravel(), self.lift.function, self.lift.degree)
        elif isinstance(self.kernel, Linear) and not sparse.issparse(self.X):
            np.matmul(self.X[new], self.X.T, out=values)
        else:
            values[:] = self.kernel.against(self.X[new], self.X, slice(None))
