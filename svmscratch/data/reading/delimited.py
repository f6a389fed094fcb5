"""Reading delimited text, such as CSV, into a Table.

The delimiter, the header and the decimal mark are detected from the first lines, and then pandas
parses the whole file.
"""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from svmscratch._utils.wording import quoted
from svmscratch.data.reading import cells
from svmscratch.data.reading.layout import (
    SAMPLE_ROWS,
    Expected,
    Layout,
    Row,
    detect,
    too_long,
    usual_width,
)
from svmscratch.data.reading.table import MAX_CELLS, Column, Table
from svmscratch.errors import InputError, Option, TooLargeError

DELIMITER_NAMES = {";": "semicolon", "\t": "tab", "|": "bar", ",": "comma", " ": "space"}
DELIMITER_BY_NAME = {name: mark for mark, name in DELIMITER_NAMES.items()} | {"\\t": "\t"}
NO_DELIMITER = "\x1f"  # No text has this control character, so it leaves each line whole.
MAX_COLUMNS = 500_000  # Each column is a Python object, so a wider table is slow to read.
# In the sample of first lines, a long line counts as one more row for each LONG_LINE characters, up
# to MOST_ROWS_PER_LINE. That keeps the sample of a wide table small.
LONG_LINE = 500
MOST_ROWS_PER_LINE = 10
CELLS_FOR_DECIMAL_MARK = 200  # The mark is first sought in this many cells of each sampled row.
# A delimiter is scored on the first cells of the sample's last rows, which lie below any titles.
SCORED_ROWS = 20
SCORED_CELLS = 100


def parse(
    text: str,
    delimiter: str | None,
    header: bool | None,
    skip: int | None,
    decimal: str | None,
    expected: Expected,
) -> Table:
    """The table in the text. Each setting that is None is detected."""
    lines = first_lines(text, skip or 0)
    excel_hint = re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0])
    if excel_hint:
        delimiter = delimiter or excel_hint[1]
        lines[0] = "\n"
    if delimiter is not None:
        delimiter = _checked_delimiter(delimiter)
    elif _is_one_column(lines, decimal, expected):
        delimiter = NO_DELIMITER
    else:
        delimiter = guess_delimiter(lines)
    layout = detect(split(lines, delimiter), header, skip, expected)
    ids = [j for j, name in enumerate(layout.names) if expected.is_id(name)]

    sampled_cells = (cell for row in layout.sample for cell in row.cells[:CELLS_FOR_DECIMAL_MARK])
    decimal = decimal or cells.decimal_mark(sampled_cells)
    table = read(text, layout, delimiter, decimal or ".", ids)
    if decimal is None:  # The first rows did not show the mark, but a later one may.
        decimal = cells.decimal_mark(cell for column in table.columns for cell in column.texts)
        if decimal is None and delimiter in (expected.delimiter, NO_DELIMITER):
            decimal = expected.decimal or None
        if decimal is None:
            _refuse_ambiguous_commas(table, delimiter)
            if delimiter == ";":
                _refuse_ambiguous_points(table, layout.sample)
        elif decimal == ",":
            table = read(text, layout, delimiter, decimal, ids)
    table = replace(table, delimiter=delimiter, decimal=decimal or "")
    if delimiter in (",", NO_DELIMITER) and decimal != ",":
        return table
    return replace(table, notes=(_dialect_note(delimiter, decimal), *table.notes))


def _is_one_column(lines: list[str], decimal: str | None, expected: Expected) -> bool:
    """Whether each line is one value, though it may hold a space or a decimal comma."""
    filled = [line.strip() for line in lines if line.strip()]
    if not filled:
        return False
    first = filled[0]
    if expected.names == {cells.comparable(first.strip('"'))}:
        return True
    if expected.columns == 1 and not any(re.search(r"[,;\t|]|\d +[-\d]", line) for line in filled):
        return True

    has_title = cells.is_word(first) and not re.search(r"[,;\t|]", first)
    body = filled[1:] if has_title else filled
    are_numbers = all(cells.NUMBER[","].fullmatch(line) or cells.is_missing(line) for line in body)
    if not are_numbers or not any("," in line for line in body):
        return False
    if decimal is None and expected.columns == 1:
        decimal = expected.decimal or None
    if decimal is None and has_title:
        raise InputError(
            f"Below {quoted(first)} there could be one column with decimal commas, or two of whole "
            "numbers. Say which with ",
            Option("decimal", "comma"),
            " or ",
            Option("delimiter", "comma"),
            ".",
            remedy={"decimal": "comma"},
        )
    return decimal == ","


