"""Checking what callers pass and turning it into float64, and helpers for dense or sparse rows."""

import math
import numbers
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmscratch._utils.wording import quoted
from svmscratch.errors import InputError, Option

Array = NDArray[Any]
Matrix = Any  # a 2-D float64 array, or a SciPy CSR array

EPS = float(np.finfo(np.float64).eps)  # the relative spacing of floats, about 2e-16
# The next two are both shares of the total size of a sum's terms. The solvers take a pivot or a
# sum that is smaller than this to be 0.
NOISE = 8 * EPS
# The checks allow a sum this much error, which is more because its terms have rounding too.
ROUNDING = 64 * EPS
# ROUNDING is a generous bound. The real error of a sum is usually below this share of it.
USUAL_SHARE = 1 / 16
# A typical row is found from an evenly spaced sample of about this many rows.
ROWS_SAMPLED = 64
# Sorting many columns is slow, so rows of more than this many values have a smaller sample.
WIDE = 100
WIDE_ROWS_SAMPLED = 9


def is_sparse(values: Any) -> bool:
    """Whether it is one of SciPy's sparse matrices. It cannot be, if SciPy is not yet imported."""
    if type(values) is np.ndarray:  # This is the usual case, and much quicker to tell.
        return False
    issparse = getattr(sys.modules.get("scipy.sparse"), "issparse", None)
    return issparse is not None and issparse(values)


def as_matrix(values: Any, name: str = "X", *, copy: bool = True, finite: bool = True) -> Matrix:
    """A float64 matrix with a row per point. Sparse input stays sparse.

    NaN and infinity are refused, unless `finite` is false.
    """
    if is_sparse(values) and values.ndim == 2:
        from svmscratch._utils.sparse import as_csr

        _refuse_complex(values, name)
        matrix = as_csr(values)
    else:
        matrix = _as_floats(values, name, copy)
    if 0 in matrix.shape:
        raise InputError(f"{name} is empty (shape {matrix.shape}). Give it a row and a column.")
    if matrix.ndim != 2:
        raise InputError(
            f"{name} must be 2-D, with a row per point, but has shape {matrix.shape}. Use "
            f"{name}.reshape(-1, 1) for one feature, or {name}.reshape(1, -1) for one point."
        )
    if finite:
        _refuse_non_finite(matrix, name)
    return matrix


def as_vector(values: Any, name: str, length: int, of: str = "rows") -> Array:
    """A finite, read-only float64 vector with one entry for each of X's rows (or columns)."""
    vector = _as_floats(values, name, copy=True)
    if vector.ndim == 2 and 1 in vector.shape:
        vector = vector.ravel()
    if vector.shape != (length,):
        raise InputError(
            f"{name} has shape {vector.shape}, but X has {length} {of}. Their lengths must match."
        )
    _refuse_non_finite(vector, name)
    return read_only(vector)


def as_table(values: Any, name: str, shape: tuple[int, int], meaning: str) -> Array:
    """A finite, read-only, dense float64 matrix of that shape, whose `meaning` an error gives."""
    table = dense(values) if is_sparse(values) else values
    table = _as_floats(table, name, copy=True)
    if table.shape != shape:
        raise InputError(f"{name} has shape {table.shape}. Give it the shape {meaning}, {shape}.")
    _refuse_non_finite(table, name)
    return read_only(table)


def as_number(value: Any, name: str | Option) -> float:
    """A finite float."""
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(name, f" must be a finite number, not {value!r}.")
    return float(value)


def as_positive(value: Any, name: str | Option) -> float:
    """A finite float above zero."""
    if as_number(value, name) <= 0:
        raise InputError(name, f" must be positive, not {value}.")
    return float(value)


def as_count(value: Any, name: str | Option, least: int = 1) -> int:
    """A whole number, `least` or more. A float such as 1e6 is accepted."""
    if as_number(value, name) != int(value) or value < least:
        raise InputError(name, f" must be a whole number, at least {least}, not {value}.")
    return int(value)


def dense(matrix: Matrix) -> Array:
    """The matrix as a NumPy array. One that is dense already is not copied."""
    return matrix.toarray() if is_sparse(matrix) else matrix


def dense_columns(X: Matrix) -> tuple[Array, Array]:
    """X as a dense array, and the columns that it keeps. Sparse X loses its empty columns."""
    if not is_sparse(X):
        return X, np.arange(X.shape[1])
    columns = np.unique(X.indices) if X.nnz else np.zeros(1, dtype=int)
    return dense(X[:, columns]), columns


def read_only(array: Array) -> Array:
    """The same array, after forbidding writes to it."""
    array.flags.writeable = False
    return array


def dot(a: Array, b: Array) -> float:
    """a @ b for two vectors, without BLAS.

    Long ones would wake its threads, which then keep the cores busy for a tenth of a second.
    """
    return float(np.sum(a * b))


def squared_norms(X: Matrix) -> Array:
    """The squared length of each row. A sparse X must store each entry once, and is not copied."""
    if not is_sparse(X):
        return np.einsum("ij,ij->i", X, X)
    X = X.tocsr()
    lengths = np.zeros(X.shape[0])
    filled = X.indptr[:-1] < X.indptr[1:]
    lengths[filled] = np.add.reduceat(np.square(X.data), X.indptr[:-1][filled])
    return lengths


def typical_row(X: Array) -> Array:
    """A point amid the rows, to measure them from.

    Each entry is a median that occurs in its column, so subtracting it removes a shared offset
    exactly, and no outlier drags it away.
    """
    wanted = ROWS_SAMPLED if X.size <= len(X) * WIDE else WIDE_ROWS_SAMPLED
    sample = X[:: max(1, len(X) // wanted)]
    return np.sort(sample, axis=0)[(len(sample) - 1) // 2]


def centred(X: Matrix, rows: Array | slice, wanted: bool) -> tuple[Matrix, Array]:
    """X less a point typical of those rows, and that point.

    If centring is not `wanted`, or X is sparse, X is left as it is and the point is 0.
    """
    if not wanted or is_sparse(X):
        return X, np.zeros(X.shape[1])
    centre = typical_row(X[rows])
    return X - centre, centre


def _as_floats(values: Any, name: str, copy: bool) -> Array:
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries. Fill them in or drop their rows.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length. Make them equally long.") from None
    _refuse_complex(array, name)
    try:
        return array.astype(np.float64, order="C", copy=copy)
    except (TypeError, ValueError, OverflowError):
        index = next(index for index in np.ndindex(array.shape) if not _is_float(array[index]))
        raise InputError(
            f"{name} has {quoted(array[index])}{_place(index)}, which is not a number. "
            "Encode it as one, or drop it."
        ) from None


def _is_float(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _refuse_complex(array: Matrix, name: str) -> None:
    if array.dtype.kind == "c":
        raise InputError(f"{name} is complex. Give its real and imaginary parts as real columns.")


def _refuse_non_finite(array: Matrix, name: str) -> None:
    entries = array.data if is_sparse(array) else array.ravel()
    if np.isfinite(entries).all():
        return
    first = int(np.argmin(np.isfinite(entries)))
    index: tuple[Any, ...] = np.unravel_index(first, array.shape)
    if is_sparse(array):
        index = (np.searchsorted(array.indptr, first, side="right") - 1, array.indices[first])
    what = "NaN" if np.isnan(entries[first]) else "an infinite value"
    raise InputError(f"{name} has {what}{_place(index)}. Replace it, or drop that row.")


def _place(index: tuple[Any, ...]) -> str:
    """Where an entry is, as words to follow its description."""
    parts = [f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False)]
    return f" at {', '.join(parts)} (counting from 0)" if parts else ""
