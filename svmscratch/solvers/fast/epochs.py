"""What the coordinate steps of `linear.py` and the row steps of `multiclass.py` share."""

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, read_only
from svmscratch._utils.compiled import inlined

# Compiled code returns to Python, where Ctrl-C is noticed, after this many multiply-adds.
MULTIPLY_ADDS_PER_CALL = 1e8
# A visit to a variable costs as much as this many multiply-adds, besides its inner products.
VISIT_OVERHEAD = 30


def row_storage(X: Matrix) -> tuple[Array, Array | None, Array]:
    """X as the `values`, `columns` and `starts` that a compiled loop takes."""
    if sparse.issparse(X):
        values = X.data.view()
        columns = read_only(X.indices.astype(np.int32, copy=False).view(np.uint32))
        starts = X.indptr.astype(np.int64)
    else:
        values = X.ravel()
        columns = None
        starts = np.arange(X.shape[0] + 1) * X.shape[1]
    # Numba would compile once for writeable values and again for read-only ones.
    values.flags.writeable = False
    return values, columns, starts


@inlined
def shuffle(order: Array, random_state: Array) -> None:
    """Shuffle in place by Fisher and Yates's method, with a linear congruential generator."""
    random = random_state[0]
    for place in range(len(order)):
        random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        # The top 32 bits are a fraction of 2^32, which picks one of the places that remain.
        scaled = (random >> np.uint64(32)) * np.uint64(len(order) - place)
        other = place + np.int64(scaled >> np.uint64(32))
        order[place], order[other] = order[other], order[place]
    random_state[0] = random
