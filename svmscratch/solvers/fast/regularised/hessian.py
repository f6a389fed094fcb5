"""Solving Newton's equations (I + X.T diag(curvatures) X) direction = -gradient.

Only the rows that have curvature count. Conjugate gradients need just products with those rows, but
are slow on badly scaled or correlated features. A Cholesky factorisation is not, but needs a matrix
with a row for each feature, or for each of those rows. So conjugate gradients are given as much
work as factoring would take, and once they have failed in that, factoring takes over.
"""

from collections.abc import Iterator

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, dense, is_sparse, read_only
from svmscratch._utils.compiled import jit
from svmscratch._utils.products import dense_if_quicker
from svmscratch._utils.progress import Progress
from svmscratch.solvers.fast.regularised.cholesky import Cholesky

# No matrix with more rows than this is factored. It takes 128 MB.
MOST_FACTORED = 4000
# The matrix of up to this many features is always factored. That is quick, and loses few digits.
FEW_FEATURES = 100
# A product of two dense matrices does this many multiply-adds in the time that one takes in a
# product with a vector, which waits for memory.
MATRIX_PRODUCT_SPEED = 8
# A sparse matrix's product with a vector takes this many times as long for each value.
SPARSE_VALUE_COST = 2
# A product of two sparse matrices takes this many times as long for each multiply-add.
SPARSE_PRODUCT_COST = 8
# Conjugate gradients stop once the residual is this share of the gradient.
RESIDUAL_SHARE = 0.05
# Their preconditioner has this share of the diagonal. All of it would spread out the eigenvalues
# that are 1, which they otherwise deal with in one step.
DIAGONAL_SHARE = 0.01
# They are not tried if factoring costs less than this many of their steps.
FEWEST_CG_STEPS = 10
MOST_CG_STEPS = 500
# Up to this many dense features, a plain loop forms their matrix sooner than BLAS does.
MOST_LOOPED = 24
# Rows are copied in blocks of about this many values, which stay in the processor's cache.
BLOCK_VALUES = 2**17


class Hessian:
    """The equations' solver. It remembers whether conjugate gradients have failed."""

    def __init__(self, X: Matrix, progress: Progress) -> None:
        self.X = X
        self.progress = progress
        self.tries_cg = True
        self.cg_steps = 0
        self.of_losses = LossHessian(X)

    def solve(self, curvatures: Array, right: Array) -> Array:
        """The vector that the Hessian maps to `right`, or one near it."""
        d = self.X.shape[1]
        if d <= FEW_FEATURES:
            return Cholesky(self.of_losses.at(curvatures), shift=1.0).solve(right)

        rows = np.flatnonzero(curvatures > 0)
        if len(rows) == 0:
            return right
        can_factor = min(len(rows), d) <= MOST_FACTORED
        steps = self._affordable_steps(len(rows)) if can_factor else MOST_CG_STEPS
        if not can_factor or (self.tries_cg and steps >= FEWEST_CG_STEPS):
            A = weighted_rows(self.X, rows, curvatures)
            found, taken = conjugate_gradients(A, right, _preconditioner(A), steps, self.progress)
            self.cg_steps += taken
            if taken < steps or not can_factor:
                return found
            self.tries_cg = False

        if d <= len(rows):
            return Cholesky(self.of_losses.at(curvatures), shift=1.0).solve(right)
        # By Woodbury's identity, the inverse of I + A.T A is I - A.T (I + A A.T)^-1 A.
        A = dense_if_quicker(weighted_rows(self.X, rows, curvatures))
        return right - A.T @ Cholesky(dense(A @ A.T), shift=1.0).solve(A @ right)

    def _affordable_steps(self, rows: int) -> int:
        """The steps of conjugate gradients, of two products each, that cost what factoring does."""
        products = factoring_cost(self.X, rows)
        if rows >= self.X.shape[1]:  # This matrix is formed only once, so the earlier steps count.
            least = factoring_cost(self.X, rows, is_formed=True)
            products = max(products - 2 * self.cg_steps, least)
        return min(int(products / 2), MOST_CG_STEPS)


