"""Coordinate descent on the primal of a linear SVM with the L1 penalty and the squared loss.

Each iteration holds fixed which rows have a loss. That leaves least squares with an L1 penalty,
which is a lasso, over a working set of features: those in use, and those that most want to be.
Coordinate descent solves it roughly, and a line search moves w towards its answer.

A lasso has the form of a regression's dual, with X's columns in place of its rows and epsilon = 1.
So the steps are those of `linear.py`. They are slow on correlated features, and so if they run out,
Newton steps on the features in use finish the lasso.
"""

import math

import numpy as np

from svmscratch._utils.arrays import NOISE, Array, Matrix, dense, is_sparse
from svmscratch.solvers.dual import DualQP, Settings
from svmscratch.solvers.fast.linear import Descent
from svmscratch.solvers.fast.regularised.hessian import (
    MOST_FACTORED,
    shifted_factor,
    solve_shifted,
    weighted_gram,
    weighted_rows,
)
from svmscratch.solvers.fast.regularised.losses import Losses
from svmscratch.solvers.fast.regularised.problem import LinearProblem
from svmscratch.solvers.fast.regularised.run import Run
from svmscratch.solvers.gram import LinearGram

# As many features may join the working set as are in use, or this many if that is more.
FEWEST_NEW_FEATURES = 200
# A lasso is solved until its KKT violation is this share of the SVM's.
VIOLATION_SHARE = 0.1
# Its coordinate descent takes at most this many epochs.
MOST_EPOCHS = 100
# Up to this many dense features, it pays to replace their rows by a square factor.
MOST_COMPRESSED = 500
# The Newton steps on one lasso may take about this many multiply-adds.
NEWTON_WORK = 1e9
# After this many iterations that lower neither the objective nor the violation, rounding has won.
MOST_IDLE_ITERATIONS = 5


def descend_primal(problem: LinearProblem, run: Run) -> None:
    """Go from w = 0 until the run is over, or rounding stops all progress."""
    n, d = problem.X.shape
    X = problem.X.tocsc() if is_sparse(problem.X) else problem.X
    w = np.zeros(d)
    losses = Losses(problem, np.zeros(n))
    objective = problem.C @ losses.distances() ** 2
    least_violation = math.inf
    idle_iterations = 0
    while idle_iterations < MOST_IDLE_ITERATIONS:
        # At the optimum this is sign(w_j) for a feature in use, and within 1 of 0 for any other.
        pull = X.T @ losses.beta
        violations = np.where(w == 0, np.abs(pull) - 1, np.abs(pull - np.sign(w)))
        violation = violations.max()
        if violation * np.abs(w).sum() <= 2 * run.tol * objective and w.any():
            run.offer(w, losses.beta)
        if run.over or not violation > 0:
            break

        features = _working_set(w, violations)
        columns = X if len(features) == d else X[:, features]
        old = w[features]
        A = _lasso_rows(columns, losses.curvatures)
        new = _solve_lasso(A, old, pull[features], VIOLATION_SHARE * violation, run)

        change = columns @ (new - old)
        step = 1.0  # Only a whole step leaves weights at exactly 0, so that is tried first.
        if not np.abs(new).sum() + problem.C @ losses.distances(change) ** 2 <= objective * (
            1 + NOISE
        ):
            # Along the way, the penalty is at most the straight line between its two ends.
            slope = (np.abs(new) - np.abs(old)).sum() - pull[features] @ (new - old)
            step = min(losses.best_step(change, slope, 0.0), 1.0) if slope < 0 else 0.0
        if step > 0:
            w[features] = old + step * (new - old)
            losses.move(change, step)
        run.count()

        last_objective = objective
        objective = np.abs(w).sum() + problem.C @ losses.distances() ** 2
        has_gained = objective < last_objective * (1 - NOISE) or violation < least_violation
        idle_iterations = 0 if has_gained else idle_iterations + 1
        least_violation = min(violation, least_violation)
    if run.gap > run.goal:
        run.offer(w, losses.beta)


def _working_set(w: Array, violations: Array) -> Array:
    """The features in use, and those of the others that violate the KKT conditions most."""
    in_use = np.flatnonzero(w != 0)
    new = np.flatnonzero((w == 0) & (violations > 0))
    most = max(len(in_use), FEWEST_NEW_FEATURES)
    if len(new) > most:
        new = new[np.argpartition(-violations[new], most)[:most]]
    return np.sort(np.concatenate([in_use, new]))


def _lasso_rows(columns: Matrix, curvatures: Array) -> Matrix:
    """A matrix A with a row for each of those columns, such that A A.T is the losses' Hessian."""
    if is_sparse(columns):
        A = columns.T.copy()
        A.data *= np.sqrt(curvatures)[A.indices]
        A.eliminate_zeros()
        return A
    rows = np.flatnonzero(curvatures > 0)
    if columns.shape[1] <= min(len(rows), MOST_COMPRESSED):
        hessian = weighted_gram(columns, rows, curvatures)
        return np.ascontiguousarray(shifted_factor(hessian, np.finfo(float).tiny).T)
    return np.ascontiguousarray(weighted_rows(columns, rows, curvatures).T)


def _solve_lasso(A: Matrix, old: Array, pull: Array, violation: float, run: Run) -> Array:
    """The v that minimises sum(|v_j|) - pull.(v - old) + |A.T (v - old)|^2 / 2, to that violation."""
    count = len(old)
    no_bound = np.full(count, np.inf)
    K = LinearGram(A, centre=False)
    lasso = DualQP(K, pull, -no_bound, no_bound, np.zeros(count, int), np.zeros(0))
    settings = Settings(violation, MOST_EPOCHS * count, run.progress)
    descent = Descent(lasso, np.zeros(count), settings, epsilon=1.0)
    # The descent's own w stays 0 here, so it holds A.T (v - old), which has no terms that cancel.
    descent.beta[:] = old
    descent.run_epochs(violation)
    v = descent.beta.copy()
    if descent.steps < settings.max_iter:
        return v
    return _newton_steps(A, v, pull - A @ descent.w, run)


def _newton_steps(A: Matrix, v: Array, pull: Array, run: Run) -> Array:
    """Head for the lasso's minimum with v's signs. A feature that reaches 0 on the way stays there."""
    used = np.flatnonzero(v)
    if not 0 < len(used) <= MOST_FACTORED:
        return v
    rows = A[used]
    hessian = dense(rows @ rows.T)
    values = v[used]
    descent_direction = pull[used] - np.sign(values)
    for _ in range(math.ceil(NEWTON_WORK / len(used) ** 3)):
        run.progress("Newton steps", 0, None)
        free = np.flatnonzero(values)
        if len(free) == 0:
            break
        block = hessian[np.ix_(free, free)]
        direction = solve_shifted(block, np.finfo(float).tiny, descent_direction[free])
        if not np.isfinite(direction).all():
            break
        steps_to_zero = np.where(direction * values[free] < 0, -values[free] / direction, np.inf)
        step = min(steps_to_zero.min(), 1.0)
        values[free] = np.where(steps_to_zero <= step, 0.0, values[free] + step * direction)
        descent_direction[free] -= step * (block @ direction)
        if step == 1:
            break
    v[used] = values
    return v
