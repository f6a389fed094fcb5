"""The defaults that follow the data: whether to standardise, and the units of C, epsilon and gamma.

They spare the user from rescaling the columns and the label before training.
"""

from typing import Literal

import numpy as np
from scipy import sparse

from svmscratch._utils.advice import is_mostly_full
from svmscratch._utils.arrays import Array
from svmscratch.data import Dataset
from svmscratch.errors import InputError, Option
from svmscratch.fitting.spec import DEFAULT_EPSILON
from svmscratch.kernels import RBF, Kernel
from svmscratch.models.scores import root_mean_square, standard_deviation

# "numbers" standardises every feature but the 0/1 features of categories. Dividing a rare category
# by its tiny deviation would put its rows far from all the others.
Standardise = bool | Literal["numbers"]

# A column spans the table's range if it falls short of that by no more than this share.
SAME_RANGE = 0.05
# One that covers under this share of the range would hardly count. Only pictures may have such.
NARROW = 1 / 3
FEWEST_PIXELS = 16
MOST_ODD_COLUMNS = 3
# A table of word counts has at least this many columns, and this share of zeros.
FEWEST_WORDS = 50
LEAST_ZEROS = 0.8
# A lone feature has no other to outweigh. It is left alone if its range is at least the first of
# these, and its values are within the second of 0.
ORDINARY_SIZE = (1.0, 20.0)


def standardising_for(data: Dataset, standardise: Standardise | None) -> Standardise:
    """What was asked for. If that is None, "numbers" unless the features are best left alone."""
    if standardise is None:
        return False if reason_to_leave_alone(data) else "numbers"
    if standardise not in (True, False, "numbers"):
        raise InputError(
            Option("standardise"), f" must be True, False or 'numbers', not {standardise!r}."
        )
    return standardise


def reason_to_leave_alone(data: Dataset) -> str:
    """Why standardising would not help these features, or nothing if it would.

    Where columns share a unit, one that hardly varies should hardly count: a pixel at the edge of
    the pictures, or a rare word. Standardising would make it count as much as any other.
    """
    if sparse.issparse(data.X):
        return "they are sparse"
    if data.is_indicator.all():
        return "they are all categories"
    if _are_counts_of_words(data):
        return "they are mostly zeros"
    if data.X.shape[0] > 2 and np.array_equal(data.X, data.X.T):
        return "they are a kernel matrix"
    if data.X.shape[1] == 1 and _is_of_ordinary_size(data.X):
        return "there is only one, and it is of an ordinary size"
    if shared_range(data.X):
        return "they share one range"
    return ""


def may_need_standardising(data: Dataset) -> bool:
    """Whether it is sound advice. A file in a sparse format may hold an ordinary, full table."""
    if sparse.issparse(data.X):
        return is_mostly_full(data.X)
    return not reason_to_leave_alone(data)


def shared_range(X: Array) -> float:
    """The width of the table's range if its columns plainly share it, and otherwise 0.

    Over half of the varying columns must span it, and none may look like another measurement.
    """
    lows = X.min(axis=0)
    highs = X.max(axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        width = highs.max() - lows.min()
        spans = highs - lows
    spanning = np.count_nonzero(spans > (1 - SAME_RANGE) * width)
    if spanning <= max(np.count_nonzero(spans) / 2, 1):
        return 0.0
    narrow = X[:, (spans > 0) & (spans < NARROW * width)]
    if narrow.size and spanning < FEWEST_PIXELS:
        return 0.0
    # At the edge of a picture, a narrow column is mostly blank, or is one of many noisy ones.
    is_busy = (narrow == np.median(narrow, axis=0)).mean(axis=0) < 1 / 2
    return 0.0 if 0 < is_busy.sum() <= MOST_ODD_COLUMNS else float(width)


def _is_of_ordinary_size(X: Array) -> bool:
    narrowest, largest = ORDINARY_SIZE
    return bool(abs(X).max() <= largest and np.ptp(X) >= narrowest)


def _are_counts_of_words(data: Dataset) -> bool:
    """Whether the numeric features are many, mostly zeros, and none has most of the variance."""
    numeric = ~data.is_indicator
    nonzero_share = np.count_nonzero(data.X, axis=0)[numeric].mean() / len(data.X)
    if numeric.sum() < FEWEST_WORDS or nonzero_share > 1 - LEAST_ZEROS:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        variances = data.X.var(axis=0)[numeric]
    return bool(variances.max() <= variances.sum() / 2)


def keeps_origin(task: str, intercept: bool, kernel: Kernel) -> bool:
    """Whether 0 has a meaning for the model, so that "numbers" must not move it to the mean.

    An f with no intercept passes through the origin, and outliers are found on the origin's side.
    The RBF kernel sees only distances.
    """
    return (task == "outliers" or not intercept) and not isinstance(kernel, RBF)


def gamma_unit(data: Dataset, standardise: Standardise | None) -> float:
    """What multiplies the default grid's gammas, which are made for a range about 1 or 2 wide.

    It is a power of 4, as the grid's steps are, and is 1 unless a shared range was left alone.
    """
    if standardise is not None or sparse.issparse(data.X):
        return 1.0
    width = shared_range(data.X)
    return float(4.0 ** -np.floor(np.log2(width))) if width else 1.0


@np.errstate(over="ignore", invalid="ignore")  # The problem itself refuses a label that large.
def label_unit(data: Dataset, task: str, intercept: bool = True) -> float:
    """The default C, which is also what multiplies the default grid's.

    A regression's alphas are in the label's units, so its C is the label's standard deviation. With
    no intercept they must reach the label's mean too, so it is measured from 0.
    """
    if task != "regress":
        return 1.0
    return (standard_deviation(data.y) if intercept else root_mean_square(data.y)) or 1.0


def epsilon_for(data: Dataset, task: str, epsilon: float | None) -> float:
    """The epsilon that was given, or else a tenth of the label's standard deviation."""
    return DEFAULT_EPSILON * label_unit(data, task) if epsilon is None else epsilon
