"""Preparing new data for a trained model: its features in the model's order, and any true labels.

The data may be a file's Table or Points, or a Dataset. `matching` finds the model's columns in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing, quoted
from svmscratch.data import Dataset, imputation
from svmscratch.data.names import Key, normalised
from svmscratch.data.reading.table import Column, Points, Table
from svmscratch.data.roles import dates, gaps, markers, units
from svmscratch.data.roles.choices import Choices
from svmscratch.data.roles.gaps import IMPUTE_IN_TRAINING
from svmscratch.data.roles.points import refuse_sentinels, usable, with_gaps
from svmscratch.data.roles.words import booleans_as_numbers, indicators
from svmscratch.data.schema import GAP, Input
from svmscratch.errors import InputError, Option
from svmscratch.models.lookup import MISSING, UNKNOWN, class_indices, look_up
from svmscratch.models.matching import id_column, match
from svmscratch.models.model import Model, has_names


@dataclass(frozen=True, eq=False)
class NewData:
    """Rows to predict for, with their true labels if they have any."""

    X: Matrix
    rows: Array  # each one's row: in a file as a spreadsheet counts, and otherwise from 0
    # For a classifier, the index of each row's true class, or UNKNOWN, or MISSING. For a
    # regression, its label or NaN. For outliers, its label as text, which may be empty.
    truth: Array | None
    notes: tuple[str, ...]
    unknown_labels: tuple[str, ...] = ()  # the labels that are not a class, or not a number
    dropped: int = 0  # how many rows were dropped for a missing or bad value
    ids: Column | None = None  # the column that names the rows, if there is one

    def of_classes(self, model: Model, classes: Sequence[str]) -> "NewData":
        """Only the rows whose true label is one of those classes."""
        option = Option("classes")
        if model.classifier is None:
            raise InputError(f"The model is {model.kind}, and has no ", option, ". Leave that out.")
        if self.truth is None:
            raise InputError("There are no labels for ", option, " to pick by. Leave it out.")
        picked = class_indices(model, Column.of_text(classes))
        if picked.min() < 0:
            raise InputError(
                f"The model has no class {quoted(classes[int(picked.argmin())])}. "
                f"Pick from: {listing(model.names)}."
            )
        keep = np.flatnonzero(np.isin(self.truth, picked))
        if len(keep) == 0:
            cause = f"No row has the class {' or '.join(classes)}."
            raise InputError(cause, " Leave out ", option, ".")
        notes = (*self.notes, f"Kept the {len(keep):,} rows in these classes: {listing(classes)}.")
        ids = None if self.ids is None else self.ids.take(keep)
        return NewData(
            self.X[keep], self.rows[keep], self.truth[keep], notes, (), self.dropped, ids
        )


def from_table(model: Model, table: Table, choices: Choices, id_key: Key | None = None) -> NewData:
    """Find the model's columns in the table, and read them as they were read in training."""
    roles, label_is_guessed = match(model, table, choices.label, choices.ignore)
    given_markers = (*model.markers, *choices.markers)
    inputs = model.schema.inputs if model.schema else [Input(c.name, 0) for c in roles.features]
    input_of = {}
    for column, wanted in zip(roles.features, inputs, strict=True):
        unmarked = markers.with_gaps(column, wanted.name, given_markers)
        input_of[_as_in_training(unmarked, wanted, table, choices)] = wanted
    columns = list(input_of)
    categorical = {column for column in columns if input_of[column].categories}
    impute = model.typical is not None
    gaps_allowed = {column for column in columns if impute or GAP in input_of[column].categories}
    for column in columns:
        if column.missing.all() and column not in gaps_allowed:
            raise InputError(f"There are no values in {column}, which the model needs. Fill it in.")
    label = roles.label
    if label is not None:
        label = markers.with_gaps(label, model.label_name, given_markers)
        label = units.in_unit(label, units.unit_of(label), table.decimal)
    numeric = [column for column in columns if column not in categorical and not column.dates]
    if label is not None and model.task == "regress":
        numeric.append(label)
    markers.refuse_sentinels(numeric, columns, given_markers)
    keep = gaps.usable_rows(
        table, columns, None, categorical, gaps_allowed, choices.drop_missing, IMPUTE_IN_TRAINING
    )
    notes = [*table.notes, *roles.notes, *gaps.dropped_notes(table.rows, keep)]

    features = []
    for column in columns:
        categories = input_of[column].categories
        if not categories:
            features.append(column.numbers[keep])
            continue
        codes = look_up(column, categories)[keep]
        features += indicators(codes, len(categories), codes == MISSING)
        unknown_rows = np.flatnonzero(keep)[codes == UNKNOWN]
        if len(unknown_rows):
            notes.append(_unknown_categories_note(table, column, unknown_rows))

    truth, unknown_labels = _true_labels(model, None if label is None else label.take(keep))
    may_be_wrong_column = label_is_guessed and bool(unknown_labels)
    if may_be_wrong_column and truth is not None and not _scorable(model, truth).any():
        raise _not_the_label(model, roles.label)
    X = np.stack(features, axis=1, dtype=np.float64)
    dropped = int(np.count_nonzero(~keep))
    ids = id_column(table, roles, id_key, choices.ignore)
    ids = None if ids is None else ids.take(keep)
    return NewData(X, table.rows[keep], truth, tuple(notes), unknown_labels, dropped, ids)


