"""A Comparison in words and tables, and as a JSON record."""

from collections import Counter
from typing import Any

import numpy as np

from svmscratch.analysis.comparison import Comparison
from svmscratch.kkt import KKTReport
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.views.blocks import Block, Conclusion, Heading, Paragraph, Table, listing, number

SOLVERS = {
    "primal": "primal finds w and b directly, with cvxopt",
    "qp": "qp finds the alphas of the dual, with cvxopt",
    "smo": "smo finds them one or two at a time",
    "fast-smo": "fast-smo is the same idea, tuned for large data",
}
KINDS = {
    "free": "on the margin with 0 < alpha < C",
    "bound": "at alpha = C (on or inside the margin)",
    "touching": "on the margin with alpha = 0",
    "outside": "beyond the margin, with alpha = 0",
    "dropped": "dropped by a weight of zero",
}


def problem_text(problem: Problem) -> str:
    margin = "a hard margin" if problem.hard_margin else f"a soft margin (C = {problem.C:g})"
    kernel = "the linear kernel" if problem.linear else f"the kernel {problem.kernel}"
    return f"{margin}, {kernel} and {'an' if problem.intercept else 'no'} intercept"


def comparison_blocks(comparison: Comparison) -> list[Block]:
    solutions, reference = comparison.solutions, comparison.reference
    report = comparison.reports[reference.method]
    notes = [f"{name} was skipped. {why}" for name, why in comparison.skipped.items()]
    notes += dict.fromkeys(note for solution in solutions.values() for note in solution.notes)
    return [
        Heading("The SVM, by each solver"),
        Paragraph(
            "An SVM draws the boundary with the widest empty street around it; gamma is half that "
            f"street's width. This one has {problem_text(comparison.problem)}. "
            f"Of the solvers, {'; '.join(SOLVERS[name] for name in solutions)}."
        ),
        _answers(comparison),
        Paragraph(
            "Those answers all went through one exact finish, so their agreement alone proves "
            "little. This is what each solver reached by itself:"
        ),
        _own_answers(comparison),
        *map(Paragraph, notes),
        Heading("The KKT conditions"),
        Paragraph(
            "An answer is the optimum exactly when these hold. They are recomputed from the data; "
            "each number is the worst violation, and about 1e-15 is the rounding of float64."
        ),
        _conditions(comparison),
        Heading("The support vectors"),
        Paragraph(
            "Each point has a weight alpha. Those with alpha > 0 are the support vectors, and they "
            f"alone decide the boundary. Here {_census(report)}. {_uniqueness(comparison)}"
        ),
        _largest_alphas(comparison),
        _conclusion(comparison),
    ]


def comparison_record(comparison: Comparison) -> dict[str, Any]:
    problem = comparison.problem
    return {
        "agree": comparison.agree,
        "differences": comparison.differences,
        "alpha_unique": comparison.alpha_unique,
        "b_unique": comparison.b_unique,
        "b_interval": comparison.b_interval,
        "problem": {"C": problem.C, "kernel": str(problem.kernel), "intercept": problem.intercept},
        "solvers": {
            name: _solution_record(solution, comparison.reports[name], comparison.own_reports[name])
            for name, solution in comparison.solutions.items()
        },
        "skipped": comparison.skipped,
    }


def _solution_record(solution: Solution, report: KKTReport, own: KKTReport) -> dict[str, Any]:
    return {
        "objective": solution.dual_objective,
        "gamma": solution.gamma,
        "w": solution.w,
        "b": solution.b,
        "support": solution.support,
        "support_alpha": solution.alpha[solution.support],
        "exact": solution.exact,
        "iterations": solution.iterations,
        "seconds": solution.seconds,
        "kkt": {
            "satisfied": report.satisfied,
            "worst_violation": report.worst_violation,
            "duality_gap": report.duality_gap,
            "conditions": {
                c.name: {"worst": c.worst, "total": c.total, "holds": c.holds}
                for c in report.conditions
            },
        },
        "before_finish": {
            "objective": own.solution.dual_objective,
            "worst_violation": own.worst_violation,
        },
        "notes": solution.notes,
    }


