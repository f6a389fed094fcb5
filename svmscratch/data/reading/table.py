"""A file's cells by column, before anything is known of their roles."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.data.names import quoted
from svmscratch.data.reading import cells

MAX_CELLS = 250_000_000  # 2 GB as float64


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    named: bool  # whether the file gave the name
    numbers: Array  # float64, NaN where the cell is not a number
    # Unless every cell is a number or empty: the distinct cells, and which one each row holds.
    texts: tuple[str, ...] = ()
    codes: Array | None = None
    dates: frozenset[str] = frozenset()  # the texts that a workbook stores as a date or a time

    @classmethod
    def of_text(cls, name: str, named: bool, texts: list[str], codes: Array, decimal: str) -> Self:
        cleaned = tuple(map(cells.clean, texts))
        numbers = np.array([cells.to_number(text, decimal) for text in cleaned])
        return cls(name, named, numbers[codes], cleaned, codes)

    @property
    def empty(self) -> Array:
        if self.codes is None:
            return np.isnan(self.numbers)
        return np.array([not text for text in self.texts])[self.codes]

    @property
    def missing(self) -> Array:
        if self.codes is None:
            return np.isnan(self.numbers)
        return np.array([cells.is_missing(text) for text in self.texts])[self.codes]

    @property
    def is_text(self) -> bool:
        """Whether words outnumber numbers. If not, a word is a mistake rather than a category."""
        if self.codes is None:
            return False
        numeric = ~np.isnan(self.numbers)
        return bool((~numeric & ~self.missing).sum() > numeric.sum())

    def cell(self, i: int) -> str:
        if self.codes is not None:
            return str(self.texts[self.codes[i]])
        return "" if np.isnan(self.numbers[i]) else str(self.numbers[i])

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

    def place(self, i: int, column: Column) -> str:
        return f"Row {self.rows[i]}, {column}"
