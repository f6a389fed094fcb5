"""exp for compiled loops. Numba's is not vectorised, and NumPy's is in float64 only with AVX-512.

Write exp(x) = 2^k exp(r) with |r| <= log(2) / 2, sum the Taylor series of exp(r), and build 2^k
from its bits. The caller keeps x where the result is a normal float.
"""

import math
from typing import Any

import numpy as np

from svmscratch._utils.compiled import inlined


def _exp_in(real: Any, integer: Any, terms: int) -> Any:
    """exp for one type of float, from that many terms of the series (4 n + 2 or 4 n + 3)."""
    log_2, log2_e, limits = real(math.log(2)), real(1 / math.log(2)), np.finfo(real)
    # Adding this leaves k's biased exponent in the lowest bits, ready to be shifted into place.
    offset, shift = real(2**limits.nmant + limits.maxexp - 1), limits.nmant
    # Estrin's scheme sums four terms at a time, side by side, which shortens the wait for each.
    series = [real(1 / math.factorial(n)) for n in reversed(range(terms))]
    top, rest = series[0], tuple(series[1 : terms % 4])
    fours = tuple(tuple(series[n : n + 4]) for n in range(terms % 4, terms, 4))

    def exp(x: Any) -> Any:
        k = np.rint(x * log2_e)
        r = x - k * log_2
        r2, total = r * r, top
        for term in rest:
            total = total * r + term
        for d, c, b, a in fours:
            total = total * (r2 * r2) + ((a + b * r) + (c + d * r) * r2)
        return total * integer(real(k + offset).view(integer) << shift).view(real)

    return inlined(exp)


exp64, exp32 = _exp_in(np.float64, np.int64, 14), _exp_in(np.float32, np.int32, 7)
