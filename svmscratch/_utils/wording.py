"""Pieces of sentences that messages and reports share."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # The command line imports this before it knows that it needs NumPy.
    from numpy.typing import NDArray

# How the solvers' messages name an option, and how the command line does.
FLAGS = {
    r"\bmax_iter=": "--max-iter ",
    r"\bas tol allows": "as --tol allows",
    r"\b[Ss]tandardis(e them|ing the features)": r"\g<0> (--standardise)",
    r"\b(lower|a smaller) C\b": r"\1 -C",
    r"\bsuch as C=": "such as -C ",
}


def as_flags(message: str) -> str:
    """A solver's message as it should read on the command line."""
    for keyword, flag in FLAGS.items():
        message = re.sub(keyword, flag, message)
    return message


def shell_words(words: Sequence[str]) -> str:
    """Words quoted for this system's shell: cmd.exe knows no single quotes."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def listing(items: Sequence[object] | NDArray[Any], most: int = 12, width: int | None = 40) -> str:
    """The first few items, each cut to `width` characters, and how many more there are."""
    shown = ", ".join(str(item)[:width] for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")
