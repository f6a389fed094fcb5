"""Cross-validation: splitting the rows into folds, and scoring each with a model of the others."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmscratch._utils.arrays import NOISE, Array, as_count
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset
from svmscratch.data.labels import check_labels
from svmscratch.errors import ConvergenceWarning, InputError, Message, Option, Phrase
from svmscratch.fitting.folds import stratified_folds
from svmscratch.formulations.nu import nu_limit, rounded_down
from svmscratch.formulations.scales import as_nu
from svmscratch.models.fitting import fit_model
from svmscratch.models.scores import Scores, scores_on
from svmscratch.models.weights import ClassWeight, for_part, row_weights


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

    The imputed values, the scaling, balanced weights and a gamma that depends on the data are
    found anew each time.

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
    classify = task == "classify"
    if classify:  # The labels have been checked, and the vote needs no probabilities.
        options |= {"as_classes": True, "probability": False}
        purpose = Phrase("cross-validation", "the cross-validation")
        check_folds(data, fold_of_row, options.get("nu"), class_weight, purpose)

    predicted = np.zeros(len(fold_of_row), dtype=data.y.dtype if classify else float)
    fold_warnings = []
    for k in range(folds):
        progress("Folds", k, folds)
        training = data.take(np.flatnonzero(fold_of_row != k))
        weights = for_part(training, data, class_weight) if classify else class_weight
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = fit_model(training, task=task, class_weight=weights, **options)
        if model.warning:
            fold_warnings.append(Message(f"Fold {k + 1}: ", model.warning))
        held_out = np.flatnonzero(fold_of_row == k)
        predicted[held_out] = model.predict(data.take(held_out).observed)
    if fold_warnings:
        summary = f"The solver fell short in {len(fold_warnings)} of {folds} folds. "
        warnings.warn(Message(summary, fold_warnings[0]), ConvergenceWarning, stacklevel=2)
    correct = predicted == data.y if classify else None
    return CrossValidation(fold_of_row, correct, seed, predicted, scores_on(data, task, predicted))


def folds_for(data: Dataset, task: str, folds: int, seed: int) -> Array:
    """Each row's fold: stratified by class to classify, and otherwise only shuffled."""
    strata = data.y if task == "classify" else np.zeros(data.X.shape[0])
    folds = as_count(folds, Message("The number of folds (", Option("folds"), ")"), least=2)
    if folds > len(strata):
        raise InputError(
            f"{len(strata):,} rows cannot fill {folds:,} folds. Give a smaller ",
            Option("folds"),
            ".",
        )
    return stratified_folds(strata, folds, as_count(seed, "seed", least=0))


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
                "needs two rows or more of each class: add rows, or leave out ",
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
