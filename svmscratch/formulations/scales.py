"""What the formulations share: checking nu, and choosing a unit for f."""

import math
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, as_number
from svmscratch.errors import InputError
from svmscratch.kernels import Kernel


def as_nu(nu: Any) -> float:
    """A share above 0, and at most 1."""
    if not 0 < as_number(nu, "nu") <= 1:
        raise InputError(f"nu is a share of the rows, so it must be in (0, 1], not {nu}.")
    return float(nu)


def typical_size(values: Array) -> float:
    """The power of two nearest to the median of those that are not 0. Dividing by it is exact."""
    sizes = np.abs(values[(values != 0) & np.isfinite(values)])
    return 2.0 ** min(round(math.log2(np.median(sizes))), 1023) if len(sizes) else 1.0


def typical_term(kernel: Kernel, X: Matrix, alpha: Array) -> float:
    """How much a row of X usually adds to its own f(x), if the rows have those alphas."""
    with np.errstate(over="ignore", invalid="ignore"):
        return typical_size(alpha * kernel.diagonal(X))
