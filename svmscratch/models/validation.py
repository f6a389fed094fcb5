"""Cross-validation: scoring each fold of the rows with a model of the others."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset
from svmscratch.data.labels import check_labels
from svmscratch.errors import ConvergenceWarning, InputError, Message, Phrase
from svmscratch.models.defaults import standardising_for
from svmscratch.models.fitting import fit_model
from svmscratch.models.folds import check_folds, folds_for
from svmscratch.models.scores import Scores, scores_on
from svmscratch.models.weights import ClassWeight, for_part


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """What was predicted for each row when it was held out, and the scores of those predictions.

    Parameters
    ----------
    fold : array
        The fold in which each row was held out.
    correct : array or None
        Whether it was then put in the right class. It is None for the other tasks.
    seed : int
        The seed of the random draws.
    predicted : array
        What was then predicted for it.
    scores : dict
        Those of all these predictions together: accuracy, balanced_accuracy and confusion_matrix;
        or rmse, mae and r2; or outliers and outlier_share.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import cross_validate
    >>> cross_validate(load_dataset("iris"), folds=3).fold_accuracies.shape
    (3,)
    """

    fold: Array
    correct: Array | None
    seed: int
    predicted: Array | None = None
    scores: Scores = field(default_factory=dict)

    @property
    def accuracy(self) -> float:
        return float(self._correct().mean())

    @property
    def fold_accuracies(self) -> Array:
        return np.bincount(self.fold, self._correct()) / np.bincount(self.fold)

    def _correct(self) -> Array:
        if self.correct is None:
            raise InputError("Only a classifier has an accuracy. Read `scores` instead.")
        return self.correct


def cross_validate(
    data: Dataset,
    folds: int = 5,
    *,
    task: str = "classify",
    class_weight: ClassWeight = None,
    seed: int = 0,
    progress: Progress = silent,
    **options: Any,
) -> CrossValidation:
    """Hold out each fold in turn, and call `fit_model` with `options` on the other rows.

    The imputed values, the scaling, balanced weights, and a gamma, a C or an epsilon that depends
    on the data are found anew each time. Copies of a row share a fold, and so do the rows of one of
    the data's `groups`.

    Parameters
    ----------
    data : Dataset
        The points, and the labels that the task needs.
    folds : int
        How many folds. To classify, they are stratified.
    task, class_weight : optional
        As for `fit_model`.
    seed : int
        The seed of the random draws.
    progress : callable
        Called with (task, done, total).
    **options
        As for `fit_model`: `nu`, `epsilon` and the rest.

    Returns
    -------
    CrossValidation
        Each row's fold and outcome, and the `scores`.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> cross_validate(load_dataset("iris"), folds=3).accuracy > 0.9
    True
    """
    check_labels(data, task, options.get("as_classes", False))
    fold_of_row = folds_for(data, task, folds, seed)
    folds = int(folds)
    # Every fold must score the same kind of model, so this is decided once.
    options["standardise"] = standardising_for(data, options.get("standardise"))
    classify = task == "classify"
    if classify:
        options["as_classes"] = True  # The labels have been checked.
        purpose = Phrase("cross-validation", "the cross-validation")
        check_folds(data, fold_of_row, options.get("nu"), class_weight, purpose)

    predicted = np.zeros(len(fold_of_row), dtype=data.y.dtype if classify else float)
    fold_warnings = []
    for k in range(folds):
        progress("Folds", k, folds)
        training = data.take(np.flatnonzero(fold_of_row != k))
        weights = for_part(training, data, class_weight) if classify else class_weight
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = fit_model(training, task=task, class_weight=weights, seed=seed, **options)
        if model.warning:
            fold_warnings.append(Message(f"Fold {k + 1}: ", model.warning))
        held_out = np.flatnonzero(fold_of_row == k)
        predicted[held_out] = model.predict(data.take(held_out).observed)
    if fold_warnings:
        summary = f"The solver fell short in {len(fold_warnings)} of {folds} folds. "
        warnings.warn(Message(summary, fold_warnings[0]), ConvergenceWarning, stacklevel=2)
    correct = predicted == data.y if classify else None
    return CrossValidation(fold_of_row, correct, seed, predicted, scores_on(data, task, predicted))
