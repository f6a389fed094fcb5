"""`svmscratch bias DATA`: run gradient descent, and check its limit against the SVM's alpha."""

from __future__ import annotations

import argparse
from functools import partial
from typing import TYPE_CHECKING

from svmscratch.cli import data_options, hard_margin, output

if TYPE_CHECKING:
    from svmscratch._utils.progress import Progress
    from svmscratch.solution import Solution

HELP = "Check that gradient descent on DATA finds the hard-margin SVM's alpha."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser)
    group = parser.add_argument_group("the SVM (hard margin, no intercept)")
    group.add_argument(
        "--method",
        choices=("auto", "smo", "fast-smo", "qp", "primal"),
        default="auto",
        help="the solver whose alpha is checked",
    )
    group.add_argument(
        "--constant-feature",
        action="store_true",
        help="add a column of ones: a bias term, penalised like the rest of w",
    )
    group = parser.add_argument_group("gradient descent")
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
    output.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from svmscratch._utils.arrays import as_count, as_positive
    from svmscratch.implicit_bias import check_alpha_condition
    from svmscratch.views import bias_report, overview

    step_size = None if args.step_size is None else as_positive(args.step_size, "--step-size")
    steps = None if args.steps is None else as_count(args.steps, "--steps")

    def examine(solution: Solution, progress: Progress) -> hard_margin.Findings:
        options = {"flow": not args.no_flow, "loss": args.loss, "mean": args.mean}
        report = check_alpha_condition(solution, step_size, steps, **options, progress=progress)
        blocks, record = bias_report.alpha_blocks(report), bias_report.alpha_record(report)
        return hard_margin.Findings(blocks, record, partial(overview.of_limit, report), report)

    otherwise = bias_report.inseparable_blocks
    return hard_margin.run(args, "Gradient descent", examine, otherwise, args.method)
