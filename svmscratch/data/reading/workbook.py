"""Reading one sheet of an xlsx workbook into a Table.

The cells come from openpyxl, which is pandas' own engine. `read_excel` would pad every row out to
a stray cell in a far corner before the size of the sheet could be checked.
"""

import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import Key, find_column
from svmscratch.data.reading import cells, source
from svmscratch.data.reading.layout import SAMPLE_ROWS, Expected, Row, detect
from svmscratch.data.reading.table import Column, Table
from svmscratch.errors import InputError, Message, Option, TooLargeError

MAX_ROWS = 2**20  # Excel's own limit
MAX_SHEET_CELLS = 50_000_000  # Each is a Python object for a while.

SheetRows = dict[int, tuple[Any, ...]]  # the values in each row that is not blank, by its number


def parse(
    content: bytes,
    sheet: Key | None,
    header: bool | None,
    skip: int | None,
    decimal: str | None,
    expected: Expected,
) -> Table:
    """The table on a sheet. Each setting that is None is detected."""
    values, note = _choose_sheet(content, sheet)
    rows = _as_text(values, decimal or _decimal_mark(values))
    rows = [row for row in rows if row.filled and row.number > (skip or 0)]
    layout = detect(rows[:SAMPLE_ROWS], header, skip, expected)
    rows = [row for row in rows if row.number > layout.skipped]

    columns = list(map(Column.of_text, zip(*(row.cells for row in rows), strict=True)))
    table = layout.table(columns, np.array([row.number for row in rows]))
    return replace(table, notes=(note, *table.notes))


def _decimal_mark(values: SheetRows) -> str | None:
    """The decimal mark of the numbers that are stored as text. The other numbers have none."""
    row_of_text = {}
    for number, row in values.items():
        for cell in row:
            if isinstance(cell, str):
                row_of_text[cells.clean(cell)] = number
    mark = cells.decimal_mark(row_of_text)
    if mark is None:
        for text, number in row_of_text.items():
            cells.refuse_ambiguous(f"Row {number}", text, ",")
    return mark


def _as_text(values: SheetRows, decimal: str | None) -> list[Row]:
    """The rows as text, padded to one width, and without the empty columns left of the table."""
    left = min(_first_filled(row) for row in values.values())
    width = max(map(len, values.values()))
    rows = []
    for number, row in values.items():
        texts = [_text(cell, decimal) for cell in row[left:]]
        padding = [""] * (width - len(row))
        rows.append(Row(number, texts + padding))
    return rows


def _first_filled(row: Sequence[Any]) -> int:
    return next(j for j, cell in enumerate(row) if cell is not None)


def _choose_sheet(content: bytes, wanted: Key | None) -> tuple[SheetRows, str]:
    """The rows of the sheet asked for, or else of the first visible one of numbers; and a note."""
    import openpyxl

    with source.reporting_damage("xlsx file"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )
        names = [sheet.title for sheet in book.worksheets]
        if not names:
            raise InputError("It may be in Strict Open XML. Save it as an Excel Workbook, or CSV.")
        if wanted is None:
            candidates = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        else:
            candidates = [book.worksheets[find_column(wanted, names, "sheet")]]
        for sheet in candidates:
            rows = _rows(sheet)
            if rows and (len(candidates) == 1 or _has_table_of_numbers(rows)):
                return rows, _sheet_note(sheet.title, names)
    raise InputError(
        "Found no table of numbers. Add one, or pick a ", Option("sheet"), f": {listing(names)}."
    )


def _has_table_of_numbers(rows: SheetRows) -> bool:
    """Whether two rows have a number beside other values, as a cover or a page of notes has not."""
    rows_of_data = 0
    for row in rows.values():
        filled = [str(cell).strip() for cell in row if cell is not None]
        if len(filled) > 1 and any(map(cells.is_number, filled)):
            rows_of_data += 1
    return rows_of_data > 1


def _sheet_note(title: str, names: list[str]) -> str:
    start = f"Read the sheet {quoted(title)}"
    if len(names) == 1:
        return f"{start}."
    return Message(f"{start} (", Option("sheet"), f" picks from: {listing(names)}).")


def _rows(sheet: Any) -> SheetRows:
    """Read a sheet's rows, without their trailing blanks, and stop if it is too large."""
    sheet.reset_dimensions()  # The size that a file declares is often wrong.
    rows = {}
    width = 0
    cells_seen = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        if row.count(None) < len(row):
            end = len(row) - _first_filled(row[::-1])
            rows[number] = row[:end]
            width = max(width, end)
        cells_seen += len(row)  # Cells that are only formatted take time too.
        if number > MAX_ROWS or max(cells_seen, len(rows) * width) > MAX_SHEET_CELLS:
            raise TooLargeError(
                f"The sheet is over the limit of {MAX_ROWS:,} rows or {MAX_SHEET_CELLS:,} cells. "
                "Clear any stray cells far from the table, or save it as CSV."
            )
    return rows


def _text(cell: Any, decimal: str | None) -> str:
    """A cell's value as one line of text, in which any number has a decimal point."""
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return str(cell).removesuffix(" 00:00:00")  # A date is stored as its midnight.
    text = cells.clean(" ".join(cell.splitlines()))
    if decimal == "," and cells.NUMBER[","].fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    return text
