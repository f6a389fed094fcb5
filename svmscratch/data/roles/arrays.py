"""Finding the features and the labels among the named arrays of an npz or a mat file."""

import math
import re
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Matrix, dense
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import Key, did_you_mean
from svmscratch.data.reading.layout import decision_note
from svmscratch.data.reading.table import Column, Points, Table
from svmscratch.errors import InputError, Message, Option

# The usual names of the two arrays, in order of preference.
FEATURE_KEYS = ("x", "features", "data", "inputs", "images", "samples", "arr_0")
LABEL_KEYS = ("y", "labels", "label", "target", "targets", "class", "classes", "arr_1")
HELD_OUT = {"test", "val", "valid", "validation", "cv", "dev"}

Arrays = dict[str, Any]


def assign(
    arrays: Arrays, features: Key | None, label: Key | None, matlab: bool, labelled: bool
) -> Points | Table:
    """The features and the labels in the arrays of those names, which are guessed if None.

    A label that is given by position is a column of the matrix, so the result is then a Table.
    Unless the file is `labelled`, none is looked for.
    """
    key = _feature_key(arrays) if features is None else str(features)
    X = _take(arrays, key)
    if X.dtype.kind == "U" or X.ndim == 0 or 0 in X.shape:
        raise InputError(
            f"The array {quoted(key)} has no rows of numbers. Pick another ", Option("sheet"), "."
        )
    notes: list[str] = [decision_note(f"Took the array {quoted(key)} as the features", "sheet")]
    by_position = str(label).lstrip("-").isdecimal() and str(label) not in arrays
    if by_position and X.ndim == 2 and not sparse.issparse(X):
        columns = [Column(x, f"column {j}", named=False) for j, x in enumerate(X.T)]
        return Table(tuple(columns), np.arange(len(X)), has_header=False, notes=tuple(notes))

    label_column = None
    label_key = None if label is None else str(label)
    stray_labels = ""
    if label is None and labelled:
        label_key = _label_key(arrays, key)
        stray_labels = _why_not_its_labels(label_key, key, arrays) if label_key else ""
    if label_key and not stray_labels:
        y = _take(arrays, label_key)
        if matlab and _is_vector(y, X.shape[-1]) and not _is_vector(y, X.shape[0]):
            X = X.T.tocsr() if sparse.issparse(X) else np.moveaxis(X, -1, 0)
            notes.append("Its points lie along its last axis, as the number of labels shows.")
        label_column = _label_column(y, label_key, X.shape[0])
        notes.append(decision_note(f"Took {quoted(label_key)} as the label", "label"))
    image_shape = (X.shape[1], X.shape[2]) if X.ndim == 3 else None
    if not sparse.issparse(X):
        X = X.reshape(len(X), -1)
    names = _feature_names(arrays, X.shape[1])
    rows = np.arange(X.shape[0])
    return Points(
        X, label_column, rows, "Row", tuple(notes), names, image_shape, stray_labels=stray_labels
    )


def _why_not_its_labels(labels: str, features: str, arrays: Arrays) -> str:
    owner = _owner(labels, features, arrays)
    if not owner:
        return ""
    return Message(
        f"The labels, {quoted(labels)}, belong to {owner} and not to {quoted(features)}. Pick "
        "their features with ",
        Option("sheet"),
        ", or, if these do belong together, give ",
        Option("label", labels),
    )


def _label_column(y: Matrix, key: str, rows: int) -> Column:
    if not _is_vector(y, rows):
        raise InputError(
            f"The labels, {quoted(key)}, have shape {y.shape}, but there are {rows:,} rows of "
            "features. Give one label for each row, or name another array with ",
            Option("label"),
            ".",
        )
    y = dense(y).ravel()
    if y.dtype.kind == "U":
        return Column.of_text(y.tolist(), key)
    return Column(y, key)


def _feature_names(arrays: Arrays, d: int) -> tuple[str, ...]:
    """The words in the array feature_names, if it has a different one for each feature."""
    if "feature_names" not in arrays or arrays["feature_names"].dtype.kind not in "SU":
        return ()
    names = _take(arrays, "feature_names").ravel().tolist()
    return tuple(names) if len(set(names)) == len(names) == d else ()


