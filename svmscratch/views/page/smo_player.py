"""The report's player that steps through a recorded SMO run.

Each frame has four charts: the boundary, the alphas, the move along the dual's parabola, and the
duality gap.
"""

import math
from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress, silent
from svmscratch._utils.wording import how_many_to_show
from svmscratch.analysis.replay import Frame, Replay, rows_ever_used
from svmscratch.data import Dataset
from svmscratch.solution import Solution, Step
from svmscratch.solvers.methods import METHODS
from svmscratch.views.blocks import number
from svmscratch.views.page.boundary import BoundaryChart
from svmscratch.views.page.chart import MOST_BARS, Chart, Layer, alpha_chart
from svmscratch.views.page.player import Absent, Player, Still
from svmscratch.views.page.ticks import powers_of_ten, thinned
from svmscratch.views.page.viewport import Viewport
from svmscratch.views.plane.points import largest_first
from svmscratch.views.plane.window import Window

NAME = "smo"
TITLE = "SMO, one step at a time"
MOST_FRAMES = 120  # This keeps the page to a few megabytes.
GAP_ROUNDING = 1e-16  # relative to the objective: float64 shows no gap below it
INTRODUCTION = (
    "SMO chooses {choice}, and moves to the top of the dual objective's parabola, or as near to it "
    "as the box 0 <= alpha <= C allows. A move is the change in y alpha of the first row chosen. "
    "{gap}"
)
OUR_STEPS = "The steps are SMO's own, from before any polishing."
YOUR_STEPS = (
    "The steps were read from its alpha as it ran. The rest, b included, is worked out here."
)
GAP_IS_A_BOUND = "The gap between the primal and dual objectives bounds how far it still has to go."
GAP_IS_NO_BOUND = "This kernel is indefinite, so a gap of 0 shows only that it is at a KKT point."
# A move and its gain are shares of the unclipped move's, so that every parabola is the same.
MOVE = Viewport(Window((-0.5, 2.0), (-1.3, 1.3)))
MOVE_CHART = Chart(
    "The move",
    MOVE,
    ("share of the unclipped move", "relative gain in the dual"),
    [
        Layer("box", "the box"),
        Layer("parabola"),
        Layer("unclipped", "unclipped"),
        Layer("clipped", "clipped"),
    ],
    x_ticks=[(0, "0"), (1, "1"), (2, "2")],
    y_ticks=[(-1, "-1"), (0, "0"), (1, "1")],
)


def smo_player(run: Solution | str, data: Dataset, progress: Progress = silent) -> Player | Absent:
    """The player of a Solution's recorded steps. A string is the reason for having no run."""
    if isinstance(run, str):
        return Absent(NAME, TITLE, run)
    if not run.steps:
        return Absent(NAME, TITLE, "SMO took no steps.")

    replay = Replay.of(run)
    total = len(run.steps)
    boundary = BoundaryChart(run, data)
    frames: list[Frame] = []
    boundary_paths = []
    for frame in replay.frames(MOST_FRAMES):
        progress("Replaying SMO", len(frames), min(MOST_FRAMES, total + 1))
        frames.append(frame)
        boundary_paths.append(boundary.paths(frame))

    used = rows_ever_used(frames, run)
    bar_rows = largest_first(used, run.alpha, how_many_to_show(len(used), MOST_BARS))
    bar_chart = _bar_chart(run, frames, bar_rows)
    gaps = [frame.solution.duality_gap for frame in frames]
    gap_chart = _gap_chart(frames, gaps, abs(run.dual_objective))

    stills = []
    for frame, paths, gap in zip(frames, boundary_paths, gaps, strict=True):
        paths |= _move_paths(frame)
        paths |= _bar_paths(bar_chart.viewport, frame, bar_rows)
        paths["cursor"] = gap_chart.viewport.vertical_line(math.log10(max(frame.done, 1)))
        stills.append(Still(f"Step {frame.done:,} of {total:,}", _facts(frame, gap), paths))

    ours = run.method in METHODS
    notes = []
    if len(frames) - 1 < total:  # The first frame is the start, and not a step.
        notes.append(f"Thinned: {len(frames) - 1} of the {total:,} steps are shown, most early on.")
    notes.append(OUR_STEPS if ours else YOUR_STEPS)
    if replay.stopped_short:
        notes.append("SMO stopped short, so the last frame is not the final answer.")
    notes += boundary.notes
    if len(bar_rows) < len(used):
        notes.append(f"The bars are the {len(bar_rows)} alphas that end largest.")
    if math.inf in gaps:
        notes.append("A hard margin's gap is infinite until every point is on its own side.")

    title = TITLE if ours else f"Your SMO, {run.method}, one step at a time"
    charts = [boundary.chart, bar_chart, MOVE_CHART, gap_chart]
    return Player(NAME, title, _introduction(run), charts, stills, notes)


