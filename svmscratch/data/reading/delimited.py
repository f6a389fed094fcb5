"""From delimited text to a Table, through pandas' C parser."""

import io
import re
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from svmscratch._utils.threads import thread_count
from svmscratch.data.names import quoted
from svmscratch.data.reading import cells
from svmscratch.data.reading.layout import DELIMITERS, Layout
from svmscratch.data.reading.table import MAX_CELLS, Column, Table
from svmscratch.errors import InputError, TooLargeError

PIECE = 2**22  # bytes that one thread parses at a time


def checked_decimal(decimal: str | None) -> str | None:
    decimal = {"point": ".", "comma": ","}.get(decimal or "", decimal)
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be point or comma, not {decimal!r}.")
    return decimal


def parse(text: bytes, layout: Layout, decimal: str | None) -> Table:
    decimal = checked_decimal(decimal)
    decimal = decimal or cells.decimal_mark(c for row in layout.sample for c in row.cells[:200])
    table = _table(text, layout, decimal or ".")
    if decimal is None:  # the first rows did not tell, but a later one may
        decimal = cells.decimal_mark(cell for column in table.columns for cell in column.texts)
        if decimal is None:
            _refuse_doubt(table, layout)
        elif decimal == ",":
            table = _table(text, layout, decimal)
    return table


def _table(text: bytes, layout: Layout, decimal: str) -> Table:
    given = layout.names or []
    width = max(len(given), *(len(row.cells) for row in layout.sample))
    if width * len(text) > MAX_CELLS and width * _line_ends(text) > MAX_CELLS:
        raise TooLargeError(f"The table is over the limit of {MAX_CELLS:,} cells. Use a sample.")
    given = given + [""] * (width - len(given))

    last = layout.sample[-1].cells
    as_text = {j: object for j, cell in enumerate(last) if cells.is_word(cell)}
    frame = _read(text, layout, decimal, width, as_text)
    # pandas guesses a type for each stretch of a column. Read the doubtful ones again as text.
    doubtful = {j: object for j, kind in enumerate(frame.dtypes) if kind.kind not in "iuf"}
    if doubtful.keys() != as_text.keys():
        frame = _read(text, layout, decimal, width, doubtful)

    columns = []
    for (j, series), name in zip(frame.items(), _unique(given), strict=True):
        if j in doubtful:
            codes, texts = series.factorize()  # an empty cell gets -1, so "" goes last
            columns.append(Column.of_text(name, bool(given[j]), [*texts, ""], codes, decimal))
        else:
            columns.append(Column(name, bool(given[j]), series.to_numpy(dtype=np.float64)))

    rows = np.arange(len(frame)) + layout.skipped + 1
    blank = columns[0].empty
    for column in columns[1:]:
        if blank.any():
            blank &= column.empty
    if blank.any():
        rows, columns = rows[~blank], [column.take(~blank) for column in columns]
    expected = len(layout.names) if layout.names else layout.usual_width
    for column in columns[expected:]:
        if not (empty := column.empty).all():
            raise _too_long(rows[np.argmin(empty)], expected)

    notes = list(layout.notes)
    if (layout.delimiter, decimal) != (",", "."):
        between = DELIMITERS.get(layout.delimiter, repr(layout.delimiter))
        mark = "point" if decimal == "." else "comma"
        notes.insert(0, f"Read values separated by {between}, with a decimal {mark}.")
    return Table(tuple(columns[:expected]), rows, layout.names is not None, tuple(notes))


def _line_ends(text: bytes) -> int:
    """Like text.count, and several times faster."""
    codes = np.frombuffer(text, dtype=np.uint8)
    return sum(
        int(np.count_nonzero(codes[i : i + 2**18] == 10)) for i in range(0, len(codes), 2**18)
    )


def _read(text: bytes, layout: Layout, decimal: str, width: int, types: dict[int, Any]) -> Any:
    import pandas as pd

    # Before 3.1, pandas rounds correctly only when asked to.
    old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    source = io.BytesIO(text)
    for _ in range(layout.skipped):
        source.readline()
    read = partial(
        pd.read_csv,
        engine="c",
        sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
        decimal=decimal,
        header=None,
        names=range(width),
        dtype=types,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
        skip_blank_lines=False,  # so that rows keep their numbers
        **({"float_precision": "round_trip"} if old else {}),
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = _in_pieces(read, text, source.tell(), layout)
            return read(source) if frame is None else frame
    except OverflowError:  # an integer of hundreds of digits
        raise InputError("A number is too large for float64. Rescale its column.") from None
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise _too_long(layout.skipped + int(found[1]), width) from None
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            row = layout.skipped + int(found[1]) + 1
            raise InputError(f"Row {row} opens a quote that never closes. Close it.") from None
        raise InputError(f"It is not a table ({error}). Save it as CSV.") from None


def _in_pieces(read: Callable[..., Any], text: bytes, start: int, layout: Layout) -> Any:
    """A long table, parsed on every core. None if it must be read whole, as any faulty one is."""
    import pandas as pd

    if len(text) - start < 2 * PIECE or text.find(b'"', start) >= 0:  # a quote can hide a newline
        return None
    cuts = [start]
    while cuts[-1] < len(text):
        cuts.append(text.find(b"\n", cuts[-1] + PIECE) + 1 or len(text))
    pool = ThreadPoolExecutor(thread_count())
    try:
        frames = list(pool.map(lambda i, j: read(io.BytesIO(text[i:j])), cuts[:-1], cuts[1:]))
    except ValueError:
        return None
    finally:
        pool.shutdown(cancel_futures=True)
    # pandas takes the surplus of an overlong first row for an index.
    if any(_first_row_width(text, i, layout) > frames[0].shape[1] for i in cuts[:-1]):
        return None
    if any(kind.kind == "b" for frame in frames for kind in frame.dtypes):
        return None  # joining would turn TRUE into 1 among numbers
    return pd.concat(frames, ignore_index=True)


def _first_row_width(text: bytes, start: int, layout: Layout) -> int:
    line = text[start : text.find(b"\n", start) + 1 or len(text)]
    return len(line.split(None if layout.delimiter == " " else layout.delimiter.encode()))


def _too_long(row: int, width: int) -> InputError:
    return InputError(
        f"Row {row} has more than the table's {width} values. Put quotes round any value that "
        "holds the delimiter; or, if the layout was misjudged, give --delimiter or --skip-rows."
    )


def _unique(given: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for j, name in enumerate(given):
        name = " ".join(name.split()) or f"column {j}"
        while name in names:
            name += f" (column {j})"
        names[name] = None
    return list(names)


def _refuse_doubt(table: Table, layout: Layout) -> None:
    """1,234 can be either of two numbers. So can 1.234, where semicolons hint at decimal commas."""
    doubts = [
        (table.place(int(np.argmax(column.codes == code)), column), cell)
        for column in table.columns
        if not column.is_text
        for code, cell in enumerate(column.texts)
        if cells.reads_two_ways(cell, ",")
    ]
    if layout.delimiter == ";":
        doubts += [
            (f"Row {row.number}, {column}", cell)
            for row in layout.sample
            for column, cell in zip(table.columns, row.cells, strict=False)
            if cells.reads_two_ways(cell, ".")
        ]
    if doubts:
        raise two_ways(*doubts[0])


def two_ways(place: str, cell: str) -> InputError:
    return InputError(
        f"{place}: {quoted(cell)} is {cells.to_number(cell, '.'):g} with --decimal point and "
        f"{cells.to_number(cell, ','):g} with --decimal comma. Give one of those flags."
    )
