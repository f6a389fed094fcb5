"""Reading numbers that are written with a currency, a percent sign or a unit: $1,200, 12%, 5 kg."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from svmscratch.data.reading import cells
from svmscratch.data.reading.table import Column

CURRENCY = r"[A-Z]{0,2}[$€£¥₹]"
WITH_UNIT = re.compile(
    rf"(?P<sign>[-+\u2212]?)(?:(?P<before>{CURRENCY})\s?)?(?P<digits>[-\u2212]?[\d.,'\s]*\d)"
    rf"\s?(?P<after>%|{CURRENCY}|°?[^\W\d_][^\W\d]{{0,9}}(?:/[^\W\d]{{1,5}})?)?"
)
LEAST_SHARE = 0.9  # This share of a column's different words must have the same unit.
WORDS_TRIED = 200
POINT_CURRENCIES = ("$", "£", "¥", "₹")  # Beside these, 1,200 is always over a thousand.


def unit_of(column: Column) -> str:
    """The unit that a column of words writes with its numbers, or nothing if they are not such."""
    if not column.is_text or column.declared:
        return ""
    words = list(filter(cells.is_word, column.texts[:WORDS_TRIED]))
    units = Counter(_split(word)[1] for word in words)
    for unit, count in units.most_common(1):
        if count >= LEAST_SHARE * len(words):
            return unit
    return ""


def in_unit(column: Column, unit: str, decimal: str) -> Column:
    """The column with the numbers of its cells in that unit. A percentage becomes a fraction.

    `decimal` is the table's decimal mark, if its other columns showed it.
    """
    if not unit:
        return column
    numbers = column.numbers
    if unit == "%":  # Beside 12%, a plain 0.15 is a fraction, but a plain 15 could be either.
        numbers = np.where(abs(numbers) < 1, numbers, np.nan)
    column = column.with_texts()
    digits = [digits if found == unit else "" for digits, found in map(_split, column.texts)]
    mark = cells.decimal_mark(digits) or ("." if unit in POINT_CURRENCIES else decimal)
    if not mark:
        for text in digits:
            cells.refuse_ambiguous(f"In {column}", text, ",.")
    values = np.array([cells.to_number(text, mark or ".") for text in digits])[column.codes]
    if unit == "%":
        values /= 100
    return replace(column, numbers=np.where(np.isnan(values), numbers, values), unit=unit)


def _split(cell: str) -> tuple[str, str]:
    """The number in a cell, and its unit. Both are empty if it is not a number with one unit."""
    found = WITH_UNIT.fullmatch(cell)
    if found is None or bool(found["before"]) == bool(found["after"]):
        return "", ""
    digits = found["sign"] + found["digits"]
    return (digits, found["before"] or found["after"]) if cells.is_number(digits) else ("", "")
