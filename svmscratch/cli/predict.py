"""`svmscratch predict MODEL DATA`: apply a saved model to new rows, and report or write them."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svmscratch.cli import data_options, output
from svmscratch.cli.flags import with_flags
from svmscratch.cli.messages import warn
from svmscratch.cli.remedies import read_or_refuse
from svmscratch.errors import InputError

if TYPE_CHECKING:
    from svmscratch.models import Model
    from svmscratch.models.new_data import NewData

HELP = "Predict for rows with a model from `train`, and score it if they have labels."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that `svmscratch train` wrote")
    parser.add_argument("-o", "--output", metavar="FILE.csv", help="write the predictions here")
    parser.add_argument(
        "--decision-values",
        action="store_true",
        help="also give f(x), for each pair if there are classes",
    )
    parser.add_argument(
        "--id", metavar="COLUMN", help="write this column beside the predictions (default: an id)"
    )
    output.add_json(parser)
    data_options.add_arguments(parser, features=False)


def run(args: argparse.Namespace) -> int:
    from svmscratch.models import load_model
    from svmscratch.models.predictions import predict, write_csv
    from svmscratch.views.reports import prediction as report
    from svmscratch.views.terminal import printable, progress_bars, show

    data_options.check_destinations([args.model, args.data, args.label], [args.output])
    model = load_model(args.model)
    data = read_or_refuse(args, partial(_read, model))
    with progress_bars() as progress:
        progress("Predicting", 0, None)
        found = predict(model, data, decision_values=args.decision_values)
    warn(args, report.prediction_warnings(found))
    if args.output is not None:
        write_csv(found, args.output)
    if args.json:
        output.print_json(args, report.prediction_record(found))
    else:
        blocks = report.prediction_blocks(found, Path(args.data).name, preview=args.output is None)
        show(with_flags(blocks))
        if args.output is not None:
            print(f"Wrote {printable(args.output)}")
    return 0


def _read(model: Model, args: argparse.Namespace) -> NewData:
    """The rows of DATA, as the model's features."""
    from svmscratch.data import load_dataset
    from svmscratch.data.reader import naming
    from svmscratch.models.new_data import from_dataset

    options = data_options.file_options(args)
    with naming(args.data):
        if options is None and args.id is not None:
            raise InputError("--id is for tables. Leave it out.")
        if options is None:
            data = from_dataset(model, load_dataset(args.data))
        else:
            data = _read_file(model, Path(args.data), args.id, **options)
        return data if args.classes is None else data.of_classes(model, args.classes)


def _read_file(
    model: Model,
    file: Path,
    id_key: str | None,
    *,
    label: str | None = None,
    ignore: list[str] | None = None,
    missing: Sequence[str] = (),
    drop_missing: bool = False,
    day_first: bool | None = None,
    **layout: Any,
) -> NewData:
    from svmscratch.data.reader import read_with_labels
    from svmscratch.data.reading.table import Table
    from svmscratch.data.roles.choices import Choices
    from svmscratch.models.matching import expected_by
    from svmscratch.models.new_data import from_points, from_table

    layout.setdefault("zero_based", model.zero_based)
    contents, label_key = read_with_labels(
        file, label, expected=expected_by(model, id_key), **layout
    )
    choices = Choices(
        label=label_key,
        ignore=ignore,
        markers=tuple(missing),
        drop_missing=drop_missing,
        day_first=day_first,
    )
    if isinstance(contents, Table):
        return from_table(model, contents, choices, id_key)
    if ignore is not None or id_key is not None:
        raise InputError(
            f"{'--ignore' if ignore else '--id'} is for tables. From this file the model takes the "
            "features that it was trained on, so leave it out."
        )
    return from_points(model, contents, choices)
