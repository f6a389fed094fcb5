"""One problem solved for each of several values of C, on a kernel matrix that is held whole.

Widening the box by a factor C is the same as multiplying K by C, with beta = C u. So the dual for
C = 1 serves the whole path, and each answer u is a feasible start for the next.

In a round, compiled SMO steps solve a block of the worst violators roughly, in float32, and then
every gradient is updated in float64. At the end, one matrix product recomputes the gradients of
all the answers, and only those that meet the tolerance are returned.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, Settings
from svmscratch.solvers.fast import stored
from svmscratch.solvers.fast.blocks import BLOCK_GAIN
from svmscratch.solvers.fast.inner import pair_steps, single_steps
from svmscratch.solvers.reduction import Reduction

WHOLE = 200  # This few variables are one block, as choosing among them would save nothing.
STEPS_EACH = 50  # A round takes at most this many steps for each variable of its block.
# With this share of the support vectors at a bound, beta grows with C. With fewer, it stays put.
MANY_AT_BOUND = 0.1


def values_along_C(reduction: Reduction, K: Array, Cs: Array, settings: Settings) -> Array:
    """f at some new points, with a row for each C up to the first that misses `settings.tol`.

    `reduction` is of the problem with C = 1, and its points and kernel are not read. K has a row
    for each of those points. Its columns are the same points, followed by the new ones.
    """
    run, n, answers = _Run(reduction, K, settings), len(K), []
    for C in Cs.tolist():
        if (answer := run.solve(C)) is None:
            break
        answers.append(answer)
    if not answers:
        return np.zeros((0, K.shape[1] - n))

    dual, us = reduction.dual, np.array([answer.beta for answer in answers])
    sums = np.array([reduction.spread(u) for u in us]) @ K * Cs[: len(us), None]
    multipliers = np.array([answer.multipliers for answer in answers])
    violations = 2 * dual.violations(us, dual.p - sums[:, run.points], multipliers).max(axis=1)
    met = violations <= [settings.tol * reduction.margin(answer) for answer in answers]
    scale, b = np.array([reduction.scale_and_b(answer) for answer in answers]).T
    return (scale[:, None] * sums[:, n:] + b[:, None])[np.logical_and.accumulate(met)]


class _Run:
    """u and K u, which each C takes over from the one before."""

    def __init__(self, reduction: Reduction, K: Array, settings: Settings) -> None:
        self.reduction, self.dual, self.K, self.settings = reduction, reduction.dual, K, settings
        self.points = np.tile(reduction.rows, reduction.problem.sides)
        self.box = self.dual.lower, self.dual.upper, self.dual.groups
        self.u, self.Ku, self.C = np.zeros(self.dual.n), np.zeros(len(K)), np.inf
        if self.dual.sums.any():
            everyone = np.arange(self.dual.n)
            stored.move(K, self.points, self.u, self.Ku, everyone, reduction.start(None))

    def solve(self, C: float) -> Answer | None:
        """The answer for that C, with u in the place of beta, or None if it was not reached."""
        dual, settings, u, steps = self.dual, self.settings, self.u, 0
        self._warm_start(C)
        slope, multipliers = np.empty(dual.n), np.empty(len(dual.groups))
        answer = Answer(u, multipliers, Status.TOLERANCE)
        while True:
            settings.progress("Tuned SMO", steps, None)
            violation = stored.slopes(
                dual.p, C, self.Ku, self.points, u, self.box, slope, multipliers
            )
            # The goal leaves room for the check at the end, which rounds differently.
            goal = 0.99 * settings.tol * self.reduction.margin(answer)
            if violation <= goal:
                self.u = u.copy()
                return answer
            taken = steps < settings.max_iter and self._round(slope, violation, goal, steps)
            if not taken:
                return None
            steps += taken

    def _warm_start(self, C: float) -> None:
        dual, u = self.dual, self.u
        at_bound = np.count_nonzero(np.abs(u) == dual.upper - dual.lower)
        if at_bound < MANY_AT_BOUND * np.count_nonzero(u) and not dual.sums.any():
            u *= self.C / C
            self.Ku *= self.C / C
        self.C = C

    def _round(self, slope: Array, violation: float, goal: float, steps: int) -> int:
        """Improve one block. Return the work done, in steps, or 0 if no step could be taken."""
        (lower, upper, groups), whole = self.box, self.dual.n <= WHOLE
        if whole:
            block = np.arange(self.dual.n)
        else:
            block = stored.violators(slope, self.u, self.box, violation).nonzero()[0]
        K, after = np.empty((len(block), len(block)), np.float32), self.u[block]
        stored.fill_block(self.K, self.points[block], self.C, len(groups) > 0, K)
        enough = max(0.9 * goal, violation * (BLOCK_GAIN**4 if whole else BLOCK_GAIN))
        most = min(STEPS_EACH * max(len(block), WHOLE), self.settings.max_iter - steps)
        box = lower[block], upper[block], groups.take(block, axis=1)
        take = pair_steps if len(groups) else single_steps
        taken = take(K, slope[block].astype(np.float32), after, box, enough, most)
        stored.move(self.K, self.points, self.u, self.Ku, block, after)
        return taken and max(taken, len(block))  # Preparing a block costs about that many steps.
