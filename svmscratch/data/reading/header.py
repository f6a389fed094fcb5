"""Deciding whether a table's first row names its columns, or is data like the rows below it."""

import re
from collections.abc import Callable

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import quoted
from svmscratch.data.names import LABEL_NAMES, normalised
from svmscratch.data.reading.cells import (
    decimal_mark,
    is_number,
    is_word,
    starts_as_a_number,
    to_number,
)
from svmscratch.errors import InputError, Option

ROWS_PER_CATEGORY = 5  # A column with more rows than this for each distinct word holds categories.
FEWEST_ROWS = 5  # Fewer rows than this do not show what is usual in a column.
COLUMNS_EXAMINED = 200
LONG_RUN = 8  # So many numbers are not in order by chance.
EVEN_RUN = 5  # Nor are so many evenly spaced.

Cells = list[str]


def is_header(number: int, first: Cells, body: list[Cells]) -> bool:
    """Whether the row with that number is unlike those below. A doubt raises InputError."""
    has_number = any(map(is_number, first))
    if not has_number and (not body or any(any(map(is_number, row)) for row in body)):
        # It holds names, unless it is a row of data whose numbers are missing.
        return _has_word_not_seen_below(first, body)
    if not body:
        return False

    columns = [[row[j] for row in body if j < len(row)] for j in range(len(first))]
    out_of_place = []  # the first row's words that stand above numbers, or above a few other words
    a_word_recurs = False
    has_new_word = False  # whether one is above other words that repeat, and is not among them
    for cell, column in zip(first, columns, strict=True):
        if not is_word(cell):
            continue
        distinct = set(map(normalised, column))
        if normalised(cell) in distinct or _is_written_alike(cell, column):
            a_word_recurs = True
        elif normalised(cell) in LABEL_NAMES:
            return True
        elif _mostly_numbers(column) or len(column) > ROWS_PER_CATEGORY * len(distinct):
            out_of_place.append(cell)
        elif len(distinct) < len(column):
            has_new_word = True
    if not has_number:
        return not a_word_recurs

    has_name = bool(out_of_place) or not first[0]
    # By default pandas names the columns 0, 1, 2. It takes one more sign to tell those from data.
    counted = _counted_from_0([cell for cell in first if is_number(cell)])
    if counted > 1:
        has_fractions = any(map(_has_fraction, columns))
        if has_name or (counted > 2 and not a_word_recurs and has_fractions):
            return True

    top, below = _numbers(first, body)
    is_far = _is_far(top, below)
    is_long_run = len(top) >= LONG_RUN and _only_the_top(_in_order, top, below)
    # Columns may be named by wavelength, by year or by count. That takes two signs as well.
    if len(top) > 1 and _in_order(top) and not a_word_recurs:
        signs = [has_name or (has_new_word and len(top) > 2), is_far, is_long_run]
        if len(top) > 2:
            signs += [_only_the_top(_evenly_spaced, top, below), _is_rounder(top, below)]
        if sum(signs) >= 2:
            return True
    if out_of_place:
        word = out_of_place[0]
        cause = f"it has numbers, and also {quoted(word)} in column {first.index(word)}"
        raise _doubt(number, cause)
    is_even_run = len(top) >= EVEN_RUN and _only_the_top(_evenly_spaced, top, below)
    is_in_order = is_long_run or is_even_run or counted >= EVEN_RUN - 1
    if len(top) > 2 and not a_word_recurs and (is_far or is_in_order):
        cause = "its numbers are in order" if is_in_order else "its numbers are far off"
        raise _doubt(number, cause)
    return False


def _doubt(number: int, cause: str) -> InputError:
    return InputError(
        f"Row {number} could be a header or data: {cause}, unlike the rows below. Say which with ",
        Option("header", True),
        " or ",
        Option("header", False),
        ".",
        remedy={"header": True},  # To lose a row does less harm than to learn from a header.
    )


def _counted_from_0(numbers: Cells) -> int:
    """How many numbers count 0, 1, 2 and so on. One more 0, a joined label's name, may follow."""
    if len(numbers) > EVEN_RUN - 1 and numbers[-1] == "0":
        numbers = numbers[:-1]
    return len(numbers) if numbers == list(map(str, range(len(numbers)))) else 0


def _numbers(first: Cells, body: list[Cells]) -> tuple[Array, Array]:
    """The first row's numbers, and a matrix of those below them. Without enough rows, none."""
    places = [j for j, cell in enumerate(first) if is_number(cell)][:COLUMNS_EXAMINED]
    rows = [[row[j] for j in places] for row in (first, *body) if len(row) > places[-1]]
    if len(rows) <= FEWEST_ROWS:
        return np.zeros(0), np.zeros((1, 0))
    mark = decimal_mark(cell for row in rows[:FEWEST_ROWS] for cell in row) or "."
    numbers = np.array([[to_number(cell, mark) for cell in row] for row in rows])
    return numbers[0], numbers[1:]


def _only_the_top(holds: Callable[[Array], bool], top: Array, below: Array) -> bool:
    """Whether that holds for the first row, and for under a tenth of the others."""
    return holds(top) and sum(map(holds, below)) < len(below) / 10


def _in_order(numbers: Array) -> bool:
    return bool((numbers[:-1] < numbers[1:]).all() or (numbers[:-1] > numbers[1:]).all())


def _evenly_spaced(numbers: Array) -> bool:
    with np.errstate(all="ignore"):
        steps = np.diff(numbers)
        return bool(np.ptp(steps) < 0.01 * abs(steps[0]))


def _is_far(top: Array, below: Array) -> bool:
    """Whether most of the numbers are further from their columns' ranges than those are wide."""
    with np.errstate(all="ignore"):
        least = np.fmin.reduce(below)
        most = np.fmax.reduce(below)
        is_far = np.maximum(least - top, top - most) > most - least
    return 2 * int(is_far.sum()) > len(top)


def _is_rounder(top: Array, below: Array) -> bool:
    """Whether they are whole numbers, above numbers that nearly all have a fraction."""
    return bool((np.floor(top) == top).all() and (np.floor(below) < below).mean() > 0.7)


def _has_word_not_seen_below(first: Cells, body: list[Cells]) -> bool:
    """Whether some word of the first row is not repeated in its column by the rows of data."""
    repeated = set()
    for row in body:
        if any(map(is_number, row)):
            repeated |= {above for above, cell in zip(first, row, strict=False) if above == cell}
    return any(is_word(cell) and cell not in repeated for cell in first)


def _is_written_alike(cell: str, column: Cells) -> bool:
    """Whether it is an amount or a date, and differs only in its digits from most cells below."""
    if not starts_as_a_number(cell):
        return False
    shapes = [re.sub(r"[\d.,]+", "0", text) for text in (cell, *column)]
    return 2 * shapes[1:].count(shapes[0]) > len(column)


def _mostly_numbers(column: Cells) -> bool:
    numbers = [cell for cell in column if is_number(cell)]
    return 2 * len(numbers) > len(column)


def _has_fraction(column: Cells) -> bool:
    """Whether some cell is a number that is not written as an integer."""
    return any(is_number(cell) and not cell.lstrip("-").isdecimal() for cell in column)
