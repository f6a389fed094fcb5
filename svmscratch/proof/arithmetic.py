"""The checker's kernel, with FLINT's matrices in place of Python's loops."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq, fmpq_mat, fmpz_mat

from svmscratch.proof import checker

# Intervals are this precise. It is about 96 digits, well past the checker's 60.
BITS = 320


def to_flint(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def midpoint(interval: arb) -> fmpq:
    mantissa, exponent = interval.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def column(values: Iterable[fmpq]) -> fmpq_mat:
    entries = list(values)
    return fmpq_mat(len(entries), 1, entries)


class FlintKernel(checker.Kernel):
    """It gives the same sums within the same rounding, and keeps the columns of K that it makes."""

    def __init__(self, shape: dict[str, Any], X: list[list[Any]]) -> None:
        super().__init__(shape, X)
        self.matrix = fmpz_mat(self.X)
        self.known: dict[int, list[Any]] = {}

    def scores(self, w: Sequence[Fraction]) -> list[Fraction]:
        scores = self.matrix * column(map(to_flint, w)) / self.scale
        return [to_fraction(score) for score in scores.entries()]

    def sums(self, beta: Sequence[Fraction]) -> list[Fraction]:
        return [to_fraction(total) for total in self.times([to_flint(b) for b in beta])]

    def times(self, beta: Sequence[fmpq]) -> list[fmpq]:
        """K beta."""
        used = [j for j, coefficient in enumerate(beta) if coefficient]
        if not used:
            return [fmpq(0)] * len(beta)
        whole, common = column(beta[j] for j in used).numer_denom()
        if self.name == "linear":
            sums = self.matrix * (self._rows(used).transpose() * whole)
        else:
            sums = fmpz_mat(self._columns(used)).transpose() * whole
        return [fmpq(total, common * self.denominator) for total in sums.entries()]

    def block(self, rows: Sequence[int]) -> list[list[Any]]:
        """The kernel matrix of those rows, times `self.denominator`."""
        if self.name == "linear":
            return (self._rows(rows) * self._rows(rows).transpose()).tolist()
        return [[values[i] for i in rows] for values in self._columns(rows)]

    def _rows(self, rows: Sequence[int]) -> fmpz_mat:
        return fmpz_mat([self.X[i] for i in rows])

    def _columns(self, rows: Sequence[int]) -> list[list[Any]]:
        self.afford(len(set(rows)))
        if new := sorted(set(rows) - set(self.known)):
            products = (self.matrix * self._rows(new).transpose()).transpose().tolist()
            with ctx.workprec(BITS):
                for j, inner in zip(new, products, strict=True):
                    self.known[j] = self._column(j, inner)
        return [self.known[j] for j in rows]

    def _column(self, j: int, products: list[Any]) -> list[Any]:
        if self.name != "rbf":
            return [self.value(i, j, product) for i, product in enumerate(products)]
        # An exponential is at most 1, and the interval round it is far narrower than its last
        # decimal place. So the integer nearest to the midpoint is within 1 of the true value.
        rate = -arb(self.gamma) / self.below
        scale = arb(self.denominator)
        half = arb(0.5)
        pairs = zip(self.squares, products, strict=True)
        distances = (square + self.squares[j] - 2 * product for square, product in pairs)
        return [((rate * d).exp() * scale + half).mid().floor().unique_fmpz() for d in distances]
