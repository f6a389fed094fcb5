"""Guessing which column is the label, and finding the others that could be."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.labels import TRUSTED_CLASSES
from svmscratch.data.names import LABEL_NAMES, fold, words_of
from svmscratch.data.reading.table import Column
from svmscratch.errors import InputError

# These words in a name only hint at a label.
HINTS = LABEL_NAMES | {"y", "churn", "default", "quality", "response", "result", "survived"}
OUTLIER_HINTS = HINTS | {"anomaly", "attack", "fault", "fraud", "normal", "outlier"}
MOST_CLASSES = 100  # Whole numbers with more distinct values than this are a measurement.
FEW_CLASSES = 5  # With no more than this, they could be the label wherever they stand.
MOST_SHOWN = 5  # This many candidates are listed with their values.


class Likeness(IntEnum):
    """How much a column's values look like labels."""

    NONE = 0
    ONE_VALUE = 1
    FEW_WHOLE_NUMBERS = 2
    WORDS_OR_TWO_VALUES = 3
    SIGNS = 4


@dataclass(frozen=True)
class Guess:
    label: Column | None
    notes: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, label: Column, reason: str, *warnings: str) -> Self:
        note = f"Took {label} as the label, {reason} (--label overrides this)."
        return cls(label, [note], list(warnings))


def guess_label(free: list[Column], names: list[str], prefer_last: bool) -> Guess:
    """The column of classes."""
    label, reason = _likeliest(free, names, prefer_last)
    if not (rivals := rivals_of(label, free)):
        return Guess.of(label, reason)
    doubt = f"Took {label} as the label, but it could also be {with_values(rivals)}."
    return Guess.of(label, reason, f"{doubt} Say which with --label.")


def guess_unused_label(free: list[Column], names: list[str], prefer_last: bool) -> Guess:
    """Where no label is needed, only its name makes a column one. Its values earn a warning."""
    named = [column for column in free if fold(column.name) in LABEL_NAMES]
    if len(named) == 1:
        return Guess.of(named[0], "for its name")

    def could_be(column: Column) -> bool:
        if _likeness(column) == Likeness.NONE:
            return column in named
        at_an_end = column in (free[0], free[-1]) and len(column.distinct) <= TRUSTED_CLASSES
        return at_an_end or _is_hinted(column, OUTLIER_HINTS)

    if not (suspects := list(filter(could_be, free))):
        return Guess(None, [], [])
    doubt = (
        f"No column was taken as a label, but {with_values(suspects)} looks like one. Leave it out "
        "of the features with --label, or settle that it is one of them with --columns."
    )
    return Guess(None, [], [doubt])


def _likeliest(free: list[Column], names: list[str], prefer_last: bool) -> tuple[Column, str]:
    if len(free) == 1:
        return free[0], "the only one left"
    best = [column for column in free if fold(column.name) in LABEL_NAMES]
    if len(best) == 1:
        return best[0], "for its name"
    if prefer_last and free and _likeness(free[-1]) > Likeness.ONE_VALUE:
        return free[-1], "because Weka takes the last one"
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
    if len(best) == 1:
        return best[0], "because its values look like classes"
    if best:
        best = list(dict.fromkeys([*best, *rivals_of(best[0], free)]))
        raise InputError(
            f"The label could be any of {listing([quoted(column.name) for column in best])}. "
            f"Say which with --label: {with_values(best[:MOST_SHOWN])}."
        )
    raise InputError(
        "No column looks like a label. Pick one with --label, by position from 0 or by name: "
        f"{listing(names)}. To predict a number, or to do without a label, use `train --task "
        "regress` or `train --task outliers`."
    )


def rivals_of(label: Column, free: list[Column]) -> list[Column]:
    """The other columns that could be the label, the likeliest first."""
    named = fold(label.name) in LABEL_NAMES

    def could_be(column: Column) -> bool:
        if column is label or _likeness(column) <= Likeness.ONE_VALUE:
            # A label from the middle of a table may have been taken for want of a better one.
            return column is free[-1] and label not in (free[0], column) and not named
        if named and label is free[-1]:  # The name and the place together leave little doubt.
            return fold(column.name) in HINTS
        if _is_hinted(column) or column is free[-1]:
            return True
        if named:
            return column is free[0]
        values = column.distinct
        few = len(values) <= max(FEW_CLASSES, len(label.distinct))
        return column.is_text or (few and (column is free[0] or abs(values).max() <= MOST_CLASSES))

    rivals = filter(could_be, free)
    return sorted(rivals, key=lambda c: (not _is_hinted(c), len(c.distinct)))


def _is_hinted(column: Column, hints: frozenset[str] = HINTS) -> bool:
    return not hints.isdisjoint(words_of(column.name).split())


def with_values(columns: list[Column]) -> str:
    """Such as: 'soil' (clay, peat, sand) or 'sprouted' (0, 1)."""
    shown = []
    for column in columns[:MOST_SHOWN]:
        values = column.distinct if column.is_text else [f"{v:g}" for v in column.distinct]
        shown.append(f"{quoted(column.name) if column.named else column} ({listing(values, 4)})")
    rest = [quoted(column.name) if column.named else column for column in columns[MOST_SHOWN:]]
    return " or ".join(shown) + f", or one of {listing(rest)}" * bool(rest)


def _likeness(column: Column) -> Likeness:
    if not column.is_discrete or not len(values := column.distinct):
        return Likeness.NONE
    if len(values) == 1:
        return Likeness.ONE_VALUE if column.is_text or abs(values[0]) <= 1 else Likeness.NONE
    if len(values) == 2:
        return Likeness.SIGNS if values.tolist() == [-1, 1] else Likeness.WORDS_OR_TWO_VALUES
    if 2 * len(values) > len(column.numbers):
        return Likeness.NONE
    if column.is_text:
        return Likeness.WORDS_OR_TWO_VALUES
    return Likeness.FEW_WHOLE_NUMBERS if len(values) <= MOST_CLASSES else Likeness.NONE
