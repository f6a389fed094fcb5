"""The playground's two charts as SVG: the plane with its layers, and a bar for each alpha."""

from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import distinct
from svmscratch.playground.scene import PICTURE_SHAPE, Scene
from svmscratch.solution import Solution
from svmscratch.views.model_words import WORDS
from svmscratch.views.page.chart import Chart, Layer, chart_html, legend_html
from svmscratch.views.page.viewport import Viewport
from svmscratch.views.plane.levels import level_curves, region_between
from svmscratch.views.plane.points import ring_areas
from svmscratch.views.plane.surface import Surface, f_on_grid, residual_on_grid
from svmscratch.views.plane.window import Window

# In SVG units, which are so fine that one is below a pixel.
SVG_SIZE = (1000 * PICTURE_SHAPE[0], 1000 * PICTURE_SHAPE[1])
# The columns and the rows of the grid that level curves are traced on. Its cells are square.
PLAYGROUND_GRID = (126, 101)
# The plane's layers from the back to the front. The page draws the points over them.
LAYERS = (
    "negative-region",
    "positive-region",
    "street",
    "target",
    "margins",
    "boundary",
    "negative-hull",
    "positive-hull",
    "violating",
    "touching",
    "support",
    "proof",
    "chosen",
)
# The radii of rings, in SVG units. The smallest just clears its point.
SMALLEST_RADIUS = 85
LARGEST_RADIUS = 150
VIOLATING_RADIUS = 110
CHOSEN_RADIUS = 190
LONGEST_KEY = 20  # characters of a class's name in the legend
REGRESSION_KEYS = ("pulls f down", "pulls f up")


