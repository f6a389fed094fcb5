"""Turning new data into a model's features, and its labels into what its task compares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing, quoted
from svmscratch.data import Dataset, imputation
from svmscratch.data.names import Key, fold
from svmscratch.data.reading import cells
from svmscratch.data.reading.table import Column, Points, Table
from svmscratch.data.roles import values
from svmscratch.data.roles.points import usable
from svmscratch.data.roles.words import indicators, truth_as_numbers
from svmscratch.errors import InputError
from svmscratch.models.matching import match
from svmscratch.models.model import Model, has_names

UNKNOWN, MISSING = -1, -2  # in place of an index: a value not met in training, and no value


@dataclass(frozen=True, eq=False)
class NewData:
    X: Matrix
    rows: Array  # each one's row: in a file as a spreadsheet counts, and otherwise from 0
    # For a classifier, the index of each row's true class, or UNKNOWN, or MISSING. For a
    # regression, its label or NaN. For outliers, its label as text, which may be empty.
    truth: Array | None
    notes: tuple[str, ...]
    unknown_labels: tuple[str, ...] = ()  # those that are no class, or no number, as spelled
    dropped: int = 0  # rows, for a missing or bad value

    def of_classes(self, model: Model, keys: Sequence[str]) -> "NewData":
        if model.classifier is None:
            raise InputError(f"The model is {model.kind}, and has no --classes. Leave that out.")
        if self.truth is None:
            raise InputError("There are no labels for --classes to pick by. Leave it out.")
        picked = _classes(model, Column.of_text(keys))
        if picked.min() < 0:
            raise InputError(
                f"The model has no class {quoted(keys[int(picked.argmin())])}. "
                f"Pick from: {listing(model.names)}."
            )
        if not len(keep := np.flatnonzero(np.isin(self.truth, picked))):
            raise InputError(f"No row has the class {' or '.join(keys)}. Leave out --classes.")
        notes = (*self.notes, f"Kept the {len(keep):,} rows in these classes: {listing(keys)}.")
        return NewData(self.X[keep], self.rows[keep], self.truth[keep], notes, (), self.dropped)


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
    columns = [c if w else truth_as_numbers(c) for c, w in zip(roles.features, words, strict=True)]
    values.refuse_dates(table, columns, drop_missing)
    impute = model.typical is not None
    for column in columns:
        if column.missing.all() and not impute:
            raise InputError(f"There are no values in {column}, which the model needs. Fill it in.")
    worded = {column for column, w in zip(columns, words, strict=True) if w}
    keep = values.usable_rows(table, columns, None, worded, drop_missing, impute)
    notes = [*table.notes, *roles.notes, *values.dropped_notes(table.rows, keep)]

    parts = []
    for column, categories in zip(columns, words, strict=True):
        if not categories:
            parts.append(column.numbers[keep])
            continue
        codes = _look_up(column, categories)[keep]
        parts += indicators(codes, len(categories), codes == MISSING)
        if len(new := np.flatnonzero(keep)[codes == UNKNOWN]):
            shown = listing(sorted({quoted(column.cell(i)) for i in new}))
            notes.append(
                f"In {column}, values not met in training have all their 0/1 features at 0: "
                f"{shown} (rows {listing(table.rows[new].tolist())})."
            )
    truth, unknown = _truth(model, roles.label and roles.label.take(keep))
    if guessed and truth is not None and unknown and not _scorable(model, truth).any():
        wanted = f"none of the model's classes ({listing(model.names)})"
        raise InputError(
            f"By position, {roles.label} is the label, but it holds "
            f"{wanted if model.classifier else 'no numbers'}. Name the label with --label, or use "
            "--ignore."
        )
    X = np.stack(parts, axis=1, dtype=np.float64)
    return NewData(X, table.rows[keep], truth, tuple(notes), unknown, int((~keep).sum()))


def from_points(model: Model, points: Points, *, drop_missing: bool = False) -> NewData:
    """The rows keep their numbers in the file, and may lack a label."""
    impute = model.typical is not None
    kept = usable(points, drop_missing, impute)
    X, missing = kept.X, None
    if impute:  # The zeros only hold the places, for the model has values of its own to put there.
        X, missing = imputation.filled(X, np.zeros(X.shape[1])), imputation.gaps(X)
    data = Dataset(X, None, feature_names=kept.names, notes=kept.notes, missing=missing)
    found = from_dataset(model, data, labels_apart=True)
    truth, unknown = _truth(model, kept.label)
    dropped = len(points.rows) - len(kept.rows)
    return NewData(found.X, kept.rows, truth, found.notes, unknown, dropped)


def from_dataset(model: Model, data: Dataset, *, labels_apart: bool = False) -> NewData:
    """With `labels_apart`, no feature may be taken for the label."""
    rows, label = np.arange(data.X.shape[0]), None
    if data.y is not None:
        labels = data.y.tolist()
        label = Column.of_text(map(data.label_text, labels), data.label_name or "label")
        label = replace(label, numbers=Column.of_text(map(str, labels)).numbers)
    by_name = has_names(data) and model.schema is not None and model.schema.named
    by_name &= not sparse.issparse(data.X) or data.feature_names != _input_names(model)
    if not by_name and (sparse.issparse(data.X) or labels_apart):
        X, notes = _by_index(model, data.observed)
        truth, unknown = _truth(model, label)
        return NewData(X, rows, truth, (*data.notes, *notes), unknown)
    names, X = data.feature_names, data.observed
    if sparse.issparse(X):  # fill in only the columns that the model could want
        wanted = set(map(fold, _input_names(model)))
        keep = [j for j, name in enumerate(names) if fold(name) in wanted]
        names, X = [names[j] for j in keep], X[:, keep].toarray()
    columns = [Column(x, name) for name, x in zip(names, X.T, strict=True)]
    table = Table((*columns, *filter(None, [label])), rows, has_names(data), data.notes)
    return from_table(model, table, label=None if label is None else len(columns))


def _input_names(model: Model) -> tuple[str, ...]:
    return tuple(column.name for column in model.schema.inputs) if model.schema else ()


def _by_index(model: Model, X: Matrix) -> tuple[Matrix, list[str]]:
    """Numbered features. A sparse matrix may stop short of the model's, or run past them."""
    schema, features, notes, picked = model.schema, model.fitted.features, [], None
    if schema is not None:
        if schema.is_numbered:
            picked, features = [c.position for c in schema.inputs], schema.width - 1
        else:
            notes.append(
                f"Took the features in the model's order: {listing(_input_names(model), 6)}."
            )
    if not sparse.issparse(X):
        if X.shape[1] != features:
            raise InputError(
                f"There are {X.shape[1]:,} features, and the model takes {features:,}. "
                "Give the columns that it was trained on."
            )
    elif X.shape[1] > features:
        X = X[:, :features]
        notes.append(f"Ignored the features past the model's {features:,}.")
    else:
        X = sparse.csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], features))
    return X if picked is None else X[:, picked], notes


def _truth(model: Model, label: Column | None) -> tuple[Array | None, tuple[str, ...]]:
    """NewData's `truth` and `unknown_labels`."""
    if label is None:
        return None, ()
    if model.task == "outliers":
        return np.array(["" if gap else label.cell(i) for i, gap in enumerate(label.missing)]), ()
    if model.task == "regress":
        truth = np.where(np.isfinite(label.numbers), label.numbers, np.nan)
    else:
        truth = _classes(model, label)
    unknown = ~_scorable(model, truth) & ~label.missing
    return truth, tuple(sorted({label.cell(i) for i in np.flatnonzero(unknown)}))


def _scorable(model: Model, truth: Array) -> Array:
    """Which rows have a label that the model could have predicted."""
    return np.isfinite(truth) if model.task == "regress" else truth >= 0


def _classes(model: Model, column: Column) -> Array:
    by_name = _look_up(column, model.names)
    return np.where(by_name >= 0, by_name, _look_up(column, model.labels))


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
