"""`svmscratch train DATA -o MODEL`: fit a model, perhaps after a search, save it, and report."""

from __future__ import annotations

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any

from svmscratch.cli import data_options, output, problem_options, task_options, tuning
from svmscratch.cli.flags import with_flags
from svmscratch.cli.messages import warn
from svmscratch.errors import InputError, Phrase

if TYPE_CHECKING:
    from svmscratch.data import Dataset
    from svmscratch.models import Model

HELP = "Train a classifier, a regression or a detector of outliers, and save it for `predict`."
C_DEFAULT = "1, and in a regression the label's standard deviation"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument("--cv", type=int, metavar="K", help="cross-validate with K folds")
    parser.add_argument("--seed", type=int, default=0, help="shuffles the folds (default: 0)")
    parser.add_argument("--export-libsvm", metavar="FILE", help="also write LIBSVM's format")
    output.add_json(parser)
    task_options.add_arguments(parser)
    data_options.add_arguments(parser, trains=True)
    problem_options.add_arguments(parser, C=1.0, kernel="rbf", C_default=C_DEFAULT)
    tuning.add_arguments(parser)
    group = parser.add_argument_group("the solver")
    group.add_argument(
        "--method", default="auto", metavar="NAME", help="auto (default), fast-smo, smo, qp, primal"
    )
    group.add_argument(
        "--tol", type=float, default=1e-3, help="the KKT violation to stop at (default: 0.001)"
    )
    group.add_argument("--max-iter", type=int, metavar="N", help="stop each SVM after N steps")
    group.add_argument(
        "--cache-size", type=float, default=200, metavar="MB", help="for kernel rows (default: 200)"
    )


def run(args: argparse.Namespace) -> int:
    from svmscratch import models
    from svmscratch.models.defaults import standardising_for
    from svmscratch.models.diagnosis import is_unscaled, training_warnings
    from svmscratch.models.libsvm import range_path
    from svmscratch.models.scores import scores_on
    from svmscratch.views.blocks import Paragraph
    from svmscratch.views.reports import model as model_report
    from svmscratch.views.terminal import printable, progress_bars, show

    options = _fitting_options(args)
    tuning.check(args)
    sources = [args.data, args.label]
    data_options.check_destinations(sources, [args.output, args.export_libsvm, args.plot])
    data = data_options.load(args, binary=False, raw=True)
    standardises = bool(standardising_for(data, args.standardise))
    range_file = range_path(args.export_libsvm) if args.export_libsvm and standardises else None
    destinations = [args.output, args.export_libsvm, range_file, args.plot]
    data_options.check_destinations(sources, destinations)

    cross_validates = args.cv is not None and not args.tune
    if cross_validates:
        _check_cross_validation(args, data, options)

    search = None
    folds = None
    with progress_bars() as progress:
        if args.tune:
            search = tuning.search(args, data, options, progress)
            options |= search.best
        model = models.fit_model(data, progress=progress, **options)
        models.save_model(model, args.output)  # Ctrl-C during the scoring then loses nothing.
        if cross_validates:
            folds = models.cross_validate(data, args.cv, progress=progress, **options)
        progress("Scoring the training rows", 0, None)
        predicted = model.predict(data.observed)
    scores = scores_on(data, args.task, predicted)
    C_was_tuned = args.tune and not args.C_given
    warn(args, training_warnings(model, data, predicted, C_was_tuned, args.tol))

    scaling_note = model_report.scaling_note(data, args.standardise)
    blocks = model_report.training_blocks(model, scores, folds, args.tune, scaling_note)
    record = {"model": args.output, **model_report.training_record(model, scores, folds)}
    if search is not None:
        search_blocks, record["tuning"] = tuning.report(args, search, is_unscaled(model, data))
        blocks = [*search_blocks, *blocks]
        tuning.draw(args, search)
    if args.export_libsvm is not None:
        record["libsvm"] = _export(args, model, data) | {"range_file": range_file}
        notes = record["libsvm"]["notes"]
        if notes:
            blocks.append(Paragraph(" ".join(["For the export to LIBSVM.", *notes])))
    if args.json:
        record["data"] = data_options.record(data, args.task) | {"standardised": standardises}
        output.print_json(args, record)
    else:
        show(with_flags([*data_options.describe(data, args.task), *blocks]))
        for path in filter(None, destinations):
            print(f"Wrote {printable(path)}")
    return 0


def _fitting_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags as keywords for `fit_model`."""
    options = task_options.options(args)
    for name in ("standardise", "seed", "method", "tol", "max_iter", "cache_size"):
        options[name] = getattr(args, name)
    options["kernel"] = partial(problem_options.kernel, args)
    return options


def _check_cross_validation(
    args: argparse.Namespace, data: Dataset, options: dict[str, Any]
) -> None:
    """Refuse folds that cannot be used before the model is fitted, and so before it is written."""
    from svmscratch.data.labels import check_labels
    from svmscratch.models.folds import check_folds, folds_for

    check_labels(data, args.task, args.as_classes)
    fold_of_row = folds_for(data, args.task, args.cv, args.seed)
    if args.task == "classify":
        purpose = Phrase("cross-validation", "the cross-validation")
        check_folds(data, fold_of_row, args.nu, options["class_weight"], purpose)


def _export(args: argparse.Namespace, model: Model, data: Dataset) -> dict[str, Any]:
    """Write the model in LIBSVM's format, give any warnings, and return its part of the JSON."""
    from svmscratch.models import export_libsvm
    from svmscratch.views.reports.model import export_notes, export_warnings

    path = args.export_libsvm
    try:
        codes = export_libsvm(model, path, data.observed)
    except InputError as error:
        raise InputError(error.message, f" The model itself is saved as {args.output}.") from None
    warn(args, export_warnings(model))
    notes = export_notes(model, path, codes)
    return {"file": path, "labels": codes, "notes": notes}
