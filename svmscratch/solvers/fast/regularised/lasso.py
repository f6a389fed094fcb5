"""The lasso that each iteration of `primal_descent.py` solves:

    minimise    penalty * sum(|v_j|) - pull.(v - old) + |A.T (v - old)|^2 / 2

It has the form of a regression's dual with epsilon = penalty, so its coordinate steps are those of
`linear.py`. They soon find which features to use, but are slow on correlated ones. So if they fall
short, Newton's method goes on with those features. It factors their Hessian once as much work has
been done as that takes, and until then uses conjugate gradients.
"""

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, dense, squared_norms
from svmscratch._utils.products import dense_if_quicker
from svmscratch._utils.progress import Progress
from svmscratch.solvers.dual import DualQP, Settings
from svmscratch.solvers.fast.linear import RELAXATION, Descent, Terms
from svmscratch.solvers.fast.regularised.cholesky import Cholesky
from svmscratch.solvers.fast.regularised.hessian import (
    MOST_FACTORED,
    conjugate_gradients,
    factoring_cost,
    weighted_rows,
)
from svmscratch.solvers.gram import LinearGram

# Coordinate descent takes at most this many epochs on one lasso.
MOST_EPOCHS = 25
# Newton steps raise the Hessian's diagonal by a share of itself. Otherwise, if features depend on
# each other, rounding would decide how they share their weight. Nearly dependent ones need less
# of this damping to converge, so it is halved at each factorisation.
FIRST_DAMPING = 1e-8
LEAST_DAMPING = 1e-13
# No more features than this are fixed at 0 after one factorisation.
MOST_FIXED = 200
# Conjugate gradients take at most this many steps, and need more damping to converge in them.
CG_STEPS = 100
CG_DAMPING = 1e-4
# Their step is halved at most this many times in search of a lower objective.
MOST_HALVINGS = 8


class Lasso:
    """Solves one lasso after another, and counts the epochs of work since it last factored."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.damping = FIRST_DAMPING
        self.epochs = 0

    def solve(self, A: Matrix, old: Array, pull: Array, penalty: float, violation: float) -> Array:
        """A v that has about that KKT violation, or else one that is better than `old`."""
        count = len(old)
        no_bound = np.full(count, np.inf)
        K = LinearGram(A, centre=False)
        lasso = DualQP(K, pull, -no_bound, no_bound, np.zeros(count, int), np.zeros(0))
        settings = Settings(violation, MOST_EPOCHS * count, self.progress)
        descent = Descent(lasso, np.zeros(count), settings, Terms(epsilon=penalty), RELAXATION)
        # The descent's own w stays 0 here. So it holds A.T (v - old), in which little cancels.
        descent.beta[:] = old
        converged = descent.run_epochs(violation)
        v = descent.beta.copy()
        if converged:
            return v

        self.epochs += MOST_EPOCHS
        used = np.flatnonzero(v)
        if len(used) == 0:
            return v
        rows = A[used]
        slopes = pull[used] - rows @ descent.w - penalty * np.sign(v[used])
        if len(used) <= MOST_FACTORED and self.epochs >= factoring_cost(rows.T, A.shape[1]):
            self.epochs = 0
            rows = dense_if_quicker(rows)
            v[used] = self.newton_steps(dense(rows @ rows.T), v[used], slopes)
        else:
            v[used] = self._rough_newton_step(rows, v[used], slopes)
        return v

    def _rough_newton_step(self, rows: Matrix, v: Array, slopes: Array) -> Array:
        """A damped step by conjugate gradients. A weight that would change its sign becomes 0."""
        # In these units, the identity that conjugate gradients add is the damping.
        weights = 1 / (CG_DAMPING * squared_norms(rows))
        scaled = weighted_rows(rows, np.arange(len(v)), weights)
        units = np.sqrt(weights)
        found, steps = conjugate_gradients(scaled.T, units * slopes, 1.0, CG_STEPS, self.progress)
        self.epochs += 2 * steps  # Each step is two products.
        direction = units * found
        for _ in range(MOST_HALVINGS):
            change = np.where(v * (v + direction) > 0, direction, -v)
            moved = rows.T @ change
            if moved @ moved / 2 < slopes @ change:
                return v + change
            direction = direction / 2
        return v

    def newton_steps(self, hessian: Array, v: Array, slopes: Array) -> Array:
        """Head for the minimum with v's signs. A weight that reaches 0 on the way stays there."""
        cholesky = Cholesky(hessian, share=self.damping)
        self.damping = max(self.damping / 2, LEAST_DAMPING)
        direction = cholesky.solve(slopes)
        # With some weights fixed, the inverse is the Hessian's less corrections.T @ corrections.
        corrections = np.zeros((min(len(v), MOST_FIXED), len(v)))
        for fixed in range(len(corrections)):
            self.progress("Newton steps", fixed, None)
            if not np.isfinite(direction).all():
                break
            steps_to_zero = np.where(direction * v < 0, -v / direction, np.inf)
            j = steps_to_zero.argmin()
            step = steps_to_zero[j]
            if step >= 1:
                return v + direction
            v = np.where(steps_to_zero == step, 0.0, v + step * direction)

            column = cholesky.solve(np.arange(len(v)) == j)
            column -= corrections[:fixed, j] @ corrections[:fixed]
            corrections[fixed] = column / np.sqrt(column[j])
            direction = (1 - step) * (direction - column * direction[j] / column[j])
            direction[v == 0] = 0.0
        return v
