"""Writing a model in LIBSVM's text format, for svm-predict and everything else that reads it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import NOISE, Array, Matrix, dense
from svmscratch._utils.files import atomic_write
from svmscratch.data import Scaling
from svmscratch.errors import InputError, Message, Option
from svmscratch.fitting.spec import KINDS
from svmscratch.formulations.one_class import ON_CONTOUR, snapped
from svmscratch.formulations.scales import typical_term
from svmscratch.models.model import Model, kernel_name
from svmscratch.multiclass import Classifier

LABEL_LIMIT = 2**31  # LIBSVM's labels are C ints
# The export is tried on this many support vectors, since those lie nearest the boundary.
TRIED_POINTS = 100
MOST_ON_CONTOUR = 2000  # A one-class export is also tried on those on its contour, up to this many.
LARGEST_ERROR = 1e-3  # of a decision value, as a share of the margin or of the value if larger
SCALED_DIGITS = 6  # svm-scale writes its output with this many
# The least that a one-class f is raised by. It makes an f of exactly 0 positive, and is not so
# small that a parser reads it as 0.
LEAST_RISE = 1e-300


def export_libsvm(model: Model, path: str | os.PathLike[str]) -> list[int]:
    """Write the model in LIBSVM's format.

    The format has no place for a scaling, so that goes to `path` + ".range", for `svm-scale -r`.
    The features are numbered from 0 if those of the training file were, and otherwise from 1.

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
        0, 1, 2, and so on. It is empty for a regression and for outliers.

    Raises
    ------
    InputError
        If LIBSVM could not reproduce the decision values, or which training rows are outliers.
        Nothing is then written.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import fit_model
    >>> export_libsvm(fit_model(load_dataset("iris")), "iris.txt")
    [0, 1, 2]
    """
    codes = _integer_labels(model.labels)
    first_index = 0 if model.zero_based else 1
    exported = _as_vectors(_as_pairs(model))
    if model.task == "outliers":
        exported = _with_contour_inside(model, exported)
        _refuse_if_flagged_differently(model, exported)
    _refuse_if_different(model, exported)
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


def _as_pairs(model: Model) -> Classifier:
    """The model as a Classifier. LIBSVM lays out a single function as one pair of classes."""
    f = model.fitted
    if isinstance(f, Classifier):
        return f
    return Classifier(
        np.arange(2),
        f.kernel,
        f.features,
        f.support,
        np.array([len(f.support), 0]),
        f.support_vectors,
        f.coefficients[np.newaxis],
        np.array([f.intercept]),
        f.weights,
    )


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


def _with_contour_inside(model: Model, exported: Classifier) -> Classifier:
    """A one-class f, raised just enough that LIBSVM flags no point on the contour.

    We count f = 0, to rounding, as inside, and the free support vectors lie there. LIBSVM flags a
    point unless f > 0 strictly, and rounds in its own way.
    """
    b = exported.intercepts
    points, our_values = _near_contour(model)
    inside = our_values >= 0
    if model.scaling is not None:  # Also try the points as svm-scale rounds them.
        rounded = np.char.mod(f"%.{SCALED_DIGITS}g", points).astype(float)
        points = np.vstack([points, rounded])
        inside = np.tile(inside, 2)
    their_values, rounding = _libsvm_values(exported, points)
    # After a rise of this much, LIBSVM's f exceeds its rounding error at every point inside.
    needed = (rounding - their_values)[inside].max(initial=0.0)
    # A rise of this much would bring the nearest outlier inside.
    allowed = -our_values[our_values < 0].max(initial=-np.inf)
    # Rise by twice what is needed, to be safe, but by no more than half of what is allowed. The
    # rise is never less than our own tolerance for a point on the contour.
    rise = max(min(2 * needed, allowed / 2), ON_CONTOUR * abs(b[0]), LEAST_RISE)
    return replace(exported, intercepts=b + rise)


def _refuse_if_flagged_differently(model: Model, exported: Classifier) -> None:
    """Refuse a one-class export under which a point near the contour would change sides."""
    points, our_values = _near_contour(model)
    their_values, _ = _libsvm_values(exported, points)
    differing = np.count_nonzero((their_values[:, 0] > 0) != (our_values >= 0))
    if differing:
        raise InputError(
            f"The export to LIBSVM was not written, since it would flag {differing:,} of the "
            "training rows differently. The likely cause is a feature far from 0, such as a "
            "timestamp: subtract its mean."
        )


def _near_contour(model: Model) -> tuple[Matrix, Array]:
    """The support vectors on the contour or nearest outside it, as LIBSVM gets them, and our f."""
    fitted = _as_pairs(model)
    f = snapped(fitted.pair_values(fitted.support_vectors)[:, 0], fitted.intercepts[0])
    largest_first = np.argsort(-f, kind="stable")
    # No support vector is strictly inside, so those with f >= 0 are the ones on the contour.
    nearest = largest_first[: np.count_nonzero(f >= 0) + TRIED_POINTS]
    nearest = nearest[-MOST_ON_CONTOUR:]
    _, their_points = _scaled_both_ways(model, fitted.support_vectors[nearest])
    return their_points, f[nearest]


def _scaled_both_ways(model: Model, vectors: Matrix) -> tuple[Matrix, Matrix]:
    """The rows that those support vectors came from, as we and as svm-scale would scale them."""
    if model.scaling is None:
        return vectors, vectors
    low, high = _range(model.scaling)
    raw = model.scaling.mean + model.scaling.scale * dense(vectors)
    with np.errstate(all="ignore"):
        return model.scaling.apply(raw), np.where(high > low, (raw - low) / (high - low), 0)


def _libsvm_values(exported: Classifier, points: Matrix) -> tuple[Array, Array]:
    """svm-predict's decision values, and a bound on the rounding error of their sums."""
    K = exported.kernel.against(points, exported.support_vectors, slice(None))
    weights = exported.by_pair()
    return K @ weights + exported.intercepts, NOISE * (abs(K) @ abs(weights))


