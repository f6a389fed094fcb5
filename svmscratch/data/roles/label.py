"""Guessing which column of a table holds the classes, and warning of others that could.

Each guesser takes the candidate columns, the names of all the columns for its messages, and whether
the format puts the label last.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.labels import FOR_OUTLIERS, TO_REGRESS, TRUSTED_CLASSES
from svmscratch.data.names import LABEL_NAMES, normalised, words_of
from svmscratch.data.reading.layout import decision_note
from svmscratch.data.reading.table import Column
from svmscratch.data.roles import dates, words
from svmscratch.errors import InputError, Message, Option

# These words in a name only hint at a label.
HINTS = LABEL_NAMES | {"y", "churn", "default", "quality", "response", "result", "survived"}
OUTLIER_HINTS = HINTS | {"anomaly", "attack", "fault", "fraud", "normal", "outlier"}
MOST_CLASSES = 100  # Whole numbers with more distinct values than this are a measurement.
FEW_CLASSES = 5  # A column with no more values than this could be the label wherever it stands.
MOST_RIVALS = 2  # With more rivals than this, a guess from the values alone is refused.
MOST_SHOWN = 5  # This many candidates are listed with their values.
BY_VALUES = "because its values look like classes"


class Likeness(IntEnum):
    """How much a column's values look like labels."""

    NONE = 0
    ONE_VALUE = 1
    FEW_WHOLE_NUMBERS = 2
    WORDS_OR_TWO_VALUES = 3
    SIGNS = 4  # exactly -1 and +1


@dataclass(frozen=True)
class Guess:
    """The column that was taken as the label, if any, and what the user is told of that."""

    label: Column | None
    notes: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, label: Column, reason: str, *warnings: str) -> Self:
        note = decision_note(f"Took {label} as the label, {reason}", "label")
        return cls(label, [note], list(warnings))


def guess_label(candidates: list[Column], names: list[str], prefer_last: bool) -> Guess:
    """The column that most likely holds the classes, with a warning if another could."""
    candidates = [column for column in candidates if not _is_never_a_label(column)] or candidates
    label, reason = _likeliest(candidates, names, prefer_last)
    rivals = _rivals(label, candidates)
    if not rivals:
        return Guess.of(label, reason)
    stands_out = _likeness(label) == Likeness.SIGNS or (
        _is_hinted(label) and not any(map(_is_hinted, rivals))
    )
    # A column in the middle of a table is more often a feature, beside a label to regress.
    is_inside = label not in (candidates[0], candidates[-1])
    if reason == BY_VALUES and not stands_out and (len(rivals) > MOST_RIVALS or is_inside):
        raise _tie([label, *rivals], candidates)
    warning = Message(
        f"Took {label} as the label, but it could also be {_with_values(rivals)}. Say which with ",
        Option("label"),
        ".",
    )
    return Guess.of(label, reason, warning)


def guess_unused_label(candidates: list[Column], names: list[str], prefer_last: bool) -> Guess:
    """A label to keep out of the features, for a task that needs none.

    Only its name makes a column the label. One whose values look like classes gets a warning.
    """
    named = [column for column in candidates if _has_label_name(column)]
    if len(named) == 1:
        return Guess.of(named[0], "for its name")

    def could_be_label(column: Column) -> bool:
        if _likeness(column) == Likeness.NONE:
            return column in named
        at_an_end = column in (candidates[0], candidates[-1])
        if at_an_end and len(column.distinct) <= TRUSTED_CLASSES:
            return True
        return _is_hinted(column, OUTLIER_HINTS)

    suspects = list(filter(could_be_label, candidates))
    if not suspects:
        return Guess(None, [], [])
    warning = Message(
        f"No column was taken as a label, but {_with_values(suspects)} looks like one. Leave it "
        "out of the features with ",
        Option("label"),
        ", or settle that it is one of them with ",
        Option("columns"),
        ".",
    )
    return Guess(None, [], [warning])


def _likeliest(candidates: list[Column], names: list[str], prefer_last: bool) -> tuple[Column, str]:
    """The label, and the reason for taking it. A tie, or no likely column, raises InputError."""
    if len(candidates) == 1:
        return candidates[0], "the only one left"
    best = [column for column in candidates if _has_label_name(column)]
    if len(best) == 1:
        return best[0], "for its name"
    if prefer_last and candidates and _likeness(candidates[-1]) > Likeness.ONE_VALUE:
        return candidates[-1], "because Weka takes the last one"
    if candidates and not best:
        best = _most_like_classes(candidates)
    if len(best) == 1:
        return best[0], BY_VALUES
    if best:
        raise _tie(list(dict.fromkeys([*best, *_rivals(best[0], candidates)])), candidates)
    raise InputError(
        "No column looks like a label. Pick one with ",
        Option("label"),
        f", by position from 0 or by name: {listing(names)}. To predict a number, or to do without "
        "a label, use ",
        TO_REGRESS,
        " or ",
        FOR_OUTLIERS,
        ".",
        remedy=_suggestion(candidates),
    )


