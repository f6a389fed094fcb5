"""From a Table and its columns' roles to a Dataset, with every value checked."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.threads import thread_count
from svmscratch._utils.wording import listing
from svmscratch.data.dataset import Dataset
from svmscratch.data.names import fold, quoted
from svmscratch.data.reading.cells import is_missing, is_number, is_word
from svmscratch.data.reading.roles import Roles
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.schema import Input, Schema
from svmscratch.errors import InputError, TooLargeError

MAX_ONE_HOT_CELLS = 100_000_000  # for one column: 800 MB as float64
MAX_CATEGORIES = 1000  # more distinct words than this are names, not categories
EXACT_INTEGERS = 2**53  # float64 holds every whole number below this
TRUTH = {"false": 0.0, "true": 1.0}


def to_dataset(table: Table, roles: Roles, name: str, drop_missing: bool, one_hot: bool) -> Dataset:
    notes = [*table.notes, *roles.notes]
    features, label = [truth_as_numbers(column) for column in roles.features], roles.label
    refuse_dates(table, [*features, *filter(None, [label])], drop_missing)
    worded = {column for column in features if column.is_text}
    for column in features:
        if column in worded and not one_hot:
            i = int(np.argmax(np.isnan(column.numbers) & ~column.missing))
            raise InputError(
                f"{table.place(i, column)}: {quoted(column.cell(i))} is not a number, nor is most "
                "of that column. Encode it with --one-hot, leave it out with --ignore, or make "
                "it the --label."
            )
    if label is not None and is_worded_label(label):
        worded.add(label)

    used = features if label is None else [*features, label]
    keep = usable_rows(table, used, worded, drop_missing)
    notes += dropped_notes(table, keep)

    parts, names, inputs = [], [], []
    position = {column.name: j for j, column in enumerate(table.columns)}
    rows = slice(None) if keep.all() else keep
    for column in features:
        words: list[str] = []
        if column in worded:
            words, codes = _categories(column, keep, notes)
            _refuse_too_many(column, len(words), len(codes))
            parts += [codes == k for k in range(len(words))]
            names += [f"{column.name}={word}" for word in words]
            notes.append(f"Turned {column} into a 0/1 feature for each of its {len(words)} values.")
        else:
            parts.append(column.numbers[rows])
            names.append(column.name)
        inputs.append(Input(column.name, position[column.name], tuple(words)))

    y = None if label is None else to_labels(label, label in worded, keep, notes)
    label_name = None if label is None else label.name
    label_position = None if label is None else position[label.name]
    schema = Schema(tuple(inputs), table.has_header, len(table.columns), label_position)
    X = side_by_side(parts)
    return Dataset(X, y, name, tuple(names), label_name, notes=tuple(notes), schema=schema)


def to_labels(label: Column, worded: bool, keep: Array, notes: list[str]) -> Array:
    if worded:
        words, codes = _categories(label, keep, notes)
        return np.array(words)[codes]
    y = label.numbers[keep]
    whole = np.abs(y).max() < EXACT_INTEGERS and (y == np.rint(y)).all()
    return y.astype(np.int64) if whole else y


def is_worded_label(label: Column) -> bool:
    return label.is_text or _has_word_class(label)


def refuse_dates(table: Table, used: list[Column], drop_missing: bool) -> None:
    """A date among numbers is a bad value like any other, so its row may be dropped."""
    for column in used:
        if column.dates and (column.is_text or not drop_missing):
            i = next(i for i in range(len(table.rows)) if column.cell(i) in column.dates)
            raise InputError(
                f"{table.place(i, column)}: {quoted(column.cell(i))} is a date or a time. Make it "
                "a number in the spreadsheet, or leave the column out with --ignore."
            )


def dropped_notes(table: Table, keep: Array) -> list[str]:
    if not (dropped := table.rows[~keep].tolist()):
        return []
    return [
        f"Dropped {len(dropped):,} of {len(keep):,} rows for a missing or bad value.",
        f"The dropped rows of the file are: {listing(dropped)}.",
    ]


def _has_word_class(label: Column) -> bool:
    """Whether labels such as 0 and 'ill' are two classes, and not numbers with a mistake."""
    words = {fold(text) for text in label.texts if is_word(text)}
    return bool(words) and len({fold(text) for text in label.texts if is_number(text)}) == 1


def truth_as_numbers(column: Column) -> Column:
    words = (text.lower() for text in column.texts if not is_missing(text))
    if column.codes is None or not all(word in TRUTH for word in words):
        return column
    numbers = np.array([TRUTH.get(text.lower(), np.nan) for text in column.texts])
    return Column(column.name, column.named, numbers[column.codes])


def usable_rows(table: Table, used: list[Column], worded: set[Column], drop: bool) -> Array:
    keep = np.ones(len(table.rows), dtype=bool)
    first, culprit = len(keep), used[0]
    for column in used:
        good = ~column.missing if column in worded else np.isfinite(column.numbers)
        if not good.any() and column.missing.all():
            raise InputError(
                f"There are no values in {column}. Fill it in, or leave it out with --ignore."
            )
        if not good.all() and np.argmin(good) < first:
            first, culprit = int(np.argmin(good)), column
        keep &= good
    if keep.all() or (drop and keep.any()):
        return keep

    cell = culprit.cell(first)
    if is_missing(cell):
        fault = "the value is missing" + (f" ({quoted(cell)})" if cell else "")
    elif is_number(cell) and np.isnan(culprit.numbers[first]):
        fault = f"{quoted(cell)} has another decimal mark than the rest (--decimal sets it)"
    else:
        fault = f"{quoted(cell)} is not a finite number"
    way_out = f"drop such rows ({(~keep).sum():,} of {len(keep):,}) with --drop-missing"
    if not keep.any():
        way_out = "leave columns out with --ignore, since every row has such a value"
    raise InputError(f"{table.place(first, culprit)}: {fault}. Correct it, or {way_out}.")


def _categories(column: Column, keep: Array, notes: list[str]) -> tuple[list[str], Array]:
    """The distinct words and which one each row has. Case and spacing make no difference."""
    assert column.codes is not None
    codes = column.codes[keep] % len(column.texts)
    counts = np.bincount(codes)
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
    return words, position[codes]


def _refuse_too_many(column: Column, categories: int, n: int) -> None:
    if categories > MAX_CATEGORIES or categories * n > MAX_ONE_HOT_CELLS:
        raise TooLargeError(
            f"There are {categories:,} distinct values in {column}, too many for --one-hot on "
            f"{n:,} rows. Leave it out with --ignore."
        )


def side_by_side(parts: list[Array], band: int = 4096) -> Array:
    """Like np.column_stack, a band of rows at a time so that the writes stay in the CPU cache."""
    X = np.empty((len(parts[0]), len(parts)))

    def fill(first: int) -> None:
        for start in range(first, min(first + 16 * band, len(X)), band):
            for j, part in enumerate(parts):
                X[start : start + band, j] = part[start : start + band]

    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(fill, range(0, len(X), 16 * band)))
    return X
