"""Many small duals whose points come from one set, so that they can share its kernel matrix.

In a round, each unsolved dual chooses a block of its worst violators, `epoch.py` solves the blocks,
and every gradient is brought up to date. A row of the kernel matrix is computed when its point
first joins a block, so an easy problem never needs most of them. It is all in float64.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmscratch._numerics.size_of_f import ORDINARY, squared_spacing
from svmscratch._utils.arrays import NOISE, Array
from svmscratch.solvers.fast.epoch import solve_each, subtract_rows, workspace
from svmscratch.solvers.fast.shared_rows import ASKING, SharedRows

# An exact answer may pass the rounding by this many times as much, up to this limit. That leaves
# room to put on its bound an alpha that only rounding keeps from it.
ROUNDINGS, LARGEST_EXCESS = 4000, 1e-9
TRUSTED = 8e-9  # It is given up if rounding could move its margins by more than this.
MOST_ROUNDS = 200
NEAR_BOUND = 1e-11  # No alpha is moved further for that than this share of their sum.
WORTH_DROPPING = 5000  # With this many variables, the solved duals are dropped once they are half.
# A variable joins the block if it is this near to violating, as a share of the worst violation.
SPARE = 0.2
# A block takes up to this many that would rise, and as many that would fall, from each run.
SIDE = 200
FEWEST_NEW = 6  # Of those that have no row, it takes this many more than the run's support vectors.
GAIN = 0.1  # A block that had to leave some out is solved to this share of the violation.
WORK_PER_CALL = 5e8  # visits to a variable between returns to Python, where Ctrl-C is noticed


@dataclass(frozen=True)
class Batch:
    """Each dual is a DualQP with one group or two, and their variables lie end to end.

    Those of dual d are two runs, which start at edges[2 d] and edges[2 d + 1]. In each run the
    points are consecutive. If there are two groups, they are the two runs.
    """

    rows: SharedRows
    edges: Array
    points: Array  # each variable's point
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
    gradient: Array
    multipliers: Array  # a row for each dual
    solved: Array  # whether each met its tol, with rounding too small to have faked that
    iterations: Array


def solve_batch(batch: Batch, max_iter: int | None, tick: Callable[[], None]) -> BatchAnswer:
    """`tick` is called before each round."""
    steps = np.zeros(len(batch.tols), np.int64)
    state = _State(batch, np.zeros(len(batch.p)), batch.p.copy(), steps)
    if len(used := batch.start.nonzero()[0]):
        batch.rows.fetch(batch.points[used])
        state.move(used, batch.start[used])
    return _finish(state, MOST_ROUNDS, max_iter or np.inf, tick)


def _finish(state: "_State", rounds: int, max_iter: float, tick: Callable[[], None]) -> BatchAnswer:
    for rounds_left in range(rounds, -1, -1):
        solved, going = state.judge()
        going &= state.steps < max_iter
        solved &= state.steps <= max_iter
        answer = BatchAnswer(state.beta, state.gradient, state.multipliers, solved, state.steps)
        if not rounds_left or not (left := int(going.sum())):
            break
        if 2 * left <= len(going) and len(state.beta) > WORTH_DROPPING:
            kept = going.repeat(2).repeat(state.lengths).nonzero()[0]
            rest = _finish(state.only(going, kept), rounds_left, max_iter, tick)
            answer.beta[kept], answer.multipliers[going] = rest.beta, rest.multipliers
            answer.gradient[kept] = rest.gradient
            answer.solved[going], answer.iterations[going] = rest.solved, rest.iterations
            break
        tick()
        state.improve(*state.choose(going), WORK_PER_CALL / left)
    return answer


class _State:
    """Each method works on all the duals at once."""

    def __init__(self, batch: Batch, beta: Array, gradient: Array, steps: Array) -> None:
        self.batch, self.rows = batch, batch.rows
        self.beta, self.gradient, self.steps = beta, gradient, steps
        self.starts, self.lengths = batch.edges[:-1], batch.edges[1:] - batch.edges[:-1]
        self.run = np.arange(len(self.starts)).repeat(self.lengths)  # that each variable is in
        self.largest_p = np.abs(batch.p).max()
        # Rows that turn out needless should cost less than another round would.
        affordable = int(ASKING / 4 / len(self.starts) / self.rows.work_each)
        self.fewest_new = min(FEWEST_NEW + affordable, SIDE)

    def only(self, duals: Array, variables: Array) -> "_State":
        """The same state for just those duals, whose variables those are."""
        edges, names = np.append(0, self.lengths[duals.repeat(2)].cumsum()), "points p lower upper"
        parts = {name: getattr(self.batch, name)[variables] for name in names.split()}
        batch = replace(self.batch, edges=edges, tols=self.batch.tols[duals], **parts)
        return _State(batch, self.beta[variables], self.gradient[variables], self.steps[duals])

    def judge(self) -> tuple[Array, Array]:
        """Whether each dual is solved, and whether it is worth going on with."""
        batch, beta, groups = self.batch, self.beta, self.starts[:: 2 // self.batch.groups]
        self.rising, self.falling = self.gradient.copy(), self.gradient.copy()
        np.putmask(self.rising, beta == batch.upper, -np.inf)
        np.putmask(self.falling, beta == batch.lower, np.inf)
        top = np.maximum.reduceat(self.rising, groups).reshape(-1, batch.groups)
        bottom = np.minimum.reduceat(self.falling, groups).reshape(top.shape)
        b = np.where(top == -np.inf, bottom, np.where(bottom == np.inf, top, (top + bottom) / 2))
        self.multipliers, self.violation = b, (top - bottom).max(axis=1)

        margin = (b[:, 0] - b[:, 1]) / 2 if batch.finds_margin else 1.0
        self.total = np.add.reduceat(np.abs(beta), self.starts[::2])
        rounding = 2 * NOISE * (self.rows.size * self.total + self.largest_p)
        size = self.size_of_f(margin)
        self.excess = np.minimum(ROUNDINGS * rounding, LARGEST_EXCESS * np.abs(size))
        self.goal = np.maximum(0.9 * batch.tols * size, rounding + self.excess / 100)
        met = self.violation <= np.maximum(batch.tols * size, rounding + self.excess)
        # Meeting the tolerance shows nothing if rounding is large enough to have faked it.
        trusted = TRUSTED / self.rows.loss + batch.tols / 10
        return met & (rounding <= trusted * margin), ~met & (rounding <= trusted)

    def size_of_f(self, margin: Array | float) -> Array:
        """The size of each dual's f, by the rule of `size_of_f.py`, which its tol is a share of.

        On the way there it is at least the violation, since f has about that far still to move.
        """
        starts = self.starts[::2]
        scores = self.batch.p - self.gradient
        size = np.maximum.reduceat(scores, starts) - np.minimum.reduceat(scores, starts)
        size = np.maximum(size, self.violation)
        ordinary = size >= ORDINARY * margin
        if not ordinary.all():
            # The KKT check estimates the spacing from other rows, so take only half of this one.
            term = np.maximum.reduceat(np.abs(self.beta), starts) * self.spacings / 2
            size = np.minimum(np.maximum(size, term), margin)
        return np.where(ordinary, margin, size)

    @cached_property
    def spacings(self) -> Array:
        """For each dual, the squared spacing of the points of its closer run. Duals share runs."""
        firsts = self.batch.points[self.starts]
        _, distinct, copies = np.unique(firsts, return_index=True, return_inverse=True)
        points = [firsts[run] + np.arange(self.lengths[run]) for run in distinct]
        each = np.array([squared_spacing(self.rows.kernel, self.rows.X, rows) for rows in points])
        return each[copies].reshape(-1, 2).min(axis=1)

    def choose(self, going: Array) -> tuple[Array, Array]:
        """The variables of the next blocks, and the violation to which each is to be solved."""
        batch, rows, goals = self.batch, self.rows, self.goal
        if not rows.count:  # Any few will do to start with.
            places = np.arange(self.fewest_new)
            few = (places < self.lengths[:, None]) & going.repeat(2)[:, None]
            return (self.starts[:, None] + places)[few], np.maximum(goals, GAIN * self.violation)
        b = self.multipliers.repeat(2 // batch.groups).repeat(self.lengths)
        up, least = self.rising - b, np.where(going, -SPARE * self.violation, np.inf)
        steepness = np.maximum(up, b - self.falling)
        block = (steepness > least.repeat(2).repeat(self.lengths)).nonzero()[0]
        if rows.count == len(rows.K) and self.lengths.max() <= SIDE:
            return block, goals

        # Sort each run's variables into four kinds, by their direction and whether they have a row.
        block = block[(rows.slots[batch.points[block]] >= 0) | (steepness[block] > 0)]
        missing, steepness = rows.slots[batch.points[block]] < 0, steepness[block]
        kinds = 4 * self.run[block] + 2 * (up[block] == steepness) + missing
        support = np.add.reduceat(self.beta != 0, self.starts, dtype=int)
        room = np.full(4 * len(support), SIDE)
        room[1::2] = np.minimum(self.fewest_new + support, SIDE).repeat(2)
        counts = np.bincount(kinds, minlength=len(room))
        # A dual has two runs, and so eight kinds.
        partial = (counts > room).reshape(-1, 8).any(axis=1)
        if partial.any():
            order = np.argsort(kinds - steepness / (2 * self.violation[kinds // 8]))
            block = np.sort(block[order[_admitted(counts, room)]])
        return block, np.maximum(goals, GAIN * self.violation * partial)

    def improve(self, block: Array, goals: Array, work_each: float) -> None:
        """Solve the blocks, and bring every gradient up to date."""
        batch, rows, runs = self.batch, self.rows, self.run[block]
        rows.fetch(columns := batch.points[block])
        # With two groups to a dual each run is a group, and with one each pair of runs is.
        groups, edges = runs >> (2 - batch.groups), np.searchsorted(block, batch.edges[::2])
        slope, before = self.gradient[block] - self.multipliers.ravel()[groups], self.beta[block]
        values = np.array([slope, before, batch.lower[block], batch.upper[block]])
        members = groups & (batch.groups - 1) == np.arange(batch.groups)[:, None]
        blocks = rows.slots[columns], columns.view(np.uint64), values, members, edges
        space = workspace((edges[1:] - edges[:-1]).max())
        solve_each(rows.K, *blocks, goals, self.steps, rows.size, work_each, *space)

        # Rounding can leave a variable just short of its bound.
        used = ((values[1] != 0) | (before != 0)).nonzero()[0]
        (after, lower, upper), duals = values[1:].take(used, axis=1), runs[used] // 2
        totals = self.total + np.bincount(duals, np.abs(after), len(goals))
        near = np.minimum(self.excess / 8 / rows.size, NEAR_BOUND * totals)[duals]
        after = np.where(upper - after <= near, upper, after)
        self.move(block[used], np.where(after - lower <= near, lower, after))

    def move(self, variables: Array, after: Array) -> None:
        batch, rows, change = self.batch, self.rows, after - self.beta[variables]
        self.beta[variables], moved = after, variables[change != 0]
        # Clearing the lowest bit of a run's number gives the first run of its dual.
        moves = rows.slots[batch.points[moved]], change[change != 0], self.run[moved] & ~1
        subtract_rows(rows.K, *moves, batch.edges, batch.points, self.gradient)


def _admitted(counts: Array, room: Array) -> Array:
    """Which get a place, of candidates sorted by kind and then from the worst violator down.

    The very worst tend to lie together, where a few steps mend them all. So if a kind has plenty,
    half of its places are spread over all the ranks.
    """
    ranks = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    plenty = (room == SIDE) & (counts > 2 * SIDE)
    admitted = ranks < np.where(plenty, SIDE // 2, room).repeat(counts)
    if plenty.any():
        admitted |= plenty.repeat(counts) & (ranks % (2 * counts // SIDE + 1).repeat(counts) == 0)
    return admitted
