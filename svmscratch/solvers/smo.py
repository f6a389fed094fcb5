"""Sequential minimal optimisation, as in the textbook. In beta = y * alpha, it solves the dual,

    maximise    p.beta - beta.K.beta / 2                  (to classify, p = y)
    subject to  lower <= beta <= upper,                   (that is 0 <= alpha <= C)
                and a fixed sum of beta in each group     (an intercept asks for sum(alpha y) = 0)

by moving as few variables at a time as the constraints allow: two if their sum is fixed, and
otherwise one. Along such a move the objective is a parabola, so the best step is slope / curvature,
clipped so that the variables stay within their bounds.

The slopes come from the gradient g = p - K beta. Raising beta_i gains g_i per unit. So the dual is
at its maximum when there is a number b such that every variable that can still rise has g_i <= b,
and every one that can still fall has g_i >= b. These are the KKT conditions, and that b is the
intercept.

Pairs are chosen by the second-order rule of Fan, Chen and Lin (2005).
"""

import math

import numpy as np

from svmscratch._utils.arrays import EPS, Array
from svmscratch.solution import Step
from svmscratch.solvers.dual import Answer, DualQP, Settings, status_of


def smo(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Step from `start` until the worst KKT violation falls to `settings.tol`."""
    K = dual.K.full()
    lower, upper = dual.lower, dual.upper
    groups = list(dual.members)
    chooser = Chooser(K)
    beta = start.copy()
    gradient = dual.p - K @ beta
    objective = beta @ (dual.p + gradient) / 2
    recorded = []

    for iteration in range(settings.max_iter + 1):
        # 1. Choose what to move. The worst violation of the KKT conditions also says when to stop.
        can_rise = beta < upper
        can_fall = beta > lower
        if groups:  # beta_i rises and beta_j falls by as much, so their sum stays fixed.
            group = groups[worst_group(dual, beta, gradient)]
            violation, i, j = chooser.pair(gradient, can_rise & group, can_fall & group)
            slope = gradient[i] - gradient[j]
            curvature = K[i, i] + K[j, j] - 2 * K[i, j]
            lowest, highest = 0.0, min(upper[i] - beta[i], beta[j] - lower[j])
        else:
            violation, i = chooser.one(gradient, can_rise, can_fall)
            slope = gradient[i]
            curvature = K[i, i]
            lowest, highest = lower[i] - beta[i], upper[i] - beta[i]
        if violation <= settings.tol or iteration == settings.max_iter:
            break

        # 2. Step to the parabola's maximum. If it has none, go as far as the bounds allow.
        unclipped = slope / curvature if curvature > 0 else math.copysign(math.inf, slope)
        step = min(max(unclipped, lowest), highest)
        if not math.isfinite(step):
            break  # The margin is hard, and the dual is unbounded.
        objective += step * (slope - step * curvature / 2)

        # 3. Update beta, and every variable's gradient.
        beta[i] = moved(beta[i], step, lower[i], upper[i])
        gradient -= step * K[i]
        if groups:
            beta[j] = moved(beta[j], -step, lower[j], upper[j])
            gradient += step * K[j]

        if settings.record:
            taken = Step(
                i=i,
                j=j if groups else None,
                unclipped=float(unclipped),
                clipped=float(step),
                alpha_i=float(abs(beta[i])),
                alpha_j=float(abs(beta[j])) if groups else None,
                objective=float(objective),
                violation=violation,
            )
            recorded.append(taken)
        if iteration % 1000 == 0:
            settings.progress("SMO", iteration, None)

    # The updates have gathered rounding, so b is read from a fresh gradient.
    multipliers = dual.multipliers(beta, dual.p - K @ beta)
    status = status_of(violation <= settings.tol, iteration, settings)
    return Answer(beta, multipliers, status, iteration, steps=tuple(recorded))


class Chooser:
    """Chooses the variables to move. An unclipped step gains slope^2 / (2 curvature)."""

    def __init__(self, K: Array) -> None:
        self.K = K
        self.diagonal = K.diagonal().copy()
        # A smaller curvature counts as this, so that no gain is divided by 0 or made negative.
        self.least_curvature = EPS * np.abs(self.diagonal).max() or 1.0

    def pair(self, gradient: Array, can_rise: Array, can_fall: Array) -> tuple[float, int, int]:
        """The worst violation, the i to raise, and the j to lower.

        i has the largest gradient of those that can rise, and j is the partner that gains most.
        """
        rising = np.where(can_rise, gradient, -np.inf)
        i = int(rising.argmax())
        slopes = np.where(can_fall, np.maximum(rising[i] - gradient, 0), 0)
        curvatures = self.diagonal[i] + self.diagonal - 2 * self.K[i]
        gains = slopes**2 / np.maximum(curvatures, self.least_curvature)
        return float(slopes.max()), i, int(gains.argmax())

    def one(self, gradient: Array, can_rise: Array, can_fall: Array) -> tuple[float, int]:
        """The worst violation, and the variable that gains most by moving alone."""
        slopes = np.maximum(np.where(can_rise, gradient, 0), np.where(can_fall, -gradient, 0))
        gains = slopes**2 / np.maximum(self.diagonal, self.least_curvature)
        return float(slopes.max()), int(gains.argmax())


def worst_group(dual: DualQP, beta: Array, gradient: Array) -> int:
    """The group that violates the KKT conditions most. The ordinary classifier has only one."""
    if len(dual.sums) == 1:
        return 0
    at_least, at_most = dual.multiplier_bounds(beta, gradient)
    return int(np.argmax(at_least - at_most))


def moved(beta: float, change: float, lower: float, upper: float) -> float:
    """beta + change. If that reaches a bound, the result is exactly the bound, with no rounding."""
    if change >= upper - beta:
        return upper
    if change <= lower - beta:
        return lower
    return beta + change
