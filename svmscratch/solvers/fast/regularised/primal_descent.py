"""Coordinate descent on the primal of a linear SVM with the L1 penalty and the squared loss.

Each iteration holds fixed which rows have a loss. That leaves least squares with an L1 penalty,
which is a lasso, over a working set of features: those in use, and those that most want to be.
`lasso.py` solves it roughly, one weight at a time, and a line search moves w towards its answer.

On wide data, a weak penalty would let in far more features at first than stay in the end. So the
penalty starts with the weight that makes w = 0 the optimum, and is lowered to 1 in stages.
"""

import math

import numpy as np

from svmscratch._utils.arrays import NOISE, Array, Matrix, is_sparse
from svmscratch.solvers.fast.regularised.cholesky import Cholesky
from svmscratch.solvers.fast.regularised.hessian import LossHessian, weighted_rows
from svmscratch.solvers.fast.regularised.lasso import Lasso
from svmscratch.solvers.fast.regularised.losses import Losses
from svmscratch.solvers.fast.regularised.problem import LinearProblem
from svmscratch.solvers.fast.regularised.run import Run

# As many features may join the working set as are in use. While those are few, this many may, but
# no more than a quarter of the number of rows.
FEWEST_NEW_FEATURES = 500
# Tall dense data of up to this many features is replaced in each lasso by its Hessian's factor.
MOST_COMPRESSED = 500
# A lasso is solved until its KKT violation is this share of the SVM's.
VIOLATION_SHARE = 0.1
# A compressed lasso costs little beside a pass over the data, so it is solved more closely.
COMPRESSED_VIOLATION_SHARE = 1e-3
# Each lasso is also solved to this share of the last one's violation. Otherwise, rows can go on
# gaining and losing a loss by turns.
TIGHTENING = 0.7
# With fewer rows than this for each feature, the penalty is lowered in stages.
STAGED_ROWS_PER_FEATURE = 5
# A stage divides it by this, and ends once the violation is this share of it.
STAGE_FACTOR = 5.0
STAGE_VIOLATION = 0.5
# After this many iterations that lower neither the objective nor the violation, rounding has won.
MOST_IDLE_ITERATIONS = 5


def descend_primal(problem: LinearProblem, run: Run) -> None:
    """Go from w = 0 until the run is over, or rounding stops all progress."""
    state = _PrimalDescent(problem, run)
    objective = state.objective(state.w)
    least_violation = math.inf
    lasso_violation = math.inf
    idle_iterations = 0
    while idle_iterations < MOST_IDLE_ITERATIONS:
        pull = state.X.T @ state.losses.beta
        violations = state.violations(pull)
        if state.penalty > 1 and violations.max() <= STAGE_VIOLATION * state.penalty:
            state.penalty = max(state.penalty / STAGE_FACTOR, 1.0)
            least_violation = math.inf
            lasso_violation = math.inf
            violations = state.violations(pull)
            objective = state.objective(state.w)
        violation = violations.max()
        # The gap is about this, unless w is 0. Checking it takes two passes over X.
        likely_gap = violation * np.abs(state.w).sum() / objective
        if state.penalty == 1 and 0 < likely_gap <= run.tol:
            run.offer(state.w, state.losses.beta)
        if run.over or not (violation > 0 or state.penalty > 1):
            break

        last_objective = objective
        if violation > 0:
            lasso_violation = min(state.share * violation, TIGHTENING * lasso_violation)
            objective = state.step(violations, pull, lasso_violation, objective)
        run.count()

        has_gained = objective < last_objective * (1 - NOISE) or violation < least_violation
        idle_iterations = 0 if has_gained else idle_iterations + 1
        least_violation = min(violation, least_violation)
    if run.gap > run.goal:
        run.offer(state.w, state.losses.beta)


