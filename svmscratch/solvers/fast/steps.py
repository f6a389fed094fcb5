"""The steps of `smo.py`, compiled, on one block of variables whose kernel matrix is at hand.

A block is a working set: a few hundred of the dual's variables, solved while the rest stay fixed.

Every step moves a pair. A dual with no sum to keep needs no other kind of step: its block gets one
more variable, which has no bounds and whose point is the origin. That one has no effect on the
objective, and takes up whatever the others add to the sum.

Most of the time goes on searching the block for the best variable to move. The compiler can
vectorise a maximum but not an argmax, so each candidate's score and index are packed into one
integer, and the largest integer gives both.
"""

from typing import NamedTuple

import numpy as np

from svmscratch._utils.arrays import EPS, Array
from svmscratch._utils.compiled import inlined

# An index takes the low 11 bits of the packed integer, which leaves a score about four digits.
LARGEST_BLOCK = 2048
INDEX_MASK = LARGEST_BLOCK - 1
# This is below every packed integer.
NO_CANDIDATE = -(2**31)
# A step this long counts as infinite, and is not taken.
ENDLESS_STEP = 1e300
EPS32 = float(np.finfo(np.float32).eps)
# This stands in place of a variable's group where a bound stops it from moving.
STOPPED = -1

# A block is solved only to this share of the whole dual's violation, as later blocks undo the rest.
BLOCK_REDUCTION = 0.2
# Work is counted in visits to a variable. An SMO step visits its block, and costs this many more.
STEP_OVERHEAD = 100


class Box(NamedTuple):
    """The constraints on some variables, as in a DualQP."""

    lower: Array
    upper: Array
    groups: Array  # each variable's group, in int32
    sums: int  # how many groups have a sum to keep


class BlockKernel(NamedTuple):
    """A block's kernel matrix. Most of its rows are never used, so each is copied in when it is.

    Until is_loaded[i], entry (i, k) is at memory[starts[i, side] + columns[k]], where the side is 0
    for a column below `middle`, and 1 for the others.
    """

    K: Array
    diagonal: Array
    is_loaded: Array
    memory: Array
    starts: Array
    columns: Array
    middle: int


@inlined
def load_row(kernel: BlockKernel, i: int) -> None:
    """Copy row i into K. The cast to uint64 saves Numba's test for a negative index."""
    K, _, is_loaded, memory, starts, columns, middle = kernel
    first_start = starts[i, 0]
    second_start = starts[i, 1]
    for k in range(len(columns)):
        start = first_start if columns[k] < middle else second_start
        K[np.uint64(i), k] = memory[np.uint64(start + columns[k])]
    is_loaded[i] = True


@inlined
def _packed(score: float, index: int) -> np.int32:
    """An integer that sorts as the score does, and has the index in its low bits."""
    bits = np.float32(score).view(np.int32)
    # Negative floats sort in the reverse order of their bits, so flip all but the sign of those.
    ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)
    return np.int32((ordered & ~INDEX_MASK) | np.int32(index))


@inlined
def pair_steps(
    kernel: BlockKernel, slope: Array, beta: Array, box: Box, tol: float, max_steps: int
) -> int:
    """Take SMO steps, in each group in turn, until the violation is below tol. Return how many.

    `beta` and `slope` are updated in place. K and `slope` are both float32 or both float64.
    """
    lower, upper, groups, sums = box
    K = kernel.K
    diagonal = kernel.diagonal
    is_loaded = kernel.is_loaded
    real = K.dtype.type
    n = len(beta)
    rises_in = np.empty(n, np.int32)  # each variable's group if it can rise, and otherwise STOPPED
    falls_in = np.empty(n, np.int32)
    largest = real(0)
    for k in range(n):
        largest = max(largest, abs(diagonal[k]))
        rises_in[k] = groups[k] if beta[k] < upper[k] else STOPPED
        falls_in[k] = groups[k] if beta[k] > lower[k] else STOPPED
    # A curvature below this is only rounding error.
    least_curvature = real(largest * (EPS32 if K.itemsize == 4 else EPS) + 1e-30)

    i = j = np.int32(0)
    pending = real(0)  # the last step's length, until the slopes have been updated for it
    top = real(0)  # the largest slope of a variable that can rise
    steps = 0
    group = np.int32(-1)
    idle_turns = 0  # how many groups in a row have had no step to take
    while idle_turns < sums:
        group = np.int32(group + 1 if group + 1 < sums else 0)
        idle_turns += 1

        # Update the slopes, and in the same loop find i: the steepest variable that can rise.
        # Subtract the last maximum, so that a score's few digits can tell the leading candidates
        # apart. With two groups, the last maximum was the other group's.
        offset = top if sums == 1 else real(0)
        best = np.int32(NO_CANDIDATE)
        for k in range(n):
            update = pending * (K[i, k] - K[j, k])
            slope[k] -= update if pending else real(0)  # Otherwise those rows may not be loaded.
            candidate = _packed(np.float32(slope[k] - offset), k)
            best = max(best, np.int32(candidate if rises_in[k] == group else NO_CANDIDATE))
        pending = real(0)
        if best == NO_CANDIDATE or steps == max_steps:
            continue
        i = best & INDEX_MASK
        if not is_loaded[i]:
            load_row(kernel, i)
        top = slope[i]
        K_ii = diagonal[i]

        # Find j: the variable that can fall and, with i, gains most. The gain is proportional to
        # gap^2 / curvature, where the gap is the difference between their slopes.
        best = np.int32(NO_CANDIDATE)
        any_violates = np.int32(0)
        threshold = real(tol)
        for k in range(n):
            gap = top - slope[k]
            if falls_in[k] != group:
                gap = real(0)
            curvature = abs(K_ii + diagonal[k] - real(2) * K[i, k]) + least_curvature
            gain = np.float32(gap * abs(gap)) / np.float32(curvature)
            best = max(best, _packed(gain, k))
            any_violates = max(any_violates, np.int32(gap > threshold))
        j = best & INDEX_MASK

        # Raise beta_i and lower beta_j by the best amount that the box allows.
        curvature = np.float64(K_ii) + diagonal[j] - 2.0 * K[i, j]
        room_to_rise = upper[i] - beta[i]
        room_to_fall = beta[j] - lower[j]
        unclipped = (top - slope[j]) / max(curvature, np.float64(least_curvature))
        change = min(min(room_to_rise, room_to_fall), unclipped)
        if (any_violates > 0) & (falls_in[j] == group) & (change > 0) & (change < ENDLESS_STEP):
            # A variable that uses up its room lands exactly on its bound.
            beta[i] = upper[i] if change == room_to_rise else beta[i] + change
            beta[j] = lower[j] if change == room_to_fall else beta[j] - change
            for moved in (i, j):
                rises_in[moved] = group if beta[moved] < upper[moved] else STOPPED
                falls_in[moved] = group if beta[moved] > lower[moved] else STOPPED
            if not is_loaded[j]:
                load_row(kernel, j)
            pending = real(change)
            steps += 1
            idle_turns = 0
    return steps
