"""`svmscratch prove DATA -o FILE`: solve an SVM, prove it optimal, and save the certificate."""

import argparse

from svmscratch.cli import data_options, output, problem_options

HELP = "Solve one SVM, prove with no rounding error that it is the optimum, and save the proof."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write a certificate there, for `verify` to check"
    )
    data_options.add_arguments(parser)
    problem_options.add_model_arguments(parser)
    output.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from svmscratch.proof.prove import obstacle, prove
    from svmscratch.proof.result import Proof
    from svmscratch.solvers.solve import solve
    from svmscratch.views.reports.proof import exact_optimum, proof_blocks, proof_record
    from svmscratch.views.terminal import printable, progress_bars

    data_options.check_destinations([args.data, args.label], [args.output])
    data, problem = problem_options.load_problem(args)
    reason = obstacle(problem)
    if reason:  # There is no need to solve what cannot be proved.
        proof = Proof(False, reason)
    else:
        with progress_bars() as progress:
            proof = prove(solve(problem, progress=progress), progress=progress)
    written = args.output if proof.proved else None
    if written:
        proof.save(written)

    *explanation, conclusion = proof_blocks(proof, problem)
    blocks = [*data_options.describe(data, args.task), *explanation, *exact_optimum(proof)]
    record = {"certificate": written, "data": data_options.record(data, args.task)}
    output.print_result(args, [*blocks, conclusion], proof_record(proof) | record)
    if args.output and not args.json:
        print(f"Wrote {printable(written)}" if written else "No certificate was written.")
    return 0 if proof.proved else 1
