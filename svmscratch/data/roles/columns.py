"""Giving each column of a Table its role: the label, a feature, or none."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import LABEL_NAMES, Key, find_column, find_columns, normalised
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles import ids
from svmscratch.data.roles.choices import Choices
from svmscratch.data.roles.label import guess_label, guess_unused_label
from svmscratch.data.roles.target import guess_target
from svmscratch.errors import InputError, Option

MOST_LISTED = 100
GUESSERS = {"classify": guess_label, "regress": guess_target, "outliers": guess_unused_label}


@dataclass(frozen=True)
class Roles:
    """The columns that are the label and the features, and what the user is told of them."""

    label: Column | None
    features: list[Column]
    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    group: Column | None = None


def assign(table: Table, choices: Choices) -> Roles:
    """Follow the user's choices of columns, leave out ids, and guess the label if none is given."""
    names = [column.name for column in table.columns]
    chosen = columns_at(table, choices.columns)
    ignored = columns_at(table, choices.ignore)
    label_column = column_at(table, choices.label)
    group_column = column_at(table, choices.group)
    if group_column is not None and group_column is label_column:
        raise InputError(
            f"The label, {label_column}, cannot group the rows: no fold would have seen its own. "
            "Give another ",
            Option("group"),
            ".",
        )
    if label_column in chosen:
        raise InputError(
            f"The label, {label_column}, cannot be a feature. Take it out of ",
            Option("columns"),
            ".",
        )

    # The columns that the user gave no role, other than those with neither a name nor a value.
    assigned = {label_column, group_column, *chosen, *ignored}
    unassigned = [column for column in table.columns if column not in assigned]
    unassigned = [column for column in unassigned if column.named or not column.empty.all()]
    notes: list[str] = []
    # An empty label is kept, to be refused, so that no other column is taken for it.
    could_be_features = [c for c in unassigned if normalised(c.name) not in LABEL_NAMES]
    empty = dict.fromkeys(column for column in could_be_features if column.missing.all())
    if empty and not chosen:
        empty_names = [quoted(column.name) for column in empty]
        notes.append(f"Left out what has no values: {listing(empty_names, MOST_LISTED)}.")
    unassigned = [column for column in unassigned if column not in empty]
    for column in _id_columns(unassigned, table.has_header):
        unassigned.remove(column)
        if not chosen:
            notes.append(ids.left_out_note(column))
    position = {column: j for j, column in enumerate(table.columns)}
    id_warnings = {
        column: ids.warnings_about(column, position[column], is_first=column is unassigned[0])
        for column in unassigned
    }

    warnings: list[str] = []
    if choices.labelled and label_column is None:
        candidates = unassigned
        # Without a header an id is seldom left out, and would hide that the label comes first.
        if len(unassigned) > 2 and id_warnings[unassigned[0]] and not table.has_header:
            candidates = unassigned[1:]
        guess = GUESSERS[choices.task](candidates, names, table.label_is_last)
        label_column = guess.label
        notes += guess.notes
        warnings += guess.warnings

    features = [column for column in chosen or unassigned if column not in (label_column, *ignored)]
    if not features:
        raise InputError(
            f"No column is left to be a feature (found: {listing(names)}). Check ",
            Option("columns"),
            " and ",
            Option("ignore"),
            "; or, if the columns were not told apart, give ",
            Option("delimiter"),
            ".",
        )
    for column in features:
        warnings += id_warnings.get(column, [])
    return Roles(label_column, features, notes, warnings, group_column)


def column_at(table: Table, key: Key | None) -> Column | None:
    """The column of that name or position, if one is given."""
    if key is None:
        return None
    return table.columns[find_column(key, [column.name for column in table.columns])]


def columns_at(table: Table, keys: Iterable[Key] | None) -> list[Column]:
    if keys is None:
        return []
    names = [column.name for column in table.columns]
    return [table.columns[j] for j in find_columns(keys, names)]


def _id_columns(columns: list[Column], has_header: bool) -> list[Column]:
    """Those that only identify the rows. A column that is alone is never taken for one."""
    if len(columns) <= 1:
        return []
    return [column for column in columns if ids.is_id(column, column is columns[0], has_header)]
