"""`svmscratch bias DATA`: run gradient descent, and check its limit against the SVM's alpha."""

from __future__ import annotations

import argparse
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from svmscratch._utils.wording import listing
from svmscratch.cli import data_options, hard_margin, output, problem_options
from svmscratch.errors import InputError, Message, NotSeparableError
from svmscratch.views.blocks import Paragraph, details_only, sentences

if TYPE_CHECKING:
    from svmscratch._utils.progress import Progress
    from svmscratch.data import Dataset
    from svmscratch.kernels import Kernel
    from svmscratch.solution import Solution
    from svmscratch.views.reports.inseparable import Inseparable

HELP = "Check that gradient descent on DATA finds the SVM's alpha, or another predicted limit."
TITLE = "Gradient descent"
SUBJECT = "Alpha condition"
LOSSES = ("logistic", "exponential")
NO_SMO_REPLAY = "There is no SMO run to replay: that player shows two classes."
NO_DESCENT_REPLAY = (
    "There is no descent to replay: that player shows the alpha check on two classes."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser)
    group = parser.add_argument_group("the SVM (hard margin)")
    group.add_argument(
        "--method",
        choices=("auto", "smo", "fast-smo", "qp", "primal"),
        default="auto",
        help="the solver whose alpha is checked",
    )
    problem_options.add_kernel(group, "linear")
    group.add_argument(
        "--intercept",
        action=argparse.BooleanOptionalAction,
        default=False,
        help="whether f(x) has a constant term b that is not penalised (default: it has not)",
    )
    group.add_argument(
        "--constant-feature",
        action="store_true",
        help="add a column of ones: a bias term, penalised like the rest of w",
    )
    group = parser.add_argument_group("gradient descent")
    group.add_argument(
        "--optimiser",
        "--optimizer",
        choices=hard_margin.OPTIMISERS,
        help="descent is the paper's; accelerated needs no extrapolation (default: descent, or "
        "accelerated on more than two classes that have a margin)",
    )
    group.add_argument(
        "--step-size", type=float, metavar="ETA", help="default: a safe step for the data's scale"
    )
    group.add_argument(
        "--steps",
        type=float,  # so that 1e6 is understood
        metavar="N",
        help="real steps to take (default: 2,000, or more while they overshoot)",
    )
    group.add_argument("--loss", choices=LOSSES, default="logistic", help="default: logistic")
    group.add_argument("--mean", action="store_true", help="descend the mean loss, not the sum")
    group.add_argument(
        "--no-flow", action="store_true", help="judge by real steps alone, with no extrapolation"
    )
    group.add_argument(
        "--iterates",
        metavar="FILE",
        help="take no steps, and judge your own: a .npy file or a table, with a row for each w; "
        "for a softmax run, a .npy array of the shape (iterates, classes, features)",
    )
    output.add_arguments(parser, has_summary=True)


def run(args: argparse.Namespace) -> int:
    from svmscratch._utils.arrays import as_count, as_positive
    from svmscratch.problem import Problem
    from svmscratch.views.reports.inseparable import Inseparable

    if args.step_size is not None:
        args.step_size = as_positive(args.step_size, "--step-size")
    if args.steps is not None:
        args.steps = as_count(args.steps, "--steps")
    data = hard_margin.load(args, binary=not _takes_many_classes(args))
    kernel = problem_options.kernel(args, data.X)
    if args.iterates is not None:
        svm, found = _iterates(args, data, kernel)
        return hard_margin.emit(args, "Recorded iterates", data, svm, found)
    if len(data.classes) > 2:
        return hard_margin.emit(args, TITLE, data, NO_SMO_REPLAY, _limit(args, data))

    problem = Problem(data.X, data.y, kernel=kernel, intercept=args.intercept)
    examine = partial(_alpha_condition, args, data)
    try:
        solution, found = hard_margin.solve_and_examine(problem, examine, args.method)
    except NotSeparableError as error:
        refused = Inseparable(error, problem, args.constant_feature)
        if _takes_many_classes(args) and args.optimiser != "accelerated":
            found = _limit_instead(refused, args, data)
        else:
            found = hard_margin.without_margin(refused, SUBJECT)
        return hard_margin.emit(args, TITLE, data, hard_margin.NO_REPLAY, found)
    return hard_margin.emit(args, TITLE, data, solution, found)


