"""Cross-validation: accuracy on rows that the model, and its preprocessing, never saw."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, as_count
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset
from svmscratch.data.labels import refuse_measurement
from svmscratch.errors import ConvergenceWarning, InputError
from svmscratch.models.model import fit_model


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """How each row fared when it was held out.

    Parameters
    ----------
    fold : array
        The fold in which each row was held out.
    correct : array
        Whether it was then predicted correctly.
    seed : int
        The seed of the random draws.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import cross_validate
    >>> cross_validate(load_dataset("iris"), folds=3).fold_accuracies.shape
    (3,)
    """

    fold: Array
    correct: Array
    seed: int

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())

    @property
    def fold_accuracies(self) -> Array:
        return np.bincount(self.fold, self.correct) / np.bincount(self.fold)


def cross_validate(
    data: Dataset, folds: int = 5, *, seed: int = 0, progress: Progress = silent, **options: Any
) -> CrossValidation:
    """Hold out each fold in turn, and call `fit_model` with `options` on the other rows.

    The imputed values, the scaling and a gamma that depends on the data are found anew each time.

    Parameters
    ----------
    data : Dataset
        Labelled points.
    folds : int
        How many stratified folds.
    seed : int
        The seed of the random draws.
    progress : callable
        Called with (task, done, total).
    **options
        As for `fit_model`.

    Returns
    -------
    CrossValidation
        Each row's fold and outcome, and the `accuracy`.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> cross_validate(load_dataset("iris"), folds=3).accuracy > 0.9
    True
    """
    if data.y is None:
        raise InputError(f"{data.name} has no labels to score against. Give it a column of them.")
    if not options.pop("as_classes", False):
        refuse_measurement(data)
    fold = folds_for(data, "classify", folds, seed)
    correct, count = np.zeros(len(fold), dtype=bool), int(folds)
    shortfalls: list[str] = []
    for k in range(count):
        progress("Folds", k, count)
        held, rest = np.flatnonzero(fold == k), np.flatnonzero(fold != k)
        part = data.take(rest)
        if len(part.classes) < 2 <= len(data.classes):
            raise InputError(
                f"Without fold {k + 1}, only one class is left to train on. Cross-validation "
                "needs two rows or more of each class: add rows, or leave out --cv."
            )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = fit_model(part, as_classes=True, **options)  # One warning for all follows.
        shortfalls += [f"Fold {k + 1}: {model.warning}"] * bool(model.warning)
        correct[held] = model.predict(data.take(held).observed) == data.y[held]
    if shortfalls:
        text = f"The solver fell short in {len(shortfalls)} of {count} folds. {shortfalls[0]}"
        warnings.warn(text, ConvergenceWarning, stacklevel=2)
    return CrossValidation(fold, correct, seed)


def folds_for(data: Dataset, task: str, folds: int, seed: int) -> Array:
    """Each row's fold: stratified by class to classify, and otherwise only shuffled."""
    strata = data.y if task == "classify" else np.zeros(data.X.shape[0])
    return stratified_folds(strata, folds, seed)


def stratified_folds(y: Array, folds: int, seed: int) -> Array:
    """Each row's fold. The classes are shuffled and dealt out like cards, one after another."""
    folds = as_count(folds, "The number of folds (--cv)", least=2)
    if folds > len(y):
        raise InputError(f"{len(y):,} rows cannot fill {folds:,} folds. Give a smaller --cv.")
    shuffled = np.random.default_rng(as_count(seed, "seed", least=0)).permutation(len(y))
    fold = np.empty(len(y), dtype=int)
    fold[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % folds
    return fold