def _working_set(w: Array, violations: Array, rows: int) -> Array:
    """The features in use, and those of the others that violate the KKT conditions most."""
    is_chosen = w != 0
    new = (~is_chosen & (violations > 0)).nonzero()[0]
    most = max(int(is_chosen.sum()), min(FEWEST_NEW_FEATURES, rows // 4 + 1))
    if len(new) > most:
        new = new[np.argpartition(-violations[new], most)[:most]]
    is_chosen[new] = True
    return is_chosen.nonzero()[0]


class _PrimalDescent:
    """w, and the losses at its scores."""

    def __init__(self, problem: LinearProblem, run: Run) -> None:
        n, d = problem.features.shape
        self.X = problem.features.by_columns
        self.C = problem.C
        self.w = np.zeros(d)
        self.losses = Losses(problem, np.zeros(n))
        self.lasso = Lasso(run.progress)
        self.is_compressed = not is_sparse(self.X) and d <= min(n, MOST_COMPRESSED)
        self.share = COMPRESSED_VIOLATION_SHARE if self.is_compressed else VIOLATION_SHARE
        self.hessian = LossHessian(self.X)
        self.penalty = 1.0  # the weight of sum(|w_j|) in the present stage
        if n < STAGED_ROWS_PER_FEATURE * d:
            self.penalty = max(np.abs(self.X.T @ self.losses.beta).max(), 1.0)

    def objective(self, w: Array, change: Array | float = 0.0) -> float:
        """The objective at those weights, whose scores differ from the present ones by `change`."""
        return self.penalty * np.abs(w).sum() + self.C @ self.losses.distances(change) ** 2

    def violations(self, pull: Array) -> Array:
        """How far each entry of X.T beta is from what the KKT conditions require.

        That is penalty * sign(w_j) for a feature in use, and anything smaller for the others.
        """
        in_use = np.abs(pull - self.penalty * np.sign(self.w))
        return np.where(self.w == 0, in_use - self.penalty, in_use)

    def step(self, violations: Array, pull: Array, violation: float, objective: float) -> float:
        """Solve the lasso to that violation, move towards its answer, and return the objective."""
        features = _working_set(self.w, violations, len(self.C))
        old = self.w[features]
        if self.is_compressed and old.all():  # No feature joins, so the signs are probably right.
            slopes = pull[features] - self.penalty * np.sign(old)
            new = self.lasso.newton_steps(self._hessian_of(features), old, slopes)
        else:
            A = self._lasso_rows(features)
            new = self.lasso.solve(A, old, pull[features], self.penalty, violation)
        direction = np.zeros(len(self.w))
        direction[features] = new - old
        change = self.X @ direction

        # Only a whole step leaves weights at exactly 0, so that is tried first.
        step = 1.0
        new_objective = self.objective(new, change)
        if not new_objective <= objective * (1 + NOISE):
            # Along the way, the penalty is at most the straight line between its two ends.
            slope = self.penalty * (np.abs(new) - np.abs(old)).sum() - pull @ direction
            if not slope < 0:
                return objective
            step = min(self.losses.best_step(change, slope, 0.0), 1.0)
            new_objective = self.objective(old + step * (new - old), step * change)
        self.w[features] += step * (new - old)
        self.losses.move(change, step)
        return new_objective

    def _hessian_of(self, features: Array) -> Array:
        return self.hessian.at(self.losses.curvatures)[features[:, None], features]

    def _lasso_rows(self, features: Array) -> Matrix:
        """A matrix A with a row for each of those features, where A A.T is the losses' Hessian."""
        curvatures = self.losses.curvatures
        if self.is_compressed:
            return np.ascontiguousarray(Cholesky(self._hessian_of(features)).factor.T)
        if is_sparse(self.X):
            A = self.X.T[features]
            A.data *= np.sqrt(curvatures)[A.indices]
            A.eliminate_zeros()
            return A
        rows = np.flatnonzero(curvatures > 0)
        return np.ascontiguousarray(weighted_rows(self.X[:, features], rows, curvatures).T)
