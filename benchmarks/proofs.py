"""How long a proof takes, and how many answers are proved.

    python benchmarks/proofs.py bundled
    python benchmarks/proofs.py random [--count 2000] [--first 0] [--family]

`random` takes the problems of differential.py, verifies each certificate, and lists every problem
on which `prove` and `check_kkt` disagree, with the cause.
"""

import argparse
import math
import tempfile
import warnings
from collections import Counter
from fractions import Fraction
from pathlib import Path
from unittest import mock

import differential
import differential_family
import numpy as np
from measure import best_time, print_machine, print_table, run_python

from svmscratch import (
    RBF,
    InputError,
    Linear,
    Problem,
    Solution,
    check_kkt,
    load_dataset,
    prove,
    solve,
)
from svmscratch.kernels import scaled_gamma
from svmscratch.proof import checker

TWO_CLASS = ("mnist-0v8", "breast-cancer", "blobs", "moons", "circles", "xor")
PAIRS = {"iris": (1, 2), "wine": (0, 1), "digits": (3, 8)}


def bundled(file: Path) -> None:
    def rows():
        for name in (*TWO_CLASS, *PAIRS):
            data = load_dataset(name, classes=PAIRS.get(name))
            for kernel in (Linear(), RBF(scaled_gamma(data.X))):
                for C in (1, math.inf):
                    try:
                        solution = solve(Problem(data.X, data.y, C, kernel))
                    except InputError:
                        continue
                    seconds, proof = best_time(lambda s=solution: prove(s), repeats=1)
                    verifying = "-"
                    if proof.proved:
                        proof.save(file)
                        verifying = f"{run_python(checker.__file__, str(file))[0]:.2f}"
                    method = proof.method if proof.proved else "NOT PROVED"
                    shape = (name, type(kernel).__name__, f"{C:g}", len(solution.support))
                    yield *shape, method, f"{proof.error:.0e}", f"{seconds:.2f}", verifying

    prove(solve(Problem([[0], [1]], [0, 1])))  # This imports FLINT.
    columns = ["data", "kernel", "C", "support", "by", "error", "prove, s", "verify, s"]
    print_table(columns, rows())


def cause(solution: Solution, proof) -> str:
    """Why the two disagree. Each cause is tested, and one that fits none is called unexplained."""
    report = check_kkt(solution)
    if proof.proved:
        if not report.decided:
            return "float64 cannot decide, and the error is below 1e-6"
        return "the KKT check fails at 1e-8, and the error is below 1e-6"
    if proof.method is None:
        return "no proof is offered: " + proof.reason.split(".")[0]
    with mock.patch.object(checker, "decimal", lambda value: Fraction(value)):
        if prove(solution).proved:
            return "it is the optimum of the binary numbers, and their decimals have another"
    exact = Solution(solution.problem, np.array(proof.alpha or solution.alpha, float), solution.b)
    moved = np.abs(exact.problem.kernel.combine(exact.problem.X, exact.problem.X, exact.beta)[1])
    size = np.abs(solution.decision_values).max()
    if np.finfo(float).eps * moved.max() > 1e-8 * min(size, solution.problem.unit):
        return "f is a sum of far larger terms, whose rounding the KKT check allows for"
    optimum = Solution(
        solution.problem, exact.alpha, float(proof.b), proof.w and np.array(proof.w, float)
    )
    apart = np.abs(optimum.decision_values - solution.decision_values).max()
    if apart <= report.tol * solution.problem.unit:
        return "f is right to the KKT check's tolerance, but w or f is far smaller than that unit"
    return "UNEXPLAINED"


def random(file: Path, seeds: range, family: bool) -> None:
    counts, disagreements = Counter(), []
    for seed in seeds:
        problem = differential.random_problem(seed)
        problem = differential_family.recast(problem, seed) if family else problem
        try:
            solution = solve(problem)
        except InputError as error:
            proved = getattr(error, "proved", "-")
            counts[
                type(error).__name__, {True: "proved", False: "not proved"}.get(proved, "-")
            ] += 1
            continue
        proof = prove(solution)
        counts[solution.status, f"proved by {proof.method}" if proof.proved else "not proved"] += 1
        if proof.proved:
            proof.save(file)
            if checker.verify(str(file))[0]:
                raise SystemExit(f"verify refuses what prove accepted, at seed {seed}")
        if proof.proved != check_kkt(solution).satisfied:
            why = cause(solution, proof)
            disagreements.append((why, seed, proof.proved, f"{proof.error:.0e}"))
    print_table(["status", "proof", "problems"], [(*key, n) for key, n in sorted(counts.items())])
    optimal = sum(n for (status, _), n in counts.items() if status == "optimal")
    proved = optimal - counts["optimal", "not proved"]
    print(f"\n{proved:,} of {optimal:,} optimal answers are proved: {proved / optimal:.2%}.")
    print_table(["disagreement", "seed", "proved", "error"], sorted(disagreements))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("bundled", "random"))
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--family", action="store_true", help="the other four kinds of SVM")
    args = parser.parse_args()
    print_machine()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "certificate.json")
        if args.part == "bundled":
            bundled(file)
        else:
            random(file, range(args.first, args.first + args.count), args.family)


if __name__ == "__main__":
    main()
