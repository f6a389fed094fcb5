"""`svmscratch compare DATA`"""

import argparse
import math

from svmscratch.cli import data_options, output, problem_options

HELP = "Solve one SVM with every solver, set the answers side by side, and check each."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser)
    problem_options.add_arguments(parser, C=math.inf, kernel="linear")
    parser.add_argument(
        "--methods", nargs="+", metavar="NAME", help="run only these: primal, qp, smo"
    )
    output.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from svmscratch import Problem, compare
    from svmscratch.views import overview
    from svmscratch.views.solver_report import comparison_blocks, comparison_record
    from svmscratch.views.terminal import progress_bars

    output.check(args)
    data = data_options.load(args)
    problem = Problem(data.X, data.y, args.C, problem_options.kernel(args, data.X), args.intercept)
    with progress_bars() as progress:
        comparison = compare(problem, args.methods, progress=progress)
    output.emit(
        args,
        [*data_options.describe(data), *comparison_blocks(comparison)],
        {**comparison_record(comparison), "data": data_options.record(data)},
        lambda: overview.figure(overview.of_comparison(comparison, data)),
    )
    return 0 if comparison.agree else 1
