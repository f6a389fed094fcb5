"""Figures that compare the iterates w of a user's training loop with the hard-margin SVM.

Each iterate gives a bracket, that is a lower and an upper bound, on the SVM's geometric margin.
The lower is w's own margin, min(y w . x) / |w|. The upper is |sum(p y x)|, where p is each point's
share of the gradient at w.
"""

import numpy as np
from matplotlib.axes import Axes

from svmscratch.implicit_bias import IterateReport
from svmscratch.views.figures.bias import clipped_errors
from svmscratch.views.figures.style import BLUE, GREEN, VERMILION, axes, fit, ink, opacity

MOST_MARKED = 60  # Up to this many iterates, each has a dot.


def plot_bracket(report: IterateReport, ax: Axes | None = None) -> Axes:
    """The bounds on the SVM's margin that each recorded iterate gives.

    Parameters
    ----------
    report : IterateReport
        From `judge_iterates`.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> from svmscratch.implicit_bias import judge_iterates
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> ax = plot_bracket(judge_iterates(problem, [[0, 0], [4, 0.1], [9, -0.2]]))
    """
    ax = axes(ax)
    ax.fill_between(
        report.t, report.lower, report.upper, color=BLUE, alpha=opacity(ax, 0.1), linewidth=0
    )
    _curve(ax, report, report.upper, VERMILION, "upper bound")
    _curve(ax, report, report.lower, BLUE, "lower bound")
    if report.solution is not None:
        gamma = report.solution.gamma
        low, high = report.gamma_bounds
        ax.axhline(gamma, color=ink(ax), linestyle=":", label="SVM's margin")
        # Early bounds can be far wider than the best ones, so the axis does not follow them.
        reach = 2 * max(gamma, gamma - low, high - gamma)
        bottom, top = ax.get_ylim()
        ax.set_ylim(max(bottom, gamma - reach), min(top, gamma + reach))
    ax.set(ylabel="margin", title="The bracket on the margin")
    fit(ax)
    return ax


def plot_iterate_errors(report: IterateReport, ax: Axes | None = None) -> Axes:
    """The angle from the SVM's w and the alpha error, on separable data."""
    ax = axes(ax)
    for values, colour, label in (
        (report.angles, GREEN, "angle (radians)"),
        (report.alpha_errors, BLUE, "alpha error (relative l1)"),
    ):
        if values is not None:
            _curve(ax, report, clipped_errors(values), colour, label)
    ax.set(yscale="log", ylabel="distance", title="The recorded iterates against the SVM")
    fit(ax)
    return ax


def _curve(ax: Axes, report: IterateReport, values: np.ndarray, colour: str, label: str) -> None:
    marker = "." if len(values) <= MOST_MARKED else ""
    ax.plot(report.t, values, color=colour, label=label, marker=marker)
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set(xlabel="step", xlim=(0.9 * report.t[0], 1.1 * max(report.t[-1], 1)))
