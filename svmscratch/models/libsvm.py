"""Writing a model in LIBSVM's text format, for svm-predict and everything else that reads it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, as_matrix
from svmscratch._utils.files import atomic_write
from svmscratch.data import Scaling
from svmscratch.errors import InputError, Option
from svmscratch.fitting.spec import KINDS
from svmscratch.models.libsvm_trial import (
    as_pairs,
    refuse_if_different,
    refuse_if_flagged_differently,
    refuse_if_likeliest_differs,
    scale_range,
    with_contour_inside,
)
from svmscratch.models.model import Model, kernel_name
from svmscratch.multiclass import Classifier

LABEL_LIMIT = 2**31  # LIBSVM's labels are C ints


def export_libsvm(model: Model, path: str | os.PathLike[str], X: Any = None) -> list[int]:
    """Write the model in LIBSVM's format.

    The format has no place for a scaling, so that goes to `path` + ".range", for `svm-scale -r`.
    The features are numbered from 0 if those of the training file were, and otherwise from 1.

    Parameters
    ----------
    model : Model
        From `fit_model` or `load_model`.
    path : str or path
        The file.
    X : array or sparse matrix, optional
        Rows, such as the training rows, whose likeliest class LIBSVM must find too, if the model
        predicts that. The support vectors are always tried.

    Returns
    -------
    list of int
        LIBSVM's label for each class: the labels themselves if all are whole numbers, and otherwise
        0, 1, 2, and so on. It is empty for a regression and for outliers.

    Raises
    ------
    InputError
        If LIBSVM could not reproduce the decision values, or the predictions for the rows that
        are tried. Nothing is then written.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import fit_model
    >>> export_libsvm(fit_model(load_dataset("iris")), "iris.txt")
    [0, 1, 2]
    """
    if model.zero_based and model.scaling is not None:
        raise InputError(
            "The export to LIBSVM was not written, since svm-scale does not scale index 0 where a "
            "line lacks it. Number the features from 1, or train with ",
            Option("standardise", False),
            ".",
        )
    codes = _integer_labels(model.labels)
    first_index = 0 if model.zero_based else 1
    exported = _as_vectors(as_pairs(model))
    if model.task == "outliers":
        exported = with_contour_inside(model, exported)
        refuse_if_flagged_differently(model, exported)
    refuse_if_different(model, exported)
    if model.predicts_likeliest:
        refuse_if_likeliest_differs(exported, exported.pair_values, model.fitted.support_vectors)
        if X is not None:
            refuse_if_likeliest_differs(
                exported, model.decision_values, as_matrix(X, copy=False, finite=False)
            )
    with atomic_write(path) as stream:
        lines = _model_lines(model.kind, exported, codes, first_index)
        stream.writelines(f"{line}\n".encode() for line in lines)
        if model.scaling is not None:
            stream.flush()  # If the disk is full, fail here, so that neither file is written.
            with atomic_write(range_path(path)) as ranges:
                ranges.write("".join(_range_lines(model.scaling, first_index)).encode())
    return codes


def range_path(path: str | os.PathLike[str]) -> str:
    return f"{os.fspath(path)}.range"


def _integer_labels(labels: list[Any]) -> list[int]:
    """The labels themselves if LIBSVM can hold them all, and otherwise 0, 1, 2, and so on."""
    for label in labels:
        if isinstance(label, str) or label != int(label) or abs(label) >= LABEL_LIMIT:
            return list(range(len(labels)))
    return [int(label) for label in labels]


def _as_vectors(fitted: Classifier) -> Classifier:
    """The classifier as LIBSVM must have it: a sum over vectors, with no w of its own.

    A linear one gets each pair's w as that pair's only vector. Summing over the real support
    vectors would cancel terms as large as |x|^2, which with a timestamp leaves no digit right.
    """
    w = fitted.weights
    if w is None:
        return fitted
    classes = len(fitted.classes)
    pairs = np.arange(w.shape[0])
    # Each w is listed under the first class of its pair, with coefficient 1 against the second.
    counts = np.arange(classes)[::-1]  # Each class comes first in a pair with every later one.
    coefficients = np.zeros((classes - 1, len(pairs)))
    coefficients[[second - 1 for _, second in fitted.pairs], pairs] = 1
    return replace(
        fitted,
        support=pairs,
        support_counts=counts,
        support_vectors=w,
        coefficients=coefficients,
        w=None,
    )


def _model_lines(
    kind: str, fitted: Classifier, codes: list[int], first_index: int
) -> Iterator[str]:
    """The lines of LIBSVM's model file: its header, and then one for each support vector."""
    name = kernel_name(fitted.kernel)
    yield f"svm_type {KINDS[kind].svm_type}"
    yield f"kernel_type {'polynomial' if name == 'poly' else name}"
    yield from (f"{key} {value}" for key, value in vars(fitted.kernel).items())
    yield f"nr_class {len(fitted.classes)}"
    yield f"total_sv {len(fitted.support)}"
    yield f"rho {_spaced(0.0 - fitted.intercepts)}"  # Unlike -b, this never gives -0.0.
    if codes:
        yield f"label {_spaced(np.array(codes))}"
        if fitted.sigmoids is not None:
            yield f"probA {_spaced(fitted.sigmoids[:, 0])}"
            yield f"probB {_spaced(fitted.sigmoids[:, 1])}"
        yield f"nr_sv {_spaced(fitted.support_counts)}"
    yield "SV"
    vectors = sparse.csr_array(fitted.support_vectors).sorted_indices()
    for i, coefficients in enumerate(fitted.coefficients.T):
        row = slice(vectors.indptr[i], vectors.indptr[i + 1])
        entries = zip(vectors.indices[row].tolist(), vectors.data[row].tolist(), strict=True)
        features = "".join(f"{j + first_index}:{x} " for j, x in entries)
        yield f"{_spaced(coefficients)} {features}"


def _spaced(numbers: Array) -> str:
    """The numbers with all their digits, and a space between them."""
    return " ".join(map(str, numbers.tolist()))


def _range_lines(scaling: Scaling, first_index: int) -> Iterator[str]:
    """The lines of the file for `svm-scale -r`."""
    yield "x\n0 1\n"
    for j, (low, high) in enumerate(zip(*scale_range(scaling), strict=True), start=first_index):
        yield f"{j} {low} {high}\n"
