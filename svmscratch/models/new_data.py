"""Turning new data into a model's features, and its labels into the model's classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch.arrays import Array, Matrix
from svmscratch.data import Dataset
from svmscratch.data.names import Key, fold, quoted, some
from svmscratch.data.reading import cells, values
from svmscratch.data.reading.table import Column, Table
from svmscratch.errors import InputError
from svmscratch.models.matching import match
from svmscratch.models.model import Model, has_names

UNKNOWN, MISSING = -1, -2  # in place of an index: a value not met in training, and no value


@dataclass(frozen=True, eq=False)
class NewData:
    X: Matrix
    rows: Array  # each one's row: in a file as a spreadsheet counts, and otherwise from 0
    truth: Array | None  # the index of each row's true class, or UNKNOWN, or MISSING
    notes: tuple[str, ...]

    def of_classes(self, model: Model, keys: Sequence[str]) -> "NewData":
        if self.truth is None:
            raise InputError("There are no labels for --classes to pick by. Leave it out.")
        picked = _classes(model, Column.of_text("", False, list(keys), np.arange(len(keys)), "."))
        if picked.min() < 0:
            raise InputError(
                f"The model has no class {quoted(keys[int(picked.argmin())])}. "
                f"Pick from: {some(model.names)}."
            )
        if not len(keep := np.flatnonzero(np.isin(self.truth, picked))):
            raise InputError(f"No row has the class {' or '.join(keys)}. Leave out --classes.")
        notes = (*self.notes, f"Kept the {len(keep):,} rows in these classes: {some(keys)}.")
        return NewData(self.X[keep], self.rows[keep], self.truth[keep], notes)


def from_table(
    model: Model,
    table: Table,
    *,
    label: Key | None = None,
    ignore: Iterable[Key] | None = None,
    drop_missing: bool = False,
) -> NewData:
    roles, guessed = match(model, table, label, ignore)
    words = (
        [c.categories for c in model.schema.inputs] if model.schema else [()] * len(roles.features)
    )
    columns = [
        c if w else values.truth_as_numbers(c) for c, w in zip(roles.features, words, strict=True)
    ]
    for column in columns:
        if column.missing.all():
            raise InputError(f"There are no values in {column}, which the model needs. Fill it in.")
    worded = {column for column, w in zip(columns, words, strict=True) if w}
    keep = values.usable_rows(table, columns, worded, drop_missing)
    notes = [*table.notes, *roles.notes, *values.dropped_notes(table, keep)]

    parts = []
    for column, categories in zip(columns, words, strict=True):
        if not categories:
            parts.append(column.numbers[keep])
            continue
        codes = _look_up(column, categories)[keep]
        parts += [codes == k for k in range(len(categories))]
        if len(new := np.flatnonzero(keep)[codes == UNKNOWN]):
            shown = some(sorted({quoted(column.cell(i)) for i in new}))
            notes.append(
                f"In {column}, values not met in training have all their 0/1 features at 0: "
                f"{shown} (rows {some(table.rows[new].tolist())})."
            )
    truth = None if roles.label is None else _classes(model, roles.label)[keep]
    if guessed and truth is not None and truth.max() == UNKNOWN:
        raise InputError(
            f"By position, {roles.label} is the label, but it holds none of the model's classes "
            f"({some(model.names)}). Name the label with --label, or use --ignore."
        )
    return NewData(values.side_by_side(parts), table.rows[keep], truth, tuple(notes))


def from_dataset(model: Model, data: Dataset) -> NewData:
    rows, label = np.arange(data.X.shape[0]), None
    if data.y is not None:
        labels, codes = np.unique(data.y, return_inverse=True)
        label = Column.of_text(data.label_name or "label", True, list(map(str, labels)), codes, ".")
        label = replace(label, texts=tuple(map(data.label_text, labels.tolist())))
    if sparse.issparse(data.X):
        X, notes, features = data.X, data.notes, model.classifier.features
        if X.shape[1] > features:
            X = X[:, :features]
            notes += (f"Ignored the features past the model's {features:,}.",)
        return NewData(X, rows, None if label is None else _classes(model, label), notes)
    columns = [Column(name, True, x) for name, x in zip(data.feature_names, data.X.T, strict=True)]
    table = Table((*columns, *filter(None, [label])), rows, has_names(data), data.notes)
    return from_table(model, table, label=None if label is None else len(columns))


def _classes(model: Model, column: Column) -> Array:
    by_name = _look_up(column, model.names)
    return np.where(by_name >= 0, by_name, _look_up(column, model.classifier.classes.tolist()))


def _look_up(column: Column, known: Sequence[Any]) -> Array:
    """Which of `known` each cell is. Case, spacing and how a number is written do not matter."""
    found = np.full(len(column.numbers), UNKNOWN)
    for k, value in enumerate(known):
        found[column.numbers == cells.to_number(str(value), ".")] = k
    if column.codes is not None:
        index = {fold(value): k for k, value in enumerate(known) if isinstance(value, str)}
        by_text = np.array([index.get(fold(text), UNKNOWN) for text in column.texts])[column.codes]
        found = np.where(by_text >= 0, by_text, found)
    return np.where(column.missing, MISSING, found)
