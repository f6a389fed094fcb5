"""Trying an export as LIBSVM would evaluate it, and refusing one that would predict otherwise."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit

from svmscratch._utils.arrays import NOISE, Array, Matrix, dense
from svmscratch.coupling import ENTRIES_AT_ONCE, LEAST_PROBABILITY, couple, pair_members
from svmscratch.data import Scaling
from svmscratch.errors import InputError, Message, Option
from svmscratch.formulations.one_class import ON_CONTOUR, snapped
from svmscratch.formulations.scales import typical_term
from svmscratch.models.model import Model
from svmscratch.multiclass import Classifier

# The export is tried on this many support vectors, since those lie nearest the boundary.
TRIED_POINTS = 100
MOST_ON_CONTOUR = 2000  # A one-class export is also tried on those on its contour, up to this many.
LARGEST_ERROR = 1e-3  # of a decision value, as a share of the margin or of the value if larger
SCALED_DIGITS = 6  # svm-scale writes its output with this many
# The least that a one-class f is raised by. It makes an f of exactly 0 positive, and is not so
# small that a parser reads it as 0.
LEAST_RISE = 1e-300
COUPLING_TOLERANCE = 0.005  # LIBSVM stops at an error of this over the number of classes.


def as_pairs(model: Model) -> Classifier:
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


def scale_range(scaling: Scaling) -> tuple[Array, Array]:
    """svm-scale maps [low, high] onto [0, 1], so low = mean and high = mean + scale standardise."""
    return scaling.mean, scaling.mean + scaling.scale


def with_contour_inside(model: Model, exported: Classifier) -> Classifier:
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


def refuse_if_flagged_differently(model: Model, exported: Classifier) -> None:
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
    fitted = as_pairs(model)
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
    low, high = scale_range(model.scaling)
    raw = model.scaling.mean + model.scaling.scale * dense(vectors)
    with np.errstate(all="ignore"):
        return model.scaling.apply(raw), np.where(high > low, (raw - low) / (high - low), 0)


def _libsvm_values(exported: Classifier, points: Matrix) -> tuple[Array, Array]:
    """svm-predict's decision values, and a bound on the rounding error of their sums."""
    K = exported.kernel.against(points, exported.support_vectors, slice(None))
    weights = exported.by_pair()
    return K @ weights + exported.intercepts, NOISE * (abs(K) @ abs(weights))


def refuse_if_different(model: Model, exported: Classifier) -> None:
    """Refuse an export whose decision values, on some support vectors, could differ from ours."""
    vectors = model.fitted.support_vectors
    if vectors.shape[0] == 0:  # A very loose tolerance can leave nothing but the intercepts.
        return
    sample = vectors[:: 1 + vectors.shape[0] // TRIED_POINTS]
    with np.errstate(all="ignore"):
        our_points, their_points = _scaled_both_ways(model, sample)
        their_values, rounding = _libsvm_values(exported, their_points)
        our_values = as_pairs(model).pair_values(our_points)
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


def refuse_if_likeliest_differs(
    exported: Classifier, f: Callable[[Matrix], Array], points: Matrix
) -> None:
    """Refuse an export under which `svm-predict -b 1` would give some point another class.

    `f` gives each pair's decision value at some of the points.
    """
    classes = len(exported.classes)
    if classes == 2:  # There is nothing to couple.
        return
    assert exported.sigmoids is not None
    A, B = exported.sigmoids.T
    differing = 0
    step = 1 + ENTRIES_AT_ONCE // classes**2
    for start in range(0, points.shape[0], step):
        first_wins = expit(-(A * f(points[start : start + step]) + B))
        ours = couple(first_wins, classes).argmax(axis=1)
        theirs = _coupled_as_in_libsvm(first_wins, classes).argmax(axis=1)
        differing += int(np.count_nonzero(theirs != ours))
    if differing:
        raise InputError(
            "The export to LIBSVM was not written, since LIBSVM only approximates the "
            f"probabilities, and would give {differing:,} of the training rows another class. To "
            "export, train without ",
            Option("probability", True),
            ".",
        )


def _coupled_as_in_libsvm(first_wins: Array, classes: int) -> Array:
    """Wu, Lin and Weng's iteration for the probabilities, stopped as early as LIBSVM stops it.

    Each step makes one entry of Q p equal to p.Q.p, as all of them are at the solution.
    """
    first, second = pair_members(classes)
    r = np.zeros((len(first_wins), classes, classes))
    r[:, first, second] = first_wins.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    r[:, second, first] = 1 - r[:, first, second]
    Q = -r * r.transpose(0, 2, 1)
    Q[:, np.arange(classes), np.arange(classes)] = (r * r).sum(axis=1)
    p = np.full((len(r), classes), 1 / classes)

    def residuals() -> Array:
        Qp = np.einsum("nij,nj->ni", Q, p)
        return (p * Qp).sum(axis=1, keepdims=True) - Qp

    for _ in range(max(100, classes)):
        goes_on = abs(residuals()).max(axis=1) >= COUPLING_TOLERANCE / classes
        if not goes_on.any():
            break
        for k in range(classes):
            p[:, k] += goes_on * residuals()[:, k] / Q[:, k, k]
            p /= p.sum(axis=1, keepdims=True)
    return p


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
