"""Several solvers on one problem, each judged by its own answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from svmscratch._utils.arrays import as_positive
from svmscratch._utils.frames import DataFrame, frame
from svmscratch._utils.progress import Progress, silent
from svmscratch.analysis.timing import timed_solve
from svmscratch.analysis.uniqueness import alpha_is_unique, b_interval
from svmscratch.analysis.user_solver import UserSolver, named, run_user_solver
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import IndefiniteKernelError, InputError
from svmscratch.kkt import GAP_PER_VIOLATION, KKTReport, check_kkt
from svmscratch.solution import Solution
from svmscratch.solvers.methods import METHODS, refusal

# Two exact answers agree if their objectives and margins differ by no more than this, relatively.
AGREEMENT = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The solvers' answers by name.

    The package's solvers all end in the same polishing, so agreement afterwards shows little.
    The `verdict` goes by what each reached by itself.

    Attributes
    ----------
    solutions, reports : dict
        Each solver's final answer, and its KKT check. Its `seconds` leave out any loading and
        compiling.
    own_reports : dict
        The KKT check of each solver's own answer, at that solver's tolerance.
    skipped, failed : dict
        The methods that do not apply, and your solvers that gave no answer, with the reasons.
    differences : tuple of str
        Why they do not agree, if they do not.
    alpha_unique : bool or None
        None if it was not determined.
    b_interval : pair of float
        The lowest and the highest optimal b.
    """

    problem: BaseProblem
    solutions: dict[str, Solution]
    reports: dict[str, KKTReport]
    own_reports: dict[str, KKTReport]
    skipped: dict[str, str]
    differences: tuple[str, ...]
    alpha_unique: bool | None
    b_interval: tuple[float, float]
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def agree(self) -> bool:
        """Every final answer meets the KKT conditions, and they match in all that is unique."""
        return not self.differences

    @property
    def rescued(self) -> tuple[str, ...]:
        """The solvers whose own answer fails the KKT check, though the polished one passes."""
        own = self.own_reports
        return tuple(n for n, r in self.reports.items() if r.satisfied and not own[n].satisfied)

    @property
    def verdict(self) -> Literal["agree", "rescued", "differ"]:
        """Whether they agree by themselves, agree only after polishing, or differ."""
        return "differ" if self.differences else "rescued" if self.rescued else "agree"

    @property
    def b_unique(self) -> bool:
        return self.b_interval[0] == self.b_interval[1]

    @property
    def reference(self) -> Solution:
        """The answer that the others were measured against: SMO's, if it ran."""
        return self.solutions[_reference(self.solutions)]

    def to_frame(self) -> DataFrame:
        """A row for each solver that answered, with what it reached alone and after polishing."""
        solutions = self.solutions.values()
        names = ("dual_objective", "b", "iterations", "seconds")
        return frame(
            {
                "method": list(self.solutions),
                "own_violation": [self.own_reports[n].worst_violation for n in self.solutions],
                "violation": [self.reports[n].worst_violation for n in self.solutions],
                "status": [str(solution.status) for solution in solutions],
            }
            | {name: [getattr(solution, name) for solution in solutions] for name in names}
        )

    def __repr__(self) -> str:
        names = ", ".join([*self.solutions, *self.failed])
        shortfalls = [f"{name} did not get there by itself." for name in self.rescued]
        if details := " ".join(self.differences or shortfalls):
            return f"Comparison({self.verdict}: {names}. {details})"
        return f"Comparison({self.verdict}: {names})"


