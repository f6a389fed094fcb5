"""The compiled loop of `small.py`: rounds of block SMO, for one dual of a batch after another.

In a round, a dual chooses a block from the variables whose kernel rows are stored, solves that
block, and updates every variable's score. If some violator's row is not stored, the dual asks for
the rows that it wants most, and waits until Python has computed them.
"""

from typing import NamedTuple

import numpy as np

from svmscratch._utils.arrays import NOISE, Array
from svmscratch._utils.compiled import jit
from svmscratch.solvers.fast.newton import newton_step
from svmscratch.solvers.fast.slopes import NEARLY_VIOLATING, choose, measure
from svmscratch.solvers.fast.steps import (
    BLOCK_REDUCTION,
    STEP_OVERHEAD,
    BlockKernel,
    Box,
    pair_steps,
)

# A block takes up to this many variables to raise, and as many to lower, shared among the groups.
PLACES = 400
# A dual of up to this many variables is one block, as choosing among them would save nothing.
LARGEST_UNDIVIDED = 200
# A round ends after this much work, in visits to a variable, so that its block is chosen afresh.
WORK_PER_ROUND = 2e7

# These are the columns of `Progress.table`, which has a row for each dual. The caller sets these:
GOAL = 0  # the violation at which to stop
MOST_ROUNDING = 1  # the rounding error at which to give up
MOST_STEPS = 2
# and the loop keeps these:
RUNNING = 3  # 1 until the dual has stopped
STEPS = 4
VIOLATION = 5  # or -1 until it has been measured
ROUNDING = 6  # a bound on the rounding error in any gradient
SUPPORT = 7  # how many of its variables are not 0
SMO_WORK = 8  # since the last Newton step
COLUMNS = 9


class Duals(NamedTuple):
    """The duals of a Batch. Dual d has segments 2 d and 2 d + 1, which begin at those `edges`."""

    edges: Array
    points: Array
    p: Array
    lower: Array
    upper: Array
    groups: Array
    sums: int
    lengths: Array  # of the variables' points, as in `Points`
    longest: Array  # for each dual
    largest_p: float


class Stored(NamedTuple):
    """The arrays of a KernelRows, and where each segment's values are in them.

    The kernel value between point i and variable k, which is in segment s, is
    memory[offsets[parts[s], i] + shifts[s] + k].
    """

    memory: Array
    offsets: Array
    wanted: Array
    complete: bool  # whether every row is stored
    parts: Array
    shifts: Array
    fewest_new_rows: int  # how many rows a dual asks for in each direction, at least


class Progress(NamedTuple):
    """What the loop changes."""

    beta: Array
    scored_beta: Array  # the beta that `scores` is right for
    scores: Array  # K beta
    slope: Array
    steepness: Array
    multipliers: Array  # a row for each dual
    table: Array


