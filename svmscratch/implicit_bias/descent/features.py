"""Any Problem as points z_i in a space of features, where descent trains a linear model.

With the linear kernel the features are the columns of X, and with another they come from
`kernel_factor.py`. An intercept is not a feature: it is not penalised, so the loss is minimised
over it before each step instead.
"""

from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.kernel_factor import kernel_factor
from svmscratch.implicit_bias.descent.losses import Loss, loss_named
from svmscratch.implicit_bias.descent.points import (
    check_descent_problem,
    sample_weights,
    scaled_rows,
)
from svmscratch.problem import Problem, classifier
from svmscratch.solution import Solution


@dataclass(frozen=True, eq=False)
class Features:
    """A Problem's points as descent sees them. With a kernel, x_i is row i of K's factor F."""

    Z: Matrix  # y_i (x_i - centre), for each of problem.rows
    signs: Array | None  # y_i, if there is an intercept
    centre: Array  # With an intercept, b absorbs any shift, and centred points allow longer steps.
    kernel_error: float  # the largest entry of |K - F F^T|, and never less than K's own rounding

    def weights(self, solution: Solution) -> Array:
        """The SVM's w in these features."""
        if solution.w is not None:
            return solution.w
        alpha = solution.alpha[solution.problem.rows]
        # The centre drops out, because sum(alpha y) = 0 whenever there is one.
        return self.Z.T @ alpha


def features(problem: Problem) -> Features:
    """The points z_i for that problem. With an intercept, dense data is centred first."""
    check_descent_problem(problem)
    if problem.linear:
        X = problem.X[problem.rows]
        kernel_error = 0.0
    else:
        X, kernel_error = kernel_factor(problem)
    centre = np.zeros(X.shape[1])
    if problem.intercept and not is_sparse(X):
        centre = np.average(X, axis=0, weights=sample_weights(problem))
        X = X - centre
    y = problem.signs[problem.rows]
    return Features(scaled_rows(X, y), y if problem.intercept else None, centre, kernel_error)


def loss_on(problem: Problem, loss: str | CustomLoss) -> Loss:
    """That loss on `problem.rows`, with their weights, and minimised over any intercept."""
    signs = problem.signs[problem.rows] if problem.intercept else None
    return loss_named(loss, signs, sample_weights(problem))


def problem_of(solution: Solution) -> Problem:
    """The Problem of a Solution, which must be a classifier's."""
    if not isinstance(solution, Solution):
        raise InputError(
            f"Expected a Solution, not {type(solution).__name__}. "
            "Get one with solve(Problem(X, y))."
        )
    return classifier(solution.problem, "The theory of implicit bias")


def hard_margin_problem(solution: Solution) -> Problem:
    """The Problem of a Solution, which must be one that descent converges to."""
    problem = problem_of(solution)
    if not problem.hard_margin:
        raise InputError(
            f"Gradient descent converges to the hard-margin SVM, but this is a soft margin "
            f"(C = {problem.C:g}). Solve the same Problem with C=math.inf instead."
        )
    return problem
