"""Words in a column: whether they are categories or mistakes, and the features that they make."""

from collections import defaultdict

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import quoted
from svmscratch.data.names import fold
from svmscratch.data.reading.cells import is_missing, is_number, is_placeholder, is_word
from svmscratch.data.reading.table import Column, Table
from svmscratch.errors import InputError, TooLargeError

MAX_ONE_HOT_CELLS = 100_000_000  # for one column: 800 MB as float64
MAX_CATEGORIES = 1000  # More distinct words than this are names, not categories.
MOST_NUMBERED_CODES = 20  # Beside more numbers than this, a few words are mistakes.
TRUTH = {"false": 0.0, "true": 1.0}


def categorical(
    table: Table, features: list[Column], label: Column | None, one_hot: bool, drop: bool
) -> tuple[set[Column], list[str]]:
    """The columns of categories, and a warning for each that mixes them with numbers.

    Unless --one-hot claims them, --drop-missing says that words among numbers are mistakes.
    """
    mixed = [column for column in features if (one_hot or not drop) and _is_coded(column)]
    found = [column for column in features if column.is_text or column in mixed]
    if found and not one_hot:
        cause = "and the column looks like a mix of codes"
        last = "drop the rows with words by --drop-missing"
        if found[0].is_text:
            cause, last = "nor is most of that column", "make it the --label"
        raise InputError(
            f"{_first_word(table, found[0])}, {cause}. Encode it with --one-hot, leave it out with "
            f"--ignore, or {last}."
        )
    if label is not None and is_worded_label(label):
        found.append(label)
    elif label is not None and not drop and _is_coded(label):
        mixed.append(label)
    return {*found, *mixed}, [
        f"{_first_word(table, column)}, so that column's numbers and words were all taken as "
        "codes. If the words are mistakes, correct them, or leave the column out with --ignore."
        for column in mixed
    ]


def _is_coded(column: Column) -> bool:
    """Whether it mixes numbers with words as codes do: 1, 2, 3 and 4+, or 7, K1, K2 and K3."""
    if column.codes is None or column.is_text or column.dates or column.words.sum() < 2:
        return False
    words = {column.texts[code] for code in np.unique(column.codes[column.words])}
    # A word that is a number has the other decimal mark, which is a mistake too.
    if all(map(is_placeholder, words)) or any(map(is_number, words)):
        return False
    repeats = 2 * (len(words) + len(column.distinct)) <= len(column.numbers)
    few_numbers = column.is_discrete and repeats and len(column.distinct) <= MOST_NUMBERED_CODES
    many_words = len(words) > 2 and column.words.mean() > 1 / 20 and (column.is_discrete or repeats)
    return bool(few_numbers or many_words)


def _first_word(table: Table, column: Column) -> str:
    first = np.argmax(column.words)
    return f"{table.place(first, column)}: {quoted(column.cell(first))} is not a number"


def is_worded_label(label: Column) -> bool:
    """Labels such as 0 and 'ill' count: they are two classes, and not numbers with a mistake."""
    numbers = {fold(text) for text in label.texts if is_number(text)}
    return label.is_text or (len(numbers) == 1 and any(map(is_word, label.texts)))


def truth_as_numbers(column: Column) -> Column:
    words = (text.lower() for text in column.texts if not is_missing(text))
    if column.codes is None or not all(word in TRUTH for word in words):
        return column
    numbers = np.array([TRUTH.get(text.lower(), np.nan) for text in column.texts])
    return Column(numbers[column.codes], column.name, column.named)


def indicators(codes: Array, count: int, missing: Array) -> list[Array]:
    """A 0/1 feature for each category, which is NaN where the value is missing."""
    gap = np.float16("nan")  # The smallest float holds 0, 1 and NaN.
    return list(np.where(missing, gap, codes == np.arange(count)[:, None]))


def categories(column: Column, keep: Array, notes: list[str]) -> tuple[list[str], Array]:
    """The distinct words and which one each row has. Case and spacing make no difference."""
    assert column.codes is not None
    counts = np.bincount(column.codes[keep & ~column.missing], minlength=len(column.texts))
    groups = defaultdict(list)
    for code in sorted(np.flatnonzero(counts), key=lambda code: -counts[code]):
        groups[fold(column.texts[code])].append(code)
    keys = sorted(groups)
    words = [column.texts[groups[key][0]] for key in keys]  # the commonest spelling of each
    if any(len({column.texts[code] for code in group}) > 1 for group in groups.values()):
        notes.append(f"In {column}, took spellings that differ in case or spacing as one value.")
        if words != sorted(words):  # a stray capital must not change which class is +1
            words = keys
    position = np.zeros(len(counts), dtype=np.intp)
    for k, key in enumerate(keys):
        position[groups[key]] = k
    return words, position[column.codes[keep]]


def check_one_hot(column: Column, categories: int, n: int) -> None:
    if not categories:
        raise InputError(f"There are no values in {column} in the rows that are left. --ignore it.")
    if categories > MAX_CATEGORIES or categories * n > MAX_ONE_HOT_CELLS:
        raise TooLargeError(
            f"There are {categories:,} distinct values in {column}, too many for --one-hot on "
            f"{n:,} rows. Leave it out with --ignore."
        )
