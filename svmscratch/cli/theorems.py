"""`svmscratch theorems DATA`: hold every step of gradient descent against the paper's bounds."""

from __future__ import annotations

import argparse
from functools import partial
from typing import TYPE_CHECKING

from svmscratch.cli import bias, data_options, output

if TYPE_CHECKING:
    from svmscratch.implicit_bias import TheoremReport
    from svmscratch.views.overview import Picture

HELP = "check each theorem and lemma of the edge-of-stability paper on DATA"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser)
    group = parser.add_argument_group("gradient descent (summed logistic loss, from w = 0)")
    group.add_argument(
        "--step-size", type=float, metavar="ETA", help="default: a safe step for the data's scale"
    )
    group.add_argument("--steps", type=float, default=2000, metavar="N", help="default: 2,000")
    group.add_argument(
        "--constant-feature", action="store_true", help="add a column of ones, as a bias term"
    )
    output.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from svmscratch.arrays import as_count, as_positive
    from svmscratch.errors import NotSeparableError
    from svmscratch.implicit_bias import Verdict, check_theorems
    from svmscratch.problem import Problem
    from svmscratch.solvers import solve
    from svmscratch.views import bias_report, overview, theorem_report
    from svmscratch.views.blocks import Paragraph
    from svmscratch.views.terminal import progress_bars

    output.check(args)
    step_size = None if args.step_size is None else as_positive(args.step_size, "--step-size")
    steps, has_constant = as_count(args.steps, "--steps"), args.constant_feature
    data = data_options.load(args)
    if has_constant:
        data = data.with_constant_feature()
    blocks = data_options.describe(data) + [Paragraph(bias.CONSTANT_FEATURE)] * has_constant

    title = f"The theorems on {data.name}"
    try:
        with progress_bars() as progress:
            solution = solve(Problem(data.X, data.y, intercept=False), progress=progress)
            report = check_theorems(solution, step_size, steps, progress=progress)
    except NotSeparableError as error:
        pictures = partial(overview.of_certificate, error)
        reason = "There is nothing to replay: the data has no hard margin through the origin."
        page = output.Page(title, data, reason, reason)
        blocks += theorem_report.inseparable_blocks(error, has_constant=has_constant)
        record = bias_report.inseparable_record(error, has_constant=has_constant)
    else:
        pictures = partial(_pictures, report)
        page = output.Page(title, data, solution, "`svmscratch bias` follows descent to its limit.")
        blocks += theorem_report.theorem_blocks(report)
        record = theorem_report.theorem_record(report)

    record |= {"constant_feature": has_constant, "data": data_options.record(data)}
    output.emit(args, blocks, record, pictures, lambda _: page)
    return 0 if record["verdict"] == Verdict.HOLDS else 1


def _pictures(report: TheoremReport) -> list[Picture]:
    from svmscratch.views.theorem_figures import pictures  # imports matplotlib

    return pictures(report)
