"""Telling a column that only names the rows. Its name and its values must both say so."""

import re

import numpy as np

from svmscratch.data.names import words_of
from svmscratch.data.reading.table import Column

# What tables have a row for, and the words for the mark that each such thing is given.
THING = (
    "account|case|client|cust|customer|emp|employee|instance|item|member|obs|observation|order|"
    "participant|passenger|patient|person|record|roll|row|sample|seq|sequence|serial|"
    "student|subject|transaction|user"
)
MARK = "code|code number|id|index|name|nbr|no|nr|num|number"
# Such as 'crate id', 'id number', 'sample code number' and 'sl no', as `words_of` spells them.
ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)( ({MARK}))?|id .*|({THING}) ?({MARK})|"
    r"s[lr]? ?no|index|idx|row|row ?names|#|unnamed( \d+)*"
)
# These name a measurement as often as an id: NO is a gas.
VAGUE_NAME = re.compile(rf"{MARK}|{THING}")
FEW_ROWS = 8  # So few could count 1, 2, 3, ... by chance.
FEWEST_NAMELESS_ROWS = 50  # No measurement counts that far, in order, from 0 or 1.
LEAST_SERIAL = 10_000  # Whole numbers below this are as likely to be measured.


def is_id(column: Column, is_first: bool, has_header: bool) -> bool:
    """Whether the name and the values agree. The vaguer the name, the plainer they must be."""
    if not has_header:  # No name can disagree, so values that leave no doubt are enough.
        numbers = column.numbers
        counts = is_first and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        return bool(counts) and len(numbers) >= FEWEST_NAMELESS_ROWS
    if not column.is_discrete:
        return False
    name = words_of(column.name)
    if not column.named or name.startswith("unnamed"):  # pandas' index repeats in joined frames.
        return is_first or bool(column.named and ID_NAME.fullmatch(name))
    if name_says_so(column.name):
        return _mostly_distinct(column)
    vague = bool(VAGUE_NAME.fullmatch(name)) and len(column.numbers) > FEW_ROWS
    return vague and (_counts(column) or _all_different_words(column))


def name_says_so(name: str) -> bool:
    return name in ("No", "No.", "no.") or bool(ID_NAME.fullmatch(words_of(name)))


def left_out(column: Column) -> str:
    return f"Left out {column}, which names the rows (--columns can keep it)."


def doubts(column: Column, position: int, is_first: bool) -> list[str]:
    """A warning about a feature that looks like an id in one way only, or else nothing."""
    enough_rows = len(column.numbers) >= FEW_ROWS
    if column.named and name_says_so(column.name):
        sign = "its name is an id's, though its values are not"
    elif enough_rows and _counts(column):
        sign = "it counts up by one, as row numbers do"
    elif enough_rows and _all_different_words(column):
        sign = "nearly every row has a word of its own"
    elif _has_serial_numbers(column, is_first, enough_rows):
        sign = "it holds whole numbers that seldom repeat"
    else:
        return []
    return [
        f"Kept {column} as a feature, but {sign}. If it is an id, leave it out with "
        f"--ignore {position}."
    ]


def _mostly_distinct(column: Column) -> bool:
    """Real ids repeat now and then, as when a patient gives two samples."""
    return 2 * len(column.distinct) > (~column.missing).sum()


def _counts(column: Column) -> bool:
    """Whether it runs through consecutive whole numbers, in any order and with a few left out."""
    if column.is_text or not column.is_discrete:
        return False
    n, values = len(column.numbers), column.distinct
    return len(values) == n and bool(values[-1] < values[0] + 1.1 * n - 1)


def _has_serial_numbers(column: Column, is_first: bool, enough_rows: bool) -> bool:
    """Prices and populations are large too, so it takes one more sign: a name, place or length."""
    if column.is_text or not column.is_discrete or not _mostly_distinct(column):
        return False
    if VAGUE_NAME.fullmatch(words_of(column.name)):
        return True
    least, most = column.distinct[[0, -1]]
    one_length = least >= 10 * LEAST_SERIAL and len(f"{least:.0f}") == len(f"{most:.0f}")
    large = enough_rows and np.median(column.distinct) >= LEAST_SERIAL
    return bool(large and (is_first or not column.named or one_length))


def _all_different_words(column: Column) -> bool:
    return column.is_text and len(column.distinct) > 0.9 * len(column.numbers)
