"""The compiled loop of `small.py`: rounds of block SMO, for one dual of a batch after another.

In a round, a dual chooses a block from the variables whose kernel rows are stored, solves that
block, and updates every variable's score. If some violator's row is not stored, the dual asks for
the rows that it wants most, and waits until Python has computed them.

A user's first fit waits for this file to compile, and each array that it is given adds to the wait.
So its values come in three tables. An index is cast to uint64 where that saves Numba's test for a
negative index, which would stop a loop from vectorising.
"""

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
# A dual asks for more rows at a time as its support grows, so that it seldom has to ask.
NEW_ROWS_PER_SUPPORT = 0.25
# A round ends after this much work, in visits to a variable, so that its block is chosen afresh.
WORK_PER_ROUND = 2e7
# The loop returns to Python, where Ctrl-C is noticed, after this much.
WORK_PER_CALL = 2e8

# `variables` has a column for each variable, and these rows. A block copies the first four.
SLOPE = 0
BETA = 1
LOWER = 2
UPPER = 3
P = 4
LENGTH = 5  # of its point, as in `Points`
SCORE = 6  # K beta
SCORED_BETA = 7  # the beta that the scores are right for
STEEPNESS = 8
WITH_ROW = 9  # its steepness if its kernel row is stored, and otherwise -inf
WITHOUT_ROW = 10  # the reverse
VARIABLE_ROWS = 11

# `segments` has a row for each segment: its first variable, its length, its part of the kernel
# rows, and a shift. The kernel value between point i and the dual's variable k, which is in that
# segment, is memory[offsets[part, i] + shift + k].

# `duals` has a row for each dual. The caller sets these columns,
GOAL = 0  # the violation at which to stop
MOST_ROUNDING = 1  # the rounding error at which to give up
MOST_STEPS = 2
LONGEST = 3  # the largest length of its points
LARGEST_P = 4
# and the loop keeps these.
RUNNING = 5  # 1 until the dual has stopped
STEPS = 6
VIOLATION = 7  # or -1 until it has been measured
ROUNDING = 8  # a bound on the rounding error in any gradient
SUPPORT = 9  # how many of its variables are not 0
SMO_WORK = 10  # since the last Newton step
MULTIPLIERS = 11  # the first of two
DUAL_COLUMNS = 13


