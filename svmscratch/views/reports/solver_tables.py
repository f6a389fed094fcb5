"""The tables that set the solvers' answers side by side."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from svmscratch._utils.wording import how_many_to_show, listing
from svmscratch.analysis.comparison import Comparison
from svmscratch.base_problem import BaseProblem
from svmscratch.fitting.spec import kind_of
from svmscratch.formulations.regression import TubeProblem
from svmscratch.kkt import Condition, KKTReport
from svmscratch.solution import Solution
from svmscratch.views.blocks import Table, number
from svmscratch.views.model_words import task_of

SHOWN_WEIGHTS = 3  # The table of final answers has this many of w's largest entries.
SHOWN_ALPHAS = 5  # The table of alphas has this many of the largest.
LISTED_ROWS = 200  # A list of row numbers stops after this many, which fill about ten lines.


class SolverWords(NamedTuple):
    """What one of the package's solvers is."""

    label: str  # for a cell of a table
    description: str  # for a sentence


SOLVERS = {
    "primal": SolverWords("primal QP", "primal finds w and b directly, with cvxopt"),
    "qp": SolverWords("dual QP", "qp finds the alphas of the dual, with cvxopt"),
    "smo": SolverWords("textbook SMO", "smo finds the alphas one or two at a time"),
    "fast-smo": SolverWords("tuned SMO", "fast-smo is an SMO tuned for large data"),
}


class Measure(NamedTuple):
    """A number that sums up an answer."""

    key: str  # in the JSON
    name: str  # in a table
    of: Callable[[Solution], float | None]


MARGIN = Measure("gamma", "geometric margin, 1/|w|", lambda solution: solution.gamma)
NORM = Measure("norm", "|w|", lambda solution: 1 / solution.gamma)
MEASURES = {
    "C-SVC": [MARGIN],
    "nu-SVC": [MARGIN, Measure("C", "the C with this answer", lambda solution: solution.C)],
    "epsilon-SVR": [NORM],
    "nu-SVR": [NORM, Measure("epsilon", "epsilon", lambda solution: solution.epsilon)],
    "one-class": [NORM],
}


def overview(comparison: Comparison) -> Table:
    """A row for each solver, with what it reached by itself and what that cost."""
    rows = []
    for name, report in comparison.own_reports.items():
        own = report.solution
        label = SOLVERS[name].label if name in SOLVERS else "yours"
        objective = number(own.dual_objective, 9)
        seconds = f"{own.seconds:.3f}"
        rows.append((name, label, objective, _iterations(own), seconds, _kkt_outcome(report)))

    answers = "Each solver's own answer."
    if comparison.polished:
        answers = "Each solver's own answer, before a shared last step (polishing) refines it."
    conditions = "The KKT conditions are a test that only the optimum passes"
    if comparison.reference.indefinite:
        conditions = "The optimum passes the KKT conditions, but with this kernel so can others"
    caption = f"{answers} {conditions}; in brackets is their worst violation."
    columns = ("solver", "method", "objective", "iterations", "seconds", "KKT conditions")
    return Table(columns, rows, caption)


def final_answers(comparison: Comparison) -> Table:
    """A column for each solver, with its answer after any polishing."""
    solutions = comparison.solutions.values()
    rows = [
        ["status", *(s.status for s in solutions)],
        ["work done by", *(" + ".join(s.rescued_by) or s.method for s in solutions)],
        *_largest_weights(comparison),
        ["objective", *(number(s.dual_objective, 13) for s in solutions)],
        *_measures(comparison.problem, solutions, digits=15),
        ["b", *(number(s.b, 12) for s in solutions)],
        ["support vectors", *(f"{len(s.support):,}" for s in solutions)],
        ["seconds of solving", *(f"{s.seconds:.3f}" for s in solutions)],
    ]
    w = comparison.reference.w
    caption = ""
    if w is not None and how_many_to_show(len(w), SHOWN_WEIGHTS) < len(w):
        caption = f"The {SHOWN_WEIGHTS} largest of w's {len(w):,} entries."
    return Table(["", *comparison.solutions], rows, caption)