def _takes_many_classes(args: argparse.Namespace) -> bool:
    """Whether the model is the paper's, and the optimiser one that `check_limit` follows."""
    papers_model = args.kernel == "linear" and not args.intercept and args.loss == "logistic"
    return papers_model and args.optimiser in (None, "descent", "accelerated")


def _alpha_condition(
    args: argparse.Namespace, data: Dataset, solution: Solution, progress: Progress
) -> hard_margin.Findings:
    from svmscratch.implicit_bias import check_alpha_condition
    from svmscratch.views.figures import overview
    from svmscratch.views.reports import bias as bias_report

    report = check_alpha_condition(
        solution,
        args.step_size,
        args.steps,
        flow=not args.no_flow,
        loss=args.loss,
        mean=args.mean,
        optimiser=args.optimiser or "descent",
        progress=progress,
    )
    blocks = bias_report.alpha_blocks(report)
    if solution.notes:  # For example, polishing may have found the alpha for the solver.
        blocks.insert(0, Paragraph(sentences("On solving the SVM:", *solution.notes)))
    record = bias_report.alpha_record(report)
    films = partial(output.descent_films, report, data)
    return hard_margin.Findings(
        blocks, record, partial(overview.of_alpha_report, report), report, films
    )


def _limit(args: argparse.Namespace, data: Dataset) -> hard_margin.Findings:
    """Predict where descent goes on data with more classes or no margin, and check that it does."""
    from svmscratch.implicit_bias import check_limit
    from svmscratch.views.reports.limit import limit_blocks, limit_pictures, limit_record
    from svmscratch.views.terminal import progress_bars

    eta = args.step_size
    if eta is not None and args.mean and args.optimiser != "accelerated":
        eta /= len(data.y)  # `check_limit` takes its step on the summed loss.
    with progress_bars() as progress:
        limit = check_limit(
            data.X,
            data.y,
            eta,
            args.steps,
            flow=not args.no_flow,
            optimiser=args.optimiser or "auto",
            progress=progress,
        )
    record = {
        "verdict": limit.verdict,
        "basis": limit.basis,
        "reason": limit.reason,
        "limit": limit_record(limit),
    }
    blocks = limit_blocks(limit, data.label_text)
    films = partial(output.descent_films, limit, data)
    pictures = partial(limit_pictures, limit, data.label_text)
    return hard_margin.Findings(blocks, record, pictures, NO_DESCENT_REPLAY, films)


def _limit_instead(
    refused: Inseparable, args: argparse.Namespace, data: Dataset
) -> hard_margin.Findings:
    """For data with no hard margin: the certificate of that, and a check of where w goes instead.

    The verdict is that of the check.
    """
    from svmscratch.views.reports.inseparable import certificate_blocks

    no_margin = hard_margin.without_margin(refused, SUBJECT)
    try:
        limit = _limit(args, data)
    except InputError as error:
        note = Paragraph(
            Message("Where descent goes instead could not be predicted. ", error.message)
        )
        record = no_margin.record | {"limit": None}
        return replace(no_margin, blocks=[*no_margin.blocks, note], record=record)
    certificate = details_only(*certificate_blocks(refused))
    return replace(
        no_margin,
        blocks=[*certificate, Paragraph(refused.reason), *limit.blocks],
        record=no_margin.record | limit.record,
        pictures=lambda: [*no_margin.pictures(), *limit.pictures()],
        films=limit.films,
    )