def _as_in_training(column: Column, wanted: Input, table: Table, choices: Choices) -> Column:
    """The column with its dates, units and words read as those of that input were."""
    if wanted.dates:
        day_first = {"day first": True, "month first": False}.get(wanted.dates)
        return dates.as_days(column, day_first if choices.day_first is None else choices.day_first)
    numbers = booleans_as_numbers(column)
    if wanted.categories:
        declared = frozenset(wanted.categories) - {GAP}  # In ARFF, NA can be one of them.
        return replace(column, numbers=numbers.numbers, declared=declared)
    return units.in_unit(numbers, wanted.unit, table.decimal)


def _unknown_categories_note(table: Table, column: Column, rows: Array) -> str:
    words = sorted({quoted(column.cell(i)) for i in rows})
    return (
        f"In {column}, values not met in training have all their 0/1 features at 0: "
        f"{listing(words)} (rows {listing(table.rows[rows].tolist())})."
    )


def _not_the_label(model: Model, column: Column | None) -> InputError:
    if model.classifier is None:
        holds = "no numbers"
    else:
        holds = f"none of the model's classes ({listing(model.names)})"
    return InputError(
        f"By position, {column} is the label, but it holds {holds}. Name the label with ",
        Option("label"),
        ", or use ",
        Option("ignore"),
        ".",
    )


def from_points(model: Model, points: Points, choices: Choices) -> NewData:
    """The rows of a LIBSVM or an array file. They keep their numbers, and may lack a label."""
    impute = model.typical is not None
    given_markers = (*model.markers, *choices.markers)
    points = with_gaps(points, given_markers)
    refuse_sentinels(points, given_markers)
    kept = usable(points, choices.drop_missing, impute, IMPUTE_IN_TRAINING)
    X = kept.X
    missing = None
    if impute:  # A Dataset cannot hold NaN. The model will replace these zeros with its own values.
        missing = imputation.missing_entries(X)
        X = imputation.filled(X, np.zeros(X.shape[1]))
    data = Dataset(X, None, feature_names=kept.names, notes=kept.notes, missing=missing)
    unlabelled = from_dataset(model, data, only_features=True)
    truth, unknown_labels = _true_labels(model, kept.label)
    dropped = len(points.rows) - len(kept.rows)
    return NewData(unlabelled.X, kept.rows, truth, unlabelled.notes, unknown_labels, dropped)


