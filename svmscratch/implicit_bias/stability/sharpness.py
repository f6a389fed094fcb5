"""`sharpness`: the top eigenvalue of the loss's Hessian, for a Problem and any w."""

import math
from typing import Any

import numpy as np

from svmscratch._utils.arrays import as_vector
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.curvature import Curvature, log_curvatures, top_curvature
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.features import loss_on
from svmscratch.implicit_bias.descent.points import signed_points
from svmscratch.problem import Problem


def sharpness(
    problem: Problem, w: Any, *, loss: str | CustomLoss = "logistic", mean: bool = False
) -> float:
    """The top eigenvalue of the Hessian of the summed loss at w, or of the mean loss.

    Parameters
    ----------
    problem : Problem
        Linear, with no intercept. Its sample weights multiply the points' losses.
    w : array of shape (d,)
        Where to measure it.
    loss : str or CustomLoss
        "logistic", "exponential", or your own, whose second derivative is a central difference.
    mean : bool
        Whether the loss is the weighted mean over the points, and not their sum.

    Returns
    -------
    float
        A step above 2 / this overshoots.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> sharpness(Problem([[2]], [1], intercept=False), [0])
    1.0
    """
    Z = signed_points(problem)
    loss_function = loss_on(problem, loss)
    w = as_vector(w, "w", problem.d, "columns")
    with np.errstate(over="ignore", invalid="ignore"):
        margins = Z @ w
    if not np.isfinite(margins).all():
        raise InputError("X @ w overflows float64. Scale X or w nearer to 1.")
    divisor = loss_function.total_weight(Z.shape[0]) if mean else 1
    if isinstance(loss, CustomLoss):
        decay_rates = loss.decay_rates(margins)
        if not loss_function.convex and decay_rates.min() < 0:  # That has no logarithm.
            return top_curvature(Z, loss_function, w) / divisor
        with np.errstate(divide="ignore"):
            log_c = loss_function.log_derivatives(margins) + np.log(decay_rates.clip(0))
    else:
        log_c = log_curvatures(margins, loss_function)
    return Curvature(Z).top(log_c - math.log(divisor))
