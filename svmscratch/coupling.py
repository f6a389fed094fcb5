"""Each class's probability from those of the pairs, by the method of Wu, Lin and Weng (2004)."""

from functools import lru_cache

import numpy as np

from svmscratch._utils.arrays import NOISE, Array, read_only

# As in LIBSVM, no pair's probability is nearer than this to 0 or 1.
LEAST_PROBABILITY = 1e-7
# Elimination takes classes^3 steps for each point, and an iteration of conjugate gradients takes
# classes^2. Iterating is the quicker with more classes than this.
MOST_CLASSES_TO_ELIMINATE = 160
# Conjugate gradients needs about ten iterations. After this many, elimination takes over.
MOST_ITERATIONS = 40
# LAPACK takes longer to start on a matrix of up to this many classes than to solve it.
FEW_CLASSES = 12
# With at least this many points, such small matrices are eliminated together instead.
MANY_POINTS = 300
# The matrices of this many entries are made at a time, so that they stay in the processor's cache.
ENTRIES_AT_ONCE = 2**16


@lru_cache(maxsize=4)
def pair_members(classes: int) -> tuple[Array, Array]:
    """The first and the second class of each pair, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    first, second = np.triu_indices(classes, 1)
    return read_only(first), read_only(second)


def couple(first_wins: Array, classes: int) -> Array:
    """Each class's probability p, from the pairs' probabilities r_ij that class i beats class j.

    `first_wins` has a row for each point, and a column of r_ij for each pair i < j.

    If r_ij were exactly p_i / (p_i + p_j), then r_ji p_i - r_ij p_j would be 0. So take the p
    that sums to 1 and minimises the sum of their squares, p.Q.p. It solves Q p = a constant.
    """
    if classes == 2:
        wins = _clipped(first_wins)
        return np.column_stack([wins, 1 - wins])
    step = max(1, ENTRIES_AT_ONCE // classes**2)
    parts = []
    for start in range(0, len(first_wins), step):
        wins = _clipped(first_wins[start : start + step])
        parts.append(_solved(_matrices(wins, classes)))
    # Rounding must not make a probability 0 or negative.
    p = np.maximum(np.concatenate(parts), np.finfo(float).tiny)
    return p / p.sum(axis=1, keepdims=True)


def _clipped(wins: Array) -> Array:
    return wins.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)


def _matrices(wins: Array, classes: int) -> Array:
    """Q + 1 for each point. Q_ij = -r_ij r_ji, and Q_jj is the sum over i of r_ij^2.

    Q is singular if the pairs agree exactly. Adding 1 to each entry only changes the constant.
    The steps overwrite one array, since fresh memory would cost more than their arithmetic.
    """
    pairs, ones_below = _square_layout(classes)
    r = wins.take(pairs, axis=1)
    r -= ones_below
    np.abs(r, out=r)  # Below the diagonal, r_ij = 1 - r_ji.
    diagonals = np.einsum("nii->ni", r)  # a view, through which they are written
    diagonals[:] = 0
    sums = np.einsum("nij,nij->nj", r, r)
    # 1 - r_ij r_ji = (r_ij - 1/2)^2 + 3/4
    r -= 0.5
    Q = np.square(r, out=r)
    Q += 0.75
    diagonals += sums
    return Q


@lru_cache(maxsize=4)
def _square_layout(classes: int) -> tuple[Array, Array]:
    """The number of the pair of classes i and j at [i, j], and a matrix that is 1 where i > j."""
    i, j = pair_members(classes)
    pairs = np.zeros((classes, classes), dtype=np.intp)
    pairs[i, j] = np.arange(len(i))
    return pairs + pairs.T, np.tri(classes, k=-1)


def _solved(Q: Array) -> Array:
    """The p with Q p = 1, for each matrix Q."""
    classes = Q.shape[1]
    if classes <= FEW_CLASSES and len(Q) >= MANY_POINTS:
        return _eliminated_together(Q)
    if classes > MOST_CLASSES_TO_ELIMINATE:
        p = _conjugate_gradients(Q)
        if p is not None:
            return p
    return np.linalg.solve(Q, np.ones(classes))


def _eliminated_together(Q: Array) -> Array:
    """Each p by Gaussian elimination, in which each step is taken for all the points at once.

    Each Q is positive definite, so no rows need to be exchanged.
    """
    U = Q.transpose(1, 2, 0).copy()
    p = np.ones(U.shape[1:])
    for i in range(len(U)):
        row = U[i, i + 1 :]
        factors = row / U[i, i]  # By symmetry, these are also the multipliers of the later rows.
        U[i + 1 :, i + 1 :] -= factors[:, None] * row
        p[i + 1 :] -= factors * p[i]
    for i in reversed(range(len(U))):
        p[i] /= U[i, i]
        p[:i] -= U[:i, i] * p[i]
    return p.T


def _conjugate_gradients(Q: Array) -> Array | None:
    """Each p to rounding, by iteration. None if that takes too many steps.

    Each Q is positive definite, and its diagonal is the preconditioner.
    """
    diagonal = Q.diagonal(axis1=1, axis2=2).copy()
    p = np.zeros(diagonal.shape)
    residual = np.ones(diagonal.shape)
    direction = residual / diagonal
    size = np.vecdot(residual, direction)
    for _ in range(MOST_ITERATIONS):
        unsolved = abs(residual).max(axis=1) > NOISE
        if not unsolved.any():
            return p
        change = (Q @ direction[:, :, None])[:, :, 0]
        step = _ratio(size, np.vecdot(direction, change), unsolved)
        p += step * direction
        residual -= step * change
        scaled = residual / diagonal
        last_size = size
        size = np.vecdot(residual, scaled)
        direction = scaled + _ratio(size, last_size, unsolved) * direction
    return None


def _ratio(top: Array, bottom: Array, where: Array) -> Array:
    """top / bottom as a column, with 0 in the rows that are left out."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=where)[:, None]
