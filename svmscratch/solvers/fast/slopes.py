"""Which points violate the KKT conditions, and which of them the next block should take."""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import jit
from svmscratch.solvers.fast.inner import Box

# The worst violators tend to lie together, where a few steps mend them all. So when there are more
# than this many for each place in a block, some places go by chance, but never all.
PLENTY, LEAST_BY_RANK = 1.5, 0.2


class Slopes:
    """The slopes that some points could follow. The two extremes are the maximal violating pair."""

    def __init__(self, gradient: Array, beta: Array, box: Box) -> None:
        self.multipliers, (self.up, self.down) = np.empty(len(box[2])), np.empty((2, len(beta)))
        self.slope = gradient.copy()
        _fill(self.slope, beta, *box, self.multipliers, self.up, self.down)
        self.steepness = np.maximum(self.up, self.down)
        self.violation = 2 * float(self.steepness.max())

    def violating(self, spare: float) -> Array:
        """Whether each point is in some violating pair, or within `spare` of being in one."""
        return self.steepness >= -self.violation / 2 - spare

    def block(self, size: int, carried: Array, random: np.random.Generator) -> Array:
        """About that many points: those carried over, and violators on each side."""
        chosen, each = np.zeros(len(self.up), dtype=bool), (size - len(carried)) // 2
        chosen[carried] = True
        for side in (self.up, self.down):
            points = ((side > 0) & ~chosen).nonzero()[0]
            by_rank = int(each * np.clip(PLENTY * each / max(1, len(points)), LEAST_BY_RANK, 1))
            if len(points) < each:
                points = ((side > -np.inf) & ~chosen).nonzero()[0]
            if len(points) > each:
                points = points[np.argpartition(-side[points], by_rank)]
                chosen[random.choice(points[by_rank:], each - by_rank, replace=False)] = True
                points = points[:by_rank]
            chosen[points] = True
        return chosen.nonzero()[0]


@jit
def _fill(
    slope: Array,
    beta: Array,
    lower: Array,
    upper: Array,
    groups: Array,
    multipliers: Array,
    up: Array,
    down: Array,
) -> None:
    """`DualQP.multipliers` at speed. It turns the gradient into slopes, in place."""
    for g in range(len(groups)):
        top, bottom = -np.inf, np.inf
        for i in range(len(beta)):
            top = max(top, slope[i] if groups[g, i] & (beta[i] < upper[i]) else -np.inf)
            bottom = min(bottom, slope[i] if groups[g, i] & (beta[i] > lower[i]) else np.inf)
        middle = bottom if top == -np.inf else top if bottom == np.inf else (top + bottom) / 2
        multipliers[g] = middle = middle if abs(middle) < np.inf else 0.0
        for i in range(len(beta)):
            slope[i] -= middle * groups[g, i]
    for i in range(len(beta)):
        up[i] = slope[i] if beta[i] < upper[i] else -np.inf
        down[i] = -slope[i] if beta[i] > lower[i] else -np.inf
