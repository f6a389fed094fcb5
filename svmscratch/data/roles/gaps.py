"""Which rows of a table can be used, and what to tell the user of those with a gap or bad value."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.reading.cells import is_number, is_word
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles import markers, words
from svmscratch.errors import InputError, Message, Option

BOUND = re.compile(r"[<>\u2264\u2265]=?\s*-?[\d.]")  # such as <5
MOST_MARKERS = 8  # More odd words than this in a column are too many to list as markers.
MOST_DROPPED = 0.05  # A column is not worth more than this share of the rows.
# The advice for a missing value. A trained model imputes only if it was trained to.
IMPUTE_IN_READING = Message("fill it in with ", Option("impute", True))
IMPUTE_IN_TRAINING = Message("fill it in by training with ", Option("impute", True))


def without_blank_rows(table: Table, features: list[Column], label: Column | None) -> Table:
    """The table without the rows that have neither a label nor a feature, such as a footnote."""
    if label is None or not label.missing.any():
        return table
    keep = ~reduce(np.logical_and, (column.missing for column in [*features, label]))
    if keep.all():
        return table
    return replace(table.take(keep), notes=(*table.notes, *dropped_notes(table.rows, keep)))


def usable_rows(
    table: Table,
    features: list[Column],
    label: Column | None,
    categorical: Collection[Column],
    gaps_allowed: Collection[Column],
    drop_missing: bool,
    impute_advice: str = IMPUTE_IN_READING,
) -> Array:
    """Which rows to keep. A bad value, or a gap that is not allowed, is an error unless dropped."""
    used = features if label is None else [*features, label]
    keep = np.ones(len(table.rows), dtype=bool)
    row = len(keep)  # the first that is bad
    bad_column = used[0]  # the column of the bad value in that row
    for column in used:
        good = ~column.missing if column in categorical else np.isfinite(column.numbers)
        if column in gaps_allowed:
            good |= column.missing
        if not good.all() and np.argmin(good) < row:
            row = int(np.argmin(good))
            bad_column = column
        keep &= good
    if keep.all() or (drop_missing and keep.any()):
        return keep

    fault = _fault(bad_column, row)
    if bad_column is label:
        fault = Message(fault, ", and that column was taken as the ", words.LABEL)
    start = Message(f"{table.place(row, bad_column)}: ", fault, ". ")
    if BOUND.match(bad_column.cell(row)):
        raise InputError(
            start, "A bound says too much to be filled in. Write a number in its place."
        )
    is_training = impute_advice is IMPUTE_IN_READING
    imputable = bool(bad_column.missing[row]) and bad_column is not label
    remedies = remedies_for(keep, impute_advice if imputable else None)

    # A row that is dropped gets no prediction, so it is better to fill in what can be.
    could_impute = bad_column is not label and (is_training or bad_column in gaps_allowed)
    odd_words = _odd_words(bad_column)
    if could_impute and bad_column.cell(row) in odd_words:
        if len(odd_words) <= MOST_MARKERS:
            given = []
            for word in odd_words:
                holders = [c for c in features if word in c.texts and c not in categorical]
                given += markers.marker_for(word, holders, used)
            advice = Message(" If no value is known there, give ", Option("missing", given), ".")
            raise InputError(start, remedies, advice, remedy={"missing": given})
        if is_training and len(features) > 1 and bad_column.words.mean() > MOST_DROPPED:
            advice = Message(" There are many such, so perhaps ", words.IGNORE, " the column.")
            raise InputError(start, remedies, advice, remedy={"ignore": [bad_column.name]})
    has_gaps = is_training and any(column.missing.any() for column in features)
    raise InputError(start, remedies, remedy=likeliest_remedy(imputable, has_gaps))


def likeliest_remedy(imputable: bool, has_gaps: bool) -> dict[str, Any]:
    """Impute the gaps that can be, so that as few rows as possible are dropped."""
    remedy: dict[str, Any] = {"impute": True} if has_gaps else {}
    if not (imputable and has_gaps):
        remedy["drop_missing"] = True
    return remedy


def _odd_words(column: Column) -> list[str]:
    """The different words among a column's numbers, if a marker could name them."""
    if column.codes is None:
        return []
    texts = (column.texts[code] for code in np.unique(column.codes[column.words]))
    return [text for text in dict.fromkeys(texts) if is_word(text) and "=" not in text]


def _fault(column: Column, row: int) -> str:
    """What is wrong with a cell that cannot be used."""
    cell = column.cell(row)
    if not cell:
        return "the value is missing"
    if column.missing[row]:
        return f"the value is missing ({quoted(cell)})"
    if column.dates:
        return f"{quoted(cell)} is not a date like the others"
    if column.unit:
        return f"{quoted(cell)} is not a number written with {column.unit}"
    if is_number(cell) and np.isnan(column.numbers[row]):
        start = f"{quoted(cell)} has another decimal mark than the rest ("
        return Message(start, Option("decimal"), " sets it)")
    return f"{quoted(cell)} is not a finite number"


def remedies_for(keep: Array, advice: str | None) -> Message:
    """A sentence on what can be done about the rows that cannot be kept.

    `advice` is what would mend the value that was reported, if anything would.
    """
    remedies = ["Correct it"]
    if advice is not None:
        remedies.append(advice)
    if keep.any():
        start = f"or drop such rows ({np.count_nonzero(~keep):,} of {len(keep):,}) with "
        remedies.append(Message(start, Option("drop_missing", True), "."))
    else:
        end = ", since every row has such a value."
        remedies.append(Message("or leave columns out with ", Option("ignore"), end))
    return Message(", ").join(remedies)


def dropped_notes(rows: Array, keep: Array) -> list[str]:
    """Notes that say which rows were dropped, if any were."""
    dropped = rows[~keep].tolist()
    if not dropped:
        return []
    return [
        f"Dropped {len(dropped):,} of {len(keep):,} rows for a missing or bad value.",
        f"The dropped rows of the file are: {listing(dropped)}.",
    ]


def few_rows_left(keep: Array) -> Message:
    return Message(
        f"Only {keep.sum():,} of {len(keep):,} rows are left after ",
        Option("drop_missing", True),
        ". To keep more, give ",
        Option("impute", True),
        ", or ",
        words.IGNORE,
        " the emptiest columns.",
    )
