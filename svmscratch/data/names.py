"""Looking up a column, a class or a data set by a name that may differ in case or spacing."""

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
# A column with one of these names is taken to hold the classes.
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
        if isinstance(found, range):
            return tuple(f"x{j}" for j in found)
        return f"x{found}"

    def __contains__(self, name: object) -> bool:
        found = re.fullmatch(r"x(0|[1-9][0-9]{0,17})", str(name))
        return found is not None and int(found[1]) < self.length


def spaced(text: object) -> str:
    """The text with single spaces and normalised Unicode."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).split())


def normalised(text: object) -> str:
    """The text in a form for comparing, in which case does not count either."""
    return spaced(text).casefold()


def words_of(name: str) -> str:
    """A name split into lower-case words: 'CrateId' and 'crate_id' both become 'crate id'."""
    return normalised(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_.:-]", " ", name))


def did_you_mean(wanted: object, names: Iterable[str]) -> str:
    """A sentence that suggests the nearest name, with a space before it, or nothing."""
    by_folded = {normalised(name): name for name in names}
    folded = normalised(wanted)
    near = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0.7)
    if folded:
        near += [name for name in by_folded if folded in name]
    if not near:
        return ""
    return f" Did you mean {quoted(by_folded[near[0]])}?"


def as_list(keys: Any, what: str) -> list[Any]:
    """One key or several, as a list that is not empty. `what` names them in the error."""
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        return [keys]
    keys = list(keys)
    if not keys:
        raise InputError(f"{what} is empty. Name at least one, or leave it out to keep them all.")
    return keys


def find_column(key: Key, names: Sequence[str], what: str = "column") -> int:
    """The position of a column, or of a sheet. A name wins over a position written as text."""
    if isinstance(key, str):
        position = _position_of_name(key, names)
        if position is not None:
            return position
        if key.strip().removeprefix("-").isdecimal():
            key = int(key)
    is_position = isinstance(key, numbers.Integral) and not isinstance(key, bool)
    if is_position and -len(names) <= int(key) < len(names):
        return int(key) % len(names)
    hint = "" if is_position else did_you_mean(key, _searchable(names))
    raise InputError(
        f"There is no {what} {quoted(key)}.{hint} Give a position from 0 to {len(names) - 1}, or "
        f"one of these names: {listing(names)}."
    )


def find_columns(keys: Key | Iterable[Key], names: Sequence[str]) -> list[int]:
    """Positions, in the order asked for. "a,b" is two columns, unless one has that name."""
    single_keys: list[Key] = []
    for key in as_list(keys, "columns"):
        has_comma = isinstance(key, str) and "," in key
        is_list = has_comma and normalised(key) not in map(normalised, _searchable(names))
        single_keys += key.split(",") if is_list else [key]
    found: dict[int, None] = {}  # A dict serves as a set that keeps its order.
    for key in single_keys:
        position = find_column(key, names)
        if position in found:
            raise InputError(f"Column {quoted(names[position])} is picked twice. Name it once.")
        found[position] = None
    return list(found)


def _position_of_name(name: str, names: Sequence[str]) -> int | None:
    """The position of the exact name, or else of the only one that matches it once folded."""
    folded = normalised(name)
    if isinstance(names, Numbered):
        return int(folded[1:]) if folded in names else None
    if name in names:
        return names.index(name)
    matches = [j for j, other in enumerate(names) if normalised(other) == folded]
    return matches[0] if len(matches) == 1 else None


def _searchable(names: Sequence[str]) -> Sequence[str]:
    """The names to go through one by one. Numbered ones are left out, as there may be millions."""
    return () if isinstance(names, Numbered) else names
