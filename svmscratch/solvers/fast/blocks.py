"""Block SMO, for a DualQP with a kernel.

Three loops, from the inside out:
- A block of the worst violators is solved roughly by compiled SMO steps. Then every gradient is
  updated at once, by a matrix product.
- A sweep repeats that, in float32, and shrinks: it sets aside the points that have settled.
- After a sweep, all gradients are corrected in float64. Only they decide whether to stop, so
  neither float32 nor a wrong guess in shrinking can reach the answer.
"""

import math
from typing import Any

import numpy as np

from svmscratch._numerics.tiles import lift_for, weighted_sums
from svmscratch._utils.arrays import Array
from svmscratch._utils.threads import ParallelFor, thread_pool
from svmscratch.kernels import LARGEST_VALUE, overflow_error
from svmscratch.solvers.dual import Answer, DualQP, Settings, midpoints, status_of
from svmscratch.solvers.fast.inner import Box, pair_steps, single_steps
from svmscratch.solvers.fast.rows import Rows, TwiceRows
from svmscratch.solvers.gram import TwiceGram

BLOCK = 1024
WHOLE = 1500  # this few active points are solved as one block
BLOCK_GAIN = 0.1  # a block is solved to this fraction of the current violation
SWEEP_GAIN = 1e-4  # and a sweep to this: float32 has no more to give
SHRINK_BELOW = 0.7  # set points aside once that leaves no more than this share
# float32 is tried while inner products stay below the first, and their size times C the second.
FLOAT32_SIZE, FLOAT32_SIZE_TIMES_C = 1e4, 1e7
SPARE = 0.02  # a point this near to violating is not set aside
# After this many sweeps that failed to halve the violation, a shortcut is dropped, or the run.
DROP_FLOAT32, DROP_SHRINKING, GIVE_UP = 2, 3, 20
STEPS_PER_CALL = 20_000  # between returns to Python, where Ctrl-C is noticed


class Slopes:
    """The slopes that some points could follow. The two extremes are the maximal violating pair."""

    def __init__(self, gradient: Array, beta: Array, box: Box) -> None:
        lower, upper, groups = box
        can_rise, can_fall = beta < upper, beta > lower
        self.multipliers = midpoints(groups, gradient, can_rise, can_fall)
        self.slope = slope = gradient - self.multipliers.dot(groups)
        self.up, self.down = np.where(can_rise, slope, -np.inf), np.where(can_fall, -slope, -np.inf)
        self.violation = 2 * float(max(self.up.max(), self.down.max()))

    def violating(self, spare: float) -> Array:
        """The points that are in some violating pair, or within `spare` of being in one."""
        return np.flatnonzero(np.maximum(self.up, self.down) >= -self.violation / 2 - spare)


def solve_blocks(dual: DualQP, start: Array, settings: Settings) -> Answer:
    with thread_pool() as parallel_for:
        return _BlockSMO(dual, settings, parallel_for).run(start.copy())


