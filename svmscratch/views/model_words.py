"""The words that reports and pictures use for the parts of each kind of SVM.

A classifier has a margin, a regression has a tube, and a one-class SVM has a contour.
"""

from dataclasses import dataclass

from svmscratch.base_problem import BaseProblem
from svmscratch.fitting.spec import KINDS, kind_of
from svmscratch.kkt import KKTReport
from svmscratch.solution import Solution


@dataclass(frozen=True)
class Words:
    purpose: str  # a sentence on what this kind of SVM looks for
    result: str  # what the support vectors decide
    edge: str  # where a free support vector lies
    clear: str  # where a point with no alpha lies
    past: str  # where a point that pays for slack lies
    if_constant: str  # what to try if w = 0, short enough for a title
    alpha: str = "alpha"  # the quantity that runs from 0 to `bound`
    bound: str = "C"


WORDS = {
    "classify": Words(
        purpose="An SVM draws the boundary with the widest empty street around it; half that "
        "street's width is the geometric margin.",
        result="the boundary",
        edge="the margin",
        clear="beyond the margin",
        past="inside the margin",
        if_constant="another kernel",
    ),
    "regress": Words(
        purpose="A regression SVM finds the flattest f whose tube, of half-width epsilon, holds "
        "the targets.",
        result="f",
        edge="the tube's edge",
        clear="within the tube",
        past="outside the tube",
        if_constant="a narrower tube or another kernel",
        alpha="|alpha|",
    ),
    "outliers": Words(
        purpose="A one-class SVM draws a contour, f(x) = 0, that leaves at most a share nu of the "
        "points outside it.",
        result="the contour",
        edge="the contour",
        clear="inside the contour",
        past="outside the contour",
        if_constant="the RBF kernel",
        bound="1",
    ),
}


def task_of(problem: BaseProblem) -> str:
    """The problem's key in WORDS: "classify", "regress" or "outliers"."""
    return KINDS[kind_of(problem)].task


def words_for(problem: BaseProblem) -> Words:
    return WORDS[task_of(problem)]


def constant_title(solution: Solution) -> str:
    """What a picture says in place of a boundary, if w = 0."""
    return f"f is constant (w = 0): try {words_for(solution.problem).if_constant}"


def kkt_verdict(report: KKTReport) -> str:
    """The outcome of a KKT check, as a picture's title."""
    if report.satisfied:
        return "The KKT conditions hold"
    if report.decided:
        return "The KKT conditions do not hold"
    return "The KKT conditions are undecided"
