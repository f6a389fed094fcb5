"""Reading a Dataset from a file. The steps are in `reading`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from svmscratch._utils.arrays import as_count
from svmscratch.data.dataset import Dataset
from svmscratch.data.names import Key
from svmscratch.data.reading import (
    decoding,
    delimited,
    formats,
    layout,
    libsvm,
    npz,
    packing,
    roles,
    values,
    workbook,
)
from svmscratch.data.reading.points import Points, pick_columns
from svmscratch.data.reading.table import Table
from svmscratch.errors import InputError


def read_dataset(
    path: str | os.PathLike[str],
    *,
    label: Key | None = None,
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
) -> Dataset:
    r"""Read a row per point from CSV or TSV, xlsx, npz or LIBSVM's format. Text may be gzipped.

    Whatever is left as None is worked out from the file, and the result's `notes` say how. Doubt
    raises InputError, which names the option that settles it as the command line spells it:
    --drop-missing is `drop_missing=True`.

    Parameters
    ----------
    path : str or path
        The file.
    label : str or int, optional
        The label's column, by name or by position in the file, counting from 0.
    columns : list, optional
        The columns that are features.
    ignore : list, optional
        The columns to leave out.
    labelled : bool
        False for a file with no labels, which gives y = None.
    drop_missing : bool
        Drop each row with a missing, infinite or mistyped value.
    one_hot : bool
        Turn each column of words into a 0/1 feature per word.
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
        "csv", "xlsx", "npz" or "libsvm".
    sheet : str or int, optional
        A workbook's sheet, or an npz file's array of features (`label` names its labels).
    zero_based : bool or "auto"
        Whether a LIBSVM file's indices start at 0, not 1. "auto" says that they do if 0 occurs,
        which is safe only for a file that need not line up with another.

    Returns
    -------
    Dataset
        The points, their labels and the notes.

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
    file = Path(os.path.expanduser(path))
    with naming(file):
        found = read_contents(
            file,
            label=label,
            header=header,
            skip_rows=skip_rows,
            delimiter=delimiter,
            decimal=decimal,
            encoding=encoding,
            format=format,
            sheet=sheet,
            zero_based=zero_based,
        )
        if isinstance(found, Table):
            cast = roles.assign(
                found, label=label, columns=columns, ignore=ignore, labelled=labelled
            )
            return values.to_dataset(found, cast, file.name, drop_missing, one_hot)
        points, schema = pick_columns(found, columns, ignore)
        points = points.finite(drop_missing)
        data = (
            points.labelled(file.name, drop_missing) if labelled else points.unlabelled(file.name)
        )
        return data if schema is None else replace(data, schema=schema)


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
) -> Table | Points:
    """A table's cells, before any column is given a role; or points, if the file gives roles."""
    skip = None if skip_rows is None else as_count(skip_rows, "--skip-rows", least=0)
    if zero_based not in (True, False, "auto"):
        raise InputError(f"zero_based must be True, False or 'auto', not {zero_based!r}.")
    kind = None if format is None else formats.checked(format)
    data, notes = decoding.read_bytes(file), list[str]()
    if data.startswith(packing.GZIP):
        data = packing.gunzip(data)
    if kind is None and data.startswith(packing.ZIP):
        kind = formats.of_archive(data)
    if kind not in ("xlsx", "npz"):
        data, notes = decoding.to_utf8(data, encoding)
        kind = kind or ("csv" if delimiter else formats.of_text(data, file))
    given = {"header": header, "skip_rows": skip, "delimiter": delimiter, "decimal": decimal}
    formats.refuse_unused(str(kind), {**given, "encoding": encoding, "sheet": sheet})

    if kind == "npz":
        return npz.parse(data, sheet, label)
    if kind == "xlsx":
        return workbook.parse(data, sheet, header, skip, decimal)
    if kind == "csv":
        table = delimited.parse(data, layout.detect(data, delimiter, header, skip), decimal)
        return replace(table, notes=(*notes, *table.notes))
    if label not in (None, "label"):
        raise InputError("In LIBSVM's format the label starts the line. Leave out --label.")
    points = libsvm.parse(data, "auto" if zero_based == "auto" else bool(zero_based), skip or 0)
    return replace(points, notes=(*notes, *points.notes))


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start each complaint about the data with where the data came from."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from None
