"""Block SMO, for the dual with a kernel:

    maximise    y.beta - beta.K.beta / 2
    subject to  lower <= beta <= upper,   and sum(beta) = 0 if there is an intercept

Three loops, from the inside out:
- A block of the worst violators is solved roughly by compiled SMO steps. Then every residual is
  updated at once, by a matrix product.
- A sweep repeats that, in float32, and shrinks: it sets aside the points that have settled.
- After a sweep, all residuals are corrected in float64. Only they decide whether to stop, so
  neither float32 nor a wrong guess in shrinking can reach the answer.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch.arrays import Array
from svmscratch.kernels import LARGEST_VALUE, overflow_error
from svmscratch.progress import Progress
from svmscratch.solvers.dual import Dual, Estimate
from svmscratch.solvers.fast.inner import pair_steps, single_steps
from svmscratch.solvers.fast.rows import Rows
from svmscratch.threads import Share, team
from svmscratch.tiles import lift_for, weighted_sums

BLOCK = 1024
WHOLE = 1500  # this few points in play are solved as one block
BLOCK_GAIN = 0.1  # a block is solved to this fraction of the current violation
SWEEP_GAIN = 1e-4  # and a sweep to this: float32 has no more to give
SHRINK_BELOW = 0.7  # set points aside once that leaves no more than this share
# float32 is tried while inner products stay below the first, and their size times C the second.
FLOAT32_SIZE, FLOAT32_SIZE_TIMES_C = 1e4, 1e7
SPARE = 0.02  # a point this near to violating is not set aside
# After this many sweeps that failed to halve the violation, a shortcut is dropped, or the run.
DROP_FLOAT32, DROP_SHRINKING, GIVE_UP = 2, 3, 20
STEPS_PER_CALL = 20_000  # between returns to Python, where Ctrl-C is noticed


@dataclass
class Standing:
    """Where some points stand. The KKT conditions hold when top <= bottom."""

    rising: Array  # the residual of each point that can rise, and -inf for the others
    falling: Array  # the same for those that can fall, with +inf
    top: float
    bottom: float

    @classmethod
    def of(cls, dual: Dual, residual: Array, beta: Array, lower: Array, upper: Array) -> "Standing":
        rising = np.where(beta < upper, residual, -np.inf)
        falling = np.where(beta > lower, residual, np.inf)
        top, bottom = float(rising.max()), float(falling.min())
        if not dual.intercept:  # b is 0, not the middle
            top = max(top, -bottom)
            bottom = -top
        return cls(rising, falling, top, bottom)

    @property
    def violation(self) -> float:
        return self.top - self.bottom

    def unsettled(self, spare: float = 0.0) -> Array:
        """The points that are in some violating pair, or within `spare` of being in one."""
        near = (self.rising >= self.bottom - spare) | (self.falling <= self.top + spare)
        return np.flatnonzero(near)


def solve_blocks(
    dual: Dual, tol: float, max_iter: int, cache_bytes: float, progress: Progress
) -> Estimate:
    with team() as share:
        return _BlockSMO(dual, max_iter, cache_bytes, share, progress).run(tol)


class _BlockSMO:
    def __init__(
        self, dual: Dual, max_iter: int, cache_bytes: float, share: Share, progress: Progress
    ) -> None:
        self.dual, self.max_iter, self.cache_bytes = dual, max_iter, cache_bytes
        self.share, self.progress, self.steps = share, progress, 0
        self.lift, size = lift_for(dual.problem.kernel, dual.X)
        if self.lift and not size <= LARGEST_VALUE:
            raise overflow_error(dual.problem.kernel)
        C = 1.0 if dual.problem.hard_margin else dual.C.max()
        single = 1 / FLOAT32_SIZE < size < FLOAT32_SIZE and size * C < FLOAT32_SIZE_TIMES_C
        self.dtype: Any = np.float32 if single else np.float64

    def run(self, tol: float) -> Estimate:
        dual, self.tol = self.dual, tol
        beta, residual, setbacks, best = np.zeros(dual.n), dual.y.copy(), 0, math.inf
        # Ties are broken by place, and files often come sorted, so shuffle (the same way always).
        rank = np.random.default_rng(0).permutation(dual.n)
        while True:
            standing = Standing.of(dual, residual, beta, dual.lower, dual.upper)
            violation = standing.violation
            setbacks += violation > best / 2
            best = min(best, violation)
            if not violation > tol or self.steps >= self.max_iter or setbacks > GIVE_UP:
                break
            if setbacks > DROP_FLOAT32:
                self.dtype = np.float64
            points = standing.unsettled(spare=max(violation, SPARE))
            points = points[np.argsort(rank[points])]
            change = np.zeros(dual.n)
            goal = max(0.8 * tol, SWEEP_GAIN * violation)
            swept = self._sweep(
                points, beta[points], residual[points], goal, setbacks <= DROP_SHRINKING
            )
            change[points], beta[points] = swept - beta[points], swept
            residual -= self._scores(change)
        b = dual.best_b(beta, residual)
        return Estimate(beta, b, None, self.steps, violation <= tol, residual=residual)

    def _scores(self, beta: Array) -> Array:
        if self.lift is None:
            return self.dual.scores(beta)[0]
        return weighted_sums(self.lift, self.dual.X, self.dual.X, beta[:, None], self.share)[0]

    def _sweep(
        self, points: Array, beta: Array, residual: Array, goal: float, shrink: bool
    ) -> Array:
        """Solve for those points alone, and return their beta."""
        dual, result, places = self.dual, beta.copy(), np.arange(len(points))
        rows = Rows(dual, points, self.lift, self.dtype, self.cache_bytes, self.share)
        lower, upper, carried = dual.lower[points], dual.upper[points], places[:0]
        while self.steps < self.max_iter:
            standing = Standing.of(dual, residual, beta, lower, upper)
            if not standing.violation > goal:
                break
            self._report(standing.violation)
            kept = standing.unsettled(spare=SPARE)
            if shrink and len(kept) <= SHRINK_BELOW * len(beta) and len(beta) > WHOLE:
                result[places] = beta
                rows.keep(kept)
                carried = np.flatnonzero(np.isin(kept, carried))
                places, beta, residual, lower, upper = (
                    values[kept] for values in (places, beta, residual, lower, upper)
                )
                continue

            block, whole = _choose(standing, carried), len(beta) <= WHOLE
            enough = goal if whole else max(goal, BLOCK_GAIN * standing.violation)
            middle = (standing.top + standing.bottom) / 2  # measured from here, float32 suffices
            after, box = beta[block], (lower[block], upper[block])
            self._solve_block(
                rows.among(block), residual[block] - middle, after, box, enough, whole
            )
            change, beta[block] = after - beta[block], after
            moved, free = change != 0, (after > lower[block]) & (after < upper[block])
            if whole or not moved.any():
                break
            rows.subtract(residual, block[moved], change[moved], free[moved])
            fresh = ~np.isin(block, carried)
            carried = np.concatenate([block[free & fresh], block[free & ~fresh]])[: BLOCK // 2]
        result[places] = beta
        return result

    def _solve_block(
        self,
        K: Array,
        residual: Array,
        beta: Array,
        box: tuple[Array, Array],
        tol: float,
        whole: bool,
    ) -> None:
        """Move beta in place. A block among others gets few steps, as they will undo some."""
        take = pair_steps if self.dual.intercept else single_steps
        tol *= 0.95 if self.dual.intercept else 0.475  # one point's slope is half of a violation
        residual = residual.astype(K.dtype)
        for _ in range(50 if whole else 1):
            most = min(STEPS_PER_CALL, self.max_iter - self.steps)
            taken = take(K, residual, beta, *box, tol, most)
            self.steps += taken
            if taken < STEPS_PER_CALL:
                break

    def _report(self, violation: float) -> None:
        """Progress is counted in digits of the violation."""
        digits = math.log10(2 / self.tol)
        self.progress("Tuned SMO", max(0.0, math.log10(2 / violation)), digits)


def _choose(standing: Standing, carried: Array) -> Array:
    """The last block's free points, and the worst violators on each side."""
    n = len(standing.rising)
    if n <= WHOLE:
        return np.arange(n)
    half, chosen = (BLOCK - len(carried)) // 2, [carried]
    for side in (-standing.rising, standing.falling.copy()):
        side[carried] = np.inf
        worst = np.argpartition(side, half)[:half]
        chosen.append(worst[np.isfinite(side[worst])])
    return np.unique(np.concatenate(chosen))
