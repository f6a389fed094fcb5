"""The steps of `smo.py`, compiled, on one block of points.

To let the searches vectorise, each candidate's score and index are packed into one integer, and
the largest integer wins.
"""

import numpy as np

from svmscratch._utils.arrays import EPS, Array
from svmscratch._utils.compiled import inlined, jit

LARGEST_BLOCK = 2048  # an index takes the low 11 bits, leaving a score about four digits
INDEX = LARGEST_BLOCK - 1
NOBODY = -(2**31)
TABLE_ROWS = 5  # A table holds K's diagonal, and which of each group can rise and can fall.
EPS32 = float(np.finfo(np.float32).eps)
# The lower bounds, upper bounds and groups of some of the points.
Box = tuple[Array, Array, Array]


@inlined
def _moved(beta: float, change: float, lower: float, upper: float) -> float:
    """beta + change, landing exactly on a bound if the change uses up the room."""
    return upper if change >= upper - beta else lower if change <= lower - beta else beta + change


@inlined
def _key(score: float, index: int) -> np.int32:
    """An integer that sorts as the score does."""
    bits = np.float32(score).view(np.int32)
    return np.int32(((bits ^ ((bits >> 31) & 0x7FFFFFFF)) & ~INDEX) | np.int32(index))


@jit
def pair_steps(
    K: Array, gradient: Array, beta: Array, box: Box, tol: float, most: int, table: Array
) -> int:
    """Take pair steps, in each group in turn, until the violation is below tol. Return how many."""
    (lower, upper, groups), real, n = box, K.dtype.type, len(beta)
    flat = real(0)
    for k in range(n):
        table[0, k] = K[k, k]
        flat = abs(K[k, k]) if abs(K[k, k]) > flat else flat
        for g in range(len(groups)):
            table[2 * g + 1, k] = groups[g, k] & (beta[k] < upper[k])
            table[2 * g + 2, k] = groups[g, k] & (beta[k] > lower[k])
    flat = real(flat * (EPS32 if K.itemsize == 4 else EPS) + 1e-30)
    step, top, steps, falls, idle = real(0), real(0), 0, 0, 0
    i = j = np.int32(0)
    while idle < len(groups):
        falls, idle, best = falls % (2 * len(groups)) + 2, idle + 1, np.int32(NOBODY)
        near = top if len(groups) == 1 else real(0)  # The scores' digits are spent near the best.
        for k in range(n):
            gradient[k] -= step * (K[i, k] - K[j, k])
            key = _key(np.float32(gradient[k] - near), k)
            best = max(best, np.int32(key if table[falls - 1, k] else NOBODY))
        step = real(0)
        if best == NOBODY or steps == most:
            continue
        i = best & INDEX
        top, own = gradient[i], table[0, i]

        best, violators, enough = np.int32(NOBODY), np.int32(0), real(tol)
        for k in range(n):
            slope = (top - gradient[k]) * table[falls, k]
            curvature = abs(own + table[0, k] - real(2) * K[i, k]) + flat
            key = _key(np.float32(slope * abs(slope)) / np.float32(curvature), k)
            best, violators = max(best, key), max(violators, np.int32(slope > enough))
        j = best & INDEX

        curvature = np.float64(own) + table[0, j] - 2.0 * K[i, j]
        change = (top - gradient[j]) / (curvature if curvature > flat else flat)
        rise, fall = upper[i] - beta[i], beta[j] - lower[j]
        change = rise if rise < change else change
        change = fall if fall < change else change
        if violators and 0 < change < 1e300:
            beta[i] = upper[i] if change == rise else beta[i] + change
            beta[j] = lower[j] if change == fall else beta[j] - change
            for m in (i, j):
                table[falls - 1, m], table[falls, m] = beta[m] < upper[m], beta[m] > lower[m]
            step, steps, idle = real(change), steps + 1, 0
    return steps


@jit
def single_steps(K: Array, gradient: Array, beta: Array, box: Box, tol: float, most: int) -> int:
    """The same with no group, where one coordinate moves at a time."""
    (lower, upper, _), real, n = box, K.dtype.type, len(beta)
    flat = max(np.abs(np.diag(K)).max() * np.finfo(K.dtype).eps, 1e-30)
    inverse = (1 / np.maximum(np.diag(K), flat)).astype(K.dtype)
    rise, fall = (beta < upper).astype(K.dtype), (beta > lower).astype(K.dtype)
    step, row, enough = real(0), K[0], real(tol / 2)  # A slope is half of a pair's violation.
    for steps in range(most + 1):
        best, violators = np.int32(NOBODY), np.int32(0)
        for k in range(n):
            gradient[k] -= step * row[k]
            slope = max(gradient[k] * rise[k], -gradient[k] * fall[k])
            best = max(best, np.int32(_key(slope * slope * inverse[k], k)))
            violators = max(violators, np.int32(slope > enough))
        i = best & INDEX
        unclipped = np.float64(gradient[i]) * inverse[i]
        change = min(max(unclipped, lower[i] - beta[i]), upper[i] - beta[i])
        if steps == most or not violators or not 0 < abs(change) < 1e300:
            break
        beta[i] = _moved(beta[i], change, lower[i], upper[i])
        rise[i], fall[i] = beta[i] < upper[i], beta[i] > lower[i]
        step, row = real(change), K[i]
    return steps
