"""`svmscratch bias DATA`: run gradient descent, and check its limit against the SVM's alpha."""

from __future__ import annotations

import argparse
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from svmscratch.cli import data_options, hard_margin, output, problem_options
from svmscratch.errors import InputError

if TYPE_CHECKING:
    from svmscratch._utils.progress import Progress
    from svmscratch.data import Dataset
    from svmscratch.problem import Problem
    from svmscratch.solution import Solution

HELP = "Check that gradient descent on DATA finds the SVM's alpha, or another predicted limit."
TITLE = "Gradient descent"
NO_SMO = "There is no SMO run to replay: that player shows two classes."
NO_SLIDER = "There is no descent to replay: that player shows the alpha check on two classes."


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
        default="descent",
        help="descent (the default) is the paper's; accelerated needs no extrapolation",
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
    group.add_argument(
        "--loss", choices=("logistic", "exponential"), default="logistic", help="default: logistic"
    )
    group.add_argument("--mean", action="store_true", help="descend the mean loss, not the sum")
    group.add_argument(
        "--no-flow", action="store_true", help="judge by real steps alone, with no extrapolation"
    )
    group.add_argument(
        "--iterates",
        metavar="FILE",
        help="take no steps, and judge your own: a .npy file or a table, with a row for each w",
    )
    output.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from svmscratch._utils.arrays import as_count, as_positive
    from svmscratch.problem import Problem

    args.step_size = None if args.step_size is None else as_positive(args.step_size, "--step-size")
    args.steps = None if args.steps is None else as_count(args.steps, "--steps")
    # `check_limit` takes any data, but only the paper's model, loss and optimiser.
    papers = (args.kernel, args.loss, args.optimiser) == ("linear", "logistic", "descent")
    any_data = papers and not args.intercept and args.iterates is None
    data = hard_margin.load(args, binary=not any_data)
    kernel = problem_options.kernel(args, data.X)
    if len(data.classes) > 2:
        return hard_margin.emit(args, TITLE, data, NO_SMO, _limit(args, data))

    problem = Problem(data.X, data.y, kernel=kernel, intercept=args.intercept)
    if args.iterates is not None:
        return hard_margin.emit(args, "Recorded iterates", data, *_iterates(args, data, problem))
    solution, found = hard_margin.solve_and_examine(
        args, problem, partial(_alpha_condition, args, data), method=args.method
    )
    if isinstance(solution, str) and any_data:
        found = _with_limit(found, args, data)
    return hard_margin.emit(args, TITLE, data, solution, found)


def _alpha_condition(
    args: argparse.Namespace, data: Dataset, solution: Solution, progress: Progress
) -> hard_margin.Findings:
    from svmscratch.implicit_bias import check_alpha_condition
    from svmscratch.views import bias_report, overview

    options = {"loss": args.loss, "mean": args.mean, "optimiser": args.optimiser}
    report = check_alpha_condition(
        solution, args.step_size, args.steps, flow=not args.no_flow, progress=progress, **options
    )
    blocks, record = bias_report.alpha_blocks(report), bias_report.alpha_record(report)
    films = partial(output.descent_films, report, data)
    return hard_margin.Findings(blocks, record, partial(overview.of_limit, report), report, films)


def _limit(args: argparse.Namespace, data: Dataset) -> hard_margin.Findings:
    from svmscratch.implicit_bias import check_limit
    from svmscratch.views.limit_report import limit_blocks, limit_pictures, limit_record
    from svmscratch.views.terminal import progress_bars

    eta = args.step_size and args.step_size / (len(data.y) if args.mean else 1)
    with progress_bars() as progress:
        limit = check_limit(
            data.X, data.y, eta, args.steps, flow=not args.no_flow, progress=progress
        )
    record = {"verdict": limit.verdict, "reason": limit.reason, "limit": limit_record(limit)}
    blocks = limit_blocks(limit, data.label_text)
    films = partial(output.descent_films, limit, data)
    return hard_margin.Findings(blocks, record, partial(limit_pictures, limit), NO_SLIDER, films)


def _with_limit(
    proof: hard_margin.Findings, args: argparse.Namespace, data: Dataset
) -> hard_margin.Findings:
    """The proof that there is no hard margin, which keeps the verdict, and then where w goes."""
    from svmscratch.views.blocks import Paragraph

    try:
        limit = _limit(args, data)
    except InputError as error:
        note = Paragraph(f"Where descent goes instead could not be predicted. {error}")
        return replace(proof, blocks=[*proof.blocks, note], record=proof.record | {"limit": None})
    return replace(
        proof,
        blocks=[*proof.blocks, *limit.blocks],
        record=limit.record | proof.record,
        pictures=lambda: [*proof.pictures(), *limit.pictures()],
        films=limit.films,
    )


def _iterates(
    args: argparse.Namespace, data: Dataset, problem: Problem
) -> tuple[Solution | str, hard_margin.Findings]:
    from svmscratch.data.iterates import read_iterates
    from svmscratch.implicit_bias import judge_iterates
    from svmscratch.views.iterate_report import iterate_blocks, iterate_pictures, iterate_record
    from svmscratch.views.terminal import progress_bars

    if args.steps or args.step_size or args.mean or args.optimiser != "descent":
        raise InputError(
            "--iterates judges steps that were already taken. Leave out --steps, --step-size, "
            "--mean and --optimiser."
        )
    read = read_iterates(args.iterates, data.feature_names, args.intercept)
    with progress_bars() as progress:
        report = judge_iterates(problem, read.W, read.t, loss=args.loss, progress=progress)
    blocks, record = iterate_blocks(report, read.notes), iterate_record(report)
    pictures = partial(iterate_pictures, report)
    films = partial(output.traced_films, pictures, "The recorded iterates")
    found = hard_margin.Findings(blocks, record, pictures, NO_SLIDER, films)
    return report.solution or hard_margin.NO_REPLAY, found