@jit
def run_rounds(
    duals: Duals, stored: Stored, progress: Progress, max_work: float, first: int, stop: int
) -> None:
    """Run each of duals `first` to `stop` until it stops or waits, or until `max_work` is done."""
    edges, points, p, lower, upper, groups, sums, lengths, longest, largest_p = duals
    memory, offsets, wanted, complete, parts, shifts, fewest_new_rows = stored
    all_beta, scored_beta, scores, all_slopes, all_steepness, multipliers, table = progress
    work = 0.0
    for d in range(first, stop):
        if not table[d, RUNNING]:
            continue
        start = edges[2 * d]
        end = edges[2 * d + 2]
        n = end - start
        beta = all_beta[start:end]
        slope = all_slopes[start:end]
        steepness = all_steepness[start:end]
        box = Box(lower[start:end], upper[start:end], groups[start:end], sums)
        first_part = parts[2 * d]
        second_part = parts[2 * d + 1]
        may_wait = False  # It has just been given rows, so it first makes use of them.
        stalled = False

        while work < max_work:
            if table[d, VIOLATION] < 0:
                # 1. Update the scores for the variables that have moved. Those of a warm start may
                # have no kernel row yet.
                waiting = False
                for i in range(np.uint64(start), np.uint64(end)):
                    change = all_beta[i] - scored_beta[i]
                    if not change:
                        continue
                    point = points[i]
                    if (offsets[first_part, point] | offsets[second_part, point]) < 0:
                        wanted[first_part, point] = wanted[second_part, point] = waiting = True
                        continue
                    scored_beta[i] = all_beta[i]
                    for s in range(2 * d, 2 * d + 2):
                        row = offsets[parts[s], point] + shifts[s]
                        for k in range(edges[s], edges[s + 1]):
                            scores[np.uint64(k)] += change * memory[np.uint64(row + k)]
                if waiting:
                    break

                # 2. Measure the violation and the rounding error.
                terms = 0.0
                support = 0
                for k in range(n):
                    variable = np.uint64(start + k)
                    slope[k] = p[variable] - scores[variable]
                    terms += lengths[variable] * abs(beta[k])
                    support += 1 if beta[k] else 0
                table[d, SUPPORT] = support
                table[d, ROUNDING] = 2 * NOISE * (longest[d] * terms + largest_p)
                table[d, VIOLATION] = measure(slope, beta, box, multipliers[d], steepness)

            # 3. Stop if the violation meets the goal, or if rounding could explain it.
            violation = table[d, VIOLATION]
            rounding = table[d, ROUNDING]
            goal = table[d, GOAL] if table[d, GOAL] > rounding else rounding
            steps_left = int(table[d, MOST_STEPS] - table[d, STEPS])
            reliable = rounding <= table[d, MOST_ROUNDING]
            if stalled or not (violation > goal and steps_left > 0 and reliable):
                table[d, RUNNING] = 0
                break

            # 4. Choose among the variables that have kernel rows, or else ask for more rows.
            places = PLACES // 2 if sums == 2 else PLACES
            least = -NEARLY_VIOLATING * violation
            tol = BLOCK_REDUCTION * violation
            if n <= LARGEST_UNDIVIDED:
                least = -np.inf
                tol = 0.0
            lacks_rows = False
            candidates = steepness
            if not complete:
                with_row = np.empty(n, np.float64)
                without_row = np.empty(n, np.float64)
                for k in range(n):
                    own = np.uint64(points[np.uint64(start + k)])
                    has_row = (offsets[first_part, own] | offsets[second_part, own]) >= 0
                    with_row[k] = steepness[k] if has_row else -np.inf
                    without_row[k] = -np.inf if has_row else steepness[k]
                    lacks_rows |= without_row[k] > goal / 2
                candidates = with_row
                if lacks_rows and may_wait:
                    candidates = without_row
                    least = 0.0
                    new_rows = fewest_new_rows + int(table[d, SUPPORT]) // 4
                    places = new_rows if new_rows < places else places
            block = choose(slope, candidates, box.groups, least, places if places < n else n)
            if lacks_rows and may_wait:
                for k in block:
                    wanted[first_part, points[start + k]] = True
                    wanted[second_part, points[start + k]] = True
                break
            may_wait = True

            # 5. Copy out the block.
            m = len(block)
            size = m if sums else m + 1  # See `steps.py` for the extra variable.
            middle = edges[2 * d + 1] - start
            starts = np.empty((m, 2), np.int64)
            diagonal = np.empty(size, np.float64)
            is_loaded = np.empty(size, np.int32)
            K = np.empty((size, size), np.float64)
            block_slope = np.empty(size, np.float64)
            block_beta = np.empty(size, np.float64)
            block_lower = np.empty(size, np.float64)
            block_upper = np.empty(size, np.float64)
            block_groups = np.empty(size, np.int32)
            for a in range(m):
                k = block[a]
                starts[a, 0] = offsets[first_part, points[start + k]] + shifts[2 * d] + start
                starts[a, 1] = offsets[second_part, points[start + k]] + shifts[2 * d + 1] + start
                diagonal[a] = memory[starts[a, 0 if k < middle else 1] + k]
                is_loaded[a] = False
                block_slope[a] = slope[k]
                block_beta[a] = beta[k]
                block_lower[a] = box.lower[k]
                block_upper[a] = box.upper[k]
                block_groups[a] = box.groups[k]
            tol = tol if tol > goal else goal
            if not sums:
                block_slope[m] = block_beta[m] = diagonal[m] = block_groups[m] = 0
                block_lower[m] = -np.inf
                block_upper[m] = np.inf
                is_loaded[m] = True
                for a in range(size):
                    K[a, m] = K[m, a] = 0
                tol /= 2  # A slope against that variable is half of a violation.
            kernel = BlockKernel(K, diagonal, is_loaded, memory, starts, block, middle)
            block_box = Box(block_lower, block_upper, block_groups, sums if sums else 1)

            # 6. Solve it.
            steps = 0
            round_ends = work + WORK_PER_ROUND
            while work < round_ends:
                allowed = 1 + size // 2
                allowed = allowed if allowed < steps_left - steps else steps_left - steps
                taken = pair_steps(kernel, block_slope, block_beta, block_box, tol, allowed)
                steps += taken
                work += taken * (size + STEP_OVERHEAD)
                table[d, SMO_WORK] += taken * (size + STEP_OVERHEAD)
                if taken < allowed or steps == steps_left:
                    break
                budget = table[d, SMO_WORK]
                newton_work = newton_step(kernel, block_slope, block_beta, block_box, budget)
                if newton_work:
                    work += newton_work
                    table[d, SMO_WORK] = 0
            for a in range(m):
                beta[block[a]] = block_beta[a]
            table[d, STEPS] += steps
            table[d, VIOLATION] = -1
            work += m * n
            stalled = steps == 0 and not lacks_rows
