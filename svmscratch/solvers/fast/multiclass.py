"""Row steps: the solver for the dual of a large MulticlassProblem.

This is the coordinate descent of `linear.py`, with a point's whole group of variables in place of
one variable. It keeps W up to date, so class k's gradient costs one inner product, p_k - W_k . x.
A point's variables have orthogonal features, all of length |x|. So with the other points held
fixed, their best values are

    beta_k = min(upper_k, beta_k + (gradient_k - multiplier) / |x|^2)

where the multiplier is whatever keeps their sum. The lower bounds then hold by themselves.

Most points need only their own class and one or two rivals. So shrinking drops, from each point's
active classes, those that are held firmly at their upper bound.
"""

import math

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, squared_norms
from svmscratch._utils.compiled import inlined, jit
from svmscratch.solvers.dual import Answer, DualQP, Settings, status_of
from svmscratch.solvers.fast.epochs import (
    MULTIPLY_ADDS_PER_CALL,
    VISIT_OVERHEAD,
    row_storage,
    shuffle,
)
from svmscratch.solvers.gram import ClassGram, SmallClassGram

# A step goes this many times as far as the best values. Anything below 2 converges, and on digits
# this needs about a third fewer epochs than 1 does.
RELAXATION = 1.6
# A class is shrunk if it is held at its bound by more than this share of the latest violation.
SHRINK_MARGIN = 0.3
# Between two checks of every variable, the violation among the active ones falls this many times.
GOAL_FALL = 5
# Dense points are stepped through as sparse ones if under this share of their entries is not 0.
MOSTLY_ZEROS = 0.3


