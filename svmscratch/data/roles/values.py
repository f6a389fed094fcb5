"""Making a Dataset from a Table: roles for its columns, numbers for its cells, and usable rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing, quoted
from svmscratch.data import imputation
from svmscratch.data.dataset import Dataset
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles import dates, gaps, markers, spellings, units, words
from svmscratch.data.roles.choices import Choices
from svmscratch.data.roles.columns import assign
from svmscratch.data.roles.target import refuse_words
from svmscratch.data.schema import GAP, Input, Schema
from svmscratch.errors import InputError

EXACT_INTEGERS = 2**53  # float64 holds every whole number below this.


def to_dataset(table: Table, name: str, choices: Choices) -> Dataset:
    """The Dataset called `name`."""
    columns = (_with_gaps_and_unit(column, table, choices) for column in table.columns)
    table = replace(table, columns=tuple(columns))
    roles = assign(table, choices)
    notes = [*table.notes, *roles.notes]
    label = None if choices.task == "outliers" else roles.label
    for column in filter(None, [*roles.features, label]):
        if column.missing.all():
            raise InputError(
                f"There are no values in {column}. Fill it in, or ", words.IGNORE, " it."
            )
    shorter = gaps.without_blank_rows(table, roles.features, label)
    if shorter is not table:  # Those rows may have misled the choice of roles, so start again.
        return to_dataset(shorter, name, choices)
    if label is not None and choices.task == "regress":
        refuse_words(label)

    features, categorical, word_warnings = _read_features(table, roles.features, label, choices)
    used = features if label is None else [*features, label]
    numeric = [column for column in used if column not in categorical and not column.dates]
    markers.refuse_sentinels(numeric, used, choices.markers)

    gaps_allowed = set(features) if choices.impute else set()
    if choices.gaps_are_categories:
        gaps_allowed |= categorical.intersection(features)
    keep = gaps.usable_rows(table, features, label, categorical, gaps_allowed, choices.drop_missing)
    notes += [*gaps.dropped_notes(table.rows, keep), *_conversion_notes(used, categorical)]
    warnings = [*roles.warnings, *word_warnings]
    if keep.mean() < 1 / 2 and not choices.impute:
        warnings.append(gaps.few_rows_left(keep))

    position = {column.name: j for j, column in enumerate(table.columns)}
    feature_values = []
    inputs = []
    for column in features:
        if column in categorical:
            categories, indicators = _encoded(column, keep, choices, notes)
            feature_values += indicators
            inputs.append(Input(column.name, position[column.name], categories))
        else:
            feature_values.append(column.numbers if keep.all() else column.numbers[keep])
            inputs.append(Input(column.name, position[column.name], (), column.unit, column.dates))
    notes += _encoding_notes(inputs)

    y = None if label is None else to_labels(label, label in categorical, keep, choices, notes)
    label_name = None if roles.label is None else roles.label.name
    label_position = None if label_name is None else position[label_name]
    schema = Schema(
        tuple(inputs),
        table.has_header,
        len(position),
        label_position,
        table.delimiter,
        table.decimal,
    )
    X = np.stack(feature_values, axis=1, dtype=np.float64)
    return dataset(
        sparse.csr_array(X) if table.sparse else X,
        choices,
        schema,
        tuple(notes),
        y=y,
        name=name,
        feature_names=schema.feature_names,
        label_name=label_name,
        warnings=tuple(warnings),
        groups=None if roles.group is None else to_groups(roles.group.take(keep)),
    )


def _with_gaps_and_unit(column: Column, table: Table, choices: Choices) -> Column:
    """The column without its markers, and as numbers if they are written with a unit."""
    column = markers.with_gaps(column, column.name, choices.markers)
    return units.in_unit(column, units.unit_of(column), table.decimal)


def _read_features(
    table: Table, columns: list[Column], label: Column | None, choices: Choices
) -> tuple[list[Column], set[Column], list[str]]:
    """The features to use, which of them and the label hold categories, and any warnings."""
    features = [_as_numbers(column, choices) for column in columns]
    text_warnings: list[str] = []
    if choices.columns is None:
        features, text_warnings = words.without_free_text(features, choices.one_hot)
    classes = label if choices.task == "classify" else None
    categorical, code_warnings = words.categorical(
        table, features, classes, choices.one_hot, choices.drop_missing
    )
    if choices.gaps_are_categories:
        features = [c.with_texts() if words.is_tick_box(c) else c for c in features]
        categorical.update(filter(words.is_tick_box, features))
    return features, categorical, [*text_warnings, *code_warnings]


def _as_numbers(column: Column, choices: Choices) -> Column:
    """A feature of dates or of TRUE and FALSE as numbers. Any other is returned as it is."""
    if dates.holds_dates(column):
        return dates.as_days(column, choices.day_first)
    has_words_and_gaps = column.is_text and column.missing.any()
    if choices.one_hot and choices.gaps_are_categories and has_words_and_gaps:
        return column  # With its gaps, it has three categories.
    return words.booleans_as_numbers(column)


def _encoded(
    column: Column, keep: Array, choices: Choices, notes: list[str]
) -> tuple[tuple[str, ...], list[Array]]:
    """The column's categories, and the 0/1 feature of each. It may add a note."""
    categories, codes = spellings.categories(column, keep, choices.case_sensitive, notes)
    is_gap = column.missing[keep]
    if is_gap.any():
        codes = np.where(is_gap, len(categories), codes)
        categories.append(GAP)
    words.check_one_hot(column, len(categories), len(codes))
    return tuple(categories), words.indicators(codes, len(categories), np.zeros_like(is_gap))


