"""`svmscratch bias DATA`: run gradient descent, and check its limit against the SVM's alpha."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from svmscratch.cli import data_options, output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HELP = "check that gradient descent on DATA finds the hard-margin SVM's alpha"

CONSTANT_FEATURE = (
    "A constant feature was added, and its weight acts as a bias b. That makes a third problem: b "
    "is penalised like the rest of w. It is what descent with a bias term finds, and it is not the "
    "usual SVM, whose intercept is free."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser)
    group = parser.add_argument_group("the SVM (hard margin, no intercept)")
    group.add_argument(
        "--method",
        choices=("auto", "smo", "qp", "primal"),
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
    from svmscratch.arrays import as_count, as_positive
    from svmscratch.errors import NotSeparableError
    from svmscratch.implicit_bias import AlphaReport, Verdict, check_alpha_condition
    from svmscratch.problem import Problem
    from svmscratch.solvers import solve
    from svmscratch.views import bias_report
    from svmscratch.views.blocks import Paragraph
    from svmscratch.views.terminal import progress_bars

    output.check(args)
    step_size = None if args.step_size is None else as_positive(args.step_size, "--step-size")
    steps = None if args.steps is None else as_count(args.steps, "--steps")
    data = data_options.load(args)
    if args.constant_feature:
        data = data.with_constant_feature()
    blocks = data_options.describe(data)
    if args.constant_feature:
        blocks.append(Paragraph(CONSTANT_FEATURE))

    outcome: AlphaReport | NotSeparableError
    try:
        with progress_bars() as progress:
            problem = Problem(data.X, data.y, intercept=False)
            outcome = check_alpha_condition(
                solve(problem, method=args.method, progress=progress),
                step_size,
                steps,
                flow=not args.no_flow,
                loss=args.loss,
                mean=args.mean,
                progress=progress,
            )
    except NotSeparableError as error:
        outcome = error
        blocks += bias_report.inseparable_blocks(error, has_constant=args.constant_feature)
        record = bias_report.inseparable_record(error, has_constant=args.constant_feature)
    else:
        blocks += bias_report.alpha_blocks(outcome)
        record = bias_report.alpha_record(outcome)

    def draw() -> Figure:
        from svmscratch.views.bias_figures import alpha_figure, certificate_figure

        if isinstance(outcome, NotSeparableError):
            return certificate_figure(outcome)
        return alpha_figure(outcome)

    record |= {"constant_feature": args.constant_feature, "data": data_options.record(data)}
    output.emit(args, blocks, record, draw)
    return 0 if record["verdict"] == Verdict.HOLDS else 1
