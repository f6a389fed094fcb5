"""Finding the exact optimum of the checker's dual, by the active-set method in fractions.

An alpha is free if it is strictly between its bounds. Guess which alphas are free, and solve the
KKT equations for them. An alpha that would cross a bound is fixed there, and one whose constraint
is violated is freed. The start may be any alphas within their bounds. If they come from `solve`,
the first guess is nearly always right. Nothing here needs to be trusted: the checker judges the
result.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat

from svmscratch._utils.progress import Progress
from svmscratch.errors import TooLargeError
from svmscratch.proof import checker
from svmscratch.proof.arithmetic import BITS, FlintKernel, column, midpoint, to_flint, to_fraction

# The RBF kernel's values are rounded, so its optimum can only be approached. The next three are
# each far above that rounding, and far below anything that float64 shows.
RBF_RIDGE = fmpq(1, 10**55)  # This is added to the Hessian, which equal rows would make singular.
TOLERANCE = fmpq(1, 10**52)  # A KKT violation may be this share of sum(alpha).
# A hard constraint is tightened by this share of sum(alpha), so that it holds despite rounding.
TIGHTENING = fmpq(1, 10**50)
# If an alpha then grows past this many times sum(alpha), the tightened problem is infeasible.
MOST_GROWTH = 1000

MOST_FREE = 1000  # An exact solve for more unknowns than this would take too long.
MOST_WORK = 300_000  # The search may do this much work, where a round costs about rows + free^2.
FEWEST_ROUNDS = 10  # It may always take this many rounds, however much they cost.
DIGITS_PER_BIT = 0.30103  # log10(2)


class NotFound(Exception):
    """No optimum was reached. The argument is a sentence that says why."""


class Found(NamedTuple):
    """The optimal alphas, and the range of each group's multiplier. None is an open end."""

    alpha: list[Fraction]
    ranges: list[tuple[Fraction | None, Fraction | None]]


