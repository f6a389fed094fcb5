"""Detecting where a table starts in a file: which first rows are titles, and which is a header."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.data.names import LABEL_NAMES
from svmscratch.data.reading.cells import comparable, is_number, is_word, starts_as_a_number
from svmscratch.data.reading.header import is_header
from svmscratch.data.reading.table import Column, Table
from svmscratch.errors import InputError, Message, Option

SAMPLE_ROWS = 200  # The layout is detected from this many rows.


@dataclass(frozen=True)
class Row:
    number: int  # its first line, counting from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many of its cells are not empty."""
        return len(self.cells) - self.cells.count("")

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))


@dataclass(frozen=True)
class Expected:
    """What is known of a table before it is read, such as from a model's training file."""

    names: frozenset[str | float] = frozenset()  # those of its columns, made `comparable`
    words: frozenset[str | float] = frozenset()  # likewise, its categories and classes
    has_amounts: bool = False  # whether it has dates, or numbers with a unit
    columns: int = 0  # how many of its columns are needed
    delimiter: str = ""
    decimal: str = ""
    # Whether the column of that name must keep each cell's text, as the id 007 must.
    is_id: Callable[[str], bool] = lambda name: False

    def is_header(self, row: Row) -> bool:
        """Whether the row has all of the names, or most of several."""
        cells = [comparable(cell) for cell in row.cells if cell]
        found = len(self.names.intersection(cells))
        if self.names and found == len(self.names):
            return True
        return found > max(len(self.names) / 2, 1) and len(set(cells)) == len(cells)

    def is_data(self, row: Row) -> bool:
        """Whether the row has no name of a column, and at least half of its words are values."""
        words = [cell for cell in row.cells if is_word(cell)]
        if not words or (self.names | LABEL_NAMES).intersection(map(comparable, words)):
            return False
        values = [
            word
            for word in words
            if comparable(word) in self.words or (self.has_amounts and starts_as_a_number(word))
        ]
        return 2 * len(values) >= len(words)


@dataclass(frozen=True)
class Layout:
    """Where a table's data starts, and what its columns are called."""

    names: list[str]  # the header's cells, if there is one
    skipped: int  # the lines above the data, the header included
    sample: list[Row]  # the first rows of data
    notes: tuple[str, ...] = ()

    def table(self, columns: list[Column], rows: Array) -> Table:
        """A Table of those columns, each with a distinct name, and without the blank rows."""
        width = len(self.names) or usual_width(self.sample)
        blank = reduce(np.logical_and, (column.empty for column in columns))
        keep = ~blank
        for column in columns[width:]:
            if not column.empty.all():
                raise too_long(rows[np.argmin(column.empty)], width)
        by_name: dict[str, Column] = {}
        for j, column in enumerate(columns[:width]):
            given = " ".join(self.names[j].split()) if self.names else ""
            name = given or f"column {j}"
            while name in by_name:
                name += f" (column {j})"
            column = replace(column, name=name, named=bool(given))
            by_name[name] = column if keep.all() else column.take(keep)
        return Table(tuple(by_name.values()), rows[keep], bool(self.names), self.notes)


def detect(rows: list[Row], header: bool | None, skip: int | None, expected: Expected) -> Layout:
    """The layout of a file that starts with those rows. A setting that is None is detected."""
    if not rows:
        raise InputError("The file has no data. Give it a row for each point.")
    notes = []
    titles = _count_titles(rows) if skip is None else 0
    # A row that is known to belong to the table is no title.
    known = (i for i in range(titles) if expected.is_header(rows[i]) or expected.is_data(rows[i]))
    titles = next(known, titles)
    if titles:
        rows = rows[titles:]
        notes.append(decision_note(f"Skipped the text above row {rows[0].number}", "skip_rows"))
    first = rows[0]
    body = rows[1:]
    if header is None:
        header = expected.is_header(first)
        if not header and not expected.is_data(first):
            header = is_header(first.number, first.cells, [row.cells for row in body])
        if not header:
            notes.append(decision_note("Found no header, so columns go by position", "header"))
        elif first.has_number:
            notes.append(decision_note(f"Took row {first.number} as the header", "header"))
    if not header:
        return Layout([], first.number - 1, rows, tuple(notes))
    if not body:
        raise InputError(f"There is no data below row {first.number}. Add a row for each point.")
    return Layout(_names(first, body), body[0].number - 1, body, tuple(notes))


def decision_note(decision: str, keyword: str) -> Message:
    """A note of what was decided about a file, with the option that would decide it otherwise."""
    return Message(f"{decision} (", Option(keyword), " overrides this).")


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells in a row. A tie goes to the larger."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def too_long(row: int, width: int) -> InputError:
    """The error for a row that has more cells than the table has columns."""
    return InputError(
        f"Row {row} has more than the table's {width} values. Put quotes round any value that "
        "holds the delimiter; or, if the layout was misjudged, give ",
        Option("delimiter"),
        " or ",
        Option("skip_rows"),
        ".",
    )


def _count_titles(rows: list[Row]) -> int:
    """How many rows of titles and comments lie above the table.

    Each row is compared with the one below it, and the first that is not a title starts the table.
    """
    median_filled = sorted(row.filled for row in rows)[len(rows) // 2]
    first_cells = Counter(row.cells[0] for row in rows)
    for i, (row, below) in enumerate(pairwise(rows)):
        first_cell = row.cells[0]
        if first_cell.startswith("#"):
            # It is a comment, unless it is a header such as numpy.savetxt writes.
            is_title = below.cells[0].startswith("#") or not _could_be_header_of(row, below)
        elif is_number(first_cell) or (first_cell and first_cells[first_cell] > 1):
            is_title = False  # It is a row of data, though its other values may be missing.
        elif _could_be_header_of(row, below) and len(below.cells) > 2:
            # It is the header, unless it is one word that was padded out to the table's width.
            is_title = row.filled == 1
        elif not below.has_number and below.filled >= median_filled - 1:
            # The row below looks like the header, so a shorter row is a title. In a table with no
            # numbers every row looks like that, so there only a single cell counts as a title.
            is_title = row.filled < below.filled and (row.filled == 1 or rows[-1].has_number)
        else:
            is_title = _is_much_shorter(row, median_filled)
        if not is_title:
            return i
    return 0


def _could_be_header_of(row: Row, below: Row) -> bool:
    """Whether the row below has numbers, and this row has a name for each of its cells."""
    return below.has_number and len(_names(row, [below])) == len(below.cells)


def _is_much_shorter(row: Row, median_filled: int) -> bool:
    """Whether the row has too few values to belong to a table with that many in a typical row."""
    if median_filled <= 2 and len(row.cells) > 1:  # One missing value could explain it.
        return False
    at_most_half = 2 * row.filled <= median_filled
    return at_most_half and (row.filled == 1 or len(row.cells) < median_filled)


def _names(header: Row, body: list[Row]) -> list[str]:
    """The names in a header, without a leading #, and lined up with the columns below."""
    names = list(header.cells)
    if names[0] == "#" and len(names) > usual_width(body):
        del names[0]
    elif names[0].startswith("# "):
        names[0] = names[0][2:]
    # R's write.table gives the column of row names no cell in the header.
    one_short = all(len(row.cells) == len(names) + 1 and row.cells[-1] for row in body)
    if one_short and _could_be_row_names([row.cells[0] for row in body]):
        return ["", *names]
    return names


def _could_be_row_names(column: list[str]) -> bool:
    all_different = len(set(column)) == len(column)
    return all_different and all(cell.isdecimal() or is_word(cell) for cell in column)
