"""One fold of a grid search: its preprocessing, its SVMs, and their scores on the held-out rows."""

from dataclasses import dataclass, replace
from itertools import combinations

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
from svmscratch.solvers.path import values_along_C
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.solve import solve_quietly

# The steps allowed at each C, for each variable. Unless max_iter is given, a kernel gets as many as
# in `solve`. The linear kernel gets fewer, since `solve` has better ways to finish.
STEPS, STEPS_EACH, LINEAR_STEPS_EACH = 100_000, 2000, 200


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
        part, rest = data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))
        preprocessing = Preprocessing.fit(part, recipe.standardise)
        self.X, self.held = preprocessing.apply(part.observed), preprocessing.apply(rest.observed)
        self.y, self.truth, self.recipe, self.options = part.y, rest.y, recipe, options
        self.weights = recipe.row_weights(part, data)
        self.shared: SharedKernel | None = None
        self.reductions: list[Reduction] = []
        self.classes = np.zeros(0) if recipe.regress else part.classes
        members = [self.y == label for label in self.classes]
        self.pairs = list(combinations(range(len(members)), 2))
        self.parts = [np.flatnonzero(members[a] | members[b]) for a, b in self.pairs]
        self.parts = self.parts or [np.arange(len(self.y))]

    def share(self, kind: Kernel) -> None:
        """Prepare what the cells of this kind of kernel have in common."""
        recipe, progress = self.recipe, self.options.progress
        self.shared = SharedKernel(kind, self.X, self.held, recipe.intercept, progress)
        for rows in self.parts:  # The dual's vectors do not depend on the points, so copy none.
            progress("Pairs of classes", len(self.reductions), len(self.parts))
            nowhere = np.zeros((len(rows), 1))
            problem = recipe.problem(nowhere, self.y[rows], self.weights[rows], 1.0, Linear())
            self.reductions.append(Reduction(problem))

    def losses(self, kernel: Kernel, Cs: Array) -> Array:
        """For each C that was reached, each held-out row's squared error, or 1 if misclassified."""
        K = self.shared and self.shared.matrix(kernel)
        if self.recipe.regress:
            return (self._values(0, kernel, K, Cs) - self.truth) ** 2
        votes = np.zeros((len(self.classes), len(Cs), len(self.truth)), dtype=np.int16)
        for part, (first, second) in enumerate(self.pairs):
            later = self._values(part, kernel, K, Cs) >= 0  # The class that sorts last is positive.
            Cs, votes = Cs[: len(later)], votes[:, : len(later)]
            votes[first] += ~later
            votes[second] += later
        return self.classes[votes.argmax(axis=0)] != self.truth

    def _values(self, part: int, kernel: Kernel, K: Array | None, Cs: Array) -> Array:
        """One SVM's f on the held-out rows, for each C up to the first that falls short."""
        values, linear = np.zeros((0, len(self.truth))), isinstance(kernel, Linear)
        if K is not None:
            reduction, rows, options = self.reductions[part], self.parts[part], self.options
            if len(rows) < len(K):
                K = submatrix(K, rows, np.append(rows, np.arange(len(K), K.shape[1])))
            n = reduction.dual.n
            limit = LINEAR_STEPS_EACH * n if linear else STEPS + STEPS_EACH * n
            settings = Settings(options.tol or 0.0, options.max_iter or limit, options.progress)
            values = values_along_C(reduction, K, Cs, settings)
        if (K is None or linear) and len(values) < len(Cs):
            values = np.vstack([values, *self._solved_singly(part, kernel, Cs[len(values) :])])
        return values[np.logical_and.accumulate(np.isfinite(values).all(axis=1))]

    def _solved_singly(self, part: int, kernel: Kernel, Cs: Array) -> list[Array]:
        """The same by `solve`, which needs no whole kernel matrix."""
        rows, options, found = self.parts[part], self.options, []
        for C in Cs.tolist():
            problem = self.recipe.problem(self.X[rows], self.y[rows], self.weights[rows], C, kernel)
            try:
                solution = solve_quietly(problem, options)
                if solution.warning:
                    break
                found.append(solution.decision_function(self.held))
            except InputError:  # At this gamma the kernel overflows, or nu leaves no margin.
                break
            if len(rows) > TINY:  # On fewer, a start would choose the slow textbook SMO.
                options = replace(options, start=solution)
        return found
