"""Rows of the kernel matrix among the active points, cached up to a memory budget."""

from typing import Any

import numpy as np

from svmscratch._numerics.tiles import WORK_PER_CALL, Lift, accumulate, apply, mirrored
from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import jit
from svmscratch._utils.threads import ParallelFor
from svmscratch.solvers.gram import Gram, TwiceGram

# With fewer features than this, computing a kernel value is as quick as fetching it.
CHEAP_FEATURES = 40
# Sharing less work than this between threads costs more than it saves.
WORTH_SHARING = 3e6


class Rows:
    """Points are numbered by their place in `points`. The least recently used row is evicted."""

    def __init__(
        self, K: Gram, points: Array, lift: Lift | None, memory: Array, parallel_for: ParallelFor
    ) -> None:
        self.K, self.points, self.lift, self.parallel_for = K, points, lift, parallel_for
        self.memory, dtype = memory, memory.dtype
        self.lifted = np.empty((len(points), K.X.shape[1] + 2 if lift else 0), dtype)
        if lift:
            step = max(1, 2**18 // self.lifted.shape[1])
            for i in range(0, len(points), step):
                self.lifted[i : i + step] = lift(K.X[points[i : i + step]], dtype)
        self.cheap = lift is not None and self.lifted.shape[1] < CHEAP_FEATURES
        self.seen = np.zeros(len(points), dtype=bool)
        self._lay_out(np.zeros(0, dtype=int))

    def among(self, block: Array) -> Array:
        """The kernel matrix of a block."""
        K = np.empty((len(block), len(block)), self.memory.dtype)
        slots = np.full(len(block), -1) if self.cheap else self.slot[block]
        gather(self.store, slots, block, K)
        missing = np.flatnonzero(slots < 0)
        if self.lift is None:
            if len(missing):
                K[missing] = self._generic(block[missing], self.points[block])
            return K
        lift, right = self.lift, self.lifted[block]
        left = mirrored(right[missing])

        def compute(start: int, stop: int) -> None:
            whole = len(missing) == len(block)
            values = np.matmul(left[start:stop], right.T, out=K[start:stop] if whole else None)
            apply(values.ravel(), lift.function, lift.degree)
            if not whole:
                K[missing[start:stop]] = values

        self._run(compute, len(missing), len(block) * (right.shape[1] + 20))
        return K

    def subtract(self, gradient: Array, moved: Array, change: Array, again: Array) -> None:
        """gradient -= K[:, moved] @ change. `again` marks the rows likely to be wanted again."""
        self.clock += 1
        slots = self.slot[moved]
        hit = slots >= 0
        self.used[slots[hit]] = self.clock
        cached, cached_change = slots[hit], change[hit]
        new, weights = moved[~hit], -change[~hit, None]
        homes = self._admit(new, (again | self.seen[moved])[~hit] | (not self.cheap))
        self.seen[moved] = True
        if self.lift is None:
            _subtract_rows(self.store, cached, cached_change, gradient, 0, len(gradient))
            self._add_generic(gradient, new, weights[:, 0], homes)
            return

        lift, width = self.lift, self.lifted.shape[1] + 20
        step = max(1, int(WORK_PER_CALL / (width * len(gradient))))
        for first in range(0, max(1, len(new)), step):
            part = slice(first, first + step)
            fixed = (mirrored(self.lifted[new[part]]), weights[part], homes[part], self.store)

            def update(start: int, stop: int, fixed: Any = fixed, first: int = first) -> None:
                if first == 0:
                    _subtract_rows(self.store, cached, cached_change, gradient, start, stop)
                sums = gradient[None, :]
                accumulate(*fixed, self.lifted, sums, start, stop, lift.function, lift.degree)

            self._run(update, len(gradient), len(fixed[0]) * width + 10 * len(cached))

    def keep(self, kept: Array) -> None:
        """Forget all but those points. Shorter rows let more of them fit."""
        slots = self.slot[kept]
        owners = np.flatnonzero(slots >= 0)
        owners = owners[np.argsort(slots[owners])]
        _compress(self.memory, len(self.points), slots[owners], kept)
        self.points, self.seen, self.lifted = self.points[kept], self.seen[kept], self.lifted[kept]
        self._lay_out(owners)

    def _lay_out(self, owners: Array) -> None:
        n = len(self.points)
        capacity = min(n, len(self.memory) // n)
        self.store = self.memory[: capacity * n].reshape(capacity, n)
        self.slot, self.owner = np.full(n, -1), np.full(capacity, -1)
        self.slot[owners], self.owner[: len(owners)] = np.arange(len(owners)), owners
        self.used, self.clock = 1 * (self.owner >= 0), 1

    def _admit(self, new: Array, wanted: Array) -> Array:
        """A slot for each wanted row while there are any to spare, and -1 for the rest."""
        homes, chosen = np.full(len(new), -1), np.flatnonzero(wanted)
        if len(chosen):
            spare = np.argsort(self.used, kind="stable")[: len(chosen)]
            spare = spare[self.used[spare] < self.clock]
            chosen, evicted = chosen[: len(spare)], self.owner[spare]
            self.slot[evicted[evicted >= 0]] = -1
            homes[chosen] = self.slot[new[chosen]] = spare
            self.owner[spare], self.used[spare] = new[chosen], self.clock
        return homes

    def _run(self, work: Any, size: int, cost_each: float) -> None:
        if size * cost_each < WORTH_SHARING:
            work(0, size)
        else:
            self.parallel_for(work, size, 32)

    def _generic(self, rows: Array, columns: Array) -> Array:
        return self.K.kernel.against(self.K.X[self.points[rows]], self.K.X, columns)

    def _add_generic(self, gradient: Array, new: Array, weights: Array, homes: Array) -> None:
        """For kernels that only Python can evaluate. They may not be safe in threads."""
        stored = homes >= 0
        for start in range(0, len(gradient) if len(new) else 0, 2048):
            columns = slice(start, start + 2048)
            values = self._generic(new, self.points[columns])
            gradient[columns] += weights @ values
            self.store[homes[stored], columns] = values[stored]


class TwiceRows:
    """The same for regression, where a point's two variables share one row and one column."""

    def __init__(self, K: TwiceGram, variables: Array, *others: Any) -> None:
        points, self.place = np.unique(K.points[variables], return_inverse=True)
        self.rows = Rows(K.once, points, *others)

    def among(self, block: Array) -> Array:
        return self.rows.among(self.place[block])

    def subtract(self, gradient: Array, moved: Array, change: Array, again: Array) -> None:
        points, which = np.unique(self.place[moved], return_inverse=True)
        added = np.zeros(len(self.rows.points))
        self.rows.subtract(added, points, np.bincount(which, change), np.bincount(which, again) > 0)
        gradient += added[self.place]

    def keep(self, kept: Array) -> None:
        points, self.place = np.unique(self.place[kept], return_inverse=True)
        self.rows.keep(points)


@jit
def _subtract_rows(
    store: Array, slots: Array, change: Array, gradient: Array, start: int, stop: int
) -> None:
    for first in range(start, stop, 2048):  # a stretch of the gradient stays in the fastest cache
        target = gradient[first : min(first + 2048, stop)]
        for i in range(len(slots)):
            row, weight = store[slots[i], first:], change[i]
            for k in range(len(target)):
                target[k] -= weight * row[k]


@jit
def gather(store: Array, slots: Array, block: Array, K: Array) -> None:
    for i in range(len(slots)):
        if slots[i] >= 0:
            row, target = store[slots[i]], K[i]
            for k in range(len(block)):
                target[k] = row[np.uint64(block[k])]


@jit
def _compress(memory: Array, width: int, slots: Array, kept: Array) -> None:
    """Pack those rows and columns to the front. Both ascend, so nothing unread is overwritten."""
    for i in range(len(slots)):
        row, target = memory[slots[i] * width :], memory[i * len(kept) :]
        for k in range(len(kept)):
            target[k] = row[np.uint64(kept[k])]
