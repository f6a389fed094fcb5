"""Deciding whether a column's words are categories, free text or mistakes, and encoding them."""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import normalised
from svmscratch.data.reading.cells import is_missing, is_number, is_placeholder, is_word
from svmscratch.data.reading.table import MOST_NUMBERED_CODES, Column, Table
from svmscratch.data.roles.dates import DATE
from svmscratch.errors import InputError, Message, Option, Phrase, TooLargeError

MAX_ONE_HOT_CELLS = 100_000_000  # One column's 0/1 features then take 800 MB as float64.
MAX_CATEGORIES = 1000  # More distinct words than this are names, not categories.
FEW_CATEGORIES = 10  # Up to this many distinct words are categories, however seldom they repeat.
SENTENCE = 4  # A text of at least this many words is a sentence.
BOOLEANS = {"false": 0.0, "true": 1.0}

# In a sentence, the command line's flags can serve as a verb and a noun. Keywords need more words.
IGNORE = Phrase("ignore", Message("use ", Option("ignore"), " to drop"))
LABEL = Phrase("label", Message("label (see ", Option("label"), ")"))


def is_free_text(column: Column) -> bool:
    """Whether it holds names or sentences. As categories, a new row's would be unknown."""
    if not column.is_text and not _is_mix_of_codes(column):
        return False
    distinct = len(column.texts) - sum(map(is_missing, column.texts))
    seldom_repeat = distinct > max(np.count_nonzero(~column.missing) / 2, FEW_CATEGORIES)
    return bool(seldom_repeat or distinct > MAX_CATEGORIES)


def without_free_text(features: list[Column], one_hot: bool) -> tuple[list[Column], list[str]]:
    """The other features, and a warning if any are left out. Without `one_hot` it is an error."""
    free = list(filter(is_free_text, features))
    if not free:
        return features, []
    names = [column.name for column in free]
    example = free[0].cell(np.argmax(free[0].words))
    cause = (
        f"There is free text, such as {quoted(example)}, in {listing(free, 20, width=None)}: the "
        "values are too many, or repeat too seldom, to be categories."
    )
    if any(map(_holds_sentences, free)):
        cause += (
            " Sentences need word counts: make them with scikit-learn's TfidfVectorizer, and save "
            "them with dump_svmlight_file."
        )
    others = [column for column in features if column not in free]
    if not others:
        raise InputError(f"{cause} There is no other feature to learn from.")
    if one_hot:
        return others, [f"{cause} It was left out."]
    raise InputError(cause, " Leave it out with ", Option("ignore"), ".", remedy={"ignore": names})


def _holds_sentences(column: Column) -> bool:
    return bool(np.median([len(text.split()) for text in column.texts]) >= SENTENCE)


def categorical(
    table: Table, features: list[Column], label: Column | None, one_hot: bool, drop_missing: bool
) -> tuple[set[Column], list[str]]:
    """The columns that hold categories, and a warning for each that mixes words with numbers.

    With `drop_missing`, words among numbers are mistakes, unless `one_hot` makes them categories.
    """
    mixed = []
    if one_hot or not drop_missing:
        mixed = [column for column in features if _is_mix_of_codes(column)]
    found = [column for column in features if column.is_text or column in mixed]
    if found and not one_hot:
        raise _needs_encoding(table, found)
    if label is not None and is_categorical_label(label):
        found.append(label)
    elif label is not None and not drop_missing and _is_mix_of_codes(label):
        mixed.append(label)
    return {*found, *mixed}, [_taken_as_codes(table, column) for column in mixed]


def _needs_encoding(table: Table, columns: list[Column]) -> InputError:
    column, *others = columns
    if column.is_text:
        cause = "nor is most of that column"
        remedy = Message("make it the ", LABEL)
    else:
        cause = "and the column looks like a mix of codes"
        remedy = Message("drop the rows with words by ", Option("drop_missing", True))
    more = f" There are words in {listing([quoted(c.name) for c in others])} too." if others else ""
    return InputError(
        f"{_first_word(table, column)}, {cause}. Encode it with ",
        Option("one_hot", True),
        ", leave it out with ",
        Option("ignore"),
        ", or ",
        remedy,
        f".{more}",
        remedy={"one_hot": True},
    )


