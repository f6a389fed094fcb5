"""Imputation: replacing a missing value by its column's median, or its commonest category."""

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch.data.schema import Schema


def typical_values(X: Matrix, schema: Schema | None) -> Array:
    """The value that replaces NaN in each feature. It is 0 if the feature has no other value."""
    typical = _medians(X)
    if schema is None:
        return typical
    first = 0  # the first of the features that this column of the table makes
    for column in schema.inputs:
        count = len(column.categories)
        if count:
            indicators = slice(first, first + count)
            commonest = (X[:, indicators] == 1).sum(axis=0).argmax()
            typical[indicators] = 0
            typical[first + commonest] = 1
        first += count or 1
    return typical


def _medians(X: Matrix) -> Array:
    """The median of each column's known values, or 0 if it has none."""
    medians = np.zeros(X.shape[1])
    columns = np.arange(X.shape[1])
    if sparse.issparse(X):
        columns = _mostly_stored_columns(X)
        X = X[:, columns].tocsc()
    for k, j in enumerate(columns):
        values = dense(X[:, [k]])
        known = values[~np.isnan(values)]
        if len(known):
            medians[j] = np.median(known)
    return medians


def _mostly_stored_columns(X: Matrix) -> Array:
    """The sparse columns that store at least half of their known values.

    In any other column most of the values are implicit zeros, so its median is 0.
    """
    columns, column_of_entry, stored = np.unique(X.indices, return_inverse=True, return_counts=True)
    known = np.bincount(column_of_entry[~np.isnan(X.data)], minlength=len(columns))
    implicit_zeros = X.shape[0] - stored
    return columns[known >= implicit_zeros]


def filled(X: Matrix, typical: Array) -> Matrix:
    """X with each NaN replaced by the typical value of its feature."""
    if not sparse.issparse(X):
        return np.where(np.isnan(X), typical, X)
    values = np.where(np.isnan(X.data), typical[X.indices], X.data)
    return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)


def missing_entries(X: Matrix) -> Matrix:
    """Where X has NaN, as a sparse matrix of booleans."""
    return sparse.csr_array(X != X)  # Only NaN differs from itself, and this keeps sparse X sparse.