def _checked_delimiter(given: str) -> str:
    """The character, whether it was given as itself or by its name."""
    delimiter = DELIMITER_BY_NAME.get(given, given)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(
            Option("delimiter"), f" must be one character, tab or space, not {given!r}."
        )
    return delimiter


def _dialect_note(delimiter: str, decimal: str | None) -> str:
    mark = "comma" if decimal == "," else "point"
    if delimiter == NO_DELIMITER:
        return f"Read one value on each line, with a decimal {mark}."
    between = f"{DELIMITER_NAMES[delimiter]}s" if delimiter in DELIMITER_NAMES else repr(delimiter)
    shown_mark = f", with a decimal {mark}" if decimal else ""
    return f"Read values separated by {between}{shown_mark}."


def _refuse_ambiguous_commas(table: Table, delimiter: str) -> None:
    """Refuse a cell like 1,234, which is a different number under each decimal mark."""
    likeliest = "comma" if delimiter == ";" else "point"
    for column in table.columns:
        if column.codes is None or column.is_text:
            continue
        _, first_row_of_each_text = np.unique(column.codes, return_index=True)
        for i in np.sort(first_row_of_each_text):
            cells.refuse_ambiguous(table.place(i, column), column.cell(i), ",", likeliest)


def _refuse_ambiguous_points(table: Table, sample: list[Row]) -> None:
    """Refuse a cell like 1.234. Between semicolons, a point often groups the thousands."""
    for row in sample:
        for column, cell in zip(table.columns, row.cells, strict=False):
            cells.refuse_ambiguous(f"Row {row.number}, {column}", cell, ".")


