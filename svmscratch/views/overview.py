"""Which pictures each command shows. Matplotlib is imported only when one is drawn."""

from __future__ import annotations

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


@dataclass(frozen=True)
class Picture:
    draw: Callable[..., Any]  # called with ax=
    caption: str  # how to read it


def of_comparison(comparison: Comparison, data: Dataset) -> list[Picture]:
    from svmscratch.views import smo_figures, svm_figures

    reference = comparison.reference
    pictures = [
        Picture(
            partial(svm_figures.plot_boundary, reference, data=data),
            "The two classes, the boundary between them, and its margins. The ringed points are "
            "the support vectors.",
        ),
        Picture(
            partial(svm_figures.plot_kkt, comparison.reports[reference.method]),
            "Each point's alpha against its margin. At the optimum they all lie on the grey path.",
        ),
    ]
    if data.image_shape and len(reference.support):
        draw = partial(svm_figures.plot_support_images, reference, data.image_shape)
        pictures.append(Picture(draw, "The images that weigh most in deciding the boundary."))
    if others := [s for s in comparison.solutions.values() if s is not reference]:
        draw = partial(
            svm_figures.plot_alphas, comparison.solutions.get("qp", others[0]), reference
        )
        caption = "Two solvers' alphas, before the exact finish. On the diagonal they are equal."
        pictures.append(Picture(draw, caption))
    if reference.steps:
        caption = "The primal and dual objectives during SMO. The optimum lies between them."
        pictures.append(Picture(partial(smo_figures.plot_objectives, reference), caption))
    return pictures


def of_limit(report: AlphaReport) -> list[Picture]:
    from svmscratch.views import bias_figures

    dashes = " Dashed curves are extrapolated." * (report.extrapolated is not None)
    return [
        Picture(
            partial(bias_figures.plot_descent, report.trajectory, report.solution),
            "The path of gradient descent, split along the SVM's direction and orthogonal to it.",
        ),
        Picture(
            partial(bias_figures.plot_alpha_history, report),
            f"The alphas measured from descent over time, each beside the SVM's.{dashes}",
        ),
        Picture(
            partial(bias_figures.plot_alpha_error, report),
            f"How far the measured alphas are from the SVM's, in both forms.{dashes}",
        ),
    ]


def of_certificate(error: NotSeparableError) -> list[Picture]:
    from svmscratch.views.bias_figures import plot_certificate

    caption = "A weight for each row. Together they prove that there is no hard margin."
    return [Picture(partial(plot_certificate, error), caption)]


def figure(pictures: Sequence[Picture]) -> Figure:
    """The pictures in a grid."""
    from svmscratch.views.style import panels

    columns = len(pictures) // 2 if len(pictures) in (4, 8) else min(3, len(pictures))
    sheet, grid = panels(-(-len(pictures) // columns), columns)
    for picture, ax in zip(pictures, grid, strict=False):
        picture.draw(ax=ax)
    for ax in grid[len(pictures) :]:
        ax.remove()
    return sheet
