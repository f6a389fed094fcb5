"""The model file: a title line with the version, a line of JSON, raw arrays, and a SHA-256.

Arrays are little-endian, in the order that `save_model` writes them. Their shapes follow from the
JSON, and each is held against the bytes that are really there before any memory is taken.
"""

import hashlib
import json
import math
import os
import re
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch._utils.files import atomic_write
from svmscratch.data import Scaling
from svmscratch.data.reading.table import MAX_FEATURES
from svmscratch.data.schema import Input, Schema
from svmscratch.errors import InputError, TooLargeError
from svmscratch.kernels import BY_NAME, Linear
from svmscratch.models.model import Model, kernel_name
from svmscratch.multiclass import MOST_CLASSES, Classifier

VERSION = 2  # It adds imputation. A model without that is written as 1, which older releases read.
TITLE = b"svmscratch model, format "
FLOAT, INTEGER = "<f8", "<i8"
DIGEST_BYTES = 32
# Sparse arrays take no room in the file for their zeros, so its length does not bound the
# model's size. MAX_FEATURES and this limit do.
MOST_WEIGHTS = 2**30


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model whole or not at all. The same model gives the same bytes.

    Parameters
    ----------
    model : Model
        From `fit_model` or `load_model`.
    path : str or path
        The file.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import fit_model
    >>> save_model(fit_model(load_dataset("iris")), "iris.svm")
    """
    fitted, vectors = model.classifier, model.classifier.support_vectors
    _refuse_too_large(fitted.features, 0 if fitted.w is None else len(fitted.w))
    labels = fitted.classes.tolist()
    header = {
        "kernel": kernel_name(fitted.kernel),
        "parameters": vars(fitted.kernel),
        "features": fitted.features,
        "classes": labels,
        "class_names": [model.class_names.get(label) for label in labels],
        "label": model.label_name,
        "schema": model.schema and asdict(model.schema),
        "support_counts": fitted.support_counts.tolist(),
        "sparse": bool(sparse.issparse(vectors)),
        "standardised": model.scaling is not None,
    }
    if model.zero_based:
        header["zero_based"] = True
    if model.typical is not None:
        header["imputed"] = True
    arrays = [(fitted.support, INTEGER), (fitted.coefficients, FLOAT), (fitted.intercepts, FLOAT)]
    typical = None if model.typical is None else model.typical[np.newaxis]
    for matrix in (matrix for matrix in (vectors, fitted.w, typical) if matrix is not None):
        if header["sparse"]:
            rows = sparse.csr_array(matrix)
            arrays += [(rows.indptr, INTEGER), (rows.indices, INTEGER), (rows.data, FLOAT)]
        else:
            arrays.append((matrix, FLOAT))
    if model.scaling is not None:
        arrays += [(model.scaling.mean, FLOAT), (model.scaling.scale, FLOAT)]

    version = 1 if model.typical is None else VERSION
    text = b"%s%d\n%s\n" % (TITLE, version, json.dumps(header).encode())
    digest = hashlib.sha256(text)
    with atomic_write(path) as stream:
        stream.write(text)
        for array, kind in arrays:
            raw = np.asarray(array, dtype=kind).tobytes()
            digest.update(raw)
            stream.write(raw)
        stream.write(digest.digest())


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read what `save_model` wrote. Nothing in the file is ever run.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    Model
        The model that was saved.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import fit_model, save_model
    >>> save_model(fit_model(load_dataset("iris")), "iris.svm")
    >>> load_model("iris.svm").names
    ['setosa', 'versicolor', 'virginica']
    """
    try:
        with open(os.path.expanduser(path), "rb") as stream:
            title = stream.readline(len(TITLE) + 10)
            _check_title(title, path)
            line, rest = stream.readline(), memoryview(stream.read())
    except OSError as error:
        raise InputError(
            f"Cannot read the model {path}: {error.strerror}. Give a file that "
            "`svmscratch train` wrote."
        ) from None
    body, digest = rest[:-DIGEST_BYTES], hashlib.sha256(title + line)
    digest.update(body)
    if digest.digest() != rest[-DIGEST_BYTES:]:
        raise _damaged(path, "it was cut short or changed, for its checksum does not match")
    try:
        return _decode(json.loads(line), _Arrays(body))
    except KeyError as error:
        raise _damaged(path, f"it lacks {error}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise _damaged(path, str(error)[:200].rstrip(".")) from None


def _check_title(title: bytes, path: object) -> None:
    found = re.fullmatch(re.escape(TITLE) + rb"([1-9]\d*)\n", title)
    if found is None and (title.startswith(TITLE) or TITLE.startswith(title)):
        raise _damaged(path, "its first line is cut short or changed")
    if found is None:
        raise InputError(
            f"{path} is not a svmscratch model. Give the file that `svmscratch train -o` wrote."
        )
    if int(found[1]) > VERSION:
        raise InputError(
            f"{path} has model format {int(found[1])}, from a newer svmscratch; this one reads up "
            f"to format {VERSION}. Upgrade svmscratch, or train the model again."
        )


def _damaged(path: object, reason: str) -> InputError:
    return InputError(f"The model {path} is damaged: {reason}. Copy it again, or train it again.")


def _refuse_too_large(features: int, rows_of_w: int) -> None:
    if features > MAX_FEATURES or features * rows_of_w > MOST_WEIGHTS:
        raise TooLargeError(
            f"{features:,} features are too many: a model file holds {MAX_FEATURES:,}, and "
            f"{MOST_WEIGHTS:,} linear weights over all pairs of classes."
        )


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} cannot be right")


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and all(type(value) is kind for value in values)


