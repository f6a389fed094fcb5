"""exp for compiled loops. Numba's is not vectorised, and NumPy's is in float64 only with AVX-512.

Write exp(x) = 2^k exp(r) with |r| <= log(2) / 2, sum the Taylor series of exp(r), and build 2^k
from its bits. The caller keeps x where the result is a normal float.
"""

import math
from typing import Any

import numpy as np

from svmscratch._utils.compiled import inlined


def _exp_in(real: Any, integer: Any, terms: int) -> Any:
    """exp for one type of float, from an even number of terms of the series."""
    log_2, log2_e, limits = real(math.log(2)), real(1 / math.log(2)), np.finfo(real)
    # Adding this leaves k's biased exponent in the lowest bits, ready to be shifted into place.
    offset, shift = real(2**limits.nmant + limits.maxexp - 1), limits.nmant
    # Summing the even and odd terms side by side halves the wait for each result.
    last, *others = (
        (real(1 / math.factorial(n)), real(1 / math.factorial(n + 1)))
        for n in range(terms - 2, -1, -2)
    )
    pairs = tuple(others)

    def exp(x: Any) -> Any:
        k = np.rint(x * log2_e)
        r = x - k * log_2
        series = last[0] + last[1] * r
        for even, odd in pairs:
            series = series * (r * r) + (even + odd * r)
        return series * integer(real(k + offset).view(integer) << shift).view(real)

    return inlined(exp)


exp64, exp32 = _exp_in(np.float64, np.int64, 14), _exp_in(np.float32, np.int32, 8)
