"""Turns arrays in the data's units into SVG paths: lines, regions, rings and bars.

A path is the string that goes in the `d` attribute of an SVG <path> element.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.views.plane.window import Window

# A chart's width and height in SVG units, which are so fine that paths can use whole numbers.
CHART_SIZE = (800, 620)
# Half the width of a bar, and of the line that marks its target, where bars are 1 apart.
HALF_BAR = 0.35
HALF_TARGET = 0.46


@dataclass(frozen=True)
class Viewport:
    """Maps a window of the data onto an SVG. A point beyond the window is put at its edge."""

    window: Window
    size: tuple[int, int] = CHART_SIZE

    def place(self, x: Any, y: Any) -> list[list[int]]:
        """Each point's SVG coordinates, whose y counts down from the top. A NaN is left out."""
        width, height = self.size
        across = np.interp(x, self.window.x, (0, width))
        down = np.interp(y, self.window.y, (height, 0))
        places = np.column_stack(np.broadcast_arrays(across, down))
        known = np.isfinite(places).all(axis=1)
        return places[known].round().astype(int).tolist()

    def line(self, x: Any, y: Any) -> str:
        """A path through the points. The style sheet can instead put a marker on each."""
        places = self.place(x, y)
        if not places:
            return ""
        return "M" + " ".join(map(str, chain.from_iterable(places)))

    def curves(self, curves: Iterable[Array]) -> str:
        """One path for several curves, each with a row for each point. It can be filled."""
        return "".join(self.line(*curve.T) for curve in curves)

    def rings(self, points: Array, radii: Array | float) -> str:
        """A circle round each point. The radii are in SVG units."""
        centres = self.place(*points.T)
        radii = np.broadcast_to(radii, len(points)).round().astype(int)
        # Each is an arc that starts at its leftmost point, and ends a tenth of a unit from there.
        return "".join(
            f"M{across - r} {down}a{r} {r} 0 1 0 0-.1"
            for (across, down), r in zip(centres, radii.tolist(), strict=False)
        )

    def vertical_line(self, x: float) -> str:
        return self.line(x, self.window.y)

    def horizontal_line(self, y: float) -> str:
        return self.line(self.window.x, y)

    def vertical_band(self, left: float, right: float) -> str:
        """The rectangle between two values of x, from the bottom of the window to its top."""
        return self.line([left, left, right, right], [-np.inf, np.inf, np.inf, -np.inf]) + "z"

    def bars(self, heights: Array) -> str:
        """A bar at x = 0, 1, 2 and so on, for each height above 0."""
        x = np.flatnonzero(heights > 0)
        top_lefts = self.place(x - HALF_BAR, heights[x])
        bottom_rights = self.place(x + HALF_BAR, 0)
        return "".join(
            f"M{left} {bottom}V{top}H{right}V{bottom}z"
            for (left, top), (right, bottom) in zip(top_lefts, bottom_rights, strict=True)
        )

    def bar_targets(self, heights: Array) -> str:
        """A short horizontal line across each bar's place, at that height."""
        x = np.arange(len(heights))
        left_ends = self.place(x - HALF_TARGET, heights)
        right_ends = self.place(x + HALF_TARGET, heights)
        return "".join(
            f"M{left} {down}H{right}"
            for (left, down), (right, _) in zip(left_ends, right_ends, strict=True)
        )
