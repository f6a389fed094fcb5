"""Splitting rows into folds, for cross-validation, tuning and the probabilities."""

import numpy as np

from svmscratch._utils.arrays import Array


def stratified_folds(y: Array, folds: int, seed: int, groups: Array | None = None) -> Array:
    """Each row's fold. The rows are shuffled, sorted by class, and given to the folds in turn.

    Rows that have the same number in `groups` go to the same fold.
    """
    shuffled = np.random.default_rng(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    fold_of_row = np.empty(len(y), dtype=int)
    if groups is None or len(np.unique(groups)) == len(y):
        fold_of_row[by_class] = np.arange(len(y)) % folds
    else:
        fold_of_row[by_class] = _folds_of_groups(y[by_class], folds, groups[by_class])
    return fold_of_row


def _folds_of_groups(y: Array, folds: int, groups: Array) -> Array:
    """Each row's fold, where each group goes whole to the fold that has least of its classes.

    The largest groups go first, so that the small ones can even out the folds.
    """
    classes = np.unique_all(y)
    found = np.unique_all(groups)
    rows_of_group = np.split(np.argsort(groups, kind="stable"), found.counts.cumsum()[:-1])
    # Dividing by the square of its size measures a class in shares, so that a rare one counts too.
    importance = 1 / classes.counts**2
    counts = np.zeros((folds, len(classes.values)))
    sizes = np.zeros(folds)
    fold_of_row = np.empty(len(y), dtype=int)
    for group in np.lexsort((found.indices, -found.counts)):
        rows = rows_of_group[group]
        labels = classes.inverse_indices[rows]
        crowding = counts[:, labels] @ importance[labels]
        fold = np.lexsort((sizes, crowding))[0]  # A tie goes to the fold with the fewest rows.
        np.add.at(counts[fold], labels, 1)
        sizes[fold] += len(rows)
        fold_of_row[rows] = fold
    return fold_of_row
