"""One run of the solvers: its count of iterations, its best checked answer, and when it ends."""

import math

import numpy as np

from svmscratch._utils.arrays import NOISE, ROUNDING, Array
from svmscratch._utils.progress import Progress, silent
from svmscratch.solvers.fast.regularised.gap import Gap, duality_gap
from svmscratch.solvers.fast.regularised.problem import LinearProblem

# A gap of `tol` leaves w uncertain by about its square root. So the solvers aim at this share of
# `tol`, which makes w about as accurate as LIBLINEAR's is at the same `tol`.
GOAL_PER_TOL = 0.01
# Float64's rounding hides a relative gap that is smaller than this.
LEAST_GOAL = 1e-14
# Once `tol` is met, reaching the goal may take as many iterations again, and this many more.
SPARE_ITERATIONS = 20


def goal_for(tol: float) -> float:
    """The relative gap that a solver aims at."""
    return max(GOAL_PER_TOL * tol, LEAST_GOAL)


class Run:
    """Solvers count their iterations here, offer their answers, and go on until it is `over`.

    Attributes
    ----------
    w, objective : array, float
        The offer with the lowest primal objective, and that objective. It starts from 0.
    beta, bound : array, float
        The offer with the highest dual objective, and that lower bound on the optimum.
    """

    def __init__(
        self, problem: LinearProblem, tol: float, max_iter: int, progress: Progress = silent
    ) -> None:
        self.problem = problem
        self.tol = tol
        self.goal = goal_for(tol)
        self.max_iter = max_iter
        self.progress = progress
        self.iterations = 0
        self.w = np.zeros(problem.features.shape[1])
        distances = np.maximum(np.maximum(problem.low, -problem.high), 0)
        self.objective = float(problem.C @ distances ** (2 if problem.squared else 1))
        self.beta = np.zeros(problem.features.shape[0])
        self.bound = 0.0

    @property
    def gap(self) -> float:
        """The duality gap, as a share of the primal objective."""
        if self.objective == 0:
            return 0.0
        return max(1 - self.bound / self.objective, 0.0)

    @property
    def over(self) -> bool:
        return self.gap <= self.goal or self.iterations >= self.max_iter

    def count(self, iterations: int = 1) -> None:
        self.iterations += iterations
        self.progress("Iterations", self.iterations, None)

    def offer(self, w: Array, beta: Array) -> None:
        """Check an answer, and keep whichever of its halves is the best so far."""
        shortfall = self._check(w, beta).worst_distance
        # If every margin is nearly 1, a large C makes much of the little that is missing. It is
        # then cheaper to lengthen w until nothing is.
        if self.problem.epsilon is None and self.gap > self.goal and 0 < shortfall < self.gap / 8:
            self._check(w * (1 + 2 * shortfall + ROUNDING), beta)
        if self.gap <= self.tol:
            self.max_iter = min(self.max_iter, 2 * self.iterations + SPARE_ITERATIONS)

    def _check(self, w: Array, beta: Array) -> Gap:
        checked = duality_gap(self.problem, w, beta)
        if not math.isfinite(checked.objective):
            return checked
        rounding = NOISE * checked.objective
        # Of two objectives that only rounding tells apart, the later has the better w.
        if checked.objective - rounding <= self.objective:
            self.w = w.copy()
            self.objective = checked.objective
        bound = checked.objective - checked.gap - rounding
        if bound > self.bound:
            self.beta = beta.copy()
            self.bound = bound
        return checked
