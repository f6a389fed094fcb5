"""`svmscratch figure 1|2|3`: run one of the paper's experiments, draw it, and keep its numbers."""

import argparse
from pathlib import Path

from svmscratch.cli import data_options, output
from svmscratch.cli.flags import with_flags
from svmscratch.cli.messages import warnings_of
from svmscratch.errors import InputError

HELP = "Reproduce a figure of the edge-of-stability paper on MNIST."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "number",
        type=int,
        choices=(1, 2, 3),
        help="1: a ReLU network (minutes); 2: logistic regression (seconds); "
        "3: the network without biases, and its margin (minutes)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="a .png, .svg or .pdf (default: figure-1.png, and so on); "
        "the numbers go beside it, in a .json of the same name",
    )
    parser.add_argument(
        "--steps",
        type=float,  # so that 1e4 is understood
        metavar="N",
        help="at each step size (default: 1,000, 5,000 and 2,000 for the three figures)",
    )
    parser.add_argument("--samples", type=int, metavar="N", help="training images (default: 1,000)")
    parser.add_argument(
        "--seed", type=int, metavar="S", help="picks the images and the first weights (default: 0)"
    )
    group = parser.add_argument_group("the network (figures 1 and 3)")
    group.add_argument("--width", type=int, metavar="W", help="of each hidden layer (default: 500)")
    group.add_argument(
        "--gain",
        type=float,
        metavar="G",
        help="the first weights have variance G / inputs (default: 2, which is Kaiming's)",
    )
    output.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from svmscratch._utils.files import atomic_write
    from svmscratch._utils.strict_json import to_json
    from svmscratch.implicit_bias import experiments
    from svmscratch.views import terminal
    from svmscratch.views.figures import paper as paper_figures
    from svmscratch.views.figures import style
    from svmscratch.views.reports import paper as paper_report

    given = {
        name: getattr(args, name)
        for name in ("steps", "samples", "seed", "width", "gain")
        if getattr(args, name) is not None
    }
    for name in ("width", "gain"):
        if args.number == 2 and name in given:
            raise InputError(f"Figure 2 has no network, so no --{name}. Leave it out.")
    picture = f"figure-{args.number}.png" if args.output is None else args.output
    style.figure_format(picture)
    numbers = Path(picture).with_suffix(".json")
    data_options.check_destinations([], [picture, str(numbers)])
    output.warn_if_gif(args, picture)

    with terminal.progress_bars() as progress:
        experiment = getattr(experiments, f"figure_{args.number}")(**given, progress=progress)

    # The files come before the table, so that a closed pipe cannot lose minutes of work.
    record = with_flags(paper_report.record(experiment)) | {"warnings": warnings_of(args)}
    with atomic_write(numbers) as stream:  # Nested like this, both files are new or neither is.
        stream.write(f"{to_json(record)}\n".encode())
        stream.flush()
        style.save(paper_figures.figure(experiment), picture)
    output.print_result(args, paper_report.blocks(experiment), record)
    if not args.json:
        print(terminal.printable(f"Wrote {picture} and {numbers}"))
    return 0
