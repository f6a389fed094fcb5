"""Draws the arrays that `views/plane` computes on matplotlib Axes: points, rings, curves, regions.

The still figures and the animations both draw with these functions, so they look alike.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.path import Path

from svmscratch._utils.arrays import Array
from svmscratch.base_problem import BaseProblem
from svmscratch.data import Dataset
from svmscratch.formulations import MulticlassProblem
from svmscratch.views.figures import style
from svmscratch.views.plane import Plane, Window
from svmscratch.views.plane.moving import MovingPlane
from svmscratch.views.plane.points import class_in_legend, class_name, rows_by_class

CLASS_COLOURS = {-1: style.BLUE, +1: style.VERMILION}
CLASS_MARKERS = {-1: "o", +1: "^"}
# More classes take these in turn. There are more of them than of colours, so the pairs differ.
MANY_CLASS_MARKERS = "o^sDvPX<>*"
LONGEST_CLASS_NAME = 20  # characters, so that both classes fit in one row of a legend
SUPPORT_LABEL = r"support, sized by $\alpha$"
LEGEND_RING_AREA = 70  # square points
RING_DASHES = (0, (2, 1.5))  # short enough to go several times round a ring
CURVE_WIDTH = 1.2  # points
# More points or rings than these would hide each other, so they are drawn smaller.
MANY_POINTS = 300
MANY_RINGS = 30


def show_window(ax: Axes, window: Window, plane: Plane | MovingPlane) -> None:
    """Set the range and the label of each axis."""
    # A projection's labels are the package's own words. Features' names are the user's text.
    x_label, y_label = plane.labels if plane.projected else style.literals(plane.labels)
    ax.set(xlim=window.x, ylim=window.y, xlabel=x_label, ylabel=y_label)


def point_area(count: int) -> float:
    """The area of a point's marker in square points, in a picture of that many points."""
    return 7 if count > MANY_POINTS else 22


def support_areas(count: int) -> tuple[float, float]:
    """The least and the greatest area of a support vector's ring, among that many rings."""
    return (20, 130) if count > MANY_RINGS else (60, 360)


def markers(
    ax: Axes, points: Array, area: float, colour: str, marker: str, label: str
) -> PathCollection:
    """Draw a marker at each point."""
    x, y = points.T
    return ax.scatter(x, y, s=area, c=colour, marker=marker, lw=0, label=label, zorder=2)


def class_markers(
    ax: Axes, problem: BaseProblem, points: Array, data: Dataset | None
) -> list[tuple[Array, PathCollection]]:
    """Draw each class's points under its name. It returns each class's rows and markers."""
    classes = rows_by_class(problem)
    names = [class_name(problem, sign, data) for sign in classes]
    names = style.literals(names, LONGEST_CLASS_NAME)
    area = point_area(problem.n)
    drawn = []
    for (sign, rows), name in zip(classes.items(), names, strict=True):
        label = class_in_legend(sign, name)
        colour = CLASS_COLOURS[sign]
        drawn.append((rows, markers(ax, points[rows], area, colour, CLASS_MARKERS[sign], label)))
    return drawn


def multiclass_markers(
    ax: Axes, problem: MulticlassProblem, points: Array, data: Dataset | None
) -> list[str]:
    """Draw the points of any number of classes under their names. It returns their colours."""
    names = [label if data is None else data.label_text(label) for label in problem.classes]
    palette = style.colours(ax)
    area = point_area(problem.n)
    colours = []
    for k, name in enumerate(style.literals(names, LONGEST_CLASS_NAME)):
        rows = problem.rows[problem.labels[problem.rows] == k]
        colour = palette[k % len(palette)]
        marker = MANY_CLASS_MARKERS[k % len(MANY_CLASS_MARKERS)]
        markers(ax, points[rows], area, colour, marker, f"y = {name}")
        colours.append(colour)
    return colours


def rings(ax: Axes, points: Array, areas: Array | float, **look: Any) -> PathCollection:
    """Draw a ring round each point. `look` takes any keyword of `scatter`."""
    x, y = points.T
    usual: dict[str, Any] = {
        "facecolors": "none",
        "edgecolors": style.ink(ax),
        "linewidths": 0.9,
        "zorder": 3,
    }
    return ax.scatter(x, y, areas, **(usual | look))


def dashed_rings(ax: Axes, points: Array, area: Array | float, where: str) -> PathCollection | None:
    """Draw dashed rings round points that are on the margin with alpha = 0, if there are any."""
    if not len(points):
        return None
    return rings(ax, points, area, linestyles=[RING_DASHES], label=rf"{where}, $\alpha = 0$")


def lines(ax: Axes, curves: Sequence[Array], **look: Any) -> LineCollection:
    """Draw level curves. `look` takes any keyword of `LineCollection`."""
    usual: dict[str, Any] = {"color": style.ink(ax), "linewidth": CURVE_WIDTH}
    collection = LineCollection(curves, **(usual | look))
    ax.add_collection(collection, autolim=False)
    return collection


def named_lines(ax: Axes, curves: Sequence[Array], label: str, linestyle: str) -> None:
    """Draw the curves of a still figure, and name them in the legend, if there are any."""
    if curves:
        lines(ax, curves, linestyle=linestyle)
        ax.plot([], [], color=style.ink(ax), ls=linestyle, lw=CURVE_WIDTH, label=label)


def tinted_regions(
    ax: Axes,
    regions: Sequence[Sequence[Array]],
    colours: Sequence[str],
    opacity: float,
    zorder: float = 1,
) -> None:
    """Tint each region with its colour. A region is a list of closed curves."""
    paths = [
        Path.make_compound_path(*(Path(curve, closed=True) for curve in curves))
        for curves in regions
    ]
    tints = PathCollection(
        paths,
        facecolors=colours,
        edgecolors="none",
        alpha=style.opacity(ax, opacity),
        antialiaseds=False,  # Smoothed edges would leave a pale seam between two regions.
        zorder=zorder,
    )
    ax.add_collection(tints, autolim=False)


def no_points() -> Array:
    """An empty set of points, for a mark that only the legend or a later frame shows."""
    return np.empty((0, 2))
