"""How much work one round of polishing takes, which decides whether it is worth starting."""

import numpy as np

from svmscratch._utils.arrays import Array, is_sparse
from svmscratch.solvers.dual import DualQP
from svmscratch.solvers.gram import ClassGram, LinearGram

# A round of this many multiply-adds takes a few seconds.
CHEAP_ROUND = 4e10
# Sparse points are made dense if that takes no more than this many values.
FEW_VALUES = 20_000
# They stay sparse only if the rounding in K beta is below this. On worse scaled data, conjugate
# gradients are not accurate enough.
WELL_SCALED = 1e-8


def round_cost(dual: DualQP, beta: Array, stay_sparse: bool | None = None) -> float:
    """Roughly the multiply-adds in one round near this beta. The factors are empirical.

    It is never 0, so a budget can be divided by it.
    """
    K = dual.K
    free = np.flatnonzero(dual.free(beta))
    m = len(free)
    d = K.X.shape[1]
    if isinstance(K, ClassGram):  # One of each group's free variables follows from the others.
        unknowns = m - len(np.unique(dual.groups[free]))
        return unknowns**3 / 3 + 100 * m**2 + 10 * K.classes * K.X.size + 1
    if not isinstance(K, LinearGram):  # A round factors the free block and recomputes K beta.
        each_value = d + 100 if K.stored is None else 30  # to compute a kernel value, or fetch it
        return m**3 / 3 + dual.n * np.count_nonzero(beta) * each_value + 1
    if stay_sparse is None:
        stay_sparse = may_stay_sparse(dual, beta)
    if stay_sparse:
        return 2000 * K.X.size + 200 * d
    columns = min(d, K.X[free].size)  # The size of a sparse array counts its stored entries.
    return (16 * min(m, columns) + 1000) * m * columns + 100 * K.X.size + 1


def may_stay_sparse(dual: DualQP, beta: Array) -> bool:
    """Whether the free points are sparse, too many to make dense, and well scaled."""
    if not isinstance(dual.K, LinearGram) or not is_sparse(dual.K.X):
        return False
    X = dual.K.X[np.flatnonzero(dual.free(beta))]
    rows = X.shape[0]
    columns = len(np.unique(X.indices))
    return columns > rows and rows * columns > FEW_VALUES and dual.rounding(beta) < WELL_SCALED
