"""Figures of the alphas in a LimitReport: each class's support vectors, and the alphas settling.

With more than two classes, a support vector has an alpha against each wrong class that it is on the
margin with. Neither figure draws the points themselves, so they suit any number of features.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from svmscratch._utils.arrays import Array
from svmscratch.errors import InputError
from svmscratch.implicit_bias import LimitReport
from svmscratch.views.blocks import counted
from svmscratch.views.figures.bias import time_axis, time_curve
from svmscratch.views.figures.style import BLUE, GREY, axes, colours, fit, ink, literal, literals

MOST_CLASSES = 20  # More rows than this could not all be named.
MOST_CURVES = 5
LONGEST_NAME = 14  # characters
# Up to this many alphas, the markers are large.
FEW_ALPHAS = 60
# A class's alphas are spread over this share of its row's height, so that equal ones both show.
ROW_HEIGHT = 0.6


def plot_class_support(
    limit: LimitReport, ax: Axes | None = None, *, class_name: Callable[[Any], str] = str
) -> Axes:
    """A row for each class, with the alphas of its support vectors: predicted, and measured.

    Each row gives its number of support vectors, one of which may have several rivals.

    Parameters
    ----------
    limit : LimitReport
        From `check_limit`, on data of which some can be separated.
    ax : Axes, optional
        Where to draw. By default, on a new figure.
    class_name : callable
        Gives a label's text.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch.implicit_bias import check_limit
    >>> plot_class_support(check_limit([[1, 0], [0, 1], [-1, -1]], [0, 1, 2])).get_title()
    'The support vectors of each class'
    """
    support = _support(limit)
    ax = axes(ax)
    points = support[0]
    own = limit.labels[points]
    counts = np.bincount(limit.labels[np.unique(points)], minlength=len(limit.classes))
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])

    heights = np.full(len(points), np.nan)
    for row, label in enumerate(shown):
        places = np.linspace(-0.5, 0.5, np.count_nonzero(own == label) + 2)[1:-1]
        heights[own == label] = row + ROW_HEIGHT * places
    for row in range(1, len(shown)):
        ax.axhline(row - 0.5, color=GREY, linewidth=0.4)
    size = 70 if len(points) <= FEW_ALPHAS else 14
    measured = "extrapolated" if limit.extrapolated else "real steps"
    alpha = limit.alpha[support]
    ax.scatter(alpha, heights, size, "none", edgecolors=GREY, linewidths=0.8, label="SVM")
    # An alpha that is still far off is drawn just past the others. The counts are beyond that.
    left, right = -0.03 * alpha.max(), 1.35 * alpha.max()
    found = np.minimum(limit.measured_alpha[support], 1.1 * alpha.max())
    ax.scatter(found, heights, size / 4, BLUE, linewidths=0, label=measured)

    names = literals([class_name(label) for label in limit.classes[shown]], LONGEST_NAME)
    ax.set_yticks(range(len(shown)), names)
    notes = []
    for row, count in enumerate(counts[shown]):
        text = counted(int(count), "point")
        notes.append(
            ax.text(right, row, text, color=ink(ax), size="small", ha="right", va="center")
        )
    ax.set(xlim=(left, right), ylim=(len(shown) - 0.5, -0.5))
    ax.set(xlabel="alpha, for each rival")
    title = "The support vectors of each class"
    if len(shown) < len(limit.classes):
        title = f"The {len(shown)} classes, of {len(limit.classes):,}, with most support vectors"
    ax.set_title(title)
    fit(ax, notes=notes, named_rows=True)
    return ax


def plot_alphas_settling(
    limit: LimitReport, ax: Axes | None = None, *, class_name: Callable[[Any], str] = str
) -> Axes:
    """A few of the measured alphas over time, each beside its predicted limit.

    Parameters
    ----------
    limit : LimitReport
        From `check_limit`, on data of which some can be separated.
    ax : Axes, optional
        Where to draw. By default, on a new figure.
    class_name : callable
        Gives a label's text.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch.implicit_bias import check_limit
    >>> plot_alphas_settling(check_limit([[1, 0], [0, 1], [-1, -1]], [0, 1, 2])).get_title()
    '5 of the 6 alphas over time'
    """
    support = _support(limit)
    ax = axes(ax)
    alpha = limit.alpha[support]
    times = limit.errors["alpha"]
    # The curves are spread evenly from the largest alpha to the smallest.
    ranks = np.unique(np.linspace(0, len(alpha) - 1, MOST_CURVES).round().astype(int))
    top = 1.3 * alpha.max()
    for k, colour in zip(np.argsort(-alpha, kind="stable")[ranks], colours(ax), strict=False):
        label = f"row {support[0][k]}"
        if len(support) == 2:
            label += f" v {literal(class_name(limit.classes[support[1][k]]), LONGEST_NAME)}"
        ax.axhline(alpha[k], color=colour, linestyle=":", linewidth=1.2)
        history = np.minimum(limit.alpha_history[:, k], 2 * top)  # An early one can be huge.
        time_curve(ax, times, history, colour, label)
    ax.plot([], [], color=ink(ax), linestyle=":", label="SVM's alpha")
    time_axis(ax, times)
    ax.set(ylim=(0, top), ylabel="measured alpha")
    if len(alpha) == 1:
        ax.set_title("The one alpha over time")
    elif len(alpha) == len(ranks):
        ax.set_title(f"The {len(alpha)} alphas over time")
    else:
        ax.set_title(f"{len(ranks)} of the {len(alpha):,} alphas over time")
    fit(ax)
    return ax


def _support(limit: LimitReport) -> tuple[Array, ...]:
    """The indices of the predicted alphas that are not 0."""
    if not isinstance(limit, LimitReport):
        raise InputError(f"Give what check_limit returns, not this {type(limit).__name__}.")
    if not limit.alpha.any():
        raise InputError("Every point is stuck, so there is no alpha to draw. Use plot_limit.")
    return np.nonzero(limit.alpha)
