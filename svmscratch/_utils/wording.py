"""Pieces of sentences that messages and reports share."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray


def listing(items: Sequence[object] | NDArray[Any], most: int = 12, width: int | None = 40) -> str:
    """The first few items, each cut to `width` characters, and how many more there are."""
    shown = ", ".join(str(item)[:width] for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")
