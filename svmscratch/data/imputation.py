"""Imputation: a missing value becomes its column's median, or its commonest category."""

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch.data.schema import Schema


def typical_values(X: Matrix, schema: Schema | None) -> Array:
    """What to put for NaN in each feature. It is 0 if the feature has no other value."""
    n, d = X.shape
    typical, columns = np.zeros(d), np.arange(d)
    if sparse.issparse(X):  # The median is 0 unless half of the known values are stored.
        stored, where, counts = np.unique(X.indices, return_inverse=True, return_counts=True)
        columns = stored[np.bincount(where, ~np.isnan(X.data)) >= n - counts]
        X = X[:, columns].tocsc()
    for k, j in enumerate(columns):
        values = dense(X[:, [k]])
        if len(known := values[~np.isnan(values)]):
            typical[j] = np.median(known)
    first = 0
    for column in schema.inputs if schema else ():
        if count := len(column.categories):
            group = slice(first, first + count)
            typical[group] = np.arange(count) == np.nansum(X[:, group], axis=0).argmax()
        first += count or 1
    return typical


def filled(X: Matrix, typical: Array) -> Matrix:
    """X with each NaN replaced by the typical value of its feature."""
    if not sparse.issparse(X):
        return np.where(np.isnan(X), typical, X)
    values = np.where(np.isnan(X.data), typical[X.indices], X.data)
    return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)


def gaps(X: Matrix) -> Matrix:
    """Where X has NaN, as a sparse matrix of booleans."""
    return sparse.csr_array(X != X)