def _answers(comparison: Comparison) -> Table:
    solutions = comparison.solutions.values()
    rows = [
        ["objective", *(number(s.dual_objective, 13) for s in solutions)],
        ["gamma = 1/|w|", *(number(s.gamma, 15) for s in solutions)],
        ["b", *(number(s.b, 12) for s in solutions)],
        ["support vectors", *(f"{len(s.support):,}" for s in solutions)],
        ["seconds", *(f"{s.seconds:.2f}" for s in solutions)],
    ]
    caption = ""
    if (w := comparison.reference.w) is not None:
        shown = np.sort(np.argsort(-np.abs(w), kind="stable")[:3])
        weights = [s.w for s in solutions if s.w is not None]
        rows[2:2] = [[f"w[{k}]", *(number(each[k], 12) for each in weights)] for k in shown]
        caption = f"The 3 largest of w's {len(w):,} entries." if len(w) > 3 else ""
    return Table(["", *comparison.solutions], rows, caption)


def _own_answers(comparison: Comparison) -> Table:
    reports = comparison.own_reports.values()
    rows = [
        ["iterations", *(f"{r.solution.iterations:,}" for r in reports)],
        ["objective", *(number(r.solution.dual_objective, 13) for r in reports)],
        ["gamma", *(number(r.solution.gamma, 13) for r in reports)],
        ["alphas above 0", *(f"{len(r.solution.support):,}" for r in reports)],
        ["worst violation", *(f"{r.worst_violation:.0e}" for r in reports)],
    ]
    caption = "cvxopt's alphas approach 0 but never reach it." if len(reports) > 1 else ""
    return Table(["before the finish", *comparison.own_reports], rows, caption)


def _conditions(comparison: Comparison) -> Table:
    rows = [
        [
            same[0].name,
            same[0].statement,
            *(f"{c.worst:.0e}" if c.worst else "0" for c in same),
            "yes" if all(c.holds for c in same) else "NO",
        ]
        for same in zip(*(r.conditions for r in comparison.reports.values()), strict=True)
    ]
    return Table(["condition", "it says", *comparison.reports, "holds"], rows)


def _census(report: KKTReport) -> str:
    counts, parts = Counter(report.kinds.tolist()), []
    for kind, meaning in KINDS.items():
        if kind == "free" and report.solution.problem.hard_margin:
            meaning = "on the margin with alpha > 0"
        if counts[kind]:
            parts.append(f"{counts[kind]:,} {'is' if counts[kind] == 1 else 'are'} {meaning}")
    return "; ".join(parts)


def _uniqueness(comparison: Comparison) -> str:
    text = {
        True: "Alpha is unique.",
        False: "Alpha is not unique: the margin points can trade it without moving the boundary, "
        "so the solvers' alphas and support sets may differ and all be right.",
        None: "Whether alpha is unique was not determined.",
    }[comparison.alpha_unique]
    if not comparison.b_unique:
        low, high = comparison.b_interval
        text += (
            f" b is not unique: every alpha is at a bound, so any b from {low:.6g} to {high:.6g} "
            "is optimal, and the middle is shown."
        )
    return text


def _largest_alphas(comparison: Comparison, most: int = 5) -> Table:
    reference = comparison.reference
    support = reference.support
    shown = support[np.argsort(-reference.alpha[support], kind="stable")[:most]]
    rows = [
        [
            str(i),
            f"{reference.problem.signs[i]:+.0f}",
            *(number(s.alpha[i], 10) for s in comparison.solutions.values()),
        ]
        for i in shown
    ]
    columns = ["row", "y", *(f"alpha, {name}" for name in comparison.solutions)]
    return Table(columns, rows, f"The largest alphas. Support rows, from 0: {listing(support)}.")


def _conclusion(comparison: Comparison) -> Conclusion:
    if not comparison.agree:
        return Conclusion("The solvers do not agree", " ".join(comparison.differences), False)
    solutions, reference = comparison.solutions, comparison.reference
    same = all(np.array_equal(s.support, reference.support) for s in solutions.values())
    support = f" and the same {len(reference.support):,} support vectors" if same else ""
    if len(solutions) == 1:
        text = f"Only {reference.method} ran. Its answer meets the KKT conditions."
        return Conclusion("The KKT conditions hold", text, True)
    everyone = "Both" if len(solutions) == 2 else f"All {len(solutions)}"
    text = (
        f"{everyone} give gamma = {number(reference.gamma, 12)}{support}, "
        "and each answer meets the KKT conditions."
    )
    return Conclusion("The solvers agree", text, True)
