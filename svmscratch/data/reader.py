"""Reading a Dataset from a file. The steps are in `reading`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from svmscratch.arrays import as_count
from svmscratch.data.dataset import Dataset
from svmscratch.data.names import Key
from svmscratch.data.reading import decoding, delimited, layout, roles, values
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
) -> Dataset:
    """Read a table of delimited text (CSV, TSV and the like) with a row per point.

    Whatever is left as None is worked out from the file, and the result's `notes` say how. Doubt
    raises InputError, which names the option that settles it as the command line spells it:
    --drop-missing is `drop_missing=True`.

    label, columns, ignore: the label, the features, and columns to leave out, each by name or by
        position in the file, counting from 0.
    labelled: False for a file with no labels, which gives y = None.
    drop_missing: drop each row with a missing, infinite or mistyped value.
    one_hot: turn each column of words into a 0/1 feature per word.
    header, skip_rows: whether the table has a row of names, and how many lines lie above it.
    delimiter, decimal, encoding: such as ";", "," and "cp1251".
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the path of a file, not a {type(path).__name__}.")
    if label is not None and not labelled:
        raise InputError("label names a column, but labelled is False. Leave one of them out.")
    file = Path(os.path.expanduser(path))
    with naming(file):
        table = read_table(
            file,
            header=header,
            skip_rows=skip_rows,
            delimiter=delimiter,
            decimal=decimal,
            encoding=encoding,
        )
        found = roles.assign(table, label=label, columns=columns, ignore=ignore, labelled=labelled)
        return values.to_dataset(table, found, file.name, drop_missing, one_hot)


def read_table(
    file: Path,
    *,
    header: bool | None = None,
    skip_rows: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """The file's cells, before any column is given a role."""
    skip = None if skip_rows is None else as_count(skip_rows, "--skip-rows", least=0)
    text, notes = decoding.to_utf8(decoding.read_bytes(file), encoding)
    table = delimited.parse(text, layout.detect(text, delimiter, header, skip), decimal)
    return replace(table, notes=(*notes, *table.notes))


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start each complaint about the data with where the data came from."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from None
