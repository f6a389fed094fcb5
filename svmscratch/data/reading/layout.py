"""Finding the table in delimited text, from its first lines: delimiter, first row and header."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from svmscratch.data.names import fold, quoted
from svmscratch.data.reading.cells import clean, is_number, is_word
from svmscratch.data.reading.roles import LABEL_NAMES
from svmscratch.errors import InputError, TooLargeError

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# The layout is judged from this many lines, or from fewer (but enough) if they are very long.
SAMPLE_LINES, SAMPLE_BYTES, ENOUGH_LINES = 200, 100_000, 20
MAX_COLUMNS = 500_000


@dataclass(frozen=True)
class Row:
    number: int  # its last line, counting from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))


@dataclass(frozen=True)
class Layout:
    delimiter: str  # " " stands for any run of spaces and tabs
    names: list[str] | None  # the header's cells
    skipped: int  # the lines above the data, the header included
    usual_width: int
    sample: list[Row]  # the first rows of data
    notes: list[str]


def detect(text: bytes, delimiter: str | None, header: bool | None, skip: int | None) -> Layout:
    lines = _first_lines(text, skip or 0)
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0])):  # Excel's own hint
        delimiter, lines[0] = delimiter or hint[1], "\n"
    delimiter = _guess_delimiter(lines) if delimiter is None else _checked(delimiter)
    rows = _split(lines, delimiter)
    if not rows:
        raise InputError("The file has no data. Give it a row for each point.")

    notes = []
    if skip is None and (titles := _count_titles(rows)):
        rows = rows[titles:]
        notes.append(f"Skipped the text above row {rows[0].number} (--skip-rows overrides this).")
    if header is None and not (header := _is_header(rows[0], rows[1:])):
        notes.append("Found no header, so columns go by position (--header overrides this).")
    if not header:
        return Layout(delimiter, None, rows[0].number - 1, _usual_width(rows), rows, notes)
    if len(rows) == 1:
        raise InputError(f"There is no data below row {rows[0].number}. Add a row for each point.")
    names, width = _names(rows[0], rows[1:]), _usual_width(rows[1:])
    return Layout(delimiter, names, rows[0].number, width, rows[1:], notes)


def _first_lines(text: bytes, skip: int) -> list[str]:
    lines, count, size = [], 0, 0
    for i, line in enumerate(io.BytesIO(text)):
        if i < skip or not line.strip(b",; \t\r\n"):
            lines.append("\n")
            continue
        if len(line) > MAX_COLUMNS:
            _refuse_too_wide(line)
        lines.append(line.decode())
        count, size = count + 1, size + len(line)
        if count >= SAMPLE_LINES or (count >= ENOUGH_LINES and size > SAMPLE_BYTES):
            break
    return lines


def _refuse_too_wide(line: bytes) -> None:
    gaps = max(*map(line.count, b",;\t|"), len(line.split(maxsplit=MAX_COLUMNS)) - 1)
    if gaps >= MAX_COLUMNS:
        raise TooLargeError(
            f"The table is over the limit of {MAX_COLUMNS:,} columns. Save it as npz, or in "
            "LIBSVM's format."
        )


def _checked(delimiter: str) -> str:
    delimiter = SPELLED.get(delimiter, delimiter)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter must be one character, tab or space, not {delimiter!r}.")
    return delimiter


def _split(lines: list[str], delimiter: str) -> list[Row]:
    """The rows that are not blank."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, list(map(clean, cells))) for cells in reader]
    except csv.Error:
        raise InputError(
            f"Row {reader.line_num} has a very long cell. Check its quotes, or give --delimiter."
        ) from None
    return [row for row in rows if row.filled]


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _guess_delimiter(lines: list[str]) -> str:
    """The one that gives rows of equal length, and numbers. Spaces are the last resort."""

    def score(delimiter: str) -> float:
        try:
            rows = _split(lines, delimiter) if any(delimiter in line for line in lines) else []
        except InputError:
            return 0.0
        rows = [row for row in rows if not row.cells[0].startswith("#")] or rows
        split = [row for row in rows if len(row.cells) > 1]
        if 2 * len(split) < len(rows) or not split:
            return 0.0
        width = _usual_width(split)
        regular = sum(len(row.cells) == width for row in split) / len(rows)
        cells = [cell for row in split[-ENOUGH_LINES:] for cell in row.cells[:100]]
        return regular + 2 * sum(map(is_number, cells)) / len(cells)

    scores = {delimiter: score(delimiter) for delimiter in ";\t|,"}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else " "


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
    if names[0] == "#" and len(names) > _usual_width(body):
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