def _introduction(run: Solution) -> str:
    return INTRODUCTION.format(
        choice="two alphas" if run.problem.intercept else "one alpha (there is no intercept)",
        gap=GAP_IS_NO_BOUND if run.indefinite else GAP_IS_A_BOUND,
    )


def _facts(frame: Frame, gap: float) -> dict[str, str]:
    """The numbers that stand above the charts."""
    now = frame.solution
    step = frame.step
    return {
        "rows chosen": " and ".join(map(str, frame.moved)) or "-",
        "their alphas now": " and ".join(number(now.alpha[row], 4) for row in frame.moved) or "-",
        "unclipped move": number(step.unclipped if step else None),
        "clipped move": number(step.clipped if step else None),
        "alphas above 0": f"{len(now.support):,}",
        "b": number(now.b),
        "dual objective": number(now.dual_objective, 10),
        "duality gap": number(gap, 3),
    }


def _bar_chart(run: Solution, frames: list[Frame], rows: Array) -> Chart:
    highest = max(frame.solution.alpha[rows].max() for frame in frames)
    top = 1.08 * max(highest, run.alpha.max())
    chart = alpha_chart("The alphas", rows, run.alpha[rows], top, "the final answer")
    bars, targets = chart.layers
    return replace(chart, layers=[bars, Layer("moved", "just moved"), targets])


def _bar_paths(viewport: Viewport, frame: Frame, rows: Array) -> dict[str, str]:
    heights = frame.solution.alpha[rows]
    moved = np.isin(rows, frame.moved)
    return {"bars": viewport.bars(heights), "moved": viewport.bars(np.where(moved, heights, 0))}


def _move_paths(frame: Frame) -> dict[str, str]:
    """The gain in the dual along the last move, the range that the box allows, and the move."""
    step = frame.step
    if step is None or not step.clipped:
        return {layer.name: "" for layer in MOVE_CHART.layers}
    shares = np.linspace(*MOVE.window.x, 26)
    if math.isfinite(step.unclipped):
        unit = step.unclipped
        taken = step.clipped / unit
        gains = shares * (2 - shares)  # the parabola that is 0 at 0 and has its top at (1, 1)
        gain = taken * (2 - taken)
        top_of_parabola = MOVE.vertical_line(1)
    else:  # With no curvature the dual is a straight line, and the move runs to a bound.
        unit = step.clipped
        taken = 1.0
        shares = shares[shares <= MOVE.window.y[1]]  # The line ends at the top of the chart.
        gains = shares
        gain = taken
        top_of_parabola = ""
    return {
        "box": MOVE.vertical_band(*_allowed_shares(frame, step, unit)),
        "parabola": MOVE.line(shares, gains),
        "unclipped": top_of_parabola,
        "clipped": MOVE.line([taken, taken], gain),  # A line of no length is drawn as a dot.
    }


def _allowed_shares(frame: Frame, step: Step, unit: float) -> tuple[float, float]:
    """The range of moves, in that unit, that keeps each chosen alpha between 0 and C."""
    now = frame.solution
    low, high = -math.inf, math.inf
    # For each unit of the move, the first alpha changes by y_i, and the second by -y_j.
    for row, direction in zip(frame.moved, (+1, -1), strict=False):
        rate = direction * now.problem.signs[row] * unit
        # `now` is after the move, so add the move that was taken to the rest of the way.
        to_bounds = np.array([0, now.problem.bounds[row]]) - now.alpha[row]
        with np.errstate(over="ignore"):
            moves_to_bounds = step.clipped / unit + to_bounds / rate
        low = max(low, moves_to_bounds.min())
        high = min(high, moves_to_bounds.max())
    return low, high


def _gap_chart(frames: list[Frame], gaps: list[float], objective: float) -> Chart:
    """The duality gap against the steps, both as base-10 logarithms. Step 0 has no logarithm."""
    log_steps = np.log10([frame.done for frame in frames[1:]])
    log_gaps = np.log10(np.maximum(gaps[1:], GAP_ROUNDING * (objective or 1.0)))
    finite = np.isfinite(log_gaps)
    low, high = 0.0, 0.0
    if finite.any():
        low, high = log_gaps[finite].min(), log_gaps[finite].max()
    window = Window((0, max(log_steps[-1], 1)), (low - 0.6, high + 0.6))
    viewport = Viewport(window)
    curve = viewport.line(log_steps[finite], log_gaps[finite])
    # This chart is the smallest, so its ticks are thinned as if its axis were half as long.
    x_ticks = thinned(powers_of_ten(*window.x), 0, 2 * window.x[1])
    return Chart(
        "The duality gap",
        viewport,
        ("steps", "gap"),
        [Layer("curve", "primal less dual", curve), Layer("cursor", "now")],
        x_ticks=x_ticks,
        y_ticks=powers_of_ten(*window.y),
    )
