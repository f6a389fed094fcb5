"""Scoring every cell of a grid in every fold, on as many cores as memory allows.

A job is one fold and one kernel, for every C. Each thread takes the next job as it comes free, and
a fold is prepared when its first job is taken, so no more folds are held than there are threads.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress
from svmscratch._utils.threads import thread_count, thread_pool
from svmscratch.data import Dataset
from svmscratch.kernels import Kernel, Linear
from svmscratch.models.fold import Fold, Recipe
from svmscratch.solvers.methods import Options

# The megabytes that whole kernel matrices may take, unless cache_size is more.
MATRIX_MEGABYTES = 1200
MATRICES_EACH = 3  # A thread may hold a fold's distances, a kernel's values, and one pair's part.


class _Stopped(Exception):
    """Another thread failed, or was interrupted."""


class GridSearch:
    def __init__(
        self,
        data: Dataset,
        fold: Array,
        kernels: Sequence[Kernel],
        Cs: Array,
        recipe: Recipe,
        options: Options,
    ) -> None:
        self.data, self.fold, self.kernels, self.Cs, self.recipe = data, fold, kernels, Cs, recipe
        self.progress: Progress = options.progress
        self.options = replace(options, progress=self._checkpoint)
        self.row_weights = recipe.row_weights(data, data)
        self.losses = np.zeros((fold.max() + 1, len(Cs), len(kernels)))
        self.reached = [len(Cs)] * len(kernels)  # how many Cs have met tol in every fold so far
        self.caller, self.stop = threading.current_thread(), threading.Event()
        self.taking, self.recording = threading.Lock(), threading.Lock()
        self.done, self.shown = 0, -1

        values = len(fold) * (len(fold) - np.bincount(fold).min())
        self.megabytes_each = MATRICES_EACH * 8 * values / 2**20
        room = int(max(MATRIX_MEGABYTES, options.cache_size) / self.megabytes_each)
        self.whole_matrices, self.threads = room > 0, thread_count()
        if self.whole_matrices or not isinstance(kernels[0], Linear):
            # With no room, `solve` works from kernel rows, and itself uses all the cores.
            self.threads = min(self.threads, room or 1)

    def run(self) -> Array:
        """The weighted sum of held-out losses by fold, C and kernel. NaN if a cell fell short."""
        jobs = self._jobs()

        def work(start: int, stop: int) -> None:
            try:
                with suppress(_Stopped):
                    while self._do_next(jobs):
                        pass
            except BaseException:
                self.stop.set()
                raise

        with thread_pool() as parallel_for:
            self._do_next(jobs)  # Any compiling is done by this thread, which Ctrl-C can stop.
            try:
                parallel_for(work, self.threads, 1)
            finally:
                self.stop.set()
        for column, reached in enumerate(self.reached):
            self.losses[:, reached:, column] = np.nan
        return self.losses

    def _jobs(self) -> Iterator[tuple[int, Fold, int]]:
        for k in range(len(self.losses)):
            self._checkpoint()
            fold = Fold(self.data, self.fold == k, self.recipe, self.options)
            if self.whole_matrices:
                fold.share(self.kernels[0])
            for column in range(len(self.kernels)):
                yield k, fold, column
            del fold

    def _do_next(self, jobs: Iterator[tuple[int, Fold, int]]) -> bool:
        with np.errstate(all="ignore"):  # A kernel that overflows makes its cells fall short.
            with self.taking:
                job = next(jobs, None)
            if job is None:
                return False
            k, fold, column = job
            losses = fold.losses(self.kernels[column], self.Cs[: self.reached[column]])
        with self.recording:
            self.losses[k, : len(losses), column] = losses @ self.row_weights[self.fold == k]
            self.reached[column] = min(self.reached[column], len(losses))
            self.done += 1
        self._checkpoint()
        return True

    def _checkpoint(self, *solver_progress: object) -> None:
        """Every long loop calls this. The caller's `progress` stays in the caller's thread."""
        if self.stop.is_set():
            raise _Stopped
        if self.shown != self.done and threading.current_thread() is self.caller:
            self.shown = self.done
            self.progress("Searching the grid", self.shown, len(self.losses) * len(self.kernels))
