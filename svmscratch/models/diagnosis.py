"""Warnings that a trained model is poor for a reason that can be mended, and what to try.

They cover features on very different scales, a constant f, classes that are never predicted, a C
or an epsilon that does not suit the labels' scale, and a one-class SVM that flags too much or
nothing.
"""

import re
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmscratch._numerics.expansion import MOST_VALUES
from svmscratch._numerics.size_of_f import NEVER_ZERO, SAMPLE, is_constant
from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch._utils.wording import listing, quoted
from svmscratch.data import Dataset
from svmscratch.decision import DecisionFunction
from svmscratch.errors import Message, Option, Part, Phrase
from svmscratch.fitting.sigmoid import LEAST_SLOPE
from svmscratch.formulations.scales import typical_term
from svmscratch.kernels import RBF
from svmscratch.models.defaults import may_need_standardising
from svmscratch.models.model import Model
from svmscratch.models.scores import standard_deviation
from svmscratch.multiclass import Classifier

# A kernel depends on distances, and each feature's part in those is its share of the variance. So
# a few features dominate the rest if they have DOMINANT_SHARE of it between them.
DOMINANT_SHARE = 0.99
MOST_DOMINANT = 3  # More features than this are not a few.
# A regression's C is too small if the label's standard deviation is this many times C, and also the
# predictions vary too little.
SMALL_C_RATIO = 5
# Predictions with this share of the label's standard deviation have half of its variance.
LEAST_DEVIATION_SHARE = 0.7
# At least a share nu of a one-class SVM's rows are support vectors. It gets a warning if their
# share is above nu by more than this.
MOST_EXCESS_SUPPORT = 0.25
MOST_PAIRS_TESTED = 100  # No more pairs of classes than this are tested for a constant f.
# For each task, what w = 0 means and what to try. If w = 0 is optimal at one C, it is at every C.
CONSTANT_F = {
    "classify": "f is constant: the best w is 0, so there is no boundary and no margin, and every "
    "point gets the same class. A larger C will not change that. Try another kernel, such as RBF, "
    "or, if one class is rare, more weight on it.",
    "regress": "f is constant: the best w is 0, so every prediction is b. Try a narrower tube, or "
    "another kernel.",
    "outliers": "f is constant: the best w is 0, since the points surround the origin, so there "
    "is no contour and no point is an outlier. Try the RBF kernel.",
}


def training_warnings(
    model: Model, data: Dataset, predicted: Array, C_was_tuned: bool, tol: float
) -> list[str]:
    """The warnings about a model, given its training data and its predictions for those rows.

    `tol` is the solver's tolerance. It limits how near to 0 a w that should be 0 will have come.
    """
    found = list(_scale_warnings(model, data))
    fitted = model.fitted
    if isinstance(fitted, Classifier):
        constant = _constant_pairs(fitted, tol)
        found += _classifier_warnings(model, data, predicted, larger_C_may_help=not constant)
        found += _constant_pair_warnings(model, constant)
        found += _misspelt_class_warnings(data)
        found += _flat_sigmoid_warnings(model, fitted)
        return found
    if model.task == "regress":
        found += _regression_warnings(model, data, predicted, C_was_tuned)
        size_of_f = standard_deviation(data.y)
    else:
        found += _outlier_warnings(model, predicted)
        size_of_f = typical_term(fitted.kernel, fitted.support_vectors, fitted.coefficients)
        tol = 0.0  # Where a one-class w may be 0, `solve` polishes it, so only rounding is left.
    if size_of_f and _is_constant(fitted, fitted.coefficients, fitted.weights, size_of_f, tol):
        found.append(CONSTANT_F[model.task])
    return found


def is_unscaled(model: Model, data: Dataset) -> bool:
    """Whether the model does not standardise features for which that could be right."""
    return model.scaling is None and may_need_standardising(data)


def _scale_warnings(model: Model, data: Dataset) -> Iterator[str]:
    if model.scaling is not None:
        return
    dominant = dominant_features(data.X)
    if not len(dominant):
        return
    names = listing([quoted(data.feature_names[j]) for j in dominant], width=None)
    remedy = Message("Rescale that alone")
    if may_need_standardising(data):
        remedy = Message("Give ", Option("standardise", True))
    yield Message(
        f"The scale of {names} dominates the other features, which have under "
        f"{1 - DOMINANT_SHARE:.0%} of the variance and so hardly count. ",
        remedy,
        ", and ",
        Phrase("ignore", "leave out"),
        " any column that is an id.",
    )


