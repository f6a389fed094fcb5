"""From a Table and its columns' roles to a Dataset, with every value checked."""

from collections import defaultdict
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.wording import listing
from svmscratch.data import imputation
from svmscratch.data.dataset import Dataset
from svmscratch.data.names import fold, quoted
from svmscratch.data.reading.cells import is_missing, is_number, is_word
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles.columns import Roles
from svmscratch.data.schema import Input, Schema
from svmscratch.errors import InputError, TooLargeError

MAX_ONE_HOT_CELLS = 100_000_000  # for one column: 800 MB as float64
MAX_CATEGORIES = 1000  # More distinct words than this are names, not categories.
MOST_NUMBERED_CODES = 20  # Beside more numbers than this, one or two words are mistakes.
EXACT_INTEGERS = 2**53  # float64 holds every whole number below this.
TRUTH = {"false": 0.0, "true": 1.0}


def to_dataset(
    table: Table, roles: Roles, name: str, drop: bool, one_hot: bool, impute: bool
) -> Dataset:
    notes, warnings = [*table.notes, *roles.notes], list(roles.warnings)
    features, label = [truth_as_numbers(column) for column in roles.features], roles.label
    used = features if label is None else [*features, label]
    refuse_dates(table, used, drop)
    worded = set()
    for column in used:
        # Without --one-hot, --drop-missing says that the words among numbers are mistakes.
        coded = _is_coded(column) and (not drop or (one_hot and column is not label))
        if coded or (is_worded_label(column) if column is label else column.is_text):
            worded.add(column)
            _explain_words(table, column, one_hot or column is label, coded, warnings)
        if column.missing.all():
            raise InputError(f"There are no values in {column}. Fill it in, or --ignore it.")
    keep = usable_rows(table, features, label, worded, drop, impute)
    notes += dropped_notes(table.rows, keep)
    if keep.mean() < 1 / 2 and not impute:
        warnings.append(
            f"Only {keep.sum():,} of {len(keep):,} rows are left after --drop-missing. To keep "
            "more, give --impute, or --ignore the emptiest columns."
        )

    parts, inputs = [], []
    position = {column.name: j for j, column in enumerate(table.columns)}
    for column in features:
        words: list[str] = []
        if column in worded:
            words, codes = _categories(column, keep, notes)
            _check_categories(column, len(words), len(codes))
            parts += indicators(codes, len(words), column.missing[keep])
            notes.append(f"Turned {column} into a 0/1 feature for each of its {len(words)} values.")
        else:
            parts.append(column.numbers if keep.all() else column.numbers[keep])
        inputs.append(Input(column.name, position[column.name], tuple(words)))

    y = None if label is None else to_labels(label, label in worded, keep, notes)
    label_name = None if label is None else label.name
    schema = Schema(tuple(inputs), table.has_header, len(position), position.get(label_name or ""))
    fields = {"name": name, "feature_names": schema.feature_names, "label_name": label_name}
    X = np.stack(parts, axis=1, dtype=np.float64)
    return dataset(X, impute, schema, tuple(notes), y=y, warnings=tuple(warnings), **fields)


def dataset(
    X: Matrix, impute: bool, schema: Schema | None, notes: tuple[str, ...], **fields: Any
) -> Dataset:
    """The Dataset with those fields, after any imputation."""
    missing = imputation.gaps(X) if impute else None
    if missing is not None and missing.nnz:
        X = imputation.filled(X, imputation.typical_values(X, schema))
        notes += (
            f"In {np.count_nonzero(missing.sum(axis=1)):,} of {X.shape[0]:,} rows, filled in what "
            "was missing with the column's median or its commonest word.",
        )
    return Dataset(X, schema=schema, notes=notes, missing=missing, **fields)


def indicators(codes: Array, count: int, missing: Array) -> list[Array]:
    """A 0/1 feature for each category, which is NaN where the value is missing."""
    return list(np.where(missing, np.float16("nan"), codes == np.arange(count)[:, None]))


def to_labels(label: Column, worded: bool, keep: Array, notes: list[str]) -> Array:
    if worded:
        words, codes = _categories(label, keep, notes)
        return np.array(words)[codes]
    y = label.numbers[keep]
    whole = np.abs(y).max() < EXACT_INTEGERS and (y == np.rint(y)).all()
    return y.astype(np.int64) if whole else y


