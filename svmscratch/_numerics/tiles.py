"""Kernel values at speed: one matrix product per tile, then a vectorised function of each entry.

Two extra columns make every built-in kernel a function of a plain inner product. For the RBF,
-gamma |a - b|^2 = (s a, -gamma |a|^2, 1) . (s b, 1, -gamma |b|^2), where s^2 = 2 gamma.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._numerics.lift import EXP, POWER, TANH, Lift, lift_for, mirrored
from svmscratch._utils.arrays import Array, Matrix, dense, squared_norms, typical_row
from svmscratch._utils.compiled import inlined, jit
from svmscratch._utils.exp import exp32, exp64
from svmscratch._utils.threads import ParallelFor
from svmscratch.kernels import RBF, Kernel, Polynomial, Sigmoid

# Multiply-adds between returns to Python, where Ctrl-C is noticed: about a fifth of a second.
WORK_PER_CALL = 4e9
LIFTED_VALUES = 2**21  # held at once while summing: 16 MB


def weighted_sums(
    lift: Lift, A: Matrix, X: Matrix, weights: Array, parallel_for: ParallelFor
) -> Array:
    """sum_j weights[j, c] k(x_j, a) for each column c and each row a of A, in float64."""
    sums = np.zeros((weights.shape[1], A.shape[0]))
    width, used = X.shape[1] + 2, np.flatnonzero(weights.any(axis=1))
    many = max(1, min(len(used), LIFTED_VALUES // width))
    step = int(max(1, min(LIFTED_VALUES / width, WORK_PER_CALL / (many * (width + 30)))))

    def add(left: Array, factors: Array, first: int, start: int, stop: int) -> None:
        rows = slice(first + start, first + stop)
        right, part = lift(A[rows], np.float64), np.zeros((len(sums), stop - start))
        no_cache = (np.full(len(left), -1), np.empty((0, 0)))
        accumulate(left, factors, *no_cache, right, part, 0, len(right), lift.function, lift.degree)
        sums[:, rows] += part

    for chosen in (used[i : i + many] for i in range(0, len(used), many)):
        left = mirrored(lift(X[chosen], np.float64))
        for first in range(0, A.shape[0], step):
            parallel_for(
                partial(add, left, weights[chosen], first), min(step, A.shape[0] - first), 32
            )
    return sums


@jit
def accumulate(
    left: Array,
    weights: Array,
    slots: Array,
    store: Array,
    right: Array,
    sums: Array,
    start: int,
    stop: int,
    function: int,
    degree: int,
) -> None:
    """sums[c, j] += sum_i weights[i, c] k(left_i, right_j) for j from start to stop.

    Row i of the kernel is also written to store[slots[i]], unless that slot is negative.
    """
    # A tile should fit the processor's cache, but long rows need large tiles to repay packing.
    high, wide = (96, 256) if left.shape[1] < 100 else (384, 512)
    buffer = np.empty(high * wide, left.dtype)
    for j in range(start, stop, wide):
        end = min(j + wide, stop)
        for i in range(0, len(left), high):
            rows = left[i : i + high]
            flat = buffer[: len(rows) * (end - j)]
            tile = flat.reshape(len(rows), end - j)
            np.dot(rows, right[j:end].T, tile)
            _apply(flat, function, degree)
            for r in range(len(rows)):
                values = tile[r]
                for c in range(weights.shape[1]):
                    weight, target = weights[i + r, c], sums[c, j:end]
                    if weight != 0:
                        for k in range(len(values)):
                            target[k] += weight * values[k]
                if slots[i + r] >= 0:
                    kept = store[slots[i + r], j:end]
                    for k in range(len(values)):
                        kept[k] = values[k]


@inlined
def _apply(values: Array, function: int, degree: int) -> None:
    """Turn inner products into kernel values, in place."""
    # Exponents are kept clear of subnormal results, which are slow.
    if function == EXP and values.itemsize == 4:
        for k in range(len(values)):
            values[k] = exp32(min(max(np.float32(values[k]), np.float32(-50)), np.float32(0)))
    elif function == EXP:
        for k in range(len(values)):
            values[k] = exp64(min(max(np.float64(values[k]), -500.0), 0.0))
    elif function == TANH:
        for k in range(len(values)):
            values[k] = math.tanh(values[k])
    else:
        base = values.copy()
        values[:] = 1
        for _ in range(degree):
            for k in range(len(values)):
                values[k] *= base[k]


@jit
def apply(values: Array, function: int, degree: int) -> None:
    """The same, for Python to call."""
    _apply(values, function, degree)
