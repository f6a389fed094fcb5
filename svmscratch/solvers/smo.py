"""Sequential minimal optimisation, as in the textbook. In beta = y * alpha, it solves the dual,

    maximise    p.beta - beta.K.beta / 2                  (to classify, p = y)
    subject to  lower <= beta <= upper,                   (that is 0 <= alpha <= C)
                and a fixed sum of beta in each group     (an intercept asks for sum(alpha y) = 0)

by moving as few variables at a time as the constraints allow. Along such a move the objective is a
parabola, so the best step is slope / curvature, clipped to the box.

The slopes come from the gradient g = p - K beta. Raising beta_i gains g_i per unit. So the dual is
at its top when every point that can still rise has g_i <= b and every point that can still fall
has g_i >= b: these are the KKT conditions.

Pairs are chosen by the second-order rule of Fan, Chen and Lin (2005).
"""

import math

import numpy as np

from svmscratch._utils.arrays import EPS, Array
from svmscratch.solution import Step
from svmscratch.solvers.dual import Answer, DualQP, Settings, status_of


def smo(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Step from `start` until the worst KKT violation falls to `settings.tol`."""
    K, lower, upper = dual.K.full(), dual.lower, dual.upper
    beta, gradient, record = start.copy(), dual.p - K @ start, []
    diagonal, groups = K.diagonal().copy(), list(dual.groups)
    flat = EPS * np.abs(diagonal).max() or 1.0  # In choosing, less curvature counts as this.
    objective = beta @ (dual.p + gradient) / 2

    for steps in range(settings.max_iter + 1):
        # 1. Choose. The worst violation of the KKT conditions also says when to stop.
        can_rise, can_fall = beta < upper, beta > lower
        if groups:
            masks = [(can_rise & group, can_fall & group) for group in groups]
            violation, i, j = max(choose_pair(K, diagonal, flat, gradient, *m) for m in masks)
            slope, curvature = gradient[i] - gradient[j], K[i, i] + K[j, j] - 2 * K[i, j]
            lowest, highest = 0.0, min(upper[i] - beta[i], beta[j] - lower[j])
            moves = [(i, +1), (j, -1)]  # They are equal and opposite, so the sum stays fixed.
        else:
            violation, i = choose_one(diagonal, flat, gradient, can_rise, can_fall)
            slope, curvature = gradient[i], K[i, i]
            lowest, highest = lower[i] - beta[i], upper[i] - beta[i]
            moves = [(i, +1)]
        if violation <= settings.tol or steps == settings.max_iter:
            break

        # 2. Step to the top of the parabola. If it has no top, go as far as the box allows.
        unclipped = slope / curvature if curvature > 0 else math.copysign(math.inf, slope)
        step = min(max(unclipped, lowest), highest)
        if not math.isfinite(step):
            break  # The margin is hard, and the dual rises for ever.
        objective += step * (slope - step * curvature / 2)

        # 3. Update beta, and every point's gradient.
        for k, sign in moves:
            beta[k] = moved(beta[k], sign * step, lower[k], upper[k])
            gradient -= sign * step * K[k]

        if settings.record:
            second = (j, float(abs(beta[j]))) if groups else (None, None)
            move = (float(unclipped), float(step), float(abs(beta[i])))
            record.append(Step(i, second[0], *move, second[1], float(objective), violation))
        if steps % 1000 == 0:
            settings.progress("SMO", steps, None)

    status = status_of(violation <= settings.tol, steps, settings)
    return Answer(beta, dual.multipliers(beta, dual.p - K @ beta), status, steps, steps=(*record,))


def choose_pair(
    K: Array, diagonal: Array, flat: float, gradient: Array, can_rise: Array, can_fall: Array
) -> tuple[float, int, int]:
    """The worst violation, the i that most wants to rise, and the j that gains most by falling."""
    rising = np.where(can_rise, gradient, -np.inf)
    i = int(rising.argmax())
    slope = np.maximum(rising[i] - gradient, 0) * can_fall
    curvature = np.maximum(diagonal[i] + diagonal - 2 * K[i], flat)
    return float(slope.max()), i, int((slope**2 / curvature).argmax())  # A step gains half of that.


def choose_one(
    diagonal: Array, flat: float, gradient: Array, can_rise: Array, can_fall: Array
) -> tuple[float, int]:
    """With no group, no constraint ties the variables together, and one can move alone."""
    slope = np.maximum(gradient * can_rise, -gradient * can_fall)
    return float(slope.max()), int((slope**2 / np.maximum(diagonal, flat)).argmax())


def moved(beta: float, change: float, lower: float, upper: float) -> float:
    """beta + change, landing exactly on a bound if the change uses up the room."""
    return upper if change >= upper - beta else lower if change <= lower - beta else beta + change
