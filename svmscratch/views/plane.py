"""The plane that a Solution is drawn in: the data's own, or a labelled projection."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, svds

from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch.data import Dataset
from svmscratch.kernels import Precomputed
from svmscratch.kkt import KKTReport, check_kkt
from svmscratch.solution import Solution

GRID = 160  # points along each side of the grid that a boundary is traced on


@dataclass(frozen=True)
class Plane:
    points: Array  # n by 2
    labels: tuple[str, str]
    # None in the data's own plane. In a projection, f(x) is this times the first coordinate.
    slope: float | None
    description: str


def plane_of(solution: Solution, data: Dataset | None = None) -> Plane:
    """A projection keeps f(x) on its first axis, so the boundary and the margins stay exact."""
    problem = solution.problem
    if problem.d == 2 and not isinstance(problem.kernel, Precomputed):
        first, second = data.feature_names if data else ("x0", "x1")
        return Plane(dense(problem.X), (first, second), None, "")
    f, w = solution.decision_values, solution.w
    if solution.constant:  # What is left of w is rounding, and has no direction.
        f, w = np.full(problem.n, solution.b), None
    slope, across, unit = 1.0, "decision value f(x)", np.zeros(problem.d)
    if w is not None and w.any():
        slope, across = 1 / solution.gamma, "signed distance from the boundary"
        unit = w / slope
    if problem.d == 1:
        other, label = np.arange(problem.n, dtype=float), "row"
    else:
        other = _widest_direction(problem.X, unit)
        label = "widest direction" + (" along the boundary" if unit.any() else " of the data")
    description = f"projected from {problem.d:,} dimensions" if problem.d > 2 else ""
    return Plane(np.column_stack([f / slope, other]), (across, label), slope, description)


def touching_rows(report: KKTReport) -> Array:
    """The rows on the margin whose alpha is 0. Where f is constant there is no margin to be on."""
    touching = (report.kinds == "touching") & (not report.solution.constant)
    return np.flatnonzero(touching)


def touching_at_the_end(run: Solution) -> Array:
    """The rows that end on the margin with alpha = 0, in the run's own answer or the final one."""
    no_alpha = (run.alpha == 0) | (run.raw.alpha == 0)
    return np.flatnonzero(check_kkt(run).on_margin & no_alpha & (not run.constant))


def padded(points: Array) -> tuple[Array, Array]:
    """The corners of a box around the points, with room to spare."""
    low, high = points.min(axis=0), points.max(axis=0)
    spare = np.where(high > low, 0.12 * (high - low), (high - low).max() / 2 or 1.0)
    return low - spare, high + spare


def to_scale(low: Array, high: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """The box grown to that shape, so that angles are true. A long thin one is left as it is."""
    if (high - low).max() >= 3 * (high - low).min():
        return low, high
    half = np.array(shape) * ((high - low) / shape).max() / 2
    return (low + high) / 2 - half, (low + high) / 2 + half


def on_grid(solution: Solution, low: Array, high: Array) -> Array:
    """f on a grid over that box, in the plane of two features."""
    if solution.constant:  # A level line would trace the rounding.
        return np.full((GRID, GRID), solution.b)
    across, up = np.meshgrid(*np.linspace(low, high, GRID).T)
    return solution.decision_function(np.column_stack([across.ravel(), up.ravel()])).reshape(
        GRID, GRID
    )


def _widest_direction(X: Matrix, unit: Array) -> Array:
    """Each row's coordinate on the first principal component, with `unit` projected out."""
    X = X if sparse.issparse(X) else X - X.mean(axis=0)
    size = abs(X).max() or 1.0
    scaled = X / size

    def forward(v: Array) -> Array:
        scores = scaled @ (v.ravel() - unit * (unit @ v.ravel()))
        return scores - scores.mean()

    def backward(u: Array) -> Array:
        v = scaled.T @ (u.ravel() - u.mean())
        return v - unit * (unit @ v)

    start = np.random.default_rng(0).normal(size=scaled.shape[1])
    if min(scaled.shape) < 3 or np.abs(forward(start)).max() < 1e-12:
        direction = backward(forward(start))
        return size * forward(direction / (np.linalg.norm(direction) or 1.0))
    operator = LinearOperator(scaled.shape, forward, backward, dtype=float)
    return size * forward(svds(operator, k=1, tol=1e-6, rng=0)[2][0])