def _refuse_if_different(model: Model, exported: Classifier) -> None:
    """Refuse an export whose decision values, on some support vectors, could differ from ours."""
    vectors = model.fitted.support_vectors
    if vectors.shape[0] == 0:  # A very loose tolerance can leave nothing but the intercepts.
        return
    sample = vectors[:: 1 + vectors.shape[0] // TRIED_POINTS]
    with np.errstate(all="ignore"):
        our_points, their_points = _scaled_both_ways(model, sample)
        their_values, rounding = _libsvm_values(exported, their_points)
        our_values = _as_pairs(model).pair_values(our_points)
        errors = abs(their_values - our_values) + rounding
    unit_name, unit = _unit_of_f(model, exported, our_values)
    worst = (errors / np.maximum(abs(our_values), unit or 1)).max()
    if worst <= LARGEST_ERROR:  # An error that is NaN fails this test too.
        return
    remedy = Message("subtract its mean")
    if model.scaling is None:
        remedy = Message(remedy, ", or train with ", Option("standardise", True))
    raise InputError(
        "The export to LIBSVM was not written, since its decision values could be off by "
        f"{worst:.1g} times {unit_name}. The likely cause is a feature far from 0, such as a "
        "timestamp: ",
        remedy,
        ".",
    )


def _unit_of_f(model: Model, exported: Classifier, values: Array) -> tuple[str, float]:
    """The name and the size of what an error in f is measured against.

    A classifier's margin is 1. The other tasks have no fixed scale, so theirs is measured.
    """
    if model.task == "classify":
        return "the margin", 1.0
    if model.task == "regress":
        return "their range", np.ptp(values)
    # The offset rho is the sum of the terms of f, so it gives their size unless they cancel.
    fitted = model.fitted
    term = typical_term(fitted.kernel, fitted.support_vectors, fitted.coefficients)
    return "the size of f", max(abs(exported.intercepts[0]), term)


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


def _range(scaling: Scaling) -> tuple[Array, Array]:
    """svm-scale maps [low, high] onto [0, 1], so low = mean and high = mean + scale standardise."""
    return scaling.mean, scaling.mean + scaling.scale


def _range_lines(scaling: Scaling, first_index: int) -> Iterator[str]:
    """The lines of the file for `svm-scale -r`."""
    yield "x\n0 1\n"
    for j, (low, high) in enumerate(zip(*_range(scaling), strict=True), start=first_index):
        yield f"{j} {low} {high}\n"
