"""Signs that a model has learnt less than its data could teach."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmscratch._numerics.size_of_f import NEVER_ZERO, SAMPLE, is_constant
from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing, quoted
from svmscratch.data import Dataset
from svmscratch.decision import DecisionFunction
from svmscratch.formulations.scales import typical_term
from svmscratch.kernels import RBF
from svmscratch.models.model import Model
from svmscratch.models.scores import spread
from svmscratch.multiclass import Classifier

# A kernel sees distances, and a feature's part in those is its part of the total variance.
SWAMPING_SHARE, MOST_SWAMPING = 0.99, 3
# C is blamed if the label's standard deviation is this many times C, and the predictions have less
# than this share of it, which is about half of the variance.
TIMID_C, TIMID_SPREAD = 5, 0.7
SPARE_SUPPORT = 0.25  # the share of the rows by which support vectors may outnumber nu's bound
MOST_SUSPECTS = 100  # No more pairs of classes than this are tested for a constant f.
# For each task, what w = 0 means and what to try. If w = 0 is optimal at one C, it is at all.
CONSTANT_F = {
    "classify": "f is constant: the best w is 0, so there is no boundary and no margin, and every "
    "point gets the same class. A larger C will not change that. Try another kernel, such as RBF, "
    "or more weight on the smaller class.",
    "regress": "f is constant: the best w is 0, so every prediction is b. Try a narrower tube, or "
    "another kernel.",
    "outliers": "f is constant: the best w is 0, since the points surround the origin, so there "
    "is no contour and no point is an outlier. Try the RBF kernel.",
}


def training_warnings(
    model: Model, data: Dataset, predicted: Array, C_was_tuned: bool, tol: float
) -> list[str]:
    """What is amiss with a model that predicts that for its training rows."""
    found = []
    if model.scaling is None and len(large := swamping_features(data.X)):
        names = listing([quoted(data.feature_names[j]) for j in large], width=None)
        found.append(
            f"The scale of {names} swamps the other features, which have under "
            f"{1 - SWAMPING_SHARE:.0%} of the variance and so hardly count. Give --standardise, "
            "and --ignore any column that is an id."
        )
    fitted = model.fitted
    if isinstance(fitted, Classifier):
        constant = _constant_pairs(fitted, tol)
        found += _of_classifier(model, data, predicted, larger_C_may_help=not constant)
        return [*found, *_of_constant_pairs(model, constant)]
    if model.task == "regress":
        found += _of_regression(model, data, predicted, C_was_tuned)
        unit = spread(data.y)
    else:
        found += _of_outliers(model, len(predicted))
        unit = typical_term(fitted.kernel, fitted.support_vectors, fitted.coefficients)
        tol = 0.0  # A one-class SVM that may have w = 0 is polished, whatever tol allows.
    if unit and _is_constant(fitted, fitted.coefficients, fitted.w, unit, tol):
        found.append(CONSTANT_F[model.task])
    return found


def _is_constant(
    fitted: Classifier | DecisionFunction, beta: Array, w: Array | None, unit: float, tol: float
) -> bool:
    """Whether the f with those coefficients on the model's support vectors has w = 0."""
    rows = np.flatnonzero(beta)
    if not len(rows):
        return True
    return is_constant(fitted.kernel, fitted.support_vectors, rows, beta, w, unit, tol)