def _iterates(
    args: argparse.Namespace, data: Dataset, kernel: Kernel
) -> tuple[Solution | str, hard_margin.Findings]:
    """The SVM, or why there is none, and what the user's recorded weights show."""
    from svmscratch.data.iterates import read_iterates
    from svmscratch.formulations import MulticlassProblem
    from svmscratch.implicit_bias import judge_iterates
    from svmscratch.problem import Problem
    from svmscratch.views.reports.iterate import iterate_blocks, iterate_pictures, iterate_record
    from svmscratch.views.terminal import progress_bars

    if args.steps or args.step_size or args.mean or args.optimiser not in (None, "descent"):
        raise InputError(
            "--iterates judges steps that were already taken. Leave out --steps, --step-size, "
            "--mean and --optimiser."
        )
    read = read_iterates(args.iterates, data.feature_names, args.intercept, len(data.classes))
    problem: Problem | MulticlassProblem
    notes = read.notes
    if not read.is_softmax:
        problem = Problem(data.X, data.y, kernel=kernel, intercept=args.intercept)
    elif args.intercept or args.kernel != "linear":
        raise InputError(
            "A run with a row of weights for each class is of a linear model whose bias, if any, "
            "is a weight. Leave out --intercept and --kernel; for a bias, use --constant-feature."
        )
    else:
        problem = MulticlassProblem(data.X, data.y)
        order = listing([data.label_text(label) for label in problem.classes])
        notes += (f"Took the rows of each iterate as the classes {order}, in that order.",)
    with progress_bars() as progress:
        report = judge_iterates(problem, read.W, read.t, loss=args.loss, progress=progress)
    flags = None
    advice = ""
    if report.resembles_descent is False and not read.is_softmax:
        flags = _flags_that_fit(args, data)
        advice = _advice(args, flags)
    blocks = iterate_blocks(report, notes, advice)
    record = iterate_record(report) | {"resembles_descent_with": flags}
    pictures = partial(iterate_pictures, report)
    films = partial(output.traced_films, pictures, "The recorded iterates")
    found = hard_margin.Findings(blocks, record, pictures, NO_DESCENT_REPLAY, films)
    if report.solution is None:
        return hard_margin.NO_REPLAY, found
    return NO_SMO_REPLAY if read.is_softmax else report.solution, found


def _flags_that_fit(args: argparse.Namespace, data: Dataset) -> str | None:
    """Flags under which the iterates look like gradient descent: for another bias, or loss."""
    from svmscratch.data.iterates import read_iterates
    from svmscratch.implicit_bias.alpha.iterates import resembles_descent
    from svmscratch.problem import Problem

    with_constant = data if args.constant_feature else data.with_constant_feature()
    X = with_constant.X
    names = with_constant.feature_names
    d = X.shape[1] - 1  # the number of features, without the constant one
    # Each way to read the bias has a flag, a number of weights, and whether b is free.
    readings = (
        ("--constant-feature", d + 1, False),
        ("--intercept", d, True),
        ("--no-intercept", d, False),
    )
    other_losses = [loss for loss in LOSSES if loss != args.loss]
    for loss in [args.loss, *other_losses]:
        for flag, columns, intercept in readings:
            with suppress(InputError):  # The file does not have the columns for this reading.
                read = read_iterates(args.iterates, names[:columns], intercept)
                problem = Problem(X[:, :columns], with_constant.y, intercept=intercept)
                if resembles_descent(problem, read.W, loss):
                    return flag if loss == args.loss else f"{flag} --loss {loss}"
    return None


def _advice(args: argparse.Namespace, flags: str | None) -> str:
    """What to try when the iterates do not look like gradient descent."""
    if flags is not None:
        return f"They do look like it with {flags} instead."
    if args.intercept:
        return (
            "--intercept gives each iterate its best b. If the loop trained b like any weight, "
            "record it in a column named b, and use --constant-feature instead."
        )
    return ""
