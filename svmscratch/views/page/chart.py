"""A chart for a web page, as HTML: SVG axes with named paths, which each frame can replace.

The paths stretch with the chart. The text is placed outside their coordinates, so it keeps the
page's own font size on a phone and on a projector.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import distinct
from svmscratch.views.page.markup import Markup, tag
from svmscratch.views.page.ticks import (
    AXIS_LENGTH,
    GAP,
    Ticks,
    in_view,
    label_lines,
    label_spans,
    round_ticks,
    thinned,
)
from svmscratch.views.page.viewport import Viewport
from svmscratch.views.plane.window import Window

LONGEST_LABEL = 60  # characters of a user's name for a feature or a class
# With more bars than this, each would be too thin to follow on a phone.
MOST_BARS = 40
# This many names of bars fit side by side under the narrowest chart, if they are turned upright.
MOST_UPRIGHT_NAMES = 16


@dataclass(frozen=True)
class Layer:
    """One path of a chart, which the style sheet draws in one way."""

    name: str  # its class in the style sheet, and its key in a frame's paths
    label: str = ""  # in the legend
    path: str | None = None  # None if each frame gives its own


@dataclass(frozen=True)
class Chart:
    title: str
    viewport: Viewport
    labels: tuple[str, str]
    layers: Sequence[Layer]  # from the back to the front
    x_ticks: Ticks | None = None  # round numbers, if left out
    y_ticks: Ticks | None = None
    rigid: bool = False  # whether it keeps the viewport's proportions, so that rings stay round
    bar_names: Sequence[str] = ()  # one for each bar, in place of the x ticks


def alpha_chart(title: str, rows: Array, target: Array, top: float, target_label: str) -> Chart:
    """A bar for the alpha of each of `rows`, and a line at the `target` where it should end."""
    viewport = Viewport(Window((-0.5, len(rows) - 0.5), (0, top or 1.0)))
    names = [str(row) for row in rows]
    layers = [
        Layer("bars", "alpha now"),
        Layer("levels", target_label, viewport.bar_targets(target)),
    ]
    return Chart(title, viewport, ("row (from 0)", "alpha"), layers, x_ticks=[], bar_names=names)


def chart_html(chart: Chart, paths: Mapping[str, str]) -> Markup:
    """The chart, with one frame's paths in it."""
    window = chart.viewport.window
    x_ticks = _ticks_in_view(chart.x_ticks, *window.x)
    if chart.x_ticks is None:
        x_ticks = thinned(x_ticks, *window.x)
    y_ticks = _ticks_in_view(chart.y_ticks, *window.y)
    axes = tag(
        "svg",
        *_tick_labels(chart.viewport, x_ticks, y_ticks),
        _paths_svg(chart, paths, x_ticks, y_ticks),
        class_="axes",
        role="img",
        aria_label=chart.title,
    )
    x_label, y_label = distinct(chart.labels, LONGEST_LABEL)
    width, height = chart.viewport.size
    return tag(
        "figure",
        tag("figcaption", chart.title),
        tag("div", y_label, class_="up"),
        axes,
        _bar_names(chart.bar_names),
        tag("div", x_label, class_="across"),
        legend_html(chart.layers),
        class_="chart rigid" if chart.rigid else "chart",
        style=f"{_room_for_labels(window, x_ticks, y_ticks)}; --shape: {width / height:.4f}",
    )


def legend_html(layers: Iterable[Layer]) -> Markup:
    """A list of the layers that have a label, each beside a sample of its look."""
    keys = [
        tag("li", tag("i", class_=f"key-{layer.name}"), layer.label)
        for layer in layers
        if layer.label
    ]
    return tag("ul", *keys, class_="legend")


def _bar_names(names: Sequence[str]) -> Markup:
    """A name under every bar. The style sheet turns them, and staggers them, to make them fit."""
    if not names:
        return Markup()
    letters = max(map(len, names))
    classes = "names"
    if len(names) * (letters + GAP) > AXIS_LENGTH:
        classes += " upright"
    if len(names) > MOST_UPRIGHT_NAMES:
        classes += " crowded"
    items = [tag("li", tag("span", name)) for name in names]
    return tag("ol", *items, class_=classes, style=f"--letters: {letters}")


def _paths_svg(chart: Chart, paths: Mapping[str, str], x_ticks: Ticks, y_ticks: Ticks) -> Markup:
    """The inner SVG, which stretches: the grid, the two axes, and a path for each layer."""
    viewport = chart.viewport
    width, height = viewport.size
    grid = [viewport.vertical_line(x) for x, _ in x_ticks]
    grid += [viewport.horizontal_line(y) for y, _ in y_ticks]
    return tag(
        "svg",
        tag("path", class_="grid", d="".join(grid)),
        tag("path", class_="axis", d=f"M0 0V{height}H{width}"),
        *(_layer_path(layer, paths) for layer in chart.layers),
        viewBox=f"0 0 {width} {height}",
        preserveAspectRatio="none",
    )


def _layer_path(layer: Layer, paths: Mapping[str, str]) -> Markup:
    """The script finds the paths that change from frame to frame by their `data-path`."""
    if layer.path is not None:
        return tag("path", class_=layer.name, d=layer.path)
    return tag("path", class_=layer.name, d=paths.get(layer.name), data_path=layer.name)


def _tick_labels(viewport: Viewport, x_ticks: Ticks, y_ticks: Ticks) -> list[Markup]:
    """Each is placed by a percentage of the chart, so that it moves but does not stretch."""
    width, height = viewport.size
    labels = []
    for (x, text), line in zip(x_ticks, label_lines(x_ticks, *viewport.window.x), strict=True):
        across, _ = viewport.place(x, 0)[0]
        drop = f"{1.4 + 1.2 * line:.1f}em"
        labels.append(tag("text", text, x=f"{across / width:.2%}", y="100%", dy=drop))
    for y, text in y_ticks:
        _, down = viewport.place(0, y)[0]
        labels.append(
            tag("text", text, y=f"{down / height:.2%}", dx="-0.4em", dy="0.35em", class_="end")
        )
    return labels


def _ticks_in_view(given: Ticks | None, low: float, high: float) -> Ticks:
    """Those of the given ticks that are in that range. By default they are round numbers."""
    return round_ticks(low, high) if given is None else in_view(given, low, high)


def _room_for_labels(window: Window, x_ticks: Ticks, y_ticks: Ticks) -> str:
    """Tells the style sheet what room to leave: characters at each side, and lines below."""
    spans = label_spans(x_ticks, *window.x)
    before = max((-left for left, _ in spans), default=0)
    after = max((right - AXIS_LENGTH for _, right in spans), default=0)
    digits = max(_longest_label(y_ticks), math.floor(before))
    lines = 1 + max(label_lines(x_ticks, *window.x), default=0)
    return f"--digits: {digits}; --overhang: {max(after, 0):.1f}; --lines: {lines}"


def _longest_label(ticks: Ticks) -> int:
    return max((len(text) for _, text in ticks), default=0)
