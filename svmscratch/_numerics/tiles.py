"""Large weighted sums of kernel values, made a tile at a time so that each stays in the cache.

A tile is a block of the kernel matrix. It is one matrix product of augmented features (see
`augmented.py`), followed by a function of each entry. One more product adds it to the sums.
"""

from functools import partial

import numpy as np

from svmscratch._numerics.augmented import EXP, AugmentedFeatures, finish, mirrored
from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch._utils.compiled import jit
from svmscratch._utils.exp import exp32, exp64
from svmscratch._utils.threads import ParallelFor, if_worthwhile

# Multiply-adds between returns to Python, where Ctrl-C is noticed: about a fifth of a second.
WORK_PER_CALL = 4e9
# This many augmented features, which take 16 MB, are held at once while summing.
FEATURES_AT_ONCE = 2**21
# The function of each entry costs about this many multiply-adds.
FUNCTION_COST = 30
# A tile of this many bytes fits in the processor's cache. With smaller ones, threads lose more time
# in waiting for each other's turn to run Python.
TILE_BYTES = 500_000
# A tile has this many rows, and as many columns as then fit. Neither is a power of 2, since rows of
# such a length compete for the same few places in the cache.
TILE_ROWS = 500


def weighted_sums(
    features: AugmentedFeatures,
    A: Matrix,
    X: Matrix,
    weights: Array,
    parallel_for: ParallelFor,
    rows: Array,
) -> Array:
    """sum_j weights[j, c] k(x_j, a) for each column c and each of those rows a of A."""
    sums = np.zeros((weights.shape[1], len(rows)))
    used = np.flatnonzero(weights.any(axis=1))
    width = X.shape[1] + 2
    terms_at_once = max(1, min(len(used), FEATURES_AT_ONCE // width))
    cost_per_row = terms_at_once * (width + FUNCTION_COST)
    rows_at_once = int(max(1, min(FEATURES_AT_ONCE / width, WORK_PER_CALL / cost_per_row)))

    def add(left: Array, factors: Array, first: int, start: int, stop: int) -> None:
        """Add the terms in `left` to one thread's part of the sums that begin at `first`."""
        part = slice(first + start, first + stop)
        accumulate(features, left, factors, features(A[rows[part]], np.float64), sums[:, part])

    for first_term in range(0, len(used), terms_at_once):
        terms = used[first_term : first_term + terms_at_once]
        left = mirrored(features(X[terms], np.float64))
        factors = weights[terms].T.astype(np.float64)
        for first in range(0, len(rows), rows_at_once):
            count = min(rows_at_once, len(rows) - first)
            if_worthwhile(parallel_for, partial(add, left, factors, first), count, cost_per_row)
    return sums


def add_sums(
    features: AugmentedFeatures,
    left: Array,
    weights: Array,
    right: Array,
    sums: Array,
    parallel_for: ParallelFor,
) -> None:
    """sums += weights @ K, among points that are augmented already. It overwrites `left`."""
    left = mirrored(left)
    weights = weights.astype(left.dtype)
    cost_of_value = left.shape[1] + FUNCTION_COST
    terms_at_once = max(1, int(WORK_PER_CALL / cost_of_value / len(right)))

    def add(terms: slice, start: int, stop: int) -> None:
        accumulate(features, left[terms], weights[terms], right[start:stop], sums[start:stop])

    for first in range(0, len(left), terms_at_once):
        terms = slice(first, first + terms_at_once)
        cost_each = len(weights[terms]) * cost_of_value
        if_worthwhile(parallel_for, partial(add, terms), len(right), cost_each)


def sums_with(features: AugmentedFeatures, left: Array, weights: Matrix, A: Matrix) -> Array:
    """weights @ K, where K is the kernel matrix of the augmented rows `left` and the rows of A."""
    right = features(A, np.float64)
    if is_sparse(weights):  # Slicing these for each tile would cost more than tiles save.
        K = left @ right.T
        apply(K.ravel(), features.function, features.degree)
        return weights @ K
    sums = np.zeros((len(weights), len(right)))
    accumulate(features, left, weights, right, sums)
    return sums


def accumulate(
    features: AugmentedFeatures,
    left: Array,
    weights: Array,
    right: Array,
    sums: Array,
) -> None:
    """sums += weights @ K, where K is the kernel matrix of augmented rows `left` and `right`."""
    # A matrix product first copies its operands. With many features, only large tiles repay that.
    enlargement = 1 if left.shape[1] < 100 else 4
    height = min(len(left), enlargement * TILE_ROWS) or 1
    width = enlargement * TILE_BYTES // left.itemsize // height
    buffer = np.empty(height * min(width, len(right)), left.dtype)
    for first_column in range(0, len(right), width):
        columns = slice(first_column, first_column + width)
        right_part = right[columns].T
        for first_row in range(0, len(left), height):
            rows = slice(first_row, first_row + height)
            left_part = left[rows]
            flat = buffer[: len(left_part) * right_part.shape[1]]
            tile = np.matmul(left_part, right_part, out=flat.reshape(len(left_part), -1))
            apply(flat, features.function, features.degree)
            sums[..., columns] += weights[..., rows] @ tile


def apply(values: Array, function: int, degree: int) -> None:
    """Turn a flat array of inner products into kernel values, in place, with a compiled exp."""
    if function != EXP:
        finish(values, function, degree)
    elif values.itemsize == 4:
        _exp32(values)
    else:
        _exp64(values)


# In both, the exponent has a floor, because subnormal results are slow.
@jit
def _exp32(values: Array) -> None:
    lowest = np.float32(-50)
    for k in range(len(values)):
        values[k] = exp32(lowest if values[k] < lowest else values[k])


@jit
def _exp64(values: Array) -> None:
    for k in range(len(values)):
        exponent = -500.0 if values[k] < -500 else values[k]
        values[k] = exp64(exponent if exponent < 0 else 0.0)  # Only rounding makes it positive.
