"""Every solver that applies, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmscratch.errors import IndefiniteKernelError, InputError
from svmscratch.kkt import DEFAULT_TOL, KKTReport, check_kkt
from svmscratch.problem import Problem
from svmscratch.progress import Progress, silent
from svmscratch.solution import Solution
from svmscratch.solvers.driver import solve
from svmscratch.solvers.methods import METHODS, refusal
from svmscratch.solvers.uniqueness import alpha_is_unique, b_interval

# Two exact answers agree if their objectives and margins differ by no more than this, relatively.
AGREEMENT = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The solvers' answers by method name.

    They all end in the same exact finish, so agreement afterwards proves little by itself.
    `own_reports` judges each solver's answer from before the finish.
    """

    problem: Problem
    solutions: dict[str, Solution]
    reports: dict[str, KKTReport]
    own_reports: dict[str, KKTReport]
    skipped: dict[str, str]  # the methods that do not apply, and why
    differences: tuple[str, ...]
    alpha_unique: bool | None  # None if it was not determined
    b_interval: tuple[float, float]

    @property
    def agree(self) -> bool:
        """Every answer meets the KKT conditions, and they match in all that is unique."""
        return not self.differences

    @property
    def b_unique(self) -> bool:
        return self.b_interval[0] == self.b_interval[1]

    @property
    def reference(self) -> Solution:
        """The answer that the others were measured against: SMO's, if it ran."""
        return _reference(self.solutions)

    def __repr__(self) -> str:
        verdict = "agree" if self.agree else f"differ: {' '.join(self.differences)}"
        return f"Comparison({', '.join(self.solutions)} {verdict})"


def compare(
    problem: Problem,
    methods: Sequence[str] | None = None,
    *,
    record: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """Solve by each of `methods`, or by every method that applies. `record` keeps SMO's steps."""
    if not isinstance(problem, Problem) or isinstance(methods, str) or methods in ([], ()):
        raise InputError('Call compare(problem), or compare(problem, ["smo", "qp"]).')
    solutions, skipped = {}, {}
    for method in methods or METHODS:
        if methods is None and (error := refusal(problem, method)):
            skipped[method] = str(error)
            continue
        try:
            keep = record and method == "smo"
            solutions[method] = solve(problem, method, record=keep, progress=progress)
        except IndefiniteKernelError as indefinite:
            if methods is not None or method != "qp":
                raise
            skipped[method] = str(indefinite)
    if not solutions:
        raise InputError(" ".join(skipped.values()))
    return side_by_side(solutions, skipped)


def side_by_side(solutions: dict[str, Solution], skipped: dict[str, str]) -> Comparison:
    """Judge answers to one problem."""
    reports = {name: check_kkt(solution) for name, solution in solutions.items()}
    reference = next(r for r in reports.values() if r.solution is _reference(solutions))
    unique = alpha_is_unique(reference) if reference.satisfied else None
    differences = [
        f"{name}: {difference}"
        for name, report in reports.items()
        if (difference := _difference(report, reference, bool(unique)))
    ]
    own = {
        name: check_kkt(solution.raw, tol=DEFAULT_TOL) if solution.raw else reports[name]
        for name, solution in solutions.items()
    }
    problem, interval = reference.solution.problem, b_interval(reference)
    return Comparison(
        problem, solutions, reports, own, skipped, tuple(differences), unique, interval
    )


def _reference(solutions: dict[str, Solution]) -> Solution:
    return solutions.get("smo") or next(iter(solutions.values()))


def _difference(report: KKTReport, reference: KKTReport, alpha_unique: bool) -> str | None:
    if not report.satisfied:
        return report.summary
    one, other = report.solution, reference.solution
    limit = AGREEMENT + report.allowance.max() + reference.allowance.max()
    if abs(one.dual_objective - other.dual_objective) > limit * other.alpha.sum():
        return f"its objective differs from {other.method}'s."
    rows = one.problem.rows
    margins = np.abs(report.margins - reference.margins)[rows]
    if (margins > limit * np.maximum(1, np.abs(reference.margins[rows]))).any():
        return f"its decision values differ from {other.method}'s by {margins.max():.1e}."
    if (
        alpha_unique
        and one.exact
        and other.exact
        and not np.array_equal(one.support, other.support)
    ):
        return f"its support set differs from {other.method}'s, though alpha is unique."
    return None
