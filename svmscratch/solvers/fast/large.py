"""Block SMO: the solver for one large DualQP with a kernel.

It has three loops. From the inside out:

- In a round, compiled SMO steps roughly solve a block of the worst KKT violators. Then the gradient
  of every active variable is updated at once, by a matrix product.
- A phase repeats rounds, in float32 where that is safe. It also shrinks the problem: a variable
  that is far from violating stops being active, and its gradient is not updated until the phase
  ends.
- Between phases, every gradient that is near to violating, or within its rounding-error bound of
  that, is recomputed in float64. So neither float32 nor a wrong guess in shrinking can affect
  whether the answer meets its tolerance.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._numerics.augmented import EXP, POWER, augmented_features
from svmscratch._numerics.tiles import add_sums, weighted_sums
from svmscratch._utils.arrays import Array, dense
from svmscratch._utils.compiled import jit
from svmscratch._utils.threads import ParallelFor, thread_pool
from svmscratch.kernels import LARGEST_VALUE, Precomputed, overflow_error
from svmscratch.solvers.dual import Answer, DualQP, Settings, status_of
from svmscratch.solvers.fast.cache import RegressionCache, RowCache, submatrix
from svmscratch.solvers.fast.newton import newton_step
from svmscratch.solvers.fast.slopes import NEARLY_VIOLATING, choose, measure
from svmscratch.solvers.fast.steps import (
    BLOCK_REDUCTION,
    STEP_OVERHEAD,
    BlockKernel,
    Box,
    pair_steps,
)
from svmscratch.solvers.gram import RegressionGram

# A block has this many variables. Once no more than that are active, solving them ends the phase.
# It is not a power of 2, for the reason that `tiles.py` gives.
BLOCK_SIZE = 1008
# If a round moves fewer variables than this,
FEW_MOVED = 350
# while more than this many violate,
MANY_VIOLATORS = 2000
# then this share of the next block's places is filled at random.
SAMPLED_SHARE = 0.8
# A phase reduces the violation to this share of what it was, which is as far as float32 can go.
PHASE_REDUCTION = 1e-4

# The problem is shrunk once that would leave no more than this share of the active variables.
SHRINK_BELOW = 0.55
# A variable stays active if it is this near to violating.
KEEP_WITHIN = 0.02

# float32 is used only if the largest inner product is within this factor of 1,
FLOAT32_PRODUCT_RANGE = 1e4
# and that product times the largest beta is below this.
FLOAT32_LARGEST_TERM = 1e7
# It is given up once a term of the gradient is this many times the violation. The violation could
# then be rounding error, and the steps would follow that.
FLOAT32_TERM_PER_VIOLATION = 2e5

# A phase is slow if it fails to halve the violation. After more than these many slow phases, the
# solver stops using float32, stops shrinking, and gives up.
SLOW_PHASES_IN_FLOAT32 = 2
SLOW_PHASES_WITH_SHRINKING = 3
MOST_SLOW_PHASES = 20

# Compiled code returns to Python, where Ctrl-C is noticed, after this many steps.
STEPS_PER_CALL = 20_000
# A round among the final variables takes up to this many steps for each.
FINAL_STEPS_EACH = 2
# After this many such rounds the phase ends, so that float64 can check its progress.
MOST_FINAL_ROUNDS = 500

# A phase aims at this share of the tolerance, and a block's steps at this share of the block's, so
# that each still meets it when its gradients are recomputed with different rounding.
PHASE_SHARE_OF_TOL = 0.8
BLOCK_SHARE_OF_TOL = 0.95


# These are the compiled parts that `rounds.py` has too, in the form that Python calls.
_measure = jit(measure)
_choose = jit(choose)
_pair_steps = jit(pair_steps)
_newton_step = jit(newton_step)


def solve_large(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Run block SMO from `start`, with a pool of threads for its matrix products."""
    with thread_pool() as parallel_for:
        return _BlockSMO(dual, start, settings, parallel_for).run()


