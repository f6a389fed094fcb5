"""Which pictures each command shows. Matplotlib is imported only when one is drawn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from svmscratch.data import Dataset
    from svmscratch.implicit_bias import AlphaReport
    from svmscratch.solvers.comparison import Comparison

Picture = Callable[..., Any]  # draws itself when called with ax=


def of_comparison(comparison: Comparison, data: Dataset) -> list[Picture]:
    from svmscratch.views.svm_figures import plot_alphas, plot_boundary, plot_kkt

    reference = comparison.reference
    pictures: list[Picture] = [
        partial(plot_boundary, reference, data=data),
        partial(plot_kkt, comparison.reports[reference.method]),
    ]
    if others := [s for s in comparison.solutions.values() if s is not reference]:
        pictures.append(partial(plot_alphas, comparison.solutions.get("qp", others[0]), reference))
    return pictures


def of_limit(report: AlphaReport) -> list[Picture]:
    from svmscratch.views.bias_figures import plot_alpha_error, plot_alpha_history

    return [partial(plot_alpha_history, report), partial(plot_alpha_error, report)]


def figure(pictures: Sequence[Picture]) -> Figure:
    """The pictures in a grid."""
    from svmscratch.views.style import panels

    columns = 2 if len(pictures) == 4 else min(3, len(pictures))
    sheet, grid = panels(-(-len(pictures) // columns), columns)
    for picture, ax in zip(pictures, grid, strict=False):
        picture(ax=ax)
    for ax in grid[len(pictures) :]:
        ax.remove()
    return sheet
