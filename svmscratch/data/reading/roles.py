"""Deciding which column is the label, which are features, and which only number the rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from svmscratch._utils.wording import listing
from svmscratch.data.names import Key, find_column, find_columns, fold, quoted
from svmscratch.data.reading.table import Column, Table
from svmscratch.errors import InputError

LABEL_NAMES = frozenset(
    {"label", "labels", "class", "classes", "target", "outcome", "species", "diagnosis"}
)
INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|(.*[ _.])?id|index|idx|row|rownames?|no\.?|#")
MOST_CLASSES = 100  # whole numbers with more distinct values than this are a measurement
SHORTEST_INDEX = 8  # fewer rows than this could count 1, 2, 3, ... by chance


class Likeness(IntEnum):
    """How much a column's values look like labels."""

    NONE = 0
    ONE_VALUE = 1
    FEW_WHOLE_NUMBERS = 2
    WORDS_OR_TWO_VALUES = 3
    SIGNS = 4


@dataclass(frozen=True)
class Roles:
    label: Column | None
    features: list[Column]
    notes: list[str]


def assign(
    table: Table,
    *,
    label: Key | None,
    columns: Iterable[Key] | None,
    ignore: Iterable[Key] | None,
    labelled: bool,
) -> Roles:
    names = [column.name for column in table.columns]

    def pick(keys: Iterable[Key] | None) -> list[Column]:
        return [] if keys is None else [table.columns[j] for j in find_columns(keys, names)]

    chosen, ignored, notes = pick(columns), pick(ignore), []
    target = None if label is None else table.columns[find_column(label, names)]
    if target in chosen:
        raise InputError(f"The label, {target}, cannot be a feature. Take it out of --columns.")
    taken = {target, *chosen, *ignored}
    free = [c for c in table.columns if c not in taken and (c.named or not c.empty.all())]
    if len(free) > 1:
        for column in [c for c in free if _is_index(c, c is free[0], table.has_header)]:
            free.remove(column)
            if not chosen:
                notes.append(f"Left out {column}, which names the rows (--columns can keep it).")
    if labelled and target is None:
        target, reason = _guess_label(free, names)
        free.remove(target)
        notes.append(f"Took {target} as the label, {reason} (--label overrides this).")
    features = [column for column in chosen or free if column not in ignored]
    if not features:
        raise InputError(
            f"No column is left to be a feature (found: {listing(names)}). Check --columns and "
            "--ignore; or, if the columns were not told apart, give --delimiter."
        )
    return Roles(target, features, notes)


def _is_index(column: Column, is_first: bool, has_header: bool) -> bool:
    if not has_header:
        n = len(column.numbers)
        counts = is_first and n >= SHORTEST_INDEX and column.numbers[0] in (0, 1)
        return counts and bool((np.diff(column.numbers) == 1).all())
    if not (INDEX_NAME.fullmatch(fold(column.name)) if column.named else is_first):
        return False
    values = column.numbers if column.codes is None else column.codes
    if (column.numbers[np.isfinite(column.numbers)] % 1).any():
        return False
    # Joined frames repeat their row numbers, so pandas' own column need not be distinct.
    by_pandas = not column.named or fold(column.name).startswith("unnamed")
    return by_pandas or bool((np.diff(np.sort(values)) != 0).all())


def _guess_label(free: list[Column], names: list[str]) -> tuple[Column, str]:
    if len(free) == 1:
        return free[0], "the only one left"
    best = [column for column in free if fold(column.name) in LABEL_NAMES]
    reason = "for its name"
    if free and not best:
        # A y is the label in "x1, x2, y", and a coordinate in "x, y, colour".
        named_y = [column for column in free if fold(column.name) == "y"]
        likeness = {column: _likeness(column) for column in [*named_y, free[0], free[-1]]}
        if max(likeness.values()) == Likeness.NONE:
            middle = {column: _likeness(column) for column in free[1:-1]}
            likeness |= {c: k for c, k in middle.items() if k >= Likeness.WORDS_OR_TWO_VALUES}
        top = max(likeness.values())
        best = [column for column, value in likeness.items() if value == top != Likeness.NONE]
        best = [column for column in best if column in named_y] or best
        reason = "because its values look like classes"
    if len(best) == 1:
        return best[0], reason
    if best:
        raise InputError(
            f"The label could be any of {listing([quoted(column.name) for column in best])}. "
            f"Say which, as in --label {names.index(best[-1].name)} or by its name."
        )
    raise InputError(
        "No column looks like a label. Pick one with --label, by position from 0 or by name: "
        f"{listing(names)}."
    )


def _likeness(column: Column) -> Likeness:
    if column.is_text:
        assert column.codes is not None
        used = np.unique(column.codes[~column.missing])
        count = len({fold(column.texts[code]) for code in used})
        if count == 1:
            return Likeness.ONE_VALUE
        repeats = count == 2 or 2 * count <= len(column.numbers)
        return Likeness.WORDS_OR_TWO_VALUES if repeats else Likeness.NONE
    values = np.unique(column.numbers[np.isfinite(column.numbers)])
    if not 0 < len(values) <= MOST_CLASSES or (values % 1).any():
        return Likeness.NONE
    if len(values) == 1:
        return Likeness.ONE_VALUE if abs(values[0]) <= 1 else Likeness.NONE
    if len(values) == 2:
        return Likeness.SIGNS if values.tolist() == [-1, 1] else Likeness.WORDS_OR_TWO_VALUES
    return Likeness.FEW_WHOLE_NUMBERS if 2 * len(values) <= len(column.numbers) else Likeness.NONE
