"""Many small duals whose points come from one set, so that they can share its kernel matrix.

`rounds.py` solves them, and says which rows of that matrix it wants. They are computed here, many
at a time, by a matrix product. An easy problem never needs most of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmscratch._numerics.tiles import EXP, apply, lift_for, mirrored
from svmscratch._utils.arrays import ROUNDING, Array, Matrix
from svmscratch._utils.progress import Progress
from svmscratch.kernels import FAR, Kernel, Linear
from svmscratch.solvers.fast.epoch import solve_each, subtract_rows

# An exact answer is kept only if rounding could move its margins by less than this.
TRUSTED = 1e-7
# Asking for rows takes as long as this many multiply-adds, and this many more for each variable. A
# matrix that takes fewer is computed whole.
WHOLE_WORK, WHOLE_WORK_EACH = 1e7, 6000
MOST_ROUNDS, SLACK, SPARE, GAIN, SIDE, FEWEST_NEW, GROW, WORK_PER_CALL = 200, 1e-9, 0.2, 0.1, 150, 6, 1.0, 5e8
import os
globals().update(eval("dict(%s)"%os.environ.get("P","")))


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
    run, count = _Run(batch), len(batch.tols)
    for _ in range(MOST_ROUNDS):
        solved, going = run.judge()
        going &= run.steps < (max_iter or np.inf)
        if not going.any():
            break
        done = count - np.count_nonzero(going)
        progress("Pairs of classes" if count > 1 else "Tuned SMO", done, count)
        run.improve(*run.choose(going))
    solved &= run.steps <= (max_iter or np.inf)
    return BatchAnswer(run.beta, run.multipliers, solved, run.steps)


class _Run:
    """Each method works on all the duals at once."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.rows = batch, _Rows(batch.kernel, batch.X)
        self.starts, self.lengths = batch.edges[:-1], batch.edges[1:] - batch.edges[:-1]
        self.run = np.arange(len(self.starts)).repeat(self.lengths)  # that each variable is in
        self.beta, self.gradient = np.zeros(len(batch.p)), batch.p.copy()
        self.steps = np.zeros(len(batch.tols), dtype=np.int64)
        self.largest_p = np.abs(batch.p).max()
        offset = (batch.centre @ batch.centre / self.rows.size) ** 0.5
        self.trusted = TRUSTED / max(self.rows.loss, offset)
        n, d = batch.X.shape
        if n * n * (d + 50) < WHOLE_WORK + WHOLE_WORK_EACH * len(self.beta):
            self.rows.fetch(np.arange(n))
        if len(used := batch.start.nonzero()[0]):
            self.rows.fetch(batch.points[used])
            self._move(used, batch.start[used])

    def judge(self) -> tuple[Array, Array]:
        """Whether each dual is solved, and whether it is worth going on with."""
        batch, beta, gradient = self.batch, self.beta, self.gradient
        self.up = np.where(beta < batch.upper, gradient, -np.inf)
        self.down = np.where(beta > batch.lower, gradient, np.inf)
        groups = self.starts[:: 2 // batch.groups]
        top, bottom = np.maximum.reduceat(self.up, groups), np.minimum.reduceat(self.down, groups)
        middle = np.where(top == -np.inf, bottom, np.where(bottom == np.inf, top, (top + bottom) / 2))
        self.multipliers = b = middle.reshape(-1, batch.groups)
        self.violation = (top - bottom).reshape(b.shape).max(axis=1)

        margin = (b[:, 0] - b[:, 1]) / 2 if batch.finds_margin else 1.0
        total = np.add.reduceat(np.abs(beta), self.starts[::2])
        self.rounding = ROUNDING * (self.rows.size * total + self.largest_p)
        self.goal = np.maximum(batch.tols * margin, self.rounding)
        met = self.violation <= self.goal + np.minimum(16 * self.rounding, SLACK)
        trusted = self.trusted + batch.tols / 10
        return met & (self.rounding <= trusted * margin), ~met & (self.rounding <= trusted)

    def choose(self, going: Array) -> tuple[Array, Array]:
        """The variables of the next blocks, and the violation to which each is to be solved."""
        batch, b = self.batch, self.multipliers.repeat(2 // self.batch.groups).repeat(self.lengths)
        up, goals = self.up - b, 0.9 * self.goal
        steepness, least = np.maximum(up, b - self.down), np.where(going, -SPARE * self.violation, np.inf)
        block = (steepness > least.repeat(2).repeat(self.lengths)).nonzero()[0]
        if self.rows.count == len(self.rows.K) and self.lengths.max() <= SIDE:
            return block, goals
        if not self.rows.count:  # Any few will do to start with.
            block = block[block - self.starts[self.run[block]] < FEWEST_NEW]
            return block, np.maximum(goals, GAIN * self.violation)

        # In each run, keep the steepest up and the steepest down, and fewer of those with no row.
        block = block[(self.rows.slots[batch.points[block]] >= 0) | (steepness[block] > 0)]
        missing, steepness = self.rows.slots[batch.points[block]] < 0, steepness[block]
        kinds = 4 * self.run[block] + 2 * (up[block] == steepness) + missing
        order = np.argsort(kinds - steepness / (2 * self.violation[kinds >> 3]))
        support = np.add.reduceat(self.beta != 0, self.starts, dtype=int)
        room = np.full(4 * len(support), SIDE)
        room[1::2] = np.minimum(FEWEST_NEW + support, SIDE).repeat(2)
        counts = np.bincount(kinds, minlength=len(room))
        kept = np.empty(len(block), dtype=bool)
        kept[order] = np.arange(len(block)) < (counts.cumsum() - counts + room).repeat(counts)
        partial = (counts > room).reshape(-1, 8).any(axis=1)
        return block[kept], np.maximum(goals, GAIN * self.violation * partial)

    def improve(self, block: Array, goals: Array) -> None:
        """Solve the blocks, and bring every gradient up to date."""
        batch, runs, columns = self.batch, self.run[block], self.batch.points[block]
        self.rows.fetch(columns)
        slope = self.gradient[block] - self.multipliers.ravel()[runs // (2 // batch.groups)]
        values = np.array([slope, self.beta[block], batch.lower[block], batch.upper[block]])
        members = runs % batch.groups == np.arange(batch.groups)[:, None]
        where = self.rows.K, self.rows.slots[columns], columns.view(np.uint64), np.searchsorted(block, batch.edges[::2])
        solve_each(*where, values, members, goals, self.steps, self.rows.size, WORK_PER_CALL / len(goals))

        # Rounding can leave a variable just short of its bound.
        _, after, lower, upper = values
        near = (np.minimum(4 * self.rounding, SLACK / 4) / self.rows.size)[runs // 2]
        self._move(block, np.where(after - lower <= near, lower, np.where(upper - after <= near, upper, after)))

    def _move(self, variables: Array, after: Array) -> None:
        batch, change = self.batch, after - self.beta[variables]
        self.beta[variables], moved = after, variables[change != 0]
        rows, runs = self.rows.slots[batch.points[moved]], self.run[moved] & ~1
        subtract_rows(self.rows.K, rows, change[change != 0], runs, batch.edges, batch.points, self.gradient)


class _Rows:
    """Point i's row is K[slots[i]]. Rows are stored in turn, so memory is taken as they come."""

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        n, self.kernel, self.X, self.count = X.shape[0], kernel, X, 0
        self.K, self.slots = np.empty((n, n)), np.full(n, -1)
        self.lift, self.size = lift_for(kernel, X)
        self.loss = 1.0  # A kernel value's rounding is this many times the usual.
        if self.lift is None:
            self.size = float(np.abs(kernel.diagonal(X)).max())
            return
        self.lifted = self.lift(X, np.float64)
        if self.lift.function == EXP:
            self.size, self.loss = 1.0, max(1.0, self.size / FAR)

    def fetch(self, points: Array) -> None:
        """Compute the rows of any of those points that have none."""
        wanted = np.zeros(len(self.K), dtype=bool)
        wanted[points] = True
        if not len(new := (wanted & (self.slots < 0)).nonzero()[0]):
            return
        first, self.count = self.count, self.count + len(new)
        values, self.slots[new] = self.K[first : self.count], np.arange(first, self.count)
        if self.lift:
            np.matmul(mirrored(self.lifted[new]), self.lifted.T, out=values)
            np.exp(values, out=values)
        elif isinstance(self.kernel, Linear) and not sparse.issparse(self.X):
            np.matmul(self.X[new], self.X.T, out=values)
        else:
            values[:] = self.kernel.against(self.X[new], self.X, slice(None))
