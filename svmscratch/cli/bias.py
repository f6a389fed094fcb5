"""`svmscratch bias DATA`: run gradient descent, and check its limit against the SVM's alpha."""

import argparse
from functools import partial

from svmscratch.cli import data_options, output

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
    from svmscratch.arrays import as_count, as_positive
    from svmscratch.errors import NotSeparableError
    from svmscratch.implicit_bias import Verdict, check_alpha_condition
    from svmscratch.problem import Problem
    from svmscratch.solvers import solve
    from svmscratch.views import bias_report, overview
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

    title = f"Gradient descent on {data.name}"
    try:
        with progress_bars() as progress:
            problem = Problem(data.X, data.y, intercept=False)
            report = check_alpha_condition(
                solve(problem, method=args.method, progress=progress),
                step_size,
                steps,
                flow=not args.no_flow,
                loss=args.loss,
                mean=args.mean,
                progress=progress,
            )
    except NotSeparableError as error:
        pictures = partial(overview.of_certificate, error)
        reason = "There is nothing to replay: the data has no hard margin through the origin."
        page = output.Page(title, data, reason, reason)
        blocks += bias_report.inseparable_blocks(error, has_constant=args.constant_feature)
        record = bias_report.inseparable_record(error, has_constant=args.constant_feature)
    else:
        pictures = partial(overview.of_limit, report)
        page = output.Page(title, data, report.solution, report)
        blocks += bias_report.alpha_blocks(report)
        record = bias_report.alpha_record(report)

    record |= {"constant_feature": args.constant_feature, "data": data_options.record(data)}
    output.emit(args, blocks, record, pictures, lambda _: page)
    return 0 if record["verdict"] == Verdict.HOLDS else 1