def _tie(tied: list[Column], candidates: list[Column]) -> InputError:
    return InputError(
        f"The label could be any of {listing([quoted(column.name) for column in tied])}. "
        "Say which with ",
        Option("label"),
        f": {_with_values(tied[:MOST_SHOWN])}.",
        remedy=_suggestion(candidates),
    )


def _suggestion(candidates: list[Column]) -> dict[str, Any]:
    """The last column whose name hints at a label, or else the last; and the task that suits it."""
    if not candidates:
        return {}
    label = [candidates[-1], *filter(_is_hinted, candidates)][-1]
    is_measurement = not label.is_discrete or len(label.distinct) > TRUSTED_CLASSES
    if is_measurement and not label.is_text:
        return {"label": label.name, "task": "regress"}
    return {"label": label.name}


def _is_never_a_label(column: Column) -> bool:
    return not _has_label_name(column) and (words.is_free_text(column) or dates.holds_dates(column))


def _most_like_classes(candidates: list[Column]) -> list[Column]:
    """The columns whose values look most like classes, among y, the first and the last.

    If none of those does, the columns in between are tried, and need words or exactly two values.
    """
    # A y is the label in "x1, x2, y", and a coordinate in "x, y, colour", so its values decide.
    named_y = [column for column in candidates if normalised(column.name) == "y"]
    likeness = {column: _likeness(column) for column in [*named_y, candidates[0], candidates[-1]]}
    if max(likeness.values()) == Likeness.NONE:
        for column in candidates[1:-1]:
            if _likeness(column) >= Likeness.WORDS_OR_TWO_VALUES:
                likeness[column] = _likeness(column)
    highest = max(likeness.values())
    if highest == Likeness.NONE:
        return []
    best = [column for column in likeness if likeness[column] == highest]
    return [column for column in best if column in named_y] or best


def _rivals(label: Column, candidates: list[Column]) -> list[Column]:
    """The other columns that could be the label: first those with a hint in their names."""
    first = candidates[0]
    last = candidates[-1]
    label_is_named = _has_label_name(label)

    def could_be_label(column: Column) -> bool:
        if column is label:
            return False
        if _likeness(column) <= Likeness.ONE_VALUE:
            # A label from the middle of a table may have been taken for want of a better one.
            return column is last and label is not first and not label_is_named
        if label_is_named and label is last:  # The name and the place together leave little doubt.
            return normalised(column.name) in HINTS
        if _is_hinted(column) or column is last:
            return True
        if label_is_named:  # Of the other columns, only the first can compete with a name.
            return column is first
        if column.is_text:
            return True
        values = column.distinct
        # Whole numbers compete if they are few, and are small or come first.
        few_values = len(values) <= max(FEW_CLASSES, len(label.distinct))
        return few_values and (column is first or abs(values).max() <= MOST_CLASSES)

    rivals = filter(could_be_label, candidates)
    return sorted(rivals, key=lambda column: (not _is_hinted(column), len(column.distinct)))


def _has_label_name(column: Column) -> bool:
    return normalised(column.name) in LABEL_NAMES


def _is_hinted(column: Column, hints: frozenset[str] = HINTS) -> bool:
    """Whether one of the words in the column's name hints at a label."""
    return not hints.isdisjoint(words_of(column.name).split())


def _with_values(columns: list[Column]) -> str:
    """The columns with some of their values: 'soil' (clay, peat, sand) or 'sprouted' (0, 1)."""
    names = [quoted(column.name) if column.named else column.name for column in columns]
    shown = []
    for name, column in zip(names, columns[:MOST_SHOWN], strict=False):
        values = column.distinct if column.is_text else [f"{v:g}" for v in column.distinct]
        shown.append(f"{name} ({listing(values, 4)})")
    text = " or ".join(shown)
    if len(columns) > MOST_SHOWN:
        text += f", or one of {listing(names[MOST_SHOWN:])}"
    return text


def _likeness(column: Column) -> Likeness:
    if not column.is_discrete:
        return Likeness.NONE
    values = column.distinct
    if len(values) == 0:
        return Likeness.NONE
    if len(values) == 1:
        return Likeness.ONE_VALUE if column.is_text or abs(values[0]) <= 1 else Likeness.NONE
    if len(values) == 2:
        return Likeness.SIGNS if values.tolist() == [-1, 1] else Likeness.WORDS_OR_TWO_VALUES
    if 2 * len(values) > len(column.numbers):  # The values repeat too seldom to be classes.
        return Likeness.NONE
    if column.is_text:
        return Likeness.WORDS_OR_TWO_VALUES
    return Likeness.FEW_WHOLE_NUMBERS if len(values) <= MOST_CLASSES else Likeness.NONE
