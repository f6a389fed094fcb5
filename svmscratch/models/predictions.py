"""A model's answers for new data, how many are right, and writing them to a spreadsheet."""

import csv
import io
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.files import atomic_write
from svmscratch.data.reading.cells import is_number
from svmscratch.models.model import Model
from svmscratch.models.new_data import MISSING, NewData


@dataclass(frozen=True, eq=False)
class Predictions:
    model: Model
    data: NewData
    winners: Array  # the index of each row's predicted class
    values: Array | None  # the decision values, if they were asked for

    @property
    def labels(self) -> list[Any]:
        names = self.model.names
        return [names[k] for k in self.winners.tolist()]

    @property
    def scored(self) -> int:
        """How many rows have a true label."""
        return 0 if self.data.truth is None else int((self.data.truth != MISSING).sum())

    @property
    def correct(self) -> int:
        return 0 if self.data.truth is None else int((self.data.truth == self.winners).sum())

    @property
    def columns(self) -> list[str]:
        names, pairs = self.model.names, [] if self.values is None else self.model.pairs
        return ["row", "prediction", *(f"f({names[a]} against {names[b]})" for a, b in pairs)]


def predict(model: Model, data: NewData, *, decision_values: bool = False) -> Predictions:
    with np.errstate(over="ignore", invalid="ignore"):  # The classifier checks its results.
        winners = np.searchsorted(model.classifier.classes, model.predict(data.X))
        values = model.decision_values(data.X) if decision_values else None
    return Predictions(model, data, winners, values)


def write_csv(found: Predictions, path: str | os.PathLike[str]) -> None:
    text, names = io.StringIO(), [_inert(str(name)) for name in found.model.names]
    # Names are quoted where another locale's spreadsheet would split a formula off them.
    splits = any(mark in name for name in names for mark in ";\t\r")
    writer = csv.writer(
        text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
    )
    writer.writerow(found.columns)
    for i, (row, k) in enumerate(zip(found.data.rows.tolist(), found.winners, strict=True)):
        writer.writerow(
            [row, names[k], *([] if found.values is None else found.values[i].tolist())]
        )
    content = text.getvalue()
    with atomic_write(path) as stream:  # Excel needs a byte-order mark to recognise UTF-8
        stream.write(content.encode("ascii" if content.isascii() else "utf-8-sig", "replace"))


def _inert(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number(cell)
    return f"'{cell}" if is_formula else cell
