"""Which rows of a data set must share a fold, and whether the folds that result can be used.

A held-out row whose copy is among the training rows is not really held out. Nor is a patient whose
other visits are. A model that had only memorised them would get a good score.
"""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmscratch._numerics.copies import first_copies
from svmscratch._utils.arrays import NOISE, Array, as_count, dense
from svmscratch.data import Dataset
from svmscratch.errors import InputError, Message, Option, Phrase
from svmscratch.fitting.folds import stratified_folds
from svmscratch.formulations.nu import nu_limit, rounded_down
from svmscratch.formulations.scales import as_nu
from svmscratch.models.weights import ClassWeight, for_part, row_weights

MOST_LEVELS = 20  # A feature with more values than this is a measurement, and not a category.


def inseparable_rows(data: Dataset) -> Array:
    """A number for each row, which is the same for copies and for the rows of one group."""
    n = data.X.shape[0]
    rows = np.arange(n)
    first_copy = first_copies(data.X)
    if _repeats_by_nature(data, np.unique(first_copy)):
        first_copy = rows
    if data.groups is None:
        return first_copy
    # Link each row to its first copy and to its group's first row. A chain of links joins them all.
    groups = np.unique_all(data.groups)
    ends = np.concatenate([first_copy, groups.indices[groups.inverse_indices]])
    links = sparse.coo_matrix((np.ones(2 * n), (np.tile(rows, 2), ends)), shape=(n, n))
    return connected_components(links, directed=False)[1]


def _repeats_by_nature(data: Dataset, distinct_rows: Array) -> bool:
    """Whether the features are a few categories, with at most half as many combinations as rows.

    Equal rows are then different people with the same answers. New rows will equal old ones too, so
    holding out every row of a combination would give a score that is far too low.
    """
    most = data.X.shape[0] / 2
    if len(distinct_rows) > most:
        return False
    X = data.X[distinct_rows]
    measured = np.flatnonzero(~data.is_indicator)
    inputs = () if data.schema is None else data.schema.inputs
    combinations = math.prod(len(column.categories) or 1 for column in inputs)
    for j in np.intersect1d(measured, X.nonzero()[1]):
        levels = len(np.unique(dense(X[:, [j]])))
        combinations *= levels
        if levels > MOST_LEVELS or combinations > most:
            return False
    return combinations <= most


def folds_for(data: Dataset, task: str, folds: int, seed: int) -> Array:
    """Each row's fold: stratified by class to classify, and otherwise only shuffled."""
    n = data.X.shape[0]
    strata = data.y if task == "classify" else np.zeros(n)
    folds = as_count(folds, Message("The number of folds (", Option("folds"), ")"), least=2)
    together = inseparable_rows(data)
    count = len(np.unique(together))
    if folds > count:
        what = f"{n:,} rows"
        if count < n:
            what = f"Copies of a row, and a group's rows, share a fold. The {count:,} such sets"
        raise InputError(
            f"{what} cannot fill {folds:,} folds. Give a smaller ", Option("folds"), "."
        )
    return stratified_folds(strata, folds, as_count(seed, "seed", least=0), together)


def check_folds(
    data: Dataset, fold_of_row: Array, nu: float | None, class_weight: ClassWeight, purpose: Phrase
) -> None:
    """Refuse, before any is solved, folds that leave rows on which no classifier can be fitted.

    `purpose` is what the messages call the work that the folds are for.
    """
    folds = range(fold_of_row.max() + 1)
    for k in folds:
        if len(np.unique(data.y[fold_of_row != k])) < 2:
            raise InputError(
                f"Without fold {k + 1}, only one class is left to train on. Cross-validation "
                "needs two different rows of each class, in different groups if there are any: add "
                "rows, or leave out ",
                purpose,
                ".",
            )
    if nu is None:
        return
    highest_nu = min(_nu_limit_on(fold_of_row != k, data, class_weight) for k in folds)
    if as_nu(nu) > highest_nu * (1 + NOISE):
        raise InputError(
            "The specified nu is infeasible: to suit every fold of ",
            purpose,
            f" it must be in (0, {rounded_down(highest_nu)}], not {nu:g}. The limit is twice the "
            "smaller class's share of the most uneven pair, among the rows that are left when a "
            "fold is held out.",
        )


def _nu_limit_on(rows: Array, data: Dataset, class_weight: ClassWeight) -> float:
    """The highest nu for a fit to those rows. Only labels matter, so no features are copied."""
    y = data.y[rows]
    part = Dataset(np.zeros((len(y), 1)), y)
    weights = row_weights(part, for_part(part, data, class_weight))
    weight_of_each_class = np.bincount(np.searchsorted(part.classes, y), weights)
    return nu_limit(weight_of_each_class)
