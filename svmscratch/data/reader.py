"""Reading a Dataset from a file.

The subpackage `reading` parses the file into cells. Then `roles` decides which column is the label
and which are features, and checks their values.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from svmscratch._utils.arrays import as_count
from svmscratch.data.dataset import Dataset
from svmscratch.data.labels import check_task
from svmscratch.data.names import Key, as_list, normalised
from svmscratch.data.reading import (
    archives,
    arff,
    delimited,
    formats,
    libsvm,
    source,
    totals,
    workbook,
)
from svmscratch.data.reading.layout import Expected
from svmscratch.data.reading.table import Points, Table
from svmscratch.data.roles import arrays, label_file, points, values
from svmscratch.data.roles.choices import Choices
from svmscratch.errors import InputError, Message, Option

DECIMAL_MARKS = {"point": ".", "comma": ","}
NOTHING_EXPECTED = Expected()


def read_dataset(
    path: str | os.PathLike[str],
    *,
    label: Key | os.PathLike[str] | None = None,
    columns: Iterable[Key] | None = None,
    ignore: Iterable[Key] | None = None,
    labelled: bool = True,
    drop_missing: bool = False,
    one_hot: bool = False,
    header: bool | None = None,
    skip_rows: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    sheet: Key | None = None,
    zero_based: bool | Literal["auto"] = False,
    impute: bool = False,
    task: str = "classify",
    missing: object = None,
    group: Key | None = None,
    case_sensitive: bool | None = None,
    day_first: bool | None = None,
) -> Dataset:
    r"""Read points from CSV or TSV, xlsx, ARFF, npz, mat or LIBSVM's format, or a gzip of one.

    Whatever is left as None is worked out from the file, and the result's `notes` say how. A doubt
    goes in its `warnings`, and one too great to go on with raises InputError. Both name the keyword
    that settles it, such as `drop_missing=True`.

    Parameters
    ----------
    path : str or path
        The file.
    label : str, int or path, optional
        The label's column, by name or by position in the file, counting from 0. Or else a second
        file, which holds the labels.
    columns : list, optional
        The columns that are features.
    ignore : list, optional
        The columns to leave out.
    labelled : bool
        False for a file with no labels, which gives y = None.
    drop_missing : bool
        Drop each row with a missing, infinite or mistyped value.
    one_hot : bool
        Turn each column of words into a 0/1 feature per word, and one for its gaps.
    header : bool, optional
        Whether the table has a row of names.
    skip_rows : int, optional
        How many lines lie above the table.
    delimiter : str, optional
        Such as ";".
    decimal : str, optional
        Such as ",".
    encoding : str, optional
        Such as "cp1251".
    format : str, optional
        "csv", "xlsx", "arff", "npz", "mat" or "libsvm".
    sheet : str or int, optional
        A workbook's sheet, or the array of features in npz or mat (`label` names its labels).
    zero_based : bool or "auto"
        Whether a LIBSVM file's indices start at 0, not 1. "auto" says that they do if 0 occurs,
        which is safe only for a file that need not line up with another.
    impute : bool
        Fill in each missing number with its column's median. A model of this data learns such
        values from its own training rows, and uses them in prediction.
    task : str
        What the label is for. To "classify" it holds classes, and to "regress" numbers. For
        "outliers" there need be none: one that is found is kept out of the features, and y = None.
    missing : value or list, optional
        What else stands for a missing value, such as -999, or "age=99" for one column alone.
    group : str or int, optional
        A column, such as the patient, whose rows must share a fold. It is not a feature.
    case_sensitive : bool, optional
        Whether words that differ only in case are different categories or classes.
    day_first : bool, optional
        Whether 01/02/2024 is in February, where the other dates do not show it.

    Returns
    -------
    Dataset
        The points, their labels, the notes and the warnings.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("fruit.csv").write_text("grams,label\n150,apple\n8,grape\n")
    >>> print(*read_dataset("fruit.csv").y)
    apple grape
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the path of a file, not a {type(path).__name__}.")
    if label is not None and not labelled:
        raise InputError("label names a column, but labelled is False. Leave one of them out.")
    check_task(task)
    file = Path(os.path.expanduser(path))
    with naming(file):
        found, label_key = read_with_labels(
            file,
            label,
            header=header,
            skip_rows=skip_rows,
            delimiter=delimiter,
            decimal=decimal,
            encoding=encoding,
            format=format,
            sheet=sheet,
            zero_based=zero_based,
        )
        choices = Choices(
            label=label_key,
            columns=None if columns is None else as_list(columns, "columns"),
            ignore=None if ignore is None else as_list(ignore, "columns"),
            group=group,
            labelled=labelled,
            task=task,
            markers=() if missing is None else tuple(map(str, as_list(missing, "missing"))),
            drop_missing=drop_missing,
            impute=impute,
            one_hot=one_hot,
            case_sensitive=case_sensitive,
            day_first=day_first,
        )
        if isinstance(found, Points):
            return points.to_dataset(found, file.name, choices)
        return values.to_dataset(found, file.name, choices)