def from_dataset(model: Model, data: Dataset, *, only_features: bool = False) -> NewData:
    """The rows of a Dataset. With `only_features`, no column of X may be taken for the label."""
    rows = np.arange(data.X.shape[0])
    label = _label_column(data)
    X = data.observed
    if not _needs_matching_by_name(model, data) and (sparse.issparse(X) or only_features):
        X, notes = _by_index(model, X)
        truth, unknown_labels = _true_labels(model, label)
        return NewData(X, rows, truth, (*data.notes, *notes), unknown_labels)

    names = data.feature_names
    if sparse.issparse(X):  # Make dense only the columns that the model could want.
        wanted = set(map(normalised, _input_names(model)))
        keep = [j for j, name in enumerate(names) if normalised(name) in wanted]
        names = [names[j] for j in keep]
        X = X[:, keep].toarray()
    columns = [Column(x, name) for name, x in zip(names, X.T, strict=True)]
    label_position = None
    if label is not None:
        label_position = len(columns)
        columns.append(label)
    table = Table(tuple(columns), rows, has_names(data), data.notes)
    # A Dataset's numbers have been checked, and that marker says that they are all real.
    return from_table(model, table, Choices(label=label_position, markers=("NA",)))


def _label_column(data: Dataset) -> Column | None:
    """A Column with the classes' names as text and the labels as numbers, so either can match."""
    if data.y is None:
        return None
    labels = data.y.tolist()
    named = Column.of_text(map(data.label_text, labels), data.label_name or "label")
    return replace(named, numbers=Column.of_text(map(str, labels)).numbers)


def _needs_matching_by_name(model: Model, data: Dataset) -> bool:
    """Whether both sides have names. Sparse data that has the model's own can stay as it is."""
    if not has_names(data) or model.schema is None or not model.schema.named:
        return False
    return not sparse.issparse(data.X) or data.feature_names != _input_names(model)


def _input_names(model: Model) -> tuple[str, ...]:
    return tuple(column.name for column in model.schema.inputs) if model.schema else ()


def _by_index(model: Model, X: Matrix) -> tuple[Matrix, list[str]]:
    """The model's features among numbered ones, and any notes.

    A sparse matrix may have fewer columns than the training data had, or more.
    """
    schema = model.schema
    width = model.fitted.features
    picked = None
    notes = []
    if schema is not None and schema.is_numbered:  # The model uses only some of the columns.
        picked = [column.position for column in schema.inputs]
        width = schema.width - 1  # The schema's width counts the label too.
    elif schema is not None:
        notes.append(f"Took the features in the model's order: {listing(_input_names(model), 6)}.")
    if not sparse.issparse(X):
        if X.shape[1] != width:
            raise InputError(
                f"There are {X.shape[1]:,} features, and the model takes {width:,}. "
                "Give the columns that it was trained on."
            )
    elif X.shape[1] > width:
        X = X[:, :width]
        notes.append(f"Ignored the features past the model's {width:,}.")
    else:
        X = sparse.csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], width))
    if picked is not None:
        X = X[:, picked]
    return X, notes


def _true_labels(model: Model, label: Column | None) -> tuple[Array | None, tuple[str, ...]]:
    """NewData's `truth` and `unknown_labels`, from the column of labels."""
    if label is None:
        return None, ()
    if model.task == "outliers":
        texts = ["" if missing else label.cell(i) for i, missing in enumerate(label.missing)]
        return np.array(texts), ()
    if model.task == "regress":
        truth = np.where(np.isfinite(label.numbers), label.numbers, np.nan)
    else:
        truth = class_indices(model, label)
    unknown = ~_scorable(model, truth) & ~label.missing
    return truth, tuple(sorted({label.cell(i) for i in np.flatnonzero(unknown)}))


def _scorable(model: Model, truth: Array) -> Array:
    """Which rows have a label that the model could have predicted."""
    return np.isfinite(truth) if model.task == "regress" else truth >= 0
