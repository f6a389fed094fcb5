"""A sum of losses that are quadratic in pieces, and the exact line search along it.

Each row pushes its score towards its interval with a force beta_i, which is minus the slope of its
loss. The force grows with the score's distance from the interval, at the rate `stiffness`, until it
reaches `cap`. The squared loss has stiffness 2 C and no cap. A smoothed hinge has the cap C, and
its force at the interval's end is `start`.
"""

from collections.abc import Callable

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import jit
from svmscratch.solvers.fast.regularised.problem import LinearProblem

# The line search ends once the slope is this share of what it was. It usually lands on 0 exactly.
FLAT_ENOUGH = 0.01
# Each trial halves the bracket at worst, so this many leave nothing of it.
MOST_TRIALS = 60


def line_search(
    trial: Callable[[float], tuple[float, float]], first_slope: float, penalty_curvature: float
) -> float:
    """The step that minimises a quadratic penalty plus losses that are quadratic in pieces.

    trial(step) gives how much the losses' slope has risen there, and their curvature. Newton's
    method finds the slope's root, and bisection takes over whenever that would leave the bracket.
    """
    shortest = 0.0
    longest = np.inf
    step = 1.0
    for _ in range(MOST_TRIALS):
        rise, curvature = trial(step)
        slope = first_slope + penalty_curvature * step + rise
        if abs(slope) <= FLAT_ENOUGH * abs(first_slope):
            return step
        if slope < 0:
            shortest = step
        else:
            longest = step
        step -= np.divide(slope, penalty_curvature + curvature)
        if not shortest < step < longest:
            step = min((shortest + longest) / 2, 2 * shortest + 1)
    return shortest


class Losses:
    """The losses at some scores, with each row's force `beta` and its second derivative there.

    The distances are updated, and never computed again from w. A large stiffness would turn the
    rounding of X w into a large error in beta.
    """

    def __init__(self, problem: LinearProblem, scores: Array) -> None:
        self.below = problem.low - scores
        self.above = scores - problem.high
        self.cap = problem.cap.copy()
        self.beta = np.zeros(len(scores))
        self.reshape(2 * problem.C, np.zeros(len(scores)))

    def reshape(self, stiffness: Array, start: Array) -> None:
        """Change the losses, and keep the scores."""
        self.stiffness = stiffness
        self.start = start
        self.beta, self.curvatures, _, _ = self._trial(start, 0.0)

    def distances(self, change: Array | float = 0.0) -> Array:
        """How far each score is from its interval, after that change."""
        return np.maximum(np.maximum(self.below - change, self.above + change), 0)

    def move(self, change: Array, step: float) -> None:
        """Add step * change to the scores."""
        self.beta, self.curvatures, _, _ = self._trial(change, step)
        moved = step * change
        self.below -= moved
        self.above += moved

    def best_step(self, change: Array, first_slope: float, penalty_curvature: float) -> float:
        """The best step along that change of the scores, if the penalty has that curvature."""
        return line_search(
            lambda step: self._trial(change, step)[2:], first_slope, penalty_curvature
        )

    def _trial(self, change: Array, step: float) -> tuple[Array, Array, float, float]:
        beta = np.empty(len(change))
        curvatures = np.empty(len(change))
        shape = (self.stiffness, self.start, self.cap)
        rise, curvature = _forces(
            self.below, self.above, *shape, self.beta, change, float(step), beta, curvatures
        )
        return beta, curvatures, rise, curvature


@jit
def _forces(
    below: Array,
    above: Array,
    stiffness: Array,
    start: Array,
    cap: Array,
    old_beta: Array,
    change: Array,
    step: float,
    beta: Array,
    curvatures: Array,
) -> tuple[float, float]:
    """Fill in `beta` and `curvatures` for scores that have moved by step * change.

    Return how much the losses' slope along that line has risen, and their curvature along it.
    """
    rise = 0.0
    curvature = 0.0
    for i in range(len(change)):
        up = stiffness[i] * (below[i] - step * change[i]) + start[i]
        down = stiffness[i] * (above[i] + step * change[i]) - start[i]
        force = min(max(up, down, 0.0), cap[i])
        signed_force = force if up > down else -force
        row_curvature = stiffness[i] * ((force > 0) & (force < cap[i]))
        rise += change[i] * (old_beta[i] - signed_force)
        curvature += row_curvature * change[i] * change[i]
        beta[i] = signed_force
        curvatures[i] = row_curvature
    return rise, curvature
