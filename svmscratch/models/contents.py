"""Converting a Model to and from the contents of its file: a JSON header, and raw arrays.

The arrays are little-endian and come in a fixed order. Their shapes follow from the header, and
each is checked against the bytes that are really there before any memory is taken. Contents that
are inconsistent raise KeyError, TypeError or ValueError.
"""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch.data import Scaling
from svmscratch.data.dataset import REST
from svmscratch.data.reading.table import MAX_FEATURES
from svmscratch.data.schema import DATE_ORDERS, Input, Schema
from svmscratch.decision import DecisionFunction
from svmscratch.errors import TooLargeError
from svmscratch.fitting.spec import KINDS
from svmscratch.kernels import BY_NAME, Linear
from svmscratch.models.model import Model, kernel_name
from svmscratch.multiclass import MOST_CLASSES, Classifier

# Models are written in this format, and every earlier one is read. Format 2 added imputation, and
# format 3 added probabilities and the kinds other than C-SVC. Format 4 added predicting by the
# probabilities, pooled classes, and more of how the training file was written.
VERSION = 4
IMPLIED_BEFORE_FORMAT_3 = {"kind": "C-SVC", "probability": False}
IMPLIED_BEFORE_FORMAT_4 = {"predicts_likeliest": False, "pooled": [], "markers": []}
FLOAT = "<f8"
INTEGER = "<i8"
# A file holds every pair's w. With dense data that is limited to this many numbers, which is 8 GB.
MOST_WEIGHTS = 2**30

TypedArray = tuple[Any, str]  # an array, and the type to write it in


def encode(model: Model) -> tuple[dict[str, Any], list[TypedArray]]:
    """The header, and the arrays in the order in which they are written."""
    fitted = model.fitted
    if isinstance(fitted, Classifier):
        support_counts = fitted.support_counts.tolist()
        intercepts = fitted.intercepts
    else:
        support_counts = [len(fitted.support)]
        intercepts = np.array([fitted.intercept])
    header = _header(model, support_counts)
    _refuse_too_large(header, pairs=len(intercepts))

    arrays = [(fitted.support, INTEGER), (fitted.coefficients, FLOAT), (intercepts, FLOAT)]
    arrays += _matrix_arrays(fitted.support_vectors, header["sparse"])
    if isinstance(fitted.kernel, Linear):
        arrays += _matrix_arrays(fitted.weights, header["sparse"])
    if model.typical is not None:
        arrays += _matrix_arrays(np.atleast_2d(model.typical), header["sparse"])
    if model.scaling is not None:
        arrays += [(model.scaling.mean, FLOAT), (model.scaling.scale, FLOAT)]
    if model.classifier is not None and model.classifier.sigmoids is not None:
        arrays.append((model.classifier.sigmoids, FLOAT))
    return header, arrays


def _header(model: Model, support_counts: list[int]) -> dict[str, Any]:
    fitted = model.fitted
    header = {
        "kernel": kernel_name(fitted.kernel),
        "parameters": vars(fitted.kernel),
        "features": fitted.features,
        "classes": model.labels,
        "class_names": [model.class_names.get(label) for label in model.labels],
        "label": model.label_name,
        "schema": None if model.schema is None else asdict(model.schema),
        "support_counts": support_counts,
        "sparse": bool(sparse.issparse(fitted.support_vectors)),
        "standardised": model.scaling is not None,
    }
    # The format leaves these two keys out when they are false.
    if model.zero_based:
        header["zero_based"] = True
    if model.typical is not None:
        header["imputed"] = True
    return header | {
        "kind": model.kind,
        "probability": model.has_probabilities,
        "predicts_likeliest": model.predicts_likeliest,
        "pooled": model.pooled,
        "markers": model.markers,
    }


def _matrix_arrays(matrix: Matrix, is_sparse: bool) -> list[TypedArray]:
    """A dense matrix is written as one array, and a sparse one as the three arrays of CSR."""
    if not is_sparse:
        return [(matrix, FLOAT)]
    rows = sparse.csr_array(matrix)
    return [(rows.indptr, INTEGER), (rows.indices, INTEGER), (rows.data, FLOAT)]


def decode(version: int, header: Any, body: memoryview) -> Model:
    """The Model in a file of that format, from its header and the bytes of its arrays."""
    if version < 3:
        header = header | IMPLIED_BEFORE_FORMAT_3
    if version < 4:
        header = header | IMPLIED_BEFORE_FORMAT_4
    _check_header(header)
    labels = header["classes"]
    support_counts = header["support_counts"]
    features = header["features"]
    kernel = BY_NAME[header["kernel"]](**header["parameters"])
    _require(vars(kernel) == header["parameters"], "kernel")
    classes = len(labels) or 2  # A function without classes has the arrays of a single pair.
    pairs = math.comb(classes, 2)
    n = sum(support_counts)
    _refuse_too_large(header, pairs)

    reader = _ArrayReader(body, header["sparse"])
    support = reader.array(INTEGER, n)
    coefficients = reader.array(FLOAT, classes - 1, n)
    intercepts = reader.array(FLOAT, pairs)
    vectors = reader.matrix(n, features)
    w = reader.matrix(pairs, features) if isinstance(kernel, Linear) else None
    typical = dense(reader.matrix(1, features))[0] if header.get("imputed") else None
    scaling = None
    if header["standardised"]:
        scaling = Scaling(mean=reader.array(FLOAT, features), scale=reader.array(FLOAT, features))
        _require((scaling.scale > 0).all(), "scaling")
    sigmoids = reader.array(FLOAT, pairs, 2) if header["probability"] else None
    _require(len(reader.unread) == 0, "declared sizes")
    schema = None if header["schema"] is None else _schema(header["schema"], features)

    classifier = None
    function = None
    if labels:
        classifier = Classifier(
            np.array(labels),
            kernel,
            features,
            support,
            np.array(support_counts),
            vectors,
            coefficients,
            intercepts,
            w,
            sigmoids,
        ).without_redundant_weights()
    else:
        b = float(intercepts[0])
        function = DecisionFunction(kernel, features, support, vectors, coefficients[0], b, None)
        if w is not None:
            function = function.with_weights(w)
    names = zip(labels, header["class_names"], strict=True)
    return Model(
        classifier=classifier,
        scaling=scaling,
        schema=schema,
        label_name=header["label"],
        class_names={label: name for label, name in names if name is not None},
        zero_based=header.get("zero_based", False),
        typical=typical,
        kind=header["kind"],
        function=function,
        predicts_likeliest=header["predicts_likeliest"],
        pooled=tuple(header["pooled"]),
        markers=tuple(header["markers"]),
    )


