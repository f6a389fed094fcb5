"""What `bias`, `sweep` and `theorems` share: solve the SVM that descent finds, and report."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from svmscratch.cli import data_options, output
from svmscratch.errors import NotSeparableError

if TYPE_CHECKING:
    from svmscratch._utils.progress import Progress
    from svmscratch.implicit_bias import AlphaReport
    from svmscratch.solution import Solution
    from svmscratch.views.blocks import Block
    from svmscratch.views.overview import Picture

CONSTANT_FEATURE = (
    "A constant feature was added, and its weight acts as a bias b. That makes a third problem: b "
    "is penalised like the rest of w. It is what descent with a bias term finds, and it is not the "
    "usual SVM, whose intercept is free."
)
NO_REPLAY = "There is nothing to replay: the data has no hard margin through the origin."


@dataclass(frozen=True)
class Findings:
    blocks: Sequence[Block]
    record: dict[str, Any]  # has a "verdict"
    pictures: Callable[[], Sequence[Picture]]
    limit: AlphaReport | str  # as in output.Page


def run(
    args: argparse.Namespace,
    title: str,
    examine: Callable[[Solution, Progress], Findings],
    inseparable_blocks: Callable[..., Sequence[Block]],
    method: str = "auto",
) -> int:
    from svmscratch.implicit_bias import Verdict
    from svmscratch.implicit_bias.points import signed_points, used_columns
    from svmscratch.problem import Problem
    from svmscratch.solvers import solve
    from svmscratch.views import bias_report, overview
    from svmscratch.views.blocks import Paragraph
    from svmscratch.views.terminal import progress_bars

    output.check(args)
    data, constant = data_options.load(args), args.constant_feature
    data = data.with_constant_feature() if constant else data
    problem = Problem(data.X, data.y, intercept=False)
    used_columns(signed_points(problem))  # data that is too large is refused before the solving
    solution: Solution | str
    try:
        with progress_bars() as progress:
            solution = solve(problem, method, progress=progress)
            found = examine(solution, progress)
    except NotSeparableError as error:
        solution = NO_REPLAY
        found = Findings(
            inseparable_blocks(error, has_constant=constant),
            bias_report.inseparable_record(error, has_constant=constant),
            partial(overview.of_certificate, error),
            NO_REPLAY,
        )
    output.emit(
        args,
        [*data_options.describe(data), *[Paragraph(CONSTANT_FEATURE)] * constant, *found.blocks],
        found.record | {"constant_feature": constant, "data": data_options.record(data)},
        found.pictures,
        lambda _: output.Page(f"{title} on {data.name}", data, solution, found.limit),
    )
    return 0 if found.record["verdict"] == Verdict.HOLDS else 1
