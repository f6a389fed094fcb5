"""Sequential minimal optimisation, as in the textbook. It solves the dual,

    maximise    sum(alpha) - sum_ij(alpha_i alpha_j y_i y_j K_ij) / 2
    subject to  0 <= alpha_i <= C_i,   and sum(alpha_i y_i) = 0 if there is an intercept,

by moving as few alphas at a time as the constraints allow. Along such a move the objective is a
parabola, so the best step is slope / curvature, clipped to the box.

The slopes come from the residual r_i = y_i - sum_j(alpha_j y_j K_ij). Raising y_i alpha_i gains
r_i per unit. So the dual is at its top when every point that can still rise has r_i <= b and every
point that can still fall has r_i >= b: these are the KKT conditions.

Pairs are chosen by the second-order rule of Fan, Chen and Lin (2005).
"""

import math

import numpy as np

from svmscratch.arrays import EPS, Array
from svmscratch.progress import Progress, silent
from svmscratch.solution import Step


def smo(
    K: Array,
    y: Array,
    C: Array,
    *,
    intercept: bool,
    tol: float,
    max_iter: int,
    record: list[Step] | None = None,
    progress: Progress = silent,
) -> tuple[Array, int, bool]:
    """Return alpha, the number of steps, and whether the KKT violation fell to `tol`."""
    alpha = np.zeros(len(y))
    residual = y.copy()
    rise, fall = np.where(y > 0, C, 0.0), np.where(y > 0, 0.0, C)  # room for each y_i alpha_i
    diagonal = K.diagonal().copy()
    flat = EPS * np.abs(diagonal).max() or 1.0  # in choosing, less curvature counts as this
    objective = 0.0

    for steps in range(max_iter + 1):
        # 1. Choose. The worst violation of the KKT conditions also says when to stop.
        if intercept:
            i, j, violation = choose_pair(K, diagonal, flat, residual, rise > 0, fall > 0)
            slope = residual[i] - residual[j]
            curvature = K[i, i] + K[j, j] - 2 * K[i, j]
            lowest, highest = 0.0, min(rise[i], fall[j])
            moves = [(i, +1), (j, -1)]  # equal and opposite, so sum(alpha y) stays 0
        else:
            i, violation = choose_one(diagonal, flat, residual, rise > 0, fall > 0)
            slope, curvature = residual[i], K[i, i]
            lowest, highest = -fall[i], rise[i]
            moves = [(i, +1)]
        if violation <= tol or steps == max_iter:
            break

        # 2. Step to the top of the parabola. If it has no top, go as far as the box allows.
        unclipped = slope / curvature if curvature > 0 else math.copysign(math.inf, slope)
        step = min(max(unclipped, lowest), highest)
        if not math.isfinite(step):
            break  # a hard margin, and the dual rises for ever
        objective += step * (slope - step * curvature / 2)

        # 3. Update alpha, the room left, and every point's residual.
        for k, sign in moves:
            alpha[k] = moved(alpha[k], sign * y[k] * step, C[k])
            room = (C[k] - alpha[k], alpha[k])
            rise[k], fall[k] = room if y[k] > 0 else room[::-1]
            residual -= sign * step * K[k]

        if record is not None:
            second = (j, float(alpha[j])) if intercept else (None, None)
            move = (float(unclipped), float(step), float(alpha[i]))
            record.append(Step(i, second[0], *move, second[1], float(objective), violation))
        if steps % 1000 == 0:
            progress("SMO", steps, None)

    return alpha, steps, violation <= tol


def choose_pair(
    K: Array, diagonal: Array, flat: float, residual: Array, can_rise: Array, can_fall: Array
) -> tuple[int, int, float]:
    """The point i that most wants to rise, and the partner j that gains most by falling.

    An unclipped step gains slope^2 / (2 curvature).
    """
    i = int(np.where(can_rise, residual, -np.inf).argmax())
    slope = np.maximum(residual[i] - residual, 0) * can_fall
    curvature = np.maximum(diagonal[i] + diagonal - 2 * K[i], flat)
    return i, int((slope**2 / curvature).argmax()), float(slope.max())


def choose_one(
    diagonal: Array, flat: float, residual: Array, can_rise: Array, can_fall: Array
) -> tuple[int, float]:
    """Without an intercept no constraint ties the alphas together, and one can move alone."""
    slope = np.maximum(residual * can_rise, -residual * can_fall)
    return int((slope**2 / np.maximum(diagonal, flat)).argmax()), float(slope.max())


def moved(alpha: float, change: float, C: float) -> float:
    """alpha + change, landing exactly on a bound if the change uses up the room."""
    return C if change >= C - alpha else max(alpha + change, 0.0)