def own_answers(comparison: Comparison) -> Table:
    """A column for each solver, with its answer before any polishing."""
    reports = comparison.own_reports.values()
    solutions = [report.solution for report in reports]
    rows = [
        ["status", *(s.status for s in solutions)],
        ["iterations", *(_iterations(s) for s in solutions)],
        ["objective", *(number(s.dual_objective, 13) for s in solutions)],
        *_measures(comparison.problem, solutions, digits=13),
        ["alphas not at 0", *(f"{len(s.support):,}" for s in solutions)],
        ["worst violation", *(f"{r.worst_violation:.0e}" for r in reports)],
        ["its tolerance", *(f"{r.tol:.0e}" for r in reports)],
        ["within it", *(_holds(r.conditions) for r in reports)],
    ]
    caption = ""
    if "primal" in comparison.solutions or "qp" in comparison.solutions:
        caption = "cvxopt's alphas approach 0 but never reach it."
    return Table(["by itself", *comparison.own_reports], rows, caption)


def kkt_conditions(comparison: Comparison) -> Table:
    """A row for each KKT condition, with its worst violation in each solver's final answer."""
    conditions = [report.conditions for report in comparison.reports.values()]
    rows = []
    for by_solver in zip(*conditions, strict=True):
        first = by_solver[0]
        violations = [violation_text(condition.worst) for condition in by_solver]
        rows.append([first.name, first.statement, *violations, _holds(by_solver)])
    return Table(["condition", "it says", *comparison.reports, "holds"], rows)


def largest_alphas(comparison: Comparison) -> Table:
    """A row for each of the largest alphas, as each solver found it."""
    reference = comparison.reference
    problem = reference.problem
    support = reference.support
    order = np.argsort(-np.abs(reference.alpha[support]), kind="stable")
    shown = support[order[: how_many_to_show(len(support), SHOWN_ALPHAS)]]
    columns = {"row": [str(row) for row in shown]}
    if isinstance(problem, TubeProblem):
        columns["y"] = [number(target) for target in problem.y[shown]]
    elif task_of(problem) == "classify":
        columns["y"] = [f"{sign:+.0f}" for sign in problem.signs[shown]]
    for name, solution in comparison.solutions.items():
        columns[f"alpha, {name}"] = [number(alpha, 10) for alpha in solution.alpha[shown]]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    caption = f"Support rows, from 0: {listing(support, LISTED_ROWS) or 'none'}."
    if len(shown) < len(support):
        caption = f"The {len(shown)} largest alphas. {caption}"
    return Table(list(columns), rows, caption)


def violation_text(violation: float) -> str:
    return f"{violation:.0e}" if violation else "0"


def _largest_weights(comparison: Comparison) -> list[list[str]]:
    """A row for each of w's largest entries. There are none unless the kernel is linear."""
    reference = comparison.reference.w
    if reference is None:
        return []
    count = how_many_to_show(len(reference), SHOWN_WEIGHTS)
    largest = np.argsort(-np.abs(reference), kind="stable")[:count]
    weights = [s.w for s in comparison.solutions.values() if s.w is not None]
    return [[f"w[{k}]", *(number(w[k], 12) for w in weights)] for k in np.sort(largest)]


def _measures(
    problem: BaseProblem, solutions: Collection[Solution], digits: int
) -> list[list[str]]:
    return [
        [measure.name, *(number(measure.of(solution), digits) for solution in solutions)]
        for measure in MEASURES[kind_of(problem)]
    ]


def _iterations(solution: Solution) -> str:
    """The count, or a dash for a user's solver whose steps were not recorded."""
    if solution.method in SOLVERS or solution.steps:
        return f"{solution.iterations:,}"
    return "-"


def _holds(conditions: Sequence[Condition]) -> str:
    unmet = [condition for condition in conditions if not condition.holds]
    if not unmet:
        return "yes"
    return "NO" if any(condition.decided for condition in unmet) else "cannot tell"


def _kkt_outcome(report: KKTReport) -> str:
    if report.satisfied:
        outcome = "hold"
    elif report.decided:
        outcome = "FAIL"
    else:
        outcome = "cannot tell"
    return f"{outcome} ({violation_text(report.worst_violation)})"
