"""What the formulations share: checking nu, and choosing a unit for f."""

import math
import sys
from typing import Any

import numpy as np

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import Array, Matrix, as_number
from svmscratch.errors import InputError
from svmscratch.kernels import Kernel


def as_nu(nu: Any) -> float:
    """nu as a float. It is a share, so it must be above 0 and at most 1."""
    name = BareOption("nu")
    if not 0 < as_number(nu, name) <= 1:
        raise InputError(name, f" is a share of the rows, so it must be in (0, 1], not {nu}.")
    return float(nu)


def typical_size(values: Array) -> float:
    """The median size of the values that are not 0, rounded to a power of two.

    Dividing by a power of two adds no rounding error.
    """
    sizes = np.sort(np.abs(values[(values != 0) & np.isfinite(values)]))
    if not len(sizes):
        return 1.0
    # NumPy's own median takes many times as long on a few values.
    below = float(sizes[(len(sizes) - 1) // 2])
    above = float(sizes[len(sizes) // 2])
    exponent = round(math.log2(below + (above - below) / 2))
    return 2.0 ** min(exponent, sys.float_info.max_exp - 1)


def typical_term(kernel: Kernel, X: Matrix, alpha: Array) -> float:
    """The typical size of alpha_i k(x_i, x_i), which is what row i adds to its own f(x_i)."""
    with np.errstate(over="ignore", invalid="ignore"):
        return typical_size(alpha * kernel.diagonal(X))