def _conversion_notes(used: list[Column], categorical: set[Column]) -> list[str]:
    notes = []
    with_dates = [column for column in used if column.dates]
    for column in with_dates:
        order = "" if column.dates == "year first" else f", {column.dates},"
        notes.append(f"Took each date or time in {column}{order} as a number of days.")
    with_units = [f"{quoted(c.name)} ({c.unit})" for c in used if c.unit and c not in categorical]
    if with_units:
        notes.append(f"Read the numbers in {listing(with_units, width=None)} without their unit.")
    return notes


def _encoding_notes(inputs: list[Input]) -> list[str]:
    encoded = [f"{quoted(c.name)} ({len(c.categories)})" for c in inputs if c.categories]
    with_gaps = [quoted(column.name) for column in inputs if GAP in column.categories]
    notes = []
    if encoded:
        notes.append(f"Made a 0/1 feature for each value of {listing(encoded, width=None)}.")
    if with_gaps:
        notes.append(f"A gap is a category of its own in {listing(with_gaps, width=None)}.")
    return notes


def dataset(
    X: Matrix, choices: Choices, schema: Schema | None, notes: tuple[str, ...], **fields: Any
) -> Dataset:
    """The Dataset with those fields, after any imputation."""
    missing = imputation.missing_entries(X) if choices.impute else None
    if missing is not None and missing.nnz:
        X = imputation.filled(X, imputation.typical_values(X, schema))
        incomplete_rows = np.count_nonzero(missing.sum(axis=1))
        notes += (
            f"In {incomplete_rows:,} of {X.shape[0]:,} rows, filled in what was missing with the "
            "column's median.",
        )
    markers = choices.markers
    return Dataset(X, schema=schema, notes=notes, missing=missing, markers=markers, **fields)


def to_labels(
    label: Column, is_categorical: bool, keep: Array, choices: Choices, notes: list[str]
) -> Array:
    """The kept rows' labels: words, integers if all are whole, or floats. It may add a note."""
    if is_categorical:
        if choices.case_sensitive is None:
            spellings.refuse_rival_classes(label)
        classes, codes = spellings.categories(label, keep, choices.case_sensitive, notes)
        return np.array(classes)[codes]
    y = label.numbers[keep]
    all_whole = np.abs(y).max() < EXACT_INTEGERS and (y == np.rint(y)).all()
    return y.astype(np.int64) if all_whole else y


def to_groups(column: Column) -> Array:
    """Each row's group. The rows that have none are one group, as they could all be."""
    column = column.with_texts()
    everyone = np.ones(len(column.numbers), dtype=bool)
    names, codes = spellings.categories(column, everyone, None, notes=[])
    return np.array([*names, GAP])[codes]
