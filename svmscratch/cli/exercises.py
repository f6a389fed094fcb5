"""`svmscratch exercises copy` and `svmscratch exercises mark`"""

import argparse
from pathlib import Path

from svmscratch.cli import output

HELP = "Write an SVM yourself: copy the exercises to a folder, then have them marked."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    copy = actions.add_parser("copy", help="copy the exercises, keeping any file already there")
    mark = actions.add_parser("mark", help="mark them, and say what to do next")
    for action in (copy, mark):
        action.add_argument(
            "folder",
            nargs="?",
            metavar="DIR",
            help="default: this folder if it holds exercises, or else svm-exercises",
        )
        output.add_json(action)
    mark.add_argument(
        "--only",
        action="append",
        metavar="NAME",
        help="mark this exercise alone, by name, number or file; may be repeated",
    )
    mark.add_argument(
        "--timeout",
        type=float,
        default=5.0,
        metavar="S",
        help="seconds allowed for each call of a function (default: %(default)g)",
    )


def run(args: argparse.Namespace) -> int:
    from svmscratch.exercises.folder import copy, default_folder
    from svmscratch.exercises.marking import mark
    from svmscratch.views.exercise_report import copy_blocks, marks_blocks, marks_record
    from svmscratch.views.terminal import progress_bars, show

    folder = default_folder() if args.folder is None else Path(args.folder)
    if args.action == "copy":
        written, kept = copy(folder)
        blocks = copy_blocks(folder, written, kept)
        record, status = {"folder": str(folder), "written": written, "kept": kept}, 0
    else:
        with progress_bars() as progress:
            marks = mark(folder, only=args.only or (), timeout=args.timeout, progress=progress)
        blocks, record = marks_blocks(folder, marks), marks_record(folder, marks)
        status = 0 if all(one.passed for one in marks) else 1
    if args.json:
        output.print_json(args, record)
    else:
        show(blocks)
    return status
