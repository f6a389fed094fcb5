"""Writing a model in LIBSVM's text format, for svm-predict and everything else that reads it."""

import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import NOISE, Array, Matrix, dense
from svmscratch._utils.files import atomic_write
from svmscratch.data import Scaling
from svmscratch.errors import InputError
from svmscratch.formulations.one_class import ON_CONTOUR, snapped
from svmscratch.formulations.scales import typical_term
from svmscratch.models.kinds import KINDS
from svmscratch.models.model import Model, kernel_name
from svmscratch.multiclass import Classifier

LABEL_LIMIT = 2**31  # LIBSVM's labels are C ints
# The export is tried on this many support vectors, since those lie nearest the boundary.
TRIED_POINTS = 100
MOST_ON_CONTOUR = 2000  # A one-class export is also tried on those on its contour, up to this many.
LARGEST_ERROR = 1e-3  # of a decision value, as a share of the margin or of the value if larger
SCALED_DIGITS = 6  # svm-scale writes its output with this many
TINIEST = 1e-300  # It lifts an f of exactly 0, and is not so small that a reader takes it for 0.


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
    labels = model.labels
    whole = all(not isinstance(c, str) and c == int(c) and abs(c) < LABEL_LIMIT for c in labels)
    codes = [int(c) for c in labels] if whole else list(range(len(labels)))
    exported, base = _as_vectors(_as_pairs(model)), 0 if model.zero_based else 1
    if model.task == "outliers":
        exported = _with_contour_inside(model, exported)
        _refuse_if_flagged_differently(model, exported)
    _refuse_if_different(model, exported)
    with atomic_write(path) as stream:
        lines = _model_lines(model.kind, exported, codes, base)
        stream.writelines(f"{line}\n".encode() for line in lines)
        if model.scaling is not None:
            stream.flush()  # a full disk must stop both files
            with atomic_write(range_path(path)) as ranges:
                ranges.write("".join(_range_lines(model.scaling, base)).encode())
    return codes


def range_path(path: str | os.PathLike[str]) -> str:
    return f"{os.fspath(path)}.range"


def _as_pairs(model: Model) -> Classifier:
    """LIBSVM lays out the one function of a regression, or of outliers, as a pair of classes."""
    if isinstance(f := model.fitted, Classifier):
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
        None if f.w is None else f.w[np.newaxis],
    )


def _as_vectors(fitted: Classifier) -> Classifier:
    """The classifier as LIBSVM must have it: a sum over vectors, with no w of its own.

    A linear one gets each pair's w as that pair's only vector. Summing over the real support
    vectors would cancel terms as large as |x|^2, which with a timestamp leaves no digit right.
    """
    if fitted.w is None:
        return fitted
    k, pairs = len(fitted.classes), np.arange(len(fitted.w))
    coefficients = np.zeros((k - 1, len(pairs)))
    coefficients[[second - 1 for _, second in fitted.pairs], pairs] = 1
    counts = np.arange(k)[::-1]  # Each w is listed under the first class of its pair.
    fitted = replace(fitted, support=pairs, support_counts=counts, support_vectors=fitted.w)
    return replace(fitted, coefficients=coefficients, w=None)


def _with_contour_inside(model: Model, exported: Classifier) -> Classifier:
    """A one-class f, raised just enough that LIBSVM flags no point on the contour.

    We count f = 0, to rounding, as inside, and the free support vectors lie there. LIBSVM flags a
    point unless f > 0 strictly, and rounds in its own way.
    """
    b = exported.intercepts
    theirs, ours = _near_contour(model)
    inside = ours >= 0
    if model.scaling is not None:
        written = np.char.mod(f"%.{SCALED_DIGITS}g", theirs).astype(float)
        theirs, inside = np.vstack([theirs, written]), np.tile(inside, 2)
    values, rounding = _libsvm_values(exported, theirs)
    shortfall = (rounding - values)[inside].max(initial=0.0)
    room = -ours[ours < 0].max(initial=-np.inf)  # A rise of this much would let an outlier in.
    rise = max(min(2 * shortfall, room / 2), ON_CONTOUR * abs(b[0]), TINIEST)
    return replace(exported, intercepts=b + rise)


def _refuse_if_flagged_differently(model: Model, exported: Classifier) -> None:
    theirs, ours = _near_contour(model)
    values = _libsvm_values(exported, theirs)[0][:, 0]
    if differing := np.count_nonzero((values > 0) != (ours >= 0)):
        raise InputError(
            f"The export to LIBSVM was not written, since it would flag {differing:,} of the "
            "training rows differently. The likely cause is a feature far from 0, such as a "
            "timestamp: subtract its mean."
        )


