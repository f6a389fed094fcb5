"""The margin offset b: how far the origin lies inside the convex hull of some points.

    b = min over unit v of max_i (-p_i . v)

That is not a convex problem, so b is exact only where the hull's facets can be listed.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from svmscratch._utils.arrays import Array

# Qhull cannot be interrupted, so it runs only if the hull cannot have more facets than this,
MOST_FACETS = 30_000
# and only in so few dimensions that merging nearly flat facets stays cheap.
MOST_DIMENSIONS = 7


@dataclass(frozen=True)
class Offset:
    """lower <= b <= upper. b is negative if the origin is outside the hull."""

    lower: float
    upper: float
    method: str

    @property
    def exact(self) -> bool:
        return self.lower == self.upper


def margin_offset(points: Array, weights: Array) -> Offset:
    """b for points that span their space, and average to zero under these positive weights."""
    distinct = np.unique(points, axis=0)
    count, k = distinct.shape
    if k == 0:
        return Offset(math.inf, math.inf, "there is no orthogonal direction")
    if k == 1:
        b, method = min(points.max(), -points.min()), "an interval"
    elif count == k + 1:
        # Each column is a barycentric coordinate: an affine function that is 0 on one facet.
        affine = np.linalg.inv(np.column_stack([distinct, np.ones(count)]))
        b, method = (affine[-1] / np.linalg.norm(affine[:-1], axis=0)).min(), "a simplex"
    elif k <= MOST_DIMENSIONS and _most_facets(count, k) <= MOST_FACETS:
        try:
            b, method = -ConvexHull(distinct).equations[:, -1].max(), "by Qhull"
        except QhullError:
            return offset_bounds(points, weights)
    else:
        return offset_bounds(points, weights)
    return Offset(float(b), float(b), method)


def offset_bounds(points: Array, weights: Array) -> Offset:
    """Bounds on b in any dimension.

    Along a unit v, the p_i . v have mean 0 and a deviation s. None is above s h, where h is the
    longest whitened point. Numbers of mean 0 in [-b, s h] have s^2 <= b s h, so b >= s / h.
    Any one direction gives an upper bound.
    """
    shares = weights / weights.sum()
    _, deviations, axes = np.linalg.svd(np.sqrt(shares)[:, None] * points, full_matrices=False)
    whitened = points @ axes.T / deviations
    lengths = np.linalg.norm(whitened, axis=1)
    outermost = whitened[np.argsort(-lengths)[: 2 * len(axes)]]
    trials = np.vstack([axes, -axes, outermost[outermost.any(axis=1)] / deviations @ axes])
    trials /= np.linalg.norm(trials, axis=1)[:, None]
    upper = float(min((-points @ trial).max() for trial in trials))
    return Offset(min(float(deviations[-1] / lengths.max()), upper), upper, "bounds")


def _most_facets(count: int, k: int) -> int:
    """McMullen's upper bound theorem."""
    return math.comb(count - (k + 1) // 2, k // 2) + math.comb(count - k // 2 - 1, (k - 1) // 2)
