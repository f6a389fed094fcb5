"""From a MulticlassProblem to the DualQP that the solvers take, and from an Answer to a Solution.

The dual has a variable for each class of each row, with one class's variables after another's.
"""

import numpy as np

from svmscratch._numerics.size_of_f import size_of_f
from svmscratch._utils.arrays import Array
from svmscratch.base_problem import BaseProblem
from svmscratch.formulations import MulticlassProblem
from svmscratch.solution import Solution
from svmscratch.solvers.dual import Answer
from svmscratch.solvers.gram import ClassGram, Gram, SmallClassGram
from svmscratch.solvers.reduction import Reduction

# The features of a multiclass problem's variables are stored if they have up to this many entries.
# The most accurate polishing needs them, and very badly scaled data needs that.
MOST_STORED_FEATURES = 2_000_000


def reduction_of(problem: BaseProblem) -> Reduction:
    """The Reduction that suits this kind of problem."""
    if isinstance(problem, MulticlassProblem):
        return ClassReduction(problem)
    return Reduction(problem)


class ClassReduction(Reduction):
    """A Reduction in which a row's variables stay apart, as a column for each class."""

    problem: MulticlassProblem

    def spread(self, values: Array) -> Array:
        """A value for each of the problem's rows and classes, or 0 in a dropped row."""
        full = np.zeros((self.problem.sides, self.problem.n))
        full[:, self.rows] = values.reshape(-1, len(self.rows))
        return full.T

    def netted(self, beta: Array) -> Array:
        return beta

    def size(self, answer: Answer, gradient: Array) -> float:
        scores = self.spread(self.dual.p - gradient)
        return size_of_f(self.problem, scores, self.spread(answer.beta))

    def gradient(self, answer: Answer) -> Array:
        if answer.w is None or answer.gradient is not None:
            return super().gradient(answer)
        scores = self._W(answer) @ self.problem.X[self.rows].T
        return self.dual.p - scores.ravel()

    def function(self, answer: Answer) -> tuple[Array, float, Array]:
        """Each row's beta in each class, then b, which is 0, and then W."""
        # The classes' weights add up to 0, as each row's betas do. Rounding in large alphas can add
        # one vector to them all, which spoils the scores although no margin shows it.
        W = self._W(answer)
        return self.spread(answer.beta), 0.0, W - W.mean(axis=0)

    def _W(self, answer: Answer) -> Array:
        if answer.w is None:
            return (self.problem.X.T @ self.spread(answer.beta)).T
        return answer.w.reshape(self.problem.sides, -1)

    def _alpha(self, beta: Array) -> Array:
        """The wrong classes' -beta, scaled down in a row whose sum has passed C."""
        alpha = np.where(self.problem.is_own, 0.0, -beta)
        totals = self.problem.split(alpha)[0]
        too_large = totals > self.problem.bounds
        alpha[too_large] *= (self.problem.bounds[too_large] / totals[too_large])[:, None]
        return alpha

    def _warm_beta(self, earlier: Solution) -> Array:
        """The earlier answer's beta, in each row that is still at its place with its label."""
        problem = self.problem
        alpha = np.zeros(problem.is_own.shape)
        if earlier.alpha.shape[1:] == alpha.shape[1:]:
            shared = min(len(alpha), len(earlier.alpha))
            alpha[:shared] = earlier.alpha[:shared]
        within_bounds = self._alpha(-alpha)
        return self.variables(problem.beta(within_bounds).T)

    def _gram(self, rows: Array | slice, may_centre: bool) -> Gram:
        entries = self.problem.sides**2 * len(self.rows) * self.problem.d
        kind = SmallClassGram if entries <= MOST_STORED_FEATURES else ClassGram
        return kind(self.problem.X[rows], self.problem.sides)