class _BlockSMO:
    def __init__(self, dual: DualQP, settings: Settings, parallel_for: ParallelFor) -> None:
        self.dual, self.settings, self.parallel_for, self.steps = dual, settings, parallel_for, 0
        self.lift, size = lift_for(dual.K.kernel, dual.K.X)
        if self.lift and not size <= LARGEST_VALUE:
            raise overflow_error(dual.K.kernel)
        C = np.nan_to_num((dual.upper - dual.lower).max(), posinf=1.0)
        single = 1 / FLOAT32_SIZE < size < FLOAT32_SIZE and size * C < FLOAT32_SIZE_TIMES_C
        self.dtype: Any = np.float32 if single else np.float64

    def run(self, beta: Array) -> Answer:
        dual, tol = self.dual, self.settings.tol
        gradient, setbacks, best = dual.p - self._times(beta), 0, math.inf
        # Ties are broken by place, and files often come sorted, so shuffle (the same way always).
        rank = np.random.default_rng(0).permutation(dual.n)
        while True:
            slopes = Slopes(gradient, beta, (dual.lower, dual.upper, dual.groups))
            violation = slopes.violation
            setbacks += violation > best / 2
            best = min(best, violation)
            if not violation > tol or self.steps >= self.settings.max_iter or setbacks > GIVE_UP:
                break
            self.dtype = np.float64 if setbacks > DROP_FLOAT32 else self.dtype
            self.shrink = setbacks <= DROP_SHRINKING
            points = slopes.violating(spare=max(violation, SPARE))
            points = points[np.argsort(rank[points])]
            change, goal = np.zeros(dual.n), max(0.8 * tol, SWEEP_GAIN * violation)
            swept = self._sweep(points, beta[points], gradient[points], goal)
            change[points], beta[points] = swept - beta[points], swept
            gradient -= self._times(change)
        status = status_of(violation <= tol, self.steps, self.settings)
        return Answer(beta, slopes.multipliers, status, self.steps, gradient=gradient)

    def _times(self, beta: Array) -> Array:
        K = self.dual.K
        if self.lift is None:
            return K.times(beta)[0]
        each_point = beta.reshape(-1, K.X.shape[0]).sum(axis=0)  # It may have two variables.
        sums = weighted_sums(self.lift, K.X, K.X, each_point[:, None], self.parallel_for)[0]
        return np.resize(sums, len(beta))

    def _box(self, points: Array) -> Box:
        dual = self.dual
        return dual.lower[points], dual.upper[points], dual.groups.take(points, axis=1)

    def _sweep(self, points: Array, beta: Array, gradient: Array, goal: float) -> Array:
        """Solve for those points alone, and return their beta."""
        result, active = beta.copy(), np.arange(len(points))
        room = int(self.settings.cache_size * 2**20) // self.dtype().itemsize
        cache = np.empty(min(room, len(points) ** 2), self.dtype)
        kind: Any = TwiceRows if isinstance(self.dual.K, TwiceGram) else Rows
        rows = kind(self.dual.K, points, self.lift, cache, self.parallel_for)
        box, carried = self._box(points), active[:0]
        while self.steps < self.settings.max_iter:
            slopes = Slopes(gradient, beta, box)
            if not slopes.violation > goal:
                break
            digits = (max(0.0, math.log10(2 / v)) for v in (slopes.violation, self.settings.tol))
            self.settings.progress("Tuned SMO", *digits)
            kept = slopes.violating(spare=SPARE)
            if self.shrink and len(kept) <= SHRINK_BELOW * len(beta) and len(beta) > WHOLE:
                result[active] = beta
                rows.keep(kept)
                carried = np.flatnonzero(np.isin(kept, carried, assume_unique=True))
                active, beta, gradient = active[kept], beta[kept], gradient[kept]
                box = self._box(points[active])
                continue

            block, whole = _choose(slopes, carried), len(beta) <= WHOLE
            enough = goal if whole else max(goal, BLOCK_GAIN * slopes.violation)
            slope = slopes.slope[block]  # Unlike the gradient it is small, so float32 suffices.
            after, own_box = beta[block], self._box(points[active[block]])
            self._steps(rows.among(block), slope, after, own_box, enough, 50 if whole else 1)
            change, beta[block] = after - beta[block], after
            moved, free = change != 0, (after > own_box[0]) & (after < own_box[1])
            if whole or not moved.any():
                break
            rows.subtract(gradient, block[moved], change[moved], free[moved])
            fresh = ~np.isin(block, carried, assume_unique=True)
            carried = np.concatenate([block[free & fresh], block[free & ~fresh]])[: BLOCK // 2]
        result[active] = beta
        return result

    def _steps(self, K: Array, slope: Array, beta: Array, box: Box, tol: float, calls: int) -> None:
        """Move beta in place. A block among others gets few steps, as they will undo some."""
        take, slope = pair_steps if len(self.dual.groups) else single_steps, slope.astype(K.dtype)
        for _ in range(calls):
            most = min(STEPS_PER_CALL, self.settings.max_iter - self.steps)
            taken = take(K, slope, beta, box, 0.95 * tol, most)
            self.steps += taken
            if taken < STEPS_PER_CALL:
                break


def _choose(slopes: Slopes, carried: Array) -> Array:
    """The last block's free points, and the worst violators on each side."""
    n = len(slopes.up)
    if n <= WHOLE:
        return np.arange(n)
    half, chosen = (BLOCK - len(carried)) // 2, [carried]
    for side in (-slopes.up, -slopes.down):
        side[carried] = np.inf
        worst = np.argpartition(side, half)[:half]
        chosen.append(worst[np.isfinite(side[worst])])
    return np.unique(np.concatenate(chosen))