def _near_contour(model: Model) -> tuple[Matrix, Array]:
    """The support vectors on the contour or nearest outside it, as LIBSVM gets them, and our f."""
    fitted = _as_pairs(model)
    f = snapped(fitted.pair_values(fitted.support_vectors)[:, 0], fitted.intercepts[0])
    nearest = np.argsort(-f, kind="stable")[: np.count_nonzero(f >= 0) + TRIED_POINTS]
    nearest = nearest[-MOST_ON_CONTOUR:]
    return _as_scaled(model, fitted.support_vectors[nearest])[1], f[nearest]


def _as_scaled(model: Model, vectors: Matrix) -> tuple[Matrix, Matrix]:
    """The rows that those support vectors came from, as we and as svm-scale would scale them."""
    if model.scaling is None:
        return vectors, vectors
    low, high = _range(model.scaling)
    raw = model.scaling.mean + model.scaling.scale * dense(vectors)
    with np.errstate(all="ignore"):
        return model.scaling.apply(raw), np.where(high > low, (raw - low) / (high - low), 0)


def _libsvm_values(exported: Classifier, points: Matrix) -> tuple[Array, Array]:
    """svm-predict's decision values, and how far its adding in another order could move them."""
    K = exported.kernel.against(points, exported.support_vectors, slice(None))
    weights = exported.by_pair()
    return K @ weights + exported.intercepts, NOISE * (abs(K) @ abs(weights))


def _refuse_if_different(model: Model, exported: Classifier) -> None:
    vectors = model.fitted.support_vectors
    if vectors.shape[0] == 0:  # A very loose tolerance can leave nothing but the intercepts.
        return
    with np.errstate(all="ignore"):
        points, theirs = _as_scaled(model, vectors[:: 1 + vectors.shape[0] // TRIED_POINTS])
        values, rounding = _libsvm_values(exported, theirs)
        ours = _as_pairs(model).pair_values(points)
        error = abs(values - ours) + rounding
    # A classifier's margin is 1. The other tasks have no fixed scale, so theirs is measured.
    if model.task == "classify":
        name, unit = "the margin", 1.0
    elif model.task == "regress":
        name, unit = "their range", np.ptp(ours)
    else:  # The offset rho is the sum of the terms, unless they cancel.
        fitted = model.fitted
        term = typical_term(fitted.kernel, vectors, fitted.coefficients)
        name, unit = "the size of f", max(abs(exported.intercepts[0]), term)
    if not (worst := (error / np.maximum(abs(ours), unit or 1)).max()) <= LARGEST_ERROR:
        raise InputError(
            f"The export to LIBSVM was not written, since its decision values could be off by "
            f"{worst:.1g} times {name}. The likely cause is a feature far from 0, such as a "
            "timestamp: subtract its mean"
            + (", or train with --standardise." if model.scaling is None else ".")
        )


def _model_lines(kind: str, fitted: Classifier, codes: list[int], base: int) -> Iterator[str]:
    name = kernel_name(fitted.kernel)
    yield f"svm_type {KINDS[kind].svm_type}"
    yield f"kernel_type {'polynomial' if name == 'poly' else name}"
    yield from (f"{key} {value}" for key, value in vars(fitted.kernel).items())
    yield f"nr_class {len(fitted.classes)}"
    yield f"total_sv {len(fitted.support)}"
    yield "rho " + " ".join(map(str, (0.0 - fitted.intercepts).tolist()))
    if codes:
        yield "label " + " ".join(map(str, codes))
        if fitted.sigmoids is not None:
            for key, column in zip(("probA", "probB"), fitted.sigmoids.T.tolist(), strict=True):
                yield f"{key} " + " ".join(map(str, column))
        yield "nr_sv " + " ".join(map(str, fitted.support_counts.tolist()))
    yield "SV"
    vectors = sparse.csr_array(fitted.support_vectors).sorted_indices()
    for i, coefficients in enumerate(fitted.coefficients.T):
        row = slice(vectors.indptr[i], vectors.indptr[i + 1])
        entries = zip(vectors.indices[row].tolist(), vectors.data[row].tolist(), strict=True)
        yield " ".join(
            [*map(str, coefficients.tolist()), *(f"{j + base}:{x}" for j, x in entries), ""]
        )


def _range(scaling: Scaling) -> tuple[Array, Array]:
    """svm-scale maps [low, high] onto [0, 1], so low = mean and high = mean + scale standardise."""
    return scaling.mean, scaling.mean + scaling.scale


def _range_lines(scaling: Scaling, base: int) -> Iterator[str]:
    yield "x\n0 1\n"
    for j, (low, high) in enumerate(zip(*_range(scaling), strict=True), start=base):
        yield f"{j} {low} {high}\n"
