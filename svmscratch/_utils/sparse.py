"""Copying sparse input. This imports SciPy, so import it only once a sparse matrix has come."""

from typing import Any

import numpy as np
from scipy import sparse


def as_csr(values: Any) -> Any:
    """A float64 copy of any sparse matrix, stored by rows, with each entry stored once.

    Many of SciPy's methods, such as `astype` and `max`, sort a matrix in place. The caller's may be
    read-only, so its arrays are copied before anything else is done.
    """
    rows = values.tocsr()
    fits_in_int32 = max(len(rows.indices), *rows.shape) <= np.iinfo(np.int32).max
    index = np.int32 if fits_in_int32 else np.int64  # Compiled code then mostly sees one type.
    entries = np.array(rows.data, dtype=np.float64)
    columns = np.array(rows.indices, dtype=index)
    row_starts = np.array(rows.indptr, dtype=index)
    matrix = sparse.csr_array((entries, columns, row_starts), shape=rows.shape)
    matrix.sum_duplicates()
    return matrix
