"""Among a file's named arrays, finding the features and the labels."""

import math
import re
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Matrix, dense
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import Key, did_you_mean
from svmscratch.data.reading.table import Column, Points, Table
from svmscratch.errors import InputError

FEATURE_KEYS = ("x", "features", "data", "inputs", "images", "samples", "arr_0")
LABEL_KEYS = ("y", "labels", "label", "target", "targets", "class", "classes", "arr_1")

Arrays = dict[str, Any]


def assign(arrays: Arrays, features: Key | None, label: Key | None, matlab: bool) -> Points | Table:
    """A label that is given by position is a column of the matrix, which makes that a Table."""
    key = _feature_key(arrays) if features is None else str(features)
    X = _take(arrays, key)
    if X.dtype.kind == "U" or X.ndim == 0 or 0 in X.shape:
        raise InputError(f"The array {quoted(key)} has no rows of numbers. Pick another --sheet.")
    notes = [f"Took the array {quoted(key)} as the features (--sheet overrides this)."]
    by_position = str(label).lstrip("-").isdecimal() and str(label) not in arrays
    if by_position and X.ndim == 2 and not sparse.issparse(X):
        columns = [Column(x, f"column {j}", False) for j, x in enumerate(X.T)]
        return Table(tuple(columns), np.arange(len(X)), False, tuple(notes))

    column = None
    if found := _label_key(arrays, key) if label is None else str(label):
        y = _take(arrays, found)
        if matlab and _is_vector(y, X.shape[-1]) and not _is_vector(y, X.shape[0]):
            X = X.T.tocsr() if sparse.issparse(X) else np.moveaxis(X, -1, 0)
            notes.append("Its points lie along its last axis, as the number of labels shows.")
        if not _is_vector(y, X.shape[0]):
            raise InputError(
                f"The labels, {quoted(found)}, have shape {y.shape}, but there are {X.shape[0]:,} "
                "rows of features. Give one label for each row, or name another array with --label."
            )
        y = dense(y).ravel()
        column = Column.of_text(y.tolist(), found) if y.dtype.kind == "U" else Column(y, found)
        notes.append(f"Took {quoted(found)} as the label (--label overrides this).")
    image_shape = (X.shape[1], X.shape[2]) if X.ndim == 3 else None
    X = X if sparse.issparse(X) else X.reshape(len(X), -1)
    names: tuple[str, ...] = ()
    if "feature_names" in arrays and arrays["feature_names"].dtype.kind in "SU":
        words = _take(arrays, "feature_names").ravel().tolist()
        names = tuple(words) if len(set(words)) == len(words) == X.shape[1] else ()
    return Points(X, column, np.arange(X.shape[0]), "Row", tuple(notes), names, image_shape)


def _take(arrays: Arrays, key: str) -> Matrix:
    """That array, as floats or as words."""
    if (array := arrays.get(key)) is None:
        hint = did_you_mean(key, arrays)
        raise InputError(f"There is no array {quoted(key)}.{hint} Found: {listing([*arrays])}.")
    if array.dtype.kind in "SU":
        return np.char.decode(array, errors="replace") if array.dtype.kind == "S" else array
    if array.dtype.kind not in "biuf":
        holds = "Python objects or nested cells" if array.dtype.hasobject else array.dtype
        raise InputError(f"The array {quoted(key)} holds {holds}. Save it as floats or strings.")
    if sparse.issparse(array):
        return sparse.csr_array(array, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):  # What does not fit is refused by its row.
        return array.astype(np.float64, order="C", copy=False)


def _feature_key(arrays: Arrays) -> str:
    """The array with a usual name, or else the only matrix."""
    found = _usual(arrays, FEATURE_KEYS, set()) or _usual(arrays, FEATURE_KEYS, {"train"})
    wide = [key for key, array in arrays.items() if math.prod(array.shape[1:]) > 1]
    matrices = [key for key in wide if arrays[key].shape[0] > 1] or wide
    if found is None and len(matrices) != 1:
        raise InputError(
            "No one array looks like the features. Save them as X, or name them with --sheet. "
            f"Found: {listing([*arrays]) or 'none'}."
        )
    return found or matrices[0]


def _label_key(arrays: Arrays, features: str) -> str | None:
    """y goes with X, and y_test with x_test. Failing that, the one array of the right length."""
    rest = {key: array for key, array in arrays.items() if key not in (features, "feature_names")}
    if found := _usual(rest, LABEL_KEYS, _parts(features) - set(FEATURE_KEYS)):
        return found
    fitting = [key for key, array in rest.items() if _is_vector(array, arrays[features].shape[0])]
    if len(fitting) > 1:
        raise InputError(f"The label could be any of {listing(fitting)}. Say which with --label.")
    return fitting[0] if fitting else None


def _usual(arrays: Arrays, usual: tuple[str, ...], beside: set[str]) -> str | None:
    return next((key for name in usual for key in arrays if _parts(key) == {name, *beside}), None)


def _parts(key: str) -> set[str]:
    return set(re.findall(r"arr_\d+|train|test|[^\W_]+?(?=train|test|val\b|\b|_)", key.lower()))


def _is_vector(array: Matrix, n: int) -> bool:
    return array.shape in ((n,), (n, 1), (1, n))
