"""Scoring every cell of a grid in every fold, on as many cores as memory allows.

A job is one fold and one kernel, for every C. Each thread takes the next job as it comes free, and
a fold is prepared when its first job is taken, so no more folds are held than there are threads.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.progress import Progress
from svmscratch._utils.threads import thread_count, thread_pool
from svmscratch.errors import InputError
from svmscratch.fitting.fit import fit_path
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import Kernel, Linear, Precomputed
from svmscratch.multiclass import Classifier
from svmscratch.solvers.methods import Options

# The megabytes that the threads' kernel rows may take between them, unless cache_size is more.
ROWS_MEGABYTES = 1200
# The Cs share the held-out rows' kernel values, which are computed this many at a time.
HELD_OUT_VALUES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Fold:
    """One fold's training rows and held-out rows, ready for the SVM."""

    X: Matrix
    y: Array
    weights: Array
    held_X: Matrix
    held_y: Array
    epsilon: float  # A regression's default depends on the training rows.

    def losses(self, specs: Sequence[Spec], options: Options) -> Array:
        """A row for each spec, of the held-out rows' squared errors, or which are misclassified.

        The specs differ only in C. The result ends before the first that falls short.
        """
        specs = [replace(spec, epsilon=self.epsilon) for spec in specs]
        models = []
        # At some gammas the kernel overflows, or nu leaves no margin.
        with suppress(InputError):
            for fit in fit_path(specs, self.X, self.y, self.weights, options):
                if fit.warnings:
                    break
                models.append(fit.model)
        losses = np.zeros((len(models), len(self.held_y)))
        kernel = specs[0].kernel
        shares_values = len(models) > 1 and not isinstance(kernel, Linear)
        if shares_values:
            n = len(self.y)
            models = [replace(model, kernel=Precomputed(), features=n) for model in models]

        step = max(1, HELD_OUT_VALUES_AT_ONCE // len(self.y))
        try:
            for start in range(0, len(self.held_y), step):
                rows = slice(start, start + step)
                points = self.held_X[rows]
                if shares_values:
                    points = kernel.against(points, self.X, slice(None))
                for row, model in enumerate(models):
                    if isinstance(model, Classifier):
                        losses[row, rows] = model.predict(points) != self.held_y[rows]
                    else:
                        losses[row, rows] = (model.values(points) - self.held_y[rows]) ** 2
        except InputError:  # A held-out row's values overflow.
            return losses[:0]
        return losses


class _Stopped(Exception):
    """Another thread failed, or was interrupted."""


Job = tuple[int, Fold, int]  # a fold's number, the Fold, and the grid's column for a kernel


class GridSearch:
    """The state that the threads of one search share.

    Every cell is `spec` with one of the kernels and one of the Cs. `prepare` makes the Fold that
    holds out the rows marked in its argument.
    """

    def __init__(
        self,
        spec: Spec,
        kernels: Sequence[Kernel],
        Cs: Array,
        y: Array,
        fold_of_row: Array,
        prepare: Callable[[Array], Fold],
        options: Options,
    ) -> None:
        self.specs = [[replace(spec, kernel=k, C=C) for C in Cs.tolist()] for k in kernels]
        self.fold_of_row = fold_of_row
        self.prepare = prepare
        self.progress: Progress = options.progress
        self.losses = np.zeros((fold_of_row.max() + 1, len(Cs), len(kernels)))
        # For each kernel, how many of the Cs have met the tolerance in every fold so far.
        self.Cs_reached = [len(Cs)] * len(kernels)

        self.calling_thread = threading.current_thread()
        self.stop = threading.Event()
        self.jobs_lock = threading.Lock()
        self.results_lock = threading.Lock()
        self.jobs_done = 0
        self.jobs_reported = -1

        # The Cs share kernel rows only if a thread has room for the matrix of its largest SVM.
        points = max(_largest_svm(spec, y[fold_of_row != k]) for k in range(len(self.losses)))
        self.megabytes_each = 8 * (points + 1) ** 2 / 2**20  # A float64 takes 8 bytes.
        megabytes = max(ROWS_MEGABYTES, options.cache_size)
        threads_that_fit = int(megabytes / self.megabytes_each)
        self.shares_rows = threads_that_fit > 0
        if self.shares_rows:
            self.threads = min(thread_count(), threads_that_fit)
        elif isinstance(kernels[0], Linear):
            self.threads = thread_count()
        else:  # The solver of large duals itself uses all the cores.
            self.threads = 1
        self.options = replace(
            options, progress=self._checkpoint, cache_size=megabytes / self.threads, searching=True
        )

    def run(self, row_weights: Array) -> Array:
        """The weighted sum of held-out losses by fold, C and kernel. NaN if a cell fell short."""
        jobs = self._jobs()

        def work(start: int, stop: int) -> None:
            """Take jobs until none is left. The range that `parallel_for` gives is not needed."""
            try:
                with suppress(_Stopped):
                    while self._do_next(jobs, row_weights):
                        pass
            except BaseException:
                self.stop.set()
                raise

        with thread_pool() as parallel_for:
            # Any compiling is done by this thread, which Ctrl-C can stop.
            self._do_next(jobs, row_weights)
            try:
                parallel_for(work, self.threads, 1)  # This calls `work` once in each thread.
            finally:
                self.stop.set()
        for column, reached in enumerate(self.Cs_reached):
            self.losses[:, reached:, column] = np.nan
        return self.losses

    def _jobs(self) -> Iterator[Job]:
        for k in range(len(self.losses)):
            self._checkpoint()
            fold = self.prepare(self.fold_of_row == k)
            for column in range(len(self.specs)):
                yield k, fold, column

    def _do_next(self, jobs: Iterator[Job], row_weights: Array) -> bool:
        """Run the next job and record its losses. Return whether there was one."""
        with np.errstate(all="ignore"):  # A kernel that overflows makes its cells fall short.
            with self.jobs_lock:
                job = next(jobs, None)
            if job is None:
                return False
            k, fold, column = job
            specs = self.specs[column][: self.Cs_reached[column]]
            losses = fold.losses(specs, self.options) if specs else np.zeros((0, len(fold.held_y)))
        weights = row_weights[self.fold_of_row == k]
        with self.results_lock:
            self.losses[k, : len(losses), column] = losses @ weights
            self.Cs_reached[column] = min(self.Cs_reached[column], len(losses))
            self.jobs_done += 1
        self._checkpoint()
        return True

    def _checkpoint(self, *solver_progress: object) -> None:
        """Stop if another thread failed, and report progress. Every long loop calls this.

        The user's `progress` is only ever called from the thread that started the search.
        """
        if self.stop.is_set():
            raise _Stopped
        in_calling_thread = threading.current_thread() is self.calling_thread
        if in_calling_thread and self.jobs_reported != self.jobs_done:
            self.jobs_reported = self.jobs_done
            jobs = len(self.losses) * len(self.specs)
            self.progress("Searching the grid", self.jobs_reported, jobs)


def _largest_svm(spec: Spec, y: Array) -> int:
    """How many of those rows the largest SVM has: those of the two largest classes, or all."""
    if spec.task != "classify":
        return len(y)
    return int(np.sort(np.unique_counts(y).counts)[-2:].sum())
