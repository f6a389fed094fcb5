"""How a command gives its result: as a summary, or by --details, --json, --plot and --report.

Reports name options as data. They are spelled as flags here, just before they are written.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svmscratch.cli import data_options
from svmscratch.cli.flags import spelled, with_flags
from svmscratch.cli.messages import is_closed_pipe, warn, warnings_of
from svmscratch.errors import InputError
from svmscratch.views.blocks import (
    Paragraph,
    Table,
    details_of,
    details_only,
    sentences,
    summary_of,
    summary_only,
)

if TYPE_CHECKING:
    from svmscratch._utils.progress import Progress
    from svmscratch.data import Dataset
    from svmscratch.implicit_bias import AlphaReport, LimitReport
    from svmscratch.solution import Solution
    from svmscratch.views.animations.film import Film
    from svmscratch.views.blocks import Block
    from svmscratch.views.figures.overview import Picture

    # It makes the animations that a GIF plays in turn, or says why there is nothing to animate.
    Films = Callable[[Progress], Sequence[Film] | str]

NOT_ANIMATED = "This figure sums up a whole run."
SEE_DETAILS = "Add --details for every table, or --report FILE.html for a page with figures."


@dataclass(frozen=True)
class Page:
    """What the web page of --report shows, besides the printed report and the figures of --plot.

    It has two players, which replay a run step by step. A string says why one has nothing to play.
    """

    title: str
    data: Dataset
    solution: Solution | str  # for the player of SMO's steps
    limit: AlphaReport | str  # for the player of gradient descent
    blocks: Sequence[Block] = ()
    pictures: Sequence[Picture] = ()


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_json(args: argparse.Namespace, record: dict[str, Any]) -> None:
    from svmscratch.views.terminal import show_json

    show_json(with_flags(record) | {"warnings": warnings_of(args)})


def print_result(args: argparse.Namespace, blocks: Sequence[Block], record: dict[str, Any]) -> None:
    """Print the report, or with --json its record."""
    from svmscratch.views.terminal import show

    if args.json:
        print_json(args, record)
    else:
        show(with_flags(blocks))


def add_arguments(parser: argparse.ArgumentParser, *, has_summary: bool = False) -> None:
    """The flags that `emit` reads. A command with no summary always prints its details."""
    if has_summary:
        parser.add_argument(
            "--details", action="store_true", help="print every table, in place of the summary"
        )
    else:
        parser.set_defaults(details=True)
    add_json(parser)
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="draw the result to a .png, .svg or .pdf, or animate it in a .gif",
    )
    parser.add_argument(
        "--report", metavar="FILE.html", help="write one web page, with figures and replays"
    )


def draws(args: argparse.Namespace) -> bool:
    """Whether pictures are wanted, and so a record of SMO's steps."""
    return args.plot is not None or args.report is not None


def replays(args: argparse.Namespace) -> bool:
    """Whether a file is wanted that plays a run step by step."""
    return args.report is not None or _is_gif(args.plot)


def check(args: argparse.Namespace) -> None:
    """Refuse a bad destination before the work starts."""
    if args.plot is not None:
        from svmscratch.views.figures.style import figure_format

        figure_format(args.plot)
    if args.report is not None:
        from svmscratch.views.page.document import check_destination

        check_destination(args.report)
    inputs = [getattr(args, name, None) for name in ("data", "label", "iterates")]
    data_options.check_destinations(inputs, [args.plot, args.report])


def data_blocks(data: Dataset, task: str = "classify") -> list[Block]:
    """The description of the data. A summary has all of it too, run into one paragraph."""
    described = data_options.describe(data, task)
    heading, *texts = [block.text for block in described if not isinstance(block, Table)]
    paragraph = Paragraph(sentences(f"{heading}.", *texts))
    return [*summary_only(paragraph), *details_only(*described)]


def details_hint() -> list[Block]:
    """The last line of a summary."""
    return summary_only(Paragraph(SEE_DETAILS))


def no_films(progress: Progress) -> str:
    return NOT_ANIMATED


def smo_films(solution: Solution, data: Dataset, progress: Progress) -> Sequence[Film] | str:
    from svmscratch.views.animations.smo import animate_smo

    run = _recorded(solution, progress)
    if isinstance(run, str):
        return run
    return [animate_smo(run, data=data)] if run.steps else "SMO took no steps."


