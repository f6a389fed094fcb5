"""Taking the labels from a second file, as courses and competitions often hand them out."""

from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import LABEL_NAMES, normalised
from svmscratch.data.reading.table import Column, Points, Table
from svmscratch.data.roles import ids
from svmscratch.errors import InputError


def with_labels(found: Table | Points, labels: Table, name: str) -> Table | Points:
    """The data with the labels of the file called `name`. A Table gets them as its last column.

    Rows are matched by the columns that both files have, such as an id, or else by their order.
    """
    own = {}
    if isinstance(found, Table):
        own = {normalised(column.name): column for column in found.columns if column.named}
    keys = [column for column in labels.columns if column.named and normalised(column.name) in own]
    own_keys = [own[normalised(key.name)] for key in keys]
    if not keys and isinstance(found, Table):
        own_keys, keys = _same_ids(found, labels)
    label = _label_among([column for column in labels.columns if column not in keys], labels)
    if keys and isinstance(found, Table):
        how = f"by {listing(keys, width=None)}"
        label = label.take(_rows_by_key(found, own_keys, keys))
    else:
        how = "in order"
        # Where pandas gave the data a header, it gives a Series with no name the header 0.
        has_one_more = len(label.numbers) == len(found.rows) + 1
        if own and has_one_more and not labels.has_header and label.cell(0) == "0":
            label = label.take(np.arange(1, len(label.numbers)))
        label = _in_order(label, len(found.rows), labels.has_header)

    notes = (*found.notes, f"Took the labels from {name}, and matched the rows {how}.")
    label = replace(label, name=label.name if label.named else "label", named=True)
    if isinstance(found, Points):
        return replace(found, label=label, notes=notes)
    if normalised(label.name) in own:
        label = replace(label, name=f"{label.name} ({name})")
    return replace(found, columns=(*found.columns, label), notes=notes)


def _same_ids(table: Table, labels: Table) -> tuple[list[Column], list[Column]]:
    """A column of each file that has the same distinct values, whatever its name, if any has."""
    if len(labels.columns) > 1:
        theirs = labels.columns[0]
        values = set(_tuples([theirs]))
        for own in table.columns:
            could_be_id = own is table.columns[0] or ids.may_be_id_name(own.name)
            if could_be_id and len(values) == len(table.rows) and set(_tuples([own])) == values:
                return [own], [theirs]
    return [], []


def _label_among(columns: list[Column], labels: Table) -> Column:
    """The only column that is not an id, or else the only one with a label's name."""
    columns = [column for column in columns if not column.empty.all()]
    if len(columns) > 1:
        columns = [c for c in columns if not ids.is_id(c, c is columns[0], labels.has_header)]
    if len(columns) > 1:
        columns = [column for column in columns if normalised(column.name) in LABEL_NAMES]
    if len(columns) != 1:
        raise InputError(
            "A file of labels needs one column that the data lacks, and perhaps an id. Leave out "
            f"the others, or name it 'label'. Found: {listing([c.name for c in labels.columns])}."
        )
    return columns[0]


def _in_order(label: Column, rows: int, has_header: bool) -> Column:
    if len(label.numbers) == rows:
        return label
    first_line = f"the header, {quoted(label.name)}" if has_header else "no header"
    raise InputError(
        f"It has {len(label.numbers):,} labels and {first_line}, but the data has {rows:,} rows. "
        "Give one label for each row under a header such as 'label', or give both files an id."
    )


def _rows_by_key(table: Table, own_keys: list[Column], their_keys: list[Column]) -> Array:
    """For each of the table's rows, the row of the labels that has the same values in the keys."""
    own = _tuples(own_keys)
    theirs = _tuples(their_keys)
    if own == theirs:
        return np.arange(len(own))
    row_of: dict[tuple[object, ...], int] = {}
    for row, key in enumerate(theirs):
        if row_of.setdefault(key, row) != row:
            repeated = f"{quoted(their_keys[0].cell(row))} is repeated in {their_keys[0]}"
            raise InputError(f"{repeated}, so the rows cannot be matched. Give each id one label.")
    for row, key in enumerate(own):
        if key not in row_of:
            raise InputError(
                f"It has no label for {quoted(own_keys[0].cell(row))}, which is in row "
                f"{table.rows[row]} of the data. Add one, or take that row out."
            )
    return np.array([row_of[key] for key in own])


def _tuples(columns: list[Column]) -> list[tuple[object, ...]]:
    """Each row's values in those columns: a number if the cell is one, and otherwise its text."""
    values = []
    for column in columns:
        numbers = enumerate(column.numbers.tolist())
        values.append([column.cell(i) if np.isnan(number) else number for i, number in numbers])
    return list(zip(*values, strict=True))
