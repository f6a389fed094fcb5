"""Finding the label of a regression, whose values do not give it away as classes would."""

import numpy as np

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import fold
from svmscratch.data.reading.table import Column
from svmscratch.data.roles.label import Guess
from svmscratch.errors import InputError

TARGET_NAMES = frozenset({"label", "labels", "target", "outcome", "response", "y"})


def guess_target(free: list[Column], names: list[str], prefer_last: bool) -> Guess:
    """The column with a target's name. Failing that, the last one, with a warning."""
    numeric = [column for column in free if not column.is_text]
    if not numeric:
        raise InputError(
            "No column of numbers is left to be the label of a regression. Pick one with --label, "
            f"by position from 0 or by name: {listing(names)}."
        )
    named = [column for column in free if fold(column.name) in TARGET_NAMES]
    if len(named) > 1 or ("x" in map(fold, names) and named != free[-1:]):
        named = [column for column in named if fold(column.name) != "y"]  # It is a coordinate.
    if len(named) == 1:
        return Guess.of(named[0], "for its name")
    if len(free) == 1:
        return Guess.of(free[0], "the only one left")
    if named or free[-1].is_text:
        raise InputError(
            f"The label could be any of {listing([c.name for c in named or numeric])}. "
            "Say which with --label."
        )
    if prefer_last:
        return Guess.of(free[-1], "because Weka takes the last one")
    doubt = f"Took {free[-1]} as the label only because it is last. Say which it is with --label."
    return Guess.of(free[-1], "because it is last", doubt)


def refuse_words(label: Column) -> None:
    if label.is_text:
        example = quoted(label.cell(np.argmax(label.words)))
        raise InputError(
            f"A regression needs numbers, but its label, {label}, holds words such as {example}. "
            "Write them as plain numbers, or name another --label; if they are classes, leave out "
            "--task regress."
        )
