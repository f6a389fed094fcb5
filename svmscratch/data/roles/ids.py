"""Detecting a column of ids, which identify the rows and must not be used as a feature.

A column is left out if both its name and its values look like an id's. If only one of them does,
it is kept with a warning.
"""

import re

import numpy as np

from svmscratch.data.names import words_of
from svmscratch.data.reading.table import Column
from svmscratch.errors import Message, Option, Phrase

# The things that a table may have a row for, and the words for what identifies one of them.
THING = (
    "account|case|client|cust|customer|emp|employee|instance|item|member|obs|observation|order|"
    "participant|passenger|patient|person|record|roll|row|sample|seq|sequence|serial|"
    "student|subject|transaction|user"
)
ID_WORD = "code|code number|id|index|name|nbr|no|nr|num|number"
# Such as 'crate id', 'id number', 'sample code number' and 'sl no', as `words_of` spells them.
ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)( ({ID_WORD}))?|id .*|({THING}) ?({ID_WORD})|"
    r"s[lr]? ?no|index|idx|row|row ?names|#|unnamed( \d+)*"
)
# These name a measurement as often as an id: NO is a gas.
VAGUE_NAME = re.compile(rf"{ID_WORD}|{THING}")
BY_GROUP = Phrase("train by group", Option("group"))
FEW_ROWS = 8  # So few rows could hold 1, 2, 3, ... by chance.
# Without a header, the first column is taken for ids only if it counts up by one, from 0 or 1,
# through at least this many rows. No measurement does that.
FEWEST_NAMELESS_ROWS = 50
LEAST_SERIAL = 10_000  # Whole numbers below this are as likely to be measured as to be ids.


def is_id(column: Column, is_first: bool, has_header: bool) -> bool:
    """Whether the column holds ids. The vaguer its name, the more its values must show it."""
    if not has_header:  # No name can disagree, so values that leave no doubt are enough.
        numbers = column.numbers
        counts_up = is_first and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        return bool(counts_up) and len(numbers) >= FEWEST_NAMELESS_ROWS
    if not column.is_discrete:
        return False
    name = words_of(column.name)
    if not column.named or name.startswith("unnamed"):
        # This is how pandas writes its index. Its values may repeat, as they do in joined frames.
        return is_first or bool(column.named and ID_NAME.fullmatch(name))
    if is_id_name(column.name):
        return _mostly_distinct(column)
    if not VAGUE_NAME.fullmatch(name) or len(column.numbers) <= FEW_ROWS:
        return False
    return _is_consecutive(column) or _all_different_words(column)


def is_id_name(name: str) -> bool:
    return name in ("No", "No.", "no.") or bool(ID_NAME.fullmatch(words_of(name)))


def names_the_rows(column: Column) -> bool:
    """Whether it is an id with a name of its own, which an index that pandas or R wrote lacks."""
    has_name = column.named and not words_of(column.name).startswith("unnamed")
    return has_name and not column.missing.any() and is_id(column, is_first=False, has_header=True)


def may_be_id_name(name: str) -> bool:
    return is_id_name(name) or bool(VAGUE_NAME.fullmatch(words_of(name)))


def left_out_note(column: Column) -> Message:
    return Message(
        f"Left out {column}, which names the rows (", Option("columns"), " can keep it)."
    )


def warnings_about(column: Column, position: int, is_first: bool) -> list[str]:
    """A warning if the feature looks like an id by its name or by its values, or else none."""
    enough_rows = len(column.numbers) >= FEW_ROWS
    if column.named and is_id_name(column.name):
        evidence = "its name is an id's, though its values are not"
    elif enough_rows and _is_consecutive(column):
        evidence = "it counts up by one, as row numbers do"
    elif _has_serial_numbers(column, is_first, enough_rows):
        evidence = "it holds whole numbers that seldom repeat"
    else:
        return []
    start = f"Kept {column} as a feature, but {evidence}. If it is an id, leave it out with "
    end = Message(".")
    if not _mostly_distinct(column):
        end = Message(
            ". If it tells whose rows these are, ", BY_GROUP, " also keeps them in one fold."
        )
    return [Message(start, Option("ignore", position), end)]


def _mostly_distinct(column: Column) -> bool:
    """Whether over half of the values differ. Ids may repeat, as for a patient with two samples."""
    return 2 * len(column.distinct) > int(np.count_nonzero(~column.missing))


def _is_consecutive(column: Column) -> bool:
    """Whether it runs through consecutive whole numbers, in any order and with a few left out."""
    if column.is_text or not column.is_discrete:
        return False
    n = len(column.numbers)
    values = column.distinct
    longest_run = 1.1 * n  # Up to a tenth more whole numbers than rows may lie in its range.
    return len(values) == n and bool(values[-1] < values[0] + longest_run - 1)


def _has_serial_numbers(column: Column, is_first: bool, enough_rows: bool) -> bool:
    """Whether it holds whole numbers that seldom repeat, and are vaguely named or are large.

    Prices and populations are large too. So large numbers must also come first in the table, have
    no name, or all have the same number of digits.
    """
    if column.is_text or not column.is_discrete or not _mostly_distinct(column):
        return False
    if VAGUE_NAME.fullmatch(words_of(column.name)):
        return True
    least, most = column.distinct[[0, -1]]
    same_length = least >= 10 * LEAST_SERIAL and len(f"{least:.0f}") == len(f"{most:.0f}")
    large = enough_rows and np.median(column.distinct) >= LEAST_SERIAL
    return bool(large and (is_first or not column.named or same_length))


def _all_different_words(column: Column) -> bool:
    """Whether nearly every row has a word of its own."""
    return column.is_text and len(column.distinct) > 0.9 * len(column.numbers)
