"""A comparison of solvers as a written report, and as a record for JSON.

The report's tables are in `solver_tables.py`, and its conclusion is in `solver_verdict.py`.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._utils.wording import listing
from svmscratch.analysis.comparison import Comparison
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import Message
from svmscratch.fitting.spec import kind_of, parameters_of
from svmscratch.kernels import RBF, Kernel, Polynomial, Sigmoid
from svmscratch.kkt import KKTReport
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.views.blocks import (
    Block,
    Heading,
    Paragraph,
    details_only,
    number,
    sentences,
    summary_only,
)
from svmscratch.views.model_words import task_of, words_for
from svmscratch.views.plane import touching_rows
from svmscratch.views.reports import solver_tables, solver_verdict
from svmscratch.views.reports.solver_tables import LISTED_ROWS, MEASURES, SOLVERS


def kernel_text(kernel: Kernel) -> str:
    """The kernel for a reader, with gamma to six digits. A JSON record has all of its digits."""
    if isinstance(kernel, RBF | Polynomial | Sigmoid):
        return str(replace(kernel, gamma=float(number(kernel.gamma))))
    return str(kernel)


def problem_text(problem: BaseProblem) -> str:
    """What an SVM "has", such as "a hard margin, the linear kernel and no intercept"."""
    parameters = ", ".join(f"{name} = {value:g}" for name, value in parameters_of(problem).items())
    if not isinstance(problem, Problem):
        model = f"{parameters} ({kind_of(problem)})"
    elif problem.hard_margin:
        model = "a hard margin"
    else:
        model = f"a soft margin ({parameters})"
    kernel = "the linear kernel" if problem.linear else f"the kernel {kernel_text(problem.kernel)}"
    intercept = "an intercept" if problem.intercept else "no intercept"
    return f"{model}, {kernel} and {intercept}"


def comparison_blocks(comparison: Comparison) -> list[Block]:
    """The report in both its forms. The last block is the conclusion of the details."""
    return [
        *summary_only(*_summary(comparison)),
        *details_only(
            *_solver_section(comparison),
            *_kkt_section(comparison),
            *_support_section(comparison),
            solver_verdict.conclusion(comparison),
        ),
    ]


def comparison_record(comparison: Comparison) -> dict[str, Any]:
    problem = comparison.problem
    return {
        "verdict": comparison.verdict,
        "agree": comparison.agree,
        "rescued": comparison.rescued,
        "differences": comparison.differences,
        "alpha_unique": comparison.alpha_unique,
        "b_unique": comparison.b_unique,
        "b_interval": comparison.b_interval,
        "problem": {
            "task": task_of(problem),
            "kind": kind_of(problem),
            **parameters_of(problem),
            "kernel": str(problem.kernel),
            "intercept": problem.intercept,
        },
        "solvers": {
            name: _solution_record(solution, comparison.reports[name], comparison.own_reports[name])
            for name, solution in comparison.solutions.items()
        },
        "skipped": comparison.skipped,
        "failed": comparison.failed,
    }


def _solution_record(solution: Solution, report: KKTReport, own: KKTReport) -> dict[str, Any]:
    return {
        "objective": solution.dual_objective,
        **{measure.key: measure.of(solution) for measure in MEASURES[kind_of(solution.problem)]},
        "w": solution.w,
        "b": solution.b,
        "constant": solution.constant,
        "support": solution.support,
        "on_margin": np.flatnonzero(report.on_margin),
        "support_alpha": solution.alpha[solution.support],
        "status": solution.status,
        "exact": solution.exact,
        "rescued_by": solution.rescued_by,
        "iterations": solution.iterations,
        "seconds": solution.seconds,
        "kkt": {
            "satisfied": report.satisfied,
            "decided": report.decided,
            "worst_violation": report.worst_violation,
            "duality_gap": report.duality_gap,
            "conditions": {
                c.name: {"worst": c.worst, "total": c.total, "holds": c.holds}
                for c in report.conditions
            },
        },
        "before_finish": {  # This is the solver's own answer, from before any polishing.
            "status": own.solution.status,
            "iterations": own.solution.iterations,
            "tol": own.tol,
            "satisfied": own.satisfied,
            "objective": own.solution.dual_objective,
            "worst_violation": own.worst_violation,
        },
        "notes": solution.notes,
    }


def _summary(comparison: Comparison) -> list[Block]:
    """The conclusion, the problem, one table of the solvers, and every caveat."""
    words = words_for(comparison.problem)
    support = f"Each point has a weight, alpha, and the support vectors have {words.alpha} > 0."
    blocks: list[Block] = [
        solver_verdict.short_conclusion(comparison),
        Paragraph(sentences(_problem(comparison), support, _uniqueness(comparison))),
        solver_tables.overview(comparison),
    ]
    notes = solver_verdict.caveats(comparison)
    if comparison.skipped:
        notes.append(f"Skipped, as unable to take this problem: {', '.join(comparison.skipped)}.")
    if notes:
        blocks.append(Paragraph(sentences(*notes)))
    return blocks


def _solver_section(comparison: Comparison) -> list[Block]:
    """Each solver's answer after polishing and before it, and the notes on them."""
    solvers = []
    for name in comparison.solutions:
        solvers.append(SOLVERS[name].description if name in SOLVERS else f"{name} is yours")
    skipped = [Message(f"{name} was skipped. ", why) for name, why in comparison.skipped.items()]
    failed = [Message(f"{name} gave no answer: ", why) for name, why in comparison.failed.items()]
    notes = [note for solution in comparison.solutions.values() for note in solution.notes]
    return [
        Heading("The SVM, by each solver"),
        Paragraph(f"{_problem(comparison)} Of the solvers, {'; '.join(solvers)}."),
        solver_tables.final_answers(comparison),
        Paragraph(_polishing(comparison)),
        solver_tables.own_answers(comparison),
        *map(Paragraph, [*skipped, *failed, *dict.fromkeys(notes)]),
    ]


