"""From a sheet of an xlsx workbook to a Table.

The cells are written out as CSV, so that titles, headers and blank rows are judged as they are
there. openpyxl streams the rows, so a stray cell in a far corner costs no memory.
"""

import csv
import datetime
import io
import warnings
from dataclasses import replace
from typing import Any

from svmscratch._utils.wording import listing
from svmscratch.data.names import Key, did_you_mean, fold, quoted
from svmscratch.data.reading import cells, delimited, layout, packing
from svmscratch.data.reading.table import Table
from svmscratch.errors import InputError, TooLargeError

MAX_ROWS = 2**20  # Excel's own limit
MAX_SHEET_CELLS = 50_000_000  # each is a Python object for a while
DATES = (datetime.date, datetime.time, datetime.timedelta)

Rows = dict[int, tuple[Any, ...]]  # those that are not blank, by their number


def parse(
    data: bytes, sheet: Key | None, header: bool | None, skip: int | None, decimal: str | None
) -> Table:
    rows, note = _read(data, sheet)
    mark = _decimal_mark(rows, delimited.checked_decimal(decimal))
    width = max(map(len, rows.values()))
    left = min(next(j for j, c in enumerate(row) if c is not None) for row in rows.values())
    out, dates = io.StringIO(), set()
    writer = csv.writer(out, lineterminator="\n")
    for number in range(1, max(rows) + 1):
        row = rows.pop(number, ())
        texts = [_text(cell, mark) for cell in row]
        dates |= {(j - left, texts[j]) for j, cell in enumerate(row) if isinstance(cell, DATES)}
        writer.writerow([*texts[left:], *[""] * (width - len(row))] if row else [])
    text = out.getvalue().encode(errors="replace")
    table = delimited.parse(text, layout.detect(text, ",", header, skip), ".")
    columns = tuple(
        replace(column, dates=frozenset(t for t in column.texts if (j, t) in dates))
        for j, column in enumerate(table.columns)
    )
    return replace(table, columns=columns, notes=(note, *table.notes))


def _read(data: bytes, wanted: Key | None) -> tuple[Rows, str]:
    import openpyxl

    packing.open_zip(data, "xlsx file").close()
    with packing.damage_named("xlsx file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions that openpyxl does not keep
        book = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
        names = [sheet.title for sheet in book.worksheets]
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if wanted is not None:
            sheets = [book.worksheets[_find_sheet(wanted, names)]]
        for sheet in sheets:
            rows = _rows(sheet)
            if rows and (len(sheets) == 1 or _is_table(rows)):
                note = f"Read the sheet {quoted(sheet.title)}"
                return rows, note + (
                    f" (--sheet picks from: {listing(names)})." if names[1:] else "."
                )
    raise InputError(
        f"Found no table of numbers. Fill one in, or pick a --sheet: {listing(names)}."
    )


def _is_table(rows: Rows) -> bool:
    """Whether several rows have a number and more, unlike a cover sheet or a page of notes."""
    count = 0
    for row in rows.values():
        filled = [str(cell).strip() for cell in row if cell is not None]
        count += len(filled) > 1 and any(map(cells.is_number, filled))
        if count > 1:
            return True
    return False


def _find_sheet(key: Key, names: list[str]) -> int:
    folded = list(map(fold, names))
    for choices in (folded, list(map(str, range(len(names))))):
        if fold(key) in choices:
            return choices.index(fold(key))
    raise InputError(
        f"There is no sheet {quoted(key)}.{did_you_mean(key, names)} Give --sheet a position "
        f"from 0, or one of these names: {listing(names)}."
    )


def _rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # the size that a file declares is often wrong
    rows, width, seen = {}, 0, 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        if row.count(None) < len(row):
            end = next(j for j in range(len(row), 0, -1) if row[j - 1] is not None)
            rows[number], width = row[:end], max(width, end)
        seen += len(row)  # cells that are only formatted take time too
        if number > MAX_ROWS or max(seen, len(rows) * width) > MAX_SHEET_CELLS:
            raise TooLargeError(
                f"The sheet is over the limit of {MAX_ROWS:,} rows or {MAX_SHEET_CELLS:,} cells. "
                "Clear any stray cells far from the table, or save it as CSV."
            )
    return rows


def _decimal_mark(rows: Rows, given: str | None) -> str:
    """The mark in numbers that are stored as text. Real numbers have none."""
    texts = {cells.clean(c): n for n, row in rows.items() for c in row if isinstance(c, str)}
    if mark := given or cells.decimal_mark(texts):
        return mark
    for text, number in texts.items():
        if cells.reads_two_ways(text, ","):
            raise delimited.two_ways(f"Row {number}", text)
    return "."


def _text(cell: Any, mark: str) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else str(cell).removesuffix(" 00:00:00")
    text = cells.clean(" ".join(cell.replace("\0", "").splitlines()))
    if mark == "," and cells.NUMBER[","].fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    return text