class Drawing:
    """The layers of one picture of a scene's plane. Most methods add a layer or several."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.viewport = Viewport(Window.between(*scene.corners), SVG_SIZE)
        self.layers: list[Layer] = []
        self.constant: float | None = None  # the value of the f that is drawn, if it has only one
        self.sign = 0  # of that f, if it has the same one all over the picture

    def axes(self, ticks: bool = True) -> str:
        """The HTML of the empty chart, with a path for each layer to fill."""
        labels = (self.scene.across, self.scene.up)
        layers = [Layer(name) for name in LAYERS]
        chart = Chart("The points", self.viewport, labels, layers, rigid=True)
        return chart_html(chart if ticks else replace(chart, x_ticks=[], y_ticks=[]), {})

    def paths(self) -> dict[str, str | None]:
        return {layer.name: layer.path for layer in self.layers}

    def legend(self) -> str:
        """The HTML that names the classes, and each layer that has anything in it."""
        keys = []
        if self.scene.task == "classify":
            negative, positive = distinct([self.scene.negative, self.scene.positive], LONGEST_KEY)
            keys += [Layer("negative", negative), Layer("positive", positive)]
        # SMO's legend needs the room for its rings, and the SVM's view has named these curves.
        left_out = ("boundary", "margins") if self.scene.view == "smo" else ()
        keys += [layer for layer in self.layers if layer.path and layer.name not in left_out]
        return legend_html(keys)

    def function(self, solution: Solution, constant: float | None, *, margins: bool = True) -> None:
        """Draw f: a boundary and its margins, a graph and its tube, or a contour.

        If f is `constant`, that value is drawn. The rest is error, which level curves would trace.
        """
        surface = self._surface(solution, constant)
        self.constant = constant
        # An island round a point can be smaller than the grid's cells, so the points count too.
        values = np.append(surface.values, solution.decision_values)
        self.sign = int((values > 0).all()) - int((values < 0).all())
        if constant == 0 and self.scene.task != "regress":
            return  # No part of the plane is on either side.
        # Where f only touches 0, rounding can leave a curve that is too small to see.
        pixel = self.viewport.window.size / SVG_SIZE
        curves = level_curves(surface, 0)
        middle = [curve for curve in curves if (np.ptp(curve, axis=0) > pixel).any()]
        if self.scene.task == "classify":
            self._curves("boundary", middle, "boundary")
            self._curves("positive-region", region_between(surface, 0, np.inf))
            self._curves("negative-region", region_between(surface, -np.inf, 0))
            if margins and constant is None:
                self._street(surface, 1, "margins")
        elif self.scene.task == "regress":
            self._curves("boundary", middle, "f(x)")
            if margins and self.scene.epsilon:
                self._street(surface, self.scene.epsilon, "tube")
        else:
            self._curves("boundary", middle, "contour")
            self._curves("positive-region", region_between(surface, 0, np.inf))

    def target(self, svm: Solution) -> None:
        """Draw the boundary at which a run should end."""
        self._curves("target", level_curves(self._surface(svm, None), 0), "the SVM")

    def rings(self, name: str, rows: Array | list[int], radii: Array | float, label: str) -> None:
        path = self.viewport.rings(self.scene.places[rows], radii)
        self.layers.append(Layer(name, label, path))

    def weighted_rings(self, name: str, weights: Array, label: str) -> None:
        """Ring each point whose weight is not 0. The ring's area grows with the weight."""
        rows = np.flatnonzero(weights)
        radii = np.sqrt(ring_areas(weights[rows], (SMALLEST_RADIUS**2, LARGEST_RADIUS**2)))
        self.rings(name, rows, radii, label)

    def touching(self, rows: Array, label: str = "") -> None:
        """Put a dashed ring round those points, which are on the margin but have no other ring."""
        label = label or f"on {WORDS[self.scene.task].edge}, alpha = 0"
        self.rings("touching", rows, SMALLEST_RADIUS, label)

    def hulls(self, weights: Array) -> None:
        """Join the weighted points of each class. If the two hulls meet, no line separates them."""
        for name, label in (("negative-hull", -1), ("positive-hull", +1)):
            corners = self.scene.places[(weights > 0) & (self.scene.labels == label)]
            path = self.viewport.line(*corners.T)
            if path:
                path += "z"  # This closes the polygon.
            self.layers.append(Layer(name, path=path))

    def _surface(self, solution: Solution, constant: float | None) -> Surface:
        if constant is not None:
            solution = Solution(solution.problem, np.zeros(solution.problem.n), constant)
        x, y = self.viewport.window.grid(*PLAYGROUND_GRID)
        if self.scene.task == "regress":
            return residual_on_grid(solution, x, y)
        return f_on_grid(solution, x, y)

    def _street(self, surface: Surface, half_width: float, label: str) -> None:
        """The two curves on either side of the middle one, and the shading between them."""
        self._curves("margins", level_curves(surface, -half_width, half_width), label)
        self._curves("street", region_between(surface, -half_width, half_width))

    def _curves(self, name: str, curves: list[Array], label: str = "") -> None:
        self.layers.append(Layer(name, label, self.viewport.curves(curves)))


def bars(scene: Scene, title: str, beta: Array, target: Array | None = None) -> str:
    """The HTML of a bar for each |beta|, coloured by its sign, and a line at each |target|."""
    # Descent's alphas can overshoot without limit, so the target sets the scale if there is one.
    top = 1.1 * np.abs(beta).max() if target is None else 1.4 * np.abs(target).max()
    top = top or 1.0
    viewport = Viewport(Window((-0.5, len(beta) - 0.5), (0, top)), SVG_SIZE)
    # A classifier's bars have the colours of their points, but a regression's need a key.
    below, above = REGRESSION_KEYS if scene.task == "regress" else ("", "")
    layers = [
        Layer("pointed", path=""),  # The page marks the bar under the pointer here.
        Layer("negative-bars", below, viewport.bars(-beta)),
        Layer("positive-bars", above, viewport.bars(beta)),
    ]
    if scene.bound < top:  # The style sheet draws a layer called "margins" as a dashed line.
        title += f" (dashed: {WORDS[scene.task].bound})"
        layers.append(Layer("margins", path=viewport.horizontal_line(scene.bound)))
    if target is not None:
        layers.append(Layer("levels", path=viewport.bar_targets(np.abs(target))))
    return chart_html(Chart(title, viewport, ("", ""), layers, x_ticks=[]), {})
