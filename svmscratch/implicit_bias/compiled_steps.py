"""`descent.take_steps` again, compiled. Read that first: this gives the same steps, to rounding.

A step on a few columns is mostly exps, so `_narrow` works out several at once. A step on many
columns is mostly waiting for memory, so `_wide` reads each row once and uses it twice.
"""

import math

import numpy as np

from svmscratch.arrays import Array
from svmscratch.compiled import jit

MOST_NARROW = 24  # columns
# Rows of zeros pull on nothing. They fill Z up to whole blocks, which need no loop for leftovers.
NARROW_BLOCK, WIDE_BLOCK = 16, 4
LOG_2 = math.log(2)
# The Taylor series of exp, which this many terms sum to rounding for |r| <= log(2) / 2.
SERIES = tuple(1 / math.factorial(k) for k in range(14))
# Outside these, exp is within a few powers of two of float64's ends, and counts as 0 or infinity.
LOWEST_POWER, HIGHEST_POWER = -708.0, 709.0


class CompiledSteps:
    """Steps from w, on the distinct columns of Z.

    Equal columns, like the blank pixels of images, get equal updates. So k of them act as one
    column whose weight is their sum and whose step is k eta. That removes most of the columns that
    a change of basis would, and unlike one it never mixes columns of different sizes.
    """

    def __init__(self, Z: Array, w: Array, eta: float, logistic: bool, largest: float) -> None:
        numbers: dict[bytes, int] = {}
        self.group = np.array([numbers.setdefault(z.tobytes(), len(numbers)) for z in Z.T])
        _, first, self.copies = np.unique(self.group, return_index=True, return_counts=True)
        self.sums = np.bincount(self.group, w)
        self.fixed = w - (self.sums / self.copies)[self.group]  # the part that no step moves

        narrow = len(first) <= MOST_NARROW
        block = NARROW_BLOCK if narrow else WIDE_BLOCK
        padded = np.zeros((len(Z) + -len(Z) % block, len(first)), order="F" if narrow else "C")
        padded[: len(Z)] = Z[:, first]
        self.loop, self.Z = (_narrow, padded.T) if narrow else (_wide, padded)
        self.eta, self.logistic, self.limit = eta, logistic, largest**2

    def take(self, steps: int, seen: Array | None) -> tuple[Array, int]:
        """The iterate after `steps` more steps, or the last before an overflow, and the count."""
        seen = np.empty((0, 0)) if seen is None else seen
        copies = self.copies.astype(float)
        taken = self.loop(
            self.Z, self.sums, self.eta * copies, 1 / copies, self.limit, steps, self.logistic, seen
        )
        return self.fixed + (self.sums / copies)[self.group], taken


@jit
def _exp(x: float) -> float:
    """exp(x) = 2^k exp(r). The library's exp takes one number at a time; this one vectorises."""
    k = np.floor(x * (1 / LOG_2) + 0.5)
    r = x - k * LOG_2
    c, r2 = SERIES, r * r
    r4 = r2 * r2
    low = (c[2] + c[3] * r) + (c[4] + c[5] * r) * r2
    middle = (c[6] + c[7] * r) + (c[8] + c[9] * r) * r2
    high = (c[10] + c[11] * r) + (c[12] + c[13] * r) * r2
    series = 1 + r + r2 * (low + r4 * (middle + r4 * high))
    # Adding 2^52 leaves k + 1023 in the lowest bits, and the shift makes that a float's exponent.
    bits = np.float64(k + (2.0**52 + 1023)).view(np.int64) << 52
    value = series * np.int64(bits).view(np.float64)
    value = 0.0 if x < LOWEST_POWER else value
    return math.inf if x > HIGHEST_POWER else value


@jit
def _pull(margin: float, logistic: bool) -> float:
    return 1 / (1 + _exp(margin)) if logistic else _exp(-margin)


@jit
def _narrow(
    columns: Array,
    w: Array,
    eta: Array,
    share: Array,
    limit: float,
    steps: int,
    logistic: bool,
    seen: Array,
) -> int:
    d, n = columns.shape
    pull, moved = np.empty(n), np.empty(d)
    for taken in range(steps):
        weight = w[0]
        for i in range(n):
            pull[i] = columns[0, i] * weight
        for j in range(1, d):
            weight = w[j]
            for i in range(n):
                pull[i] += columns[j, i] * weight
        for i in range(seen.shape[1]):
            seen[taken, i] = pull[i]  # so far these are the margins
        if logistic:
            for i in range(n):
                pull[i] = _pull(pull[i], True)
        else:
            for i in range(n):
                pull[i] = _pull(pull[i], False)
        size = 0.0
        for j in range(d):
            total = 0.0
            for i in range(n):
                total += columns[j, i] * pull[i]
            moved[j] = w[j] + eta[j] * total
            size += share[j] * moved[j] * moved[j]
        if not size < limit:
            return taken
        for j in range(d):
            w[j] = moved[j]
    return steps


@jit
def _wide(
    Z: Array,
    w: Array,
    eta: Array,
    share: Array,
    limit: float,
    steps: int,
    logistic: bool,
    seen: Array,
) -> int:
    n, d = Z.shape
    margins, total, pull = np.empty(n), np.empty(d), np.empty(WIDE_BLOCK)
    for taken in range(steps):
        total[:] = 0
        pull[:] = 0
        last = 0
        # While four rows arrive from memory for their margins, the four before add their pull.
        for i in range(0, n, WIDE_BLOCK):
            new, old = Z[i : i + WIDE_BLOCK], Z[last : last + WIDE_BLOCK]
            p0, p1, p2, p3 = pull[0], pull[1], pull[2], pull[3]
            m0 = m1 = m2 = m3 = 0.0
            for j in range(d):
                m0 += new[0, j] * w[j]
                m1 += new[1, j] * w[j]
                m2 += new[2, j] * w[j]
                m3 += new[3, j] * w[j]
                total[j] += p0 * old[0, j] + p1 * old[1, j] + p2 * old[2, j] + p3 * old[3, j]
            margins[i], margins[i + 1], margins[i + 2], margins[i + 3] = m0, m1, m2, m3
            for k in range(WIDE_BLOCK):
                pull[k] = _pull(margins[i + k], logistic)
            last = i
        for k in range(WIDE_BLOCK):
            for j in range(d):
                total[j] += pull[k] * Z[last + k, j]
        for i in range(seen.shape[1]):
            seen[taken, i] = margins[i]
        size = 0.0
        for j in range(d):
            total[j] = w[j] + eta[j] * total[j]
            size += share[j] * total[j] * total[j]
        if not size < limit:
            return taken
        for j in range(d):
            w[j] = total[j]
    return steps