@jit
def run_rounds(
    variables: Array,
    segments: Array,
    duals: Array,
    all_points: Array,
    groups: Array,
    sums: int,
    origin: bool | None,
    memory: Array,
    offsets: Array,
    wanted: Array,
    new_rows: int,
    first: int,
    stop: int,
) -> None:
    """Run each of duals `first` to `stop` until it stops or waits, or until the work is used up.

    `origin` is None unless there are no sums, so that Numba leaves out the code for that case.
    `memory` and `offsets` are those of the KernelRows, and a row is asked for in `wanted`. A dual
    asks for at least `new_rows` in each direction, and that is 0 if every row is stored.
    """
    work = 0.0
    for d in range(first, stop):
        dual = duals[d]
        if not dual[RUNNING]:
            continue
        start, middle, first_part, first_shift = segments[2 * d]
        _, second_length, second_part, second_shift = segments[2 * d + 1]
        n = middle + second_length
        own = slice(start, start + n)
        points = all_points[own]
        slope = variables[SLOPE, own]
        beta = variables[BETA, own]
        scores = variables[SCORE, own]
        scored_beta = variables[SCORED_BETA, own]
        steepness = variables[STEEPNESS, own]
        box = Box(variables[LOWER, own], variables[UPPER, own], groups[own], sums)
        may_wait = False  # It has just been given rows, so it first makes use of them.
        stalled = False

        while work < WORK_PER_CALL:
            if dual[VIOLATION] < 0:
                # 1. Update the scores for the variables that have moved. Those of a warm start may
                # have no kernel row yet.
                waiting = False
                for i in range(n):
                    change = beta[i] - scored_beta[i]
                    if not change:
                        continue
                    first_row = offsets[first_part, points[i]]
                    second_row = offsets[second_part, points[i]]
                    if (first_row | second_row) < 0:
                        wanted[first_part, points[i]] = wanted[second_part, points[i]] = True
                        waiting = True
                        continue
                    scored_beta[i] = beta[i]
                    for k in range(middle):
                        scores[k] += change * memory[np.uint64(first_row + first_shift + k)]
                    for k in range(middle, n):
                        value = memory[np.uint64(second_row + second_shift + k)]
                        scores[np.uint64(k)] += change * value
                if waiting:
                    break

                # 2. Measure the violation and the rounding error.
                terms = 0.0
                support = 0
                for k in range(n):
                    slope[k] = variables[P, np.uint64(start + k)] - scores[k]
                    terms += variables[LENGTH, np.uint64(start + k)] * abs(beta[k])
                    support += beta[k] != 0
                dual[SUPPORT] = support
                dual[ROUNDING] = 2 * NOISE * (dual[LONGEST] * terms + dual[LARGEST_P])
                dual[VIOLATION] = measure(slope, beta, box, dual[MULTIPLIERS:], steepness)

            # 3. Stop if the violation meets the goal, or if rounding could explain it.
            violation = dual[VIOLATION]
            goal = max(dual[GOAL], dual[ROUNDING])
            reliable = dual[ROUNDING] <= dual[MOST_ROUNDING]
            if stalled | (violation <= goal) | (dual[STEPS] >= dual[MOST_STEPS]) | (not reliable):
                dual[RUNNING] = 0
                break

            # 4. Choose among the variables that have kernel rows, or else ask for more rows.
            places = PLACES // max(sums, 1)
            least = -NEARLY_VIOLATING * violation
            tol = max(goal, BLOCK_REDUCTION * violation)
            if n <= LARGEST_UNDIVIDED:
                least = -np.inf
                tol = goal
            lacks_rows = False
            candidates = steepness
            if new_rows:
                candidates = variables[WITH_ROW, own]
                without_row = variables[WITHOUT_ROW, own]
                for k in range(n):
                    point = np.uint64(points[k])
                    has_row = (offsets[first_part, point] | offsets[second_part, point]) >= 0
                    candidates[k] = steepness[k] if has_row else -np.inf
                    without_row[k] = -np.inf if has_row else steepness[k]
                    lacks_rows |= without_row[k] > goal / 2
                if lacks_rows & may_wait:
                    places = min(places, new_rows + int(NEW_ROWS_PER_SUPPORT * dual[SUPPORT]))
                    for k in choose(slope, without_row, box.groups, 0.0, places):
                        wanted[first_part, points[k]] = wanted[second_part, points[k]] = True
                    break
            may_wait = True
            block = choose(slope, candidates, box.groups, least, min(places, n))

            # 5. Copy out the block.
            m = len(block)
            size = m if origin is None else m + 1
            values = np.empty((UPPER + 2, size), np.float64)
            diagonal = values[UPPER + 1]
            block_groups = np.empty(size, np.int32)
            is_loaded = np.empty(size, np.int32)
            starts = np.empty((m, 2), np.int64)
            K = np.empty((size, size), np.float64)
            for a in range(m):
                k = block[a]
                for row in range(UPPER + 1):
                    values[row, a] = variables[row, start + k]
                block_groups[a] = box.groups[k]
                is_loaded[a] = False
                starts[a, 0] = offsets[first_part, points[k]] + first_shift
                starts[a, 1] = offsets[second_part, points[k]] + second_shift
                diagonal[a] = memory[starts[a, 0 if k < middle else 1] + k]
            if origin is not None:  # Add the variable at the origin that `steps.py` describes.
                values[:, m] = K[m] = K[:, m] = block_groups[m] = 0
                values[LOWER, m] = -np.inf
                values[UPPER, m] = np.inf
                is_loaded[m] = True
                tol /= 2  # A slope against that variable is half of a violation.
            kernel = BlockKernel(K, diagonal, is_loaded, memory, starts, block, middle)
            block_box = Box(values[LOWER], values[UPPER], block_groups, max(sums, 1))
            block_slope = values[SLOPE]
            block_beta = values[BETA]

            # 6. Solve it, and put its beta back. A Newton step is considered whenever SMO has had
            # the steps to move each variable once. With no step and no row to come, it has stalled.
            stalled = not lacks_rows
            burst = 1 + size // 2
            round_ends = work + WORK_PER_ROUND
            while work < round_ends:
                allowed = min(burst, int(dual[MOST_STEPS] - dual[STEPS]))
                taken = pair_steps(kernel, block_slope, block_beta, block_box, tol, allowed)
                stalled &= taken == 0
                dual[STEPS] += taken
                dual[SMO_WORK] += taken * (size + STEP_OVERHEAD)
                work += taken * (size + STEP_OVERHEAD)
                if taken < burst:  # It has met `tol`, or has run out of steps.
                    break
                if newton_step(kernel, block_slope, block_beta, block_box, dual[SMO_WORK]):
                    work += dual[SMO_WORK]
                    dual[SMO_WORK] = 0
            for a in range(m):
                beta[block[a]] = block_beta[a]
            dual[VIOLATION] = -1
            work += m * n
