"""The ways out that the checking commands share: the terminal, --json and --plot."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from svmscratch.views.blocks import Block


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    parser.add_argument("--plot", metavar="FILE", help="draw the result to a .png, .svg or .pdf")


def check(args: argparse.Namespace) -> None:
    """Refuse a bad destination before the work starts."""
    if args.plot:
        from svmscratch.views.style import figure_format

        figure_format(args.plot)


def emit(
    args: argparse.Namespace,
    blocks: Sequence[Block],
    record: dict[str, Any],
    draw: Callable[[], Figure],
) -> None:
    """Print the report (or its JSON record), then write the figure if one was asked for."""
    from svmscratch.views.terminal import show, show_json

    if args.json:
        show_json(record)
    else:
        show(blocks)
    if args.plot:
        from svmscratch.views.style import save

        save(draw(), args.plot)
        if not args.json:
            print(f"Wrote {args.plot}")
