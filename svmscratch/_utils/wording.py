"""Pieces of sentences that messages and reports share."""

from __future__ import annotations

import os
import shlex
import subprocess
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # The command line imports this before it knows that it needs NumPy.
    from numpy.typing import NDArray

# The Unicode categories of controls, lone surrogates and line breaks. The other characters without
# a shape are part of writing: Persian needs its non-joiner, and French its no-break space.
UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
# These reverse the direction of the text that follows them, even past the end of a name.
REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def shell_words(words: Sequence[str]) -> str:
    """Words quoted for this system's shell: cmd.exe knows no single quotes."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def how_many_to_show(total: int, most: int) -> int:
    """`most` of a list's items, or all of them if that would leave out only one or two."""
    return total if total <= most + 2 else most


def listing(items: Sequence[object] | NDArray[Any], most: int = 12, width: int | None = 40) -> str:
    """The first few items, each shortened to `width` characters, and how many more there are."""
    count = how_many_to_show(len(items), most)
    names = [str(item) for item in items[:count]]
    shown = ", ".join(distinct(names, width) if width else names)
    if len(items) > count:
        shown += f" and {len(items) - count:,} more"
    return shown


def shortened(text: str, longest: int) -> str:
    """Text without its middle, if it is too long. Names often differ only in how they end."""
    if len(text) <= longest:
        return text
    ending = (longest - 3) // 2
    return f"{text[: longest - 3 - ending]}...{text[len(text) - ending :]}"


def distinct(names: Sequence[str], longest: int) -> list[str]:
    """Each name shortened. Those that would then look alike show where they differ instead."""
    short = {name: shortened(name, longest) for name in names}
    for form in set(short.values()):
        alike = [name for name in short if short[name] == form]
        if len(alike) > 1:
            # Keep a little of the beginning that they share, and shorten what follows it.
            shared = _shared_length(alike)
            head = min(longest // 3, shared)
            rests = distinct([name[shared:] for name in alike], max(longest - head - 3, 5))
            for name, rest in zip(alike, rests, strict=True):
                short[name] = f"{name[:head]}...{rest}"
    return [short[name] for name in names]


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a file cannot command the terminal."""
    return "".join(c if c == "\n" or not _is_control(c) else ascii(c)[1:-1] for c in text)


def quoted(text: object) -> str:
    """A user's word in quotation marks, on one line and of a length that suits a message."""
    words = printable(shortened(str(text), 40)).replace("\n", "\\n")
    return f'"{words}"' if "'" in words else f"'{words}'"


def _shared_length(names: Sequence[str]) -> int:
    """How many characters all the names have in common at their beginning."""
    for place, characters in enumerate(zip(*names, strict=False)):
        if len(set(characters)) > 1:
            return place
    return min(map(len, names))


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in UNPRINTABLE or character in REORDERING
