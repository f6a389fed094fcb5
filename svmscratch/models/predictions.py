"""A model's answers for new data, their scores, and writing them to a spreadsheet."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.files import atomic_write
from svmscratch.data.spreadsheet import csv_text, inert
from svmscratch.models.model import Model
from svmscratch.models.new_data import MISSING, UNKNOWN, NewData
from svmscratch.models.scores import Scores, class_scores, outlier_scores, regression_scores


@dataclass(frozen=True, eq=False)
class Predictions:
    model: Model
    data: NewData
    predicted: Array  # as the model gives them, except that a class goes by its index
    probabilities: Array | None  # if the model has them
    values: Array | None  # the decision values, if they were asked for

    @property
    def labels(self) -> list[Any]:
        names = self.model.names
        return [names[k] for k in self.predicted.tolist()] if names else self.predicted.tolist()

    @property
    def columns(self) -> list[str]:
        names, columns = self.model.names, ["row", "prediction"]
        if self.probabilities is not None:
            columns += [f"P({name})" for name in names]
        if self.values is not None:
            by_pair = [f"f({names[a]} against {names[b]})" for a, b in self.model.pairs]
            columns += by_pair or ["f(x)"]
        return columns

    def numbers(self, row: int) -> list[float]:
        """What follows that row's prediction in `columns`."""
        parts = (part for part in (self.probabilities, self.values) if part is not None)
        return [number for part in parts for number in part[row].tolist()]

    @cached_property
    def scores(self) -> Scores:
        """Those of the rows that have a true label, or none. Outliers are only counted."""
        truth, classes = self.data.truth, len(self.model.labels)
        if self.model.task == "outliers":
            return outlier_scores(self.predicted)
        if truth is None or not (known := truth != MISSING if classes else ~np.isnan(truth)).any():
            return {}
        truth, predicted, count = truth[known], self.predicted[known], int(known.sum())
        if self.model.task == "regress":
            return regression_scores(truth, predicted) | {"labelled_rows": count}
        scores = class_scores(np.where(truth == UNKNOWN, classes, truth), predicted, classes)
        return scores | {"labelled_rows": count, "unknown_labels": int((truth == UNKNOWN).sum())}


def predict(model: Model, data: NewData, *, decision_values: bool = False) -> Predictions:
    with np.errstate(over="ignore", invalid="ignore"):  # The model checks its results.
        predicted = model.predict(data.X)
        probabilities = model.probabilities(data.X) if model.has_probabilities else None
        values = model.decision_values(data.X) if decision_values else None
    if model.classifier is not None:
        predicted = np.searchsorted(model.classifier.classes, predicted)
    return Predictions(model, data, predicted, probabilities, values)


def write_csv(found: Predictions, path: str | os.PathLike[str]) -> None:
    names = [inert(str(name)) for name in found.model.names]
    answers = zip(found.data.rows.tolist(), found.predicted.tolist(), strict=True)
    rows = (
        [row, names[answer] if names else answer, *found.numbers(i)]
        for i, (row, answer) in enumerate(answers)
    )
    content = csv_text(chain([found.columns], rows), names)
    with atomic_write(path) as stream:
        stream.write(content.encode("utf-8", "replace"))
