"""`svmscratch train --tune`: its flags, running the search, and reporting and drawing it."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from svmscratch.cli import output, problem_options
from svmscratch.cli.messages import warn
from svmscratch.errors import InputError

if TYPE_CHECKING:
    from svmscratch._utils.progress import Progress
    from svmscratch.data import Dataset
    from svmscratch.models.grid import Tuning
    from svmscratch.views.blocks import Block

FOLDS = 5  # unless --cv is given
# These options of `fit_model` are not passed on to `tune`. It takes the kernel in another form,
# and has no use for the other two.
NOT_PASSED_ON = ("kernel", "method", "probability")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing C and gamma")
    group.add_argument(
        "--tune",
        action="store_true",
        help=f"search for whichever is not given, on --cv folds (default: {FOLDS})",
    )
    group.add_argument("--plot", metavar="FILE", help="draw the search to a .png, .svg or .pdf")


def check(args: argparse.Namespace) -> None:
    """Refuse a bad --plot before the work starts."""
    if args.plot is None:
        return
    if not args.tune:
        raise InputError("--plot draws the heat map of a search. Add --tune, or leave it out.")
    from svmscratch.views.figures.style import figure_format

    figure_format(args.plot)
    output.warn_if_gif(args, args.plot)


def search(
    args: argparse.Namespace, data: Dataset, options: dict[str, Any], progress: Progress
) -> Tuning:
    """Tune the model that `fit_model(data, **options)` would fit."""
    from svmscratch.models.tuning import tune
    from svmscratch.solvers.methods import Options

    Options(args.method)  # Only the final fit uses --method, so refuse a wrong name before that.

    def kernel(gamma: float | None) -> Any:
        with_gamma = argparse.Namespace(**vars(args) | {"gamma": gamma})
        return problem_options.kernel(with_gamma, None)

    keywords = {name: value for name, value in options.items() if name not in NOT_PASSED_ON}
    if args.kernel == "linear":
        keywords["kernel"] = kernel(args.gamma)  # This refuses a --gamma, which it cannot use.
    else:
        keywords["kernel"] = kernel
        keywords["gamma"] = args.gamma
    folds = FOLDS if args.cv is None else args.cv
    return tune(data, folds, progress=progress, **keywords)


def report(
    args: argparse.Namespace, tuning: Tuning, is_unscaled: bool
) -> tuple[list[Block], dict[str, Any]]:
    """Give the search's warnings, and return its blocks and its part of the JSON."""
    from svmscratch.views.reports import tuning as tuning_report

    warn(args, tuning_report.tuning_warnings(tuning, is_unscaled))
    record = tuning_report.tuning_record(tuning) | {"plot": args.plot}
    return tuning_report.tuning_blocks(tuning), record


def draw(args: argparse.Namespace, tuning: Tuning) -> None:
    """Save the heat map of the scores, if --plot asks for it."""
    if args.plot is not None:
        from svmscratch.views.figures import style
        from svmscratch.views.figures.tuning import plot_tuning

        figure, (ax,) = style.panels(1, 1)
        plot_tuning(tuning, ax)
        style.save(figure, args.plot)
