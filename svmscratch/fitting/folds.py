"""Splitting rows into folds, for cross-validation, tuning and the probabilities."""

import numpy as np

from svmscratch._utils.arrays import Array


def stratified_folds(y: Array, folds: int, seed: int) -> Array:
    """Each row's fold. The rows are shuffled, sorted by class, and given to the folds in turn."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    fold_of_row = np.empty(len(y), dtype=int)
    fold_of_row[by_class] = np.arange(len(y)) % folds
    return fold_of_row
