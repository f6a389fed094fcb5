"""Making a Dataset from Points, which come from LIBSVM's format or from named arrays.

It keeps the features that were asked for, and refuses, drops or imputes missing and bad values.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, dense
from svmscratch._utils.wording import quoted
from svmscratch.data.dataset import Dataset
from svmscratch.data.labels import FOR_OUTLIERS
from svmscratch.data.names import Numbered, find_column, find_columns
from svmscratch.data.reading import cells
from svmscratch.data.reading.table import Column, Points
from svmscratch.data.roles import gaps, ids, markers, values
from svmscratch.data.roles.choices import Choices
from svmscratch.data.roles.target import refuse_words
from svmscratch.data.roles.words import is_categorical_label
from svmscratch.data.schema import Input, Schema
from svmscratch.errors import InputError, Message, Option, TooLargeError

MAX_KEPT_BY_IGNORE = 1_000_000  # The features that are left each need a name.
COLUMNS_EXAMINED = 200  # for markers; there may be millions


def to_dataset(points: Points, name: str, choices: Choices) -> Dataset:
    """The Dataset called `name`."""
    task = choices.task
    points = with_gaps(points, choices.markers)
    points, schema, warnings = _select_features(points, choices)
    refuse_sentinels(points, choices.markers)
    points = usable(points, choices.drop_missing, choices.impute)
    label = points.label if choices.labelled else None
    y = None
    label_notes: list[str] = []
    if choices.labelled and task != "outliers":
        if label is None:
            raise _no_labels(points)
        if task == "regress":
            refuse_words(label)
        is_categorical = task == "classify" and is_categorical_label(label)
        keep = ~label.missing if is_categorical else np.isfinite(label.numbers)
        fault = _label_fault(label, keep.argmin())
        points = _keep_rows(points, keep, choices.drop_missing, fault, impute_advice=None)
        y = values.to_labels(label, is_categorical, keep, choices, label_notes)
    return values.dataset(
        points.X,
        choices,
        schema,
        (*points.notes, *label_notes),
        y=y,
        name=name,
        feature_names=points.names,
        label_name=None if label is None else label.name,
        image_shape=points.image_shape,
        zero_based=points.zero_based,
        warnings=tuple(warnings),
        groups=None if points.groups is None else values.to_groups(points.groups),
    )


def with_gaps(points: Points, given: tuple[str, ...]) -> Points:
    """The points with NaN in place of each marker."""
    if not given:
        return points
    X = points.X.copy()
    entries = X.data if sparse.issparse(X) else X.reshape(-1)
    names = points.names or Numbered(X.shape[1])
    numbers = [cells.to_number(markers.value_of(marker), ".") for marker in given]
    places = np.flatnonzero(np.isin(entries, numbers))
    columns = X.indices[places] if sparse.issparse(X) else places % X.shape[1]
    for j in np.unique(columns).tolist():
        own = places[columns == j]
        entries[own] = markers.with_gaps(Column(entries[own]), names[j], given).numbers
    label = points.label and markers.with_gaps(points.label, points.label.name, given)
    return replace(points, X=X, label=label)


def refuse_sentinels(points: Points, given: tuple[str, ...]) -> None:
    """Refuse a number that looks like a marker.

    It is sought in the first columns, and in those with the least or the largest values of all.
    In sparse data, only the columns that are mostly full count.
    """
    X = points.X
    names = points.names or Numbered(X.shape[1])
    examined = np.arange(X.shape[1])
    if sparse.issparse(X):
        stored = np.unique_counts(X.indices)
        examined = stored.values[2 * stored.counts > X.shape[0]]
        X = dense(X[:, examined])
    chosen = np.arange(min(len(examined), COLUMNS_EXAMINED))
    for ends in (-np.fmin.reduce(X), np.fmax.reduce(X)):
        chosen = np.union1d(chosen, np.argsort(-ends, kind="stable")[:COLUMNS_EXAMINED])
    columns = [Column(X[:, k].copy(), names[int(examined[k])]) for k in chosen]
    if points.label is not None and not points.label.is_text:
        columns.append(points.label)
    markers.refuse_sentinels(columns, columns, given)


def _no_labels(points: Points) -> InputError:
    if points.stray_labels:
        return InputError(points.stray_labels, ".")
    remedy = Message("Start each line with one")
    if points.unit != "Line":
        remedy = Message(
            "Save them as y, beside X; or, if they are a column of X, give ",
            Option("label"),
            " its position",
        )
    return InputError(
        "There are no labels. ",
        remedy,
        " (in Python, or pass labelled=False). ",
        FOR_OUTLIERS,
        " needs none.",
    )


def _label_fault(label: Column, row: int | np.integer) -> str:
    """What is wrong with the label of a row that cannot be kept, to follow the row's number."""
    if label.missing[row]:
        return ": the label is missing"
    return f": the label {quoted(label.cell(row))} is not a finite number like the others"


