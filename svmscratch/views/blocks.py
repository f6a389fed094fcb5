"""The pieces of a written report. The terminal and the HTML page render the same ones.

All their text is plain: each renderer escapes it, so a column name can never become markup.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Conclusion:
    """The answer to a report's question. A page puts these first."""

    title: str
    text: str
    good: bool


Block = Heading | Paragraph | Table | Conclusion


def number(value: float | None, digits: int = 6) -> str:
    """A number to that many significant digits, or a dash for none."""
    if value is None or math.isnan(value):
        return "-"
    return f"{value + 0.0:.{digits}g}"
