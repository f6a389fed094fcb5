"""Checking an estimator's X, y and weights, with scikit-learn's errors, warnings and feature names.

scikit-learn's checks take longer than a small fit. So input that they would plainly accept is
recognised here. Anything else goes through them, and they convert it or say what is wrong with it.
"""

import sys
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, check_X_y, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from svmscratch._utils.arrays import Array, Matrix, as_matrix, as_vector, is_sparse
from svmscratch.errors import InputError
from svmscratch.kernels import LARGEST_VALUE

# This is the form that scikit-learn's checks are asked to give X.
MATRIX_FORMAT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}
NUMBERS = "biuf"  # NumPy's codes for booleans, signed and unsigned integers, and floats


def check_choice(name: str, value: Any, allowed: tuple[Any, ...]) -> None:
    """Refuse a parameter that has none of its few allowed values."""
    if value not in allowed:
        *others, last = (repr(choice) for choice in allowed if choice != "deprecated")
        raise InputError(f"{name} must be {', '.join(others)} or {last}, not {value!r}.")


def training_data(estimator: Any, X: Any, y: Any, has_y: bool) -> tuple[Matrix, Array | None]:
    """X as a matrix of numbers, and a checked copy of y. It sets the estimator's feature names.

    The matrix may be the caller's own, and its values are not yet checked: see `check_values`.
    """
    matrix = _plain_matrix(X)
    if matrix is not None:
        labels = _plain_labels(y, matrix.shape[0]) if has_y else None
        if labels is not None or not has_y:
            if _is_pandas(X, "DataFrame"):
                validate_data(estimator, X, y, skip_check_array=True)  # It reads the names only.
            estimator.n_features_in_ = matrix.shape[1]
            return matrix, labels
    if y is None:  # scikit-learn then returns X alone, or raises if y was needed.
        return validate_data(estimator, _protected(X), y, **MATRIX_FORMAT), None
    X, y = validate_data(estimator, _protected(X), y, **MATRIX_FORMAT)
    return X, y.copy()


def uncopied_matrix(X: Matrix) -> Matrix:
    """X as a float64 array or CSR array, which shares its memory if it is already in that form."""
    if is_sparse(X) and X.format == "csr" and X.dtype == np.float64:
        shared = sparse.csr_array((X.data, X.indices, X.indptr), shape=X.shape)
        if shared.data.flags.c_contiguous and shared.has_canonical_format:
            return shared
    return as_matrix(X, copy=False, finite=False)


def new_points(estimator: Any, X: Any) -> Matrix:
    """X as a matrix of numbers with the fitted features. Its values are not yet checked."""
    matrix = _plain_matrix(X)
    if matrix is None or matrix.shape[1] != estimator.n_features_in_:
        return validate_data(estimator, _protected(X), reset=False, **MATRIX_FORMAT)
    if _is_pandas(X, "DataFrame") or hasattr(estimator, "feature_names_in_"):
        validate_data(estimator, X, reset=False, skip_check_array=True)  # It reads the names only.
    return matrix


def check_values(estimator: Any, X: Matrix) -> None:
    """Refuse training data that is not finite, or that is so large that solving would overflow."""
    entries = X.data if is_sparse(X) else X
    # NaN fails both comparisons.
    if entries.size and not (entries.max() <= LARGEST_VALUE and entries.min() >= -LARGEST_VALUE):
        check_finite(estimator, X)
        raise InputError(
            f"X has values beyond {LARGEST_VALUE:g}, so solving would overflow. Scale X down."
        )


def check_finite(estimator: Any, X: Matrix) -> None:
    """Raise scikit-learn's error if X has NaN or infinity."""
    check_array(_protected(X), input_name="X", estimator=estimator, **MATRIX_FORMAT)


def kernel_matrix(values: Any) -> Matrix:
    """What a kernel function returned, as a finite matrix."""
    return as_matrix(values, "The kernel's result", copy=False)


def labels_alone(estimator: Any, y: Any, n: int) -> Array:
    """A checked copy of y, for n rows that need not be numbers, as a kernel function allows."""
    labels = _plain_labels(y, n)
    if labels is None:
        _, labels = check_X_y(np.zeros((n, 1)), y, estimator=estimator)
    return labels.copy()


