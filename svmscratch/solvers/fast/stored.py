"""The compiled parts of block SMO on a kernel matrix that is held whole: see `solvers/path.py`.

Variable i of the dual belongs to point points[i], which is that row and that column of K.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, jit
from svmscratch.solvers.fast.blocks import BLOCK
from svmscratch.solvers.fast.inner import Box
from svmscratch.solvers.fast.rows import _gather

# A variable joins the block if it is this near to violating, as a share of the worst violation.
SPARE = 0.2
HALVINGS = 12  # in the search for the cut that leaves a block's worth of violators


def submatrix(K: Array, rows: Array, columns: Array) -> Array:
    """K[np.ix_(rows, columns)], several times as fast."""
    part = np.empty((len(rows), len(columns)))
    _gather(K, rows, columns, part)
    return part


@jit
def slopes(
    p: Array, C: float, Ku: Array, points: Array, u: Array, box: Box, slope: Array, middles: Array
) -> float:
    """Fill in each variable's slope and each group's multiplier, and return the KKT violation."""
    (lower, upper, groups), n = box, len(u)
    for i in range(n):
        slope[i] = p[i] - C * Ku[points[i]]
    for g in range(len(groups)):
        group, top, bottom = groups[g], -np.inf, np.inf
        for i in range(n):
            top = max(top, slope[i] if group[i] & (u[i] < upper[i]) else -np.inf)
            bottom = min(bottom, slope[i] if group[i] & (u[i] > lower[i]) else np.inf)
        middles[g] = bottom if top == -np.inf else top if bottom == np.inf else (top + bottom) / 2
        for i in range(n):
            slope[i] -= middles[g] * group[i]
    worst = 0.0
    for i in range(n):
        rise, fall = slope[i] * (u[i] < upper[i]), -slope[i] * (u[i] > lower[i])
        worst = max(worst, max(rise, fall))
    return 2 * worst


@jit
def violators(slope: Array, u: Array, box: Box, violation: float) -> Array:
    """Mark the next block: in each group, the variables keenest to rise and keenest to fall."""
    (lower, upper, groups), n = box, len(u)
    urge, chosen, count = np.empty(n), np.zeros(n, np.bool_), max(1, len(groups))
    for side in range(2 * count):
        sign, bound = (1.0, upper) if side % 2 else (-1.0, lower)
        for i in range(n):
            member = len(groups) == 0 or groups[side // 2, i]
            urge[i] = sign * slope[i] if member and u[i] != bound[i] else -np.inf
        _mark_highest(urge, -SPARE * violation, violation, BLOCK // (2 * count), chosen)
    return chosen


@inlined
def _mark_highest(values: Array, low: float, high: float, most: int, marks: Array) -> None:
    """Mark the values above `low`, or if they are too many, about the `most` highest."""
    cut = low
    for _ in range(HALVINGS):
        above = 0
        for i in range(len(values)):
            above += values[i] > cut
        low, high = (cut, high) if above > most else (low, cut)
        if low == high:
            break
        cut = (low + high) / 2
    for floor, ceiling in ((high, np.inf), (low, high)):
        for i in range(len(values)):
            if most and floor < values[i] <= ceiling:
                marks[i], most = True, most - 1


@jit
def fill_block(K: Array, points: Array, C: float, centre: bool, block: Array) -> None:
    """C times the kernel matrix of those points, less a constant if `centre`.

    A move that keeps sum(beta) does not feel the constant. With a small gamma every kernel value
    is near 1, and float32 would otherwise spend its digits on that.
    """
    shift = 0.0
    for b in range(len(points) * centre):
        shift += K[points[0], points[b]] / len(points)
    for a in range(len(points)):
        row, target = K[points[a]], block[a]
        for b in range(len(points)):
            target[b] = C * (row[np.uint64(points[b])] - shift)


@jit
def move(K: Array, points: Array, u: Array, Ku: Array, block: Array, after: Array) -> None:
    """Set u[block] = after, and bring Ku up to date."""
    for a in range(len(block)):
        row, change = K[points[block[a]]], after[a] - u[block[a]]
        if change:
            u[block[a]] = after[a]
            for k in range(len(Ku)):
                Ku[k] += change * row[k]
