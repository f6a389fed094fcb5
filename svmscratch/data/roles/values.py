"""From a Table and its columns' roles to a Dataset, with every value checked."""

from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing, quoted
from svmscratch.data import imputation
from svmscratch.data.dataset import Dataset
from svmscratch.data.reading.cells import is_missing, is_number
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles import words
from svmscratch.data.roles.columns import Roles
from svmscratch.data.roles.target import refuse_words
from svmscratch.data.schema import Input, Schema
from svmscratch.errors import InputError

EXACT_INTEGERS = 2**53  # float64 holds every whole number below this.


def to_dataset(
    table: Table, roles: Roles, name: str, task: str, drop: bool, one_hot: bool, impute: bool
) -> Dataset:
    notes, warnings = [*table.notes, *roles.notes], list(roles.warnings)
    features = [words.truth_as_numbers(column) for column in roles.features]
    label = None if task == "outliers" else roles.label
    used = features if label is None else [*features, label]
    refuse_dates(table, used, drop)
    if label is not None and task == "regress":
        refuse_words(label)
    classes = label if task == "classify" else None
    worded, mixed = words.categorical(table, features, classes, one_hot, drop)
    warnings += mixed
    if empty := [column for column in used if column.missing.all()]:
        raise InputError(f"There are no values in {empty[0]}. Fill it in, or --ignore it.")
    keep = usable_rows(table, features, label, worded, drop, impute)
    notes += dropped_notes(table.rows, keep)
    if keep.mean() < 1 / 2 and not impute:
        warnings.append(
            f"Only {keep.sum():,} of {len(keep):,} rows are left after --drop-missing. To keep "
            "more, give --impute, or --ignore the emptiest columns."
        )

    parts, inputs = [], []
    position = {column.name: j for j, column in enumerate(table.columns)}
    for column in features:
        found: list[str] = []
        if column in worded:
            found, codes = words.categories(column, keep, notes)
            words.check_one_hot(column, len(found), len(codes))
            parts += words.indicators(codes, len(found), column.missing[keep])
            notes.append(f"Turned {column} into a 0/1 feature for each of its {len(found)} values.")
        else:
            parts.append(column.numbers if keep.all() else column.numbers[keep])
        inputs.append(Input(column.name, position[column.name], tuple(found)))

    y = None if label is None else to_labels(label, label in worded, keep, notes)
    label_name = None if roles.label is None else roles.label.name
    schema = Schema(tuple(inputs), table.has_header, len(position), position.get(label_name or ""))
    fields = {"name": name, "feature_names": schema.feature_names, "label_name": label_name}
    X = np.stack(parts, axis=1, dtype=np.float64)
    return dataset(X, impute, schema, tuple(notes), y=y, warnings=tuple(warnings), **fields)


def dataset(
    X: Matrix, impute: bool, schema: Schema | None, notes: tuple[str, ...], **fields: Any
) -> Dataset:
    """The Dataset with those fields, after any imputation."""
    missing = imputation.gaps(X) if impute else None
    if missing is not None and missing.nnz:
        X = imputation.filled(X, imputation.typical_values(X, schema))
        notes += (
            f"In {np.count_nonzero(missing.sum(axis=1)):,} of {X.shape[0]:,} rows, filled in what "
            "was missing with the column's median or its commonest word.",
        )
    return Dataset(X, schema=schema, notes=notes, missing=missing, **fields)


def to_labels(label: Column, worded: bool, keep: Array, notes: list[str]) -> Array:
    if worded:
        classes, codes = words.categories(label, keep, notes)
        return np.array(classes)[codes]
    y = label.numbers[keep]
    whole = np.abs(y).max() < EXACT_INTEGERS and (y == np.rint(y)).all()
    return y.astype(np.int64) if whole else y


def refuse_dates(table: Table, used: list[Column], drop_missing: bool) -> None:
    """A date among numbers is a bad value like any other, so its row may be dropped."""
    for column in used:
        if column.dates and (column.is_text or not drop_missing):
            i = next(i for i in range(len(table.rows)) if column.cell(i) in column.dates)
            raise InputError(
                f"{table.place(i, column)}: {quoted(column.cell(i))} is a date or a time. Make it "
                "a number in the spreadsheet, or leave the column out with --ignore."
            )


def dropped_notes(rows: Array, keep: Array) -> list[str]:
    if not (dropped := rows[~keep].tolist()):
        return []
    return [
        f"Dropped {len(dropped):,} of {len(keep):,} rows for a missing or bad value.",
        f"The dropped rows of the file are: {listing(dropped)}.",
    ]


def usable_rows(
    table: Table,
    features: list[Column],
    label: Column | None,
    worded: set[Column],
    drop: bool,
    impute: bool,
) -> Array:
    """Which rows to keep. A missing or bad value is an error, unless it is imputed or dropped."""
    keep = np.ones(len(table.rows), dtype=bool)
    first, culprit = len(keep), features[0]
    for column in [*features, *filter(None, [label])]:
        good = ~column.missing if column in worded else np.isfinite(column.numbers)
        if impute and column is not label:
            good |= column.missing
        if not good.all() and np.argmin(good) < first:
            first, culprit = int(np.argmin(good)), column
        keep &= good
    if keep.all() or (drop and keep.any()):
        return keep

    cell = culprit.cell(first)
    if is_missing(cell):
        fault = "the value is missing" + (f" ({quoted(cell)})" if cell else "")
    elif is_number(cell) and np.isnan(culprit.numbers[first]):
        fault = f"{quoted(cell)} has another decimal mark than the rest (--decimal sets it)"
    else:
        fault = f"{quoted(cell)} is not a finite number"
    fault += ", and that column was taken as the --label" * (culprit is label)
    imputable = is_missing(cell) and culprit is not label
    raise InputError(f"{table.place(first, culprit)}: {fault}. {way_out(keep, imputable)}")


def way_out(keep: Array, imputable: bool) -> str:
    """What can be done about the rows that cannot be kept."""
    last = f"drop such rows ({(~keep).sum():,} of {len(keep):,}) with --drop-missing"
    if not keep.any():
        last = "leave columns out with --ignore, since every row has such a value"
    return f"Correct it, {'fill it in by training with --impute, ' * imputable}or {last}."
