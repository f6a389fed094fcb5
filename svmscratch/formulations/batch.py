"""Many duals stated at once, for fits in which stating each by itself would take most of the time.

The duals' variables lie end to end in single arrays, so that one NumPy call serves them all. Each
dual is split into two runs, called segments. For a pair of classes, the first segment is the
negative class and the second is the positive one.

`classifier_duals` and `nu_duals` state for many pairs what `Problem.dual` and `NuProblem.dual`
state for one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.forms import unit_margin
from svmscratch.formulations import nu
from svmscratch.formulations.scales import typical_size


class Segments:
    """Where the duals' variables lie. Dual d has segments 2 d and 2 d + 1.

    Segment s has `lengths[s]` variables, which is at least one. Their points are consecutive, and
    the first is `first_points[s]`.
    """

    def __init__(self, first_points: Array, lengths: Array) -> None:
        self.first_points = first_points
        self.lengths = lengths
        self.edges = np.zeros(len(lengths) + 1, dtype=np.int64)
        lengths.cumsum(out=self.edges[1:])
        self.starts = self.edges[:-1]
        self.dual_starts = self.edges[:-1:2]
        self.dual_lengths = lengths[::2] + lengths[1::2]
        self.points = np.arange(self.edges[-1]) + (first_points - self.starts).repeat(lengths)

    def per_variable(self, per_dual: Array) -> Array:
        """Each dual's entry, repeated for each of its variables."""
        return per_dual.repeat(self.dual_lengths)

    def sides(self) -> Array:
        """For each variable, 0 if it is in its dual's first segment and 1 if in the second."""
        return (np.arange(len(self.lengths), dtype=np.int32) % 2).repeat(self.lengths)

    def totals(self, values: Array) -> Array:
        """The sum over each segment, with a row for each dual."""
        return np.add.reduceat(values, self.starts).reshape(-1, 2)

    def filled(self, room: Array, amounts: Array) -> Array:
        """Each segment's variables in turn take their `room`, until its amount is used up."""
        room_before = room.cumsum() - room
        left = (amounts + room_before[self.starts]).repeat(self.lengths) - room_before
        taken = np.clip(left, 0, room)
        # The running sum spans all the segments, so its rounding can be large for one of them.
        # The first variable that is partly filled, or else the last that is full, makes that good.
        error = amounts - np.add.reduceat(taken, self.starts)
        adjustable = np.where((taken > 0) & (taken < room), np.arange(len(room)), -1)
        last = np.maximum.reduceat(adjustable, self.starts)
        taken[last[last >= 0]] += error[last >= 0]
        return np.clip(taken, 0, room)


@dataclass(frozen=True, eq=False)
class Batch:
    """The duals: maximise p.beta - beta.K.beta / 2, where lower <= beta <= upper.

    Each has `sums` groups, which is 0, 1 or 2, and beta keeps the sum in each that `start` has.
    """

    segments: Segments
    p: Array
    lower: Array
    upper: Array
    groups: Array  # each variable's group within its dual, in int32
    sums: int
    start: Array
    margin: Callable[[Array], Array] = unit_margin  # as in `forms.Dual`


def classifier_duals(segments: Segments, bounds: Array, intercept: bool) -> Batch:
    """The duals of ordinary SVMs, in beta = y alpha. `bounds` has each variable's C."""
    y = 2.0 * segments.sides() - 1
    signed_bounds = y * bounds
    return Batch(
        segments,
        p=y,
        lower=np.minimum(signed_bounds, 0),
        upper=np.maximum(signed_bounds, 0),
        groups=np.zeros(len(y), dtype=np.int32),
        sums=1 if intercept else 0,
        start=np.zeros(len(y)),
    )


def nu_duals(segments: Segments, weights: Array, share: float, diagonal: Array) -> Batch:
    """The duals of nu-SVMs with nu = `share`. `diagonal` has each point's k(x, x)."""
    # Dividing by the margin cancels any factor in the bounds, so take one that brings f near 1.
    bounds = (weights / typical_size(weights * diagonal))[segments.points]
    class_totals = segments.totals(bounds)
    # Each class's alphas add up to nu n / 2, but rounding must not take that past its bounds.
    class_sum = np.minimum(share * class_totals.sum(axis=1) / 2, class_totals.min(axis=1))
    groups = segments.sides()
    y = 2.0 * groups - 1
    signed_bounds = y * bounds
    return Batch(
        segments,
        p=np.zeros(len(y)),
        lower=np.minimum(signed_bounds, 0),
        upper=np.maximum(signed_bounds, 0),
        groups=groups,
        sums=2,
        start=y * segments.filled(bounds, class_sum.repeat(2)),
        margin=nu.margin,
    )
