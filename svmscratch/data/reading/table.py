"""What the parsers give: a Table of Columns that have no roles yet, or labelled Points."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import quoted
from svmscratch.data.names import normalised
from svmscratch.data.reading import cells

MAX_CELLS = 250_000_000  # This many take 2 GB as float64.
# The limit for sparse data and for a model file, where one dense w then takes 800 MB.
MAX_FEATURES = 100_000_000
MOST_NUMBERED_CODES = 20  # Beside more distinct numbers than this, a few words are not categories.


@dataclass(frozen=True, eq=False)
class Column:
    """One column's cells, as numbers and, if it was read from their text, also as that text."""

    numbers: Array  # float64, NaN where the cell is not a number
    name: str = "label"
    named: bool = True  # whether the file gave the name
    # `texts` are the distinct cells, and `codes` gives each row's index among them. A column that
    # was parsed as numbers alone has neither.
    texts: tuple[str, ...] = ()
    codes: Array | None = None
    declared: frozenset[str] = frozenset()  # the words that the file itself says are its values
    # These two say how the texts became numbers, as a Schema's Input does.
    unit: str = ""
    dates: str = ""

    @classmethod
    def of_text(cls, column: Iterable[str], name: str = "label", decimal: str = ".") -> Self:
        """The column of those cells. Each distinct one is parsed only once."""
        code_of: dict[str, int] = {}
        codes = np.array([code_of.setdefault(cell, len(code_of)) for cell in column], dtype=int)
        texts = tuple(map(cells.clean, code_of))
        numbers = np.array([cells.to_number(text, decimal) for text in texts])
        return cls(numbers[codes], name, True, texts, codes)

    def with_texts(self) -> "Column":
        """The same column, with the text of each cell even if it was parsed as numbers alone."""
        if self.codes is not None:
            return self
        written = Column.of_text(map(self.cell, range(len(self.numbers))))
        return replace(self, texts=written.texts, codes=written.codes)

    @property
    def empty(self) -> Array:
        """Which rows have nothing in the cell."""
        if self.codes is None:
            return np.isnan(self.numbers)
        return np.array([not text for text in self.texts])[self.codes]

    @cached_property
    def missing(self) -> Array:
        """Which rows are empty, or hold a marker such as NA."""
        if self.codes is None:
            return np.isnan(self.numbers)
        is_gap = [cells.is_missing(text) and text not in self.declared for text in self.texts]
        return np.array(is_gap)[self.codes]

    @property
    def words(self) -> Array:
        """Which rows hold something other than a number."""
        return np.isnan(self.numbers) & ~self.missing

    @cached_property
    def is_text(self) -> bool:
        """Whether words outnumber numbers, and are not just a word or two beside measurements."""
        if self.codes is None:
            return False
        numbers = self.numbers[~np.isnan(self.numbers)]
        if np.count_nonzero(self.words) <= len(numbers):
            return bool(self.declared) and bool(self.words.any())
        has_measurements = len(np.unique(numbers)) > MOST_NUMBERED_CODES
        return not has_measurements or len(np.unique(self.codes[self.words])) > 2

    @cached_property
    def distinct(self) -> Array:
        """The different values: words if it is text, and otherwise numbers."""
        if self.codes is None or not self.is_text:
            return np.unique(self.numbers[np.isfinite(self.numbers)])
        used = np.unique(self.codes[~self.missing])
        return np.array(sorted({normalised(self.texts[code]) for code in used}), dtype=object)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it holds words or whole numbers."""
        if self.is_text:
            return True
        # The first few rows usually settle it, which saves a pass over the rest.
        return not (_has_fraction(self.numbers[:100]) or _has_fraction(self.numbers))

    def cell(self, i: int | np.integer) -> str:
        """The text of row i."""
        if self.codes is not None:
            return str(self.texts[self.codes[i]])
        return "" if np.isnan(self.numbers[i]) else str(self.numbers[i]).removesuffix(".0")

    def take(self, keep: Array) -> "Column":
        """Those rows, and only their texts."""
        if self.codes is None:
            return replace(self, numbers=self.numbers[keep])
        used, codes = np.unique(self.codes[keep], return_inverse=True)
        texts = tuple(self.texts[code] for code in used.tolist())
        return replace(self, numbers=self.numbers[keep], texts=texts, codes=codes)

    def __str__(self) -> str:
        return f"column {quoted(self.name)}" if self.named else self.name


def _has_fraction(numbers: Array) -> bool:
    return bool((np.floor(numbers) < numbers).any())


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of a file, before any is chosen as the label or as a feature."""

    columns: tuple[Column, ...]
    rows: Array  # each row's number as a spreadsheet shows it, counting from 1
    has_header: bool
    notes: tuple[str, ...] = ()
    label_is_last: bool = False  # whether the format puts the label last by convention
    sparse: bool = False  # whether the file wrote only the values that are not 0
    # These two are empty unless the file is delimited text that showed them.
    delimiter: str = ""
    decimal: str = ""

    def take(self, keep: Array) -> "Table":
        columns = tuple(column.take(keep) for column in self.columns)
        return replace(self, columns=columns, rows=self.rows[keep])

    def place(self, i: int | np.integer, column: Column) -> str:
        """Where a cell is, for a message: Row 4, column 'mass'."""
        return f"Row {self.rows[i]}, {column}"


@dataclass(frozen=True, eq=False)
class Points:
    """What a file holds when it tells features from labels itself, as LIBSVM's format does."""

    X: Matrix  # not yet known to be finite
    label: Column | None
    rows: Array  # each one's line in a text file from 1, or its row in an array from 0
    unit: str  # "Line" or "Row"
    notes: tuple[str, ...]
    names: tuple[str, ...] = ()
    image_shape: tuple[int, int] | None = None
    zero_based: bool = False
    groups: Column | None = None
    stray_labels: str = ""  # why labels that the file does have were not taken
