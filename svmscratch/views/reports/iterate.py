"""Weights recorded from a user's training loop, as a report, as pictures, and as a JSON record."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from svmscratch.implicit_bias import IterateReport
from svmscratch.views.blocks import (
    Block,
    Conclusion,
    Heading,
    Paragraph,
    Table,
    details_only,
    number,
    sentences,
)
from svmscratch.views.figures.overview import Picture

TITLE = "What do the recorded weights show?"
IDEA = (
    "Each iterate brackets the SVM's margin, gamma. Its own smallest margin is at most gamma, and "
    "the length of its normalised gradient is at least gamma. The same gradient gives a measured "
    "alpha, whatever optimiser took the steps."
)
FROM_THE_SVM = (
    "The angle and the error (relative l1) are from the SVM. Read them together: symmetry or a "
    "lone support vector makes the error small wherever w points."
)
SHOWN_ROWS = 7  # The table samples the run at this many steps, spaced evenly in log t.
BOUND_DIGITS = 6  # A bound on the margin is shown to this many significant digits.


def iterate_blocks(
    report: IterateReport, notes: tuple[str, ...] = (), advice: str = ""
) -> list[Block]:
    """A few of the iterates, and what the last one shows. `advice` is for steps that look odd."""
    separates = report.gamma_bounds[0] > 0
    outcome = "separates the data" if separates else "has no margin"
    blocks = details_only(Heading(TITLE), Paragraph(IDEA))
    if notes:
        blocks.append(Paragraph(sentences(*notes)))
    title = f"Recorded iterates: the last {outcome}"
    return [*blocks, _history(report), Conclusion(title, _findings(report, advice), separates)]


def iterate_record(report: IterateReport) -> dict[str, Any]:
    names = ("gamma_bounds", "angle", "alpha_error", "step_angle", "resembles_descent")
    history = ("t", "lower", "upper", "angles", "alpha_errors")
    return {name: getattr(report, name) for name in names} | {
        "gamma": None if report.solution is None else report.solution.gamma,
        "still_since": report.still_since,
        "proved": None if report.inseparable is None else report.inseparable.proved,
        "measured_alpha": report.measured_alpha,
        "history": {name: getattr(report, name) for name in history},
    }


def iterate_pictures(report: IterateReport) -> list[Picture]:
    from svmscratch.views.figures.iterate import plot_bracket, plot_iterate_errors

    pictures = [Picture(partial(plot_bracket, report), "The bracket that each iterate gives.")]
    if report.solution is not None:
        caption = "How far each is from the SVM."
        pictures.append(Picture(partial(plot_iterate_errors, report), caption))
    return pictures


def _history(report: IterateReport) -> Table:
    """The bounds on the margin at a few steps, and how far each of those is from the SVM."""
    t = report.t + 1  # The first step may be 0, which has no logarithm.
    nearest = np.searchsorted(t, np.geomspace(t[0], t[-1], SHOWN_ROWS))
    shown = np.unique(nearest.clip(max=len(t) - 1))
    columns = {
        "step": [f"{step:,.10g}" for step in report.t[shown]],
        "gamma at least": [_rounded(bound, math.floor) for bound in report.lower[shown]],
        "gamma at most": [_rounded(bound, math.ceil) for bound in report.upper[shown]],
    }
    caption = ""
    if report.angles is not None:
        columns["angle (radians)"] = [number(angle, 2) for angle in report.angles[shown]]
    if report.alpha_errors is not None:
        columns["alpha error"] = [number(error, 2) for error in report.alpha_errors[shown]]
        caption = FROM_THE_SVM
    return Table(list(columns), list(zip(*columns.values(), strict=True)), caption)


def _findings(report: IterateReport, advice: str) -> str:
    """What the last iterate shows, and whether the steps to it look like gradient descent."""
    low, high = report.gamma_bounds
    bracket = f"{_rounded(low, math.floor)} <= gamma <= {_rounded(high, math.ceil)}"
    parts = [
        f"The last iterate bounds the widest margin, gamma: {bracket}.",
        _against_the_svm(report),
    ]
    if report.step_angle is not None:
        looks = "look like gradient descent"
        if not report.resembles_descent:
            looks = "do not look like gradient descent, or were recorded too sparsely"
        angle = number(report.step_angle, 2)
        parts.append(f"Its last move is {angle} radians from the gradient, so the steps {looks}.")
    parts.append(advice)
    if report.still_since is not None:
        parts.append(f"But w has not moved since step {report.still_since:,.10g}.")
    return sentences(*parts, "Finitely many iterates establish no limit.")


def _against_the_svm(report: IterateReport) -> str:
    if report.inseparable is None:
        angle = f"It is {number(report.angle, 2)} radians from the SVM's w"
        if report.alpha_error is None:  # The loss's tail is not exponential.
            return f"{angle}."
        return f"{angle}, and its alpha error is {number(report.alpha_error, 2)}."
    why = "The margin, if there is one, is too thin for float64"
    if report.inseparable.proved:
        why = "The data is not separable"
    return f"{why}, so there is no hard-margin SVM to compare it with."


def _rounded(bound: float, outward: Callable[[float], int]) -> str:
    """A bound to a few digits. `outward` is floor or ceil, whichever keeps it a true bound."""
    exponent = math.floor(math.log10(abs(bound) or 1))
    last_digit = 10.0 ** (exponent - BOUND_DIGITS + 1)
    return number(outward(bound / last_digit) * last_digit, BOUND_DIGITS)
