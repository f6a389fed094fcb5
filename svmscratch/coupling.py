"""Each class's probability from those of the pairs, by the method of Wu, Lin and Weng (2004)."""

from functools import lru_cache

import numpy as np

from svmscratch._utils.arrays import Array, read_only

# As in LIBSVM, no pair's probability is nearer than this to 0 or 1.
LEAST_PROBABILITY = 1e-7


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
    r = np.zeros((len(first_wins), classes, classes))
    i, j = pair_members(classes)
    r[:, i, j] = np.clip(first_wins, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    r[:, j, i] = 1 - r[:, i, j]
    # Q_ij = -r_ij r_ji off the diagonal, and Q_jj is the sum over i of r_ij^2.
    Q = -r * r.mT + np.eye(classes) * np.square(r).sum(axis=1, keepdims=True)
    # Q is singular if the pairs agree exactly. Adding 1 to each entry only changes the constant.
    p = np.linalg.solve(Q + 1, np.ones(classes))
    p = np.maximum(p, np.finfo(float).tiny)  # Rounding must not make a probability 0 or negative.
    return p / p.sum(axis=1, keepdims=True)
