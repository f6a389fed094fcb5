"""Block SMO for many duals at once, whose points come from one set and share its kernel rows.

One-against-one classification is the main use: there is a dual for each pair of classes. The
compiled loop of `rounds.py` does the solving, in float64. This file gives it the kernel rows that
it asks for, so an easy problem never computes most of them, and judges where each dual ends.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from svmscratch._numerics.size_of_f import ORDINARY
from svmscratch._utils.arrays import Array
from svmscratch._utils.threads import WORTH_SHARING
from svmscratch.formulations.batch import Batch
from svmscratch.solvers.fast import rounds
from svmscratch.solvers.fast.points import Points
from svmscratch.solvers.fast.rounds import (
    GOAL,
    MOST_ROUNDING,
    ROUNDING,
    RUNNING,
    STEPS,
    VIOLATION,
)

# For an exact answer, the steps aim at a violation of this share of the size of f.
EXACT_GOAL = 1e-12
# Otherwise they aim at this share of the tolerance, so that snapping does not leave it just short.
SHARE_OF_TOL = 0.9
# The size of f and the margin cannot be trusted while they are below the violation. So a goal that
# proves too loose for them falls by no more than this factor at a time.
TIGHTENING = 100

# The violation of an exact answer may exceed its rounding error by an allowance. That leaves room
# to snap to its bound an alpha that only rounding keeps from it. The allowance is this many times
# the rounding error,
ALLOWANCE_IN_ROUNDINGS = 4000
# but no more than this share of the size of f.
LARGEST_ALLOWANCE = 1e-9
# Snap an alpha to a bound only if it is within this share of sum(alpha) of it.
SNAP_WITHIN = 1e-11
# A dual is given up if rounding error could move its margins by more than this,
LARGEST_ROUNDING = 8e-9
# and this share of its tolerance besides.
ROUNDING_SHARE_OF_TOL = 0.1
# If this share of the support vectors is at a bound, beta grows in proportion to C. With fewer, it
# hardly changes with C.
MANY_AT_BOUND = 0.1

# A round costs about this many multiply-adds for each variable of its dual.
ROUND_COST = 600


@dataclass(frozen=True)
class Stopping:
    """When the duals of a batch are done. Each array has an entry for each dual."""

    tol: float  # the violation that is good enough, or 0 if only an exact answer is
    exactly: Array  # whether to go on to the exact answer
    max_steps: Array
    report: Callable[[], None]  # This is called every so often.
    # Whether `tol` is a share of the size of f, as the KKT check takes it, or of the margin.
    follows_f: bool = True


@dataclass(frozen=True)
class BatchAnswer:
    """Where every dual ended. `beta` and `scores` are laid out as the Batch's variables are."""

    beta: Array
    scores: Array  # K beta
    multipliers: Array  # a row for each dual, with a single 0 if it has no sums
    margins: Array
    rounding: Array  # a bound on the rounding error in any of its gradients
    solved: Array  # whether it is done, with a rounding error too small to explain that
    exact: Array  # whether it was to be exact, and only rounding error is left
    steps: Array


def solve_batch(
    batch: Batch, points: Points, stopping: Stopping, earlier: BatchAnswer | None = None
) -> BatchAnswer:
    """Solve the duals from `batch.start`. An `earlier` answer near to that saves work on scores."""
    run = _Run(batch, points, stopping, earlier)
    table = run.table
    violation = table[:, VIOLATION]
    rounding = table[:, ROUNDING]

    # The goal is a share of the size of f, which is not known until the duals are nearly solved.
    aim = np.where(stopping.exactly, EXACT_GOAL, SHARE_OF_TOL * stopping.tol)
    table[:, GOAL] = aim
    table[:, RUNNING] = 1
    while True:
        run.until_all_stop()
        margins = batch.margin(run.multipliers)
        size = run.size_of_f(margins) if stopping.follows_f else margins
        needed = aim * size
        too_loose = (violation <= table[:, GOAL]) & (violation > np.maximum(needed, rounding))
        if not too_loose.any():
            break
        # The others get a goal that they cannot have met, so that they are not run again.
        table[:, GOAL] = np.where(too_loose, np.maximum(needed, violation / TIGHTENING), -1)
        table[:, RUNNING] = too_loose

    allowance = np.minimum(ALLOWANCE_IN_ROUNDINGS * rounding, LARGEST_ALLOWANCE * np.abs(size))
    if run.snap(allowance):
        margins = batch.margin(run.multipliers)
    exact = violation <= rounding + allowance
    # A small violation shows nothing if the rounding error is large enough to have caused it.
    reliable = (rounding <= table[:, MOST_ROUNDING] * margins) & (margins > 0)
    solved = reliable & (exact | (violation <= stopping.tol * size))
    exact &= stopping.exactly
    steps = table[:, STEPS].astype(int)
    return BatchAnswer(
        run.beta, run.scores, run.multipliers, margins, rounding, solved, exact, steps
    )