class LossHessian:
    """X.T diag(curvatures) X as a matrix. It is kept, since few curvatures change at each step."""

    def __init__(self, X: Matrix) -> None:
        self.X = X
        self.matrix = np.zeros((0, 0))
        self.curvatures = np.zeros(X.shape[0])  # those that `matrix` was made with

    def at(self, curvatures: Array) -> Array:
        """The matrix for those curvatures. Only its lower triangle is sure to be filled in."""
        d = self.X.shape[1]
        change = curvatures - self.curvatures
        if np.count_nonzero(change != 0) >= np.count_nonzero(curvatures > 0):
            self.matrix = np.zeros((d, d))
            change = curvatures
        if d <= MOST_LOOPED and not is_sparse(self.X):
            _add_outer_products(self.matrix, read_only(self.X.view()), change)
        else:
            for A in _weighted_blocks(self.X, change):
                self.matrix += dense(A.T @ A)
            for A in _weighted_blocks(self.X, -change):
                self.matrix -= dense(A.T @ A)
        self.curvatures = curvatures
        return self.matrix


def factoring_cost(X: Matrix, rows: int, is_formed: bool = False) -> float:
    """The time to form and factor the matrix of that many rows of X, in products with them."""
    n, d = X.shape
    values_each = max(X.size / n, 1)  # The size of a sparse array counts its stored entries.
    size = min(rows, d)
    forming = rows * d * size / 2 / MATRIX_PRODUCT_SPEED
    if is_sparse(X):
        forming = min(forming, SPARSE_PRODUCT_COST * (rows * values_each**2 + size**2))
    factoring = size**3 / 3 / MATRIX_PRODUCT_SPEED
    product = rows * values_each * (SPARSE_VALUE_COST if is_sparse(X) else 1)
    return (factoring if is_formed else forming + factoring) / product


def weighted_rows(X: Matrix, rows: Array, weights: Array) -> Matrix:
    """A copy of those rows, each times the square root of its weight."""
    factors = np.sqrt(weights[rows])
    if is_sparse(X):
        A = X[rows]
        A.data *= np.repeat(factors, np.diff(A.indptr))
    else:
        A = X.take(rows, axis=0)
        A *= factors[:, None]
    return A


def _weighted_blocks(X: Matrix, weights: Array) -> Iterator[Matrix]:
    """The `weighted_rows` of those whose weight is positive, a block at a time."""
    n, d = X.shape
    rows = np.flatnonzero(weights > 0)
    # A block has at least d^2 values, or adding its product would take longer than computing it.
    block = max(BLOCK_VALUES, d * d) * n // max(X.size, n)
    for first in range(0, len(rows), block):
        yield dense_if_quicker(weighted_rows(X, rows[first : first + block], weights))


@jit
def _add_outer_products(matrix: Array, X: Array, weights: Array) -> None:
    """Add weight_i x_i x_i.T to the lower triangle of the matrix, for each row of X."""
    for i in range(len(weights)):
        if weights[i] != 0:
            for j in range(len(matrix)):
                factor = weights[i] * X[i, j]
                for k in range(j + 1):
                    matrix[j, k] += factor * X[i, k]


def _preconditioner(A: Matrix) -> Array:
    """The inverse of a diagonal matrix that is roughly I + A.T A."""
    if is_sparse(A):
        diagonal = np.bincount(A.indices, A.data**2, A.shape[1])
    else:
        diagonal = np.einsum("ij,ij->j", A, A)
    return 1 / (1 + DIAGONAL_SHARE * diagonal)


def conjugate_gradients(
    A: Matrix, right: Array, preconditioner: Array | float, steps: int, progress: Progress
) -> tuple[Array, int]:
    """An x with (I + A.T A) x near `right`, and the steps taken. It takes all only if it fails."""
    transposed = A.T
    x = np.zeros(len(right))
    residual = right.copy()
    direction = preconditioner * residual
    size = residual @ direction
    small_enough = RESIDUAL_SHARE**2 * size
    for step in range(steps):
        progress("Conjugate gradients", step, None)
        product = direction + transposed @ (A @ direction)
        length = size / (direction @ product)
        x += length * direction
        residual -= length * product
        preconditioned = preconditioner * residual
        last_size = size
        size = residual @ preconditioned
        if not size > small_enough:
            return x, step
        direction = preconditioned + (size / last_size) * direction
    return x, steps
