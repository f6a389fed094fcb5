"""Writing a model in LIBSVM's text format, for svm-predict and everything else that reads it."""

import os
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmscratch._utils.files import atomic_write
from svmscratch.data import Scaling
from svmscratch.errors import InputError
from svmscratch.models.model import Model, kernel_name

LABEL_LIMIT = 2**31  # LIBSVM's labels are C ints
RANGE_ERROR = 1e-6  # svm-scale may write only six digits, so a smaller error in a scale is unseen


def export_libsvm(model: Model, path: str | os.PathLike[str]) -> list[int]:
    """Write the model in LIBSVM's format.

    The format has no place for a scaling, so that goes to `path` + ".range", for `svm-scale -r`.

    Parameters
    ----------
    model : Model
        From `fit_model` or `load_model`.
    path : str or path
        The file.

    Returns
    -------
    list of int
        LIBSVM's label for each class: the labels themselves if all are whole numbers, and otherwise
        0, 1, 2, and so on.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import fit_model
    >>> export_libsvm(fit_model(load_dataset("iris")), "iris.txt")
    [0, 1, 2]
    """
    labels = model.classifier.classes.tolist()
    whole = all(not isinstance(c, str) and c == int(c) and abs(c) < LABEL_LIMIT for c in labels)
    codes = [int(c) for c in labels] if whole else list(range(len(labels)))
    with atomic_write(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in _model_lines(model, codes))
        if model.scaling is not None:
            stream.flush()  # a full disk must stop both files
            with atomic_write(range_path(path)) as ranges:
                ranges.writelines(f"{line}\n".encode() for line in _range_lines(model.scaling))
    return codes


def range_path(path: str | os.PathLike[str]) -> str:
    return f"{os.fspath(path)}.range"


def _model_lines(model: Model, codes: list[int]) -> Iterator[str]:
    fitted, name = model.classifier, kernel_name(model.classifier.kernel)
    yield "svm_type c_svc"
    yield f"kernel_type {'polynomial' if name == 'poly' else name}"
    yield from (f"{key} {value}" for key, value in vars(fitted.kernel).items())
    yield f"nr_class {len(codes)}"
    yield f"total_sv {len(fitted.support)}"
    yield "rho " + " ".join(map(str, (0.0 - fitted.intercepts).tolist()))
    yield "label " + " ".join(map(str, codes))
    yield "nr_sv " + " ".join(map(str, fitted.support_counts.tolist()))
    yield "SV"
    vectors = sparse.csr_array(fitted.support_vectors).sorted_indices()
    for i, coefficients in enumerate(fitted.coefficients.T):
        row = slice(vectors.indptr[i], vectors.indptr[i + 1])
        entries = zip(vectors.indices[row].tolist(), vectors.data[row].tolist(), strict=True)
        yield " ".join(
            [*map(str, coefficients.tolist()), *(f"{j + 1}:{x}" for j, x in entries), ""]
        )


def _range_lines(scaling: Scaling) -> Iterator[str]:
    """svm-scale maps [low, high] onto [0, 1], so low = mean and high = mean + scale standardise."""
    low, high = scaling.mean, scaling.mean + scaling.scale
    lost = ~(np.abs(high - low - scaling.scale) <= RANGE_ERROR * scaling.scale)
    if lost.any():
        raise InputError(
            f"Feature {np.argmax(lost)} (counting from 0) varies too little beside its mean for "
            "svm-scale to standardise it. Subtract that mean from the data, or drop the feature."
        )
    yield from ("x", "0 1")
    for j, (a, b) in enumerate(zip(low.tolist(), high.tolist(), strict=True), start=1):
        yield f"{j} {a} {b}"
