"""The kernel store of both block solvers: rows of the kernel matrix, computed when first wanted.

With augmented features (see `_numerics/augmented.py`), rows come from a matrix product that threads
can share. Without them they come from the kernel's own code, in one thread, as a caller's function
may not be safe in several.
"""

from functools import partial
from typing import Any

import numpy as np

from svmscratch._numerics.augmented import AugmentedFeatures, mirrored
from svmscratch._numerics.tiles import TILE_BYTES, add_sums, apply
from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch._utils.compiled import jit
from svmscratch._utils.threads import WORTH_SHARING, ParallelFor, if_worthwhile
from svmscratch.kernels import Kernel, Precomputed

# The offset of a row that is not stored.
MISSING = -1
# With fewer features than this, a row is so cheap that it is stored only when wanted a second time.
CHEAP_FEATURES = 100
# Turning an inner product into a kernel value costs as much as this many multiply-adds.
KERNEL_FUNCTION_COST = 40
# Reading a stored value from memory costs as much as this many.
STORED_VALUE_COST = 10
# The gradient is updated this many entries at a time, so that they stay in the processor's cache.
COLUMNS_AT_ONCE = 2048
# The kernel's own code is asked for this many values at a time, which bounds its temporary memory.
VALUES_AT_ONCE = 2**20

# Some values to compute: the positions of their rows' points, those of their columns', and where
# to write them.
Task = tuple[Array, Array | slice, Array]


class KernelRows:
    """Kernel values among the rows `points` of X, which are numbered by their position there.

    The points may be split into consecutive parts, such as classes, and then a row is stored a part
    at a time. So the SVMs of a class's pairs all share its points' values against that class, and
    none pays for the other classes. Point i's values against a part begin at
    memory[offsets[part, i]]. New rows go after the last.

    `features` has the points' augmented features, in `memory`'s type of float, or no columns.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Matrix,
        points: Array,
        augmented: AugmentedFeatures | None,
        features: Array,
        memory: Array,
        parallel_for: ParallelFor,
        part_edges: Array | None = None,
    ) -> None:
        self.kernel = kernel
        self.X = X
        self.points = points
        self.augmented = augmented
        self.memory = memory
        self.parallel_for = parallel_for
        self.part_edges = np.array([0, len(points)]) if part_edges is None else part_edges
        self.features = features
        self.value_cost = self.cost_of_value(kernel, X)
        self.offsets = np.full((len(self.part_edges) - 1, len(points)), MISSING)
        self.used = 0  # the length of memory that holds rows

    @staticmethod
    def cost_of_value(kernel: Kernel, X: Matrix) -> float:
        """About how many multiply-adds it takes to get one kernel value."""
        if isinstance(kernel, Precomputed):
            return KERNEL_FUNCTION_COST
        return X.size / X.shape[0] + KERNEL_FUNCTION_COST

    def fetch_all(self) -> None:
        """Store the whole matrix, in an empty store of one part."""
        n = len(self.points)
        everything = np.arange(n)
        self.offsets[0] = n * everything
        self.used = n * n
        self.compute([(everything, slice(None), self.memory[: n * n].reshape(n, n))])

    def clear(self) -> None:
        """Forget every row."""
        self.offsets[:] = MISSING
        self.used = 0

    def fetch(self, wanted: Array) -> bool:
        """Store the rows that are marked in an array like `offsets`. Say whether there was room."""
        entries = wanted.ravel().nonzero()[0]
        entries = entries[self.offsets.ravel()[entries] == MISSING]
        parts, new = np.divmod(entries, len(self.points))
        widths = (self.part_edges[1:] - self.part_edges[:-1])[parts]
        ends = self.used + widths.cumsum()
        if len(ends) and ends[-1] > len(self.memory):
            return False
        self.offsets[parts, new] = ends - widths
        tasks: list[Task] = []
        first = 0
        for part, count in enumerate(np.bincount(parts).tolist()):
            if count:
                columns = slice(*self.part_edges[part : part + 2].tolist())
                out = self.memory[self.used : ends[first + count - 1]]
                tasks.append((new[first : first + count], columns, out.reshape(count, -1)))
                self.used += len(out)
                first += count
        self.compute(tasks)
        return True

    def compute(self, tasks: list[Task]) -> None:
        """Do the tasks, a band of rows at a time, so that each band stays in the cache."""
        bands = []
        values = 0
        for rows, columns, out in tasks:
            values += out.size
            row_bytes = out.shape[1] * out.itemsize
            if self.augmented:  # A product first copies its operands, which a thin band wastes.
                height = max(self.features.shape[1] // 2, TILE_BYTES // row_bytes, 1)
            else:
                height = max(VALUES_AT_ONCE // out.shape[1], 1)
            for i in range(0, len(rows), height):
                bands.append((rows[i : i + height], columns, out[i : i + height]))

        def work(start: int, stop: int) -> None:
            for band in bands[start:stop]:
                self._compute_band(*band)

        if self.augmented and values * self.value_cost > WORTH_SHARING:
            self.parallel_for(work, len(bands), 1)
        else:
            work(0, len(bands))

    def _compute_band(self, rows: Array, columns: Array | slice, out: Array) -> None:
        X = self.X
        if self.augmented:
            np.matmul(mirrored(self.features.take(rows, 0)), self.features[columns].T, out=out)
            apply(out.ravel(), self.augmented.function, self.augmented.degree)
        elif isinstance(self.kernel, Precomputed) and not is_sparse(X):
            gather(X.ravel(), self.points[rows] * X.shape[1], self.points[columns], out)
        else:
            out[:] = self.kernel.against(X[self.points[rows]], X, self.points[columns])


class RowCache(KernelRows):
    """The store as `large.py` uses it: in one part, and with too little memory for all the rows.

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


@jit
def gather(memory: Array, offsets: Array, columns: Array, out: Array) -> None:
    """out[i, k] = memory[offsets[i] + columns[k]], leaving out[i] alone if its row is MISSING."""
    for i in range(len(offsets)):
        if offsets[i] != MISSING:
            for k in range(len(columns)):
                out[i, k] = memory[np.uint64(offsets[i] + columns[k])]
