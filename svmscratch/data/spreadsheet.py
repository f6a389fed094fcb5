"""CSV that a spreadsheet opens as it was meant, with a user's words still words."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from svmscratch.data.reading.cells import is_number


def inert(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number(cell)
    return f"'{cell}" if is_formula else cell


def csv_text(rows: Iterable[Iterable[Any]], names: Iterable[str]) -> str:
    """The rows, to be saved as UTF-8. `names` are the user's words in them, each already inert."""
    # Names are quoted where another locale's spreadsheet would split a formula off them.
    splits = any(mark in name for name in names for mark in ";\t\r")
    quoting: Any = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(rows)
    # Excel needs a byte-order mark to recognise UTF-8.
    return "\ufeff" * (not text.getvalue().isascii()) + text.getvalue()
