"""From delimited text to a Table. The first lines tell the layout, and pandas parses the rest."""

import csv
import io
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from svmscratch.data.reading import cells
from svmscratch.data.reading.layout import SAMPLE_ROWS, Layout, Row, detect, too_long, usual_width
from svmscratch.data.reading.table import MAX_CELLS, Column, Table
from svmscratch.errors import InputError, TooLargeError

DELIMITERS = {";": "semicolon", "\t": "tab", "|": "bar", ",": "comma", " ": "space"}
SPELLED = {name: mark for mark, name in DELIMITERS.items()} | {"\\t": "\t"}
MAX_COLUMNS = 500_000


def parse(
    text: str, delimiter: str | None, header: bool | None, skip: int | None, decimal: str | None
) -> Table:
    lines = first_lines(text, skip or 0)
    if hint := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0]):  # Excel's own hint
        delimiter, lines[0] = delimiter or hint[1], "\n"
    gap = guess_delimiter(lines) if delimiter is None else SPELLED.get(delimiter, delimiter)
    if len(gap) != 1 or not gap.isascii() or gap in '"\r\n\0':
        raise InputError(f"--delimiter must be one character, tab or space, not {delimiter!r}.")
    layout = detect(split(lines, gap), header, skip)

    mark = decimal or cells.decimal_mark(cell for row in layout.sample for cell in row.cells[:200])
    table = read(text, layout, gap, mark or ".")
    if mark is None:  # The first rows did not tell, but a later one may.
        mark = cells.decimal_mark(cell for column in table.columns for cell in column.texts)
        if mark is None:
            _refuse_doubt(table, layout.sample if gap == ";" else [])
        elif mark == ",":
            table = read(text, layout, gap, mark)
    if gap == "," and mark != ",":
        return table
    between = f"{DELIMITERS[gap]}s" if gap in DELIMITERS else repr(gap)
    point = "comma" if mark == "," else "point"
    note = f"Read values separated by {between}, with a decimal {point}."
    return replace(table, notes=(note, *table.notes))


def _refuse_doubt(table: Table, between_semicolons: list[Row]) -> None:
    """1,234 can be either of two numbers. So can 1.234, where semicolons hint at decimal commas."""
    for column in table.columns:
        if column.codes is not None and not column.is_text:
            for i in np.sort(np.unique(column.codes, return_index=True)[1]):
                cells.refuse_two_ways(table.place(i, column), column.cell(i), ",")
    for row in between_semicolons:
        for column, cell in zip(table.columns, row.cells, strict=False):
            cells.refuse_two_ways(f"Row {row.number}, {column}", cell, ".")


def first_lines(text: str, skip: int) -> list[str]:
    """Enough lines to judge by, which is fewer if they are very long. Skipped ones are blank."""
    lines, count = [], 0
    for i, line in enumerate(re.finditer(r".*\n?", text)):
        lines.append(line[0] if i >= skip and line[0].strip(",; \t\n") else "\n")
        if lines[-1] != "\n":  # A long line counts as several, up to ten.
            count += min(1 + len(lines[-1]) // 500, 10)
        gaps = max(*map(lines[-1].count, ",;\t|"), len(lines[-1].split(None, MAX_COLUMNS)) - 1)
        if gaps >= MAX_COLUMNS:
            raise TooLargeError(
                f"The table is over the limit of {MAX_COLUMNS:,} columns. Save it as npz, or in "
                "LIBSVM's format."
            )
        if count >= SAMPLE_ROWS:
            break
    return lines


def split(lines: list[str], delimiter: str, **quoting: Any) -> list[Row]:
    """The rows that are not blank. A space as the delimiter stands for any run of them."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **quoting)
    rows, number = [], 1
    try:
        for row in reader:
            rows.append(Row(number, list(map(cells.clean, row))))
            number = reader.line_num + 1  # A quoted cell may take several lines.
    except csv.Error:
        raise InputError(
            f"Row {number} has a very long cell. Check its quotes, or give --delimiter."
        ) from None
    return [row for row in rows if row.filled]


def guess_delimiter(lines: list[str]) -> str:
    """The one that gives rows of equal length, and numbers. Spaces are the last resort."""
    scores = {" ": 0.0}
    for delimiter in (mark for mark in ";\t|," if any(mark in line for line in lines)):
        with suppress(InputError):
            rows = split(lines, delimiter)
            rows = [row for row in rows if not row.cells[0].startswith("#")] or rows
            if (cut := [row for row in rows if len(row.cells) > 1]) and 2 * len(cut) >= len(rows):
                width, last = usual_width(cut), [c for row in cut[-20:] for c in row.cells[:100]]
                regular = sum(len(row.cells) == width for row in cut) / len(rows)
                scores[delimiter] = regular + 2 * sum(map(cells.is_number, last)) / len(last)
    return max(scores, key=scores.__getitem__)


def read(text: str, layout: Layout, delimiter: str, decimal: str, **options: Any) -> Table:
    import pandas as pd

    width = max(len(layout.names), *(len(row.cells) for row in layout.sample))
    data = text.encode()
    if width * np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) > MAX_CELLS:
        raise TooLargeError(f"The table is over the limit of {MAX_CELLS:,} cells. Use a sample.")
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        options["float_precision"] = "round_trip"  # Later versions round correctly unasked.
    options |= {"sep": r"\s+" if delimiter == " " else delimiter, "decimal": decimal}
    options |= {"header": None, "names": range(width)}
    options |= {"keep_default_na": False, "na_values": [""], "skip_blank_lines": False}
    body = io.BytesIO(data)
    start = sum(map(len, islice(body, layout.skipped)))
    options["skipinitialspace"] = data.find(b" ", start) >= 0  # It slows pandas down.
    worded = {j: object for j, cell in enumerate(layout.sample[-1].cells) if cells.is_word(cell)}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(body, dtype=worded, **options)
        # A column that pandas could not read as numbers must keep the text of every cell.
        texts = {j: object for j, kind in enumerate(frame.dtypes) if kind.kind not in "iuf"}
        if texts != worded:
            body.seek(start)
            frame = pd.read_csv(body, dtype=texts, **options)
    except OverflowError:
        raise InputError("A number is too large for float64. Rescale its column.") from None
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise too_long(layout.skipped + int(found[1]), width) from None
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            row = layout.skipped + int(found[1]) + 1
            raise InputError(f"Row {row} opens a quote that never closes. Close it.") from None
        raise InputError(f"It is not a table ({error}). Save it as CSV.") from None
    columns = [
        Column.of_text(series.to_numpy(na_value="").tolist(), decimal=decimal)
        if j in texts
        else Column(series.to_numpy(dtype=np.float64))
        for j, series in frame.items()
    ]
    return layout.table(columns, np.arange(len(frame)) + layout.skipped + 1)
