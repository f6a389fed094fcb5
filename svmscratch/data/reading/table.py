"""A file's cells by column, before anything is known of their roles."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import quoted
from svmscratch.data.names import fold
from svmscratch.data.reading import cells

MAX_CELLS = 250_000_000  # 2 GB as float64
MAX_FEATURES = 100_000_000  # of sparse data, and of a model file


@dataclass(frozen=True, eq=False)
class Column:
    numbers: Array  # float64, NaN where the cell is not a number
    name: str = "label"
    named: bool = True  # whether the file gave the name
    # Unless every cell is a number or empty: the distinct cells, and which one each row holds.
    texts: tuple[str, ...] = ()
    codes: Array | None = None
    dates: frozenset[str] = frozenset()  # the texts that a workbook stores as a date or a time

    @classmethod
    def of_text(cls, column: Iterable[str], name: str = "label", decimal: str = ".") -> Self:
        distinct: dict[str, int] = {}
        codes = np.array([distinct.setdefault(cell, len(distinct)) for cell in column], dtype=int)
        texts = tuple(map(cells.clean, distinct))
        numbers = np.array([cells.to_number(text, decimal) for text in texts])
        return cls(numbers[codes], name, True, texts, codes)

    @property
    def empty(self) -> Array:
        if self.codes is None:
            return np.isnan(self.numbers)
        return np.array([not text for text in self.texts])[self.codes]

    @cached_property
    def missing(self) -> Array:
        if self.codes is None:
            return np.isnan(self.numbers)
        return np.array([cells.is_missing(text) for text in self.texts])[self.codes]

    @property
    def words(self) -> Array:
        """Which rows hold something other than a number."""
        return np.isnan(self.numbers) & ~self.missing

    @cached_property
    def is_text(self) -> bool:
        """Whether words outnumber numbers."""
        return self.codes is not None and self.words.sum() > (~np.isnan(self.numbers)).sum()

    @cached_property
    def distinct(self) -> Array:
        """The different values: words if it is text, and otherwise numbers."""
        if self.codes is None or not self.is_text:
            return np.unique(self.numbers[np.isfinite(self.numbers)])
        used = np.unique(self.codes[~self.missing])
        return np.array(sorted({fold(self.texts[code]) for code in used}), dtype=object)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it holds words or whole numbers."""
        parts = (self.numbers[:100], self.numbers)  # The first few usually settle it.
        return self.is_text or not any((np.floor(part) < part).any() for part in parts)

    def cell(self, i: int | np.integer) -> str:
        if self.codes is not None:
            return str(self.texts[self.codes[i]])
        return "" if np.isnan(self.numbers[i]) else str(self.numbers[i]).removesuffix(".0")

    def take(self, keep: Array) -> "Column":
        codes = None if self.codes is None else self.codes[keep]
        return replace(self, numbers=self.numbers[keep], codes=codes)

    def __str__(self) -> str:
        return f"column {quoted(self.name)}" if self.named else self.name


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    rows: Array  # each row's number as a spreadsheet shows it, counting from 1
    has_header: bool
    notes: tuple[str, ...] = ()
    label_is_last: bool = False  # whether the format has that custom

    def place(self, i: int | np.integer, column: Column) -> str:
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
