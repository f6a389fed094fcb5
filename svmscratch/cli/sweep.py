"""`svmscratch sweep DATA`: descend at several step sizes, and compare the alphas they reach."""

import argparse
from functools import partial

from svmscratch.cli import data_options, output
from svmscratch.cli.bias import CONSTANT_FEATURE

HELP = "check that step sizes on both sides of the edge of stability reach the same alphas"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser)
    group = parser.add_argument_group("gradient descent on the logistic loss")
    group.add_argument(
        "--step-sizes",
        type=float,
        nargs="+",
        metavar="ETA",
        help="default: four powers of ten, of which the first is stable",
    )
    group.add_argument(
        "--steps", type=float, metavar="N", help="real steps (default: until they are stable)"
    )
    group.add_argument("--mean", action="store_true", help="descend the mean loss, not the sum")
    group.add_argument("--constant-feature", action="store_true", help="add a column of ones")
    output.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from svmscratch.arrays import as_count, as_positive
    from svmscratch.errors import NotSeparableError
    from svmscratch.implicit_bias import Verdict, sweep_step_sizes
    from svmscratch.problem import Problem
    from svmscratch.solvers import solve
    from svmscratch.views import bias_report, edge_report, overview
    from svmscratch.views.blocks import Paragraph
    from svmscratch.views.terminal import progress_bars

    output.check(args)
    sizes = args.step_sizes and [as_positive(size, "--step-sizes") for size in args.step_sizes]
    steps = None if args.steps is None else as_count(args.steps, "--steps")
    data, constant = data_options.load(args), args.constant_feature
    data = data.with_constant_feature() if constant else data
    blocks = [*data_options.describe(data), *[Paragraph(CONSTANT_FEATURE)] * constant]

    title = f"Step sizes on {data.name}"
    try:
        with progress_bars() as progress:
            solution = solve(Problem(data.X, data.y, intercept=False), progress=progress)
            sweep = sweep_step_sizes(solution, sizes, steps, mean=args.mean, progress=progress)
    except NotSeparableError as error:
        pictures = partial(overview.of_certificate, error)
        blocks += bias_report.inseparable_blocks(error, has_constant=constant)
        record = bias_report.inseparable_record(error, has_constant=constant)
        page = output.Page(title, data, record["reason"], record["reason"])
    else:
        pictures = partial(edge_report.sweep_pictures, sweep)
        blocks += edge_report.sweep_blocks(sweep)
        record = edge_report.sweep_record(sweep)
        page = output.Page(title, data, solution, sweep.reports[0])

    record |= {"constant_feature": constant, "data": data_options.record(data)}
    output.emit(args, blocks, record, pictures, lambda _: page)
    return 0 if record["verdict"] == Verdict.HOLDS else 1
