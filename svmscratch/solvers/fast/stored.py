"""Block SMO, compiled, on a kernel matrix that is held whole. `solvers/path.py` drives it.

In a round, SMO steps solve a block of the worst violators roughly, in float32. Then every gradient
is updated in float64. Variable i belongs to point points[i], which is that row and column of K.
"""

from inspect import unwrap

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, jit
from svmscratch.solvers.fast import inner
from svmscratch.solvers.fast.blocks import BLOCK, BLOCK_GAIN, SWEEP_GAIN
from svmscratch.solvers.fast.inner import Box
from svmscratch.solvers.fast.rows import gather

WHOLE = 150  # This few variables are one block, as choosing among them would save nothing.
# A variable joins the block if it is this near to violating, as a share of the worst violation.
SPARE = 0.2
HALVINGS = 12  # in the search for the cut that leaves a block's worth of violators
STEPS_EACH = 5  # SMO is crawling if a block takes this many steps for each of its variables,
FEWEST_STEPS = 1000  # and this many in all.
# With this share of the support vectors at a bound, beta grows with C. With fewer, it stays put.
MANY_AT_BOUND = 0.1

_pair_steps, _single_steps = inlined(unwrap(inner.pair_steps)), inlined(unwrap(inner.single_steps))


def submatrix(K: Array, rows: Array, columns: Array) -> Array:
    """K[np.ix_(rows, columns)], several times as fast."""
    part = np.empty((len(rows), len(columns)))
    gather(K, rows, columns, part)
    return part


@jit
def along_C(
    K: Array,
    points: Array,
    p: Array,
    box: Box,
    Cs: Array,
    fixed_size: bool,
    finds_margin: bool,
    state: tuple[Array, ...],
    solved: int,
    tol: float,
    goal: float,
    most: int,
) -> tuple[int, float, float, int, bool]:
    """Solve for each C after the first `solved`, until one needs help or `most` steps are taken.

    Return how many are now solved, and then for the next C its violation, the violation wanted, its
    steps, and whether SMO was crawling. `state` is u, K u, the slopes, and a row for each C of the
    answers and of their multipliers.
    """
    (u, Ku, slope, us, multipliers), (lower, upper, _) = state, box
    while True:
        b = multipliers[solved]
        found = _rounds(K, points, p, box, Cs[solved], (u, Ku, slope, b), goal, most)
        violation, steps, crawling = found
        wanted = tol * ((b[1] - b[0]) / 2 if finds_margin else 1.0)  # a share of the margin
        if not (violation <= wanted and wanted > 0):
            return solved, violation, wanted, steps, crawling
        at_bound, support = 0, 0
        for i in range(len(u)):
            us[solved, i] = u[i]
            at_bound, support = at_bound + (abs(u[i]) == upper[i] - lower[i]), support + (u[i] != 0)
        solved, goal, most = solved + 1, tol, most - steps
        if solved == len(Cs):
            return solved, violation, wanted, steps, crawling
        if not fixed_size and at_bound < MANY_AT_BOUND * support:
            for values in (u, Ku):
                for i in range(len(values)):
                    values[i] *= Cs[solved - 1] / Cs[solved]


@inlined
def _rounds(
    K: Array,
    points: Array,
    p: Array,
    box: Box,
    C: float,
    state: tuple[Array, ...],
    goal: float,
    most: int,
) -> tuple[float, int, bool]:
    """Raise p.u - C u.K.u / 2 until the KKT violation meets the goal, or for about `most` steps.

    Return the violation, the steps, and whether it stopped because SMO was crawling. `state` is u,
    K u, the slopes and the multipliers, which are kept up to date in place.
    """
    (u, Ku, slope, multipliers), steps, crawling = state, 0, False
    while True:
        for i in range(len(u)):
            slope[i] = p[i] - C * Ku[points[i]]
        violation = _centre_slopes(slope, u, box, multipliers)
        if not violation > goal or steps >= most or crawling:
            return violation, steps, crawling
        block = _violators(slope, u, box, violation)
        among, own_slope, after, own_box = _restricted(K, points, C, slope, u, box, block)
        enough = max(0.9 * goal, violation * (BLOCK_GAIN if len(u) > WHOLE else SWEEP_GAIN))
        patience = max(STEPS_EACH * len(block), FEWEST_STEPS)
        allowed = min(patience, most - steps)
        if len(multipliers):
            table = np.empty((inner.TABLE_ROWS, len(block)), np.float32)
            taken = _pair_steps(among, own_slope, after, own_box, enough, allowed, table)
        else:
            taken = _single_steps(among, own_slope, after, own_box, enough, allowed)
        if not taken:
            return violation, steps, False
        _move(K, points, u, Ku, block, after)
        # Preparing a block costs about a step for each of its variables.
        steps, crawling = steps + max(taken, len(block)), taken == patience