def sample_weights(sample_weight: Any, n: int, stacklevel: int = 4) -> Array:
    """A weight for each row. As in scikit-learn, a negative weight drops its row."""
    if sample_weight is None:
        return np.ones(n)
    if np.isscalar(sample_weight):  # One number is every row's weight.
        sample_weight = np.full(n, sample_weight)
    weights = as_vector(sample_weight, "sample_weight", n)
    if not weights.max() > 0:
        raise InputError(
            "Invalid input - all samples have zero or negative weights. "
            "Give some rows a positive sample_weight."
        )
    if weights.min() < 0:
        rows = f"{np.count_nonzero(weights < 0):,} of {n:,} rows"
        message = f"sample_weight is negative in {rows}, which are dropped."
        warnings.warn(message, stacklevel=stacklevel)
    return np.maximum(weights, 0)


def classes_of(y: Array) -> Array:
    """The sorted classes, after checking that y holds labels and not measurements."""
    if y.dtype.kind == "f":
        are_labels = (y == np.rint(y)).all() and np.abs(y).max() < np.iinfo(np.int64).max
    else:
        are_labels = y.dtype.kind in "biuU" or isinstance(y[0], str)
    # scikit-learn has no objection to labels that have at least two rows to a class on average.
    if are_labels:
        classes = np.unique(y)
        if 2 * len(classes) <= len(y):
            return classes
    check_classification_targets(y)
    return np.unique(y)


def weighted_classes(labels: Array, weights: Array) -> Array:
    """The indices of the classes that have any weight. Weights may not leave just one of them."""
    weighted = np.bincount(labels[weights > 0]).nonzero()[0]
    if len(weighted) == 1 and labels.any():
        raise InputError(
            "Invalid input - all samples with positive weights belong to the same class. "
            "Give rows of a second class a positive weight."
        )
    return weighted


def class_weights(
    class_weight: Any, classes: Array, labels: Array, row_weights: Array | None = None
) -> Array:
    """The weight of each class. `labels` has the index of each row's class.

    "balanced" evens out the classes' totals of `row_weights`, or else their counts of rows.
    """
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels, row_weights)
        return totals.sum() / (len(classes) * np.where(totals > 0, totals, np.inf))
    names = classes.tolist()
    if type(class_weight) is dict and class_weight.keys() <= set(names):
        weights = np.array([class_weight.get(name, 1) for name in names], dtype=np.float64)
    else:
        weights = compute_class_weight(class_weight, classes=classes, y=classes[labels])
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError(
            f"class_weight must be finite, not negative and not all zero, but is {class_weight!r}."
        )
    return weights


def _plain_matrix(X: Any) -> Matrix | None:
    """X as a 2-D array or sparse matrix of numbers, or None if it is not plainly one."""
    if _is_pandas(X, "DataFrame"):
        if not all(isinstance(dtype, np.dtype) and dtype.kind in NUMBERS for dtype in X.dtypes):
            return None
        X = X.to_numpy(np.float64)
    elif not is_sparse(X):
        X = _plain_array(X)
    if X is None or X.ndim != 2 or 0 in X.shape or X.dtype.kind not in NUMBERS:
        return None
    return X


def _plain_labels(y: Any, n: int) -> Array | None:
    """A copy of y as an array of n finite numbers or n strings, or None if it is not plainly so."""
    if _is_pandas(y, "Series"):
        # scikit-learn turns pandas's own types of number into floats.
        if not isinstance(y.dtype, np.dtype) and y.dtype.kind != "O":
            return None
        y = np.asarray(y)
    y = _plain_array(y)
    if y is None or y.shape != (n,):
        return None
    if y.dtype.kind == "f":
        is_plain = bool(np.isfinite(y).all())
    elif y.dtype.kind == "O":
        is_plain = set(map(type, y)) == {str}
    else:
        is_plain = y.dtype.kind in "biuU"
    return y.copy() if is_plain else None


def _plain_array(values: Any) -> Array | None:
    """An array or a list as an array. It is None for anything else, or for unequal rows."""
    if type(values) not in (np.ndarray, np.memmap, list, tuple):
        return None
    try:
        return np.asarray(values)
    except ValueError:
        return None


def _is_pandas(values: Any, name: str) -> bool:
    """Whether it is of that class of pandas's. It cannot be, if pandas is not yet imported."""
    return isinstance(values, getattr(sys.modules.get("pandas"), name, ()))


def _protected(X: Any) -> Any:
    """X, or a copy if it is sparse, since converting a sparse matrix can sort it in place."""
    return X.copy() if is_sparse(X) else X
