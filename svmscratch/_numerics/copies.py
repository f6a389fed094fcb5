"""Finding the rows of a matrix that are copies of one another."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, is_sparse


def first_copies(X: Matrix) -> Array:
    """For each row, the index of the first row that is equal to it, which may be its own."""
    contents: Iterable[bytes]
    if is_sparse(X):
        spans = pairwise(X.indptr.tolist())
        contents = (X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in spans)
    else:
        contents = map(np.ndarray.tobytes, X + 0.0)  # Adding 0 turns -0 into 0.
    first_seen: dict[bytes, int] = {}
    return np.array([first_seen.setdefault(content, row) for row, content in enumerate(contents)])


def shared_weights(X: Matrix, labels: Array, weights: Array) -> Array:
    """For each two classes, how much of each one's weight is matched by equal rows of the other.

    The labels count from 0. The matrix is symmetric, and its diagonal is 0.
    """
    classes = labels.max() + 1
    shared = np.zeros((classes, classes))
    originals = first_copies(X)
    disputed = np.unique(originals[labels[originals] != labels])
    if not len(disputed):
        return shared

    # This table has a row for each point that has several labels, and each class's weight there.
    table = np.zeros((len(disputed), classes))
    rows = np.flatnonzero(np.isin(originals, disputed))
    np.add.at(table, (disputed.searchsorted(originals[rows]), labels[rows]), weights[rows])
    for label in range(classes):
        own = table[table[:, label] > 0]
        shared[label] = np.minimum(own, own[:, [label]]).sum(axis=0)
    np.fill_diagonal(shared, 0)
    return shared
