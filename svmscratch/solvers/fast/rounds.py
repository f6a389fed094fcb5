"""Small duals solved in compiled code, on those rows of the kernel matrix that exist so far.

In a round, either SMO steps solve a block of the worst violators roughly, in float32, or a Newton
step solves for all the free variables. Then every gradient is updated in float64. Newton's turn
comes when SMO has done as much work as it would take, so neither can waste much of the time.

A variable can move only if its point has a row. When the others hold the answer back, the worst of
them are marked as wanted, and the dual waits for `batch.py` to compute their rows.
"""

import numpy as np

from svmscratch._utils.arrays import NOISE, ROUNDING, Array
from svmscratch._utils.compiled import inlined, jit
from svmscratch.solvers.fast.inner import inlined_pair_steps, mark_highest
from svmscratch.solvers.fast.newton import cholesky, walk

UNFINISHED, SOLVED, FAILED = range(3)
BLOCK = 512  # The block's kernel matrix should fit the processor's cache.
# A variable is chosen if it is this near to violating, as a share of the worst violation.
SPARE = 0.2
GAIN = 0.1  # A block is solved to this share of the violation.
WAIT_BELOW = 0.2  # Rows are asked for once those at hand explain only this share of the violation.
FEWEST_WANTED = 6  # rows at a time, on each side
# An alpha that is nearer than this to a bound, for its size and for its effect, is put on it.
NEAR_BOUND = 1e-11
# Work is counted in visits to a variable. Each SMO step costs this many besides its block's.
STEP = 150
# A dual fails after the work of this many steps for each variable, of which it counts this many.
STEPS_EACH, FEWEST_COUNTED = 1000, 200
WORK_PER_CALL = 5e8  # between returns to Python, where Ctrl-C is noticed


