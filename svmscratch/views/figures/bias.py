"""Figures of gradient descent on its way to the SVM: its measured alphas, and the path of w.

After t steps of size eta, a point's measured alpha is eta t exp(-y f(x)). Other optimisers have no
eta t, so theirs is p / |g|^2, where p is the point's share of the gradient and g = sum(p y x).
The alpha condition says that these tend to the SVM's alphas (form 1). Its form 2 says the same, up
to a common factor, of exp(-y v . x), where v is the part of w that is orthogonal to the SVM's.
A sample weight c, or a loss with the tail a exp(-k m), adds factors: see `measured_alpha.py`.

The time axis that other figures of descent share is here too. It shows real steps as solid lines,
and the times that gradient flow extrapolates to as dashed ones.
"""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from svmscratch._utils.arrays import Array
from svmscratch.errors import NotSeparableError
from svmscratch.implicit_bias import AlphaReport, CustomLoss, Trajectory
from svmscratch.implicit_bias.alpha.report import History
from svmscratch.implicit_bias.descent.measured_alpha import has_timed_alpha
from svmscratch.implicit_bias.limits.report import Approach
from svmscratch.solution import Solution
from svmscratch.views.blocks import counted
from svmscratch.views.figures.style import (
    BLUE,
    GREEN,
    GREY,
    VERMILION,
    axes,
    colours,
    fit,
    ink,
    literal,
    opacity,
)
from svmscratch.views.plane.points import largest_first
from svmscratch.views.reports.bias import is_weighted, verdict_title

MOST_CURVES = 6  # the palette's colours, without the ink that the legend's "SVM's alpha" has
MOST_EVEN_DECADES = 30  # Past this many powers of ten in t, log t is itself on a log scale.
LOWEST_ERROR = 1e-16  # float64's rounding; an error of 0 has no logarithm
HIGHEST_ERROR = 1e3  # an overshooting step can be wrong by e^600, which would flatten the rest


def plot_alpha_history(report: AlphaReport, ax: Axes | None = None) -> Axes:
    """The measured alphas of a few margin points over time, each beside the SVM's value.

    Parameters
    ----------
    report : AlphaReport
        From `check_alpha_condition`.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import check_alpha_condition
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> ax = plot_alpha_history(check_alpha_condition(svm))
    """
    ax = axes(ax)
    on_margin = report.geometry.on_margin
    # The rows are spread evenly from the largest alpha to the smallest.
    ranks = np.unique(np.linspace(0, len(on_margin) - 1, MOST_CURVES).round().astype(int))
    rows = largest_first(on_margin, report.svm_alpha)[ranks]
    # `geometry.alpha` is where descent goes. It differs from `svm_alpha` if the SVM given is wrong.
    top = 1.3 * max(report.svm_alpha[rows].max(), report.geometry.alpha.max())
    for row, colour in zip(rows, colours(ax), strict=False):
        ax.axhline(report.svm_alpha[row], color=colour, linestyle=":", linewidth=1.2)
        alphas = np.minimum(report.history.alpha[:, row], 2 * top)  # An early one can be huge.
        time_curve(ax, report.history, alphas, colour, f"row {row}")
    ax.plot([], [], color=ink(ax), linestyle=":", label="SVM's alpha")
    time_axis(ax, report.history)
    shown = "the margin points"
    if len(rows) < len(on_margin):
        shown = f"{len(rows)} of {len(on_margin):,} margin points"
    ax.set(ylim=(0, top), ylabel=f"measured alpha, ${_typeset_formula(report.trajectory)}$")
    ax.set_title(f"Measured alpha of {shown}")
    fit(ax)
    return ax


def _typeset_formula(run: Trajectory) -> str:
    """How that run's alpha is measured, in matplotlib's mathematical text."""
    if not has_timed_alpha(run.optimiser, run.summed_loss):
        return r"p\, /\, |g|^2"
    factors = [r"\eta", "t"]
    if is_weighted(run):
        factors.append("c")
    if isinstance(run.loss, CustomLoss):
        factors += ["a", "k^2", r"e^{-k\, y\, f_t(x)}"]
    else:
        factors.append(r"e^{-y\, f_t(x)}")
    return r"\, ".join(factors)


def plot_alpha_error(report: AlphaReport, ax: Axes | None = None) -> Axes:
    """The distance from the SVM's alpha over time, for both forms of the condition.

    If the loss's tail is not exponential there is no such condition, and it shows w's angle.

    Parameters
    ----------
    report : AlphaReport
        From `check_alpha_condition`.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import check_alpha_condition
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> plot_alpha_error(check_alpha_condition(svm)).get_title()
    'Alpha condition: holds by extrapolation'
    """
    ax = axes(ax)
    if report.trajectory.summed_loss.exponential_tail:
        _draw_errors(ax, report)
    else:
        time_curve(ax, report.history, np.degrees(report.history.angle), BLUE, "real steps")
        ax.set(ylim=(0, None), ylabel="angle from the SVM's w (degrees)")
    time_axis(ax, report.history)
    ax.set_title(literal(verdict_title(report), 80))
    fit(ax)
    return ax


