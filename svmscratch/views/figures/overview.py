"""Which figures each command shows, with a caption for each, and the grid that holds them.

The imports are inside the functions, so that a command that draws nothing never loads matplotlib.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from svmscratch.analysis.comparison import Comparison
    from svmscratch.data import Dataset
    from svmscratch.errors import NotSeparableError
    from svmscratch.implicit_bias import AlphaReport
    from svmscratch.kkt import KKTReport
    from svmscratch.solution import Solution


@dataclass(frozen=True)
class Picture:
    """A figure that has not been drawn yet."""

    draw: Callable[..., Any]  # called with ax=
    caption: str  # how to read it


def of_comparison(comparison: Comparison, data: Dataset) -> list[Picture]:
    """The model, its KKT conditions, and where they apply, its images, alphas and objectives."""
    from svmscratch.solvers.methods import METHODS
    from svmscratch.views.figures.smo import plot_objectives
    from svmscratch.views.figures.svm import plot_alphas, plot_kkt, plot_support_images
    from svmscratch.views.model_words import words_for

    reference = comparison.reference
    report = comparison.reports[reference.method]
    caption = "Each point's alpha against its margin. The KKT conditions allow only the grey path."
    pictures = [_of_model(reference, report, data), Picture(partial(plot_kkt, report), caption)]

    if data.image_shape and len(reference.support):
        caption = f"The images that weigh most in deciding {words_for(reference.problem).result}."
        pictures.append(Picture(partial(plot_support_images, reference, data.image_shape), caption))

    others = [solution for solution in comparison.solutions.values() if solution is not reference]
    if others:
        # The user's own solver is the one of most interest, and after that the QP.
        yours = [solution for solution in others if solution.method not in METHODS]
        qp = [solution for solution in others if solution.method == "qp"]
        other = [*yours, *qp, *others][0]
        caption = "Two solvers' alphas, before any polishing. On the diagonal they are equal."
        pictures.append(Picture(partial(plot_alphas, other, reference), caption))

    if reference.steps:
        caption = "The primal and dual objectives during SMO. "
        if reference.indefinite:
            caption += "The kernel is indefinite, so they need not enclose the optimum."
        else:
            caption += "The optimum lies between them."
        pictures.append(Picture(partial(plot_objectives, reference), caption))
    return pictures


def _of_model(solution: Solution, report: KKTReport, data: Dataset) -> Picture:
    """The points with their boundary, tube or contour."""
    from svmscratch.models.diagnosis import CONSTANT_F
    from svmscratch.views.figures.family import plot_contour, plot_tube
    from svmscratch.views.figures.svm import plot_boundary
    from svmscratch.views.model_words import task_of, words_for
    from svmscratch.views.plane import touching_rows

    plots: dict[str, tuple[Callable[..., Any], str]] = {
        "classify": (plot_boundary, "The two classes, the boundary between them, and its margins."),
        "regress": (plot_tube, "The targets, f, and the tube around it."),
        "outliers": (plot_contour, "The points, and the contour that holds most."),
    }
    task = task_of(solution.problem)
    plot, caption = plots[task]
    if solution.constant:
        caption = f"The points. {CONSTANT_F[task]}"
    caption += " The ringed points are the support vectors."
    if len(touching_rows(report)):
        edge = words_for(solution.problem).edge
        caption += f" Those with a dashed ring are on {edge} too, but have alpha = 0."
    return Picture(partial(plot, solution, data=data), caption)


def of_alpha_report(report: AlphaReport) -> list[Picture]:
    """Descent on its way to the SVM: the path of w, the measured alphas, and their error."""
    from svmscratch.views.figures import bias as bias_figures

    dashes = "" if report.extrapolated is None else " Dashed curves are extrapolated."
    path = Picture(
        partial(bias_figures.plot_descent, report.trajectory, report.solution),
        "The path of w, split along the SVM's direction and orthogonal to it.",
    )
    if not report.trajectory.summed_loss.exponential_tail:
        caption = "The angle of w from the SVM's. This loss's tail is not exponential."
        return [path, Picture(partial(bias_figures.plot_alpha_error, report), caption)]
    return [
        path,
        Picture(
            partial(bias_figures.plot_alpha_history, report),
            f"The alphas measured from descent over time, each beside the SVM's.{dashes}",
        ),
        Picture(
            partial(bias_figures.plot_alpha_error, report),
            f"How far the measured alphas are from the SVM's, in both forms.{dashes}",
        ),
    ]


def of_certificate(error: NotSeparableError, how: str) -> list[Picture]:
    """The weights that rule out a hard margin. `how` is a phrase like "through the origin"."""
    from svmscratch.views.figures.bias import plot_certificate

    shown = "show that the margin, if there is one, is too thin for float64"
    if error.proved:
        shown = "prove that there is no hard margin"
    caption = f"A weight for each row. Together they {shown}."
    return [Picture(partial(plot_certificate, error, how), caption)]


def figure(pictures: Sequence[Picture]) -> Figure:
    """The pictures in a grid."""
    from svmscratch.views.figures.style import panels

    # Three to a row, except that four or eight pictures fill two rows exactly.
    count = len(pictures)
    columns = count // 2 if count in (4, 8) else min(3, count)
    whole, grid = panels(math.ceil(count / columns), columns)
    for picture, ax in zip(pictures, grid, strict=False):
        picture.draw(ax=ax)
    for ax in grid[count:]:
        ax.remove()
    return whole