@inlined
def _centre_slopes(slope: Array, u: Array, box: Box, multipliers: Array) -> float:
    """Find each group's multiplier, take it from the gradients, and return the KKT violation."""
    (lower, upper, groups), n = box, len(u)
    for g in range(len(groups)):
        group, top, bottom = groups[g], -np.inf, np.inf
        for i in range(n):
            top = max(top, slope[i] if group[i] & (u[i] < upper[i]) else -np.inf)
            bottom = min(bottom, slope[i] if group[i] & (u[i] > lower[i]) else np.inf)
        middle = bottom if top == -np.inf else top if bottom == np.inf else (top + bottom) / 2
        multipliers[g] = middle
        for i in range(n):
            slope[i] -= middle * group[i]
    worst = 0.0
    for i in range(n):
        worst = max(worst, max(slope[i] * (u[i] < upper[i]), -slope[i] * (u[i] > lower[i])))
    return 2 * worst


@inlined
def _violators(slope: Array, u: Array, box: Box, violation: float) -> Array:
    """The next block: in each group, the variables with the steepest slopes up and down."""
    (lower, upper, groups), n = box, len(u)
    steepness, chosen, sides = np.empty(n), np.empty(n, np.bool_), 2 * max(1, len(groups))
    chosen[:] = n <= WHOLE
    for side in range(sides * (n > WHOLE)):
        sign, bound = (1.0, upper) if side % 2 else (-1.0, lower)
        for i in range(n):
            member = len(groups) == 0 or groups[side // 2, i]
            steepness[i] = sign * slope[i] if member and u[i] != bound[i] else -np.inf
        _mark_highest(steepness, -SPARE * violation, violation, BLOCK // sides, chosen)
    block, size = np.empty(n, np.int64), 0
    for i in range(n):
        block[size], size = i, size + chosen[i]
    return block[:size]


@inlined
def _mark_highest(values: Array, low: float, high: float, most: int, marks: Array) -> None:
    """Mark the values above `low`, or if they are too many, about the `most` highest."""
    cut = low
    for _ in range(HALVINGS):
        above = 0
        for i in range(len(values)):
            above += values[i] > cut
        low, high = (cut, high) if above > most else (low, cut)
        if low == high:
            break
        cut = (low + high) / 2
    for floor, ceiling in ((high, np.inf), (low, high)):
        for i in range(len(values)):
            if most and floor < values[i] <= ceiling:
                marks[i], most = True, most - 1


@inlined
def _restricted(
    K: Array, points: Array, C: float, slope: Array, u: Array, box: Box, block: Array
) -> tuple[Array, Array, Array, Box]:
    """The block's own C K and slopes, in float32, and its u and its box."""
    (lower, upper, groups), m = box, len(block)
    among, own_slope, own_u = np.empty((m, m), np.float32), np.empty(m, np.float32), np.empty(m)
    low, high, members = np.empty(m), np.empty(m), np.empty((len(groups), m), np.bool_)
    columns = np.empty(m, np.uint64)
    for a in range(m):
        i = block[a]
        own_slope[a], own_u[a], low[a], high[a] = slope[i], u[i], lower[i], upper[i]
        columns[a] = points[i]
        for g in range(len(groups)):
            members[g, a] = groups[g, i]
    # A step that keeps sum(u) does not feel a constant in K. With a small gamma every kernel value
    # is near 1, and float32 would otherwise spend its digits on that.
    constant = 0.0
    for b in range(m if len(groups) else 0):
        constant += K[columns[0], columns[b]] / m
    for a in range(m):
        row, target = K[columns[a]], among[a]
        for b in range(m):
            target[b] = C * (row[columns[b]] - constant)
    return among, own_slope, own_u, (low, high, members)


@inlined
def _move(K: Array, points: Array, u: Array, Ku: Array, block: Array, after: Array) -> None:
    for a in range(len(block)):
        row, change = K[points[block[a]]], after[a] - u[block[a]]
        if change:
            u[block[a]] = after[a]
            for k in range(len(Ku)):
                Ku[k] += change * row[k]


@jit
def move(K: Array, points: Array, u: Array, Ku: Array, block: Array, after: Array) -> None:
    """Set u[block] = after, and bring K u up to date."""
    _move(K, points, u, Ku, block, after)
