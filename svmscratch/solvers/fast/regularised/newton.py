"""Newton's method on the primal of a linear SVM with the L2 penalty.

With the squared loss, the objective is quadratic for as long as the same rows have a loss. A step
heads for the minimum of that quadratic, and an exact line search says how far to go. Once the rows
are the right ones, which takes a few steps however many there are, the step lands on the optimum.

The hinge has a corner, and no curvature anywhere else. The method of multipliers, also called the
augmented Lagrangian method, rounds that corner off. Newton's method minimises the rounded problem,
and each row's force there becomes its force at the corner in the next round. The true optimum is a
fixed point of this at any rounding. Making the corner sharper in each round gets there sooner.
"""

import math

import numpy as np

from svmscratch._utils.arrays import Array, squared_norms
from svmscratch.solvers.fast.regularised.hessian import Hessian
from svmscratch.solvers.fast.regularised.losses import Losses
from svmscratch.solvers.fast.regularised.problem import LinearProblem
from svmscratch.solvers.fast.regularised.run import Run

# At first the hinge is rounded over this share of a typical distance from the corner.
FIRST_WIDTH = 0.3
# Each round makes the corner this many times as sharp.
SHARPENING = 2.5
# A round ends once the gradient's part of the duality gap is this share of the rows' part.
ROUND_SHARE = 1.0
# A step is idle if it lowers the objective by less than this share, which is below its rounding.
IDLE_DECREASE = 1e-20
# After this many idle steps, or rounds that do not lower the gap, rounding has ended all progress.
MOST_IDLE_STEPS = 3
MOST_IDLE_ROUNDS = 8
# Past this stiffness times |x|^2, rounding leaves too little of the identity in the Hessian.
MOST_CONDITION = 1e12


def newton(problem: LinearProblem, run: Run, w: Array, beta: Array) -> None:
    """Go on from that w and beta, until the run is over or rounding stops all progress."""
    state = _Newton(problem, run, w)
    if problem.squared:
        state.minimise()
        run.offer(state.w, state.losses.beta)
        return

    losses = state.losses
    from_corner = np.abs(np.maximum(losses.below, losses.above))
    width = FIRST_WIDTH * (np.median(from_corner) or from_corner.max() or 1.0)
    stiffness = problem.C / width
    least_gap = math.inf
    idle_rounds = 0
    while not run.over and idle_rounds < MOST_IDLE_ROUNDS:
        losses.reshape(stiffness, beta)
        gap = state.minimise()
        beta = losses.beta
        if gap <= run.goal:
            run.offer(state.w, beta)
        idle_rounds = 0 if gap < least_gap else idle_rounds + 1
        least_gap = min(gap, least_gap)
        stiffness = SHARPENING * stiffness
        if gap <= run.goal / 1000:
            break
    if run.gap > run.goal:
        run.offer(state.w, beta)


class _Newton:
    """w, the losses at its scores, and the Hessian."""

    def __init__(self, problem: LinearProblem, run: Run, w: Array) -> None:
        self.problem = problem
        self.run = run
        self.w = w.copy()
        self.losses = Losses(problem, problem.features.matrix @ w)
        self.hessian = Hessian(problem.features.matrix, run.progress)

    def minimise(self) -> float:
        """Take Newton steps on the losses as they are. Return an estimate of the relative gap."""
        X = self.problem.features.matrix
        transposed = X.T
        losses = self.losses
        run = self.run
        idle_steps = 0
        steps = 0
        while True:
            gradient = self.w - transposed @ losses.beta
            objective, rows_gap = self._objective_and_rows_gap()
            gradient_gap = gradient @ gradient / 2
            gap = (gradient_gap + rows_gap) / objective
            round_is_over = steps > 0 and gradient_gap <= ROUND_SHARE * rows_gap
            if not gap > run.goal / 2 or round_is_over or idle_steps == MOST_IDLE_STEPS or run.over:
                return gap

            direction = self.hessian.solve(losses.curvatures, -gradient)
            change = X @ direction
            slope = gradient @ direction
            step = losses.best_step(change, slope, direction @ direction) if slope < 0 else 0.0
            if step > 0:
                self.w += step * direction
                losses.move(change, step)
            if not -step * slope > IDLE_DECREASE * objective:
                idle_steps += 1
            steps += 1
            run.count()

    def _objective_and_rows_gap(self) -> tuple[float, float]:
        """The true objective, and the part of the gap that comes from rounding the hinge off."""
        C = self.problem.C
        beta = self.losses.beta
        distances = self.losses.distances()
        penalty = self.w @ self.w / 2
        if self.problem.squared:
            return penalty + C @ distances**2, 0.0
        loss = C @ distances
        past_end = np.where(beta > 0, self.losses.below, np.where(beta < 0, self.losses.above, 0))
        return penalty + loss, loss - np.abs(beta) @ past_end
