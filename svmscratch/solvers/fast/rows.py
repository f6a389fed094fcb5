"""The kernel store of both block solvers: rows of the kernel matrix, computed when first wanted.

With augmented features (see `_numerics/augmented.py`), rows come from a matrix product that threads
can share. Without them they come from the kernel's own code, in one thread, as a caller's function
may not be safe in several.
"""

import math

import numpy as np

from svmscratch._numerics.augmented import AugmentedFeatures, mirrored
from svmscratch._numerics.tiles import TILE_BYTES, apply
from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch._utils.compiled import jit
from svmscratch._utils.threads import WORTH_SHARING, ParallelFor
from svmscratch.kernels import Kernel, Precomputed

# The offset of a row that is not stored.
MISSING = -1
# Turning an inner product into a kernel value costs as much as this many multiply-adds.
KERNEL_FUNCTION_COST = 40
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
            # Bands of equal height, in pairs, share out evenly among the threads.
            pairs = math.ceil(len(rows) / (2 * height)) or 1
            height = math.ceil(len(rows) / (2 * pairs)) or 1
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


@jit
def gather(memory: Array, offsets: Array, columns: Array, out: Array) -> None:
    """out[i, k] = memory[offsets[i] + columns[k]], leaving out[i] alone if its row is MISSING."""
    for i in range(len(offsets)):
        if offsets[i] != MISSING:
            for k in range(len(columns)):
                out[i, k] = memory[np.uint64(offsets[i] + columns[k])]
