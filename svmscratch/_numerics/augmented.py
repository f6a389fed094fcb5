"""Augmented features, which give the values of a built-in kernel from one matrix product.

With two extra columns, each kernel is a function of a plain inner product:

    RBF          exp of     (s a, -gamma |a|^2, 1) . (s b, 1, -gamma |b|^2),   s^2 = 2 gamma
    polynomial   a power of (s a, coef0 / 2, 1) . (s b, 1, coef0 / 2),         s^2 = gamma
    sigmoid      tanh of the same

The linear kernel is the polynomial of degree 1.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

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
from svmscratch.kernels import RBF, Kernel, Linear, Polynomial, Sigmoid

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

    @classmethod
    def of(cls, kernel: Kernel, centre: Array | float) -> Self | None:
        """Those of a built-in kernel, for points near that centre. Other kernels have none.

        Distances do not depend on the origin, so the RBF kernel's is moved there to keep digits.
        The linear kernel's is too, which its caller must allow for.
        """
        if isinstance(kernel, RBF):
            return cls(EXP, 0, math.sqrt(2 * kernel.gamma), centre, 0.0)
        if isinstance(kernel, Linear):
            return cls(POWER, 1, 1.0, centre, 0.0)
        if isinstance(kernel, Polynomial):
            return cls(POWER, kernel.degree, math.sqrt(kernel.gamma), 0.0, kernel.coef0)
        if isinstance(kernel, Sigmoid):
            return cls(TANH, 0, math.sqrt(kernel.gamma), 0.0, kernel.coef0)
        return None

    def __call__(self, X: Matrix, dtype: Any, rows: Array | None = None) -> Array:
        """Those rows of X, or all of them, as the first factor of the product."""
        augmented = np.empty((X.shape[0] if rows is None else len(rows), X.shape[1] + 2), dtype)
        step = max(1, VALUES_AT_ONCE // augmented.shape[1])
        for start in range(0, len(augmented), step):
            band = slice(start, start + step)
            if rows is None:
                x = dense(X[band]) - self.centre
            else:
                x = X.take(rows[band], axis=0)
                x -= self.centre
            x *= self.scale
            augmented[band, :-2] = x
            augmented[band, -2] = -squared_norms(x) / 2 if self.function == EXP else self.coef0 / 2
        augmented[:, -1] = 1
        return augmented

    def sizes(self, augmented: Array) -> Array:
        """For each of those augmented rows, the largest term of an inner product with its like."""
        if self.function == EXP:
            return -augmented[:, -2]
        return squared_norms(augmented[:, :-2]) + abs(self.coef0)


def augmented_features(kernel: Kernel, X: Matrix) -> tuple[AugmentedFeatures | None, float]:
    """The augmented features, and the size of the largest number in the computation.

    The features are None if they do not suit this kernel and data. The number is the largest term
    of an inner product, or for a polynomial the largest kernel value. It shows a caller how much
    rounding to expect, and so whether float32 will do.
    """
    n, d = X.shape
    if not isinstance(kernel, RBF | Polynomial | Sigmoid):
        return None, math.inf
    if is_sparse(X) and n * d > SPARSEST * X.nnz:
        return None, math.inf
    if isinstance(kernel, RBF):
        centre = typical_row(dense(X[:: max(1, n // ROWS_SAMPLED)]))
        step = max(1, VALUES_AT_ONCE // d)
        pieces = [squared_norms(dense(X[i : i + step]) - centre) for i in range(0, n, step)]
        largest = kernel.gamma * float(np.concatenate(pieces).max())
        return (AugmentedFeatures.of(kernel, centre) if largest <= FURTHEST else None), largest
    largest = kernel.gamma * float(squared_norms(X).max()) + abs(kernel.coef0)
    if isinstance(kernel, Polynomial):
        largest = float(np.float64(largest) ** kernel.degree)
    return AugmentedFeatures.of(kernel, 0.0), largest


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
