"""The compiled part of `batch.py`: a block of each of many duals, solved by SMO and Newton steps.

SMO finds which variables are free, but it nears their values slowly. A Newton step gives those at
once. Its turn comes when SMO has done as much work as it takes, so neither can waste much time.

A user's first fit waits for this to compile, and every line adds to that. So it keeps to plain
loops, and works in arrays that it is given.
"""

from inspect import unwrap

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, jit
from svmscratch.solvers.fast.inner import TABLE_ROWS, Box, pair_steps

RIDGE = 1e-13  # This share of K's size is added to its diagonal, since K is often singular.
# Work is counted in visits to a variable. An SMO step costs this many besides its block's.
STEP = 100

_pair_steps = inlined(unwrap(pair_steps))


def workspace(n: int) -> tuple[Array, ...]:
    """The last arguments of `solve_each`, for blocks of up to n variables."""
    shapes = (n, n), (TABLE_ROWS, n), (2 * n + 6, 2 * n + 3)
    return *map(np.empty, shapes), np.empty(n, np.int64)


@jit
def solve_each(
    K: Array,
    rows: Array,
    columns: Array,
    values: Array,
    members: Array,
    edges: Array,
    goals: Array,
    steps: Array,
    size: float,
    most: float,
    among: Array,
    table: Array,
    T: Array,
    free: Array,
) -> None:
    """Move each block's beta until its violation meets its goal, or for about `most` work.

    Block d is the variables from edges[d] to edges[d + 1]. The rows of `values` are their slopes,
    beta, lower bounds and upper bounds, and those of `members` are the groups.
    """
    for d in range(len(goals)):
        start, stop = edges[d], edges[d + 1]
        n = stop - start
        for i in range(n):
            for j in range(np.uint64(i), np.uint64(n)):  # An unsigned index needs no test for < 0.
                among[i, j] = among[j, i] = K[rows[start + i], columns[np.uint64(start) + j]]
        slope, beta = values[0, start:stop], values[1, start:stop]
        box = values[2, start:stop], values[3, start:stop], members[:, start:stop]
        work, earned, patience = 0.0, 0.0, 1 + n // 2
        while work < most and n:
            taken = _pair_steps(among, slope, beta, box, goals[d], patience, table)
            steps[d] += taken
            if taken < patience:
                break
            work, earned = work + taken * (n + STEP), earned + taken * (n + STEP)
            spent = _newton(among, slope, beta, box, size, earned, T, free)
            work, earned = work + spent, 0.0 if spent else earned


@inlined
def _newton(
    K: Array, slope: Array, beta: Array, box: Box, size: float, earned: float, T: Array, free: Array
) -> float:
    """Head for the best values of the free variables, if `earned` pays for it. Return the cost.

    The equations are K step + multipliers = slopes, with a constraint for each group's sum. They
    are factored as L D L', and T holds L D. A variable that meets a bound adds a constraint that
    holds it there, which is one more row of the same factorisation.
    """
    (lower, upper, groups), m = box, 0
    for i in range(len(beta)):
        free[m], m = i, m + (lower[i] < beta[i] < upper[i])
    spent = 5 * STEP + m * (len(beta) / 2 + m * (3 + m / 25))
    if m < 3 or spent > earned:
        return 0.0

    # A step that keeps the sums does not feel a constant in K, and one keeps the pivots from 0.
    last, factored = m + len(groups), 0
    scaled, inverse, moving = T[2 * m + 3], T[2 * m + 4], T[2 * m + 5]
    for a in range(m):
        i = free[a]
        for c in range(a + 1):
            T[a, c] = K[i, free[c]] + size * (groups[0, i] == groups[0, free[c]])
        T[a, a] += size * RIDGE
        T[m, a], T[last - 1, a], moving[a] = groups[0, i], groups[-1, i], 1

    while True:
        # Factor the new rows. The slopes go along as one more, which then becomes the step.
        step = T[last]
        for a in range(m):
            step[a] = slope[free[a]]
        for c in range(last):
            for k in range(c):
                scaled[k] = T[c, k] * inverse[k]
            for a in range(c if c > factored else factored, last + 1):
                rest = T[a, c] if c < m else 0.0
                for k in range(c):
                    rest -= T[np.uint64(a), k] * scaled[k]
                T[a, c] = rest
            if c < m and not T[c, c] > 0:  # The kernel is indefinite.
                return spent
            inverse[c] = 1 / T[c, c] if T[c, c] else 0.0
        for a in range(last - 1, -1, -1):
            step[a] = amount = step[a] * inverse[a]
            for c in range(a):
                step[c] -= amount * T[np.uint64(a), c]

        for g in range(len(groups)):  # Rounding must not break a constraint.
            excess, count = 0.0, 1e-300
            for a in range(m):
                scaled[a] = moving[a] * groups[g, free[a]]
                excess, count = excess + scaled[a] * step[a], count + scaled[a]
            for a in range(m):
                step[a] = moving[a] * step[a] - scaled[a] * excess / count

        # Move until a bound is met. The step's row is then that variable's constraint.
        reach, blocked = 1.0, -1
        for a in range(m):
            scaled[a] = upper[free[a]] if step[a] > 0 else lower[free[a]]
            share = abs((scaled[a] - beta[free[a]]) / step[a])
            if share < reach:
                reach, blocked = share, a
        for a in range(m):
            i, amount, step[a] = free[a], reach * step[a], a == blocked
            beta[i] = scaled[a] if a == blocked else beta[i] + amount
            for k in range(len(beta)):
                slope[k] -= amount * K[i, k]
        if blocked < 0:
            return spent
        moving[blocked], factored, last = 0, last, last + 1
        spent += last * (len(beta) / 2 + last + STEP)


@jit
def subtract_rows(
    K: Array, rows: Array, change: Array, runs: Array, edges: Array, points: Array, gradient: Array
) -> None:
    """gradient -= K change, where each change is in the dual whose first run is in `runs`."""
    for a in range(len(change)):
        for run in range(runs[a], runs[a] + 2):
            start, row, weight = edges[run], rows[a], change[a]
            shift = points[start] - start
            for i in range(start, edges[run + 1]):
                gradient[np.uint64(i)] -= weight * K[row, np.uint64(i + shift)]