def usable(
    points: Points, drop_missing: bool, impute: bool, impute_advice: str = gaps.IMPUTE_IN_READING
) -> Points:
    """The points whose features are all finite, or NaN if they will be imputed.

    Any other row is dropped if that is allowed, and is otherwise an error.
    """
    X = points.X
    entries = X.data if sparse.issparse(X) else X.ravel()
    bad = np.flatnonzero(np.isinf(entries) if impute else ~np.isfinite(entries))
    if len(bad) == 0:
        return points
    if sparse.issparse(X):
        rows = np.searchsorted(X.indptr, bad, "right") - 1
        columns = X.indices[bad]
    else:
        rows, columns = np.divmod(bad, X.shape[1])

    if points.unit == "Line":
        first_index = 0 if points.zero_based else 1
        where = f"index {columns[0] + first_index}"
    else:
        where = f"column {columns[0]} (counting from 0)"
    is_missing = bool(np.isnan(entries[bad[0]]))
    fault = f", {where}: the value is {'missing' if is_missing else 'infinite'}"
    keep = ~np.isin(np.arange(X.shape[0]), rows)
    return _keep_rows(points, keep, drop_missing, fault, impute_advice if is_missing else None)


def _keep_rows(
    points: Points, keep: Array, drop_missing: bool, fault: str, impute_advice: str | None
) -> Points:
    """Drop the other rows if that is allowed, and otherwise report the first one's `fault`."""
    if keep.all():
        return points
    if not (drop_missing and keep.any()):
        place = f"{points.unit} {points.rows[keep.argmin()]}"
        imputable = impute_advice is gaps.IMPUTE_IN_READING
        raise InputError(
            f"{place}{fault}. ",
            gaps.remedies_for(keep, impute_advice),
            remedy=gaps.likeliest_remedy(imputable, has_gaps=imputable),
        )
    return replace(
        points,
        X=points.X[np.flatnonzero(keep)],
        label=None if points.label is None else points.label.take(keep),
        groups=None if points.groups is None else points.groups.take(keep),
        rows=points.rows[keep],
        notes=(*points.notes, *gaps.dropped_notes(points.rows, keep)),
    )


def _select_features(points: Points, choices: Choices) -> tuple[Points, Schema | None, list[str]]:
    """The points with only the chosen features, a Schema if they were chosen, and any warnings."""
    d = points.X.shape[1]
    names = points.names or Numbered(d)
    columns = choices.columns
    left_out = set() if choices.ignore is None else set(find_columns(choices.ignore, names))
    if choices.group is not None:
        j = find_column(choices.group, names)
        points = replace(points, groups=Column(dense(points.X[:, [j]]).ravel(), names[j]))
        left_out.add(j)
    notes = list(points.notes)
    warnings: list[str] = []
    if columns is None:
        for j in sorted(_possible_ids(points) - left_out):
            column = Column(dense(points.X[:, [j]]).ravel(), names[j])
            if points.names and ids.is_id(column, is_first=j == 0, has_header=True):
                left_out.add(j)
                notes.append(ids.left_out_note(column))
            else:
                warnings += ids.warnings_about(column, j, is_first=j == 0)
        if not left_out:
            return points, None, warnings
        if d > MAX_KEPT_BY_IGNORE:
            raise TooLargeError(
                Option("ignore"),
                f" is for up to {MAX_KEPT_BY_IGNORE:,} features, and there are {d:,}. Pick with ",
                Option("columns"),
                ", or leave it out.",
            )

    chosen = range(d) if columns is None else find_columns(columns, names)
    keep = [j for j in chosen if j not in left_out]
    if not keep:
        raise InputError(
            "No column is left to be a feature. Check ",
            Option("columns"),
            " and ",
            Option("ignore"),
            ".",
        )
    inputs = tuple(Input(names[j], j) for j in keep)
    schema = Schema(inputs, named=bool(points.names), width=d + 1, label_position=d)
    selected = replace(
        points,
        X=points.X[:, keep],
        names=tuple(schema.feature_names),
        image_shape=None,
        notes=tuple(notes),
    )
    return selected, schema, warnings


def _possible_ids(points: Points) -> set[int]:
    """The first feature, and any with an id's name. There may be too many to examine them all."""
    if points.X.shape[1] <= 1:
        return set()
    return {0} | {j for j, name in enumerate(points.names) if ids.is_id_name(name)}
