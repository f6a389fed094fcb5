"""The RBF kernel's optimum, enclosed in intervals, since its values are not fractions."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb, arb_mat, ctx

from svmscratch.proof import checker
from svmscratch.proof.arithmetic import BITS, FlintKernel, midpoint, to_flint, to_fraction


@dataclass(frozen=True, repr=False)
class Interval:
    """The exact number is between `low` and `high`. `float` gives the middle."""

    low: Fraction
    high: Fraction

    def __float__(self) -> float:
        return float((self.low + self.high) / 2)

    def __contains__(self, number: Any) -> bool:
        return bool(self.low <= number <= self.high)

    def __repr__(self) -> str:
        return f"Interval(about {float(self):.15g}, width {float(self.high - self.low):.0e})"


def enclosing(ball: arb) -> Interval:
    middle, radius = to_fraction(midpoint(ball)), to_fraction(midpoint(ball.rad()))
    return Interval(middle - radius, middle + radius)


def ball(middle: Fraction, radius: Fraction = Fraction(0)) -> arb:
    return arb(to_flint(middle)) + arb(0, 1) * to_flint(radius)


def enclose(
    dual: checker.Dual, kernel: FlintKernel, near: checker.Optimum
) -> tuple[list[Interval] | None, Interval]:
    """The optimum's alpha and b, in the scale of a Solution. A tie leaves no alpha."""
    with ctx.workprec(BITS):
        pinned = _solve_and_test(dual, kernel, near)
        if pinned is None:
            b, width = ball(near.b, near.radius), ball(near.width, near.radius)
            return None, enclosing(b / width if dual.name == "nu-SVC" else b)
        alpha, multipliers = pinned
        first, last = multipliers[0], multipliers[-1]
        margin = (last - first) / 2 if dual.name == "nu-SVC" else arb(1)
        by_row = [arb(0)] * len(kernel.X)
        for v, a in zip(dual.variables, alpha, strict=True):
            by_row[v.row] += v.sign * a if dual.name.endswith("SVR") else a
        return [enclosing(a / margin) for a in by_row], enclosing((first + last) / 2 / margin)


def _solve_and_test(
    dual: checker.Dual, kernel: FlintKernel, near: checker.Optimum
) -> tuple[list[arb], list[arb]] | None:
    """Solve the KKT equations for the free alphas in intervals, and test every inequality."""
    variables = dual.variables
    free = [k for k, v in enumerate(variables) if near.alpha[k] not in (0, v.bound)]
    alpha = [ball(a) for a in near.alpha]
    multipliers = [ball(near.b - near.width), ball(near.b + near.width)][: len(dual.totals) or 1]
    rounding = kernel.rounding * sum(near.alpha)
    shortfalls = [ball(shortfall, rounding) for shortfall in near.shortfalls]

    # The unknowns are the changes in the free betas, and in the multipliers of their groups.
    groups = sorted({variables[k].group for k in free}) if dual.totals else []
    drift = arb(0)
    if free:
        K = kernel.block([variables[k].row for k in free])
        error = arb(0, 1)
        member = [[int(variables[k].group == group) for group in groups] for k in free]
        rows = [[(error + value) / kernel.denominator for value in row] for row in K]
        rows = [row + marks for row, marks in zip(rows, member, strict=True)]
        rows += [[*marks, *[0] * len(groups)] for marks in zip(*member, strict=True)]
        wanted = [[variables[k].sign * shortfalls[k]] for k in free] + [[0]] * len(groups)
        changes = arb_mat(rows).solve(arb_mat(wanted), nonstop=True, algorithm="precond").entries()
        for k, change in zip(free, changes, strict=False):
            alpha[k] += variables[k].sign * change
        for group, change in zip(groups, changes[len(free) :], strict=True):
            multipliers[group] += change
        drift = sum(map(abs, changes), arb(0))  # No f moves further, as every k <= 1.

    # A comparison of intervals is true only if it is true of every number in them. In a tube of
    # no width a row's two constraints are one, so the second is met as exactly as the first.
    met = {(variables[k].row, variables[k].sign * variables[k].level) for k in free}
    for k, v in enumerate(variables):
        if near.alpha[k] not in (0, v.bound):
            holds = alpha[k] > 0 and (v.bound is None or alpha[k] < to_flint(v.bound))
        elif v.bound == 0 or (dual.name == "epsilon-SVR" and (v.row, v.sign * v.level) in met):
            holds = True
        else:
            holds = shortfalls[k] < -drift if near.alpha[k] == 0 else shortfalls[k] > drift
        if not holds:
            return None
    return alpha, multipliers
