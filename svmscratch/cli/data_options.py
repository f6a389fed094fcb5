"""The DATA argument that most commands share: its flags, loading it, and describing it."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from svmscratch._utils.wording import listing, shell_words
from svmscratch.cli.flags import flag, spelled
from svmscratch.cli.messages import warn
from svmscratch.cli.remedies import read_or_refuse
from svmscratch.errors import InputError, Option

if TYPE_CHECKING:
    from svmscratch.data import Dataset
    from svmscratch.views.blocks import Block

BUNDLED = "mnist-0v8, mnist, iris, wine, breast-cancer, digits, blobs, moons, circles, xor, sinc"

STANDARDISE_HELP = "give each feature mean 0 and standard deviation 1"
STANDARDISE_DEFAULT = " (default: the numeric ones, unless they are sparse or share one range)"

# Each flag for files, by the read_dataset option that it sets.
FILE_FLAGS: dict[str, dict[str, Any]] = {
    "label": {
        "metavar": "COLUMN",
        "help": "the labels: a column's name, its position from 0, or a file",
    },
    "ignore": {
        "nargs": "+",
        "action": "extend",
        "metavar": "COLUMN",
        "help": "columns to leave out",
    },
    "missing": {
        "nargs": "+",
        "action": "extend",
        "metavar": "VALUE",
        "help": "what else marks a missing value, such as -999, or age=99 for one column",
    },
    "drop_missing": {"action": "store_true", "help": "drop rows with a missing or bad value"},
    "impute": {"action": "store_true", "help": "fill in missing values with their column's median"},
    "one_hot": {"action": "store_true", "help": "turn a text column into a 0/1 column per value"},
    "case_sensitive": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether words that differ only in case are different values",
    },
    "day_first": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether 01/02/2024 is the first of February",
    },
    "header": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether the first row names the columns",
    },
    "skip_rows": {"type": int, "metavar": "N", "help": "how many lines lie above the table"},
    "delimiter": {"metavar": "CHAR", "help": "what separates values: a character, tab or space"},
    "decimal": {"metavar": "CHAR", "help": "the decimal mark: a point or a comma"},
    "encoding": {"metavar": "NAME", "help": "the text encoding, such as cp1251"},
    "format": {
        "metavar": "NAME",
        "help": "csv (any delimited text), xlsx, arff, npz, mat or libsvm",
    },
    "sheet": {"metavar": "NAME", "help": "a workbook's sheet, or npz or mat's array of features"},
    "zero_based": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether a LIBSVM file's indices start at 0, not 1",
    },
}


def add_arguments(
    parser: argparse.ArgumentParser,
    *,
    features: bool = True,
    required: bool = True,
    trains: bool = False,
) -> None:
    """Add DATA and its flags. Without `features`, omit those that a trained model settles.

    A command that `trains` standardises by default, and has folds.
    """
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs=None if required else "?",
        help=f"a CSV, TSV, xlsx, ARFF, npz, mat or LIBSVM file, or one of: {BUNDLED}",
    )
    group = parser.add_argument_group("choosing the data")
    group.add_argument(
        "--classes", nargs="+", metavar="CLASS", help="keep these classes; `rest` pools the others"
    )
    if features:
        group.add_argument(
            "--columns",
            nargs="+",
            metavar="COLUMN",
            help="the features: names, or positions from 0",
        )
        group.add_argument(
            "--standardise",
            "--standardize",
            action=argparse.BooleanOptionalAction if trains else "store_true",
            help=STANDARDISE_HELP + (STANDARDISE_DEFAULT if trains else ""),
        )
        group.add_argument(
            "--as-classes",
            action="store_true",
            help="take each value of the label as a class, even if it looks like a measurement",
        )
    if trains:
        group.add_argument(
            "--group", metavar="COLUMN", help="keep rows with the same value here in one fold"
        )
    group = parser.add_argument_group("reading a file (its layout is detected unless you give it)")
    for name, settings in FILE_FLAGS.items():
        if features or name not in ("one_hot", "impute", "case_sensitive"):
            group.add_argument(_flag(name), default=None, **settings)


def load(args: argparse.Namespace, *, binary: bool = True, raw: bool = False) -> Dataset:
    """The data that the arguments ask for.

    With `binary`, more than two classes are refused. With `raw`, the caller does the standardising.
    """
    data = read_or_refuse(args, partial(_checked, binary=binary))
    warn(args, data.warnings)
    return data.standardised() if args.standardise and not raw else data


def _checked(args: argparse.Namespace, binary: bool) -> Dataset:
    """The data, if its labels suit the task."""
    from svmscratch.data.labels import refuse_measurement

    task = vars(args).get("task", "classify")
    # Whatever the task, --classes says that there is a column of classes to pick rows by.
    reading_task = task if args.classes is None else "classify"
    data = _open(args, reading_task).select(classes=args.classes)
    if task == "classify" and not args.as_classes:
        refuse_measurement(data)
    if task == "classify" and binary and len(data.classes) > 2:
        raise InputError(_too_many_classes(data, is_file=os.path.isfile(args.data)))
    return data


def describe(dataset: Dataset, task: str = "classify") -> list[Block]:
    """What was read, and which columns were taken as the label and the features."""
    from svmscratch.views.blocks import Heading, Paragraph

    n, d = dataset.X.shape
    names_shown = 3 if dataset.image_shape else 10
    features = listing(dataset.feature_names, names_shown, width=None)
    text = f"{_count(n, 'point')} with {_count(d, 'feature')}: {features}."
    if task == "outliers" or dataset.y is not None:
        text += f" {_label_sentence(dataset, task)}"
    blocks: list[Block] = [Heading(f"The data: {dataset.name}"), Paragraph(text)]
    if dataset.notes:
        blocks.append(Paragraph(" ".join(map(spelled, dataset.notes))))
    return blocks


def _label_sentence(dataset: Dataset, task: str) -> str:
    name = dataset.label_name
    if task == "outliers":
        return "There is no label." if name is None else f"The label, '{name}', is not used."
    if task == "regress":
        return f"The label is '{name}', a number from {dataset.y.min():g} to {dataset.y.max():g}."
    classes = [f"{each['name']} ({_count(each['rows'], 'point')})" for each in _classes(dataset)]
    if len(classes) == 2:
        return f"The label is '{name}': {classes[0]} is y = -1 and {classes[1]} is y = +1."
    return f"The label is '{name}': {listing(classes, 10, width=None)}."


def record(dataset: Dataset, task: str = "classify") -> dict[str, Any]:
    """The facts of `describe`, for --json. Millions of numbered features are only counted."""
    names = dataset.feature_names
    return {
        "name": dataset.name,
        "rows": dataset.X.shape[0],
        "columns": len(names),
        "features": list(names) if isinstance(names, tuple) else None,
        "label": dataset.label_name,
        "classes": _classes(dataset) if task == "classify" else [],
        "standardised": dataset.scaling is not None,
        "notes": list(map(spelled, dataset.notes)),
    }


def given(args: argparse.Namespace) -> list[str]:
    """The flags about DATA that were used."""
    names = [name for name in ("classes", "columns", *FILE_FLAGS) if vars(args)[name] is not None]
    names += [name for name in ("standardise", "as_classes") if vars(args)[name]]
    return [_flag(name) for name in names]


def file_options(args: argparse.Namespace) -> dict[str, Any] | None:
    """The reading flags that were given, or None if DATA is a bundled set."""
    from svmscratch.data import bundled
    from svmscratch.data.names import did_you_mean

    values = {name: getattr(args, name, None) for name in (*FILE_FLAGS, "group")}
    options = {name: value for name, value in values.items() if value is not None}
    if bundled.is_bundled(args.data) and not os.path.isfile(args.data):
        if options:
            raise InputError(
                f"{_flag(next(iter(options)))} is for files, and {args.data} is a bundled set. "
                "Leave it out; --classes and --columns pick from a bundled set."
            )
        return None
    if not os.path.exists(args.data):
        raise InputError(
            f"There is no file or bundled set named '{args.data}'."
            f"{did_you_mean(args.data, bundled.SETS)} The bundled sets are: {BUNDLED}."
        )
    return options


def check_destinations(sources: Sequence[str | None], destinations: Sequence[str | None]) -> None:
    """Refuse, before the work, a file that cannot be written or that is needed for another use."""
    from svmscratch._utils.files import check_writable

    taken = [path for path in sources if path and os.path.isfile(path)]
    for path in destinations:
        if path is None:
            continue
        check_writable(path)
        if any(_is_same_file(path, other) for other in taken):
            raise InputError(
                f"Cannot write {path}: this command already uses that file. Give another name."
            )
        taken.append(path)


def _is_same_file(path: str, other: str) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return os.path.samefile(path, other)
    return os.path.realpath(path) == os.path.realpath(other)


def _open(args: argparse.Namespace, task: str) -> Dataset:
    from svmscratch.data import load_dataset, read_dataset

    options = file_options(args)
    if options is None:
        return load_dataset(args.data, columns=args.columns)
    # Detecting this is safe here, since there is only one file and a model keeps the answer.
    options.setdefault("zero_based", "auto")
    return read_dataset(args.data, columns=args.columns, task=task, **options)


def _too_many_classes(data: Dataset, is_file: bool) -> str:
    names: Sequence[str] = [data.label_text(label) for label in data.classes]
    remedy = f"Pick two, as in --classes {shell_words(names[:2])}"
    if is_file:
        remedy += ", or name another column with --label"
    return (
        f"{data.name} has {len(names):,} classes in '{data.label_name}' ({listing(names)}), and an "
        f"SVM separates two. {remedy}."
    )


def _classes(dataset: Dataset) -> list[dict[str, Any]]:
    """Each class's label, name and number of rows."""
    import numpy as np

    labels, counts = np.unique([] if dataset.y is None else dataset.y, return_counts=True)
    return [
        {"label": label, "name": dataset.label_text(label), "rows": count}
        for label, count in zip(labels.tolist(), counts.tolist(), strict=True)
    ]


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _flag(name: str) -> str:
    return flag(Option(name))
