"""What the commands about descent share: solve the SVM that descent finds, and report."""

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
    from svmscratch.data import Dataset
    from svmscratch.implicit_bias import AlphaReport
    from svmscratch.problem import Problem
    from svmscratch.solution import Solution
    from svmscratch.views.blocks import Block
    from svmscratch.views.overview import Picture

CONSTANT_FEATURE = (
    "A constant feature was added, and its weight acts as a bias b. That makes a third problem: b "
    "is penalised like the rest of w. It is what descent with a bias term finds, and it is not the "
    "usual SVM, whose intercept is free."
)
NO_REPLAY = "There is nothing to replay: the data has no hard margin."
SEE_BIAS = "`svmscratch bias` follows descent to its limit."
OPTIMISERS = (
    "descent", "accelerated", "heavy-ball", "sgd", "adam", "adam-no-epsilon", "sign", "coordinate"
)  # fmt: skip


@dataclass(frozen=True)
class Findings:
    blocks: Sequence[Block]
    record: dict[str, Any]  # A "verdict" in it decides the exit status.
    pictures: Callable[[], Sequence[Picture]]
    limit: AlphaReport | str  # as in output.Page
    films: output.Films = output.no_films


def run(
    args: argparse.Namespace,
    title: str,
    examine: Callable[[Solution, Progress], Findings],
    inseparable_blocks: Callable[..., Sequence[Block]] | None = None,
) -> int:
    """The whole command, on the paper's problem: linear, with no intercept."""
    from svmscratch.problem import Problem

    data = load(args)
    problem = Problem(data.X, data.y, intercept=False)
    return emit(args, title, data, *solve_and_examine(args, problem, examine, inseparable_blocks))


def load(args: argparse.Namespace, binary: bool = True) -> Dataset:
    output.check(args)
    data = data_options.load(args, binary=binary)
    return data.with_constant_feature() if args.constant_feature else data


def solve_and_examine(
    args: argparse.Namespace,
    problem: Problem,
    examine: Callable[[Solution, Progress], Findings],
    inseparable_blocks: Callable[..., Sequence[Block]] | None = None,
    method: str = "auto",
) -> tuple[Solution | str, Findings]:
    """The SVM and what was found from it; or why there is none, and the proof of that."""
    from svmscratch.implicit_bias.features import features
    from svmscratch.implicit_bias.points import used_columns
    from svmscratch.solvers import solve
    from svmscratch.views import inseparable_report, overview
    from svmscratch.views.terminal import progress_bars

    used_columns(features(problem).Z)  # data that is too large is refused before the solving
    try:
        with progress_bars() as progress:
            solution = solve(problem, method, progress=progress)
            return solution, examine(solution, progress)
    except NotSeparableError as error:
        proof = inseparable_report.Inseparable(error, problem, args.constant_feature)
        pictures = partial(overview.of_certificate, error, proof.how)
        record = inseparable_report.inseparable_record(proof)
        blocks = (inseparable_blocks or inseparable_report.inseparable_blocks)(proof)
        return NO_REPLAY, Findings(
            blocks, record, pictures, NO_REPLAY, lambda _: "The data has no hard margin."
        )


def emit(
    args: argparse.Namespace, title: str, data: Dataset, solution: Solution | str, found: Findings
) -> int:
    """Report the findings, and give the exit status."""
    from svmscratch.implicit_bias import Verdict
    from svmscratch.views.blocks import Paragraph

    constant = args.constant_feature
    output.emit(
        args,
        [*data_options.describe(data), *[Paragraph(CONSTANT_FEATURE)] * constant, *found.blocks],
        found.record | {"constant_feature": constant, "data": data_options.record(data)},
        found.pictures,
        lambda _: output.Page(f"{title} on {data.name}", data, solution, found.limit),
        found.films,
    )
    return 0 if found.record.get("verdict", Verdict.HOLDS) == Verdict.HOLDS else 1
