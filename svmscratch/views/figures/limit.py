"""The figure of how far descent is from its predicted limit over time, on any data.

The prediction is w = offset + direction * log t. The direction is the SVM of the points that can
be separated, alpha is that SVM's, and the offset minimises the loss of the other points.
"""

from matplotlib.axes import Axes

from svmscratch.implicit_bias import LimitReport
from svmscratch.views.figures.bias import clipped_errors, time_axis, time_curve
from svmscratch.views.figures.style import BLUE, GREEN, GREY, VERMILION, axes, fit

COLOURS = {"offset": VERMILION, "direction": GREEN, "alpha": BLUE}


def plot_limit(limit: LimitReport, ax: Axes | None = None) -> Axes:
    """The distance of the offset, the direction and alpha from their predictions, over time.

    Parameters
    ----------
    limit : LimitReport
        From `check_limit`.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch.implicit_bias import check_limit
    >>> plot_limit(check_limit([[1, 0], [0, 1], [-1, -1]], [0, 1, 2])).get_title()
    'Predicted limit: holds by real steps'
    """
    ax = axes(ax)
    for name, part in limit.errors.items():
        time_curve(ax, part, clipped_errors(part.error), COLOURS[name], name)
    ax.axhline(limit.tolerance, color=GREY, linestyle=":", label="tolerance")
    longest = max(limit.errors.values(), key=lambda part: part.log_t[-1])
    time_axis(ax, longest)
    ax.set(yscale="log", ylabel="distance from the prediction (relative)")
    ax.set_title(f"Predicted limit: {limit.outcome}")
    fit(ax)
    return ax
