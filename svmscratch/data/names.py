"""Finding the class, column or data set that someone means."""

import difflib
import numbers
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from svmscratch._utils.wording import listing, quoted
from svmscratch.errors import InputError

Key = str | int  # a column's name, or its position counting from 0
LABEL_NAMES = frozenset(
    {"label", "labels", "class", "classes", "target", "outcome", "species", "diagnosis"}
)


@dataclass(frozen=True)
class Numbered(Sequence[str]):
    """The names x0, x1, and so on, made when asked for: sparse data has millions of columns."""

    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, at: Any) -> Any:
        found = range(self.length)[at]
        return tuple(f"x{j}" for j in found) if isinstance(found, range) else f"x{found}"

    def __contains__(self, name: object) -> bool:
        found = re.fullmatch(r"x(0|[1-9][0-9]{0,17})", str(name))
        return found is not None and int(found[1]) < self.length


def fold(text: object) -> str:
    """Text without the differences that a reader overlooks: case, spacing, accents' encoding."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def words_of(name: str) -> str:
    """'CrateId' and 'crate_id' both become 'crate id'."""
    return fold(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_.:-]", " ", name))


def did_you_mean(wanted: object, names: Iterable[str]) -> str:
    """A sentence that suggests the nearest name, with a space before it, or nothing."""
    folded, wanted = {fold(name): name for name in names}, fold(wanted)
    near = difflib.get_close_matches(wanted, folded, n=1, cutoff=0.7)
    near += [name for name in folded if wanted and wanted in name]
    return f" Did you mean {quoted(folded[near[0]])}?" if near else ""


def as_list(keys: Any, what: str) -> list[Any]:
    keys = [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else list(keys)
    if not keys:
        raise InputError(f"{what} is empty. Name at least one, or leave it out to keep them all.")
    return keys


def find_column(key: Key, names: Sequence[str], what: str = "column") -> int:
    """The position of a column, or of a sheet. A name wins over a position written as text."""
    spelled = () if isinstance(names, Numbered) else names
    if isinstance(key, str):
        if isinstance(names, Numbered) and fold(key) in names:
            return int(fold(key)[1:])
        if key in spelled:
            return spelled.index(key)
        matches = [i for i, name in enumerate(spelled) if fold(name) == fold(key)]
        if len(matches) == 1:
            return matches[0]
        if key.strip().removeprefix("-").isdecimal():
            key = int(key)
    whole = isinstance(key, numbers.Integral) and not isinstance(key, bool)
    if whole and -len(names) <= int(key) < len(names):
        return int(key) % len(names)
    raise InputError(
        f"There is no {what} {quoted(key)}.{'' if whole else did_you_mean(key, spelled)} Give a "
        f"position from 0 to {len(names) - 1}, or one of these names: {listing(names)}."
    )


def find_columns(keys: Key | Iterable[Key], names: Sequence[str]) -> list[int]:
    """Positions, in the order asked for. "a,b" is two columns, unless one has that name."""
    found: dict[int, None] = {}
    keys = as_list(keys, "columns")
    spelled = () if isinstance(names, Numbered) else names
    if len(keys) == 1 and isinstance(keys[0], str) and fold(keys[0]) not in map(fold, spelled):
        keys = keys[0].split(",")
    for key in keys:
        position = find_column(key, names)
        if position in found:
            raise InputError(f"Column {quoted(names[position])} is picked twice. Name it once.")
        found[position] = None
    return list(found)
