"""Deciding which of a column's words are one category: Pear and pear are, but TT and Tt are not."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import normalised, spaced
from svmscratch.data.reading.table import Column
from svmscratch.errors import InputError, Message, Option

# A spelling is a slip if it is in one row, or has at most this share of the commonest one's rows.
SLIP = 0.05
FEWEST_LETTERS = 3  # With fewer different letters than this, it is a code and not a word.

Spellings = dict[str, dict[str, int]]  # for each category, the rows of each way to write it


def categories(
    column: Column, keep: Array, case_sensitive: bool | None, notes: list[str]
) -> tuple[list[str], Array]:
    """The sorted categories, and the index of each kept row's category, or -1 if it has none.

    A note is added if spellings are merged, or if categories differ only in case.
    """
    assert column.codes is not None
    if case_sensitive is None:
        rivals = rival_spellings(column)
        case_sensitive = bool(rivals)
        if rivals:
            start = f"In {column}, kept {listing(rivals)} apart ("
            notes.append(Message(start, Option("case_sensitive", False), " merges them)."))
    key = spaced if case_sensitive else normalised
    spellings = _spellings(column, keep, key)
    keys = sorted(spellings)
    names = [next(iter(spellings[word])) for word in keys]
    if any(len(ways) > 1 for ways in spellings.values()):
        notes.append(f"In {column}, took spellings that differ in case or spacing as one value.")
        if names != sorted(names):  # A stray capital must not change which class is +1.
            names = keys
    index = {text: k for k, word in enumerate(keys) for text in spellings[word]}
    return names, np.array([index.get(text, -1) for text in column.texts])[column.codes[keep]]


def rival_spellings(column: Column) -> list[str]:
    """Spellings that differ only in case and may be different things, if the column has such."""
    everyone = np.ones(len(column.numbers), dtype=bool)
    rivals: list[str] = []
    for word, ways in _spellings(column, everyone, normalised).items():
        commonest = max(ways.values())
        usual = [way for way, rows in ways.items() if rows > max(1, SLIP * commonest)]
        if len(column.declared.intersection(ways)) > 1:
            return list(map(quoted, ways))
        if len(set(map(spaced, usual))) < 2:
            continue
        is_word = len(set(filter(str.isalpha, word))) >= FEWEST_LETTERS
        if is_word and all(map(_is_plain_case, usual)):
            return []  # Where yes is also Yes, case means nothing, in no and No either.
        rivals = rivals or list(map(quoted, usual))
    return rivals


def refuse_rival_classes(label: Column) -> None:
    """Refuse to guess whether c and C are two classes, or m and M are one."""
    rivals = rival_spellings(label)
    if rivals and not label.declared:
        raise InputError(
            f"In the label, {label}, {listing(rivals)} differ only in case. Keep them apart with ",
            Option("case_sensitive", True),
            ", or merge them with ",
            Option("case_sensitive", False),
            ".",
            remedy={"case_sensitive": True},
        )


def _spellings(column: Column, keep: Array, key: Callable[[str], str]) -> Spellings:
    """The kept rows' spellings, gathered by that key, with the commonest of each category first."""
    assert column.codes is not None
    counts = np.bincount(column.codes[keep & ~column.missing], minlength=len(column.texts))
    spellings: Spellings = defaultdict(lambda: defaultdict(int))
    for code in sorted(np.flatnonzero(counts), key=lambda code: -counts[code]):
        text = column.texts[code]
        spellings[key(text)][text] += int(counts[code])
    return spellings


def _is_plain_case(text: str) -> bool:
    """Whether it is in small letters, in capitals, or with capitals only at the start of words."""
    return all(
        word.isupper() or word.istitle() or word[1:] == word[1:].lower() for word in text.split()
    )
