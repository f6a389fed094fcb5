"""Finding whether a kernel matrix is symmetric, and averaging it with its transpose.

Comparing a large K with its transpose entry by entry is slow, since one of the two is read across
its rows. So K v is first compared with v K for a random vector v (Freivalds' method), which reads
K once, in order. Only a matrix that fails that test is compared entry by entry.
"""

from functools import lru_cache

import numpy as np

from svmscratch._utils.arrays import ROUNDING, Array, Matrix, is_sparse, read_only

# Rows that hold about this many values, 512 kB, stay in the processor's cache between two products.
VALUES_AT_ONCE = 2**16
# A matrix is compared with its transpose in squares of this side, which stay in the cache too.
TILE = 120


def checksum_if_symmetric(K: Matrix) -> Array | None:
    """K v for a fixed v, or None unless K is square, finite and symmetric to rounding."""
    n = K.shape[0]
    if K.shape[1] != n:
        return None
    v = _random_vector(n)
    with np.errstate(all="ignore"):
        if is_sparse(K):
            Kv = K @ v
            vK = v @ K
        else:
            Kv = np.empty(n)
            vK = np.zeros(n)
            step = max(1, VALUES_AT_ONCE // n)
            for start in range(0, n, step):
                rows = slice(start, start + step)
                Kv[rows] = K[rows] @ v
                vK += v[rows] @ K[rows]
        # The terms of a sum can be far larger than the sum. The diagonal shows their size.
        terms = np.abs(K.diagonal()).max() * n**0.5
        return Kv if same_checksum(Kv, vK, terms) else None


def same_checksum(first: Array, second: Array, least_size: float = 0.0) -> bool:
    """Whether two such products are finite, and equal but for rounding."""
    size = np.maximum(np.abs(first).max(), least_size)
    return bool(np.isfinite(size) and np.abs(first - second).max() <= ROUNDING * size)


def averaged_with_transpose(K: Matrix) -> tuple[Matrix, float, tuple[int, int]]:
    """(K + K.T) / 2, the most that K differs from K.T, and where. A dense K is overwritten."""
    n = K.shape[0]
    if is_sparse(K):
        differences = abs(K - K.T)
        return (K + K.T) / 2, differences.max(), divmod(int(differences.argmax()), n)
    most = 0.0
    place = (0, 0)
    for i in range(0, n, TILE):
        for j in range(i, n, TILE):
            above = K[i : i + TILE, j : j + TILE]
            below = K[j : j + TILE, i : i + TILE]
            tile = below.T.copy()
            differences = np.abs(tile - above)
            row, column = divmod(int(differences.argmax()), tile.shape[1])
            if differences[row, column] > most:
                most = differences[row, column]
                place = (i + row, j + column)
            tile += above
            tile *= 0.5
            above[:] = tile
            below[:] = tile.T
    return K, most, place


@lru_cache(maxsize=8)
def _random_vector(n: int) -> Array:
    """The same n numbers every time. None is near 0, so that every entry of K has an effect."""
    random = np.random.default_rng(0)
    return read_only(random.uniform(1, 2, n) * random.choice([-1, 1], n))
