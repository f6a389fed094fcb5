"""NumPy's npz archives, with dense features or SciPy's sparse layout. Nothing is unpickled."""

import math
import re
import warnings
import zipfile

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing
from svmscratch.data.names import Key, did_you_mean, quoted
from svmscratch.data.reading import packing
from svmscratch.data.reading.points import MAX_FEATURES, Points
from svmscratch.data.reading.table import MAX_CELLS, Column
from svmscratch.errors import InputError, TooLargeError

FEATURE_KEYS = ("x", "features", "data", "inputs", "images", "samples", "arr_0")
LABEL_KEYS = ("y", "labels", "label", "target", "targets", "class", "classes", "arr_1")
SPARSE_KEYS = {"data", "indices", "indptr", "row", "col", "coords", "shape", "format", "_is_array"}
MAX_SPARSE_ROWS = 50_000_000  # an empty row takes no room in the file, but does in memory


class Archive:
    """Reads an array only when asked, and only after its header has been checked."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.zip = archive
        self.keys = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]

    def header(self, key: str) -> tuple[tuple[int, ...], np.dtype]:
        with self.zip.open(f"{key}.npy") as stream:
            first = npy.read_magic(stream) == (1, 0)
            read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, _, kind = read(stream)
        return shape, kind

    def __getitem__(self, key: str) -> Array:
        shape, kind = self.header(key)
        if kind.kind not in "biufSU":
            holds = "Python objects, whose loading could run code" if kind.hasobject else kind
            raise InputError(
                f"The array {quoted(key)} holds {holds}. Save it after .astype(float), or "
                ".astype(str) for words."
            )
        if math.prod(shape) > MAX_CELLS:
            raise TooLargeError(
                f"The array {quoted(key)} is over the limit of {MAX_CELLS:,} cells. Use a sample."
            )
        if math.prod(shape) * max(kind.itemsize, 1) > self.zip.getinfo(f"{key}.npy").file_size:
            raise ValueError(f"{quoted(key)} is shorter than its shape says")
        with self.zip.open(f"{key}.npy") as stream:
            return npy.read_array(stream, allow_pickle=False)

    def named(self, key: Key) -> str:
        if str(key) not in self.keys:
            hint = did_you_mean(key, self.keys)
            raise InputError(f"There is no array {quoted(key)}.{hint} Found: {listing(self.keys)}.")
        return str(key)


def parse(data: bytes, features: Key | None, label: Key | None) -> Points:
    with packing.open_zip(data, "npz file") as opened, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of old headers, and of long doubles that overflow
        with packing.damage_named("npz file"):
            return _points(Archive(opened), features, label)


def _points(archive: Archive, features: Key | None, label: Key | None) -> Points:
    keys, image_shape = archive.keys, None
    if features is None and {"data", "shape"} <= set(keys) and {"indptr", "format"} & set(keys):
        X, key, taken = _sparse(archive), "", SPARSE_KEYS
        note = "Took SciPy's sparse matrix as the features"
    else:
        key = _feature_key(archive) if features is None else archive.named(features)
        X, taken = _numeric(archive, key), {key}
        if X.ndim == 0 or X.size == 0:
            raise InputError(f"The array {quoted(key)} has shape {X.shape}. Give it rows of data.")
        image_shape = (X.shape[1], X.shape[2]) if X.ndim == 3 else None
        X = X.reshape(len(X), -1)
        note = f"Took the array {quoted(key)} as the features (--sheet overrides this)"
    n, d = X.shape

    names: tuple[str, ...] = ()
    if "feature_names" in keys:
        shape, kind = archive.header("feature_names")
        if shape == (d,) and kind.kind in "SU":
            names = tuple(_words(archive["feature_names"]))
            names, taken = names if len(set(names)) == d else (), taken | {"feature_names"}
    rest = [other for other in keys if other not in taken]
    found = _label_key(archive, rest, key, n) if label is None else archive.named(label)
    column = None if found is None else _label(archive[found], found, n)
    note += "." if found is None else f", and {quoted(found)} as the label (--label overrides it)."
    return Points(X, column, np.arange(n), "Row", (note,), names, image_shape)


def _feature_key(archive: Archive) -> str:
    found = _usual(archive.keys, FEATURE_KEYS, set()) or _usual(
        archive.keys, FEATURE_KEYS, {"train"}
    )
    matrices = [key for key in archive.keys if math.prod(archive.header(key)[0][1:]) > 1]
    if found is None and len(matrices) != 1:
        raise InputError(
            "No one array looks like the features. Save them as X, or name them with --sheet. "
            f"Found: {listing(archive.keys) or 'none'}."
        )
    return found or matrices[0]


def _label_key(archive: Archive, rest: list[str], features: str, n: int) -> str | None:
    """y goes with X, and y_test with x_test. Failing that, the one array of the right length."""
    if found := _usual(rest, LABEL_KEYS, _parts(features) - set(FEATURE_KEYS)):
        return found
    fitting = [key for key in rest if archive.header(key)[0] in ((n,), (n, 1))]
    if len(fitting) > 1:
        raise InputError(f"The label could be any of {listing(fitting)}. Say which with --label.")
    return fitting[0] if fitting else None


def _usual(keys: list[str], usual: tuple[str, ...], beside: set[str]) -> str | None:
    return next((key for name in usual for key in keys if _parts(key) == {name, *beside}), None)


def _parts(key: str) -> set[str]:
    return set(re.findall(r"arr_\d+|train|test|[^\W_]+?(?=train|test|\b|_)", key.lower()))


def _numeric(archive: Archive, key: str) -> Array:
    if (array := archive[key]).dtype.kind in "SU":
        raise InputError(f"The array {quoted(key)} holds text. Save it after .astype(float).")
    return array.astype(np.float64, order="C", copy=False)


def _sparse(archive: Archive) -> Matrix:
    layout = _words(archive["format"].ravel())[0] if "format" in archive.keys else "csr"
    n, d = map(int, archive["shape"])
    if n > MAX_SPARSE_ROWS or d > MAX_FEATURES:
        raise TooLargeError(
            f"The matrix is {n:,} x {d:,}, and the limit is {MAX_SPARSE_ROWS:,} rows and "
            f"{MAX_FEATURES:,} columns. Use a sample, or renumber the features."
        )
    values = _numeric(archive, "data")
    if layout == "coo":
        places = archive["coords"] if "coords" in archive.keys else (archive["row"], archive["col"])
        return sparse.coo_array((values, tuple(places)), shape=(n, d)).tocsr()
    if layout not in ("csr", "csc"):
        raise InputError(f"The sparse layout is {quoted(layout)}. Save it after .tocsr().")
    starts = archive["indptr"].astype(np.int64)
    if (np.diff(starts) < 0).any():
        raise ValueError("indptr goes down")
    build = sparse.csr_array if layout == "csr" else sparse.csc_array
    X = build((values, archive["indices"], starts), shape=(n, d))
    X.check_format(full_check=True)
    return X.tocsr()


def _label(y: Array, key: str, n: int) -> Column:
    if y.shape not in ((n,), (n, 1), (1, n)):
        raise InputError(
            f"The labels, {quoted(key)}, have shape {y.shape}, but there are {n:,} rows of "
            "features. Give one label for each row, or name another array with --label."
        )
    if y.dtype.kind not in "SU":
        return Column(key, True, y.ravel().astype(np.float64))
    words, codes = np.unique(y.ravel(), return_inverse=True)
    return Column.of_text(key, True, _words(words), codes, ".")


def _words(array: Array) -> list[str]:
    return [w.decode(errors="replace") if isinstance(w, bytes) else str(w) for w in array.tolist()]
