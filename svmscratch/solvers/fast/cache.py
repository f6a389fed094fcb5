"""The kernel store as `large.py` uses it, with too little memory for all the rows."""

from functools import partial
from typing import Any

import numpy as np

from svmscratch._numerics.tiles import add_sums
from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import jit
from svmscratch._utils.threads import if_worthwhile
from svmscratch.solvers.fast.rows import MISSING, VALUES_AT_ONCE, KernelRows, gather

# With fewer features than this, a row is so cheap that it is stored only when wanted a second time.
CHEAP_FEATURES = 100
# Reading a stored value from memory costs as much as this many.
STORED_VALUE_COST = 10
# The gradient is updated this many entries at a time, so that they stay in the processor's cache.
COLUMNS_AT_ONCE = 2048


class RowCache(KernelRows):
    """A store of one part, which decides which rows are worth keeping.

    When the memory is full, it starts again empty. The variables that are in use change as the
    solver goes on, so the old rows are worth little.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.cheap = self.augmented is not None and self.features.shape[1] < CHEAP_FEATURES
        self.wanted_before = np.zeros(len(self.points), dtype=bool)
        self.block_memory = self.memory[:0]

    def among(self, block: Array) -> Array:
        """The kernel matrix of a block. The next call overwrites it."""
        # The first write to new memory is slow, so the same memory serves each block.
        if len(self.block_memory) < len(block) ** 2:
            self.block_memory = np.empty(len(block) ** 2, self.memory.dtype)
        K = self.block_memory[: len(block) ** 2].reshape(len(block), -1)
        offsets = self.offsets[0, block]
        missing = np.flatnonzero(offsets == MISSING)
        if self.cheap or len(missing) == len(block):  # Computing is then quicker than gathering.
            self.compute([(block, block, K)])
            return K
        gather(self.memory, offsets, block, K)
        values = np.empty((len(missing), len(block)), K.dtype)
        self.compute([(block[missing], block, values)])
        K[missing] = values
        return K

    def subtract(self, gradient: Array, moved: Array, change: Array, free: Array) -> None:
        """gradient -= K[:, moved] @ change. The `free` points are the likeliest to move again."""
        worth_storing = moved[free & self.wanted_before[moved]] if self.cheap else moved
        self.wanted_before[moved] = True
        self._store(worth_storing)

        offsets = self.offsets[0, moved]
        stored = offsets != MISSING
        subtract_stored = partial(
            _subtract_rows, self.memory, offsets[stored], change[stored], gradient
        )
        cost_each = STORED_VALUE_COST * int(np.count_nonzero(stored))
        if_worthwhile(self.parallel_for, subtract_stored, len(gradient), cost_each)

        rest = moved[~stored]
        weights = -change[~stored]
        if self.augmented:
            left = self.features.take(rest, axis=0)
            add_sums(self.augmented, left, weights, self.features, gradient, self.parallel_for)
            return
        step = max(1, VALUES_AT_ONCE // len(gradient))
        for i in range(0, len(rest), step):
            values = np.empty((len(rest[i : i + step]), len(gradient)))
            self.compute([(rest[i : i + step], slice(None), values)])
            gradient += weights[i : i + step] @ values

    def shrink_to(self, kept: Array) -> None:
        """Forget all but those points. The rows become shorter, so more of them fit."""
        offsets = self.offsets[0, kept]
        owners = np.flatnonzero(offsets != MISSING)
        owners = owners[np.argsort(offsets[owners])]
        self.used = len(owners) * len(kept)
        # Values are copied in ascending order and only towards the front of the memory, so none is
        # overwritten before it is read.
        shorter = self.memory[: self.used].reshape(len(owners), len(kept))
        gather(self.memory, offsets[owners], kept, shorter)
        self.offsets = np.full((1, len(kept)), MISSING)
        self.offsets[0, owners] = np.arange(len(owners)) * len(kept)
        self.part_edges = np.array([0, len(kept)])
        self.points = self.points[kept]
        self.wanted_before = self.wanted_before[kept]
        self.features = self.features[kept]

    def _store(self, rows: Array) -> None:
        """Store as many of those rows as the memory can hold."""
        wanted = np.zeros(self.offsets.shape, dtype=bool)
        wanted[0, rows[: len(self.memory) // len(self.points)]] = True
        if not self.fetch(wanted):
            self.clear()
            self.fetch(wanted)


class RegressionCache:
    """The same for regression, where a point's two variables share one row and one column."""

    def __init__(self, rows: RowCache, point_of: Array) -> None:
        self.rows = rows
        self.point_of = point_of  # each variable's position among the points of `rows`

    def among(self, block: Array) -> Array:
        return self.rows.among(self.point_of[block])

    def subtract(self, gradient: Array, moved: Array, change: Array, free: Array) -> None:
        points, which = np.unique(self.point_of[moved], return_inverse=True)
        point_change = np.bincount(which, change)
        point_is_free = np.bincount(which, free) > 0
        update = np.zeros(len(self.rows.points))
        self.rows.subtract(update, points, point_change, point_is_free)
        gradient += update[self.point_of]

    def shrink_to(self, kept: Array) -> None:
        points, self.point_of = np.unique(self.point_of[kept], return_inverse=True)
        self.rows.shrink_to(points)


def submatrix(K: Array, block: Array) -> Array:
    """K[np.ix_(block, block)], several times as fast."""
    part = np.empty((len(block), len(block)), K.dtype)
    gather(K.ravel(), block * len(K), block, part)
    return part


@jit
def _subtract_rows(
    memory: Array, offsets: Array, change: Array, gradient: Array, start: int, stop: int
) -> None:
    """gradient[start:stop] -= change @ the rows that begin at those offsets."""
    for first in range(start, stop, COLUMNS_AT_ONCE):
        target = gradient[first : min(first + COLUMNS_AT_ONCE, stop)]
        for i in range(len(offsets)):
            row = memory[offsets[i] + first :]
            weight = change[i]
            for k in range(len(target)):
                target[k] -= weight * row[k]
