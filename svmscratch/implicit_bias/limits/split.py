"""Splitting the points into those that can be separated, and those that are stuck.

A point is stuck if it has weight in some u >= 0 with sum_i u_i z_i = 0, for then any w that gives
it a positive margin gives another point a negative one. To find such a u, minimise the sum of the
squared slacks, max(0, 1 - z_i . w)^2. At the minimum its gradient, -2 sum_i slack_i z_i, is 0, so
the slacks are such a u.

Every point in the span of stuck points is stuck too. So we project that span out and look again,
until what is left is separable. This is done in float64, so a very thin margin can pass for none.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmscratch._numerics.pairs import Pairs, compressed, divided, in_basis, squared_lengths
from svmscratch._utils.arrays import NOISE, Array, dense
from svmscratch._utils.progress import Progress
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.points import ROW_ROUNDING, singular_pairs
from svmscratch.solvers.farkas import least_slack

# A point is in a span if less than this share of its length lies outside it.
IN_SPAN = 1e-9
# A point is marked stuck if its slack is above this, and a smaller slack is left to a later round.
# At least one slack is 1 or more, so every round marks a point.
CLEAR_SLACK = 0.01


@dataclass(frozen=True, eq=False)
class Split:
    """Which points are stuck. If it is `uncertain`, some may have a margin too thin to find."""

    stuck: Array  # True for each stuck point
    stuck_rank: int  # the dimension of their span
    added_rank: int  # the dimensions that the other points add to it, if any is stuck
    uncertain: bool  # whether a stuck point is out of that span by more than rounding


def split(Z: Array | Pairs, progress: Progress) -> Split:
    """Find the stuck points among the rows of Z."""
    # `residuals` holds each point's part outside the span of the stuck points found so far.
    residuals, rank, condition = _whitened(Z)
    dimensions = residuals.shape[1]
    in_span = max(IN_SPAN, NOISE * condition)  # Whitening magnifies the rounding in Z by that much.
    stuck = np.zeros(len(Z), dtype=bool)
    while True:
        stuck_rank = dimensions - residuals.shape[1]
        progress("Finding the separable points", stuck_rank, rank)
        lengths = np.sqrt(squared_lengths(residuals))
        stuck |= lengths < in_span
        rest = np.flatnonzero(~stuck)
        points = divided(residuals[rest], lengths[rest])
        slack = least_slack(points) if len(rest) else None
        if slack is None:  # What is left is separable.
            uncertain = bool(lengths[stuck].max(initial=0) > ROW_ROUNDING * condition)
            return Split(stuck, stuck_rank, rank - stuck_rank, uncertain)
        # If sum_i slack_i z_i is not 0, then the minimum was not reached.
        if np.linalg.norm(slack @ points) > in_span * slack.sum():
            raise InputError(
                "The search for the separable points ran out of steps. The margin, if there is "
                "one, is very thin. Standardise, or use fewer rows or columns."
            )
        found = rest[slack > CLEAR_SLACK]
        stuck[found] = True
        outside = _orthogonal_complement(compressed(residuals[found]), in_span)
        residuals = in_basis(residuals, outside)


def _whitened(Z: Array | Pairs) -> tuple[Array | Pairs, int, float]:
    """The points in a basis that removes the columns' units, each of length 1 or 0.

    Their rank and their condition number follow. A change of basis does not alter which points are
    stuck, and nor does scaling one.
    """
    X = dense(Z.X) if isinstance(Z, Pairs) else Z
    U, singular = singular_pairs(X)
    U[~X.any(axis=1)] = 0.0
    U /= np.linalg.norm(U, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    condition = singular[0] / singular[-1]
    if not isinstance(Z, Pairs):
        return U, U.shape[1], condition
    # A pair holds its point twice. The pairs span every W whose classes' rows add up to 0.
    return replace(Z, X=U / math.sqrt(2)), (Z.classes - 1) * U.shape[1], condition


def _orthogonal_complement(points: Array, tolerance: float) -> Array:
    """Orthonormal columns for the directions in which the points extend less than `tolerance`."""
    _, singular, axes = np.linalg.svd(np.linalg.qr(points, mode="r"))
    rank = np.count_nonzero(singular >= tolerance)
    return axes[rank:].T
