"""What the text in one cell stands for: a number, a missing value, or a word."""

import re
from collections.abc import Iterable

from svmscratch.errors import InputError

MISSING = frozenset({"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>"})
# What programs write where they have no value, such as <null>, \N, #DIV/0! or a lone point.
# These are not in MISSING, because in a column of words one of them may be a category.
PLACEHOLDER = re.compile(r"(?i)\W?(null|missing)\W?|\\N|#.+[!?]|[-.*\u2013\u2014]+")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}'\u2019 \xa0\u202f][0-9]{{3}})+)"
    return re.compile(
        rf"[-+\u2212]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by decimal mark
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


def to_number(cell: str, decimal: str) -> float:
    """The nearest float64, or NaN if the cell is not a number."""
    return float(cell.translate(_PLAIN[decimal]) if NUMBER[decimal].fullmatch(cell) else "nan")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of the telling cells use: 1,5 tells, but 15 and 1,500 do not."""
    votes = [bool(NUMBER["."].fullmatch(c)) - bool(NUMBER[","].fullmatch(c)) for c in cells]
    return None if not any(votes) else "." if sum(votes) >= 0 else ","


def refuse_two_ways(place: str, cell: str, mark: str) -> None:
    """Refuse a cell in which `mark` could be the decimal mark or could group the thousands."""
    if mark in cell and all(pattern.fullmatch(cell) for pattern in NUMBER.values()):
        raise InputError(
            f"{place}: {cell!r} is {to_number(cell, '.'):g} with --decimal point and "
            f"{to_number(cell, ','):g} with --decimal comma. Give one of those flags."
        )
