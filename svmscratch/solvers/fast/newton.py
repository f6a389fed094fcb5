"""A Newton step in a block's free variables: those that are strictly between their bounds.

SMO soon finds which variables are free, but it converges slowly to their values. A Newton step
gives those values at once. One is taken once SMO has done as much work as that step costs, so
neither method can waste more than about half of the time. The step solves

    K step + A.T multipliers = slope,    A step = 0,

where A has a row for each group, whose sum must not change. That symmetric system is factored as
L D L.T. If a variable reaches a bound on the way, it is fixed there by one more row of A, the
factorisation is extended by that row, and the other variables take a new step.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined
from svmscratch.solvers.fast.steps import STEP_OVERHEAD, BlockKernel, Box, load_row

# This share of the largest kernel value is added to K's diagonal, since K is often singular.
RIDGE = 1e-13
# A matrix in float32 has larger errors, and needs this share.
RIDGE32 = 1e-5


@inlined
def newton_step(kernel: BlockKernel, slope: Array, beta: Array, box: Box, budget: float) -> bool:
    """Take the step if it costs no more than `budget`, and say whether that was spent.

    `beta` and `slope` are updated in place. An index is cast to uint64 where that saves Numba's
    test for a negative index, which would stop a loop from vectorising.
    """
    lower, upper, groups, sums = box
    K = kernel.K
    n = len(beta)
    free = np.empty(n, np.int32)
    m = 0  # the number of free variables
    largest = 0.0
    for i in range(n):
        if (lower[i] < beta[i]) & (beta[i] < upper[i]):
            free[m] = i
            m += 1
            largest = max(largest, kernel.diagonal[i])
    # This estimate of the step's cost is empirical. It grows as m^3, which is the factorisation.
    cost = 5 * STEP_OVERHEAD + m * (n / 2 + m * (3 + m / 25))
    if (m < 3) | (cost > budget):
        return False

    # The rows of `system` are: m for K, then those of A, then one for the right-hand side, which
    # moves down as A grows. Its lower triangle comes to hold L D.
    size = 2 * m + 3
    system = np.empty((size, size), np.float64)
    vectors = np.empty((4, size), np.float64)
    L_row = vectors[0]  # the row of L that is being eliminated
    inverse_D = vectors[1]  # 1 / each pivot
    total = vectors[2]  # of the step in each group
    count = vectors[3]  # of the variables in each group that move
    moves_in = np.empty(m, np.int32)  # each variable's group, or -1 once it has reached a bound

    # Adding a constant to a group's part of K does not change a step that keeps the group's sum,
    # and it keeps the pivots away from 0.
    for a in range(m):
        if not kernel.is_loaded[free[a]]:
            load_row(kernel, np.int64(free[a]))
        moves_in[a] = groups[free[a]]
        for c in range(a + 1):
            system[a, c] = K[free[a], free[c]] + (largest if moves_in[a] == moves_in[c] else 0.0)
        system[a, a] += (RIDGE32 if K.itemsize == 4 else RIDGE) * largest
        system[m, a] = 1 - moves_in[a]  # There are at most two groups.
        system[m + 1, a] = moves_in[a]

    equations = m + sums
    factored = 0  # the number of rows that are factored already
    while True:
        # Factor the new rows. The slopes are eliminated with them as a last row, which is forward
        # substitution. Only the first m columns were written, as the rest of the system is 0.
        step = system[equations]
        for a in range(m):
            step[a] = slope[free[a]]
        for c in range(equations):
            for k in range(c):
                L_row[k] = system[c, k] * inverse_D[k]
            for a in range(max(c, factored), equations + 1):
                entry = system[a, c] if c < m else 0.0
                for k in range(c):
                    entry -= system[np.uint64(a), k] * L_row[k]
                system[a, c] = entry
            if (c < m) & (system[c, c] <= 0):  # The kernel is indefinite.
                return True
            inverse_D[c] = 1 / system[c, c] if system[c, c] else 0.0

        # Back substitution turns that last row into the step. Rounding leaves each group's steps
        # with a small total, which would change its sum.
        total[0] = total[1] = count[0] = count[1] = 0
        for a in range(equations - 1, -1, -1):
            solved = step[a] * inverse_D[a]
            step[a] = solved
            for c in range(a):
                step[c] -= solved * system[np.uint64(a), c]
            if a < m and moves_in[a] >= 0:
                total[moves_in[a]] += solved
                count[moves_in[a]] += 1

        # Remove that. Then find the share of the step that the box allows, and the variable that
        # blocks the rest.
        allowed = 1.0
        blocking = -1
        blocking_bound = 0.0
        for a in range(m):
            if moves_in[a] < 0:
                continue
            step[a] -= total[moves_in[a]] / count[moves_in[a]]
            bound = upper[free[a]] if step[a] > 0 else lower[free[a]]
            share = abs((bound - beta[free[a]]) / step[a])
            if share < allowed:
                allowed = share
                blocking = a
                blocking_bound = bound

        # Move that far. The step's row becomes the row of A that fixes the blocking variable.
        for a in range(m):
            if moves_in[a] >= 0:
                i = free[a]
                change = allowed * step[a]
                beta[i] = min(max(beta[i] + change, lower[i]), upper[i])
                for k in range(n):
                    slope[k] -= change * K[i, k]
            step[a] = 1.0 if a == blocking else 0.0
        if blocking < 0:
            return True
        beta[free[blocking]] = blocking_bound
        moves_in[blocking] = -1
        factored = equations
        equations += 1
