"""From a float64 answer to the optimum, by the active-set method in fractions.

Guess which alphas are free, and solve the KKT equations for them. An alpha that would leave its
box is fixed at the bound, and one whose constraint is violated is freed. From a polished answer the
first guess is nearly always right. Nothing here needs to be trusted: the checker judges the result.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat

from svmscratch._utils.progress import Progress
from svmscratch.errors import TooLargeError
from svmscratch.proof import checker
from svmscratch.proof.arithmetic import BITS, FlintKernel, column, midpoint, to_flint, to_fraction

# The RBF kernel's values are rounded, so its optimum can only be approached. These three are each
# far above that rounding, and far below anything that float64 shows.
RIDGE = fmpq(1, 10**55)  # This is added to the curvature, so that equal rows do no harm.
TOLERANCE = fmpq(1, 10**52)  # A violation may be this share of sum(alpha).
TIGHTENING = fmpq(1, 10**50)  # A hard constraint is tightened by this share, to be surely met.
RUNAWAY = 1000  # If an alpha then passes this many times sum(alpha), there was no room for that.

MOST_FREE = 1000
# A round costs about rows + free^2. The search may take this much, and always a few rounds.
MOST_WORK, FEWEST_ROUNDS = 300_000, 10


class NotFound(Exception):
    """No optimum was reached. The argument is a sentence that says why."""


class Found(NamedTuple):
    """The optimal alphas, and the range of each group's multiplier. An end may be missing."""

    alpha: list[Fraction]
    ranges: list[tuple[Fraction | None, Fraction | None]]


