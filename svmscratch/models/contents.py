"""What a model file holds: a header for JSON, and raw little-endian arrays in a fixed order.

The arrays' shapes follow from the header, and each is held against the bytes that are really there
before any memory is taken. What does not fit raises KeyError, TypeError or ValueError.
"""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch.data import Scaling
from svmscratch.data.reading.table import MAX_FEATURES
from svmscratch.data.schema import Input, Schema
from svmscratch.decision import DecisionFunction
from svmscratch.errors import TooLargeError
from svmscratch.kernels import BY_NAME, Linear
from svmscratch.models.kinds import KINDS
from svmscratch.models.model import Model, kernel_name
from svmscratch.multiclass import MOST_CLASSES, Classifier

# Format 2 adds imputation, and format 3 adds probabilities and the kinds other than C-SVC. A model
# is written in the oldest format that holds it, so that older releases can read it.
VERSION = 3
BEFORE_FORMAT_3 = {"kind": "C-SVC", "probability": False}
FLOAT, INTEGER = "<f8", "<i8"
# Sparse arrays take no room in the file for their zeros, so its length does not bound the
# model's size. MAX_FEATURES and this limit do.
MOST_WEIGHTS = 2**30


def encode(model: Model) -> tuple[int, dict[str, Any], list[tuple[Any, str]]]:
    """The format's version, the header, and each array with its type."""
    fitted, vectors = model.fitted, model.fitted.support_vectors
    if isinstance(fitted, Classifier):
        counts, intercepts = fitted.support_counts.tolist(), fitted.intercepts
    else:
        counts, intercepts = [len(fitted.support)], np.array([fitted.intercept])
    _refuse_too_large(fitted.features, 0 if fitted.w is None else len(intercepts))
    header = {
        "kernel": kernel_name(fitted.kernel),
        "parameters": vars(fitted.kernel),
        "features": fitted.features,
        "classes": model.labels,
        "class_names": [model.class_names.get(label) for label in model.labels],
        "label": model.label_name,
        "schema": model.schema and asdict(model.schema),
        "support_counts": counts,
        "sparse": bool(sparse.issparse(vectors)),
        "standardised": model.scaling is not None,
    }
    version = 1
    if model.zero_based:
        header["zero_based"] = True
    if model.typical is not None:
        version, header["imputed"] = 2, True
    if (added := {"kind": model.kind, "probability": model.has_probabilities}) != BEFORE_FORMAT_3:
        version, header = 3, header | added

    arrays = [(fitted.support, INTEGER), (fitted.coefficients, FLOAT), (intercepts, FLOAT)]
    rest = [np.atleast_2d(part) for part in (fitted.w, model.typical) if part is not None]
    for matrix in (vectors, *rest):
        if header["sparse"]:
            rows = sparse.csr_array(matrix)
            arrays += [(rows.indptr, INTEGER), (rows.indices, INTEGER), (rows.data, FLOAT)]
        else:
            arrays.append((matrix, FLOAT))
    if model.scaling is not None:
        arrays += [(model.scaling.mean, FLOAT), (model.scaling.scale, FLOAT)]
    if model.classifier is not None and model.classifier.sigmoids is not None:
        arrays.append((model.classifier.sigmoids, FLOAT))
    return version, header, arrays


