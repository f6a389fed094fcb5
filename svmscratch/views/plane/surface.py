"""The values of f on a grid over the plane, from which its level curves are traced."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svmscratch._numerics.kernel_sums import scores_of
from svmscratch._numerics.size_of_f import is_constant
from svmscratch._utils.arrays import Array, dense
from svmscratch.base_problem import BaseProblem
from svmscratch.kernels import RBF, Polynomial
from svmscratch.solution import Solution
from svmscratch.views.plane.coordinates import Plane
from svmscratch.views.plane.window import Window

# The points along each side of the grid for a still figure. Its curves then look smooth in print.
STILL_GRID = 160


@dataclass(frozen=True, eq=False)
class Surface:
    """A function on a grid: `values[i, j]` is its value at the point (x[j], y[i])."""

    x: Array
    y: Array
    values: Array

    def crosses(self, level: float) -> bool:
        """Whether the function is below that level somewhere on the grid, and above it too."""
        return bool(self.values.min() < level < self.values.max())

    def coarser(self, stride: int) -> Self:
        """The same function on every `stride`-th line of the grid."""
        return type(self)(self.x[::stride], self.y[::stride], self.values[::stride, ::stride])


def constant_value(solution: Solution) -> float | None:
    """The value of f if it is the same at every x, and otherwise None.

    Usually that means w = 0. But a polynomial kernel has a feature that is the same for every x,
    and w may lie along that one alone, as a one-class SVM's often does.
    """
    if solution.constant:
        return solution.b
    problem = solution.problem
    kernel = problem.kernel
    if not isinstance(kernel, Polynomial) or kernel.coef0 == 0:
        return None
    # The origin has that feature and no other. A term there takes it out of w, and leaves the rest.
    origin = np.zeros((1, problem.d))
    X = np.vstack([dense(problem.X), origin])
    beta = np.append(solution.beta, -solution.beta.sum())
    tol = 0.0 if solution.exact else solution.tol or 0.0
    if not is_constant(kernel, X, np.arange(len(X)), beta, None, problem.unit, tol):
        return None
    return float(solution.decision_function(origin)[0])


def f_in_plane(solution: Solution, plane: Plane, window: Window) -> Surface:
    """f over a window of the plane that `plane_of` gave for this solution."""
    if plane.slope is not None:
        return f_in_projection(plane.slope, window)
    return f_on_grid(solution, *window.grid(STILL_GRID, STILL_GRID))


def f_in_projection(slope: float, window: Window) -> Surface:
    """In a projection f is `slope` times the first coordinate, so the corners are grid enough."""
    x, y = window.grid(2, 2)
    return Surface(x, y, np.array([slope * x, slope * x]))


def f_on_grid(solution: Solution, x: Array, y: Array) -> Surface:
    """f at every point (x[j], y[i]), for a problem with two features."""
    constant = constant_value(solution)
    if constant is not None:  # f varies only by rounding error, which level curves would trace.
        return Surface(x, y, np.full((len(y), len(x)), constant))
    if solution.w is not None:
        values = solution.w[0] * x + solution.w[1] * y[:, None]
    else:
        values = kernel_sums_on_grid(solution.problem, solution.beta, x, y)
    return Surface(x, y, values + solution.b)


def leads_on_grid(W: Array, x: Array, y: Array) -> list[Surface]:
    """For each class of a multiclass SVM on two features, its score less the best of the others.

    That lead is positive in the class's region, and 1 on its margin.
    """
    scores = np.array([w[0] * x + w[1] * y[:, None] for w in W])
    second, first = np.sort(scores, axis=0)[-2:]
    return [Surface(x, y, own - np.where(own == first, second, first)) for own in scores]


def residual_on_grid(solution: Solution, x: Array, y: Array) -> Surface:
    """y - f(x), for a regression on one feature.

    Its level curve at 0 is the graph of f, and those at -epsilon and epsilon are the tube's edges.
    """
    return Surface(x, y, y[:, None] - solution.decision_function(x[:, None]))


def kernel_sums_on_grid(problem: BaseProblem, beta: Array, x: Array, y: Array) -> Array:
    """The sum over the rows of beta * k(row, point), with a row for each y of the grid."""
    kernel = problem.kernel
    if isinstance(kernel, RBF):
        # exp(-gamma (dx^2 + dy^2)) is exp(-gamma dx^2) exp(-gamma dy^2), so the kernel is needed
        # only along each axis, and not at every point of the grid.
        used = np.flatnonzero(beta)
        X = dense(problem.X[used])
        with np.errstate(over="ignore"):  # A distance that overflows gives k = 0, as it should.
            K_x = np.exp(-kernel.gamma * (x[:, None] - X[:, 0]) ** 2)
            K_y = np.exp(-kernel.gamma * (y[:, None] - X[:, 1]) ** 2)
        return (K_y * beta[used]) @ K_x.T
    points = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return scores_of(kernel, points, problem.X, beta).reshape(len(y), len(x))