def _taken_as_codes(table: Table, column: Column) -> Message:
    return Message(
        f"{_first_word(table, column)}, so that column's numbers and words were all taken as "
        "codes. If the words are mistakes, correct them, or leave the column out with ",
        Option("ignore"),
        ".",
    )


def _first_word(table: Table, column: Column) -> str:
    """The start of a message that points to the column's first word."""
    row = np.argmax(column.words)
    return f"{table.place(row, column)}: {quoted(column.cell(row))} is not a number"


def _is_mix_of_codes(column: Column) -> bool:
    """Whether it mixes numbers with words as codes do: 1, 2, 3 and 4+, or 7, K1, K2 and K3."""
    if column.codes is None or column.is_text or column.unit or column.dates:
        return False
    if column.words.sum() < 2:
        return False
    words = {column.texts[code] for code in np.unique(column.codes[column.words])}
    # A word that is a number has the other decimal mark, and a date is a number that a spreadsheet
    # has changed. Those are mistakes too.
    if all(map(is_placeholder, words)) or any(is_number(w) or DATE.fullmatch(w) for w in words):
        return False
    # There are two signs of codes: a few whole numbers that repeat, or several different words in
    # over 5% of the rows. The values repeat if there are two rows or more for each, on average.
    repeats = 2 * (len(words) + len(column.distinct)) <= len(column.numbers)
    few_numbers = column.is_discrete and repeats and len(column.distinct) <= MOST_NUMBERED_CODES
    many_words = len(words) > 2 and column.words.mean() > 1 / 20 and (column.is_discrete or repeats)
    return bool(few_numbers or many_words)


def is_categorical_label(label: Column) -> bool:
    """Whether the labels are words. So are 0 and 'ill': two classes, and not a mistyped number."""
    if label.unit:  # 2WD and 4WD are the names of classes, and $3.50 is a measurement.
        return len(label.distinct) <= FEW_CATEGORIES
    numbers = {normalised(text) for text in label.texts if is_number(text)}
    return label.is_text or (len(numbers) == 1 and any(map(is_word, label.texts)))


def booleans_as_numbers(column: Column) -> Column:
    """A column of TRUE and FALSE as 1 and 0. Any other column is returned as it is."""
    words = (text.lower() for text in column.texts if not is_missing(text))
    if column.codes is None or not all(word in BOOLEANS for word in words):
        return column
    numbers = np.array([BOOLEANS.get(text.lower(), np.nan) for text in column.texts])
    return Column(numbers[column.codes], column.name, column.named)


def is_tick_box(column: Column) -> bool:
    """Whether it has one number in several rows, and a gap in the others, which then means no."""
    if column.is_text or not column.missing.any() or column.words.any():
        return False
    return len(column.distinct) == 1 and int(np.count_nonzero(~column.missing)) > 1


def indicators(codes: Array, count: int, missing: Array) -> list[Array]:
    """A 0/1 feature for each category, which is NaN where the value is missing."""
    in_category = codes == np.arange(count)[:, None]
    nan = np.float16("nan")  # The smallest float holds 0, 1 and NaN, and saves memory.
    return list(np.where(missing, nan, in_category))


def check_one_hot(column: Column, categories: int, n: int) -> None:
    """Refuse to encode a column that has too many categories for its n rows."""
    if categories > MAX_CATEGORIES + 1 or categories * n > MAX_ONE_HOT_CELLS:  # One may be a gap.
        raise TooLargeError(
            f"There are {categories:,} distinct values in {column}, too many for ",
            Option("one_hot", True),
            f" on {n:,} rows. Leave it out with ",
            Option("ignore"),
            ".",
            remedy={"ignore": [column.name]},
        )