def _constant_pairs(fitted: Classifier, tol: float) -> list[tuple[int, int]]:
    """The pairs of classes whose SVM has w = 0."""
    if not len(fitted.support):
        return fitted.pairs
    by_pair = fitted.by_pair().tocsc()
    few = fitted.support_vectors[:: 1 + len(fitted.support) // SAMPLE]
    flat = np.ptp(fitted.pair_values(few), axis=0) <= NEVER_ZERO
    pairs = fitted.pairs
    found = []
    for pair in np.flatnonzero(flat)[:MOST_SUSPECTS]:
        w = None if fitted.w is None else fitted.w[pair]
        if _is_constant(fitted, by_pair[:, [pair]].toarray().ravel(), w, 1.0, tol):
            found.append(pairs[pair])
    return found


def _of_constant_pairs(model: Model, constant: list[tuple[int, int]]) -> Iterator[str]:
    if constant and len(model.labels) == 2:
        yield CONSTANT_F["classify"]
    elif constant:
        names = [" against ".join(str(model.names[place]) for place in pair) for pair in constant]
        yield f"For {listing(names, 3, width=None)}, {CONSTANT_F['classify']}"


def _of_classifier(
    model: Model, data: Dataset, predicted: Array, larger_C_may_help: bool
) -> Iterator[str]:
    remedies = []
    if model.scaling is None:
        remedies.append("--standardise")
    if "class_weight" not in model.parameters and np.ptp(np.unique_counts(data.y).counts):
        remedies.append("--class-weight balanced")
    if larger_C_may_help:
        remedies.append("a larger -C" if model.kind == "C-SVC" else "another --nu")
    remedy = ", ".join([*remedies, "or another --kernel"]).removeprefix("or ")
    if (predicted == predicted[0]).all():
        yield (
            f"The model gives every training row one class, {data.label_text(predicted[0])}, so "
            f"its accuracy is only that class's share of the rows. Try {remedy}."
        )
    elif unused := list(map(data.label_text, np.setdiff1d(data.y, predicted))):
        yield f"The model never predicts {listing(unused)} on its training rows. Try {remedy}."


def _of_regression(
    model: Model, data: Dataset, predicted: Array, C_was_tuned: bool
) -> Iterator[str]:
    """C and epsilon are in the label's units, whatever --standardise does."""
    C, epsilon, deviation = model.parameters["C"], model.parameters["epsilon"], spread(data.y)
    if deviation == 0:
        yield "The label is the same in every row, so there is nothing to learn. Check --label."
        return
    if data.class_names or len(data.classes) == 2 < len(data.y):
        yield (
            f"The label, {quoted(data.label_name)}, looks like codes for classes, and was fitted "
            "as a number. If it is, leave out --task regress."
        )
    scale = f"the label's standard deviation is {deviation:.3g}"
    narrower = f"--epsilon {_rounded(deviation / 10)}"
    timid = deviation > TIMID_C * C and spread(predicted) < TIMID_SPREAD * deviation
    if model.kind == "epsilon-SVR" and epsilon > deviation:
        swallows = 2 * epsilon >= float(data.y.max()) - float(data.y.min())
        effect = "every label, and the model is a constant" if swallows else "most labels"
        yield f"epsilon is {epsilon:g} and {scale}, so the tube swallows {effect}. Try {narrower}."
    elif timid and not C_was_tuned:
        yield (
            f"C is {C:g} but {scale}, which leaves each row too little pull, and the predictions "
            f"vary far less than the labels. Try -C {_rounded(deviation)}"
            + f" {narrower}" * (model.kind == "epsilon-SVR")
            + ", or --tune."
        )


def _of_outliers(model: Model, rows: int) -> Iterator[str]:
    share, nu = len(model.fitted.support) / rows, model.parameters["nu"]
    if not isinstance(model.fitted.kernel, RBF):
        yield (
            "With this kernel the model flags the rows on the origin's side of a boundary, and not "
            "those far from the rest. To enclose the data, use --kernel rbf."
        )
    elif share > nu + SPARE_SUPPORT:  # Only a support vector can be flagged when it is left out.
        yield (
            f"{share:.0%} of the training rows are on or outside the boundary, though nu is "
            f"{nu:g}, so new rows may be flagged as often. Try a smaller --gamma, or more rows."
        )


def _rounded(value: float) -> str:
    return f"{float(f'{value:.0e}'):g}"


def swamping_features(X: Matrix) -> Array:
    """The few features, if there are such, that have nearly all of the variance."""
    columns = np.unique(X.indices) if sparse.issparse(X) else np.arange(X.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        if sparse.issparse(X):
            X = X[:, columns]
            variances = X.power(2).mean(axis=0) - X.mean(axis=0) ** 2
            varies = (X.max(axis=0) - X.min(axis=0)).toarray().ravel() > 0
        else:
            variances, varies = X.var(axis=0), np.ptp(X, axis=0) > 0
        largest_first = np.flatnonzero(varies)[np.argsort(-variances[varies])]
        variances = variances[largest_first]
        enough = np.cumsum(variances) >= SWAMPING_SHARE * variances.sum()
    needed = np.count_nonzero(~enough) + 1  # The fewest features that make up that share.
    if needed > min(MOST_SWAMPING, len(variances) / 2):
        return columns[:0]
    return columns[largest_first[:needed]]
