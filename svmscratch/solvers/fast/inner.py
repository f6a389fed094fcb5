"""The steps of `smo.py`, compiled, on one block of points.

To let the searches vectorise, each candidate's score and index are packed into one integer, and
the largest integer wins.
"""

from inspect import unwrap

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, jit

LARGEST_BLOCK = 2048  # an index takes the low 11 bits, leaving a score about four digits
INDEX = LARGEST_BLOCK - 1
NOBODY = -(2**31)
HALVINGS = 12  # in the search for the cut that leaves a block's worth of violators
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
    diagonal, flat = np.empty(n, K.dtype), real(1e-30)
    rises, falls = np.empty((len(groups), n), np.int32), np.empty((len(groups), n), np.int32)
    for k in range(n):
        diagonal[k], flat = K[k, k], max(flat, real(abs(K[k, k]) * np.finfo(K.dtype).eps))
        for g in range(len(groups)):
            rises[g, k] = groups[g, k] & (beta[k] < upper[k])
            falls[g, k] = groups[g, k] & (beta[k] > lower[k])
    step, i, j, steps, turn, idle = real(0), 0, 0, 0, 0, 0
    while idle < len(groups):
        turn, idle = turn + 1 if turn + 1 < len(groups) else 0, idle + 1
        best = np.int32(NOBODY)
        for k in range(n):
            gradient[k] -= step * (K[i, k] - K[j, k])
            best = max(best, np.int32(_key(gradient[k], k) if rises[turn, k] else NOBODY))
        step = real(0)
        if best == NOBODY or steps == most:
            continue
        i = best & INDEX
        top, own = gradient[i], diagonal[i]

        best, violators, enough = np.int32(NOBODY), np.int32(0), real(tol)
        for k in range(n):
            slope = top - gradient[k] if falls[turn, k] else real(0)
            curvature = max(own + diagonal[k] - real(2) * K[i, k], flat)
            best = max(best, np.int32(_key(slope * abs(slope) / curvature, k)))
            violators = max(violators, np.int32(slope > enough))
        j = best & INDEX

        curvature = np.float64(own) + diagonal[j] - 2.0 * K[i, j]
        room = min(upper[i] - beta[i], beta[j] - lower[j])
        change = min((top - gradient[j]) / max(curvature, flat), room)
        if violators and 0 < change < 1e300:
            for m, sign in ((i, 1.0), (j, -1.0)):
                beta[m] = _moved(beta[m], sign * change, lower[m], upper[m])
                rises[turn, m], falls[turn, m] = beta[m] < upper[m], beta[m] > lower[m]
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


# The same two, for compiled callers.
inlined_pair_steps, inlined_single_steps = (inlined(unwrap(f)) for f in (pair_steps, single_steps))


@inlined
def mark_highest(values: Array, low: float, high: float, most: int, marks: Array) -> None:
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