def warm_start(batch: Batch, before: Batch, answer: BatchAnswer) -> tuple[Batch, BatchAnswer]:
    """The batch and `earlier` to solve, given the answer to the same duals with a smaller C."""
    segments = batch.segments
    # Every variable's box grows by the same factor as C.
    growth = (batch.upper[0] - batch.lower[0]) / (before.upper[0] - before.lower[0])
    support = answer.beta != 0
    at_bound = support & ((answer.beta == before.lower) | (answer.beta == before.upper))
    bounded = segments.totals(at_bound.astype(int)).sum(axis=1)
    grows = bounded >= MANY_AT_BOUND * segments.totals(support.astype(int)).sum(axis=1)
    grows |= batch.start.any()  # Sums that are not 0 grow with C.

    grows = segments.per_variable(grows)
    factors = np.where(grows, growth, 1.0)
    beta = np.clip(factors * answer.beta, batch.lower, batch.upper)
    beta = np.where(grows & at_bound, batch.lower + batch.upper, beta)  # One of those two is 0.
    return replace(batch, start=beta), replace(answer, beta=beta, scores=factors * answer.scores)


class _Run:
    """The arrays that the compiled loop works on. Each method serves all the duals at once."""

    def __init__(
        self, batch: Batch, points: Points, stopping: Stopping, earlier: BatchAnswer | None
    ) -> None:
        segments = batch.segments
        self.batch = batch
        self.points = points
        self.stopping = stopping

        variables = np.empty((rounds.VARIABLE_ROWS, len(batch.p)))
        variables[rounds.BETA] = batch.start
        variables[rounds.LOWER] = batch.lower
        variables[rounds.UPPER] = batch.upper
        variables[rounds.P] = batch.p
        lengths = points.lengths.take(segments.points, out=variables[rounds.LENGTH], mode="clip")
        variables[rounds.SCORE] = earlier.scores if earlier else 0
        variables[rounds.SCORED_BETA] = earlier.beta if earlier else 0
        self.beta = variables[rounds.BETA]
        self.scores = variables[rounds.SCORE]

        self.table = np.zeros((len(segments.dual_starts), rounds.DUAL_COLUMNS))
        most_rounding = LARGEST_ROUNDING + ROUNDING_SHARE_OF_TOL * stopping.tol
        self.table[:, rounds.MOST_ROUNDING] = most_rounding / points.rounding_factor
        self.table[:, rounds.MOST_STEPS] = stopping.max_steps
        self.table[:, rounds.LONGEST] = np.maximum.reduceat(lengths, segments.dual_starts)
        self.table[:, rounds.LARGEST_P] = np.abs(batch.p).max()
        self.table[:, VIOLATION] = -1
        self.multipliers = self.table[:, rounds.MULTIPLIERS :][:, : batch.sums or 1]

        rows = points.rows
        parts = rows.part_edges.searchsorted(segments.first_points, side="right") - 1
        shifts = segments.first_points - rows.part_edges[parts]
        shifts[1::2] -= segments.lengths[::2]
        layout = np.array([segments.starts, segments.lengths, parts, shifts]).T.copy()
        self.wanted = np.zeros(rows.offsets.shape, dtype=bool)
        self.run_rounds = partial(
            rounds.run_rounds,
            variables,
            layout,
            self.table,
            segments.points,
            batch.groups,
            batch.sums,
            None if batch.sums else True,
            rows.memory,
            rows.offsets,
            self.wanted,
            0 if points.complete else points.fewest_new_rows(),
        )

    def until_all_stop(self) -> None:
        """Run the compiled loop, and compute the rows that it asks for, until no dual is left.

        If their rows overfill the store, it is emptied, and half as many duals run at a time. But
        duals that are on trial are given up.
        """
        points = self.points
        first = 0
        while first < len(self.table):
            self.stopping.report()
            stop = min(first + points.duals_at_once, len(self.table))
            self._run_some(first, stop)
            if not self.table[first:stop, RUNNING].any():
                first = stop
            elif not (points.complete or points.rows.fetch(self.wanted)):
                points.rows.clear()
                points.duals_at_once = max(1, (stop - first) // 2)
                if points.on_trial:
                    running = self.table[:, RUNNING] > 0
                    self.table[running, VIOLATION] = np.inf
                    self.table[:, RUNNING] = 0
            self.wanted[:] = False

    def _run_some(self, first: int, stop: int) -> None:
        """Run those duals until each stops or waits, in several threads if that is worthwhile."""
        variables = self.batch.segments.dual_lengths[first:stop] @ self.table[first:stop, RUNNING]
        if ROUND_COST * variables < WORTH_SHARING:
            self.run_rounds(first, stop)
            return

        def run(begin: int, end: int) -> None:
            self.run_rounds(first + begin, first + end)

        self.points.rows.parallel_for(run, stop - first, 1)

    def size_of_f(self, margins: Array) -> Array:
        """The size of each dual's f, by the rule of `size_of_f.py`.

        Until a dual is solved this is at least its violation, as f has about that far to move.
        """
        segments = self.batch.segments
        highest = np.maximum.reduceat(self.scores, segments.dual_starts)
        lowest = np.minimum.reduceat(self.scores, segments.dual_starts)
        size = np.maximum(highest - lowest, self.table[:, VIOLATION])
        small = size < ORDINARY * margins
        if not small.any():
            return margins
        # The largest term can only make a tolerance looser. An exact answer has no use for that,
        # and in a dual that is one block it would save less than it costs to find.
        is_divided = segments.dual_lengths > rounds.LARGEST_UNDIVIDED
        duals = (small & is_divided & ~self.stopping.exactly).nonzero()[0]
        if len(duals):
            largest_beta = np.maximum.reduceat(np.abs(self.beta), segments.dual_starts)[duals]
            # The KKT check estimates the spacing from other rows, so take only half of this one.
            largest_term = largest_beta * self.points.spacings(segments, duals) / 2
            size[duals] = np.maximum(size[duals], largest_term)
        return np.where(small, np.minimum(size, margins), margins)

    def snap(self, allowance: Array) -> bool:
        """Put on its bound any beta that rounding left just short of it. Say if there was one."""
        batch = self.batch
        # A change this small moves no gradient by more than an eighth of the allowance.
        harmless = allowance / (8 * self.points.largest_value)
        distance = np.minimum(batch.upper - self.beta, self.beta - batch.lower)
        near = ((distance > 0) & (distance <= harmless.max())).nonzero()[0]
        if not len(near):
            return False
        dual_starts = batch.segments.dual_starts
        alpha_sums = np.add.reduceat(np.abs(self.beta), dual_starts)
        duals = dual_starts.searchsorted(near, side="right") - 1
        snapped = distance[near] <= np.minimum(harmless, SNAP_WITHIN * alpha_sums)[duals]
        near = near[snapped]
        upper = batch.upper[near]
        to_upper = upper - self.beta[near] == distance[near]
        self.beta[near] = np.where(to_upper, upper, batch.lower[near])

        # The scores and the multipliers follow, with no further step.
        self.table[:, GOAL] = np.inf
        self.table[duals[snapped], RUNNING] = 1
        self.table[duals[snapped], VIOLATION] = -1
        self.until_all_stop()
        return True
