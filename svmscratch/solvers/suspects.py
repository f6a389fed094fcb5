"""Where to look for a certificate that a multiclass problem has no hard margin.

Such a certificate weighs some pairs of a point and a wrong class, so that their z cancel (see
`_numerics/pairs.py`). All the z are too many to store, so `farkas.py` is given a few at a time.
"""

import math
from collections.abc import Iterator

import numpy as np

from svmscratch._numerics.copies import first_copies
from svmscratch._numerics.pairs import Pairs
from svmscratch._utils.arrays import Array, Matrix, dense_columns, squared_norms
from svmscratch.solvers.farkas import MOST_DIMENSIONS, MOST_VALUES, dense_width, least_slack


def suspect_pairs(X: Matrix, labels: Array, classes: int) -> Iterator[tuple[Array, Array]]:
    """Sets of points, with a wrong class for each point. The simplest certificates come first."""
    # A point at the origin has a score of 0 in every class.
    for point in np.flatnonzero(squared_norms(X) == 0)[:1]:
        yield np.array([point]), np.array([(labels[point] + 1) % classes])

    # Of two equal points in different classes, each must beat the other's class.
    originals = first_copies(X)
    for point in np.flatnonzero(labels[originals] != labels)[:1]:
        both = np.array([originals[point], point])
        yield both, labels[both[::-1]]

    width = dense_width(X)
    if width <= MOST_DIMENSIONS:
        first, second = _nearest_classes(X, labels, classes)
        points = np.flatnonzero((labels == first) | (labels == second))
        points = points[_sample(len(points), MOST_VALUES / (2 * width))]
        yield points, first + second - labels[points]

    # Every two classes may be separable although all of them together are not.
    if classes * width <= MOST_DIMENSIONS:
        rows = _sample(len(labels), MOST_VALUES / max(width, classes))
        Z = Pairs.of(_equilibrated(X[rows]), labels[rows], classes)
        slack = least_slack(Z)
        if slack is not None:
            short = np.flatnonzero(slack)
            short = short[_sample(len(short), MOST_VALUES / (classes * width))]
            yield rows[Z.points[short]], Z.rivals[short]


def _nearest_classes(X: Matrix, labels: Array, classes: int) -> tuple[int, int]:
    """The two classes whose mean points are at the smallest angle. They may overlap."""
    sums = (labels == np.arange(classes)[:, None]) @ X
    directions = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    firsts, seconds = np.triu_indices(classes, 1)
    nearest = np.argmax((directions @ directions.T)[firsts, seconds])
    return int(firsts[nearest]), int(seconds[nearest])


def _equilibrated(X: Matrix) -> Array:
    """The points with columns of one size and rows of length 1, which keeps their separability."""
    tiny = np.finfo(float).tiny
    points, _ = dense_columns(X)
    points = points / np.abs(points).max(axis=0).clip(tiny)
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(tiny)


def _sample(count: int, most: float) -> Array:
    """Up to `most` of the indices below `count`, in order, and the same ones every time."""
    chosen = np.random.default_rng(0).permutation(count)[: math.ceil(most)]
    return np.sort(chosen)
