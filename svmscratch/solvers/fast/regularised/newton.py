"""Newton's method on the primal of a linear SVM with the L2 penalty.

With the squared loss, the objective is quadratic for as long as the same rows have a loss. A step
heads for the minimum of that quadratic, and an exact line search says how far to go. Once the rows
are the right ones, which takes a few steps however many there are, the step lands on the optimum.

The hinge has a corner, and no curvature anywhere else. The method of multipliers, also called the
augmented Lagrangian method, softens it. Newton's method minimises the softened problem, and each
row's force there is where its force starts from in the next round. In the dual, a round maximises
the objective less softness_i (beta_i - last beta_i)^2 / 2, so the true optimum is a fixed point
at any softness. Lowering the softness in each round gets there sooner.

A squared loss with a huge C is nearly a corner too, and on wide data it is softened likewise.
"""

import math

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.solvers.fast.regularised.hessian import Hessian
from svmscratch.solvers.fast.regularised.losses import Losses
from svmscratch.solvers.fast.regularised.problem import LinearProblem
from svmscratch.solvers.fast.regularised.run import Run

# At first the hinge is softened over this share of a typical distance from its corner.
FIRST_WIDTH = 0.3
# The first softness is also at least this share of |x|^2. That keeps the Hessian well conditioned,
# and data that can be fitted without loss seldom needs much less.
LEAST_FIRST_SOFTNESS = 1e-4
# Each round divides the softness by this. It divides by the square after a round of one step.
HARDENING = 2.5
# A step is idle if it lowers the objective by less than this share, which is far below rounding.
IDLE_DECREASE = 1e-20
# After this many idle steps, or rounds that do not lower the gap, rounding has ended all progress.
MOST_IDLE_STEPS = 3
MOST_IDLE_ROUNDS = 8


def newton(problem: LinearProblem, run: Run) -> None:
    """Go on from the run's best answer, until it is over or rounding stops all progress."""
    state = _Newton(problem, run)
    n, d = problem.features.shape
    if problem.squared and n > d:
        state.minimise(np.zeros(n))
        run.offer(state.w, state.losses.beta)
    else:
        _method_of_multipliers(problem, run, state)


def _method_of_multipliers(problem: LinearProblem, run: Run, state: "_Newton") -> None:
    losses = state.losses
    # This is the softness that suits the loss. A squared loss has it already.
    ridge = 1 / (2 * problem.C) if problem.squared else 0.0
    from_corner = np.abs(np.maximum(losses.below, losses.above))
    width = FIRST_WIDTH * (np.median(from_corner) or from_corner.max() or 1.0)
    suitable = ridge if problem.squared else width / problem.C
    least = LEAST_FIRST_SOFTNESS * problem.features.mean_squared_length()
    softness = np.maximum(suitable, least) - ridge

    beta = run.beta
    best = (state.w, beta)
    least_gap = math.inf
    idle_rounds = 0
    while not run.over and idle_rounds < MOST_IDLE_ROUNDS:
        stiffness = 1 / (softness + ridge)
        losses.reshape(stiffness, start=softness * stiffness * beta)
        steps = state.minimise(softness, beta)
        beta = losses.beta

        gap = state.estimated_gap()
        has_no_loss = losses.distances().max() <= run.tol * np.abs(problem.y).max()
        if gap <= run.goal or has_no_loss:
            run.offer(state.w, beta)
        if gap < least_gap:
            best = (state.w, beta)
            least_gap = gap
            idle_rounds = 0
        if gap <= run.goal or (gap > least_gap and (softness <= suitable).all()):
            idle_rounds += 1
        softness = softness / (HARDENING if steps > 1 else HARDENING**2)
    if run.gap > run.goal:
        run.offer(*best)
        run.offer(state.w, beta)


class _Newton:
    """w, the losses at its scores, their sum's gradient, and the Hessian."""

    def __init__(self, problem: LinearProblem, run: Run) -> None:
        self.problem = problem
        self.run = run
        self.X = problem.features.matrix
        self.w = run.w
        self.gradient = np.zeros(len(self.w))
        self.losses = Losses(problem, self.X @ self.w)
        self.hessian = Hessian(self.X, run.progress)

    def minimise(self, softness: Array, last_beta: Array | float = 0.0) -> int:
        """Take Newton steps on the losses as they are, and return how many."""
        transposed = self.X.T
        losses = self.losses
        run = self.run
        idle_steps = 0
        steps = 0
        while True:
            self.gradient = self.w - transposed @ losses.beta
            # These two are twice the duality gap, and about twice the objective.
            error = self.gradient @ self.gradient
            size = self.w @ self.w + losses.beta @ (losses.beta / losses.stiffness)
            # A round is accurate enough once its error is less than the move that it has made.
            move = softness @ (losses.beta - last_beta) ** 2
            is_solved = steps > 0 and not error > max(move, run.goal * size / 4)
            if is_solved or idle_steps == MOST_IDLE_STEPS or run.over:
                return steps

            direction = self.hessian.solve(losses.curvatures, -self.gradient)
            change = self.X @ direction
            slope = self.gradient @ direction
            squared_length = float(direction @ direction)
            step = losses.best_step(change, slope, squared_length) if slope < 0 else 0.0
            if step > 0:
                self.w = self.w + step * direction
                losses.move(change, step)
            if not -step * slope > IDLE_DECREASE * size:
                idle_steps += 1
            steps += 1
            run.count()

    def estimated_gap(self) -> float:
        """The relative duality gap, as the running sums have it. It says when to check."""
        C = self.problem.C
        losses = self.losses
        beta = losses.beta
        past_end = np.where(beta > 0, losses.below, np.where(beta < 0, losses.above, 0))
        loss = C @ losses.distances() ** (2 if self.problem.squared else 1)
        gap = self.gradient @ self.gradient / 2 + loss - np.abs(beta) @ past_end
        if self.problem.squared:
            gap += beta @ (beta / C) / 4
        return gap / (self.w @ self.w / 2 + loss)
