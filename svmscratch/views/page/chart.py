"""Charts for a web page: SVG axes with named paths, which each frame can redraw.

The paths stretch with the chart. The text stays outside their coordinates, so it keeps the page's
own size on a phone and on a projector.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import distinct
from svmscratch.views.blocks import number
from svmscratch.views.page.markup import Markup, tag

# In the paths' own units, which are fine enough for whole numbers to do.
WIDTH, HEIGHT = 800, 620
# The characters of tick labels that fit side by side under the narrowest chart.
LINE_OF_TICKS = 32
LONGEST_NAME = 60
Ticks = Sequence[tuple[float, str]]


@dataclass(frozen=True)
class Window:
    """The range that a chart shows. It turns data into SVG paths, held to its edges."""

    x: tuple[float, float]
    y: tuple[float, float]
    size: tuple[int, int] = (WIDTH, HEIGHT)

    def place(self, x: Any, y: Any) -> list[list[int]]:
        across = np.interp(x, self.x, (0, self.size[0]))
        up = np.interp(y, self.y, (self.size[1], 0))
        places = np.column_stack(np.broadcast_arrays(across, up))
        return places[np.isfinite(places).all(axis=1)].round().astype(int).tolist()

    def line(self, x: Any, y: Any) -> str:
        """A path through the points. The style sheet can instead put a marker on each."""
        places = self.place(x, y)
        return "M" + " ".join(f"{a} {b}" for a, b in places) if places else ""

    def lines(self, pieces: Iterable[Any]) -> str:
        """A path for each piece of a contour, which is an array with a row for each point."""
        return "".join(self.line(*np.transpose(piece)) for piece in pieces)

    def rings(self, x: Any, y: Any, radii: Iterable[float]) -> str:
        circles = zip(self.place(x, y), map(round, radii), strict=False)
        return "".join(f"M{a - r} {b}a{r} {r} 0 1 0 0-.1" for (a, b), r in circles)

    def upright(self, x: float) -> str:
        return self.line(x, self.y)

    def box(self, left: float, right: float, top: float = np.inf) -> str:
        return self.line([left, left, right, right], [-np.inf, top, top, -np.inf]) + "z"

    def bars(self, heights: Array) -> str:
        """A bar at 0, 1, 2 and so on, for each height above 0."""
        k = np.flatnonzero(heights > 0)
        corners = zip(self.place(k - 0.35, heights[k]), self.place(k + 0.35, 0), strict=True)
        return "".join(f"M{a} {foot}V{top}H{b}V{foot}z" for (a, top), (b, foot) in corners)

    def levels(self, heights: Array) -> str:
        """A level line across the place of each bar."""
        k = np.arange(len(heights))
        ends = zip(self.place(k - 0.46, heights), self.place(k + 0.46, heights), strict=True)
        return "".join(f"M{a} {level}H{b}" for (a, level), (b, _) in ends)


@dataclass(frozen=True)
class Layer:
    name: str  # the style sheet's name for it, and the frames'
    label: str = ""  # in the legend
    path: str | None = None  # None if each frame gives its own


@dataclass(frozen=True)
class Chart:
    title: str
    window: Window
    labels: tuple[str, str]
    layers: Sequence[Layer]
    x_ticks: Ticks | None = None  # round numbers, if left out
    y_ticks: Ticks | None = None
    rigid: bool = False  # whether it keeps the window's shape, so that rings stay round


def alpha_chart(title: str, rows: Array, target: Array, top: float, of_target: str) -> Chart:
    """A bar for the alpha of each of `rows`, and a level where it should end."""
    window = Window((-0.6, len(rows) - 0.4), (0, top or 1.0))
    ticks = [(k, str(row)) for k, row in enumerate(rows)]
    layers = [Layer("bars", "alpha now"), Layer("levels", of_target, window.levels(target))]
    return Chart(title, window, ("row (from 0)", "alpha"), layers, ticks)


def powers_of_ten(low: float, high: float) -> Ticks:
    """Ticks for an axis that holds base-10 logarithms."""
    powers = MaxNLocator(4, integer=True, min_n_ticks=1).tick_values(low, high)
    return [(p, f"{10**p:,.0f}" if 0 <= p < 4 else f"1e{p:.0f}") for p in powers if p == round(p)]


def chart_html(chart: Chart, paths: Mapping[str, str]) -> Markup:
    """The chart, with one frame's paths in it."""
    window, (width, height) = chart.window, chart.window.size
    across, up = _spaced(_ticks(chart.x_ticks, *window.x)), _ticks(chart.y_ticks, *window.y)
    grid = [window.upright(x) for x, _ in across] + [window.line(window.x, y) for y, _ in up]
    shapes = [
        tag("path", class_=layer.name, d=layer.path)
        if layer.path is not None
        else tag("path", class_=layer.name, d=paths.get(layer.name), data_path=layer.name)
        for layer in chart.layers
    ]
    drawing = tag(
        "svg",
        tag("path", class_="grid", d="".join(grid)),
        tag("path", class_="axis", d=f"M0 0V{height}H{width}"),
        *shapes,
        viewBox=f"0 0 {width} {height}",
        preserveAspectRatio="none",
    )
    beside = {"dx": "-0.4em", "dy": "0.35em"}
    numbers = [
        tag("text", text, x=f"{window.place(x, 0)[0][0] / width:.2%}", y="100%", dy="1.4em")
        for x, text in across
    ] + [
        tag("text", text, y=f"{window.place(0, y)[0][1] / height:.2%}", **beside, class_="end")
        for y, text in up
    ]
    x_label, y_label = distinct(chart.labels, LONGEST_NAME)
    digits = max((len(text) for _, text in up), default=0)
    return tag(
        "figure",
        tag("figcaption", chart.title),
        tag("div", y_label, class_="up"),
        tag("svg", *numbers, drawing, class_="axes", role="img", aria_label=chart.title),
        tag("div", x_label, class_="across"),
        legend_html(chart.layers),
        class_="chart rigid" if chart.rigid else "chart",
        style=f"--digits: {digits}; --shape: {width / height:.4f}",
    )


def legend_html(layers: Iterable[Layer]) -> Markup:
    keys = [tag("li", tag("i", class_=f"key-{k.name}"), k.label) for k in layers if k.label]
    return tag("ul", *keys, class_="legend")


def _ticks(given: Ticks | None, low: float, high: float) -> Ticks:
    if given is None:
        values = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        # Far from 0, ticks need more digits to differ.
        digits = 2 + math.ceil(math.log10(np.abs(values).max() / (values[1] - values[0])))
        given = [(value, number(value, max(digits, 5))) for value in values]
    return [(value, text) for value, text in given if low <= value <= high]


def _spaced(ticks: Ticks) -> Ticks:
    """Every tick, or every second or third, so that their labels cannot run into each other."""
    room = max(LINE_OF_TICKS // (max((len(text) for _, text in ticks), default=0) + 2), 1)
    return ticks[:: math.ceil(len(ticks) / room) or 1]