def _take(arrays: Arrays, key: str) -> Matrix:
    """That array, as floats or as words."""
    if key not in arrays:
        hint = did_you_mean(key, arrays)
        raise InputError(f"There is no array {quoted(key)}.{hint} Found: {listing([*arrays])}.")
    array = arrays[key]
    if array.dtype.kind == "S":
        return np.char.decode(array, errors="replace")
    if array.dtype.kind == "U":
        return array
    if array.dtype.kind not in "biuf":
        holds = "Python objects or nested cells" if array.dtype.hasobject else array.dtype
        raise InputError(f"The array {quoted(key)} holds {holds}. Save it as floats or strings.")
    if sparse.issparse(array):
        return sparse.csr_array(array, dtype=np.float64)
    # A number too large for float64 becomes infinite, and is refused later with its row's number.
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(np.float64, order="C", copy=False)


def _feature_key(arrays: Arrays) -> str:
    """The name of the features: a usual one such as X or x_train, or else the only matrix's."""
    key = _usual_key(arrays, FEATURE_KEYS, set()) or _usual_key(arrays, FEATURE_KEYS, {"train"})
    if key is not None:
        return key
    wide = [key for key, array in arrays.items() if math.prod(array.shape[1:]) > 1]
    matrices = [key for key in wide if arrays[key].shape[0] > 1] or wide
    if len(matrices) != 1:
        raise InputError(
            "No one array looks like the features. Save them as X, or name them with ",
            Option("sheet"),
            f". Found: {listing([*arrays]) or 'none'}.",
        )
    return matrices[0]


def _label_key(arrays: Arrays, features: str) -> str | None:
    """The name of the labels: y for X and y_test for x_test, or else the one of that length."""
    others = {key: array for key, array in arrays.items() if key not in (features, "feature_names")}
    qualifiers = _qualifiers(features, FEATURE_KEYS)
    usual = _usual_key(others, LABEL_KEYS, qualifiers)
    if usual:
        return usual
    rows = arrays[features].shape[0]
    vectors = [key for key, array in others.items() if _is_vector(array, rows)]
    vectors = [key for key in vectors if not _owner(key, features, others)] or vectors[:1]
    if len(vectors) > 1:
        raise InputError(
            f"The label could be any of {listing(vectors)}. Say which with ", Option("label"), "."
        )
    return vectors[0] if vectors else None


def _owner(labels: str, features: str, others: Arrays) -> str:
    """What those labels belong to, going by their name, if that is not those features."""
    qualifiers = _qualifiers(labels, LABEL_KEYS)
    if qualifiers == _qualifiers(features, FEATURE_KEYS):
        return ""
    for key, array in others.items():
        is_matrix = array.ndim > 1 and min(array.shape) > 1
        if is_matrix and _qualifiers(key, FEATURE_KEYS) == qualifiers:
            return quoted(key)
    held_out = (qualifiers & HELD_OUT) - _words_of_key(features)
    return f"a {min(held_out)} set" if held_out else ""


def _qualifiers(key: str, usual_names: tuple[str, ...]) -> set[str]:
    """The words of a name that say which part of the data it is, as val does in y_val."""
    return _words_of_key(key) - set(usual_names)


def _usual_key(arrays: Arrays, usual_names: tuple[str, ...], qualifiers: set[str]) -> str | None:
    """The first key made of one usual name and exactly those qualifiers, such as "train"."""
    for name in usual_names:
        for key in arrays:
            if _words_of_key(key) == {name, *qualifiers}:
                return key
    return None


def _words_of_key(key: str) -> set[str]:
    """The words in an array's name: x_train, Xtrain and trainX all have "x" and "train"."""
    # A word is a number, or ends at an underscore, a digit, "train", "test" or "val". An x or a y
    # at the start is a word of its own, as in Xtr and ynew, and so is arr_0.
    word = r"arr_\d+|\b[xy]|train|test|\d+|[^\W\d_]+?(?=train|test|val\b|\b|[\d_])"
    return set(re.findall(word, key.lower()))


def _is_vector(array: Matrix, n: int) -> bool:
    return array.shape in ((n,), (n, 1), (1, n))
