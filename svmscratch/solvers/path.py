"""One problem solved for each of several values of C, on a kernel matrix that is held whole.

Widening the box by a factor C is the same as multiplying K by C, with beta = C u. So the dual for
C = 1 serves the whole path, and each answer u is a feasible start for the next.

Block SMO does the work. It crawls when C is large, and then alternates with Newton steps. At the
end, one matrix product in float64 recomputes the gradients of all the answers, and only those that
meet the tolerance are used.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, Settings
from svmscratch.solvers.fast import stored
from svmscratch.solvers.fast.blocks import STEPS_PER_CALL
from svmscratch.solvers.fast.newton import newton_step
from svmscratch.solvers.nu_margin import TIGHTENING
from svmscratch.solvers.reduction import Reduction

MOST_FREE = 3500  # A Newton step in this many variables takes a second or two, and 300 MB.
# With this share of the support vectors at a bound, beta grows with C. With fewer, it stays put.
MANY_AT_BOUND = 0.1
LEEWAY = 0.8  # The solver aims at this share of the tolerance, as the check rounds differently.


def solve_path(
    reduction: Reduction, K: Array, Cs: Array, settings: Settings
) -> tuple[Array, Array]:
    """The beta and b of f, with a row for each C up to the first that misses `settings.tol`.

    `reduction` is of the problem with C = 1, and K is its kernel matrix, so its points and kernel
    are not read. Any further columns of K are ignored.
    """
    run, n, answers = _Run(reduction, K, settings), len(K), []
    for C in Cs.tolist():
        if (answer := run.solve(C)) is None:
            break
        answers.append(answer)
    if not answers:
        return np.zeros((0, n)), np.zeros((0, 1))

    dual, us = reduction.dual, np.array([answer.beta for answer in answers])
    betas = np.array([reduction.spread(u) for u in us]) * Cs[: len(us), None]
    gradients = dual.p - (betas @ K[:, :n])[:, run.points]
    multipliers = np.array([answer.multipliers for answer in answers])
    violations = 2 * dual.violations(us, gradients, multipliers).max(axis=1)
    met = violations <= [settings.tol * reduction.margin(answer) for answer in answers]
    reached = np.logical_and.accumulate(met)
    scale, b = np.array([reduction.scale_and_b(answer) for answer in answers]).T[:, :, None]
    return (scale * betas)[reached], b[reached]


class _Run:
    """u and K u, which each C takes over from the one before."""

    def __init__(self, reduction: Reduction, K: Array, settings: Settings) -> None:
        dual = self.dual = reduction.dual
        self.reduction, self.K, self.settings = reduction, K, settings
        self.points = np.tile(reduction.rows, reduction.problem.sides)
        self.box, self.widths = (dual.lower, dual.upper, dual.groups), dual.upper - dual.lower
        self.u, self.Ku, self.slope = np.zeros(dual.n), np.zeros(len(K)), np.empty(dual.n)
        self.C, self.fixed_size = 1.0, bool(dual.sums.any())
        if self.fixed_size:
            stored.move(K, self.points, self.u, self.Ku, np.arange(dual.n), reduction.start(None))

    def solve(self, C: float) -> Answer | None:
        """The answer for that C, with u in the place of beta, or None if it was not reached."""
        self._warm_start(C)
        settings, fixed = self.settings, (self.K, self.points, self.dual.p, self.box, C)
        answer = Answer(self.u, np.empty(len(self.dual.groups)), Status.TOLERANCE)
        state = self.u, self.Ku, self.slope, answer.multipliers
        steps, since_newton, goal = 0, 0, LEEWAY * settings.tol
        while steps < settings.max_iter:
            settings.progress("Tuned SMO", steps, None)
            most = min(STEPS_PER_CALL, settings.max_iter - steps)
            violation, taken, crawling = stored.rounds(*fixed, state, goal, most)
            # The tolerance is a share of the margin, which a NuProblem finds as it goes.
            wanted = LEEWAY * settings.tol * self.reduction.margin(answer)
            if violation <= wanted and wanted > 0:
                return answer
            if not taken and not 0 < violation <= goal:
                break
            steps, since_newton = steps + taken, since_newton + taken
            free = np.flatnonzero(self.dual.free(self.u))
            cost = len(free) * (10 + len(free) // 10)  # A Newton step takes as long as this many.
            if 0 < len(free) <= MOST_FREE and (crawling or since_newton > cost):
                self._newton_step(free)
                steps, since_newton = steps + cost, 0
            goal = max(wanted, violation / TIGHTENING)
        return None

    def _warm_start(self, C: float) -> None:
        at_bound = np.count_nonzero(np.abs(self.u) == self.widths)
        grows = self.fixed_size or at_bound >= MANY_AT_BOUND * np.count_nonzero(self.u)
        factor = 1.0 if grows else self.C / C
        self.u, self.Ku, self.C = factor * self.u, factor * self.Ku, C

    def _newton_step(self, free: Array) -> None:
        lower, upper, groups = self.box
        K = stored.submatrix(self.K, self.points[free], self.points[free])
        box = lower[free], upper[free], groups[:, free]
        after = newton_step(K, self.slope[free] / self.C, self.u[free], box)
        stored.move(self.K, self.points, self.u, self.Ku, free, after)