def first_lines(text: str, skip: int) -> list[str]:
    """Enough lines to detect the layout from. The skipped ones are blanked, to keep the count."""
    lines = []
    rows_counted = 0
    for i, match in enumerate(re.finditer(r".*\n?", text)):
        line = match[0]
        if i < skip or not line.strip(",; \t\n"):
            lines.append("\n")
            continue
        _refuse_too_wide(line)
        lines.append(line)
        rows_counted += min(1 + len(line) // LONG_LINE, MOST_ROWS_PER_LINE)
        if rows_counted >= SAMPLE_ROWS:
            break
    return lines


def _refuse_too_wide(line: str) -> None:
    """Refuse a line that has too many cells under any of the usual delimiters."""
    marks = max(line.count(mark) for mark in ",;\t|")
    runs_of_spaces = len(line.split(None, MAX_COLUMNS)) - 1
    if max(marks, runs_of_spaces) >= MAX_COLUMNS:
        raise TooLargeError(
            f"The table is over the limit of {MAX_COLUMNS:,} columns. Save it as npz, or in "
            "LIBSVM's format."
        )


def split(lines: list[str], delimiter: str) -> list[Row]:
    """The rows that are not blank. A space as the delimiter stands for any run of them."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    number = 1
    try:
        for row in reader:
            rows.append(Row(number, list(map(cells.clean, row))))
            number = reader.line_num + 1  # A quoted cell may take several lines.
    except csv.Error:
        raise InputError(
            f"Row {number} has a very long cell. Check its quotes, or give ",
            Option("delimiter"),
            ".",
        ) from None
    return [row for row in rows if row.filled]


def guess_delimiter(lines: list[str]) -> str:
    """The delimiter with the best score, or a space if none has a score above 0."""
    scores = {" ": 0.0}
    for delimiter in ";\t|,":
        if any(delimiter in line for line in lines):
            with suppress(InputError):
                scores[delimiter] = _delimiter_score(split(lines, delimiter))
    for rival in [mark for mark in ";\t|" if scores.get(mark)] or [" "]:
        with suppress(InputError):
            # One comma beside spaces is no evidence: "Shop 1,5" is more likely a name and a number.
            fewest = 2 if rival == " " else 1
            if "," in scores and _has_decimal_commas(split(lines, rival), fewest):
                del scores[","]
    best = max(scores, key=scores.__getitem__)
    return " " if best == "\t" and _spaces_also_separate(split(lines, best)) else best


def _has_decimal_commas(rows: list[Row], fewest: int) -> bool:
    """Whether the last rows are split evenly, with that many commas each, all inside numbers."""
    scored = rows[-SCORED_ROWS:]
    scored = scored[1:] or scored  # In a short table, the first may be the header.
    with_comma = [cell for row in scored for cell in row.cells[:SCORED_CELLS] if "," in cell]
    is_even = len({len(row.cells) for row in scored}) == 1
    are_numbers = all(cells.is_number(cell) and cell[-1] != "," for cell in with_comma)
    return is_even and are_numbers and len(with_comma) >= fewest * len(scored)


def _spaces_also_separate(rows: list[Row]) -> bool:
    """Whether most rows have a cell that is several numbers with spaces between them."""

    def is_run_of_numbers(cell: str) -> bool:
        parts = cell.split()
        return len(parts) > 1 and cells.is_word(cell) and not any(map(cells.is_word, parts))

    scored = rows[-SCORED_ROWS:]
    with_run = [row for row in scored if any(map(is_run_of_numbers, row.cells[:SCORED_CELLS]))]
    return 2 * len(with_run) > len(scored)


def _delimiter_score(rows: list[Row]) -> float:
    """How well a delimiter split those rows: it should give rows of equal length, and numbers."""
    rows = [row for row in rows if not row.cells[0].startswith("#")] or rows
    divided = [row for row in rows if len(row.cells) > 1]
    if not divided or 2 * len(divided) < len(rows):
        return 0.0
    width = usual_width(divided)
    of_usual_width = [row for row in divided if len(row.cells) == width]
    scored = [cell for row in divided[-SCORED_ROWS:] for cell in row.cells[:SCORED_CELLS]]
    numbers = [cell for cell in scored if cells.is_number(cell)]
    regular_share = len(of_usual_width) / len(rows)
    numeric_share = len(numbers) / len(scored)
    # Numbers count double, since decimal commas also split "1,5;2,5" into rows of equal length.
    return regular_share + 2 * numeric_share


def read(
    text: str, layout: Layout, delimiter: str, decimal: str, as_text: Sequence[int] = ()
) -> Table:
    """Parse every row below the header with pandas. The columns `as_text` keep their cells."""
    import pandas as pd

    width = max(len(layout.names), *(len(row.cells) for row in layout.sample))
    content = text.encode()
    line_count = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    if width * line_count > MAX_CELLS:
        raise TooLargeError(f"The table is over the limit of {MAX_CELLS:,} cells. Use a sample.")
    body = io.BytesIO(content)
    # Reading the lines above the data moves `body` past them, and gives the data's byte offset.
    start = sum(map(len, islice(body, layout.skipped)))
    options: dict[str, Any] = {
        "sep": r"\s+" if delimiter == " " else delimiter,
        "decimal": decimal,
        "header": None,
        "names": range(width),
        "keep_default_na": False,
        "na_values": [""],
        "skip_blank_lines": False,
        "skipinitialspace": content.find(b" ", start) >= 0,  # It slows pandas down.
    }
    pandas_version = tuple(map(int, pd.__version__.split(".")[:2]))
    if pandas_version < (3, 1):
        options["float_precision"] = "round_trip"  # Later versions round correctly by default.

    # A column that is not all numbers must keep the text of every cell. One row predicts which
    # columns those are, and the file is parsed a second time only if that was wrong.
    last_sampled = layout.sample[-1].cells
    expected_text = {j: object for j, cell in enumerate(last_sampled) if cells.is_word(cell)}
    expected_text |= dict.fromkeys(as_text, object)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(body, dtype=expected_text, **options)
        found_text = {j: object for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "iuf"}
        if found_text != expected_text:
            body.seek(start)
            frame = pd.read_csv(body, dtype=found_text, **options)
    except OverflowError:
        raise InputError("A number is too large for float64. Rescale its column.") from None
    except pd.errors.ParserError as error:
        raise _parser_error(error, layout.skipped, width) from None

    columns = []
    for j, series in frame.items():
        if j in found_text:
            columns.append(Column.of_text(series.to_numpy(na_value="").tolist(), decimal=decimal))
        else:
            columns.append(Column(series.to_numpy(dtype=np.float64)))
    return layout.table(columns, np.arange(len(frame)) + layout.skipped + 1)


def _parser_error(error: Exception, skipped: int, width: int) -> InputError:
    """Our error for one from pandas, which gives the row only in its message."""
    long_row = re.search(r"in line (\d+), saw", str(error))
    if long_row:
        return too_long(skipped + int(long_row[1]), width)
    open_quote = re.search(r"inside string starting at row (\d+)", str(error))
    if open_quote:
        row = skipped + int(open_quote[1]) + 1
        return InputError(f"Row {row} opens a quote that never closes. Close it.")
    return InputError(f"It is not a table ({error}). Save it as CSV.")
