"""The method of multipliers of `newton.py`, for Crammer and Singer's SVM.

A row now has a score and a force beta_k for each class. Its forces sum to 0, and none is above its
`upper` bound, which is C_i for its own class and 0 for the others. In a round, they are the nearest
such values to  last beta + stiffness * (is_own - scores).
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.progress import silent
from svmscratch.solvers.fast.regularised.hessian import Hessian
from svmscratch.solvers.fast.regularised.losses import line_search
from svmscratch.solvers.fast.regularised.newton import (
    FIRST_WIDTH,
    HARDENING,
    IDLE_DECREASE,
    LEAST_FIRST_SOFTNESS,
)
from svmscratch.solvers.fast.regularised.problem import Features

# A round usually takes a few steps. It is ended after this many, in case rounding keeps it going.
MOST_ROUND_STEPS = 30


def rounds(
    X: Matrix, upper: Array, W: Array, beta: Array, most_steps: int
) -> Iterator[tuple[Array, Array, int]]:
    """W, beta and the Newton steps taken, for each round. beta has a row for each row of X."""
    least = LEAST_FIRST_SOFTNESS * Features(X).mean_squared_length()
    stiffness = 1 / np.maximum(FIRST_WIDTH / upper.max(axis=1, keepdims=True), least)
    shortfalls = (upper > 0) - X @ W.T
    sparse_X = sparse.csr_array(X)
    while most_steps > 0:
        last_beta = beta
        steps = 0
        is_idle = False
        while True:
            forces = _Forces(last_beta + stiffness * shortfalls, upper, stiffness)
            beta = forces.beta
            gradient = W - (X.T @ beta).T
            move = np.sum((beta - last_beta) ** 2 / stiffness)
            is_solved = steps > 0 and not np.vdot(gradient, gradient) > move
            if is_solved or is_idle or steps == min(most_steps, MOST_ROUND_STEPS):
                break

            direction = forces.newton_direction(sparse_X, gradient)
            change = X @ direction.T
            slope = float(np.vdot(gradient, direction))
            step = forces.best_step(change, slope, direction) if slope < 0 else 0.0
            if step > 0:
                W = W + step * direction
                shortfalls -= step * change
            is_idle = not -step * slope > IDLE_DECREASE * np.vdot(W, W)
            steps += 1
        yield W, beta, steps
        most_steps -= steps
        stiffness = stiffness * (HARDENING if steps > 1 else HARDENING**2)


class _Forces:
    """The feasible beta that is nearest to `target`, and which of its entries are below bounds."""

    def __init__(self, target: Array, upper: Array, stiffness: Array) -> None:
        self.target = target
        self.upper = upper
        self.stiffness = stiffness
        # A row's targets all fall by one amount, and those that are then above bounds are clipped.
        # Sorted by their excess, the free ones come first. Try each number of them.
        order = np.argsort(target - upper, axis=1)
        targets = np.take_along_axis(target, order, axis=1)
        bounds = np.take_along_axis(upper, order, axis=1)
        clipped_sums = bounds.sum(axis=1, keepdims=True) - bounds.cumsum(axis=1)
        falls = (targets.cumsum(axis=1) + clipped_sums) / np.arange(1, upper.shape[1] + 1)
        self.counts = np.maximum((targets - falls < bounds).sum(axis=1, keepdims=True), 1)
        fallen = target - np.take_along_axis(falls, self.counts - 1, axis=1)
        self.is_free = fallen < upper
        self.beta = np.minimum(fallen, upper)

    def newton_direction(self, X: Matrix, gradient: Array) -> Array:
        """The Hessian has a term for each free class of a row, unless that row has only one.

        The term's vector is x in that class, less its mean over the row's free classes.
        """
        rows, classes = np.nonzero(self.is_free & (self.counts > 1))
        if len(rows) == 0:
            return -gradient
        shares = -(self.is_free[rows] / self.counts[rows])
        shares[np.arange(len(rows)), classes] += 1
        A = _row_products(shares, X[rows])
        direction = Hessian(A, silent).solve(self.stiffness[rows, 0], -gradient.ravel())
        return direction.reshape(gradient.shape)

    def best_step(self, change: Array, slope: float, direction: Array) -> float:
        """The best step along that direction, which changes the scores by `change`."""

        def trial(step: float) -> tuple[float, float]:
            moved = _Forces(
                self.target - step * self.stiffness * change, self.upper, self.stiffness
            )
            free_change = moved.is_free * change
            means = free_change.sum(axis=1, keepdims=True) / moved.counts
            curvature = np.sum(self.stiffness * moved.is_free * (free_change - means) ** 2)
            return float(np.vdot(change, self.beta - moved.beta)), float(curvature)

        return line_search(trial, slope, float(np.vdot(direction, direction)))


def _row_products(shares: Array, X: Matrix) -> Matrix:
    """The sparse matrix whose row i is shares[i, 0] x_i, then shares[i, 1] x_i, and so on."""
    n, d = X.shape
    rows, classes = np.nonzero(shares)
    pieces = X[rows]
    lengths = np.diff(pieces.indptr)
    values = pieces.data * np.repeat(shares[rows, classes], lengths)
    columns = pieces.indices + np.repeat(d * classes, lengths)
    starts = pieces.indptr[np.searchsorted(rows, np.arange(n + 1))]
    return sparse.csr_array((values, columns, starts), shape=(n, d * shares.shape[1]))