class Slopes:
    """The slopes of some variables at one beta, with the other results of `slopes.measure`."""

    def __init__(self, gradient: Array, beta: Array, box: Box) -> None:
        self.slope = gradient.copy()
        self.steepness = np.empty(len(beta))
        multipliers = np.zeros(2)
        self.violation = _measure(self.slope, beta, box, multipliers, self.steepness)
        self.multipliers = multipliers[: box.sums]

    def violating(self, within: float) -> Array:
        """Whether each variable is in some violating pair, or `within` that of being in one."""
        # Its best partner has a steepness of violation / 2, and a pair violates if the sum is > 0.
        return self.steepness >= -self.violation / 2 - within


class _ActiveSet:
    """The variables that a phase is working on, with copies of their beta and their gradient."""

    def __init__(self, variables: Array, beta: Array, gradient: Array, box: Box) -> None:
        self.variables = variables
        self.beta = beta[variables]
        self.gradient = gradient[variables]
        self.box = _part_of(box, variables)
        # These are the positions of the variables that the next block takes over from the last.
        self.carried = variables[:0]
        self.moved = BLOCK_SIZE  # how many variables the last round changed
        self.random = np.random.default_rng(0)

    def copy_to(self, beta: Array, gradient: Array) -> None:
        """Write this set's values into those of the whole dual."""
        beta[self.variables] = self.beta
        gradient[self.variables] = self.gradient

    def shrink_to(self, keep: Array) -> None:
        """Drop the variables where `keep` is false."""
        new_positions = keep.cumsum() - 1
        self.carried = new_positions[self.carried[keep[self.carried]]]
        kept = keep.nonzero()[0]
        self.variables = self.variables[kept]
        self.beta = self.beta[kept]
        self.gradient = self.gradient[kept]
        self.box = _part_of(self.box, kept)

    def next_block(self, found: Slopes) -> Array:
        """The variables that are carried over, and the steepest others up and down.

        Where the steepest lie close together, a few steps satisfy them all and little is gained.
        After such a round, most of the places go to a random sample of the violators.
        """
        steepness = found.steepness.copy()
        steepness[self.carried] = -np.inf
        room = BLOCK_SIZE - len(self.carried)
        sample = self.carried[:0]
        if self.moved < FEW_MOVED and np.count_nonzero(steepness > 0) > MANY_VIOLATORS:
            violators = np.flatnonzero(steepness > 0)
            sample = self.random.choice(violators, int(SAMPLED_SHARE * room), replace=False)
            steepness[sample] = -np.inf
        places = (room - len(sample)) // (2 * (self.box.sums or 1))
        least = -NEARLY_VIOLATING * found.violation
        steepest = _choose(found.slope, steepness, self.box.groups, least, places)
        return np.sort(np.concatenate([self.carried, sample, steepest]))

    def carry_over(self, free: Array) -> None:
        """Give the last block's free variables up to half of the next block, newest first."""
        was_carried = np.bincount(self.carried, minlength=len(self.beta))[free] > 0
        self.carried = np.concatenate([free[~was_carried], free[was_carried]])[: BLOCK_SIZE // 2]


class _BlockSMO:
    """One run of the solver. `run`, `_phase` and `_round` are its three loops."""

    def __init__(
        self, dual: DualQP, start: Array, settings: Settings, parallel_for: ParallelFor
    ) -> None:
        self.dual = dual
        self.box = Box(dual.lower, dual.upper, dual.groups, len(dual.sums))
        self.settings = settings
        self.parallel_for = parallel_for
        self.steps = 0
        self.smo_work = 0.0  # since the last Newton step

        self.augmented, self.largest_product = augmented_features(dual.K.kernel, dual.K.X)
        if self.augmented and not self.largest_product <= LARGEST_VALUE:
            raise overflow_error(dual.K.kernel)
        # No beta can exceed the width of its box. A hard margin's is infinite, so it counts as 1
        # here, and beta itself is tested as it grows.
        widths = np.nan_to_num(dual.upper - dual.lower, posinf=1.0)
        self.dtype: Any = np.float32 if self._fits_float32(widths) else np.float64

        self.features = self._features()

        # This bounds the rounding error in each variable's kernel values. Only the RBF kernel has a
        # useful bound: it is at most 1, and is near 0 unless both points have about the same norm.
        self.kernel_error: Any = math.inf
        if self.augmented and self.augmented.function == EXP:
            # The error grows with gamma |x|^2. `resize` repeats the points for a regression.
            sizes = self.augmented.sizes(self.features).astype(float)
            roundings = np.resize(8 + 4 * sizes, dual.n)
            self.kernel_error = np.finfo(self.dtype).eps * roundings

        self.beta = start.copy()
        self.gradient = dual.p.copy()  # This is right only at beta = 0.
        # This bounds the error in each gradient. It is 0 where that was just computed in float64.
        self.gradient_error = np.full(dual.n, np.inf if start.any() else 0.0)

    def run(self) -> Answer:
        """Run phases until the violation meets the tolerance, or stops falling."""
        tol = self.settings.tol
        slow_phases = 0
        least_violation = math.inf
        # Ties are broken by position, and files are often sorted, so shuffle (with a fixed seed).
        shuffled = np.random.default_rng(0).permutation(self.dual.n)
        while True:
            slopes = self._verified_slopes()
            violation = slopes.violation
            if violation > least_violation / 2:
                slow_phases += 1
            least_violation = min(least_violation, violation)
            out_of_steps = self.steps >= self.settings.max_iter
            if not violation > tol or out_of_steps or slow_phases > MOST_SLOW_PHASES:
                break

            too_slow = slow_phases > SLOW_PHASES_IN_FLOAT32 and self.dtype is np.float32
            if too_slow or self._outgrew_float32(self.beta, violation):
                self.dtype = np.float64
                self.features = self._features()
            near = slopes.violating(within=max(violation, KEEP_WITHIN))[shuffled]
            self._phase(
                _ActiveSet(shuffled[near], self.beta, self.gradient, self.box),
                inactive=shuffled[~near],
                goal=max(PHASE_SHARE_OF_TOL * tol, PHASE_REDUCTION * violation),
                may_shrink=slow_phases <= SLOW_PHASES_WITH_SHRINKING,
            )
        status = status_of(violation <= tol, self.steps, self.settings)
        return Answer(self.beta, slopes.multipliers, status, self.steps, gradient=self.gradient)

    def _verified_slopes(self) -> Slopes:
        """The slopes, after recomputing every gradient whose error could hide a violation."""
        while True:
            slopes = Slopes(self.gradient, self.beta, self.box)
            steepest_possible = slopes.steepness + self.gradient_error
            # This is the opposite of `slopes.violating(KEEP_WITHIN)`, with the error allowed for.
            cannot_violate = steepest_possible < -abs(slopes.violation) / 2 - KEEP_WITHIN
            in_doubt = (self.gradient_error > 0) & ~cannot_violate
            # In regression a point's two variables share their sum, so both are recomputed.
            by_point = in_doubt.reshape(-1, self.dual.K.X.shape[0]).any(axis=0)
            uncertain = np.flatnonzero(np.resize(by_point, self.dual.n))
            if not len(uncertain):
                return slopes
            K_beta = self._times(self.beta, uncertain, np.float64)
            self.gradient[uncertain] = self.dual.p[uncertain] - K_beta
            self.gradient_error[uncertain] = 0

    def _phase(self, active: _ActiveSet, inactive: Array, goal: float, may_shrink: bool) -> None:
        """Solve for the active variables alone, and then update the gradients of the others."""
        rows = self._row_cache(active.variables)
        # Each entry is some inactive variables, and the beta at which their gradients were right.
        stale = [(inactive, self.beta.copy())]
        total_change = 0.0
        while self.steps < self.settings.max_iter:
            slopes = Slopes(active.gradient, active.beta, active.box)
            if not slopes.violation > goal or self._outgrew_float32(active.beta, slopes.violation):
                break
            self._report(slopes.violation)
            if len(active.beta) <= BLOCK_SIZE:
                total_change += self._final_rounds(active, rows, slopes, goal)
                break

            keep = slopes.violating(within=KEEP_WITHIN)
            if may_shrink and np.count_nonzero(keep) <= SHRINK_BELOW * len(keep):
                active.copy_to(self.beta, self.gradient)
                stale.append((active.variables[~keep], self.beta.copy()))
                active.shrink_to(keep)
                rows.shrink_to(keep.nonzero()[0])
                continue

            change = self._round(active, rows, slopes, goal)
            total_change += change
            if not change:
                break

        active.copy_to(self.beta, self.gradient)
        if total_change:
            self.gradient_error += self.kernel_error * total_change
        # With no error bound, `_verified_slopes` recomputes every gradient in any case.
        if np.isfinite(self.kernel_error).all():
            for variables, old_beta in stale:
                if len(variables):
                    since = self.beta - old_beta
                    self.gradient[variables] -= self._times(since, variables, self.dtype)

    def _round(
        self, active: _ActiveSet, rows: RowCache | RegressionCache, slopes: Slopes, goal: float
    ) -> float:
        """Choose a block and solve it roughly. Return the sum of |change in beta|."""
        block = active.next_block(slopes)
        box = _part_of(active.box, block)
        tol = max(goal, BLOCK_REDUCTION * slopes.violation)
        K = rows.among(block)
        after = self._solve_block(
            K, slopes.slope[block], active.beta[block], box, tol, STEPS_PER_CALL
        )
        change = after - active.beta[block]
        active.beta[block] = after

        free = (after > box.lower) & (after < box.upper)
        moved = change != 0
        rows.subtract(active.gradient, block[moved], change[moved], free[moved])
        active.carry_over(block[free])
        active.moved = int(np.count_nonzero(moved))
        return np.abs(change).sum()

    def _final_rounds(
        self, active: _ActiveSet, rows: RowCache | RegressionCache, slopes: Slopes, goal: float
    ) -> float:
        """Solve the active variables with their whole matrix. Return the sum of |change in beta|.

        SMO's steps are quicker in a smaller block, so each round leaves out those that do not
        violate.
        """
        K = rows.among(np.arange(len(active.beta)))
        total_change = 0.0
        block = np.arange(len(K))
        for _ in range(MOST_FINAL_ROUNDS):
            K_block = K if len(block) == len(K) else submatrix(K, block)
            box = _part_of(active.box, block)
            max_steps = FINAL_STEPS_EACH * len(block)
            beta = active.beta[block]
            after = self._solve_block(K_block, slopes.slope[block], beta, box, goal, max_steps)
            change = np.zeros(len(K), K.dtype)
            change[block] = after - beta
            active.beta[block] = after
            active.gradient -= change @ K
            total_change += np.abs(after - beta).sum()
            slopes = Slopes(active.gradient, active.beta, active.box)
            done = not slopes.violation > goal or not change.any()
            if done or self._outgrew_float32(active.beta, slopes.violation):
                break
            self._report(slopes.violation)
            block = np.flatnonzero(slopes.violating(within=0))
        return total_change

    def _solve_block(
        self, K: Array, slope: Array, beta: Array, box: Box, tol: float, max_steps: int
    ) -> Array:
        """A block's beta after SMO has met `tol`, or after that many steps and a Newton step."""
        n = len(beta)
        goal = BLOCK_SHARE_OF_TOL * tol
        if not box.sums:  # Add the variable at the origin that `steps.py` describes.
            K = np.pad(K, (0, 1))
            slope = np.append(slope, 0)
            beta = np.append(beta, 0)
            lower = np.append(box.lower, -np.inf)
            upper = np.append(box.upper, np.inf)
            box = Box(lower, upper, np.zeros(n + 1, np.int32), 1)
            goal /= 2  # A slope against that variable is half of a violation.
        slope = slope.astype(K.dtype)  # Unlike the gradient it is near 0, so float32 suffices.
        beta = beta.copy()
        kernel = _all_loaded(K)
        max_steps = min(max_steps, self.settings.max_iter - self.steps)
        taken = _pair_steps(kernel, slope, beta, box, goal, max_steps)
        self.steps += taken
        self.smo_work += taken * (n + STEP_OVERHEAD)
        is_slow = taken == max_steps and self.steps < self.settings.max_iter
        if is_slow and _newton_step(kernel, slope, beta, box, self.smo_work):
            self.smo_work = 0.0
        return beta[:n]

    def _features(self) -> Array:
        """Every point's augmented features in the present type of float, or else no columns."""
        X = self.dual.K.X
        if self.augmented is None:
            return np.empty((X.shape[0], 0), self.dtype)
        return self.augmented(X, self.dtype)

    def _row_cache(self, variables: Array) -> RowCache | RegressionCache:
        """An empty cache of kernel rows for those variables, within the memory allowed."""
        K = self.dual.K
        points = variables
        if isinstance(K, RegressionGram):
            points, point_of = np.unique(K.points[variables], return_inverse=True)
        affordable = int(self.settings.cache_size * 2**20) // self.dtype().itemsize
        memory = np.empty(min(affordable, len(points) ** 2), self.dtype)
        features = self.features.take(points, axis=0)
        rows = RowCache(K.kernel, K.X, points, self.augmented, features, memory, self.parallel_for)
        return RegressionCache(rows, point_of) if isinstance(K, RegressionGram) else rows

    def _times(self, beta: Array, variables: Array, dtype: Any) -> Array:
        """K beta at those variables."""
        K = self.dual.K
        # In regression, variables i and n + i both belong to point i.
        n = K.X.shape[0]
        weights = beta.reshape(-1, n).sum(axis=0)
        if isinstance(K.kernel, Precomputed):  # It is symmetric, and its rows are quicker to read.
            return dense(sparse.csr_array(weights[None, :]) @ K.X)[0][variables % n]
        if self.augmented is None:
            return K.times(beta, variables)[0]
        points = np.flatnonzero(np.bincount(variables % n))
        sums = np.zeros(n)
        if dtype == self.features.dtype:
            used = weights.nonzero()[0]
            left, right = self.features.take(used, axis=0), self.features.take(points, axis=0)
            found = np.zeros(len(points))
            add_sums(self.augmented, left, weights[used], right, found, self.parallel_for)
        else:
            column = weights[:, None]
            found = weighted_sums(self.augmented, K.X, K.X, column, self.parallel_for, points)[0]
        sums[points] = found
        return sums[variables % n]

    def _fits_float32(self, beta: Array) -> bool:
        """Whether float32 has enough digits for the kernel values, and for them times that beta."""
        in_range = 1 / FLOAT32_PRODUCT_RANGE < self.largest_product < FLOAT32_PRODUCT_RANGE
        return in_range and self.largest_product * abs(beta).max() < FLOAT32_LARGEST_TERM

    def _outgrew_float32(self, beta: Array, violation: float) -> bool:
        """Whether float32 is in use, and has too few digits to reduce that violation."""
        if self.dtype is not np.float32:
            return False
        is_power = self.augmented is not None and self.augmented.function == POWER
        largest_value = self.largest_product if is_power else 1.0  # of the kernel
        largest_term = largest_value * abs(beta).max()
        return largest_term > FLOAT32_TERM_PER_VIOLATION * violation or not self._fits_float32(beta)

    def _report(self, violation: float) -> None:
        """Report progress in digits gained since beta = 0, where a classifier's violation is 2."""
        done = math.log10(2 / min(violation, 2))
        total = max(0.0, math.log10(2 / self.settings.tol))
        self.settings.progress("Tuned SMO", done, total)


def _all_loaded(K: Array) -> BlockKernel:
    """A block's kernel matrix that has all its rows, and so needs no store to load them from."""
    is_loaded = np.ones(len(K), np.int32)
    no_starts = np.empty((0, 2), np.int64)
    return BlockKernel(K, K.diagonal().copy(), is_loaded, K.ravel(), no_starts, is_loaded[:0], 0)


def _part_of(box: Box, positions: Array) -> Box:
    """The constraints on the variables at those positions."""
    return Box(box.lower[positions], box.upper[positions], box.groups[positions], box.sums)
