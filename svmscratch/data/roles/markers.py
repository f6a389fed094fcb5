"""Values that stand for a missing one, such as -999: detecting them, and making them gaps.

A marker is a value, which holds for every column, or COLUMN=VALUE, which holds for that one.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import listing
from svmscratch.data.names import normalised
from svmscratch.data.reading import cells
from svmscratch.data.reading.table import Column
from svmscratch.errors import InputError, Option

NINES = re.compile(r"-?9+(\.9+)?")
# Surveys use the numbers beside a run of nines too, as in 97, 98 and 99.
NEIGHBOURS = 2
FEWEST_ROWS = 8  # Among fewer rows, one value may be far from the others by chance.
FEWEST_VALUES = 10  # With fewer different values than this, a column may hold codes of any size.
# A value is far from the others if the distance is this many times their range. It takes less to
# suspect a negative number or a run of nines, and less again if there is some other sign.
FAR = 10
FAR_IF_SUSPICIOUS = 2
APART = 1 / 4


def value_of(marker: str) -> str:
    """A marker's value, without any name of a column."""
    return marker.rpartition("=")[2].strip()


def _holds_for(marker: str, name: str) -> bool:
    column, equals, _ = marker.rpartition("=")
    return not equals or normalised(column) == normalised(name)


def with_gaps(column: Column, name: str, markers: Iterable[str]) -> Column:
    """The column with an empty cell in place of each marker. `name` is what markers call it."""
    values = [value_of(marker) for marker in markers if _holds_for(marker, name)]
    if not values:
        return column
    is_marker = np.isin(column.numbers, [cells.to_number(value, ".") for value in values])
    if column.codes is None:
        return replace(column, numbers=np.where(is_marker, np.nan, column.numbers))
    words = set(map(normalised, values))
    is_marker |= np.array([normalised(text) in words for text in column.texts])[column.codes]
    blanked = replace(
        column,
        numbers=np.where(is_marker, np.nan, column.numbers),
        texts=(*column.texts, ""),
        codes=np.where(is_marker, len(column.texts), column.codes),
    )
    return blanked.take(np.ones(len(is_marker), dtype=bool))  # This forgets the unused texts.


def marker_for(value: str, holders: Sequence[Column], others: Iterable[Column]) -> list[str]:
    """Markers for that value in those columns, which name them if another column has it too."""
    number = cells.to_number(value, ".")
    for column in others:
        if column not in holders and (value in column.texts or (column.numbers == number).any()):
            return [f"{holder.name}={value}" for holder in holders]
    return [value]


@np.errstate(over="ignore", invalid="ignore")  # A marker may be the largest float.
def refuse_sentinels(
    numeric: Sequence[Column], every: Iterable[Column], given: Iterable[str]
) -> None:
    """Refuse a number that looks like a marker. A usual marker, such as NA, says that none is.

    `every` is all of the columns that are used, and `given` the markers that are known.
    """
    if any(map(cells.is_missing, given)):
        return
    holders: dict[str, list[Column]] = {}
    for column in numeric:
        for number in _sentinels(column.numbers):
            holders.setdefault(_text(number), []).append(column)
    if not holders:
        return
    every = list(every)
    places = []
    markers = []
    for value, columns in holders.items():
        # Once a value is suspected in one column, it takes less to suspect it in another.
        columns += [c for c in numeric if c not in columns and _is_outside(float(value), c.numbers)]
        places.append(f"{value} in {listing(columns, 4, width=None)}")
        markers += marker_for(value, columns, every)
    raise InputError(
        f"A number seems to mark a missing value: {'; '.join(places)}. Make it a gap with ",
        Option("missing", markers),
        ". If it is a real value, give ",
        Option("missing", ["NA"]),
        ".",
        remedy={"missing": markers},
    )


def _sentinels(numbers: Array) -> list[float]:
    """The values at either end of a column that look like markers."""
    found = []
    ends = {np.fmin.reduce(numbers), np.fmax.reduce(numbers)}
    for end in sorted(filter(_could_be_marker, ends)):
        is_nines = bool(NINES.fullmatch(_text(end))) and (end <= -9 or end >= 99)
        is_beside = abs(numbers - end) <= (NEIGHBOURS if is_nines else 0)
        suspects = numbers[is_beside]
        if is_nines or len(suspects) > 2:
            others = numbers[np.isfinite(numbers) & ~is_beside]
            if _stand_apart(suspects, others, is_nines):
                found += np.unique(suspects).tolist()
    return found


def _is_outside(value: float, numbers: Array) -> bool:
    """Whether the column has that value, well outside the range of its others."""
    others = numbers[np.isfinite(numbers) & (numbers != value)]
    if value not in numbers or not len(others):
        return False
    return bool(max(others.min() - value, value - others.max()) > APART * np.ptp(others))


def _could_be_marker(value: float) -> bool:
    """Whether it is a whole number or a run of nines. 0 and 1 are far too often real."""
    return value not in (0, 1) and bool(value.is_integer() or NINES.fullmatch(_text(value)))


def _stand_apart(suspects: Array, others: Array, is_nines: bool) -> bool:
    """Whether those values at one end of a column cannot be of the same kind as its others."""
    if len(others) < 2 or len(np.unique(suspects)) > NEIGHBOURS + 1:
        return False
    width = np.ptp(others)
    distance = abs(others - suspects[0]).min()
    if width == 0:
        return False
    is_negative = suspects.max() < 0
    only_negatives = is_negative and others.min() >= 0
    is_far = distance > (FAR_IF_SUSPICIOUS if is_nines or is_negative else FAR) * width
    if is_nines and is_negative:
        return bool(only_negatives or is_far)
    if len(suspects) > len(others):  # It is a state, such as never, which a median would erase.
        return False
    if is_nines:
        return bool(is_far) and len(others) >= FEWEST_ROWS
    is_apart = is_far or (only_negatives and distance > APART * width)
    return bool(is_apart) and len(np.unique(others)) >= FEWEST_VALUES


def _text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
