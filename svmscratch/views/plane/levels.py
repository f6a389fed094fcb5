"""The level curves of a function on a grid, and the regions between them, traced by contourpy.

A curve is an array with a row (x, y) for each of its points. A closed curve ends where it began.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from contourpy import contour_generator

from svmscratch._utils.arrays import Array
from svmscratch.views.plane.surface import Surface


def level_curves(surface: Surface, *levels: float) -> list[Array]:
    """The curves along which the function equals any of those levels."""
    tracer = _tracer(surface)
    return [curve for level in levels for curve in tracer.lines(level)]


def region_between(surface: Surface, low: float, high: float) -> list[Array]:
    """The closed curves round the region where low < value <= high. Either may be infinite.

    An outline runs anticlockwise, and a hole in it clockwise.
    """
    curves = []
    for points, starts in zip(*_tracer(surface).filled(low, high), strict=True):
        # `points` holds an outline and then its holes. The last of `starts` is where they end.
        curves += np.split(points, starts[1:-1])
    return curves


@lru_cache(maxsize=1)  # A picture traces one surface several times over.
def _tracer(surface: Surface) -> Any:
    return contour_generator(
        surface.x, surface.y, surface.values, line_type="Separate", fill_type="OuterOffset"
    )
