"""The steps of `smo.py`, compiled, on one block of points.

They work in beta = y * alpha, so a step is one clip. To let the searches vectorise, each
candidate's score and index are packed into one integer, and the largest integer wins.
"""

import numpy as np

from svmscratch.arrays import Array
from svmscratch.compiled import jit

LARGEST_BLOCK = 2048  # an index takes the low 11 bits, leaving a score about four digits
INDEX = LARGEST_BLOCK - 1
NOBODY = -(2**31)


@jit
def _key(score: float, index: int) -> np.int32:
    """An integer that sorts as the score does."""
    bits = np.float32(score).view(np.int32)
    return np.int32(((bits ^ ((bits >> 31) & 0x7FFFFFFF)) & ~INDEX) | np.int32(index))


@jit
def _move(beta: Array, lower: Array, upper: Array, k: int, change: float) -> None:
    """Land exactly on a bound if the change uses up the room."""
    if change >= upper[k] - beta[k]:
        beta[k] = upper[k]
    elif change <= lower[k] - beta[k]:
        beta[k] = lower[k]
    else:
        beta[k] += change


@jit
def pair_steps(
    K: Array, residual: Array, beta: Array, lower: Array, upper: Array, tol: float, most: int
) -> int:
    """Take pair steps until the violation is below tol. Return how many."""
    real, n = K.dtype.type, len(beta)
    diagonal = np.diag(K).copy()
    flat = real(max(np.abs(diagonal).max() * np.finfo(K.dtype).eps, 1e-30))
    rise, fall = (beta < upper).astype(np.int32), (beta > lower).astype(np.int32)
    step, row_i, row_j = real(0), K[0], K[0]
    for steps in range(most):
        best = np.int32(NOBODY)
        for k in range(n):
            residual[k] -= step * (row_i[k] - row_j[k])
            best = max(best, np.int32(_key(residual[k], k) if rise[k] else NOBODY))
        if best == NOBODY:
            return steps
        i = best & INDEX
        row_i, top, own = K[i], residual[i], diagonal[i]

        best, violators, enough = np.int32(NOBODY), np.int32(0), real(tol)
        for k in range(n):
            slope = top - residual[k] if fall[k] else real(0)
            curvature = max(own + diagonal[k] - real(2) * row_i[k], flat)
            best = max(best, np.int32(_key(slope * abs(slope) / curvature, k)))
            violators = max(violators, np.int32(slope > enough))
        if not violators:
            return steps
        j = best & INDEX
        row_j = K[j]

        curvature = np.float64(own) + diagonal[j] - 2.0 * row_i[j]
        room = min(upper[i] - beta[i], beta[j] - lower[j])
        change = min((top - residual[j]) / max(curvature, flat), room)
        if not 0 < change < 1e300:
            return steps
        _move(beta, lower, upper, i, change)
        _move(beta, lower, upper, j, -change)
        for m in (i, j):
            rise[m], fall[m] = beta[m] < upper[m], beta[m] > lower[m]
        step = real(change)
    return most


@jit
def single_steps(
    K: Array, residual: Array, beta: Array, lower: Array, upper: Array, tol: float, most: int
) -> int:
    """The same without an intercept, where one coordinate moves at a time."""
    real, n = K.dtype.type, len(beta)
    flat = max(np.abs(np.diag(K)).max() * np.finfo(K.dtype).eps, 1e-30)
    inverse = (1 / np.maximum(np.diag(K), flat)).astype(K.dtype)
    rise, fall = (beta < upper).astype(K.dtype), (beta > lower).astype(K.dtype)
    step, row, enough = real(0), K[0], real(tol)
    for steps in range(most):
        best, violators = np.int32(NOBODY), np.int32(0)
        for k in range(n):
            residual[k] -= step * row[k]
            slope = max(residual[k] * rise[k], -residual[k] * fall[k])
            best = max(best, np.int32(_key(slope * slope * inverse[k], k)))
            violators = max(violators, np.int32(slope > enough))
        i = best & INDEX
        change = min(
            max(np.float64(residual[i]) * inverse[i], lower[i] - beta[i]), upper[i] - beta[i]
        )
        if not violators or not 0 < abs(change) < 1e300:
            return steps
        _move(beta, lower, upper, i, change)
        rise[i], fall[i] = beta[i] < upper[i], beta[i] > lower[i]
        step, row = real(change), K[i]
    return most