@jit
def advance(
    kernel: tuple[Array, Array, Array],
    duals: tuple[Array, ...],
    answers: tuple[Array, ...],
    size: float,
    trusted: float,
    finds_margin: bool,
    max_iter: float,
) -> int:
    """Take every unfinished dual as far as the rows allow, and return how many are left.

    `size` is the largest kernel value. A dual fails if rounding in its gradient passes `trusted`.
    """
    (K, slots, wanted), (edges, all_points, all_p, all_lower, all_upper, tols) = kernel, duals
    all_beta, multipliers, states, steps, work, credit = answers
    left, allowed = 0, WORK_PER_CALL
    for d in range(len(states)):
        left += states[d] == UNFINISHED
        if states[d] != UNFINISHED or allowed < 0:
            continue
        start, stop = edges[2 * d], edges[2 * d + 2]
        n, split, b = stop - start, edges[2 * d + 1] - start, multipliers[d]
        points, p, beta = all_points[start:stop], all_p[start:stop], all_beta[start:stop]
        lower, upper = all_lower[start:stop], all_upper[start:stop]
        gradient, slope, change = np.empty(n), np.empty(n), np.empty(n)
        rows, block, marks = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.bool_)
        everyone, at_hand = np.empty(n, np.bool_), np.empty(n, np.bool_)
        fresh, finishing, largest_p = True, False, 0.0
        for i in range(n):
            rows[i], largest_p = slots[points[i]], max(largest_p, abs(p[i]))
            everyone[i], at_hand[i] = True, rows[i] >= 0

        while allowed >= 0:
            # Bring the gradient up to date. It is summed afresh to start with, and to finish.
            total, largest, support, free = 0.0, 0.0, 0, 0
            for i in range(n):
                if fresh:
                    gradient[i], change[i] = p[i], beta[i]
                total, largest = total + abs(beta[i]), max(largest, abs(beta[i]))
                support, free = support + (beta[i] != 0), free + (lower[i] < beta[i] < upper[i])
            cost = _subtract_rows(K, rows, points, split, change, gradient) + 30 * n
            violation = _centre(gradient, beta, lower, upper, everyone, split, b, slope)
            margin = (b[0] - b[1]) / 2 if finds_margin else 1.0
            rounding = ROUNDING * (size * total + largest_p)
            goal, fresh = max(0.9 * tols[d] * margin, rounding), False
            spent = (
                work[d] > STEPS_EACH * max(n, FEWEST_COUNTED) * (STEP + n) or steps[d] > max_iter
            )
            if finishing or spent or not rounding <= max(trusted, tols[d]):
                limit = max(trusted, tols[d] / 10) * margin
                met = violation <= max(tols[d], 100 * NEAR_BOUND) * margin + 2 * rounding
                states[d] = (
                    SOLVED if finishing and met and not spent and rounding <= limit else FAILED
                )
                left -= 1
                break
            if violation <= goal:
                near = max(NEAR_BOUND * min(largest, margin / size), NOISE * total)
                for i in range(n):
                    bound = lower[i] if beta[i] - lower[i] < upper[i] - beta[i] else upper[i]
                    beta[i] = bound if abs(beta[i] - bound) <= near else beta[i]
                fresh = finishing = True
                continue

            # Ask for more rows, if those at hand have done what they can.
            own = _centre(gradient, beta, lower, upper, at_hand, split, b, change)
            waiting = own <= WAIT_BELOW * violation
            if waiting:
                for i in range(n):
                    at_hand[i] = not at_hand[i]
            each = max(FEWEST_WANTED, support // 4) if waiting else BLOCK // 2 // len(b)
            steepest, worst = (slope, violation) if waiting else (change, own)
            _choose(steepest, beta, lower, upper, at_hand, split, len(b), worst, each, marks)
            newton = 30 * free * free + free**3 / 20
            newtons_turn = credit[d] > newton and free > len(b) and not waiting
            m = 0
            for i in range(n):
                block[m], wanted[points[i]] = i, wanted[points[i]] | (waiting & marks[i])
                m += lower[i] < beta[i] < upper[i] if newtons_turn else marks[i]
            if waiting:
                break

            # Move the block.
            columns, after, low, high = (
                np.empty(m, np.uint64),
                np.empty(m),
                np.empty(m),
                np.empty(m),
            )
            groups, own_slope = np.empty((len(b), m), np.bool_), np.empty(m)
            for a in range(m):
                i = block[a]
                columns[a], after[a], low[a], high[a] = points[i], beta[i], lower[i], upper[i]
                own_slope[a] = change[i]
                groups[0, a] = True if len(b) == 1 else i < split
                groups[-1, a] = True if len(b) == 1 else i >= split
            if newtons_turn:
                H = np.empty((m, m))
                for a in range(m):
                    for c in range(a + 1):
                        H[a, c] = K[rows[block[a]], columns[c]]
                bounds_met = walk(H, own_slope, after, (low, high, groups)) if cholesky(H) else 0
                taken, credit[d] = 1, -5.0 * bounds_met * m * m
                cost += newton - credit[d]
            else:
                among, rough = np.empty((m, m), np.float32), np.empty(m, np.float32)
                # A step that keeps the sum does not feel a constant in K, and float32 should not
                # spend its digits on one.
                constant = K[rows[block[0]], columns[m - 1]]
                for a in range(m):
                    rough[a], row = own_slope[a], rows[block[a]]
                    for c in range(m):
                        among[a, c] = K[row, columns[c]] - constant
                enough = max(0.9 * goal, GAIN * own)
                patience = int(min(max(m, (newton - credit[d]) / (STEP + m)), 20_000))
                taken = inlined_pair_steps(
                    among, rough, after, (low, high, groups), enough, patience
                )
                cost += 2 * m * m + max(taken, 10) * (STEP + m)
                credit[d] += cost
            for i in range(n):
                change[i] = 0
            for a in range(m):
                change[block[a]], beta[block[a]] = after[a] - beta[block[a]], after[a]
            steps[d], work[d], allowed = steps[d] + taken, work[d] + cost, allowed - cost
    return left


@inlined
def _subtract_rows(
    K: Array, rows: Array, points: Array, split: int, change: Array, gradient: Array
) -> float:
    """gradient -= K change. The points before `split` are consecutive, and so are the rest."""
    work = 0.0
    for start, stop in ((np.int64(0), split), (split, len(points))):
        for i in range(len(change) if stop > start else 0):
            if change[i] != 0:
                row, weight, work = rows[i], change[i], work + stop - start
                for k in range(stop - start):
                    gradient[np.uint64(start + k)] -= weight * K[row, np.uint64(points[start] + k)]
    return work


@inlined
def _centre(
    gradient: Array,
    beta: Array,
    lower: Array,
    upper: Array,
    counted: Array,
    split: int,
    multipliers: Array,
    slope: Array,
) -> float:
    """Fill in the multipliers and the slopes, and return the KKT violation of those counted."""
    violation = 0.0
    for g in range(len(multipliers)):
        start, stop = g * split, len(beta) if g == len(multipliers) - 1 else split
        top, bottom = -np.inf, np.inf
        for i in range(np.uint64(start), np.uint64(stop)):
            top = max(top, gradient[i] if counted[i] & (beta[i] < upper[i]) else -np.inf)
            bottom = min(bottom, gradient[i] if counted[i] & (beta[i] > lower[i]) else np.inf)
        middle = bottom if top == -np.inf else top if bottom == np.inf else (top + bottom) / 2
        multipliers[g], violation = middle, max(violation, top - bottom)
        for i in range(np.uint64(start), np.uint64(stop)):
            slope[i] = gradient[i] - middle
    return violation


@inlined
def _choose(
    slope: Array,
    beta: Array,
    lower: Array,
    upper: Array,
    counted: Array,
    split: int,
    groups: int,
    violation: float,
    each: int,
    marks: Array,
) -> None:
    """Of those counted in each group, mark the steepest up and the steepest down."""
    steepness = np.empty(len(beta))
    for i in range(len(beta)):
        marks[i] = False
    for side in range(2 * groups):
        for i in range(len(beta)):
            member = counted[i] & ((groups == 1) | ((i < split) == (side < 2)))
            can_move = beta[i] < upper[i] if side % 2 else beta[i] > lower[i]
            steepness[i] = (slope[i] if side % 2 else -slope[i]) if member & can_move else -np.inf
        mark_highest(steepness, -SPARE * violation, violation, each, marks)
