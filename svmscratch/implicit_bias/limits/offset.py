"""The offset, which is the finite part of descent's limit, found by Newton's method.

It is the v that minimises the loss of the stuck points, which are those that cannot be separated.
"""

import numpy as np

from svmscratch._numerics.pairs import in_basis
from svmscratch._utils.arrays import EPS, Array, Matrix
from svmscratch._utils.progress import Progress
from svmscratch.implicit_bias.descent.losses import Loss

# A Newton step raises a large margin by only about 1, so this many reach any that matters.
NEWTON_STEPS = 200
# Newton's method has converged when its next step would move the margins by less than this share.
CONVERGED = 1e-9


class StuckLoss:
    """The loss of the points Z, whose columns are orthogonal, as a function of their margins.

    U is Z with each column scaled to length 1. Newton's method works on U, so that the units of
    the columns do not affect its rounding.
    """

    def __init__(self, Z: Matrix, column_norms: Array, loss: Loss) -> None:
        self.loss = loss
        self.column_norms = column_norms
        self.U = in_basis(Z, np.diag(1 / column_norms))

    def newton_step(self, margins: Array) -> tuple[Array, float]:
        """Newton's step along the columns of U, and how far rounding could move the margins."""
        U = self.U
        q = np.exp(self.loss.log_derivatives(margins))
        hessian = self.loss.hessian(U, margins, q)
        curvatures, axes = np.linalg.eigh(hessian)
        curvatures = np.maximum(curvatures, EPS * curvatures[-1])  # They are in rising order.
        negative_gradient = q @ U
        step = axes @ (negative_gradient @ axes / curvatures)
        # The gradient's rounding error is a few EPS of |q|, and the least curvature magnifies it.
        rounding = 10 * EPS * float(np.linalg.norm(q) / curvatures[0])
        return step, rounding

    def is_minimised_at(self, margins: Array) -> bool:
        """Whether these margins are the minimiser's, as nearly as float64 can tell."""
        step, _ = self.newton_step(margins)
        return _is_small(self.U @ step, margins)

    def minimiser(self, progress: Progress) -> tuple[Array, float]:
        """v, and a bound on the `margin_error` that is left in it."""
        v = np.zeros(self.U.shape[1])
        margins = np.zeros(len(self.U))
        for count in range(NEWTON_STEPS):
            progress("Minimising the loss of the stuck points", count, None)
            step, rounding = self.newton_step(margins)
            move = self.U @ step
            # Halve the step until it does not raise the loss by more than rounding.
            log_loss = self.loss.log_value(margins)
            damping = 1.0
            while self.loss.log_value(margins + damping * move) > log_loss + 100 * EPS:
                damping /= 2
            v = v + damping * step
            margins = margins + damping * move
            if _is_small(move, margins):
                break
        error_bound = float(rounding + np.abs(move).max()) / _size(margins)
        return v / self.column_norms, error_bound


def margin_error(margins: Array, target: Array) -> float:
    """The largest difference, relative to the target's largest margin, or to 1 if that is more."""
    return float(np.abs(margins - target).max(initial=0)) / _size(target)


def _size(margins: Array) -> float:
    """The largest |margin|, or 1 if that is more."""
    return float(np.abs(margins).max(initial=1))


def _is_small(move: Array, margins: Array) -> bool:
    return bool(np.abs(move).max() <= CONVERGED * _size(margins))