class Search:
    """The active-set method on: maximise p.beta - beta.K.beta / 2, for lower <= beta <= upper.

    beta is sign * alpha, as in the solvers, and p is sign * level. In the usual classifier those
    are y alpha and y. Each group of betas has a fixed sum. beta is made feasible at the start, and
    stays so. A bound of None is infinite.
    """

    def __init__(self, dual: checker.Dual, kernel: FlintKernel, start: Sequence[Fraction]) -> None:
        self.dual = dual
        self.kernel = kernel
        self.variables = dual.variables
        self.exact = kernel.rounding == 0
        # The allowances for rounding are relative to sum(alpha). An exact kernel needs none.
        size = fmpq(0) if self.exact else to_flint(sum(start, Fraction(0)))
        self.tolerance = TOLERANCE * size
        self.largest_alpha = MOST_GROWTH * size  # If this is 0, there is no limit.

        self.p: list[fmpq] = []
        self.beta: list[fmpq] = []
        self.lower: list[fmpq | None] = []
        self.upper: list[fmpq | None] = []
        for v, alpha in zip(self.variables, start, strict=True):
            level = to_flint(v.level)
            if v.bound is None:
                level += TIGHTENING * size
            self.p.append(v.sign * level)
            self.beta.append(v.sign * to_flint(alpha))
            far_end = None if v.bound is None else v.sign * to_flint(v.bound)
            self.lower.append(fmpq(0) if v.sign > 0 else far_end)
            self.upper.append(far_end if v.sign > 0 else fmpq(0))

        self.groups: list[list[int]] = [[] for _ in dual.totals]
        if self.groups:
            for k, v in enumerate(self.variables):
                self.groups[v.group].append(k)
        for members, total in zip(self.groups, dual.totals, strict=True):
            self._meet_sum(members, to_flint(total))

    def run(self, progress: Progress) -> Found:
        """Take steps and free variables until no KKT condition is violated."""
        free = [k for k in range(len(self.beta)) if self._is_free(k)]
        work = 0
        rounds = 0
        while work < MOST_WORK or rounds < FEWEST_ROUNDS:
            progress("Solving the KKT equations exactly", rounds, None)
            work += len(self.beta) + len(free) ** 2
            rounds += 1
            blocked = self._step(free)
            if blocked is not None:
                free.remove(blocked)
                continue
            gradient = self._gradient()
            violation, violators = self._worst_violation(gradient, free)
            if violation <= self.tolerance:
                alpha = [to_fraction(abs(beta)) for beta in self.beta]
                ranges = [self._multiplier_range(gradient, group) for group in self.groups]
                return Found(alpha, ranges)
            free += [k for k in violators if k not in free]
        raise NotFound(f"The search for the exact optimum did not end in {rounds:,} rounds.")

    def _is_free(self, k: int) -> bool:
        return self.beta[k] not in (self.lower[k], self.upper[k])

    def _room(self, k: int, direction: fmpq) -> fmpq | None:
        """The change in beta_k that takes it to its bound in that direction, if it has one."""
        bound = self.upper[k] if direction > 0 else self.lower[k]
        return None if bound is None else bound - self.beta[k]

    def _meet_sum(self, group: list[int], total: fmpq) -> None:
        """Make the group's sum exact. The free variables are moved first."""
        missing = total - sum(self.beta[k] for k in group)
        free = [k for k in group if self._is_free(k)]
        at_a_bound = [k for k in group if not self._is_free(k)]
        for k in free + at_a_bound:
            room = self._room(k, missing)
            change = missing if room is None else min(missing, room, key=abs)
            self.beta[k] += change
            missing -= change

    def _gradient(self) -> list[fmpq]:
        """p - K beta."""
        by_place = [fmpq(0)] * self.dual.places
        for v, beta in zip(self.variables, self.beta, strict=True):
            by_place[v.place] += beta
        scores = self.dual.for_each_output(self.kernel.times, by_place)
        return [p - scores[v.place] for v, p in zip(self.variables, self.p, strict=True)]

    def _block(self, free: list[int]) -> fmpz_mat:
        """K for those variables, times the kernel's denominator. It is 0 between two outputs."""
        K = self.kernel.block([self.variables[k].row for k in free])
        outputs = [self.variables[k].place // len(self.kernel.X) for k in free]
        for values, mine in zip(K, outputs, strict=True):
            for j, theirs in enumerate(outputs):
                if theirs != mine:
                    values[j] = 0
        return fmpz_mat(K)

    def _step(self, free: list[int]) -> int | None:
        """Move the free variables to their optimum, or else return one that met a bound first."""
        independent, basis = self._feasible_directions(free)
        if not independent:
            return None
        K = self._block(free)
        if self.exact:
            self._check_digits(K)

        # The objective's Hessian, negated, and its gradient along those directions. Like K, both
        # are multiplied by the kernel's denominator.
        gradient = self._gradient()
        hessian = basis.transpose() * K * basis
        slope = basis.transpose() * column(gradient[k] for k in free) * self.kernel.denominator
        if self.exact:
            amounts, length = _exact_direction(hessian, slope)
        else:
            amounts = self._rounded_direction(hessian, slope, independent)
            length = fmpq(1)
        direction = dict(zip(free, (basis * amounts).entries(), strict=True))
        return self._move(direction, length)

    def _feasible_directions(self, free: list[int]) -> tuple[list[int], fmpz_mat]:
        """The free variables that can be moved at will, and a column of changes for each.

        Each column raises its variable by 1. It also lowers the first free variable of that group
        by 1, which keeps the group's sum.
        """
        first_of_group: dict[int, int] = {}
        if self.groups:
            for k in free:
                first_of_group.setdefault(self.variables[k].group, k)
        firsts = set(first_of_group.values())
        independent = [k for k in free if k not in firsts]
        if len(independent) > MOST_FREE:
            raise TooLargeError(
                f"A proof takes up to {MOST_FREE:,} free support vectors, and this has "
                f"{len(independent):,}. Use fewer rows, or check_kkt."
            )
        basis = fmpz_mat(len(free), len(independent))
        for place, k in enumerate(independent):
            basis[free.index(k), place] = 1
            if self.groups:
                first = first_of_group[self.variables[k].group]
                basis[free.index(first), place] = -1
        return independent, basis

    def _move(self, direction: dict[int, fmpq], length: fmpq | None) -> int | None:
        """Add length * direction to beta, or less if a variable meets a bound, which is returned.

        A length of None has no limit.
        """
        blocked = None
        for k, change in direction.items():
            if change == 0:
                continue
            room = self._room(k, change)
            if room is not None and (length is None or room / change < length):
                length = room / change
                blocked = k
        if length is None:
            raise NotFound("Read as exact decimals, the data has no optimum. Use a finite C.")
        for k, change in direction.items():
            self.beta[k] += length * change
            is_limited = self.variables[k].bound is None and self.largest_alpha > 0
            if is_limited and abs(self.beta[k]) > self.largest_alpha:
                raise NotFound(
                    "The hard constraints leave no room for the rounding of the RBF kernel, so the "
                    "duality gap cannot be bounded. Use a finite C, or a larger epsilon."
                )
        return blocked

    def _rounded_direction(
        self, hessian: fmpz_mat, slope: fmpq_mat, independent: list[int]
    ) -> fmpq_mat:
        """Newton's step for RBF. It ends at numbers of BITS bits, so the fractions stay short."""
        current = column(self.beta[k] for k in independent)
        with ctx.workprec(BITS):
            matrix = arb_mat(hessian)
            for i in range(len(independent)):
                matrix[i, i] += RBF_RIDGE * self.kernel.denominator
            target = arb_mat(current) + matrix.solve(arb_mat(slope), algorithm="approx")
            return column(map(midpoint, target.entries())) - current

    def _worst_violation(self, gradient: list[fmpq], free: list[int]) -> tuple[fmpq, list[int]]:
        """The largest KKT violation, and the variables that must be free to mend it.

        At an optimum, a variable that can rise has a gradient of at most its group's multiplier,
        and one that can fall has a gradient of at least that. So each condition says that the
        numbers in one list are at most those in another, and its violation is the largest of the
        first less the smallest of the second. The variables that have those two are returned.
        """
        violations: list[tuple[fmpq, list[int]]] = [(fmpq(0), [])]
        everyone = list(range(len(gradient)))
        free_set = set(free)
        for group in self.groups or [everyone]:
            # Each entry is a number, with a list of the variable that has it as its gradient. That
            # list is empty for a multiplier of 0, which belongs to no variable.
            can_rise = [(gradient[k], [k]) for k in group if self.beta[k] != self.upper[k]]
            can_fall = [(gradient[k], [k]) for k in group if self.beta[k] != self.lower[k]]
            # Pair up the lists, with the one that should be lower first.
            free_members = list(free_set & set(group))
            if not self.groups:  # With no intercept, the multiplier is 0.
                multiplier: list[tuple[fmpq, list[int]]] = [(fmpq(0), [])]
                comparisons = [(can_rise, multiplier), (multiplier, can_fall)]
            elif free_members:  # The multiplier is the gradient of any free variable.
                multiplier = [(gradient[free_members[0]], [free_members[0]])]
                comparisons = [(can_rise, multiplier), (multiplier, can_fall)]
            else:  # Any multiplier will do that lies between the two kinds.
                comparisons = [(can_rise, can_fall)]
            for should_be_lower, should_be_higher in comparisons:
                if should_be_lower and should_be_higher:
                    high, rising = max(should_be_lower)
                    low, falling = min(should_be_higher)
                    violations.append((high - low, rising + falling))
        return max(violations)

    def _multiplier_range(
        self, gradient: list[fmpq], group: list[int]
    ) -> tuple[Fraction | None, Fraction | None]:
        """The least and the greatest multiplier at which the group meets the KKT conditions."""
        can_rise = [gradient[k] for k in group if self.beta[k] != self.upper[k]]
        can_fall = [gradient[k] for k in group if self.beta[k] != self.lower[k]]
        low = to_fraction(max(can_rise)) if can_rise else None
        high = to_fraction(min(can_fall)) if can_fall else None
        return low, high

    def _check_digits(self, K: fmpz_mat) -> None:
        """Refuse fractions that would be too long. They are about as long as K's determinant."""
        digits = sum(K[i, i].bit_length() for i in range(K.nrows())) * DIGITS_PER_BIT
        if digits > self.dual.most_digits:
            raise TooLargeError(
                f"The exact alphas would have about {digits:,.0f} digits, and a proof of this many "
                f"rows takes up to {self.dual.most_digits:,}. Use fewer rows, or round the data."
            )


def _exact_direction(hessian: fmpz_mat, slope: fmpq_mat) -> tuple[fmpq_mat, fmpq | None]:
    """Newton's step, and a length of 1.

    A singular Hessian has a direction with no curvature instead. That is returned, pointing the
    way in which the objective does not fall, with None for a length that has no limit.
    """
    try:
        return fmpq_mat(hessian).solve(slope), fmpq(1)
    except ZeroDivisionError:
        null_vectors, _ = hessian.nullspace()
    flat = column(fmpq(null_vectors[i, 0]) for i in range(null_vectors.nrows()))
    if (flat.transpose() * slope)[0, 0] < 0:
        flat = -flat
    return flat, None
