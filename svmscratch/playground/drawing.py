"""The two charts, drawn as the report page's are: the plane, and a bar for each alpha."""

from typing import Any

import numpy as np
from contourpy import ContourGenerator, contour_generator

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import distinct
from svmscratch.kernels import RBF
from svmscratch.playground.scene import SHAPE, Scene
from svmscratch.solution import Solution
from svmscratch.views.model_words import WORDS
from svmscratch.views.page.chart import Chart, Layer, Window, chart_html, legend_html

SIZE = (1000 * SHAPE[0], 1000 * SHAPE[1])  # so fine that whole units are below a pixel
GRID = (126, 101)  # points across and up, on which the level lines are traced
# The plane's layers from the back to the front. The page draws the points over them.
LAYERS = (
    *("negative-region", "positive-region", "street", "target", "margins", "boundary"),
    *("negative-hull", "positive-hull", "violating", "touching", "support", "proof", "chosen"),
)
RINGS = (85, 150)  # the radii of the smallest ring, which just clears its point, and the largest
# What each model calls its level line, and the two beside it.
LINES = {
    "classify": ("boundary", "margins"),
    "regress": ("f(x)", "tube"),
    "outliers": ("contour", ""),
}


class Drawing:
    """The layers of one picture of a scene's plane."""

    def __init__(self, scene: Scene) -> None:
        left, right, bottom, top = scene.window
        self.scene, self.window = scene, Window((left, right), (bottom, top), SIZE)
        self.layers: list[Layer] = []

    def axes(self) -> str:
        """The empty chart, with a path for each layer to fill."""
        labels, layers = (self.scene.across, self.scene.up), [Layer(name) for name in LAYERS]
        return chart_html(Chart("The points", self.window, labels, layers, rigid=True), {})

    def paths(self) -> dict[str, str | None]:
        return {layer.name: layer.path for layer in self.layers}

    def legend(self) -> str:
        names = distinct([self.scene.negative, self.scene.positive], 20)
        classes = [Layer("negative", names[0]), Layer("positive", names[1])]
        # SMO's marks need the room, and by then the lines are known.
        known = ("boundary", "margins") if self.scene.view == "smo" else ()
        drawn = [layer for layer in self.layers if layer.path and layer.name not in known]
        return legend_html([*classes * (self.scene.task == "classify"), *drawn])

    def add(self, name: str, path: str, label: str = "") -> None:
        self.layers.append(Layer(name, label, path))

    def function(self, solution: Solution, *, margins: bool = True) -> None:
        """Draw f = 0 and the regions on either side, and the margins or the tube."""
        scene, lines, trace = self.scene, self.window.lines, self._tracer(solution)
        middle, edges = LINES[scene.task]
        self.add("boundary", lines(trace.lines(0)), middle)
        if scene.task != "regress":
            self.add("positive-region", self._filled(trace.filled(0, np.inf)))
        if scene.task == "classify":
            self.add("negative-region", self._filled(trace.filled(-np.inf, 0)))
        if margins and edges and (edge := scene.epsilon if scene.task == "regress" else 1):
            self.add("margins", lines([*trace.lines(-edge), *trace.lines(edge)]), edges)
            self.add("street", self._filled(trace.filled(-edge, edge)))

    def target(self, solution: Solution) -> None:
        """Draw where a run should end."""
        self.add("target", self.window.lines(self._tracer(solution).lines(0)), "the SVM")

    def rings(self, name: str, weights: Array, label: str, sizes: tuple[int, int] = RINGS) -> None:
        """A ring round each point that has a weight. Its area grows with that, between `sizes`."""
        rows, (least, most) = np.flatnonzero(weights), sizes
        shares = np.abs(weights[rows] / weights[np.abs(weights).argmax()])
        radii = np.sqrt(least**2 + shares * (most**2 - least**2))
        x, y = self.scene.places[rows].T
        self.add(name, self.window.rings(x, y, radii), label)

    def touching(self, rows: Array) -> None:
        """A dashed ring round each of those points, which have no alpha but are on the margin."""
        x, y = self.scene.places[rows].T
        rings = self.window.rings(x, y, np.full(len(rows), RINGS[0]))
        self.add("touching", rings, f"on {WORDS[self.scene.task].edge}, alpha = 0")

    def hulls(self, weights: Array) -> None:
        """Join the weighted points of each class. Two such hulls that meet rule out any line."""
        for name, label in (("negative-hull", -1), ("positive-hull", +1)):
            corners = self.scene.places[(weights > 0) & (self.scene.labels == label)]
            self.add(name, self.window.line(*corners.T) + "z" * bool(len(corners)))

    def _tracer(self, solution: Solution) -> ContourGenerator:
        """A regression's curve is a level line too: that of the height less f(x)."""
        x, y = np.linspace(*self.window.x, GRID[0]), np.linspace(*self.window.y, GRID[1])
        if self.scene.task == "regress":
            values = y[:, None] - solution.decision_function(x[:, None])
        elif solution.constant:  # A level line would trace the rounding.
            values = np.full((len(y), len(x)), solution.b)
        else:
            values = on_grid(solution, x, y)
        return contour_generator(x, y, values, fill_type="OuterOffset")

    def _filled(self, polygons: Any) -> str:
        """Each polygon is its outline and then its holes, which the offsets tell apart."""
        return "".join(
            self.window.lines(np.split(points, offsets[1:-1]))
            for points, offsets in zip(*polygons, strict=True)
        )


def on_grid(solution: Solution, x: Array, y: Array) -> Array:
    """f at each crossing of the lines through x and y, with a row for each y."""
    kernel, X = solution.problem.kernel, solution.problem.X
    if isinstance(kernel, RBF):
        # exp(-gamma (dx^2 + dy^2)) is exp(-gamma dx^2) exp(-gamma dy^2), so the kernel is needed
        # only along each axis, and not at every crossing.
        K_x, K_y = kernel(x[:, None], X[:, :1]), kernel(y[:, None], X[:, 1:])
        return (K_y * solution.beta) @ K_x.T + solution.b
    crossings = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return solution.decision_function(crossings).reshape(len(y), len(x))


def bars(scene: Scene, title: str, beta: Array, target: Array | None = None) -> str:
    """A bar for the size of each beta, coloured by its sign, and a level where it should end."""
    n, sizes = len(beta), np.abs(beta)
    # A measured alpha can overshoot without limit, so the target sets the scale if there is one.
    top = 1.1 * sizes.max() if target is None else 1.4 * np.abs(target).max()
    window = Window((-0.5, n - 0.5), (0, top or 1.0), SIZE)
    layers = [
        Layer("pointed", path=""),
        Layer("negative-bars", path=window.bars(sizes * (beta < 0))),
        Layer("positive-bars", path=window.bars(sizes * (beta > 0))),
    ]
    if scene.bound < window.y[1]:
        title += f" (dashed: {'1' if scene.task == 'outliers' else 'C'})"
        layers.append(Layer("margins", path=window.line(window.x, scene.bound)))
    if target is not None:
        layers.append(Layer("levels", path=window.levels(np.abs(target))))
    return chart_html(Chart(title, window, ("", ""), layers, x_ticks=[]), {})
