"""One problem solved for each of several values of C, on a kernel matrix that is held whole.

Widening the box by a factor C is the same as multiplying K by C, with beta = C u. So the dual for
C = 1 serves the whole path, and each answer u is a feasible start for the next.

Block SMO does the work. It crawls when C is large, and then alternates with Newton steps. At the
end, one matrix product in float64 recomputes the gradients of all the answers, and only those that
meet the tolerance are used.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.formulations import NuProblem
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, Settings
from svmscratch.solvers.fast import stored
from svmscratch.solvers.fast.blocks import STEPS_PER_CALL
from svmscratch.solvers.fast.newton import newton_step
from svmscratch.solvers.nu_margin import TIGHTENING
from svmscratch.solvers.reduction import Reduction

MOST_FREE = 3500  # A Newton step in this many variables takes a second or two, and 300 MB.
LEEWAY = 0.8  # The solver aims at this share of the tolerance, as the check rounds differently.


def solve_path(
    reduction: Reduction, K: Array, Cs: Array, settings: Settings
) -> tuple[Array, Array]:
    """The beta and b of f, with a row for each C up to the first that misses `settings.tol`.

    `reduction` is of the problem with C = 1, and K is its kernel matrix, so its points and kernel
    are not read. Any further columns of K are ignored.
    """
    run, dual, n = _Run(reduction, K, Cs, settings), reduction.dual, len(K)
    if not (count := run.solve()):
        return np.zeros((0, n)), np.zeros((0, 1))

    us, multipliers, betas = run.us[:count], run.multipliers[:count], np.zeros((count, n))
    betas[:, reduction.rows] = us.reshape(count, -1, len(reduction.rows)).sum(axis=1)
    betas *= Cs[:count, None]
    gradients = dual.p - (betas @ K[:, :n])[:, run.points]
    violations = 2 * dual.violations(us, gradients, multipliers).max(axis=1)
    # Only a NuProblem's margin and scale depend on its answer, and its path has a single step.
    first = Answer(us[0], multipliers[0], Status.TOLERANCE)
    reached = np.logical_and.accumulate(violations <= settings.tol * reduction.margin(first))
    scale = reduction.scale_and_b(first)[0]
    b = reduction.offset + scale * multipliers.sum(axis=1, keepdims=True) / (len(dual.groups) or 1)
    return (scale * betas)[reached], b[reached]


class _Run:
    """u and K u, which each C takes over from the one before, and the answers so far."""

    def __init__(self, reduction: Reduction, K: Array, Cs: Array, settings: Settings) -> None:
        dual = self.dual = reduction.dual
        self.K, self.Cs, self.settings = K, np.array(Cs, dtype=float), settings
        self.points = np.concatenate([reduction.rows] * reduction.problem.sides)
        self.box = dual.lower, dual.upper, dual.groups
        self.u, self.Ku, self.slope = np.zeros(dual.n), np.zeros(len(K)), np.empty(dual.n)
        self.us, self.multipliers = np.empty((len(Cs), dual.n)), np.empty((len(Cs), len(dual.sums)))
        self.kind = bool(dual.sums.any()), isinstance(reduction.problem, NuProblem)
        if dual.sums.any():
            stored.move(K, self.points, self.u, self.Ku, np.arange(dual.n), reduction.start(None))

    def solve(self) -> int:
        """Follow the path as far as the steps allow, and return how many Cs were solved."""
        settings, tol = self.settings, LEEWAY * self.settings.tol
        problem = self.K, self.points, self.dual.p, self.box, self.Cs, *self.kind
        state = self.u, self.Ku, self.slope, self.us, self.multipliers
        solved, steps, since_newton, goal = 0, 0, 0, tol
        while steps < settings.max_iter:
            settings.progress("Tuned SMO", steps, None)
            most, before = min(STEPS_PER_CALL, settings.max_iter - steps), solved
            found = stored.along_C(*problem, state, solved, tol, goal, most)
            solved, violation, wanted, taken, crawling = found
            if solved == len(self.Cs):
                break
            if solved > before:
                steps, since_newton = 0, 0
            elif not taken and not 0 < violation <= goal:
                break
            steps, since_newton = steps + taken, since_newton + taken
            free = np.flatnonzero(self.dual.free(self.u))
            cost = len(free) * (10 + len(free) // 10)  # A Newton step takes as long as this many.
            if 0 < len(free) <= MOST_FREE and (crawling or since_newton > cost):
                self._newton_step(free, self.Cs[solved])
                steps, since_newton = steps + cost, 0
            goal = max(wanted, violation / TIGHTENING)
        return solved

    def _newton_step(self, free: Array, C: float) -> None:
        lower, upper, groups = self.box
        K = stored.submatrix(self.K, self.points[free], self.points[free])
        box = lower[free], upper[free], groups[:, free]
        after = newton_step(K, self.slope[free] / C, self.u[free], box)
        stored.move(self.K, self.points, self.u, self.Ku, free, after)
