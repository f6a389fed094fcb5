"""Predicting for new data, scoring the predictions against any true labels, and writing CSV."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.files import atomic_write
from svmscratch.data.spreadsheet import csv_text, inert
from svmscratch.models.lookup import MISSING, UNKNOWN
from svmscratch.models.model import Model
from svmscratch.models.new_data import NewData
from svmscratch.models.scores import Scores, class_scores, outlier_scores, regression_scores


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a model predicts for each row of some new data."""

    model: Model
    data: NewData
    predicted: Array  # as the model gives them, except that a class goes by its index
    probabilities: Array | None  # if the model has them
    values: Array | None  # the decision values, if they were asked for

    @property
    def labels(self) -> list[Any]:
        """Each row's prediction, with a class given by its name."""
        if self.model.classifier is None:
            return list(self.predicted.tolist())
        names = self.model.names
        return [names[k] for k in self.predicted.tolist()]

    @property
    def row_names(self) -> list[Any]:
        """Each row's id as the file has it, or else its number."""
        ids = self.data.ids
        if ids is None:
            return list(self.data.rows.tolist())
        return [ids.cell(i) for i in range(len(self.predicted))]

    @property
    def columns(self) -> list[str]:
        """The header of the table of predictions. With ids, it is what a competition asks for."""
        model = self.model
        names = model.names
        columns = ["row", "prediction"]
        if self.data.ids is not None:
            columns[0] = self.data.ids.name
            if model.task != "outliers" and model.schema is not None and model.schema.named:
                columns[1] = model.label_name
        if self.probabilities is not None:
            columns += [f"P({name})" for name in names]
        if self.values is not None:
            by_pair = [f"f({names[a]} against {names[b]})" for a, b in self.model.pairs]
            columns += by_pair or ["f(x)"]
        return columns

    def numbers(self, row: int) -> list[float]:
        """The probabilities and the decision values that follow that row's prediction."""
        numbers = []
        if self.probabilities is not None:
            numbers += self.probabilities[row].tolist()
        if self.values is not None:
            numbers += self.values[row].tolist()
        return numbers

    @cached_property
    def scores(self) -> Scores:
        """The scores on the rows that have a true label, if any do. Outliers are only counted."""
        if self.model.task == "outliers":
            return outlier_scores(self.predicted)
        truth = self.data.truth
        if truth is None:
            return {}
        labelled = ~np.isnan(truth) if self.model.task == "regress" else truth != MISSING
        if not labelled.any():
            return {}
        truth = truth[labelled]
        predicted = self.predicted[labelled]
        if self.model.task == "regress":
            return regression_scores(truth, predicted) | {"labelled_rows": len(truth)}
        classes = len(self.model.labels)
        unknown = truth == UNKNOWN
        scores = class_scores(np.where(unknown, classes, truth), predicted, classes)
        scores |= {"labelled_rows": len(truth), "unknown_labels": int(unknown.sum())}
        if unknown.any() and not unknown.all():
            scores["accuracy_on_known_classes"] = float((predicted == truth)[~unknown].mean())
        return scores


def predict(model: Model, data: NewData, *, decision_values: bool = False) -> Predictions:
    with np.errstate(over="ignore", invalid="ignore"):  # The model checks its results.
        probabilities = model.probabilities(data.X) if model.has_probabilities else None
        values = model.decision_values(data.X) if decision_values else None
        if probabilities is not None and model.predicts_likeliest:
            predicted = probabilities.argmax(axis=1)  # `predict` would compute them again.
        elif model.classifier is not None:
            predicted = np.searchsorted(model.classifier.classes, model.predict(data.X))
        else:
            predicted = model.predict(data.X)
    return Predictions(model, data, predicted, probabilities, values)


def write_csv(found: Predictions, path: str | os.PathLike[str]) -> None:
    """Write the table of predictions, whole or not at all."""
    names = [inert(str(name)) for name in found.model.names]
    header = list(map(inert, found.columns))
    row_names = found.row_names
    texts = [*names, *header]
    if found.data.ids is not None:
        row_names = list(map(inert, row_names))
        texts += row_names
    answers = zip(row_names, found.predicted.tolist(), strict=True)
    rows = (
        [row, names[answer] if names else answer, *found.numbers(i)]
        for i, (row, answer) in enumerate(answers)
    )
    content = csv_text(chain([header], rows), texts)
    with atomic_write(path) as stream:
        stream.write(content.encode("utf-8", "replace"))
