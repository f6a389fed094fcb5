"""Files of named arrays: NumPy's npz and MATLAB's mat. Nothing is unpickled."""

import io
import math
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from svmscratch._utils.wording import quoted
from svmscratch.data.reading.source import damage_named
from svmscratch.data.reading.table import MAX_CELLS, MAX_FEATURES
from svmscratch.errors import InputError, TooLargeError

SPARSE_KEYS = {"data", "indices", "indptr", "row", "col", "coords", "shape", "format", "_is_array"}
MAX_SPARSE_ROWS = 50_000_000  # An empty row takes no room in the file, but does in memory.


def parse(data: bytes, kind: str) -> dict[str, Any]:
    with damage_named(f"{kind} file"), warnings.catch_warnings(action="ignore"):
        arrays = _npz(data) if kind == "npz" else _mat(data)
        for matrix in (array for array in arrays.values() if hasattr(array, "indptr")):
            matrix.check_format(full_check=True)  # SciPy's compiled code trusts the indices.
            if (np.diff(matrix.indptr) < 0).any():
                raise ValueError("indptr goes down")
        return arrays


def _npz(data: bytes) -> dict[str, Any]:
    """The arrays that make up one of SciPy's sparse matrices count as one, called X."""
    archive, arrays = np.load(io.BytesIO(data), allow_pickle=False), {}
    for key in (name[:-4] for name in archive.zip.namelist() if name.endswith(".npy")):
        with archive.zip.open(f"{key}.npy") as stream:
            old = npy.read_magic(stream) == (1, 0)
            shape, _, kind = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
                stream
            )
        _refuse_too_large(key, shape, is_sparse=False)
        arrays[key] = np.broadcast_to(np.array(None), shape) if kind.hasobject else archive[key]
    if not ({"data", "shape"} <= arrays.keys() and {"indptr", "format"} & arrays.keys()):
        return arrays
    _refuse_too_large("X", shape := tuple(arrays["shape"].tolist()), is_sparse=True)
    if "format" in arrays:
        X = sparse.load_npz(io.BytesIO(data))
    else:
        X = sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
    return {"X": X} | {key: arrays[key] for key in arrays if key not in SPARSE_KEYS}


def _mat(data: bytes) -> dict[str, Any]:
    """A struct counts as its fields, and a cell array of words as those words."""
    from scipy.io import loadmat, matlab, whosmat

    with suppress(TypeError):  # SciPy cannot list a file that holds a table or another object.
        for key, shape, kind in whosmat(io.BytesIO(data)):
            _refuse_too_large(key, shape, is_sparse=kind == "sparse")
    arrays: dict[str, Any] = {}
    variables = loadmat(io.BytesIO(data), spmatrix=False)
    objects = [key for key, value in variables.items() if isinstance(value, matlab.MatlabOpaque)]
    for key, value in variables.items():
        if key.startswith("__") or key in objects:
            continue
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            arrays |= {f"{key}.{field}": value[field].item() for field in value.dtype.names}
        else:
            arrays[key] = value
    if objects and len(arrays) < 2:
        raise InputError(
            "It holds a table, string or categorical, which only MATLAB can read. Save a table "
            "with writetable, or save matrices alone, and words after cellstr."
        )
    for key, value in arrays.items():
        if value.dtype == object and all(np.size(cell) <= 1 for cell in value.flat):
            arrays[key] = np.reshape([next(np.ravel(c).flat, "") for c in value.flat], value.shape)
    return arrays


def _refuse_too_large(key: str, shape: tuple[int, ...], is_sparse: bool) -> None:
    limit, over = f"{MAX_CELLS:,} cells", math.prod(shape) > MAX_CELLS
    if is_sparse:
        limit = f"{MAX_SPARSE_ROWS:,} rows and {MAX_FEATURES:,} columns"
        over = shape[0] > MAX_SPARSE_ROWS or shape[-1] > MAX_FEATURES
    if over:
        raise TooLargeError(f"The array {quoted(key)} is over the limit of {limit}. Use a sample.")
