"""The points z_i = y_i x_i: making them from a Problem, and finding the space that they span."""

import numpy as np

from svmscratch._utils.arrays import EPS, Array, Matrix, dense, is_sparse, read_only
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, Option, TooLargeError
from svmscratch.problem import Problem

# The flow and the geometry factorise a dense copy of the data, and hold about six of that size.
MOST_DENSE_ENTRIES = 30_000_000
# A recorded iterate is dense, however sparse X is, so there is a limit on its length.
MOST_COLUMNS = 5_000_000
# A weight multiplies |z|^2 in the default step, and exp(-margin) in the gradient. One between the
# inverse of this and this leaves float64 room for those.
LARGEST_SAMPLE_WEIGHT = 1e100
# Numbers that differ by less than this share of their size are equal to rounding.
ROW_ROUNDING = 1e3 * EPS


def signed_points(problem: Problem) -> Matrix:
    """z_i for each of `problem.rows`, if it is the paper's problem: linear, with no intercept."""
    check_descent_problem(problem)
    if not problem.linear:
        raise InputError(
            f"This is for a linear model, but the problem has the kernel {problem.kernel}. "
            "Solve Problem(X, y, intercept=False) instead."
        )
    if problem.intercept:
        raise InputError(
            "This is for the SVM with no intercept, but the problem has one. Solve it with ",
            Option("intercept", False),
            " instead. For a bias term, add a constant feature to X: that is a third problem, "
            "in which b is penalised like w.",
        )
    return scaled_rows(problem.X[problem.rows], problem.signs[problem.rows])


def check_descent_problem(problem: Problem) -> None:
    """Refuse a problem that is not a classifier's, or has too many columns or extreme weights."""
    if not isinstance(problem, Problem):
        raise InputError(
            f"Expected a Problem, not {type(problem).__name__}. "
            "Make one with Problem(X, y, intercept=False)."
        )
    check_size_and_weights(problem)


def check_size_and_weights(problem: BaseProblem) -> None:
    """Refuse too many columns, or extreme weights."""
    if problem.d > MOST_COLUMNS:
        raise TooLargeError(
            f"Gradient descent takes up to {MOST_COLUMNS:,} columns, and X has {problem.d:,}. "
            "Drop those that are all zero, or use fewer."
        )
    weights = problem.weights[problem.rows]
    if weights.max() > LARGEST_SAMPLE_WEIGHT or weights.min() < 1 / LARGEST_SAMPLE_WEIGHT:
        raise InputError(
            f"Gradient descent takes a sample_weight of 0, or from {1 / LARGEST_SAMPLE_WEIGHT:g} "
            f"to {LARGEST_SAMPLE_WEIGHT:g}. Bring the weights nearer to 1."
        )


def sample_weights(problem: BaseProblem) -> Array | None:
    """The weight of each of `problem.rows`, or None if they are all 1."""
    weights = problem.weights[problem.rows]
    return None if (weights == 1).all() else weights


def scaled_rows(X: Matrix, factors: Array) -> Matrix:
    """X with each row multiplied by its factor."""
    if not is_sparse(X):
        return factors[:, None] * X
    from scipy import sparse

    return sparse.diags_array(factors) @ X


def recentred(Z: Array, signs: Array | None, weights: Array) -> Array:
    """With an intercept, the points measured from the weighted mean of the x_i.

    That changes b and nothing else. If the weights are alpha, each class has half of the weight,
    so the mean is halfway between the two edges of the margin, on the SVM's boundary. Then b
    becomes 0 and z_i . w_hat is the margin, as if there were no intercept.
    """
    if signs is None:
        return Z
    mean = (signs * weights) @ Z / weights.sum()  # y_i z_i is x_i
    return Z - np.outer(signs, mean)


def compact(Z: Matrix) -> tuple[Matrix, Array]:
    """A sparse Z without its empty columns, along which w never moves, and the columns left."""
    if not (is_sparse(Z) and Z.count_nonzero()):
        return Z, np.arange(Z.shape[1])
    columns = np.unique(Z.nonzero()[1])
    return Z[:, columns], columns


def among_zeros(values: Array, where: Array, shape: int | tuple[int, ...]) -> Array:
    """An array of that shape, with the values at those indices or that mask, and 0 elsewhere."""
    full = np.zeros(shape, values.dtype)
    full[where] = values
    return read_only(full)


def used_columns(Z: Matrix) -> tuple[Array, Array]:
    """Z as a dense array without its columns of zeros, and the indices of those that are left."""
    columns = np.flatnonzero(abs(Z).sum(axis=0))
    if Z.shape[0] * len(columns) > MOST_DENSE_ENTRIES:
        raise TooLargeError(
            f"This check needs a dense copy of the data, and {Z.shape[0]:,} x "
            f"{len(columns):,} is over {MOST_DENSE_ENTRIES:,} entries. Use fewer rows or columns."
        )
    return dense(Z[:, columns]), columns


def column_space(Z: Array, noise: float = 0.0) -> Array:
    """An orthonormal basis of Z's column space. Its size, Z's rank, does not depend on Z's units.

    Rows that are dependent to rounding count as dependent. So do rows that would be, if each entry
    moved by `noise`.
    """
    basis, _ = singular_pairs(Z, noise)
    return basis


def singular_pairs(Z: Array, noise: float = 0.0) -> tuple[Array, Array]:
    """That basis, and the singular value of each of its vectors once Z is equilibrated."""
    columns = _equilibrated(Z, noise)
    if Z.shape[1] > 2 * len(Z):  # These few columns have the same result, which is found sooner.
        columns = np.transpose(np.linalg.qr(columns.T, mode="r"))
    U, singular, _ = np.linalg.svd(columns, full_matrices=False)
    kept = _above_rounding(singular, Z)
    return U[:, kept], singular[kept]


def rank_of(Z: Array) -> int:
    """How many vectors `column_space` would give, found in half the time."""
    singular = np.linalg.svdvals(_equilibrated(Z, 0))
    return int(np.count_nonzero(_above_rounding(singular, Z)))


def row_space(Z: Array, noise: float = 0.0) -> Array:
    """An orthonormal basis of Z's row space, as columns."""
    return np.linalg.qr(Z.T @ column_space(Z, noise))[0]


def principal_axes(Z: Array) -> Array:
    """Orthonormal columns, from the direction in which the rows are longest to the shortest."""
    R = np.linalg.qr(Z, mode="r")
    _, _, axes = np.linalg.svd(R, full_matrices=False)
    return axes.T


def _equilibrated(Z: Array, noise: float) -> Array:
    """Z with each column divided by its largest entry, so that the columns' units do not matter.

    A tiny column is divided by more, so that an error of `noise` in it stays below ROW_ROUNDING.
    """
    sizes = np.maximum(np.abs(Z).max(axis=0), noise / ROW_ROUNDING)
    return Z / np.where(sizes > 0, sizes, 1)


def _above_rounding(singular: Array, Z: Array) -> Array:
    """Which singular values exceed both the SVD's own error and the rounding in Z's entries."""
    svd_error = 4 * max(Z.shape) * EPS * singular[0]
    entry_error = ROW_ROUNDING * Z.shape[1] ** 0.5
    return singular > max(svd_error, entry_error)
