"""A player's charts: SVG axes with named paths, which each frame can redraw."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import shortened
from svmscratch.views.blocks import number
from svmscratch.views.page.markup import Markup, tag

# In the SVG's own units, which are fine enough for whole numbers to do.
WIDTH, LEFT, RIGHT, TOP, FOOT = 1000, 165, 965, 20, 105
TALL, SHORT = 620, 300  # the height inside the axes
Ticks = Sequence[tuple[float, str]]


@dataclass(frozen=True)
class Window:
    """The range that a chart shows. It turns data into SVG paths, held to its edges."""

    x: tuple[float, float]
    y: tuple[float, float]
    height: int = TALL

    def place(self, x: Any, y: Any) -> list[list[int]]:
        across = np.interp(x, self.x, (LEFT, RIGHT))
        up = np.interp(y, self.y, (TOP + self.height, TOP))
        places = np.column_stack(np.broadcast_arrays(across, up))
        return places[np.isfinite(places).all(axis=1)].round().astype(int).tolist()

    def line(self, x: Any, y: Any) -> str:
        """A path through the points. The style sheet can instead put a marker on each."""
        places = self.place(x, y)
        return "M" + " ".join(f"{a} {b}" for a, b in places) if places else ""

    def rings(self, x: Any, y: Any, radii: Iterable[float]) -> str:
        circles = zip(self.place(x, y), map(round, radii), strict=False)
        return "".join(f"M{a - r} {b}a{r} {r} 0 1 0 0-.1" for (a, b), r in circles)

    def upright(self, x: float) -> str:
        return self.line(x, self.y)

    def box(self, left: float, right: float, top: float = np.inf) -> str:
        return self.line([left, left, right, right], [-np.inf, top, top, -np.inf]) + "z"

    def bars(self, heights: Array) -> str:
        return "".join(self.box(k - 0.3, k + 0.3, height) for k, height in enumerate(heights))

    def levels(self, heights: Array) -> str:
        """A level line across the place of each bar."""
        return "".join(self.line([k - 0.44, k + 0.44], height) for k, height in enumerate(heights))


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


def alpha_chart(title: str, rows: Array, target: Array, top: float, of_target: str) -> Chart:
    """A bar for the alpha of each of `rows`, and a level where it should end."""
    window = Window((-0.6, len(rows) - 0.4), (0, top or 1.0))
    ticks = [(k, str(rows[k])) for k in range(0, len(rows), -(-len(rows) // 7))]
    layers = [Layer("bars", "alpha now"), Layer("levels", of_target, window.levels(target))]
    return Chart(title, window, ("row (from 0)", "alpha"), layers, ticks)


def powers_of_ten(low: float, high: float) -> Ticks:
    """Ticks for an axis that holds base-10 logarithms."""
    powers = MaxNLocator(4, integer=True, min_n_ticks=1).tick_values(low, high)
    return [(p, f"{10**p:,.0f}" if 0 <= p < 4 else f"1e{p:.0f}") for p in powers if p == round(p)]


def chart_html(chart: Chart, paths: Mapping[str, str]) -> Markup:
    """The chart, with one frame's paths in it."""
    shapes = [
        tag("path", class_=layer.name, d=layer.path)
        if layer.path is not None
        else tag("path", class_=layer.name, d=paths[layer.name], data_path=layer.name)
        for layer in chart.layers
    ]
    box = f"0 0 {WIDTH} {TOP + chart.window.height + FOOT}"
    drawing = tag("svg", *_axes(chart), *shapes, viewBox=box, role="img", aria_label=chart.title)
    keys = [
        tag("li", tag("i", class_=f"key-{layer.name}"), shortened(layer.label, 40))
        for layer in chart.layers
        if layer.label
    ]
    return tag("figure", tag("figcaption", chart.title), drawing, tag("ul", *keys, class_="legend"))


def _axes(chart: Chart) -> list[Markup]:
    window, foot, parts = chart.window, TOP + chart.window.height, []
    for value, text in _ticks(chart.x_ticks, *window.x):
        parts.append(tag("path", class_="grid", d=window.upright(value)))
        parts.append(tag("text", text, x=window.place(value, 0)[0][0], y=foot + 40))
    for value, text in _ticks(chart.y_ticks, *window.y):
        parts.append(tag("path", class_="grid", d=window.line(window.x, value)))
        y = window.place(0, value)[0][1] + 10
        parts.append(tag("text", text, x=LEFT - 12, y=y, class_="end"))
    across, up = (shortened(label, 40) for label in chart.labels)
    return [
        *parts,
        tag("path", class_="axis", d=f"M{LEFT} {TOP}V{foot}H{RIGHT}"),
        tag("text", across, x=(LEFT + RIGHT) // 2, y=foot + 90),
        tag("text", up, transform=f"translate(28 {(TOP + foot) // 2}) rotate(-90)"),
    ]


def _ticks(given: Ticks | None, low: float, high: float) -> Ticks:
    if given is None:
        values = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
        given = [(value, number(value, 5)) for value in values]
    return [(value, text) for value, text in given if low <= value <= high]
