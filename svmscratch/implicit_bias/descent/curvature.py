"""The top eigenvalue of the loss's Hessian, which is called the sharpness.

    Hessian = sum_i c_i z_i z_i^T      logistic:     c_i = sigmoid(m_i) sigmoid(-m_i)
                                       exponential:  c_i = exp(-m_i)

Here m_i = z_i . w is a margin, and c_i is the second derivative of that point's loss. A sample
weight multiplies it.

Along its eigenvector a step multiplies the error by 1 - eta * sharpness. So if the sharpness is
above 2 / eta, the step overshoots by more than it corrects. Taking steps does not need this module,
which uses SciPy.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from svmscratch._utils.arrays import EPS, Array, Matrix, dense
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.descent.points import compact, scaled_rows

# If Z has at most this many rows, or columns, it is quickest to form the matrix and factorise it.
# Otherwise we use Lanczos's method, which needs only the matrix's products with vectors.
MOST_FORMED = 100
# The tolerance on the relative residual of Lanczos's method. The eigenvalue's error is at most
# this, and usually its square.
LANCZOS_RESIDUAL = 1e-10
# Lanczos's method keeps this many vectors, so a matrix with no more columns is simply formed.
LANCZOS_VECTORS = 12


def top_curvature(Z: Matrix, loss: Loss, w: Array) -> float:
    """The sharpness of any loss at w, the softmax among them."""
    margins = Z @ w
    transposed = Z.T
    log_q = loss.log_derivatives(margins)
    scaled_q = np.exp(log_q - log_q.max())[:, None]

    def hessian_times(V: Array) -> Array:
        moves = Z @ V.reshape(len(w), -1)
        return transposed @ (scaled_q * loss.decay_rates(margins, moves))

    return math.exp(log_q.max()) * _top_of_operator(hessian_times, len(w))


def log_curvatures(margins: Array, loss: Loss) -> Array:
    """log c_i, for the logistic or the exponential loss.

    As in `losses.py`, q_i = exp(-m_i) / D_i, where D_i is 1 + exp(-m_i) or 1. For both losses,
    differentiating that gives c_i = q_i / D_i.
    """
    return loss.log_derivatives(margins) - loss.log_denominators(margins)


class Curvature:
    """The top eigenvalue of sum_i c_i z_i z_i^T, for fixed points and any weights c.

    Each point is divided by its largest entry, whose square is moved into log c_i. So nothing
    overflows or underflows before the last step, whatever the sizes of the points and of c.
    """

    def __init__(self, Z: Matrix) -> None:
        largest_entries = dense(abs(Z).max(axis=1)).ravel()
        self.rows = np.flatnonzero(largest_entries >= np.finfo(float).tiny)
        self.log_squares = 2 * np.log(largest_entries[self.rows])
        Z, _ = compact(Z)
        self.Z = scaled_rows(Z[self.rows], 1 / largest_entries[self.rows])

    def top(self, log_c: Array) -> float:
        """That eigenvalue, for the weights c = exp(log_c)."""
        log_c = log_c[self.rows] + self.log_squares
        largest = log_c.max(initial=-math.inf)
        if not math.isfinite(largest):
            return math.exp(largest)
        c = np.exp(log_c - largest)
        # The eigenvalue is now at least 1, and no entry of Z is above 1. So points with a c below
        # this bound move it by less than rounding, all together, and are left out.
        significant = c > EPS / self.Z.size
        Z = self.Z if significant.all() else self.Z[significant]
        top = _top_eigenvalue(Z, c[significant])
        with np.errstate(over="ignore"):
            return float(np.exp(math.log(top) + largest))


def _top_eigenvalue(Z: Matrix, c: Array) -> float:
    """The top eigenvalue of Z^T diag(c) Z."""
    n, d = Z.shape
    if min(n, d) <= MOST_FORMED:
        # B^T B and B B^T have the same top eigenvalue, so we form the smaller.
        B = scaled_rows(Z, np.sqrt(c))
        product = B.T @ B if d < n else B @ B.T
        return float(np.linalg.eigvalsh(dense(product))[-1])
    transposed = Z.T
    return _top_of_operator(lambda v: transposed @ (c * (Z @ v)), d)


def _top_of_operator(times: Callable[[Array], Array], d: int) -> float:
    """The top eigenvalue of a symmetric d x d matrix, given a function that multiplies by it."""
    if d <= LANCZOS_VECTORS:
        return float(np.linalg.eigvalsh(times(np.eye(d)))[-1])
    eigenvalues = eigsh(
        LinearOperator((d, d), times, dtype=float),
        k=1,
        which="LA",
        v0=np.random.default_rng(0).standard_normal(d),
        ncv=LANCZOS_VECTORS,
        tol=LANCZOS_RESIDUAL,
        return_eigenvectors=False,
    )
    return float(eigenvalues[0])