def read_with_labels(
    file: Path, label: Key | os.PathLike[str] | None, **layout: Any
) -> tuple[Table | Points, Key | None]:
    """The file's contents, with those of `label` if that is a file, and the label's column."""
    if not isinstance(label, os.PathLike) and not _is_label_file(label):
        return read_contents(file, label=label, **layout), label
    found = read_contents(file, labelled=False, **layout)
    columns = found.columns if isinstance(found, Table) else ()
    if any(normalised(column.name) == normalised(label) for column in columns):
        return found, str(label)  # A column wins over a file of the same name.
    second = Path(os.path.expanduser(str(label)))
    decimal = found.decimal if isinstance(found, Table) else ""
    with naming(second):
        labels = read_contents(second, expected=Expected(columns=1, decimal=decimal))
        if isinstance(labels, Points):
            raise InputError("A file of labels must be a table. Write one label on each line.")
        found = label_file.with_labels(found, labels, second.name)
    return found, len(found.columns) - 1 if isinstance(found, Table) else None


def _is_label_file(label: object) -> bool:
    """Whether the label was given as the name of a file, and not of a column or an array."""
    return (
        isinstance(label, str)
        and not label.isdecimal()
        and os.path.isfile(os.path.expanduser(label))
    )


def read_contents(
    file: Path,
    *,
    label: Key | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    sheet: Key | None = None,
    zero_based: bool | Literal["auto"] = False,
    labelled: bool = True,
    expected: Expected = NOTHING_EXPECTED,
) -> Table | Points:
    """Parse a file into a Table of cells, whose columns have no roles yet.

    A format that itself tells the features from the labels, as LIBSVM's does, gives Points instead.
    """
    skip = None if skip_rows is None else as_count(skip_rows, Option("skip_rows"), least=0)
    if zero_based not in (True, False, "auto"):
        raise InputError(f"zero_based must be True, False or 'auto', not {zero_based!r}.")
    decimal = _checked_decimal_mark(decimal)

    content = source.read_bytes(file)
    kind = formats.of_bytes(content, file)
    if format is not None:
        kind = formats.checked(format)
    text = ""
    notes: tuple[str, ...] = ()
    if kind not in formats.BINARY:
        text, notes = source.to_text(content, encoding)
    if kind is None:
        kind = "csv" if delimiter else formats.of_text(text, file)
    formats.refuse_unused(
        kind,
        header=header,
        skip_rows=skip,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )

    if kind in ("npz", "mat"):
        return arrays.assign(archives.parse(content, kind), sheet, label, kind == "mat", labelled)
    if kind == "xlsx":
        return totals.without_totals(
            workbook.parse(content, sheet, header, skip, decimal, expected)
        )
    del content  # The text has taken its place, and a large file should not be held twice.
    found: Table | Points
    if kind == "csv":
        found = delimited.parse(text, delimiter, header, skip, decimal, expected)
        found = totals.without_totals(found)
    elif kind == "arff":
        found = arff.parse(text)
    elif label in (None, "label"):
        found = libsvm.parse(text, "auto" if zero_based == "auto" else bool(zero_based), skip or 0)
    else:
        raise InputError(
            "In LIBSVM's format the label starts the line. Leave out ", Option("label"), "."
        )
    return replace(found, notes=(*notes, *found.notes))


def _checked_decimal_mark(decimal: str | None) -> str | None:
    """The mark itself, whether it was given as a character or by its name."""
    if decimal is None or decimal in DECIMAL_MARKS.values():
        return decimal
    if decimal not in DECIMAL_MARKS:
        raise InputError(Option("decimal"), f" must be point or comma, not {decimal!r}.")
    return DECIMAL_MARKS[decimal]


@contextmanager
def naming(origin: object) -> Iterator[None]:
    """Put the name of the file or the data set at the start of any InputError in the block."""
    try:
        yield
    except InputError as error:
        named = type(error)(Message(f"{origin}: ", error.message))
        named.remedy = error.remedy
        raise named from None
