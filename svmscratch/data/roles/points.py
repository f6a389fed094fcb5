"""From Points to a Dataset: picking the features, and checking every value."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, dense
from svmscratch._utils.wording import quoted
from svmscratch.data.dataset import Dataset
from svmscratch.data.names import Key, Numbered, find_columns
from svmscratch.data.reading.table import Column, Points
from svmscratch.data.roles import ids, values
from svmscratch.data.roles.target import refuse_words
from svmscratch.data.roles.words import is_worded_label
from svmscratch.data.schema import Input, Schema
from svmscratch.errors import InputError, TooLargeError

MAX_KEPT_BY_IGNORE = 1_000_000  # The features that are left each need a name.


def to_dataset(
    points: Points,
    name: str,
    columns: Iterable[Key] | None,
    ignore: Iterable[Key] | None,
    labelled: bool,
    task: str,
    drop: bool,
    impute: bool,
) -> Dataset:
    points, schema, warnings = _picked(points, columns, ignore)
    points, y, notes = usable(points, drop, impute), None, list[str]()
    label = points.label if labelled else None
    if label is not None and task != "outliers":
        if task == "regress":
            refuse_words(label)
        worded = task == "classify" and is_worded_label(label)
        keep = ~label.missing if worded else np.isfinite(label.numbers)
        fault = f"{quoted(label.cell(keep.argmin()))} is not a finite number like the others"
        fault = "is missing" if label.missing[keep.argmin()] else fault
        points = _keeping(points, keep, drop, f": the label {fault}", imputable=False)
        y = values.to_labels(label, worded, keep, notes)
    elif labelled and task != "outliers":
        how = "Save them as y, beside X; or, if they are a column of X, give --label its position"
        how = "Start each line with one" if points.unit == "Line" else how
        raise InputError(
            f"There are no labels. {how} (in Python, or pass labelled=False). "
            "`train --task outliers` needs none."
        )
    return values.dataset(
        points.X,
        impute,
        schema,
        (*points.notes, *notes),
        y=y,
        name=name,
        feature_names=points.names,
        label_name=label and label.name,
        image_shape=points.image_shape,
        zero_based=points.zero_based,
        warnings=tuple(warnings),
    )


def usable(points: Points, drop: bool, impute: bool) -> Points:
    """An infinity is an error unless its row may be dropped, and so is a NaN unless imputed."""
    X = points.X
    entries = X.data if sparse.issparse(X) else X.ravel()
    if not len(bad := np.flatnonzero(np.isinf(entries) if impute else ~np.isfinite(entries))):
        return points
    rows, columns = np.divmod(bad, X.shape[1])
    if sparse.issparse(X):
        rows, columns = np.searchsorted(X.indptr, bad, "right") - 1, X.indices[bad]
    where = f"column {columns[0]} (counting from 0)"
    if points.unit == "Line":
        where = f"index {columns[0] + (not points.zero_based)}"
    missing = bool(np.isnan(entries[bad[0]]))
    fault = f", {where}: the value is {'missing' if missing else 'infinite'}"
    return _keeping(points, ~np.isin(np.arange(X.shape[0]), rows), drop, fault, missing)


def _keeping(points: Points, keep: Array, drop: bool, fault: str, imputable: bool) -> Points:
    if keep.all():
        return points
    if not (drop and keep.any()):
        place = f"{points.unit} {points.rows[keep.argmin()]}"
        raise InputError(f"{place}{fault}. {values.way_out(keep, imputable)}")
    notes = (*points.notes, *values.dropped_notes(points.rows, keep))
    X, label = points.X[np.flatnonzero(keep)], points.label and points.label.take(keep)
    return replace(points, X=X, label=label, rows=points.rows[keep], notes=notes)


def _picked(
    points: Points, columns: Iterable[Key] | None, ignore: Iterable[Key] | None
) -> tuple[Points, Schema | None, list[str]]:
    """The features, where they lay if any were left out, and doubts about ids among them."""
    d = points.X.shape[1]
    names = points.names or Numbered(d)
    left_out = set() if ignore is None else set(find_columns(ignore, names))
    notes, warnings = list(points.notes), list[str]()
    suspects = set()
    if columns is None and d > 1:  # There may be millions of features, so few are examined.
        suspects = {0, *(j for j, name in enumerate(points.names) if ids.name_says_so(name))}
    for j in sorted(suspects - left_out):
        column = Column(dense(points.X[:, [j]]).ravel(), names[j])
        if points.names and ids.is_id(column, j == 0, has_header=True):
            left_out.add(j)
            notes.append(ids.left_out(column))
        else:
            warnings += ids.doubts(column, j, j == 0)
    if columns is None and not left_out:
        return points, None, warnings
    if columns is None and d > MAX_KEPT_BY_IGNORE:
        raise TooLargeError(
            f"--ignore is for up to {MAX_KEPT_BY_IGNORE:,} features, and there are {d:,}. "
            "Pick with --columns, or leave it out."
        )
    chosen = range(d) if columns is None else find_columns(columns, names)
    if not (keep := [j for j in chosen if j not in left_out]):
        raise InputError("No column is left to be a feature. Check --columns and --ignore.")
    schema = Schema(tuple(Input(names[j], j) for j in keep), bool(points.names), d + 1, d)
    cut = replace(points, X=points.X[:, keep], names=tuple(schema.feature_names), image_shape=None)
    return replace(cut, notes=tuple(notes)), schema, warnings
