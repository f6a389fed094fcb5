"""The report's player of gradient descent, in which the measured alphas approach the SVM's.

Each frame is a time t, and has two charts: the alphas as bars, and their error against time.
`views/figures/bias.py` defines the measured alpha, and the two forms of the alpha condition.
"""

import math

import numpy as np

from svmscratch._utils.wording import how_many_to_show
from svmscratch.implicit_bias import AlphaReport
from svmscratch.implicit_bias.verdict import format_time
from svmscratch.views.blocks import counted, number, sentences
from svmscratch.views.figures.bias import clipped_errors
from svmscratch.views.page.chart import MOST_BARS, Chart, Layer, alpha_chart
from svmscratch.views.page.player import Absent, Player, Still
from svmscratch.views.page.ticks import Ticks, powers_of_ten, with_more
from svmscratch.views.page.viewport import Viewport
from svmscratch.views.plane.points import largest_first
from svmscratch.views.plane.window import Window
from svmscratch.views.reports.bias import alpha_formula, symbols_of, verdict_title

NAME = "limit"
TITLE = "Gradient descent, through log t"
INTRODUCTION = (
    "Each bar is a point's measured alpha, {formula}. If the alpha condition holds, it settles on "
    "the level that the SVM gives it, and w turns towards the SVM's."
)


def limit_player(report: AlphaReport | str) -> Player | Absent:
    """The player of a report's history. A string is the reason for having no report."""
    if isinstance(report, str):
        return Absent(NAME, TITLE, report)
    if not report.trajectory.summed_loss.exponential_tail:
        return Absent(NAME, TITLE, report.reason)
    history = report.history
    target = report.svm_alpha
    on_margin = np.union1d(report.geometry.on_margin, report.solution.support)
    rows = largest_first(on_margin, target, how_many_to_show(len(on_margin), MOST_BARS))
    title = "The measured alphas of the margin points"
    bar_chart = alpha_chart(title, rows, target[rows], 1.5 * target.max(), "the SVM's alpha")
    error_chart = _error_chart(report)

    stills = []
    for record, log_t in enumerate(history.log_t):
        paths = {
            "bars": bar_chart.viewport.bars(history.alpha[record, rows]),
            "cursor": error_chart.viewport.vertical_line(_on_time_axis(log_t / math.log(10))),
        }
        extrapolated = bool(history.extrapolated[record])
        source = "extrapolated by gradient flow" if extrapolated else "real steps"
        when = f"t = {format_time(log_t)} ({source})"
        stills.append(Still(when, _facts(report, record, rows[0]), paths, extrapolated))

    notes = [
        f"{verdict_title(report)}.",
        _what_is_shown(report),
        "A value beyond an axis is drawn at its edge.",
    ]
    if len(rows) < len(on_margin):
        notes.append(f"The bars are the {len(rows)} largest of {len(on_margin):,} alphas.")
    return Player(NAME, TITLE, _introduction(report), [bar_chart, error_chart], stills, notes)


def _introduction(report: AlphaReport) -> str:
    run = report.trajectory
    who = "gradient descent" if run.optimiser.plain else f"the {run.optimiser.name} optimiser"
    formula = f"{alpha_formula(run)}, after t steps of {who}"
    return sentences(INTRODUCTION.format(formula=formula), symbols_of(run))


def _what_is_shown(report: AlphaReport) -> str:
    """Which of the real steps have a frame, and how many frames come after them."""
    real = int(np.count_nonzero(~report.history.extrapolated))
    later = int(np.count_nonzero(report.history.extrapolated))
    text = "Every real step is shown"
    if real < report.trajectory.steps:
        text = f"Thinned: {real} of the {report.trajectory.steps:,} real steps are shown"
    if later:
        text += f", and {counted(later, 'extrapolated time')}"
    return f"{text}."


def _facts(report: AlphaReport, record: int, row: int) -> dict[str, str]:
    """The numbers that stand above the charts. One row's alpha is given in full."""
    history = report.history
    return {
        f"row {row}, measured": number(history.alpha[record, row], 8),
        f"row {row}, by the SVM": number(report.svm_alpha[row], 8),
        "form 1 error": number(history.equality_error[record], 3),
        "form 2 error": number(history.orthogonal_error[record], 3),
        "w's angle (radians)": number(history.angle[record], 3),
    }


def _on_time_axis(log10_t: float) -> float:
    """Where a time is drawn. To hold both t = 10 and t = 1e10000, this grows as log log t."""
    return math.asinh(log10_t)


def time_ticks(end: float) -> Ticks:
    """Ticks at t = 1, 10, 1e10, 1e100 and so on, and between them where there is room."""
    decades = [10**k for k in range(int(math.log10(math.sinh(end))) + 1)]
    # The latest come first, since their labels are the longest.
    exponents = [*reversed(decades), 2, 3, 5]
    ticks = [(_on_time_axis(e), format_time(e * math.log(10))) for e in exponents]
    return with_more([(0, "1")], ticks, 0, end)


def _error_chart(report: AlphaReport) -> Chart:
    """The errors in both forms of the alpha condition over time, as base-10 logarithms."""
    history = report.history
    x = np.array([_on_time_axis(log_t / math.log(10)) for log_t in history.log_t])
    form_1 = np.log10(clipped_errors(history.equality_error))
    form_2 = np.log10(clipped_errors(history.orthogonal_error))
    tolerance = math.log10(report.tolerance)
    heights = np.concatenate([form_1, form_2, [tolerance, 0]])
    end = max(x[-1], _on_time_axis(2))  # It reaches t = 100, so that it has three ticks.
    window = Window((0, end), (np.nanmin(heights) - 0.5, np.nanmax(heights) + 0.5))
    viewport = Viewport(window)

    layers = []
    if report.extrapolated is not None:
        last_real = x[~history.extrapolated][-1]
        layers.append(Layer("flow", "extrapolated", viewport.vertical_band(last_real, x[-1])))
    # A layer's name chooses its look, so "margins" here is only a dashed line.
    layers += [
        Layer("margins", "tolerance", viewport.horizontal_line(tolerance)),
        Layer("curve", "form 1", viewport.line(x, form_1)),
        Layer("second", "form 2", viewport.line(x, form_2)),
        Layer("cursor", "now"),
    ]
    return Chart(
        "Their distance from the SVM's",
        viewport,
        ("steps, t", "relative l1 error"),
        layers,
        x_ticks=time_ticks(end),
        y_ticks=powers_of_ten(*window.y),
    )
