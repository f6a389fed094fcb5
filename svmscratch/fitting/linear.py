"""From a LinearSpec and data to the weights of `LinearSVC` or `LinearSVR`.

These are LIBLINEAR's SVMs: the intercept is the weight of a constant feature, and more than two
classes are fitted one against the rest, or all together by Crammer and Singer's method.

X is a float64 array or CSR array of finite values, and no weight is negative. X is not written to.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch._utils.progress import Progress
from svmscratch._utils.threads import ONE_BLAS_THREAD, thread_pool
from svmscratch.formulations import MulticlassProblem
from svmscratch.solvers.fast.regularised.problem import Features, LinearProblem

# Sparse X is made dense if it has at most this many entries for each stored value. That takes at
# most twice the memory.
ENTRIES_PER_VALUE = 3
# With fewer values than this in X, threads would spend their time waiting for Python's lock.
FEWEST_VALUES_FOR_THREADS = 200_000


@dataclass(frozen=True)
class LinearSpec:
    """A linear SVM without its data, and when its solver stops."""

    C: float = 1.0
    squared: bool = False
    l1: bool = False
    epsilon: float | None = None  # None makes it a classifier.
    constant: float = 0.0  # the value of the intercept's feature, or 0 for no intercept
    dual: bool | None = None  # whether to start on the dual, where there is a choice
    tol: float = 1e-4  # the duality gap that is good enough, as a share of the objective
    max_iter: int = 1000


@dataclass(frozen=True, eq=False)
class LinearFit:
    """The weights and intercept of each score, and the iterations and relative gap of each SVM."""

    w: Array
    b: Array
    iterations: Array
    gaps: Array


def fit_regression(spec: LinearSpec, X: Matrix, y: Array, weights: Array) -> LinearFit:
    """One SVM, in which a row's weight multiplies its C."""
    return _fit_each(spec, X, 1, lambda _: (y, weights))


def fit_one_against_rest(
    spec: LinearSpec, X: Matrix, labels: Array, weights: Array, class_weights: Array
) -> LinearFit:
    """An SVM for each class, or just the second's if there are two. `labels` count from 0.

    As in LIBLINEAR, with more than two classes a class's weight counts only in its own SVM.
    """
    if len(class_weights) == 2:
        y = np.where(labels == 1, 1.0, -1.0)
        return fit_regression(spec, X, y, weights * class_weights[labels])

    def against_rest(k: int) -> tuple[Array, Array]:
        is_own = labels == k
        return np.where(is_own, 1.0, -1.0), np.where(is_own, class_weights[k] * weights, weights)

    return _fit_each(spec, X, len(class_weights), against_rest)


def fit_crammer_singer(
    spec: LinearSpec, X: Matrix, labels: Array, weights: Array, class_weights: Array
) -> LinearFit:
    """One SVM with a score for each class, or their difference if there are two.

    It has the hinge and the L2 penalty, whatever the spec says.
    """
    from svmscratch.fitting.crammer_singer import solve_to_gap  # This loads Numba.

    prepared = _Prepared(X, spec.constant)
    weights = weights * class_weights[labels]
    problem = MulticlassProblem(prepared.features.matrix, labels, spec.C, sample_weight=weights)
    with ONE_BLAS_THREAD, np.errstate(all="ignore"):
        run = solve_to_gap(problem, spec.tol, spec.max_iter)
    w = run.w[1:] - run.w[:1] if len(run.w) == 2 else run.w
    return LinearFit(
        *prepared.weights_and_intercepts(w), np.array([run.iterations]), np.array([run.gap])
    )


def _fit_each(
    spec: LinearSpec,
    X: Matrix,
    count: int,
    targets_and_weights: Callable[[int], tuple[Array, Array]],
) -> LinearFit:
    """Fit that many SVMs to the same rows, on several threads if they are large."""
    from svmscratch.solvers.fast.regularised.solve import solve  # This loads Numba.

    prepared = _Prepared(X, spec.constant)
    w = np.zeros((count, prepared.features.shape[1]))
    iterations = np.zeros(count, dtype=int)
    gaps = np.zeros(count)

    def fit_one(k: int, progress: Progress) -> None:
        y, weights = targets_and_weights(k)
        problem = _problem(spec, prepared.features, y, spec.C * weights)
        if problem is None:
            return
        run = solve(problem, spec.tol, spec.max_iter, spec.dual, progress)
        w[k] = run.w
        iterations[k] = run.iterations
        gaps[k] = run.gap

    _for_each(fit_one, count, serial=count == 1 or X.size < FEWEST_VALUES_FOR_THREADS)
    return LinearFit(*prepared.weights_and_intercepts(w), iterations, gaps)


def _problem(spec: LinearSpec, features: Features, y: Array, C: Array) -> LinearProblem | None:
    """The problem on the rows that have a cost. If none has, there is none, and w is 0."""
    if not C.all():
        rows = np.flatnonzero(C)
        if len(rows) == 0:
            return None
        features = Features(features.X[rows], features.constant)
        y = y[rows]
        C = C[rows]
    return LinearProblem(features, y, C, spec.squared, spec.l1, spec.epsilon)


def _for_each(work: Callable[[int, Progress], None], count: int, serial: bool) -> None:
    """Call work(k, progress) for each k. After Ctrl-C, `progress` raises in the other threads."""
    stopped = threading.Event()

    def progress(*_: object) -> None:
        if stopped.is_set():
            raise CancelledError

    def piece(start: int, stop: int) -> None:
        for k in range(start, stop):
            work(k, progress)

    with ONE_BLAS_THREAD, thread_pool(serial) as parallel_for:
        try:
            parallel_for(piece, count, 1)
        finally:
            stopped.set()


class _Prepared:
    """X as the solvers take it: with the constant feature, and without many empty columns."""

    def __init__(self, X: Matrix, constant: float) -> None:
        n, self.d = X.shape
        self.constant = constant
        self.columns: Array | slice = slice(None)  # those of the original X that are kept
        if is_sparse(X):
            is_used = np.zeros(self.d, dtype=bool)
            is_used[X.indices] = True
            if 0 < np.count_nonzero(is_used) < self.d / 2:
                self.columns = np.flatnonzero(is_used)
                X = X[:, self.columns]
            if n * X.shape[1] <= ENTRIES_PER_VALUE * X.nnz:
                X = X.toarray()
        self.features = Features(X, constant)

    def weights_and_intercepts(self, w: Array) -> tuple[Array, Array]:
        """Each row of w, as the weights of the original features and an intercept."""
        # In this order, a sparse matrix can multiply the transpose without copying it.
        weights = np.zeros((len(w), self.d), order="F")
        if not self.constant:
            weights[:, self.columns] = w
            return weights, np.zeros(len(w))
        weights[:, self.columns] = w[:, :-1]
        return weights, self.constant * w[:, -1]
