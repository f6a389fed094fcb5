"""Augmented features, which give the values of a built-in kernel from one matrix product.

With two extra columns, each kernel is a function of a plain inner product:

    RBF          exp of     (s a, -gamma |a|^2, 1) . (s b, 1, -gamma |b|^2),   s^2 = 2 gamma
    polynomial   a power of (s a, coef0 / 2, 1) . (s b, 1, coef0 / 2),         s^2 = gamma
    sigmoid      tanh of the same
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import (
    ROWS_SAMPLED,
    Array,
    Matrix,
    dense,
    is_sparse,
    squared_norms,
    typical_row,
)
from svmscratch.kernels import RBF, Kernel, Polynomial, Sigmoid

# These name the function of the inner product. They are numbers, so that compiled code takes them.
EXP = 0
POWER = 1
TANH = 2
# The RBF exponent's rounding error is about gamma |x|^2 machine epsilons. So points are not
# augmented if any gamma |x|^2, measured from their centre, is above this.
FURTHEST = 1e4
# Augmented rows are dense. They are not used if that would hold this many times as many values as
# a sparse X does.
SPARSEST = 40
# Rows are made dense this many values at a time, so that no second copy of X is held.
VALUES_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False)
class AugmentedFeatures:
    """How points become rows whose inner products, through `function`, are kernel values."""

    function: int  # EXP, POWER or TANH
    degree: int  # the power, if `function` is POWER
    scale: float  # s
    centre: Array | float  # the point that the others are measured from
    coef0: float
    sizes: Array  # gamma |x - centre|^2 for the points that it was made for

    def __call__(self, X: Matrix, dtype: Any) -> Array:
        """The rows of X as the first factor of the product."""
        augmented = np.empty((X.shape[0], X.shape[1] + 2), dtype)
        step = max(1, VALUES_AT_ONCE // augmented.shape[1])
        for start in range(0, len(augmented), step):
            rows = slice(start, start + step)
            x = dense(X[rows]) - self.centre
            x *= self.scale
            augmented[rows, :-2] = x
            augmented[rows, -2] = -squared_norms(x) / 2 if self.function == EXP else self.coef0 / 2
        augmented[:, -1] = 1
        return augmented


def augmented_features(kernel: Kernel, X: Matrix) -> tuple[AugmentedFeatures | None, float]:
    """The augmented features, and the size of the largest number in the computation.

    The features are None if they do not suit this kernel and data. The number is the largest term
    of an inner product, or for a polynomial the largest kernel value. It shows a caller how much
    rounding to expect, and so whether float32 will do.
    """
    if not isinstance(kernel, RBF | Polynomial | Sigmoid):
        return None, math.inf
    if is_sparse(X) and X.shape[0] * X.shape[1] > SPARSEST * X.nnz:
        return None, math.inf
    if isinstance(kernel, RBF):
        return _for_rbf(kernel, X)
    sizes = kernel.gamma * squared_norms(X)
    largest = float(sizes.max()) + abs(kernel.coef0)
    scale = math.sqrt(kernel.gamma)
    if isinstance(kernel, Sigmoid):
        return AugmentedFeatures(TANH, 0, scale, 0.0, kernel.coef0, sizes), largest
    features = AugmentedFeatures(POWER, kernel.degree, scale, 0.0, kernel.coef0, sizes)
    return features, float(np.float64(largest) ** kernel.degree)


def _for_rbf(kernel: RBF, X: Matrix) -> tuple[AugmentedFeatures | None, float]:
    """Distances do not depend on the origin, so it is moved amid the points to keep digits."""
    n, d = X.shape
    centre = typical_row(dense(X[:: max(1, n // ROWS_SAMPLED)]))
    step = max(1, VALUES_AT_ONCE // d)
    pieces = [squared_norms(dense(X[i : i + step]) - centre) for i in range(0, n, step)]
    sizes = kernel.gamma * np.concatenate(pieces)
    largest = float(sizes.max())
    if not largest <= FURTHEST:
        return None, largest
    return AugmentedFeatures(EXP, 0, math.sqrt(2 * kernel.gamma), centre, 0.0, sizes), largest


def mirrored(augmented: Array) -> Array:
    """Swap the two extra columns in place, which gives the other factor of the product."""
    augmented[:, -2:] = augmented[:, :-3:-1]
    return augmented


def finish(values: Array, function: int, degree: int) -> None:
    """Turn inner products into kernel values, in place."""
    if function == EXP:
        np.exp(values, out=values)
    elif function == TANH:
        np.tanh(values, out=values)
    elif degree == 0:
        values[...] = 1
    elif degree > 1:
        base = values.copy()
        for _ in range(degree - 1):  # NumPy's general power is many times as slow.
            values *= base
