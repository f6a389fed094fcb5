"""Signs that a model has learnt less than its data could teach."""

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing
from svmscratch.data import Dataset
from svmscratch.data.names import quoted
from svmscratch.models.model import Model

# A kernel sees distances, and a feature's part in those is its part of the total variance.
SWAMPING_SHARE, MOST_SWAMPING = 0.99, 3


def training_warnings(model: Model, data: Dataset, predicted: Array) -> list[str]:
    """What is amiss with a model that gives its training rows those labels."""
    found = []
    if model.scaling is None and len(large := swamping_features(data.X)):
        names = listing([quoted(data.feature_names[j]) for j in large], width=None)
        found.append(
            f"The scale of {names} swamps the other features, which have under "
            f"{1 - SWAMPING_SHARE:.0%} of the variance and so hardly count. Give --standardise, "
            "and --ignore any column that is an id."
        )
    if (predicted == predicted[0]).all():
        remedy = "--standardise, " * (model.scaling is None) + "a larger -C, or another --kernel"
        found.append(
            f"The model gives every training row one class, {data.label_text(predicted[0])}, so "
            f"its accuracy is only that class's share of the rows. Try {remedy}."
        )
    return found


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
