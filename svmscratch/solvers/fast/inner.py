"""The steps of `smo.py`, compiled, on one block of points.

To let the searches vectorise, each candidate's score and index are packed into one integer, and
the largest integer wins.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, jit

LARGEST_BLOCK = 2048  # an index takes the low 11 bits, leaving a score about four digits
INDEX = LARGEST_BLOCK - 1
NOBODY = -(2**31)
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
def pair_steps(K: Array, gradient: Array, beta: Array, box: Box, tol: float, most: int) -> int:
    """Take pair steps, in each group in turn, until the violation is below tol. Return how many."""
    (lower, upper, groups), real, n = box, K.dtype.type, len(beta)
    diagonal = np.diag(K).copy()
    flat = real(max(np.abs(diagonal).max() * np.finfo(K.dtype).eps, 1e-30))
    rises = (groups & (beta < upper)).astype(np.int32)
    falls = (groups & (beta > lower)).astype(np.int32)
    step, row_i, row_j, steps, turn, idle = real(0), K[0], K[0], 0, 0, 0
    while idle < len(groups):
        turn, idle = (turn + 1) % len(groups), idle + 1
        rise, fall = rises[turn], falls[turn]
        best = np.int32(NOBODY)
        for k in range(n):
            gradient[k] -= step * (row_i[k] - row_j[k])
            best = max(best, np.int32(_key(gradient[k], k) if rise[k] else NOBODY))
        step = real(0)
        if best == NOBODY or steps == most:
            continue
        i = best & INDEX
        row_i, top, own = K[i], gradient[i], diagonal[i]

        best, violators, enough = np.int32(NOBODY), np.int32(0), real(tol)
        for k in range(n):
            slope = top - gradient[k] if fall[k] else real(0)
            curvature = max(own + diagonal[k] - real(2) * row_i[k], flat)
            best = max(best, np.int32(_key(slope * abs(slope) / curvature, k)))
            violators = max(violators, np.int32(slope > enough))
        j = best & INDEX
        row_j = K[j]

        curvature = np.float64(own) + diagonal[j] - 2.0 * row_i[j]
        room = min(upper[i] - beta[i], beta[j] - lower[j])
        change = min((top - gradient[j]) / max(curvature, flat), room)
        if violators and 0 < change < 1e300:
            for m, sign in ((i, 1.0), (j, -1.0)):
                beta[m] = _moved(beta[m], sign * change, lower[m], upper[m])
                rise[m], fall[m] = beta[m] < upper[m], beta[m] > lower[m]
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
