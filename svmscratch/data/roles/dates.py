"""Reading a column of dates or times as numbers: the days since the start of 1970."""

import re
from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import quoted
from svmscratch.data.reading import cells
from svmscratch.data.reading.table import Column
from svmscratch.errors import InputError, Option

TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[-+]\d\d:?\d\d))?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
NOT_A_VERSION = r"(?!\d\.\d\d?\.\d\d\b)"  # such as 1.2.10
# Only a date like 01/02/2024 leaves its order in doubt.
YEAR_LAST = re.compile(rf"{NOT_A_VERSION}(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d)\b(.*)")
DAYS = (
    r"\d{4}[-/]\d\d?",  # 2024-01
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2024-01-31
    r"\d{8}T\d{6}",  # 20240131T120000
    rf"{NOT_A_VERSION}\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)",  # 31/01/2024
    rf"\d\d?[- ]?{MONTH}[- ]?(?:\d{{4}}|\d\d)",  # 31-Jan-24
    rf"{MONTH}[- ](?:\d\d?,? )?\d{{4}}",  # January 31, 2024
)
DATE = re.compile(rf"(?:{'|'.join(DAYS)})(?:[ T]{TIME})?|{TIME}")
LEAST_SHARE = 0.9  # This share of a column's different words must be dates.
WORDS_TRIED = 200
MONTHS = 12


def holds_dates(column: Column) -> bool:
    if not column.is_text or not any(map(DATE.fullmatch, column.texts[:WORDS_TRIED])):
        return False
    words = list(filter(cells.is_word, column.texts[:WORDS_TRIED]))
    shares = [np.isfinite(_days(words, order)).mean() for order in ("day first", "month first")]
    return bool(max(shares) >= LEAST_SHARE)


def as_days(column: Column, day_first: bool | None) -> Column:
    """The column with each date's day as its number. Any other cell is then not a number.

    If the dates themselves show whether the day comes first, `day_first` is not needed.
    """
    column = column.with_texts()
    order = _order(column, day_first)
    return replace(column, numbers=_days(list(column.texts), order)[column.codes], dates=order)


def _order(column: Column, day_first: bool | None) -> str:
    dates = [found for found in map(YEAR_LAST.fullmatch, column.texts) if found]
    if not dates:
        return "year first"
    firsts = {int(date[1]) for date in dates}
    seconds = {int(date[3]) for date in dates}
    if max(firsts | seconds) > MONTHS:
        day_first = max(firsts) > max(seconds)
    elif day_first is None and dates[0][2] == ".":  # Where points are used, the day comes first.
        day_first = True
    elif day_first is None:
        raise InputError(
            f"In {column}, dates such as {quoted(dates[0][0])} could have the day or the month "
            "first. Say which with ",
            Option("day_first", True),
            " or ",
            Option("day_first", False),
            ".",
            # In a monthly series, the day is the part that does not change.
            remedy={"day_first": len(firsts) < len(seconds)},
        )
    return "day first" if day_first else "month first"


def _days(texts: list[str], order: str) -> Array:
    import pandas as pd

    spelled = [_unambiguous(text, order) for text in texts]
    moments = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True)
    since_1970 = moments.tz_localize(None).to_numpy("datetime64[ms]") - np.datetime64(0, "ms")
    return since_1970 / np.timedelta64(1, "D")


def _unambiguous(text: str, order: str) -> str:
    """A date in a form that pandas cannot take another way, or nothing if it is no date."""
    if not DATE.fullmatch(text):
        return ""
    if re.fullmatch(TIME, text):
        return f"1970-01-01 {text}"
    date = YEAR_LAST.fullmatch(text)
    if date is None:
        return text
    day, month = date.group(1, 3) if order == "day first" else date.group(3, 1)
    year = date[4]
    if len(year) == 2:  # As in POSIX, two digits stand for 1969 to 2068.
        year = f"19{year}" if year >= "69" else f"20{year}"
    return f"{year}-{month:0>2}-{day:0>2}{date[5]}" if int(month) <= MONTHS else ""
