"""Points whose inner products are a given kernel matrix, found with NumPy alone.

They are the rows of a pivoted Cholesky factor. The test of separability uses them to treat any
kernel as a linear one.
"""

import math

import numpy as np

from svmscratch._utils.arrays import NOISE, Array

# The matrix that remains is updated after this many pivots, by one matrix product.
PANEL = 64


def pivot_noise(H: Array) -> float:
    """The size up to which a Cholesky pivot of H is only rounding, if H's diagonal is about 1."""
    return NOISE * (1 + len(H) / 32)


def kernel_features(H: Array, smallest_pivot: float | None = None) -> Array:
    """F with F F.T = H to rounding, and as few columns as H's rank.

    The factorisation stops when no pivot is above `smallest_pivot`. If that is left out, H's
    diagonal must be about 1, and it stops at the pivots that are only rounding.
    """
    if smallest_pivot is None:
        smallest_pivot = pivot_noise(H)
    F = np.zeros(H.shape)
    rows = np.arange(len(H))  # those not yet used as pivots, to which H is cut down
    rank = 0
    while len(rows):
        pivots, panel = _next_columns(H, smallest_pivot)
        F[rows, rank : rank + len(pivots)] = panel.T
        rank += len(pivots)
        if len(pivots) < PANEL:
            break
        others = np.delete(np.arange(len(rows)), pivots)
        panel = panel[:, others]
        H = H.take(others, axis=0).take(others, axis=1)
        H -= panel.T @ panel
        rows = rows[others]
    return F[:, :rank]


def unit_features(K: Array) -> tuple[Array, Array]:
    """Points of length 1, and the lengths at which their inner products are K.

    A point at the origin stays there, and is given the length 1.
    """
    lengths = np.sqrt(np.abs(K.diagonal()))
    lengths[lengths == 0] = 1.0
    return kernel_features(K / np.outer(lengths, lengths)), lengths


def _next_columns(H: Array, smallest_pivot: float) -> tuple[list[int], Array]:
    """Up to PANEL pivots of H, largest first, and their columns of the factor, as rows."""
    panel = np.zeros((PANEL, len(H)))
    remaining = H.diagonal().copy()  # the diagonal of H less the factor so far
    pivots: list[int] = []
    for k in range(PANEL):
        pivot = int(remaining.argmax())
        if not remaining[pivot] > smallest_pivot:
            break
        root = math.sqrt(remaining[pivot])
        panel[k] = (H[pivot] - panel[:k, pivot] @ panel[:k]) / root
        panel[k, pivots] = 0.0
        panel[k, pivot] = root
        remaining -= panel[k] ** 2
        remaining[pivot] = -np.inf
        pivots.append(pivot)
    return pivots, panel[: len(pivots)]