def _check_header(header: Any) -> None:
    labels = header["classes"]
    names = header["class_names"]
    counts = header["support_counts"]
    _require(header["kind"] in KINDS, "kind")
    _require(any(_is_list_of(labels, kind) for kind in (int, float, str, bool)), "classes")
    if KINDS[header["kind"]].task == "classify":
        _require(2 <= len(labels) <= MOST_CLASSES and labels == sorted(set(labels)), "classes")
    else:
        _require(not labels and not header["probability"], "kind")
    _require(isinstance(names, list) and len(names) == len(labels), "class names")
    given_names = [name for name in names if name is not None]
    _require(_is_list_of([header["label"], *given_names], str), "names")
    _require(_is_list_of(counts, int) and len(counts) == (len(labels) or 1), "support counts")
    _require(min(counts) >= 0, "support counts")
    _require(type(header["features"]) is int and header["features"] > 0, "number of features")
    flags = [header[key] for key in ("sparse", "standardised", "probability", "predicts_likeliest")]
    flags += [header.get(key, False) for key in ("zero_based", "imputed")]
    _require(_is_list_of(flags, bool), "flags")
    _require(header["probability"] or not header["predicts_likeliest"], "flags")
    _require(_is_list_of(header["pooled"], str), "pooled classes")
    _require(not header["pooled"] or REST in labels, "pooled classes")
    _require(_is_list_of(header["markers"], str), "markers")
    _require(header["kernel"] in BY_NAME, "kernel")


def _schema(stored: Any, features: int) -> Schema:
    """The Schema in a header, checked against the model's number of features."""
    # A field that an older format lacks keeps its default.
    inputs = tuple(
        Input(**column | {"categories": tuple(column["categories"])}) for column in stored["inputs"]
    )
    schema = Schema(**stored | {"inputs": inputs})
    _require(_is_list_of([schema.delimiter, schema.decimal], str), "marks")
    positions = [column.position for column in inputs]
    if schema.label_position is not None:
        positions.append(schema.label_position)
    _require(_is_list_of([schema.width, *positions], int), "columns")
    _require(len(set(positions)) == len(positions), "columns")
    _require(min(positions) >= 0 and max(positions) < schema.width, "columns")
    for column in inputs:
        _require(_is_list_of([column.name, column.unit, *column.categories], str), "column names")
        _require(column.dates in ("", *DATE_ORDERS), "dates")
    _require(type(schema.named) is bool and schema.features == features, "columns")
    return schema


def _refuse_too_large(header: dict[str, Any], pairs: int) -> None:
    """A sparse file takes no room for zeros, so its length does not bound the features."""
    features = header["features"]
    has_dense_w = header["kernel"] == "linear" and not header["sparse"]
    if features > MAX_FEATURES or (has_dense_w and features * pairs > MOST_WEIGHTS):
        raise TooLargeError(
            f"{features:,} features are too many: a model file holds {MAX_FEATURES:,}, and "
            f"{MOST_WEIGHTS:,} dense linear weights over all pairs of classes."
        )


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} cannot be right")


def _is_list_of(values: Any, kind: type) -> bool:
    """Whether every item has exactly that type, so that True does not pass for an int."""
    return isinstance(values, list) and all(type(value) is kind for value in values)


class _ArrayReader:
    """Reads a file's arrays one after another, and checks each."""

    def __init__(self, body: memoryview, is_sparse: bool) -> None:
        self.unread = body
        self.is_sparse = is_sparse

    def array(self, stored_type: str, *shape: int) -> Array:
        size = np.dtype(stored_type).itemsize * math.prod(shape)
        _require(0 <= size <= len(self.unread), "declared sizes")
        stored = np.frombuffer(self.unread[:size], stored_type)
        native_type = stored_type.removeprefix("<")
        array = stored.astype(native_type).reshape(shape)
        self.unread = self.unread[size:]
        _require(np.isfinite(array).all(), "numbers")
        return array

    def matrix(self, rows: int, columns: int) -> Matrix:
        if not self.is_sparse:
            return self.array(FLOAT, rows, columns)
        starts = self.array(INTEGER, rows + 1)
        _require(starts[0] == 0 and (starts[:-1] <= starts[1:]).all(), "sparse rows")
        entries = int(starts[-1])
        indices = self.array(INTEGER, entries)
        values = self.array(FLOAT, entries)
        _require(((indices >= 0) & (indices < columns)).all(), "sparse columns")
        matrix = sparse.csr_array((values, indices, starts), shape=(rows, columns))
        matrix.sum_duplicates()  # The kernels need each entry to be stored once.
        return matrix
