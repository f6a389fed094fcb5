"""For alphas that were not polished: which are at the bounds 0 and C, and which b they allow."""

import math

import numpy as np

from svmscratch._utils.arrays import Array


def snap_to_bounds(alpha: Array, C: float, rounding: float) -> Array:
    """Snap to 0 or C each alpha within `rounding` of it, so that it does not count as free."""
    return np.select([alpha < rounding, alpha > C - rounding], [0, C], alpha)


def b_bounds(residual: Array, y: Array, alpha: Array, C: float) -> tuple[float, float]:
    """The least and the greatest b that the KKT conditions allow, for residuals y - K (alpha y).

    Short of the optimum the first is above the second, and their difference is SMO's violation.
    """
    # These say whether y * alpha can rise or fall while alpha stays between 0 and C.
    can_rise = np.where(y > 0, alpha < C, alpha > 0)
    can_fall = np.where(y > 0, alpha > 0, alpha < C)
    least = residual[can_rise].max(initial=-math.inf)
    greatest = residual[can_fall].min(initial=math.inf)
    return float(least), float(greatest)