class Search:
    """It works in beta = sign * alpha, as the solvers do, and beta is feasible throughout."""

    def __init__(self, dual: checker.Dual, kernel: FlintKernel, start: Sequence[Fraction]) -> None:
        self.dual = dual
        self.kernel = kernel
        self.variables = dual.variables
        self.exact = not kernel.rounding
        size = fmpq(0) if self.exact else to_flint(sum(start, Fraction(0)))
        self.tolerance = TOLERANCE * size
        self.runaway = RUNAWAY * size
        self.p = [
            v.sign * (to_flint(v.level) + (TIGHTENING * size if v.bound is None else 0))
            for v in self.variables
        ]
        ends = [None if v.bound is None else v.sign * to_flint(v.bound) for v in self.variables]
        signs = [v.sign for v in self.variables]
        self.upper = [end if sign > 0 else fmpq(0) for end, sign in zip(ends, signs, strict=True)]
        self.lower = [end if sign < 0 else fmpq(0) for end, sign in zip(ends, signs, strict=True)]
        self.beta = [sign * to_flint(a) for sign, a in zip(signs, start, strict=True)]
        self.groups = [
            [k for k, v in enumerate(self.variables) if v.group == group]
            for group in range(len(dual.totals))
        ]
        for group, total in zip(self.groups, dual.totals, strict=True):
            self._meet_sum(group, to_flint(total))

    def run(self, progress: Progress) -> Found:
        free = [k for k in range(len(self.beta)) if self._is_free(k)]
        work = rounds = 0
        while work < MOST_WORK or rounds < FEWEST_ROUNDS:
            progress("Solving the KKT equations exactly", rounds, None)
            work += len(self.beta) + len(free) ** 2
            rounds += 1
            if (blocked := self._step(free)) is not None:
                free.remove(blocked)
                continue
            gradient = self._gradient()
            violation, violators = self._worst_violation(gradient, free)
            if violation <= self.tolerance:
                alpha = [to_fraction(abs(beta)) for beta in self.beta]
                return Found(alpha, [self._range(gradient, group) for group in self.groups])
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
        for k in sorted(group, key=lambda k: not self._is_free(k)):
            room = self._room(k, missing)
            change = missing if room is None else min(missing, room, key=abs)
            self.beta[k] += change
            missing -= change

    def _gradient(self) -> list[fmpq]:
        by_row = [fmpq(0)] * len(self.kernel.X)
        for v, beta in zip(self.variables, self.beta, strict=True):
            by_row[v.row] += beta
        scores = self.kernel.times(by_row)
        return [p - scores[v.row] for v, p in zip(self.variables, self.p, strict=True)]

    def _step(self, free: list[int]) -> int | None:
        """Move the free variables to their optimum, or else return one that met a bound first."""
        # In each group the first free variable makes up for the others, so that the sum is kept.
        leaders = {self.variables[k].group: k for k in reversed(free) if self.groups}
        others = [k for k in free if k not in leaders.values()]
        if not others:
            return None
        self._afford(len(others))
        moves = fmpz_mat(len(free), len(others))
        for place, k in enumerate(others):
            moves[free.index(k), place] = 1
            if self.groups:
                moves[free.index(leaders[self.variables[k].group]), place] = -1
        K = fmpz_mat(self.kernel.block([self.variables[k].row for k in free]))
        if self.exact:
            self._afford_digits(K)
        gradient = self._gradient()
        curvature = moves.transpose() * K * moves
        slope = moves.transpose() * column(gradient[k] for k in free) * self.kernel.denominator
        if self.exact:
            amounts, length = _exact_direction(curvature, slope)
        else:
            amounts, length = self._rounded_direction(curvature, slope, others), fmpq(1)

        direction = dict(zip(free, (moves * amounts).entries(), strict=True))
        blocked = None
        for k, change in direction.items():
            room = self._room(k, change) if change else None
            if room is not None and (length is None or room / change < length):
                length, blocked = room / change, k
        if length is None:
            raise NotFound("Read as exact decimals, the data has no optimum. Use a finite C.")
        for k, change in direction.items():
            self.beta[k] += length * change
            if self.variables[k].bound is None and 0 < self.runaway < abs(self.beta[k]):
                raise NotFound(
                    "The hard constraints leave no room for the rounding of the RBF kernel, so the "
                    "duality gap cannot be bounded. Use a finite C, or a larger epsilon."
                )
        return blocked

    def _rounded_direction(self, curvature: fmpz_mat, slope: fmpq_mat, ks: list[int]) -> fmpq_mat:
        """Newton's step in high precision, which ends at numbers of that length."""
        now = column(self.beta[k] for k in ks)
        with ctx.workprec(BITS):
            matrix = arb_mat(curvature)
            for i in range(len(ks)):
                matrix[i, i] += RIDGE * self.kernel.denominator
            target = arb_mat(now) + matrix.solve(arb_mat(slope), algorithm="approx")
            return column(map(midpoint, target.entries())) - now

    def _worst_violation(self, gradient: list[fmpq], free: list[int]) -> tuple[fmpq, list[int]]:
        """The largest KKT violation, and the variables that must be free to mend it."""
        found: list[tuple[fmpq, list[int]]] = [(fmpq(0), [])]
        for group in self.groups or [list(range(len(gradient)))]:
            rising = [(gradient[k], [k]) for k in group if self.beta[k] != self.upper[k]]
            falling = [(gradient[k], [k]) for k in group if self.beta[k] != self.lower[k]]
            # A free variable's gradient is the multiplier, and with no intercept that is 0.
            known = [(gradient[k], [k]) for k in set(free) & set(group)][:1]
            if not self.groups:
                known = [(fmpq(0), [])]
            for up, down in ((rising, known or falling), (known, falling)):
                if up and down:
                    (high, i), (low, j) = max(up), min(down)
                    found.append((high - low, i + j))
        return max(found)

    def _range(
        self, gradient: list[fmpq], group: list[int]
    ) -> tuple[Fraction | None, Fraction | None]:
        rising = [gradient[k] for k in group if self.beta[k] != self.upper[k]]
        falling = [gradient[k] for k in group if self.beta[k] != self.lower[k]]
        return (
            to_fraction(max(rising)) if rising else None,
            to_fraction(min(falling)) if falling else None,
        )

    def _afford(self, free: int) -> None:
        if free > MOST_FREE:
            raise TooLargeError(
                f"A proof takes up to {MOST_FREE:,} free support vectors, and this has {free:,}. "
                "Use fewer rows, or check_kkt."
            )

    def _afford_digits(self, K: fmpz_mat) -> None:
        """The fractions are about as long as the determinant of K."""
        digits = sum(K[i, i].bit_length() for i in range(K.nrows())) * 0.30103
        if digits > self.dual.most_digits:
            raise TooLargeError(
                f"The exact alphas would have about {digits:,.0f} digits, and a proof of this many "
                f"rows takes up to {self.dual.most_digits:,}. Use fewer rows, or round the data."
            )


def _exact_direction(curvature: fmpz_mat, slope: fmpq_mat) -> tuple[fmpq_mat, fmpq | None]:
    """Newton's step and the length 1, or else a flat direction and no limit to its length."""
    try:
        return fmpq_mat(curvature).solve(slope), fmpq(1)
    except ZeroDivisionError:
        basis = curvature.nullspace()[0]
    flat = column(fmpq(basis[i, 0]) for i in range(basis.nrows()))
    return (flat if (flat.transpose() * slope)[0, 0] >= 0 else -flat), None