def _draw_errors(ax: Axes, report: AlphaReport) -> None:
    forms = (
        (report.history.equality_error, BLUE, "form 1: equality"),
        (report.history.orthogonal_error, VERMILION, "form 2: orthogonal part"),
    )
    for errors, colour, label in forms:
        time_curve(ax, report.history, clipped_errors(errors), colour, label)
    ax.axhline(report.tolerance, color=GREY, linestyle=":", label="tolerance")
    ax.set(yscale="log", ylabel="distance from the SVM's alpha (relative l1)")


def plot_descent(trajectory: Trajectory, solution: Solution, ax: Axes | None = None) -> Axes:
    """The path of w, and its last iterate split along and orthogonal to the SVM's direction.

    Parameters
    ----------
    trajectory : Trajectory
        From `gradient_descent`.
    solution : Solution
        The hard-margin SVM of the same data.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import gradient_descent
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> ax = plot_descent(gradient_descent(svm.problem), svm)
    """
    along, orthogonal = trajectory.split(solution)
    ax = axes(ax)
    d = trajectory.w.shape[1]
    title = f"The path of w over {counted(trajectory.steps, 'real step')}"
    if d == 2 and trajectory.problem.linear:
        path = trajectory.w
        direction = trajectory.direction_of(solution)
        ax.set(xlabel="w0", ylabel="w1")  # These count from 0, as the features x0 and x1 do.
    else:  # Project onto the plane of the SVM's direction and the last iterate.
        second_axis = orthogonal[-1] / (np.linalg.norm(orthogonal[-1]) or 1)
        path = np.column_stack([along, orthogonal @ second_axis])
        direction = np.array([1.0, 0.0])
        ax.set(xlabel="along the SVM's direction", ylabel="along the last orthogonal part")
        if d > 2:
            title += f"\n(a projection of {d:,} dimensions)"
    ax.set_title(title)

    last = path[-1]
    foot = along[-1] * direction  # the last iterate's projection onto the SVM's direction
    ray_end = 1.15 * np.abs(along).max() * direction
    ax.plot([0, ray_end[0]], [0, ray_end[1]], color=GREY, linestyle="--", label="SVM's direction")
    ax.plot([0, foot[0]], [0, foot[1]], color=GREEN, linewidth=3, label="part along it")
    ax.plot(*np.array([foot, last]).T, color=VERMILION, linewidth=3, label="orthogonal part")
    ax.plot(*path.T, color=BLUE, marker=".", markersize=4, label="w, at log-spaced steps")
    ax.plot(*last, color=BLUE, marker="o")
    ax.set_aspect("equal", adjustable="datalim")
    fit(ax)
    return ax


def plot_certificate(error: NotSeparableError, how: str, ax: Axes | None = None) -> Axes:
    """The weights u that show that there is no hard margin, or none wide enough for float64.

    If sum(u y x) = 0 with u >= 0, then no w has y w . x > 0 at every point. `how` names the kind
    of boundary in the title, such as "through the origin".
    """
    ax = axes(ax)
    weights = np.asarray(error.certificate)
    rows = np.flatnonzero(weights)
    stems = ax.stem(rows, weights[rows], basefmt=" ")
    stems.markerline.set_color(BLUE)
    stems.stemlines.set_color(BLUE)
    ax.set(xlabel="row", ylabel="weight u", ylim=(0, None))
    if error.proved:
        ax.set_title(f"Not separable {how}:\nunder these weights, $y x$ averages to zero")
    else:
        ax.set_title(f"Any margin {how} is too thin for float64:\n$y x$ averages to nearly zero")
    fit(ax)
    return ax


def clipped_errors(errors: Array) -> Array:
    """Errors held to the range that a logarithmic axis can usefully show."""
    return np.clip(errors, LOWEST_ERROR, HIGHEST_ERROR)


def time_curve(ax: Axes, times: History | Approach, values: Array, colour: str, label: str) -> None:
    """Plot values against log10 t: solid over real steps, dashed where extrapolated."""
    log10_t = times.log_t / math.log(10)
    real = int(np.count_nonzero(~times.extrapolated))  # The real steps come first.
    ax.plot(log10_t[:real], values[:real], color=colour, label=label)
    ax.plot(log10_t[real - 1 :], values[real - 1 :], color=colour, linestyle="--")


def time_axis(ax: Axes, times: History | Approach) -> None:
    """Set up the x axis for `time_curve`, and shade the times that are extrapolated."""
    log10_t = times.log_t / math.log(10)
    if times.extrapolated.any():
        last_real = log10_t[~times.extrapolated][-1]
        ax.axvspan(
            last_real,
            log10_t[-1],
            color=GREY,
            alpha=opacity(ax, 0.12),
            linewidth=0,
            label="extrapolated",
        )
    if log10_t[-1] > MOST_EVEN_DECADES:
        ax.set_xscale("symlog", linthresh=1, linscale=0.5)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.xaxis.set_major_formatter(power_of_ten_label)
    # The axis reaches t = 100 at least, so that it has three ticks.
    ax.set(xlim=(0, max(log10_t[-1], 2)), xlabel="steps, $t$")


def power_of_ten_label(power: float, position: float) -> str:
    """A tick's label on an axis that holds base-10 logarithms. matplotlib gives `position`."""
    exponent = f"{power:g}" if power < 1e5 else f"10^{{{math.log10(power):.3g}}}"
    return f"$10^{{{exponent}}}$"