def solve_multiclass(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Check every variable, run epochs to a lower goal, and repeat until `tol` is met."""
    assert isinstance(dual.K, ClassGram | SmallClassGram)
    X = _quickest_form(dual.K.points)
    n = X.shape[0]
    # These have a row for each class, as the dual's variables do, and a column for each point.
    p = dual.p.reshape(-1, n)
    upper = dual.upper.reshape(-1, n)
    beta = start.reshape(-1, n).copy()
    used = np.flatnonzero(beta.any(axis=0))
    W = np.ascontiguousarray(beta[:, used] @ X[used])

    step_sizes = RELAXATION / np.maximum(squared_norms(X), 1e-300)  # A point may be at the origin.
    constants = (*row_storage(X), step_sizes, p, upper)
    random_state = np.ones(1, dtype=np.uint64)
    steps_per_call = math.ceil(MULTIPLY_ADDS_PER_CALL / len(W) / (X.size / n + VISIT_OVERHEAD))
    # A pair's violation can count twice in the KKT check: in its alpha, and in its point's slack.
    tol = settings.tol / 2
    steps = 0
    goal = math.inf
    while True:
        gradient = p - np.ascontiguousarray(W @ X.T)
        highest = np.where(beta < upper, gradient, -np.inf).max(axis=0)
        violation = float((highest - gradient.min(axis=0)).max())
        if not violation > tol or steps >= settings.max_iter:
            break

        # Point i's active classes are classes[firsts[i] : firsts[i] + counts[i]].
        is_active = gradient <= highest + SHRINK_MARGIN * violation
        classes = np.flatnonzero(is_active.T) % len(W)
        counts = is_active.sum(axis=0)
        firsts = np.cumsum(counts) - counts
        state = (beta, W, classes, firsts, counts, random_state)
        order = np.flatnonzero(counts > 1)
        # Go below the tolerance only a little at a time.
        goal = max(min(goal, violation) / GOAL_FALL, 0.8 * min(goal, tol))
        while violation > goal and steps < settings.max_iter:
            most = min(steps_per_call, settings.max_iter - steps)
            active, violation, taken = _epochs(*constants, state, order, violation, goal, most)
            order = order[:active]
            steps += taken
            settings.progress("Row steps", steps, None)

    _restore_sums(beta, upper)
    flat_beta = beta.ravel()
    multipliers = dual.multipliers(flat_beta, gradient.ravel())
    status = status_of(violation <= tol, steps, settings)
    return Answer(flat_beta, multipliers, status, steps, W.ravel(), gradient.ravel())


def _quickest_form(X: Matrix) -> Matrix:
    """X, made sparse if it is mostly zeros, as images often are."""
    if sparse.issparse(X):
        return X
    is_stored = X != 0
    if np.count_nonzero(is_stored) >= MOSTLY_ZEROS * X.size:
        return X
    n, d = X.shape
    places = np.flatnonzero(is_stored)  # SciPy's own conversion takes three times as long.
    starts = np.searchsorted(places, d * np.arange(n + 1))
    return sparse.csr_array((X.take(places), places % d, starts), X.shape)


def _restore_sums(beta: Array, upper: Array) -> None:
    """Undo, in place, the drift that rounding has left in each point's sum.

    Its own class takes that up, or if that is at C, its strongest rival. So a beta at a bound
    stays there.
    """
    own = upper.argmax(axis=0)  # The other classes have an upper bound of 0.
    points = np.arange(len(own))
    chosen = np.where(beta[own, points] < upper[own, points], own, beta.argmin(axis=0))
    beta[chosen, points] = 0.0
    beta[chosen, points] = -beta.sum(axis=0)
    np.minimum(beta, upper, out=beta)


@jit
def _epochs(
    values: Array,
    columns: Array | None,
    starts: Array,
    step_sizes: Array,
    p: Array,
    upper: Array,
    state: tuple[Array, ...],
    order: Array,
    violation: float,
    goal: float,
    max_steps: int,
) -> tuple[int, float, int]:
    """Run epochs over the points in `order` until the violation is `goal`, or for `max_steps`.

    Return how many points are still active, which are moved to the front of `order`, then the
    violation, and the steps taken. The arrays of `state` are updated in place. The first three
    arguments are X, as `row_storage` gives it.
    """
    beta, W, classes, firsts, counts, random_state = state
    gradient = np.empty(len(W))
    target = np.empty(len(W))
    active = len(order)
    taken = 0
    while violation > goal and taken < max_steps:
        shuffle(order[:active], random_state)
        shrink_margin = SHRINK_MARGIN * violation
        violation = 0.0
        kept = 0
        for i in order[:active]:
            mine = classes[firsts[i] : firsts[i] + counts[i]]

            # 1. Find the point's maximal violating pair: a class to raise, and one to lower.
            highest = -np.inf
            lowest = np.inf
            for k in mine:
                gradient[k] = p[k, i] - _score(values, columns, starts[i], starts[i + 1], W[k])
                lowest = min(lowest, gradient[k])
                if beta[k, i] < upper[k, i]:
                    highest = max(highest, gradient[k])

            # 2. Shrink its classes, and find where a free step would take those that stay.
            count = 0
            total = 0.0
            for k in mine:
                if gradient[k] <= highest + shrink_margin:
                    mine[count] = k
                    count += 1
                    total += beta[k, i]
                    target[k] = beta[k, i] + (gradient[k] - lowest) * step_sizes[i]
            counts[i] = count
            if count < 2:  # One variable cannot move alone and keep the sum.
                continue
            order[kept] = i
            kept += 1
            if highest <= lowest:
                continue
            violation = max(violation, highest - lowest)

            # 3. Move to the nearest feasible values, and update W.
            _project(target, upper[:, i], mine[:count], total)
            for k in mine[:count]:
                change = target[k] - beta[k, i]
                beta[k, i] = target[k]
                if change != 0:
                    _add(values, columns, starts[i], starts[i + 1], change, W[k])
        taken += max(active, 1)
        active = kept
    return active, violation, taken


@inlined
def _project(target: Array, upper: Array, classes: Array, total: float) -> None:
    """Lower those classes' targets equally, each capped at its bound, until they sum to `total`.

    Solve as if none were capped. Capping those that end above their bounds leaves more for the
    rest, which may then pass theirs too. So repeat, until no more of them do.
    """
    # The uncapped targets move from their `mean` to an equal `share` of what the capped leave.
    mean = np.inf
    share = 0.0
    last_count = len(classes) + 1
    while True:
        count = 0
        uncapped_sum = 0.0
        left = total
        for k in classes:
            if target[k] - mean < upper[k] - share:
                count += 1
                uncapped_sum += target[k]
            else:
                left -= upper[k]
        if count == 0 or count >= last_count:
            break
        last_count = count
        mean = uncapped_sum / count
        share = left / count
    for k in classes:
        # A lone uncapped target is the mean, and gets exactly what is left.
        moved = share if target[k] == mean else target[k] - mean + share
        target[k] = min(moved, upper[k])


@inlined
def _score(values: Array, columns: Array | None, start: int, stop: int, w: Array) -> float:
    """w . x, for the row of X that is stored from `start` to `stop`."""
    x = values[start:stop]
    score = 0.0
    if columns is None:
        for j in range(len(x)):
            score += x[j] * w[j]
    else:
        x_columns = columns[start:stop]
        for j in range(len(x)):
            score += x[j] * w[x_columns[j]]
    return score


@inlined
def _add(
    values: Array, columns: Array | None, start: int, stop: int, amount: float, w: Array
) -> None:
    """w += amount * x, for the same row."""
    x = values[start:stop]
    if columns is None:
        for j in range(len(x)):
            w[j] += amount * x[j]
    else:
        x_columns = columns[start:stop]
        for j in range(len(x)):
            w[x_columns[j]] += amount * x[j]