def dominant_features(X: Matrix) -> Array:
    """The few features, if there are such, that have nearly all of the variance."""
    # Sparse data may have millions of columns, so only those that hold a value are examined.
    columns = np.unique(X.indices) if sparse.issparse(X) else np.arange(X.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        if sparse.issparse(X):
            X = X[:, columns]
            variances = X.power(2).mean(axis=0) - X.mean(axis=0) ** 2
            varies = (X.max(axis=0) - X.min(axis=0)).toarray().ravel() > 0
        else:
            variances = X.var(axis=0)
            varies = np.ptp(X, axis=0) > 0
        largest_first = np.flatnonzero(varies)[np.argsort(-variances[varies])]
        variances = variances[largest_first]
        enough = np.cumsum(variances) >= DOMINANT_SHARE * variances.sum()
    needed = np.count_nonzero(~enough) + 1  # the fewest features that make up that share
    if needed > min(MOST_DOMINANT, len(variances) / 2):
        return np.array([], dtype=int)
    return columns[largest_first[:needed]]


def _is_constant(
    fitted: Classifier | DecisionFunction,
    beta: Array,
    w: Matrix | None,
    size_of_f: float,
    tol: float,
) -> bool:
    """Whether the f with coefficients beta on the model's support vectors has w = 0.

    With the linear kernel, `w` is that f's row of the weights.
    """
    rows = np.flatnonzero(beta)
    if not len(rows):
        return True
    w = None if w is None else dense(w)[0]
    return is_constant(fitted.kernel, fitted.support_vectors, rows, beta, w, size_of_f, tol)


def _constant_pairs(fitted: Classifier, tol: float) -> list[tuple[int, int]]:
    """The pairs of classes whose SVM has w = 0."""
    pairs = fitted.pairs
    if not len(fitted.support):
        return pairs
    # Only a pair whose f hardly varies over a sample of the support vectors gets the full test.
    sample = fitted.support_vectors[:: 1 + len(fitted.support) // SAMPLE]
    hardly_varies = _ranges(fitted, sample) <= NEVER_ZERO
    beta_by_pair = fitted.by_pair().tocsc()
    constant = []
    for k in np.flatnonzero(hardly_varies)[:MOST_PAIRS_TESTED]:
        beta = beta_by_pair[:, [k]].toarray().ravel()
        w = fitted.weights_of(k)
        if _is_constant(fitted, beta, w, size_of_f=1.0, tol=tol):
            constant.append(pairs[k])
    return constant


def _ranges(fitted: Classifier, X: Matrix) -> Array:
    """The highest less the lowest value of each pair's f on X, from a few rows at a time."""
    lowest = np.full(len(fitted.intercepts), np.inf)
    highest = -lowest
    step = max(1, MOST_VALUES // len(fitted.intercepts))
    for start in range(0, X.shape[0], step):
        values = fitted.pair_values(X[start : start + step])
        lowest = np.minimum(lowest, values.min(axis=0))
        highest = np.maximum(highest, values.max(axis=0))
    return highest - lowest


def _constant_pair_warnings(model: Model, constant: list[tuple[int, int]]) -> Iterator[str]:
    if constant and len(model.labels) == 2:
        yield CONSTANT_F["classify"]
    elif constant:
        names = model.names
        pairs = [f"{names[first]} against {names[second]}" for first, second in constant]
        yield f"For {listing(pairs, 3, width=None)}, {CONSTANT_F['classify']}"


def _misspelt_class_warnings(data: Dataset) -> Iterator[str]:
    """A warning if a class of one row has the name of a common one, but for its punctuation."""
    labels, counts = np.unique(data.y, return_counts=True)
    if labels.dtype.kind != "U":
        return
    letters = [re.sub(r"[\W_]", "", label.casefold()) for label in labels]
    common = {letters[k]: labels[k] for k in np.flatnonzero(counts > 1) if letters[k]}
    for k in np.flatnonzero(counts == 1):
        if letters[k] in common:
            yield (
                f"The class {quoted(labels[k])} has only one row. If it is a slip for "
                f"{quoted(common[letters[k]])}, correct it."
            )


def _flat_sigmoid_warnings(model: Model, fitted: Classifier) -> Iterator[str]:
    if fitted.sigmoids is None:
        return
    names = model.names
    flat = np.flatnonzero(fitted.sigmoids[:, 0] == -LEAST_SLOPE)
    pairs = [f"{names[a]} against {names[b]}" for a, b in np.array(fitted.pairs)[flat]]
    if pairs:
        yield (
            f"For {listing(pairs, 3, width=None)}, the model did no better than chance on held-out "
            "rows, so its probabilities only give each class's share. It needs more rows, or "
            "better features."
        )


def _classifier_warnings(
    model: Model, data: Dataset, predicted: Array, larger_C_may_help: bool
) -> Iterator[str]:
    """A warning if some class is never predicted on the training rows."""
    never_predicted = [data.label_text(label) for label in np.setdiff1d(data.y, predicted)]
    if (predicted == predicted[0]).all():
        cause = (
            f"The model gives every training row one class, {data.label_text(predicted[0])}, so "
            "its accuracy is only that class's share of the rows."
        )
    elif never_predicted:
        cause = f"The model never predicts {listing(never_predicted)} on its training rows."
    else:
        return
    yield Message(cause, " Try ", _classifier_remedies(model, data, larger_C_may_help), ".")


def _classifier_remedies(model: Model, data: Dataset, larger_C_may_help: bool) -> Message:
    remedies: list[Part] = []
    if is_unscaled(model, data):
        remedies.append(Option("standardise", True))
    classes_are_uneven = np.ptp(np.unique_counts(data.y).counts) > 0
    if classes_are_uneven and "class_weight" not in model.parameters:
        remedies.append(Option("class_weight", "balanced"))
    if larger_C_may_help and model.kind == "C-SVC":
        remedies.append(Message("a larger ", Option("C")))
    elif larger_C_may_help:
        remedies.append(Message("another ", Option("nu")))
    another_kernel = Message("another ", Option("kernel"))
    if not remedies:
        return another_kernel
    return Message(Message(", ").join(remedies), ", or ", another_kernel)


def _regression_warnings(
    model: Model, data: Dataset, predicted: Array, C_was_tuned: bool
) -> Iterator[str]:
    """Warnings about the label, and about a C or an epsilon that does not suit its scale.

    Both are in the label's units, which standardising the features does not change.
    """
    C = model.parameters["C"]
    epsilon = model.parameters["epsilon"]
    deviation = standard_deviation(data.y)
    if deviation == 0:
        yield Message(
            "The label is the same in every row, so there is nothing to learn. Check ",
            Phrase("label", "which column it is"),
            ".",
        )
        return
    has_two_values = len(data.classes) == 2 and len(data.y) > 2
    if data.class_names or has_two_values:
        yield Message(
            f"The label, {quoted(data.label_name)}, looks like codes for classes, and was fitted "
            "as a number. If it is, leave out ",
            Option("task", "regress"),
            ".",
        )

    scale = f"the label's standard deviation is {deviation:.3g}"
    narrower_tube = Option("epsilon", _to_one_digit(deviation / 10))
    predictions_vary_little = standard_deviation(predicted) < LEAST_DEVIATION_SHARE * deviation
    C_is_small = deviation > SMALL_C_RATIO * C and predictions_vary_little
    if model.kind == "epsilon-SVR" and epsilon > deviation:
        holds_all = 2 * epsilon >= float(data.y.max()) - float(data.y.min())
        held = "every label, and the model is a constant" if holds_all else "most labels"
        cause = f"epsilon is {epsilon:g} and {scale}, so the tube contains {held}."
        yield Message(cause, " Try ", narrower_tube, ".")
    elif C_is_small and not C_was_tuned:
        settings = [Option("C", _to_one_digit(deviation))]
        if model.kind == "epsilon-SVR":
            settings.append(narrower_tube)
        yield Message(
            f"C is {C:g} but {scale}. No alpha can exceed C, which is too small for that scale, so "
            "the predictions vary far less than the labels. Try ",
            Message(" ").join(settings),
            ", or ",
            Phrase("tuning", "`tune`"),
            ".",
        )


def _outlier_warnings(model: Model, predicted: Array) -> Iterator[str]:
    nu = model.parameters["nu"]
    rows = len(predicted)
    # A row is flagged only if its alpha is at the bound, and a small nu makes that bound large.
    if nu * rows >= 1 and isinstance(model.fitted.kernel, RBF) and (predicted > 0).all():
        yield Message(
            f"No training row is flagged: nu = {nu:g} is too small to flag any, so the boundary "
            "encloses every row, however far it is from the rest. Try a larger ",
            Option("nu"),
            ", or a smaller ",
            Option("gamma"),
            ".",
        )
    # Only a support vector can be flagged when it is left out, so this bounds the rate on new rows.
    support_share = len(model.fitted.support) / rows
    if not isinstance(model.fitted.kernel, RBF):
        yield Message(
            "With this kernel the model flags the rows on the origin's side of a boundary, and not "
            "those far from the rest. To enclose the data, use ",
            Phrase("rbf kernel", "an RBF kernel"),
            ".",
        )
    elif support_share > nu + MOST_EXCESS_SUPPORT:
        yield Message(
            f"{support_share:.0%} of the training rows are on or outside the boundary, though nu "
            f"is {nu:g}, so new rows may be flagged as often. Try a smaller ",
            Option("gamma"),
            ", or more rows.",
        )


def _to_one_digit(value: float) -> float:
    """The value rounded to one significant digit."""
    return float(f"{value:.0e}")