def descent_films(
    report: AlphaReport | LimitReport, data: Dataset, progress: Progress
) -> Sequence[Film]:
    from svmscratch.views.animations.descent import animate_descent

    return [animate_descent(report, data=data)]


def traced_films(
    pictures: Callable[[], Sequence[Picture]], caption: str, progress: Progress
) -> Sequence[Film]:
    """An animation that draws the pictures' curves from left to right."""
    from svmscratch.views.animations.curves import trace

    return [trace(pictures(), caption)]


def warn_if_gif(args: argparse.Namespace, path: str | None, reason: str = NOT_ANIMATED) -> None:
    """Say so, if a file that would be an animation will be a still."""
    if _is_gif(path):
        warn(args, [f"{path} is a still picture, as there is nothing to animate. {reason}"])


def emit(
    args: argparse.Namespace,
    blocks: Sequence[Block],
    record: dict[str, Any],
    pictures: Callable[[], Sequence[Picture]],
    page: Callable[[Progress], Page],
    films: Films = no_films,
) -> None:
    """Print the report (or its JSON record), then write the files that were asked for.

    `pictures`, `page` and `films` are functions, so that their work is done only if it is needed.
    """
    from svmscratch.views.terminal import printable

    animation = _animation(args, films)  # This comes first, so that the JSON has its warning.
    closed_pipe = None
    try:
        print_result(args, details_of(blocks) if args.details else summary_of(blocks), record)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        closed_pipe = error  # After `| head`, the files are still wanted.
    if args.plot:
        _write_plot(args.plot, animation, pictures)
    if args.report:
        warnings = [Paragraph(f"Warning: {text}") for text in warnings_of(args)]
        _write_page(args.report, [*warnings, *blocks], pictures(), page)
    if closed_pipe:
        raise closed_pipe
    for path in (args.plot, args.report):
        if path and not args.json:
            print(f"Wrote {printable(path)}")


def _is_gif(path: str | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".gif"


def _animation(args: argparse.Namespace, films: Films) -> Sequence[Film] | None:
    """The films for --plot, or None if it is not a GIF or there is nothing to animate."""
    from svmscratch.views.terminal import progress_bars

    if not _is_gif(args.plot):
        return None
    with progress_bars() as progress:
        films_or_reason = films(progress)
    if isinstance(films_or_reason, str):
        warn_if_gif(args, args.plot, films_or_reason)
        return None
    return films_or_reason


def _write_plot(
    path: str, animation: Sequence[Film] | None, pictures: Callable[[], Sequence[Picture]]
) -> None:
    from svmscratch.views.figures import overview, style
    from svmscratch.views.terminal import progress_bars

    if animation is None:
        style.save(overview.figure(pictures()), path)
        return
    from svmscratch.views.animations.film import write_gif

    with progress_bars() as progress:
        write_gif(animation, path, progress)


def _write_page(
    path: str,
    blocks: Sequence[Block],
    pictures: Sequence[Picture],
    make_page: Callable[[Progress], Page],
) -> None:
    from svmscratch.views.page.document import write_page
    from svmscratch.views.page.limit_player import limit_player
    from svmscratch.views.page.smo_player import smo_player
    from svmscratch.views.terminal import progress_bars

    with progress_bars() as progress:
        page = make_page(progress)
        run = _recorded(page.solution, progress)
        players = [smo_player(run, page.data, progress), limit_player(page.limit)]
        progress("Drawing the page", 0, None)
        text = with_flags(details_of([*blocks, *page.blocks]))
        write_page(path, page.title, text, [*pictures, *page.pictures], players)


def _recorded(solution: Solution | str, progress: Progress) -> Solution | str:
    """A Solution of the same problem with SMO's steps in it, or why there can be none."""
    from svmscratch.fitting.spec import kind_of
    from svmscratch.solvers.solve import solve

    if isinstance(solution, str) or solution.steps:
        return solution
    kind = kind_of(solution.problem)
    if kind != "C-SVC":
        return f"There is no SMO run to replay. Its steps are recorded for C-SVC, not for {kind}."
    try:
        return solve(solution.problem, "smo", record=True, progress=progress)
    except InputError as error:
        return f"There is no SMO run to replay. {spelled(error)}"
