"""Leaving out the rows of a table that only sum up the others, such as a spreadsheet's total."""

import re
from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import listing
from svmscratch.data.reading.table import Column, Table

TOTAL = re.compile(r"(?i)(.*\W)?((sub|grand)?total[es]?|sum|summe|gesamt)(\W.*)?")
AVERAGE = re.compile(r"(?i)(grand |overall )?(totals?|sum|average|avg|mean|median)\W*")
# These may be names too, as Max and SD are, so they count only below one of those.
STATISTIC = re.compile(r"(?i)(min(imum)?|max(imum)?|count|st(d|dev|d dev|andard deviation)|sd)\W*")
COLUMNS_EXAMINED = 100
MOST_NAMED_ROWS = 1000  # A word that is in more rows than this is a category.
# Totals are often of values that were rounded afterwards, so they may be off by this share.
ROUNDING = 0.005
# Among fewer rows than this, one that has no name could be the sum of the others by chance.
FEWEST_ROWS = 6


def without_totals(table: Table) -> Table:
    """The table without its rows of totals, and with a note if there were any."""
    columns = table.columns[:COLUMNS_EXAMINED]
    is_total = _statistics_at_the_end(columns)
    numeric = [column.numbers for column in columns if not column.is_text]
    if numeric:
        is_total |= _sums(numeric, _named_totals(columns), is_total)
    if not is_total.any():
        return table
    rows = table.rows[is_total].tolist()
    if len(rows) == 1:
        note = f"Left out row {rows[0]}, a total or another summary of the other rows."
    else:
        note = f"Left out these rows, which are totals or other summaries: {listing(rows)}."
    return replace(table.take(~is_total), notes=(*table.notes, note))


def _statistics_at_the_end(columns: tuple[Column, ...]) -> Array:
    """The last rows, if a word such as Mean stands in them where the others have a name or number.

    In a column of categories, a lone Average may be one of them.
    """
    n = len(columns[0].numbers)
    is_statistic = np.zeros(n, dtype=bool)
    for column in columns:
        end = n
        for row in range(n - 1, FEWEST_ROWS // 2 - 1, -1):
            if AVERAGE.fullmatch(column.cell(row)):
                end = row
            elif not STATISTIC.fullmatch(column.cell(row)):
                break
        if end == n:
            continue
        above = column.take(np.arange(n) < end)
        names_rows = not above.is_text or len(above.distinct) == end
        has_total_and_more = end < n - 1 and TOTAL.fullmatch(column.cell(end))
        is_named = (names_rows or has_total_and_more) and column.cell(n - 1) not in above.texts
        if is_named and _could_sum_up(columns, end):
            is_statistic[end:] = True
    return is_statistic


def _could_sum_up(columns: tuple[Column, ...], row: int) -> bool:
    """Whether most of the row's numbers are the mean or median of those above, or exceed them."""
    verdicts = []
    with np.errstate(all="ignore"):
        for column in columns:
            value = column.numbers[row]
            above = column.numbers[:row][np.isfinite(column.numbers[:row])]
            if np.isfinite(value) and len(above):
                rounding = 0.5 if value.is_integer() else 0.05 * above.std()
                from_middle = min(abs(value - above.mean()), abs(value - np.median(above)))
                verdicts.append(from_middle <= rounding or abs(value) > abs(above).max())
    return 2 * sum(verdicts) > len(verdicts)


def _named_totals(columns: tuple[Column, ...]) -> Array:
    """Which rows have a word such as Total in one of their first cells."""
    named = np.zeros(len(columns[0].numbers), dtype=bool)
    for column in columns[:3]:
        if column.codes is not None:
            found = np.array([bool(TOTAL.fullmatch(text)) for text in column.texts])[column.codes]
            named |= found & (found.sum() <= MOST_NAMED_ROWS)
    return named


def _sums(numeric: list[Array], named: Array, known: Array) -> Array:
    """Which rows hold the sums of the others, or of those since the last subtotal.

    The rows that are tried are the `named` ones, the first and the last. `known` ones are left out.
    """
    is_sum = np.zeros(len(named), dtype=bool)
    ordinary = np.flatnonzero(~named & ~known)
    if len(ordinary) < 2:
        return is_sum
    start = 0
    for row in np.flatnonzero(named).tolist():
        section = ordinary[(start <= ordinary) & (ordinary < row)]
        is_sum[row] = _is_sum(numeric, row, section, 1) or _is_sum(numeric, row, ordinary, 1)
        start = row
    if len(ordinary) > FEWEST_ROWS:
        is_sum[ordinary[0]] = _is_sum(numeric, ordinary[0], ordinary[1:], 2)
        is_sum[ordinary[-1]] = _is_sum(numeric, ordinary[-1], ordinary[:-1], 2)
    return is_sum


def _is_sum(numeric: list[Array], row: int | np.integer, parts: Array, fewest: int) -> bool:
    """Whether the row has the sum of those rows in half of its columns, and in `fewest` at least.

    A total may have other things in other columns, such as a rate.
    """
    filled = 0
    sums = 0
    with np.errstate(all="ignore"):
        for numbers in numeric:
            value = numbers[row]
            terms = numbers[parts]
            filled += int(np.isfinite(value))
            # A sum that one term could account for, such as 0, is no evidence.
            is_larger = abs(value) > (1 + ROUNDING) * np.fmax.reduce(abs(terms), initial=0)
            sums += int(is_larger and abs(value - np.nansum(terms)) < ROUNDING * abs(value))
    return sums >= max(fewest, filled / 2)
