"""Guessing which column of a table is the label of a regression.

Its values look like any feature's, so the guess rests on the columns' names and order.
"""

import numpy as np

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import normalised
from svmscratch.data.reading.table import Column
from svmscratch.data.roles.label import Guess
from svmscratch.errors import InputError, Message, Option

TARGET_NAMES = frozenset({"label", "labels", "target", "outcome", "response", "y"})


def guess_target(candidates: list[Column], names: list[str], prefer_last: bool) -> Guess:
    """The column with a target's name. Failing that, the last one, with a warning."""
    numeric = [column for column in candidates if not column.is_text]
    if not numeric:
        raise InputError(
            "No column of numbers is left to be the label of a regression. Pick one with ",
            Option("label"),
            f", by position from 0 or by name: {listing(names)}.",
        )
    last = candidates[-1]
    named = [column for column in candidates if normalised(column.name) in TARGET_NAMES]
    # A y is a coordinate if another column has a target's name, or if it is beside x and not last.
    if len(named) > 1 or ("x" in map(normalised, names) and named != [last]):
        named = [column for column in named if normalised(column.name) != "y"]
    if len(named) == 1:
        return Guess.of(named[0], "for its name")
    if len(candidates) == 1:
        return Guess.of(last, "the only one left")
    if named or last.is_text:
        tied = [column.name for column in named or numeric]
        most_varied = max(named or numeric, key=lambda column: len(column.distinct))
        raise InputError(
            f"The label could be any of {listing(tied)}. Say which with ",
            Option("label"),
            ".",
            remedy={"label": most_varied.name},
        )
    if prefer_last:
        return Guess.of(last, "because Weka takes the last one")
    warning = Message(
        f"Took {last} as the label only because it is last. Say which it is with ",
        Option("label"),
        ".",
    )
    return Guess.of(last, "because it is last", warning)


def refuse_words(label: Column) -> None:
    """Refuse a column of words as the label of a regression."""
    if label.is_text:
        example = quoted(label.cell(np.argmax(label.words)))
        raise InputError(
            f"A regression needs numbers, but its label, {label}, holds words such as {example}. "
            "Write them as plain numbers, or name another ",
            Option("label"),
            "; if they are classes, leave out ",
            Option("task", "regress"),
            ".",
        )
