"""From a sheet of an xlsx workbook to a Table.

The cells come from openpyxl, which is pandas' own engine. `read_excel` would pad every row out to
a stray cell in a far corner before the size of the sheet could be checked.
"""

import datetime
import io
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import Key, find_column
from svmscratch.data.reading import cells, source
from svmscratch.data.reading.layout import SAMPLE_ROWS, Row, detect
from svmscratch.data.reading.table import Column, Table
from svmscratch.errors import InputError, TooLargeError

MAX_ROWS = 2**20  # Excel's own limit
MAX_SHEET_CELLS = 50_000_000  # Each is a Python object for a while.
DATES = (datetime.date, datetime.time, datetime.timedelta)

Rows = dict[int, tuple[Any, ...]]  # those that are not blank, by their number


def parse(
    data: bytes, sheet: Key | None, header: bool | None, skip: int | None, decimal: str | None
) -> Table:
    found, note = _sheet(data, sheet)
    typed = {cells.clean(c): n for n, row in found.items() for c in row if isinstance(c, str)}
    mark = decimal or cells.decimal_mark(typed)  # Only numbers that are stored as text have one.
    if mark is None:
        for text, number in typed.items():
            cells.refuse_two_ways(f"Row {number}", text, ",")
    dates = frozenset(_text(c, ".") for row in found.values() for c in row if isinstance(c, DATES))
    left = min(next(j for j, c in enumerate(row) if c is not None) for row in found.values())
    width = max(map(len, found.values()))
    rows = [
        Row(number, [_text(cell, mark) for cell in row[left:]] + [""] * (width - len(row)))
        for number, row in found.items()
    ]
    rows = [row for row in rows if row.filled and row.number > (skip or 0)]
    layout = detect(rows[:SAMPLE_ROWS], header, skip)
    rows = [row for row in rows if row.number > layout.skipped]
    columns = map(Column.of_text, zip(*(row.cells for row in rows), strict=True))
    dated = [replace(column, dates=dates.intersection(column.texts)) for column in columns]
    table = layout.table(dated, np.array([row.number for row in rows]))
    return replace(table, notes=(note, *table.notes))


def _sheet(data: bytes, wanted: Key | None) -> tuple[Rows, str]:
    """The sheet asked for, or else the first visible one that is not a cover or a page of notes."""
    import openpyxl

    with source.damage_named("xlsx file"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
        if not (names := [sheet.title for sheet in book.worksheets]):
            raise InputError("It may be in Strict Open XML. Save it as an Excel Workbook, or CSV.")
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if wanted is not None:
            sheets = [book.worksheets[find_column(wanted, names, "sheet")]]
        for sheet in sheets:
            rows = _rows(sheet)
            filled = ([str(c).strip() for c in row if c is not None] for row in rows.values())
            numeric = sum(len(row) > 1 and any(map(cells.is_number, row)) for row in filled)
            if rows and (len(sheets) == 1 or numeric > 1):
                others = f" (--sheet picks from: {listing(names)})" * (len(names) > 1)
                return rows, f"Read the sheet {quoted(sheet.title)}{others}."
    raise InputError(f"Found no table of numbers. Add one, or pick a --sheet: {listing(names)}.")


def _rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # The size that a file declares is often wrong.
    rows, width, seen = {}, 0, 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        if row.count(None) < len(row):
            end = next(j for j in range(len(row), 0, -1) if row[j - 1] is not None)
            rows[number], width = row[:end], max(width, end)
        seen += len(row)  # Cells that are only formatted take time too.
        if number > MAX_ROWS or max(seen, len(rows) * width) > MAX_SHEET_CELLS:
            raise TooLargeError(
                f"The sheet is over the limit of {MAX_ROWS:,} rows or {MAX_SHEET_CELLS:,} cells. "
                "Clear any stray cells far from the table, or save it as CSV."
            )
    return rows


def _text(cell: Any, mark: str | None) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else str(cell).removesuffix(" 00:00:00")
    text = cells.clean(" ".join(cell.splitlines()))
    if mark == "," and cells.NUMBER[","].fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    return text