def is_worded_label(label: Column) -> bool:
    """Labels such as 0 and 'ill' count: they are two classes, and not numbers with a mistake."""
    numbers = {fold(text) for text in label.texts if is_number(text)}
    return label.is_text or (len(numbers) == 1 and any(map(is_word, label.texts)))


def refuse_dates(table: Table, used: list[Column], drop_missing: bool) -> None:
    """A date among numbers is a bad value like any other, so its row may be dropped."""
    for column in used:
        if column.dates and (column.is_text or not drop_missing):
            i = next(i for i in range(len(table.rows)) if column.cell(i) in column.dates)
            raise InputError(
                f"{table.place(i, column)}: {quoted(column.cell(i))} is a date or a time. Make it "
                "a number in the spreadsheet, or leave the column out with --ignore."
            )


def dropped_notes(rows: Array, keep: Array) -> list[str]:
    if not (dropped := rows[~keep].tolist()):
        return []
    return [
        f"Dropped {len(dropped):,} of {len(keep):,} rows for a missing or bad value.",
        f"The dropped rows of the file are: {listing(dropped)}.",
    ]


def truth_as_numbers(column: Column) -> Column:
    words = (text.lower() for text in column.texts if not is_missing(text))
    if column.codes is None or not all(word in TRUTH for word in words):
        return column
    numbers = np.array([TRUTH.get(text.lower(), np.nan) for text in column.texts])
    return Column(numbers[column.codes], column.name, column.named)


def usable_rows(
    table: Table,
    features: list[Column],
    label: Column | None,
    worded: set[Column],
    drop: bool,
    impute: bool,
) -> Array:
    """Which rows to keep. A missing or bad value is an error, unless it is imputed or dropped."""
    keep = np.ones(len(table.rows), dtype=bool)
    first, culprit = len(keep), features[0]
    for column in [*features, *filter(None, [label])]:
        good = ~column.missing if column in worded else np.isfinite(column.numbers)
        good |= column.missing & (impute and column is not label)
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
    imputable = is_missing(cell) and culprit is not label
    raise InputError(f"{table.place(first, culprit)}: {fault}. {way_out(keep, imputable)}")


def way_out(keep: Array, imputable: bool) -> str:
    """What can be done about the rows that cannot be kept."""
    last = f"drop such rows ({(~keep).sum():,} of {len(keep):,}) with --drop-missing"
    if not keep.any():
        last = "leave columns out with --ignore, since every row has such a value"
    return f"Correct it, {'fill it in by training with --impute, ' * imputable}or {last}."


def _is_coded(column: Column) -> bool:
    """Whether it mixes numbers with words as codes do: 1, 2, 3 and 4+, or 7, K1, K2 and K3."""
    if column.codes is None or column.is_text or column.dates or column.words.sum() < 2:
        return False
    words = {column.texts[code] for code in np.unique(column.codes[column.words])}
    few_numbers = column.is_discrete and len(column.distinct) <= MOST_NUMBERED_CODES
    repeats = 2 * (len(words) + len(column.distinct)) <= len(column.numbers)
    return repeats and (few_numbers or len(words) > 2) and not any(map(is_number, words))


def _explain_words(
    table: Table, column: Column, allowed: bool, coded: bool, warnings: list[str]
) -> None:
    first = np.argmax(column.words)
    found = f"{table.place(first, column)}: {quoted(column.cell(first))} is not a number"
    if not allowed and coded:
        raise InputError(
            f"{found}, and the column looks like a mix of codes. Encode it with --one-hot, leave "
            "it out with --ignore, or drop the rows with words by --drop-missing."
        )
    if not allowed:
        raise InputError(
            f"{found}, nor is most of that column. Encode it with --one-hot, leave it out with "
            "--ignore, or make it the --label."
        )
    if coded:
        warnings.append(
            f"{found}, so that column's numbers and words were all taken as codes. If the words "
            "are mistakes, correct them, or leave the column out with --ignore."
        )


def _categories(column: Column, keep: Array, notes: list[str]) -> tuple[list[str], Array]:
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


def _check_categories(column: Column, categories: int, n: int) -> None:
    if not categories:
        raise InputError(f"There are no values in {column} in the rows that are left. --ignore it.")
    if categories > MAX_CATEGORIES or categories * n > MAX_ONE_HOT_CELLS:
        raise TooLargeError(
            f"There are {categories:,} distinct values in {column}, too many for --one-hot on "
            f"{n:,} rows. Leave it out with --ignore."
        )
