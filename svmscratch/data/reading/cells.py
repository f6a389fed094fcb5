"""Deciding whether one cell's text is a number, a missing value or a word, and converting it."""

import math
import re
from collections.abc import Iterable

from svmscratch.data.names import normalised
from svmscratch.errors import InputError, Option, Phrase

MISSING = frozenset({"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>"})
# What programs write where they have no value, such as <null>, \N, #DIV/0! or a lone point.
# These are not in MISSING, because in a column of words one of them may be a category.
PLACEHOLDER = re.compile(r"(?i)\W?(null|missing)\W?|\\N|#.+[!?]|[-.*\u2013\u2014]+")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    """A number with that decimal mark. Apostrophes or spaces may also group its thousands."""
    # The whole part is plain digits, or up to three digits and then groups of three.
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}'\u2019 \xa0\u202f][0-9]{{3}})+)"
    return re.compile(
        rf"[-+\u2212]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by decimal mark
# These tables turn such a number into text that `float` reads: no grouping, and an ASCII minus.
_GROUPING = dict.fromkeys("'\u2019 \xa0\u202f", "") | {"\u2212": "-"}
_PLAIN = {
    ".": str.maketrans(_GROUPING | {",": ""}),
    ",": str.maketrans(_GROUPING | {".": "", ",": "."}),
}


def clean(cell: str) -> str:
    """The cell without the spaces, visible or not, around it."""
    return cell.strip().strip("\u200b\ufeff").strip()


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_placeholder(cell: str) -> bool:
    return bool(PLACEHOLDER.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def is_word(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell))


def starts_as_a_number(cell: str) -> bool:
    """Whether it starts with a digit or a currency, as 5 kg, $20 and 2024-01-31 do."""
    return bool(re.match(r"[-+$€£¥₹]{0,2}\d", cell))


def to_number(cell: str, decimal: str) -> float:
    """The nearest float64, or NaN if the cell is not a number."""
    if not NUMBER[decimal].fullmatch(cell):
        return math.nan
    return float(cell.translate(_PLAIN[decimal]))


def comparable(name: str) -> str | float:
    """A column's name in a form for comparing, in which 400 and 400.0 are the same."""
    return to_number(name, ".") if NUMBER["."].fullmatch(name) else normalised(name)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells show, or None if none shows one. A tie goes to the point.

    A cell shows a mark if it is a number under that mark only: 1,5 does, but 15 and 1,500 do not.
    """
    points = 0
    commas = 0
    for cell in cells:
        with_point = NUMBER["."].fullmatch(cell)
        with_comma = NUMBER[","].fullmatch(cell)
        if with_point and not with_comma:
            points += 1
        elif with_comma and not with_point:
            commas += 1
    if points == commas == 0:
        return None
    return "." if points >= commas else ","


def refuse_ambiguous(place: str, cell: str, marks: str, likeliest: str = "point") -> None:
    """Refuse a cell in which one of `marks` could be the decimal mark or could group thousands."""
    has_mark = any(mark in cell for mark in marks)
    if has_mark and all(pattern.fullmatch(cell) for pattern in NUMBER.values()):
        raise InputError(
            f"{place}: {cell!r} is {to_number(cell, '.'):g} with ",
            Option("decimal", "point"),
            f" and {to_number(cell, ','):g} with ",
            Option("decimal", "comma"),
            ". Give one of those ",
            Phrase("options", "options"),
            ".",
            remedy={"decimal": likeliest},
        )