def decode(version: int, header: Any, body: memoryview) -> Model:
    header = header | BEFORE_FORMAT_3 if version < 3 else header
    _check(header)
    labels, counts, features = header["classes"], header["support_counts"], header["features"]
    kernel = BY_NAME[header["kernel"]](**header["parameters"])
    _require(vars(kernel) == header["parameters"], "kernel")
    k = len(labels) or 2  # A function without classes has the arrays of a single pair.
    n, pairs, linear = sum(counts), k * (k - 1) // 2, isinstance(kernel, Linear)
    _refuse_too_large(features, pairs * linear)

    arrays = _Arrays(body, header["sparse"])
    support, coefficients = arrays.take(INTEGER, n), arrays.take(FLOAT, k - 1, n)
    intercepts, vectors = arrays.take(FLOAT, pairs), arrays.matrix(n, features)
    w = arrays.matrix(pairs, features) if linear else None
    typical = dense(arrays.matrix(1, features))[0] if header.get("imputed") else None
    scaling = None
    if header["standardised"]:
        scaling = Scaling(arrays.take(FLOAT, features), arrays.take(FLOAT, features))
        _require((scaling.scale > 0).all(), "scaling")
    sigmoids = arrays.take(FLOAT, pairs, 2) if header["probability"] else None
    _require(len(arrays.left) == 0, "declared sizes")
    schema = None if header["schema"] is None else _schema(header["schema"], features)

    classifier, function, w = None, None, None if w is None else dense(w)
    if labels:
        parts = (support, np.array(counts), vectors, coefficients, intercepts, w, sigmoids)
        classifier = Classifier(np.array(labels), kernel, features, *parts)
    else:
        b, w = float(intercepts[0]), None if w is None else w[0]
        function = DecisionFunction(kernel, features, support, vectors, coefficients[0], b, w)
    names = zip(labels, header["class_names"], strict=True)
    return Model(
        classifier,
        scaling,
        schema,
        header["label"],
        {label: name for label, name in names if name is not None},
        header.get("zero_based", False),
        typical,
        kind=header["kind"],
        function=function,
    )


def _check(header: Any) -> None:
    labels, names, counts = header["classes"], header["class_names"], header["support_counts"]
    _require(header["kind"] in KINDS, "kind")
    _require(any(_all(labels, kind) for kind in (int, float, str, bool)), "classes")
    if KINDS[header["kind"]].task == "classify":
        _require(2 <= len(labels) <= MOST_CLASSES and labels == sorted(set(labels)), "classes")
    else:
        _require(not labels and not header["probability"], "kind")
    _require(isinstance(names, list) and len(names) == len(labels), "class names")
    _require(_all([header["label"], *(name for name in names if name is not None)], str), "names")
    _require(_all(counts, int) and len(counts) == (len(labels) or 1), "support counts")
    _require(min(counts) >= 0, "support counts")
    _require(type(header["features"]) is int and header["features"] > 0, "number of features")
    flags = [header[key] for key in ("sparse", "standardised", "probability")]
    flags += [header.get(key, False) for key in ("zero_based", "imputed")]
    _require(_all(flags, bool), "flags")
    _require(header["kernel"] in BY_NAME, "kernel")


def _schema(stored: Any, features: int) -> Schema:
    inputs = tuple(
        Input(c["name"], c["position"], tuple(c["categories"])) for c in stored["inputs"]
    )
    schema = Schema(inputs, stored["named"], stored["width"], stored["label_position"])
    places = [column.position for column in inputs]
    places += [] if schema.label_position is None else [schema.label_position]
    _require(_all([schema.width, *places], int) and len(set(places)) == len(places), "columns")
    _require(min(places) >= 0 and max(places) < schema.width, "columns")
    _require(all(_all([c.name, *c.categories], str) for c in inputs), "column names")
    _require(type(schema.named) is bool and schema.features == features, "columns")
    return schema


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

    def __init__(self, body: memoryview, is_sparse: bool) -> None:
        self.left, self.is_sparse = body, is_sparse

    def take(self, kind: str, *shape: int) -> Array:
        size = 8 * math.prod(shape)
        _require(0 <= size <= len(self.left), "declared sizes")
        array = np.frombuffer(self.left[:size], kind).astype(kind[1:]).reshape(shape)
        self.left = self.left[size:]
        _require(np.isfinite(array).all(), "numbers")
        return array

    def matrix(self, rows: int, columns: int) -> Matrix:
        if not self.is_sparse:
            return self.take(FLOAT, rows, columns)
        starts = self.take(INTEGER, rows + 1)
        _require(starts[0] == 0 and (starts[:-1] <= starts[1:]).all(), "sparse rows")
        indices, values = self.take(INTEGER, int(starts[-1])), self.take(FLOAT, int(starts[-1]))
        _require(((indices >= 0) & (indices < columns)).all(), "sparse columns")
        return sparse.csr_array((values, indices, starts), shape=(rows, columns))
