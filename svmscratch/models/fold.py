"""One fold of a grid search: its preprocessing, its SVMs, and their scores on the held-out rows."""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise, starmap

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.base_problem import BaseProblem
from svmscratch.data import Dataset
from svmscratch.errors import InputError
from svmscratch.formulations import NuProblem, NuRegressionProblem, RegressionProblem
from svmscratch.kernels import Kernel, Linear
from svmscratch.models.preprocessing import Preprocessing
from svmscratch.models.shared_kernel import SharedKernel
from svmscratch.models.weights import ClassWeight, for_part, row_weights
from svmscratch.problem import Problem
from svmscratch.solvers.dual import Settings
from svmscratch.solvers.fast.stored import submatrix
from svmscratch.solvers.methods import TINY, Options
from svmscratch.solvers.path import solve_path
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.solve import solve_quietly

# The steps allowed at each C, for each variable. Unless max_iter is given, a kernel gets about as
# many as in `solve`. The linear kernel gets fewer, since `solve` has other ways to finish it.
STEPS_EACH, LINEAR_STEPS_EACH = 2000, 200
FEWEST_COUNTED = 200  # A smaller problem gets the steps of one with this many variables.


@dataclass(frozen=True)
class Recipe:
    """All that is the same in every cell of the grid."""

    regress: bool
    nu: float | None
    epsilon: float
    intercept: bool
    class_weight: ClassWeight
    standardise: bool

    def problem(self, X: Matrix, y: Array, weights: Array, C: float, kernel: Kernel) -> BaseProblem:
        if self.regress and self.nu is None:
            return RegressionProblem(X, y, C, self.epsilon, kernel, self.intercept)
        if self.nu is None:
            return Problem(X, y, C, kernel, self.intercept, weights)
        if self.regress:
            return NuRegressionProblem(X, y, C, self.nu, kernel)
        return NuProblem(X, y, self.nu, kernel, weights)

    def row_weights(self, part: Dataset, whole: Dataset) -> Array:
        if self.regress:
            return np.ones(len(part.y))
        return row_weights(part, for_part(part, whole, self.class_weight))


class Fold:
    """The rows that `held` marks are scored, and nothing is learnt from them."""

    def __init__(self, data: Dataset, held: Array, recipe: Recipe, options: Options) -> None:
        rows = np.flatnonzero(~held)
        if not recipe.regress:
            rows = rows[np.argsort(data.y[rows], kind="stable")]
        part, rest = data.take(rows), data.take(np.flatnonzero(held))
        preprocessing = Preprocessing.fit(part, recipe.standardise)
        self.X, self.held = preprocessing.apply(part.observed), preprocessing.apply(rest.observed)
        self.y, self.truth, self.recipe, self.options = part.y, rest.y, recipe, options
        self.weights = recipe.row_weights(part, data)
        self.shared: SharedKernel | None = None
        self.reductions: list[Reduction] = []

        # Each class lies together, so an SVM's rows are two slices, or in a regression one.
        self.svms: list[tuple[slice, ...]] = [(slice(0, len(rows)),)]
        if not recipe.regress:
            self.classes, starts = np.unique(self.y, return_index=True)
            self.svms = list(combinations(starmap(slice, pairwise([*starts, len(rows)])), 2))

    def share(self, kind: Kernel) -> None:
        """Prepare what the cells of this kind of kernel have in common."""
        recipe, progress = self.recipe, self.options.progress
        self.shared = SharedKernel(kind, self.X, self.held, recipe.intercept, progress)
        for rows in map(self._rows, range(len(self.svms))):
            progress("Pairs of classes", len(self.reductions), len(self.svms))
            nowhere = np.zeros((len(rows), 1))  # `solve_path` does not read the points.
            problem = recipe.problem(nowhere, self.y[rows], self.weights[rows], 1.0, Linear())
            self.reductions.append(Reduction(problem))

    def losses(self, kernel: Kernel, Cs: Array) -> Array:
        """For each C that was reached, each held-out row's squared error, or 1 if misclassified."""
        K = None if self.shared is None else self.shared.matrix(kernel)
        if self.recipe.regress:
            return (self._values(0, kernel, K, Cs) - self.truth) ** 2
        votes = np.zeros((len(self.classes), len(Cs), len(self.truth)), dtype=np.int16)
        for svm, (first, second) in enumerate(combinations(range(len(self.classes)), 2)):
            later = self._values(svm, kernel, K, Cs) >= 0  # The class that sorts last is positive.
            Cs, votes = Cs[: len(later)], votes[:, : len(later)]
            votes[first] += ~later
            votes[second] += later
        return self.classes[votes.argmax(axis=0)] != self.truth

    def _rows(self, svm: int) -> Array:
        return np.concatenate([np.arange(part.start, part.stop) for part in self.svms[svm]])

    def _values(self, svm: int, kernel: Kernel, K: Array | None, Cs: Array) -> Array:
        """One SVM's f on the held-out rows, for each C up to the first that falls short."""
        values, linear = np.zeros((0, len(self.truth))), isinstance(kernel, Linear)
        if K is not None:
            values = self._along_path(svm, K, Cs, LINEAR_STEPS_EACH if linear else STEPS_EACH)
        if (K is None or linear) and len(values) < len(Cs):
            values = np.vstack([values, *self._one_by_one(svm, kernel, Cs[len(values) :])])
        return values[np.logical_and.accumulate(np.isfinite(values).all(axis=1))]

    def _along_path(self, svm: int, K: Array, Cs: Array, steps_each: int) -> Array:
        reduction, rows, options = self.reductions[svm], self._rows(svm), self.options
        limit = options.max_iter or steps_each * max(reduction.dual.n, FEWEST_COUNTED)
        own = K if len(rows) == len(K) else submatrix(K, rows, rows)
        settings = Settings(options.tol or 0.0, limit, options.progress)
        betas, values = solve_path(reduction, own, Cs, settings)
        for part in self.svms[svm]:
            across = K[part, len(K) :]
            values, betas = values + betas[:, : len(across)] @ across, betas[:, len(across) :]
        return values

    def _one_by_one(self, svm: int, kernel: Kernel, Cs: Array) -> list[Array]:
        """The same by `solve`, which needs no whole kernel matrix."""
        rows, options, found = self._rows(svm), self.options, []
        for C in Cs.tolist():
            problem = self.recipe.problem(self.X[rows], self.y[rows], self.weights[rows], C, kernel)
            try:
                solution = solve_quietly(problem, options)
                if solution.warning:
                    break
                found.append(solution.decision_function(self.held))
            except InputError:  # At this gamma the kernel overflows, or nu leaves no margin.
                break
            if len(rows) > TINY:  # On fewer, a start could choose the slow textbook SMO.
                options = replace(options, start=solution)
        return found
