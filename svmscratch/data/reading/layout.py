"""Finding the table among a file's first rows: the titles above it, and its header."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import quoted
from svmscratch.data.names import LABEL_NAMES, fold
from svmscratch.data.reading.cells import is_number, is_word
from svmscratch.data.reading.table import Column, Table
from svmscratch.errors import InputError

SAMPLE_ROWS = 200  # The layout is judged from this many.


@dataclass(frozen=True)
class Row:
    number: int  # its first line, counting from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))


@dataclass(frozen=True)
class Layout:
    names: list[str]  # the header's cells, if there is one
    skipped: int  # the lines above the data, the header included
    sample: list[Row]  # the first rows of data
    notes: tuple[str, ...] = ()

    def table(self, columns: list[Column], rows: Array) -> Table:
        """Those columns under their names, without the blank rows."""
        width = len(self.names) or usual_width(self.sample)
        keep = ~reduce(np.logical_and, (column.empty for column in columns))
        for column in columns[width:]:
            if not column.empty.all():
                raise too_long(rows[np.argmin(column.empty)], width)
        named: dict[str, Column] = {}
        for j, column in enumerate(columns[:width]):
            given = " ".join(self.names[j].split()) if self.names else ""
            name = given or f"column {j}"
            while name in named:
                name += f" (column {j})"
            column = replace(column, name=name, named=bool(given))
            named[name] = column if keep.all() else column.take(keep)
        return Table(tuple(named.values()), rows[keep], bool(self.names), self.notes)


def detect(rows: list[Row], header: bool | None, skip: int | None) -> Layout:
    if not rows:
        raise InputError("The file has no data. Give it a row for each point.")
    notes = []
    if skip is None and (titles := _count_titles(rows)):
        rows = rows[titles:]
        notes.append(f"Skipped the text above row {rows[0].number} (--skip-rows overrides this).")
    if header is None and not (header := _is_header(rows[0], rows[1:])):
        notes.append("Found no header, so columns go by position (--header overrides this).")
    if not header:
        return Layout([], rows[0].number - 1, rows, tuple(notes))
    if len(rows) == 1:
        raise InputError(f"There is no data below row {rows[0].number}. Add a row for each point.")
    return Layout(_names(rows[0], rows[1:]), rows[1].number - 1, rows[1:], tuple(notes))


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def too_long(row: int, width: int) -> InputError:
    return InputError(
        f"Row {row} has more than the table's {width} values. Put quotes round any value that "
        "holds the delimiter; or, if the layout was misjudged, give --delimiter or --skip-rows."
    )


def _count_titles(rows: list[Row]) -> int:
    """How many rows of titles and comments lie above the table."""
    usual = sorted(row.filled for row in rows)[len(rows) // 2]
    starts = Counter(row.cells[0] for row in rows)
    for i, row in enumerate(rows[:-1]):
        below = rows[i + 1]
        if row.cells[0].startswith("#"):  # a comment, unless it is a header like numpy.savetxt's
            is_title = not below.has_number or len(_names(row, [below])) != len(below.cells)
            is_title |= below.cells[0].startswith("#")
        elif is_number(row.cells[0]) or (row.cells[0] and starts[row.cells[0]] > 1):
            is_title = False  # a row of data, though its other values may be missing
        elif below.has_number and len(_names(row, [below])) == len(below.cells) > 2:
            is_title = row.filled == 1
        elif not below.has_number and below.filled >= usual - 1:  # the header is still to come
            is_title = row.filled < below.filled and (row.filled == 1 or rows[-1].has_number)
        else:
            is_title = 2 * row.filled <= usual and (row.filled == 1 or len(row.cells) < usual)
            is_title &= usual > 2 or len(row.cells) == 1
        if not is_title:
            return i
    return 0


def _names(header: Row, body: list[Row]) -> list[str]:
    names = list(header.cells)
    if names[0] == "#" and len(names) > usual_width(body):
        del names[0]
    elif names[0].startswith("# "):
        names[0] = names[0][2:]
    # R's write.table gives the column of row names no cell in the header.
    one_short = all(len(row.cells) == len(names) + 1 and row.cells[-1] for row in body)
    if one_short and len({row.cells[0] for row in body}) == len(body):
        first = [row.cells[0] for row in body]
        if all(cell.isdecimal() or is_word(cell) for cell in first):
            return ["", *names]
    return names


def _is_header(first: Row, body: list[Row]) -> bool:
    """Whether the first row is unlike the rows below it. Doubt is an error."""
    if not first.has_number and (not body or any(row.has_number for row in body)):
        # Names, unless it is a row of data that has lost its numbers: its words recur below.
        pairs = [zip(first.cells, row.cells, strict=False) for row in body if row.has_number]
        seen = {above for pair in pairs for above, cell in pair if above == cell}
        return any(is_word(cell) and cell not in seen for cell in first.cells)
    if not body:
        return False
    below = [[row.cells[j] for row in body if j < len(row.cells)] for j in range(len(first.cells))]
    strangers, recurring = [], 0
    for cell, column in zip(first.cells, below, strict=True):
        distinct = set(map(fold, column)) if is_word(cell) else None
        if distinct is None:
            continue
        if fold(cell) in distinct:
            recurring += 1
        elif fold(cell) in LABEL_NAMES:
            return True
        elif 2 * sum(map(is_number, column)) > len(column) or len(column) > 5 * len(distinct):
            strangers.append(cell)
    if not first.has_number:
        return not recurring

    numbers = [cell for cell in first.cells if is_number(cell)]
    if len(numbers) > 1 and numbers == list(map(str, range(len(numbers)))):  # pandas' names
        fractions = any(is_number(c) and not c.lstrip("-").isdecimal() for b in below for c in b)
        if strangers or not first.cells[0] or (fractions and len(numbers) > 2 and not recurring):
            return True
    if strangers:
        raise InputError(
            f"Row {first.number} could be a header or data: it has numbers, and also "
            f"{quoted(strangers[0])} in column {first.cells.index(strangers[0])}, unlike the rows "
            "below. Say which with --header or --no-header."
        )
    return False
