"""The points that the duals of a batch share: their kernel rows, and how large those can be."""

from typing import NamedTuple

import numpy as np

from svmscratch._numerics.augmented import (
    EXP,
    FURTHEST,
    POWER,
    SPARSEST,
    AugmentedFeatures,
)
from svmscratch._numerics.size_of_f import squared_spacing
from svmscratch._utils.arrays import ROWS_SAMPLED, Array, Matrix, dense, is_sparse, typical_row
from svmscratch._utils.products import without_empty_columns
from svmscratch._utils.threads import ParallelFor
from svmscratch.formulations.batch import Segments
from svmscratch.kernels import FAR, RBF, Kernel, Precomputed
from svmscratch.solvers.fast.rows import KernelRows

# Sparse data is never expanded to more values than this, which take 128 MB.
MOST_DENSE_VALUES = 2**24
# Writing this many values takes no longer than setting up one product of sparse rows.
FEW_VALUES = 2**15

# Computing rows on demand costs extra rounds of the solver. In multiply-adds, those take this much,
ON_DEMAND_COST = 6e6
# this much more for each class,
ON_DEMAND_COST_PER_CLASS = 3e6
# and this much for each variable. A matrix that costs less is computed whole at the start.
ON_DEMAND_COST_PER_VARIABLE = 3000
# SciPy takes this many times as long to set up a product of sparse rows as NumPy takes for dense.
SPARSE_OVERHEAD = 20
# A dual that lacks rows asks for at least this many in each direction.
FEWEST_NEW_ROWS = 3
# It asks for as many more as cost this share of asking, since a cheap row may save a round.
SHARE_FOR_EXTRA_ROWS = 1 / 24
# This many rows of a precomputed kernel are compared with its diagonal.
ROWS_TESTED = 4


def compact(kernel: Kernel, X: Matrix) -> Matrix:
    """The same points in the form that is quickest to multiply: dense, unless they are very sparse.

    Sparse points lose their empty columns, which no kernel value depends on.
    """
    if not is_sparse(X) or isinstance(kernel, Precomputed):
        return X
    if X.shape[1] > X.nnz > 0:
        X, _ = without_empty_columns(X)
    values = X.shape[0] * X.shape[1]
    return dense(X) if values <= min(SPARSEST * X.nnz + FEW_VALUES, MOST_DENSE_VALUES) else X


class Workspace(NamedTuple):
    """What a batch may use. Unless it is `on_trial`, `memory` can hold any one dual's matrix."""

    memory: Array
    parallel_for: ParallelFor
    on_trial: bool


class Points:
    """The `chosen` rows of X, in that order, for duals that have that many `variables` in all.

    Class c is the points from class_edges[c] to class_edges[c + 1]. The linear kernel's dense
    points are measured from `centre`, and are then `offset` away from where the user's are.

    Attributes
    ----------
    rows : KernelRows
    complete : bool
        Whether all the rows were computed at the start.
    duals_at_once : int
        The most duals that may run together. The solver lowers it if their rows do not fit.
    lengths : array
        A kernel value is at most the product of its two points' lengths, and so `largest_value`.
    rounding_factor : float
        A decision value has this many times the rounding error that is usual for terms of that
        size, since larger terms cancel if the points are far from the origin.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Matrix,
        chosen: Array,
        class_edges: Array,
        variables: int,
        workspace: Workspace,
        centre: Array | float = 0.0,
        offset: float = 0.0,
    ) -> None:
        n = len(chosen)
        memory, parallel_for, self.on_trial = workspace
        augmented, features, sizes = _augmented(kernel, X, chosen, centre)
        self.rounding_factor = 1.0
        if augmented is None:
            if not isinstance(kernel, Precomputed) and n < X.shape[0]:
                X = X[chosen]
                chosen = np.arange(n)
            self.lengths = _lengths(kernel, X)[chosen]
        elif augmented.function == POWER:
            self.lengths = np.sqrt(sizes) ** augmented.degree
        else:
            self.lengths = np.ones(n)
            self.rounding_factor = max(1.0, sizes.max() / FAR)
        longest = self.lengths.max()
        self.largest_value = longest**2
        if offset > longest:
            self.rounding_factor = offset / longest

        value_cost = KernelRows.cost_of_value(kernel, X)
        self.round_cost = ON_DEMAND_COST + ON_DEMAND_COST_PER_CLASS * (len(class_edges) - 1)
        if is_sparse(X):
            self.round_cost *= SPARSE_OVERHEAD
        on_demand_cost = self.round_cost + ON_DEMAND_COST_PER_VARIABLE * variables
        self.complete = n * n * value_cost < on_demand_cost and n * n <= len(memory)
        self.row_cost = value_cost * variables
        part_edges = None if self.complete else class_edges
        self.rows = KernelRows(
            kernel, X, chosen, augmented, features, memory, parallel_for, part_edges
        )
        if self.complete:
            self.rows.fetch_all()
        self.duals_at_once = variables
        self._spacings: dict[int, float] = {}

    def make_room(self) -> None:
        """Before a new batch, empty a store that is half full and cannot hold every row."""
        rows = self.rows
        if 2 * rows.used > len(rows.memory) and len(rows.points) ** 2 > len(rows.memory):
            rows.clear()

    def fewest_new_rows(self) -> int:
        """If rows are cheap, a dual asks for more at a time, since asking has a cost too."""
        return FEWEST_NEW_ROWS + int(SHARE_FOR_EXTRA_ROWS * self.round_cost / self.row_cost)

    def spacings(self, segments: Segments, duals: Array) -> Array:
        """For those duals, the squared spacing of the points in the denser of the two segments."""
        rows = self.rows
        first_points = segments.first_points.reshape(-1, 2)[duals].ravel().tolist()
        lengths = segments.lengths.reshape(-1, 2)[duals].ravel().tolist()
        for first, length in zip(first_points, lengths, strict=True):
            if first not in self._spacings:  # Duals share their segments.
                points = rows.points[first : first + length]
                self._spacings[first] = squared_spacing(rows.kernel, rows.X, points)
        found = np.array([self._spacings[first] for first in first_points])
        return found.reshape(-1, 2).min(axis=1)


def _lengths(kernel: Kernel, X: Matrix) -> Array:
    """The square root of each k(x, x). In a semidefinite kernel, two of them bound k(a, b).

    A precomputed kernel may have larger values than that, which a few of its rows usually show.
    """
    lengths = np.sqrt(np.abs(kernel.diagonal(X)))
    if isinstance(kernel, Precomputed):
        sample = slice(None, None, 1 + len(lengths) // ROWS_TESTED)
        values = np.abs(dense(X[sample]))
        if (values > 2 * lengths[sample, None] * lengths).any():
            return np.maximum(lengths, np.sqrt(values.max()))
    return lengths


def _augmented(
    kernel: Kernel, X: Matrix, chosen: Array, centre: Array | float
) -> tuple[AugmentedFeatures | None, Array, Array]:
    """The AugmentedFeatures, those of the chosen rows, and their sizes, if they suit the data."""
    if isinstance(kernel, RBF) and not is_sparse(X):
        centre = typical_row(X.take(chosen[:: 1 + len(chosen) // ROWS_SAMPLED], axis=0))
    augmented = None if is_sparse(X) else AugmentedFeatures.of(kernel, centre)
    if augmented:
        features = augmented(X, np.float64, chosen)
        sizes = augmented.sizes(features)
        if augmented.function != EXP or sizes.max() <= FURTHEST:
            return augmented, features, sizes
    return None, np.empty((len(chosen), 0)), np.empty(0)