def compare(
    problem: BaseProblem,
    methods: Sequence[str | UserSolver] | None = None,
    *,
    record: bool = False,
    progress: Progress = silent,
    tol: float = 1e-3,
) -> Comparison:
    """Solve one problem in several ways, and judge each answer.

    Parameters
    ----------
    problem : Problem
        The data and the kind of SVM: any problem that `solve` takes.
    methods : list, optional
        Names of solvers, or functions of your own that map a Problem to (alpha, b). One may
        take (K, y, C) instead, as the SMO of the exercises does. Yours are never polished, and an
        exception or a wrong shape is reported as their result. By default, every solver of the
        package that applies.
    record : bool
        Keep the steps of the textbook SMO, and of any of yours that takes (K, y, C).
    progress : callable
        Called with (task, done, total).
    tol : float
        The KKT violation to accept from your own solvers. The default is LIBSVM's.

    Returns
    -------
    Comparison
        Its `verdict` is "agree", "rescued" (they agree only after polishing) or "differ".

    Examples
    --------
    >>> from svmscratch import Problem
    >>> problem = Problem([[0], [2]], [-1, 1])
    >>> compare(problem, ["qp", "smo"])
    Comparison(agree: qp, smo)
    >>> def lazy(problem):
    ...     return [0, 0], 0
    >>> compare(problem, ["qp", lazy]).verdict
    'differ'
    """
    if (
        not isinstance(problem, BaseProblem)
        or isinstance(methods, str)
        or callable(methods)
        or methods in ([], ())
    ):
        raise InputError('Call compare(problem), or compare(problem, ["smo", "qp", my_solver]).')
    solvers, tol = named(methods or list(METHODS)), as_positive(tol, "tol")
    solutions, skipped, failed = {}, {}, {}
    # The package's solvers go first, so that a problem with no answer is refused before yours runs.
    for name, solver in sorted(solvers.items(), key=lambda item: callable(item[1])):
        if callable(solver):
            progress(f"Solving by {name}", 0, None)
            result = run_user_solver(problem, name, solver, tol, record)
            if isinstance(result, str):
                failed[name] = result
            else:
                solutions[name] = result
        elif methods is None and (error := refusal(problem, name)):
            skipped[name] = str(error)
        else:
            try:
                solutions[name] = timed_solve(
                    problem, name, record=record and name == "smo", progress=progress
                )
            except IndefiniteKernelError as indefinite:
                if methods is not None or name != "qp":
                    raise
                skipped[name] = str(indefinite)
    if not solutions:  # Only yours ran and none gave an answer, so show the one that was wanted.
        solution = timed_solve(problem, "auto", progress=progress)
        solutions[solution.method] = solution
    return side_by_side(solutions, skipped, failed)


def side_by_side(
    solutions: dict[str, Solution], skipped: dict[str, str], failed: dict[str, str]
) -> Comparison:
    """Judge answers to one problem."""
    reports = {name: check_kkt(solution) for name, solution in solutions.items()}
    own = {name: reports[name] if s.raw is s else check_kkt(s.raw) for name, s in solutions.items()}
    reference = reports[_reference(solutions)]
    # A user's tolerance is too loose to tell which points are on the margin, and so what is unique.
    sharp = reference.satisfied and reference.solution.method in METHODS
    unique = alpha_is_unique(reference) if sharp else None
    supports = {tuple(r.solution.support) for r in reports.values() if r.solution.exact}
    if unique and len(supports) > 1:  # Rounding hides which of them is the one.
        unique = None
    problem = reference.solution.problem
    interval = b_interval(reference)
    b_unique = interval[0] == interval[1]
    found = {name: _difference(report, reference, b_unique) for name, report in reports.items()}
    differences = tuple(f"{name}: {text}" for name, text in (found | failed).items() if text)
    return Comparison(
        problem, solutions, reports, own, skipped, differences, unique, interval, failed
    )


def _reference(solutions: dict[str, Solution]) -> str:
    return "smo" if "smo" in solutions else next(iter(solutions))


def _difference(report: KKTReport, reference: KKTReport, b_unique: bool) -> str | None:
    if not report.satisfied:
        return report.summary
    if not reference.satisfied:
        return None  # The fault is the reference's, and it is reported as such.
    one, other = report.solution, reference.solution
    rounding = report.allowance.max() + reference.allowance.max()
    limit = AGREEMENT + rounding
    slack = sum(
        GAP_PER_VIOLATION * r.tol for r in (report, reference) if r.solution.method not in METHODS
    )
    if abs(one.dual_objective - other.dual_objective) > (limit + slack) * reference.primal.size:
        return f"its objective differs from {other.method}'s."
    if slack or not b_unique:
        return None  # Two right answers may then have different decision values.
    rows = one.problem.rows
    margins = np.abs(report.margins - reference.margins)[rows]
    limit = AGREEMENT * reference.size + rounding
    if (margins > limit * np.maximum(1, np.abs(reference.margins[rows]))).any():
        return f"its decision values differ from {other.method}'s by {margins.max():.1e}."
    return None
