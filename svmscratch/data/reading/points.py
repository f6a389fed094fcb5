"""What a file holds when it tells features from labels itself, as npz and LIBSVM's format do."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.data.dataset import Dataset
from svmscratch.data.names import Key, Numbered, find_columns, quoted
from svmscratch.data.reading import values
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.schema import Input, Schema
from svmscratch.errors import InputError, TooLargeError

MAX_FEATURES = 100_000_000  # as many as a model file holds
MAX_KEPT_BY_IGNORE = 1_000_000  # the features that are left each need a name


@dataclass(frozen=True, eq=False)
class Points:
    X: Matrix  # not yet known to be finite
    label: Column | None
    rows: Array  # each one's line in a text file from 1, or its row in an array from 0
    unit: str  # "Line" or "Row"
    notes: tuple[str, ...]
    names: tuple[str, ...] = ()
    image_shape: tuple[int, int] | None = None
    zero_based: bool = False

    def finite(self, drop: bool) -> Self:
        """Without the rows that have a NaN or an infinity, which are an error unless `drop`."""
        if sparse.issparse(self.X):
            at = np.flatnonzero(~np.isfinite(self.X.data))
            rows = np.searchsorted(self.X.indptr, at, side="right") - 1
            columns = self.X.indices[at]
        else:
            rows, columns = np.nonzero(~np.isfinite(self.X))
        if not len(rows):
            return self
        keep = np.ones(len(self.rows), dtype=bool)
        keep[rows] = False
        where = f"column {columns[0]} (counting from 0)"
        if self.unit == "Line":
            where = f"index {columns[0] + (not self.zero_based)}"
        return self._keeping(keep, drop, f", {where}: the value is missing or infinite")

    def unlabelled(self, name: str) -> Dataset:
        return Dataset(
            self.X,
            None,
            name,
            self.names,
            None,
            self.image_shape,
            self.notes,
            zero_based=self.zero_based,
        )

    def labelled(self, name: str, drop: bool) -> Dataset:
        if self.label is None:
            how = "Start each line with one" if self.unit == "Line" else "Save them as y, beside X"
            raise InputError(f"There are no labels. {how} (in Python, or pass labelled=False).")
        worded = values.is_worded_label(self.label)
        keep = ~self.label.missing if worded else np.isfinite(self.label.numbers)
        first = int(np.argmin(keep))
        fault = f"{quoted(self.label.cell(first))} is not a finite number like the others"
        fault = "is missing" if self.label.missing[first] else fault
        kept = self._keeping(keep, drop, f": the label {fault}")
        notes = list(kept.notes)
        y = values.to_labels(self.label, worded, keep, notes)
        return replace(kept.unlabelled(name), y=y, label_name=self.label.name, notes=tuple(notes))

    def _keeping(self, keep: Array, drop: bool, fault: str) -> Self:
        if keep.all():
            return self
        if not (drop and keep.any()):
            share = f"{(~keep).sum():,} of {len(keep):,}"
            way_out = f", or drop such rows ({share}) with --drop-missing" if keep.any() else ""
            raise InputError(f"{self.unit} {self.rows[keep.argmin()]}{fault}. Correct it{way_out}.")
        notes = (*self.notes, *values.dropped_notes(Table((), self.rows, False), keep))
        label = self.label and self.label.take(keep)
        X = self.X[np.flatnonzero(keep)]
        return replace(self, X=X, label=label, rows=self.rows[keep], notes=notes)


def pick_columns(
    points: Points, columns: Iterable[Key] | None, ignore: Iterable[Key] | None
) -> tuple[Points, Schema | None]:
    """The chosen features, and where they lay, so that new data can be cut the same way."""
    if columns is None and ignore is None:
        return points, None
    d = points.X.shape[1]
    names = points.names or Numbered(d)
    if columns is None and d > MAX_KEPT_BY_IGNORE:
        raise TooLargeError(
            f"--ignore is for up to {MAX_KEPT_BY_IGNORE:,} features, and there are {d:,}. "
            "Pick with --columns, or leave it out."
        )
    ignored = set() if ignore is None else set(find_columns(ignore, names))
    chosen = range(d) if columns is None else find_columns(columns, names)
    if not (keep := [j for j in chosen if j not in ignored]):
        raise InputError("No column is left to be a feature. Check --columns and --ignore.")
    schema = Schema(tuple(Input(names[j], j) for j in keep), bool(points.names), d + 1, d)
    kept = tuple(names[j] for j in keep)
    return replace(points, X=points.X[:, keep], names=kept, image_shape=None), schema
