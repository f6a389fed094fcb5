"""Solving a MulticlassProblem to a relative duality gap, as `LinearSVC` asks.

Row steps stop at a KKT violation, so they are run again and again, each time from their last answer
and to a lower one. If they are slow, as they are on unscaled data, Newton's method takes over.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.formulations import MulticlassProblem
from svmscratch.solvers.class_reduction import reduction_of
from svmscratch.solvers.dual import Settings
from svmscratch.solvers.fast import fast_smo
from svmscratch.solvers.fast.regularised.class_newton import rounds
from svmscratch.solvers.fast.regularised.run import SPARE_ITERATIONS, goal_for

# The first violation to aim at is this many times the gap that is wanted, but at most the other.
VIOLATION_PER_GAP = 10
LOOSEST_VIOLATION = 1.0
# Each later violation is at least this share of the one before.
LEAST_FACTOR = 1e-3
# Row steps hand over to Newton's method after this many epochs, or half of `max_iter`.
MOST_EPOCHS = 300
# After this many of its rounds that do not lower the gap, rounding has ended all progress. The
# first rounds for a huge C lower it by too little to see, so this is generous.
MOST_IDLE_ROUNDS = 20


class ClassRun:
    """The best W so far and the best dual bound, as in the `Run` of the other linear SVMs."""

    def __init__(self, problem: MulticlassProblem) -> None:
        self.problem = problem
        self.iterations = 0
        self.w = np.zeros((problem.sides, problem.d))
        self.objective = float(problem.bounds.sum())  # At W = 0, every slack is 1.
        self.beta = np.zeros((len(problem.rows), problem.sides))
        self.bound = 0.0

    @property
    def gap(self) -> float:
        """The duality gap, as a share of the primal objective."""
        return max(1 - self.bound / self.objective, 0.0)

    def offer(self, w: Array, beta: Array) -> None:
        """Check an answer on the data, and keep whichever of its halves is the best so far."""
        problem = self.problem
        is_own = problem.is_own
        scores = problem.X @ w.T
        slack = np.maximum(1 - scores[is_own] + problem.best_rival(scores), 0)
        objective = float(np.vdot(w, w) / 2 + problem.bounds @ slack)
        if objective < self.objective:
            self.w = w
            self.objective = objective

        # Make alpha feasible: not negative, and with each row's sum within its C.
        alpha = np.zeros(is_own.shape)
        alpha[problem.rows] = np.maximum(-beta, 0)
        alpha[is_own] = 0.0
        excess = alpha[problem.rows].sum(axis=1) / problem.bounds[problem.rows]
        alpha[problem.rows] /= np.maximum(excess, 1)[:, None]
        dual_w = problem.X.T @ problem.beta(alpha)
        bound = problem.dual_objective(alpha, float(np.vdot(dual_w, dual_w)))
        if bound > self.bound:
            self.beta = beta
            self.bound = bound


def solve_to_gap(problem: MulticlassProblem, tol: float, max_iter: int) -> ClassRun:
    """The finished run. An iteration is an epoch of row steps, or a Newton step."""
    run = ClassRun(problem)
    goal = goal_for(tol)
    _row_steps(run, goal, min(MOST_EPOCHS, (max_iter + 1) // 2))
    if run.gap > goal:
        _newton_steps(run, tol, max_iter)
    return run


def _row_steps(run: ClassRun, goal: float, most_epochs: int) -> None:
    n, classes = run.beta.shape
    violation = min(VIOLATION_PER_GAP * goal, LOOSEST_VIOLATION)
    dual = reduction_of(run.problem).dual
    beta = np.zeros(classes * n)
    while run.gap > goal and run.iterations < most_epochs:
        epochs = most_epochs - run.iterations
        answer = fast_smo(dual, beta, Settings(violation, epochs * n))
        assert answer.w is not None
        beta = answer.beta
        run.iterations += min(answer.iterations // n + 1, epochs)
        run.offer(answer.w.reshape(classes, -1), beta.reshape(classes, n).T)
        violation *= max(goal / max(run.gap, goal) / 2, LEAST_FACTOR)


def _newton_steps(run: ClassRun, tol: float, max_iter: int) -> None:
    problem = run.problem
    upper = (problem.is_own * problem.bounds[:, None])[problem.rows]
    X = problem.X[problem.rows]
    idle_rounds = 0
    for w, beta, steps in rounds(X, upper, run.w, run.beta, max_iter - run.iterations):
        last_gap = run.gap
        if last_gap <= tol:
            max_iter = min(max_iter, run.iterations + SPARE_ITERATIONS)
        run.iterations += steps
        run.offer(w, beta)
        idle_rounds = 0 if run.gap < last_gap else idle_rounds + 1
        is_over = run.gap <= goal_for(tol) or run.iterations >= max_iter
        if is_over or idle_rounds == MOST_IDLE_ROUNDS:
            return
