"""A weighted sum of rows with no rounding on the way, however much its terms cancel."""

import math
from itertools import pairwise

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix


def exact_sum(X: Matrix, weights: Array) -> Array:
    """sum(weights_i x_i), rounded once at the end."""
    columns = sparse.csc_array(X)
    pairs = [a * b for a in _halves(columns.data) for b in _halves(weights[columns.indices])]
    products, sums = np.column_stack(pairs), np.zeros(X.shape[1])
    if not np.isfinite(np.abs(products).sum()):
        return sums + np.inf
    for j, (start, stop) in enumerate(pairwise(columns.indptr.tolist())):
        if start < stop:
            sums[j] = math.fsum(products[start:stop].ravel().tolist())
    return sums


def _halves(values: Array) -> tuple[Array, Array]:
    """Two parts of 26 bits that add up to each value. The product of two such parts is exact."""
    mantissa, exponent = np.frexp(values)
    high = np.ldexp(np.round(np.ldexp(mantissa, 26)), exponent - 26)
    return high, values - high