def _kkt_section(comparison: Comparison) -> list[Block]:
    meaning = "An answer is the optimum exactly when these hold."
    if comparison.reference.indefinite:
        meaning = "The optimum meets these, but with this kernel other answers can too."
    return [
        Heading("The KKT conditions"),
        Paragraph(
            f"{meaning} They are recomputed from the data; each number is the worst violation, "
            "and about 1e-15 is the rounding of float64."
        ),
        solver_tables.kkt_conditions(comparison),
    ]


def _support_section(comparison: Comparison) -> list[Block]:
    report = comparison.reports[comparison.reference.method]
    words = words_for(comparison.problem)
    meaning = (
        f"Each point has a weight alpha. Those with {words.alpha} > 0 are the support vectors, "
        f"and they alone decide {words.result}."
    )
    text = sentences(meaning, _kinds_of_point(report), _on_margin(report), _uniqueness(comparison))
    return [
        Heading("The support vectors"),
        Paragraph(text),
        solver_tables.largest_alphas(comparison),
    ]


def _problem(comparison: Comparison) -> str:
    problem = comparison.problem
    return f"{words_for(problem).purpose} This one has {problem_text(problem)}."


def _polishing(comparison: Comparison) -> str:
    if not comparison.polished:
        return "No answer was polished, so each is just what its solver reached:"
    return (
        "Polishing, which solves the KKT equations exactly, followed "
        f"{listing(comparison.polished)}. It can hide a solver's faults, so the verdict goes by "
        "what each one reached by itself:"
    )


def _kinds_of_point(report: KKTReport) -> str:
    """How many points are on the margin, inside it and beyond it."""
    problem = report.solution.problem
    words = words_for(problem)
    free = f"{words.alpha} > 0" if problem.hard_margin else f"0 < {words.alpha} < {words.bound}"
    meanings = {
        "free": f"on {words.edge} with {free}",
        "bound": f"at {words.alpha} = {words.bound} (on {words.edge}, or {words.past})",
        "touching": f"on {words.edge} with alpha = 0",
        "outside": f"{words.clear}, with alpha = 0",
        "dropped": "dropped by a weight of zero",
    }
    counts = Counter(report.kinds.tolist())
    parts = []
    for kind, meaning in meanings.items():
        if counts[kind]:
            verb = "is" if counts[kind] == 1 else "are"
            parts.append(f"{counts[kind]:,} {verb} {meaning}")
    return f"Here {'; '.join(parts)}."


def _on_margin(report: KKTReport) -> str:
    """The rows on the margin, if some of them have no alpha and so are not in the support set."""
    touching = touching_rows(report)
    if not len(touching):
        return ""
    rows = np.flatnonzero(report.on_margin)
    edge = words_for(report.solution.problem).edge
    return (
        f"So the points on {edge} number {len(rows):,} (rows {listing(rows, LISTED_ROWS)}), "
        f"counting those with alpha = 0 ({listing(touching, LISTED_ROWS)}). Some books call them "
        "all support vectors."
    )


def _uniqueness(comparison: Comparison) -> str:
    """Whether another alpha, or another b, is just as good."""
    words = words_for(comparison.problem)
    if comparison.alpha_unique is None:
        text = "Whether alpha is unique was not determined."
    elif comparison.alpha_unique:
        text = "Alpha is unique."
    else:
        text = (
            f"Alpha is not unique: it can shift among the points on {words.edge} without moving "
            f"{words.result}, so the solvers' alphas and support sets may differ and all be right."
        )
    if not comparison.b_unique:
        low, high = comparison.b_interval
        text += (
            f" b is not unique: no alpha is strictly between its bounds to fix it, so any b from "
            f"{low:.6g} to {high:.6g} is optimal."
        )
        if kind_of(comparison.problem) in ("nu-SVC", "nu-SVR"):
            text += f" With nu, {words.edge} moves to suit it."
    return text