class _Arrays:
    """Hands out the file's arrays in order."""

    def __init__(self, body: memoryview) -> None:
        self.left = body

    def take(self, kind: str, *shape: int) -> Array:
        size = 8 * math.prod(shape)
        _require(0 <= size <= len(self.left), "declared sizes")
        array = np.frombuffer(self.left[:size], kind).astype(kind[1:]).reshape(shape)
        self.left = self.left[size:]
        _require(np.isfinite(array).all(), "numbers")
        return array

    def matrix(self, rows: int, columns: int, is_sparse: bool) -> Matrix:
        if not is_sparse:
            return self.take(FLOAT, rows, columns)
        starts = self.take(INTEGER, rows + 1)
        _require(starts[0] == 0 and (starts[:-1] <= starts[1:]).all(), "sparse rows")
        indices, values = self.take(INTEGER, int(starts[-1])), self.take(FLOAT, int(starts[-1]))
        _require(((indices >= 0) & (indices < columns)).all(), "sparse columns")
        return sparse.csr_array((values, indices, starts), shape=(rows, columns))


def _decode(header: Any, arrays: _Arrays) -> Model:
    labels, names, counts = header["classes"], header["class_names"], header["support_counts"]
    features, is_sparse, k = header["features"], header["sparse"], len(labels)
    _require(any(_all(labels, kind) for kind in (int, float, str, bool)), "classes")
    _require(2 <= k <= MOST_CLASSES and labels == sorted(set(labels)), "classes")
    _require(isinstance(names, list) and len(names) == k, "class names")
    _require(_all([header["label"], *(name for name in names if name is not None)], str), "names")
    _require(_all(counts, int) and len(counts) == k and min(counts) >= 0, "support counts")
    _require(type(features) is int and features > 0, "number of features")
    zero_based, imputed = header.get("zero_based", False), header.get("imputed", False)
    _require(_all([is_sparse, header["standardised"], zero_based, imputed], bool), "flags")
    _require(header["kernel"] in BY_NAME, "kernel")
    kernel = BY_NAME[header["kernel"]](**header["parameters"])
    _require(vars(kernel) == header["parameters"], "kernel")
    n, pairs, linear = sum(counts), k * (k - 1) // 2, isinstance(kernel, Linear)
    _refuse_too_large(features, pairs * linear)

    support, coefficients = arrays.take(INTEGER, n), arrays.take(FLOAT, k - 1, n)
    intercepts, vectors = arrays.take(FLOAT, pairs), arrays.matrix(n, features, is_sparse)
    w = arrays.matrix(pairs, features, is_sparse) if linear else None
    typical = dense(arrays.matrix(1, features, is_sparse))[0] if imputed else None
    scaling = None
    if header["standardised"]:
        scaling = Scaling(arrays.take(FLOAT, features), arrays.take(FLOAT, features))
        _require((scaling.scale > 0).all(), "scaling")
    _require(len(arrays.left) == 0, "declared sizes")
    schema = None if header["schema"] is None else _schema(header["schema"], features)
    w = w.toarray() if w is not None and is_sparse else w
    fitted = Classifier(
        np.array(labels),
        kernel,
        features,
        support,
        np.array(counts),
        vectors,
        coefficients,
        intercepts,
        w,
    )
    class_names = {c: name for c, name in zip(labels, names, strict=True) if name is not None}
    return Model(fitted, scaling, schema, header["label"], class_names, zero_based, typical)


def _schema(stored: Any, features: int) -> Schema:
    inputs = tuple(
        Input(c["name"], c["position"], tuple(c["categories"])) for c in stored["inputs"]
    )
    schema = Schema(inputs, stored["named"], stored["width"], stored["label_position"])
    places: list[Any] = [*(column.position for column in inputs), schema.label_position]
    _require(_all([schema.width, *places], int) and len(set(places)) == len(places), "columns")
    _require(min(places) >= 0 and max(places) < schema.width, "columns")
    _require(all(_all([c.name, *c.categories], str) for c in inputs), "column names")
    _require(type(schema.named) is bool and schema.features == features, "columns")
    return schema
