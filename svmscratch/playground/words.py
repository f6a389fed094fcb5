"""What the playground says about an answer: its verdict, its numbers, and each of its points."""

from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.analysis.uniqueness import alpha_is_unique, b_interval
from svmscratch.kkt import KKTReport
from svmscratch.playground.scene import Scene
from svmscratch.views.blocks import number
from svmscratch.views.model_words import WORDS, constant_title
from svmscratch.views.plane import touching_rows


def verdict(report: KKTReport) -> dict[str, Any]:
    outcome = "hold" if report.satisfied else "do not hold" if report.decided else "are undecided"
    conditions = [
        {
            "name": c.name,
            "statement": c.statement,
            "worst": f"{c.worst:.0e}" if c.worst else "0",
            "state": "holds" if c.holds else "fails" if c.decided else "undecided",
        }
        for c in report.conditions
    ]
    title = f"The KKT conditions {outcome}"
    if report.satisfied:
        title += f" to {report.holds_to:g}"
    return {"title": title, "good": report.satisfied, "conditions": conditions}


def violating(report: KKTReport) -> Array:
    return report.violations > report.tol + report.allowance


def points(scene: Scene, report: KKTReport) -> list[str]:
    """Each point's alpha, margin and kind."""
    model = WORDS[scene.task]
    kinds = {
        "free": "free support vector",
        "bound": f"support vector at {model.bound}",
        "touching": f"touching {model.edge}",
        "outside": model.clear,
    }
    rows = zip(report.solution.alpha, report.margins, report.kinds, violating(report), strict=True)
    return [
        f"alpha {number(alpha, 4)}, margin {number(margin, 4)}: "
        + ("violates KKT" if wrong else kinds[kind])
        for alpha, margin, kind, wrong in rows
    ]


def optimum(scene: Scene, report: KKTReport) -> str:
    """The size of the answer, and whatever about it could mislead."""
    solution, count = report.solution, len(report.solution.support)
    text = f"{count:,} support vector{'s' * (count != 1)}"
    if touching := len(touching_rows(report)):
        text += f" and {touching:,} more on {WORDS[scene.task].edge}"
    if scene.task == "classify" and not solution.indefinite and np.isfinite(solution.gamma):
        text += f", geometric margin {number(solution.gamma, 4)}"
    text += f", b\xa0=\xa0{number(solution.b, 4)}." if solution.problem.intercept else "."
    if not report.satisfied:
        return f"{text} {report.summary} Try a smaller C or another kernel."
    if solution.indefinite:
        return f"{text} This kernel is indefinite, so a better answer may exist."
    if solution.constant:
        text += f" {constant_title(solution)}."
    if alpha_is_unique(report) is False:
        text += " Alpha is not unique: other alphas give the same answer."
    if (ends := b_interval(report))[0] < ends[1]:
        text += f" Any b from {number(ends[0], 3)} to {number(ends[1], 3)} is as good."
    return text


def no_margin(scene: Scene, proved: bool) -> dict[str, str]:
    """The title and the text for points that rule out a hard margin, exactly or only in float64."""
    title = "There is no hard margin"
    if scene.task == "regress" and proved:
        title = "No tube holds every point"
        why = "No function with this kernel is within epsilon of all the ringed points."
    elif scene.task == "regress":
        title = "No tube was found that holds every point"
        why = (
            "As far as float64 can tell, no function with this kernel is within epsilon of all "
            "the ringed points."
        )
    elif not proved:
        title = "No hard margin was found"
        why = (
            "With these weights, the ringed points' y x sum to 0 to within rounding. So the "
            "margin, if there is one, is too thin for float64."
        )
    elif scene.kernel != "linear":
        why = (
            "With these weights, the ringed points' y x sum to 0 in the kernel's space, so they "
            "cannot all be on their own side."
        )
    elif scene.intercept:
        why = (
            "With these weights, the ringed points of the two classes have the same mean, and no "
            "line can have that on both of its sides."
        )
    else:
        why = (
            "With these weights, the ringed points' y x sum to 0, so no line through the origin "
            "has them all on their own side."
        )
    way_out = "Descent finds an SVM only if there is one." if scene.descends else "Lower C."
    return {"title": title, "text": f"{why} {way_out}"}
